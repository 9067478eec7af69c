use super::*;

fn try_read(dir: &TestDir, names: &[impl AsRef<str>]) -> anyhow::Result<Class> {
    let files: Vec<_> = names.iter().map(|name| (name.as_ref(), MAIN)).collect();
    read_class(&dir.folder(&files), &dir.empty_folder(), &unpack, &|_| {
        false
    })
}

fn ids(class: &Class) -> String {
    Vec::from_iter(class.uploads.iter().map(|upload| &*upload.id)).join(" ")
}

#[test]
fn sections_hold_students() {
    let dir = TestDir::new();
    for (names, wanted) in [
        ("monday/ann/main.c tuesday/bob/main.c", "ann bob"),
        ("monday/ann.c monday/bob.c tuesday/cy.c", "ann bob cy"),
        ("red/ann/a.c red/bob/src/a.c blue/cy/a.py", "ann bob cy"),
        (
            "A/1001/a.c A/1002/a.c B/1003/a.c B/1004/a.c late.c",
            "1001 1002 1003 1004 late",
        ),
        ("g1/s1/a.c g1/s2/a.c g2/s3/a.c g2/s4/a.c", "s1 s2 s3 s4"),
        (
            "sec1/ann/a.c sec2/ann/a.c sec2/bob/a.c",
            "sec1/ann sec2/ann bob",
        ),
        (
            "all/north/monday/ann/a.c all/north/tuesday/bob/a.c all/south/monday/cy/a.c",
            "ann bob cy",
        ),
        (
            "x/Ann_7_assignsubmission_file/a.c y/Bob_8_assignsubmission_file/a.c",
            "7 8",
        ),
    ] {
        let names: Vec<_> = names.split(' ').collect();
        let class = try_read(&dir, &names).unwrap();
        assert_eq!(ids(&class), wanted);
        assert_noted(&class.notes, "Read as sections");
        let files: Vec<_> = names.iter().map(|name| (*name, MAIN)).collect();
        assert_eq!(
            ids(&read(&dir, &dir.file("class.zip", &zip(&files)))),
            wanted
        );
    }
    let download = |name| zip(&[(name, MAIN)]);
    let (ann, bob) = (
        download("Ann_7_assignsubmission_file/a.c"),
        download("Bob_8_assignsubmission_file/a.c"),
    );
    let class = read(&dir, &dir.folder(&[("one.zip", &ann), ("two.zip", &bob)]));
    assert_eq!(rows(&dir, &class), ["7 | Ann | a.c", "8 | Bob | a.c"]);
}

#[test]
fn a_students_folders_are_no_section() {
    let dir = TestDir::new();
    for names in [
        "ann/ex1/a.c ann/ex2/a.c bob/q1/a.c bob/q2/a.c",
        "ann/maze/a.c ann/sort/a.c bob/maze/a.c bob/sort/a.c",
        "ann/maze/a.c ann/sort/a.c bob/main.c",
        "ann/maze/a.c bob/labyrinth/a.c",
        "ann/client/a.c ann/server/a.c bob/old/a.c bob/final/a.c",
        "ann/src/a.c ann/tools/a.c bob/bob_1/a.c bob/bob_2/a.c",
        "ann/sum.c ann/try.c bob/add.c bob/more.c",
        "ann/model/a.h ann/view/a.c bob/core/a.h bob/shell/a.c",
        "ann/lab_1_2_main.c bob/lab_1_2_main.c",
    ] {
        let class = try_read(&dir, &Vec::from_iter(names.split(' '))).unwrap();
        assert_eq!(ids(&class), "ann bob", "{names}");
    }
    assert_eq!(
        ids(&try_read(&dir, &["ann/maze/a.c", "ann/sort/a.c"]).unwrap()),
        "ann"
    );
    assert_eq!(
        ids(&try_read(&dir, &["monday/main.c", "friday okafor/a.c"]).unwrap()),
        "friday okafor monday"
    );
}

#[test]
fn blackboard_in_any_language() {
    for word in ["Tentative", "forsøg", "intento", "尝试", "lần thử"] {
        let name =
            |user: &str, rest: &str| format!("Lab_1_{user}_{word}_2025-03-04-17-05-59{rest}");
        let files: Files = &[
            (&name("aexample", ".txt"), b"Nom : Ada Example (aexample)\n"),
            (&name("aexample", "_main.c"), MAIN),
            (&name("aexample", "_sum.h"), b""),
            (&name("b_sample", "_main.c"), MAIN),
        ];
        let wanted = [
            "aexample | Ada Example | main.c sum.h",
            "b_sample | b_sample | main.c",
        ];
        check(&TestDir::new(), files, "blackboard", &wanted);
    }
}

#[test]
fn brightspace_with_any_date() {
    let dir = TestDir::new();
    for date in [
        "Mar 14, 2025 505 PM EST",
        "Friday, March 14, 2025 5_05 PM",
        "14 mrt 2025 1705",
        "14 mars 2025 17 h 05",
        "14 de marzo de 2025 17.05",
        "14 Mar 25 1705",
        "14-Mar-2025 17-05",
        "2025-03-14 1705",
        "2025-03-14 17_05_59",
        "14-03-2025 17:05",
        "14.03.2025 17.05",
        "3_14_25 505 PM",
        "14032025 1705",
        "2025年3月14日 下午505",
    ] {
        for joint in ["/", " - "] {
            let name = |file| format!("12-99 - Team 2025 - Ada Example - {date}{joint}{file}");
            let class = try_read(&dir, &[name("a - b.c"), name("sum.h")]).unwrap();
            assert_eq!(
                rows(&dir, &class),
                ["12 | Team 2025 - Ada Example | a - b.c sum.h"],
                "{date}"
            );
            let time = class.uploads[0].origin.submitted_at;
            assert_eq!(time, Some(datetime(2025, 3, 14, 17, 5, 0, 0)), "{date}");
        }
    }
}

#[test]
fn day_or_month_first_is_never_guessed() {
    let dir = TestDir::new();
    let mut names = vec![
        "1-9 - Ada - 03-04-2025 1705/a.c",
        "1-9 - Ada - 04-03-2025 1705/b.c",
        "2-9 - Bo - 03-04-2025 1705/a.c",
        "2-9 - Bo - 03-04-2025 1707/b.c",
    ];
    let class = try_read(&dir, &names).unwrap();
    assert_review(dir.gather(&class.uploads[0]), "is not clear");
    assert_eq!(dir.gather(&class.uploads[1]).unwrap().files, ["b.c"]);
    assert_eq!(class.uploads[1].origin.submitted_at, None);
    names.push("3-9 - Cy - 28-03-2025 1705/a.c");
    assert_eq!(
        rows(&dir, &try_read(&dir, &names).unwrap())[0],
        "1 | Ada | a.c"
    );
}

#[test]
fn a_download_that_is_not_understood_is_refused() {
    let dir = TestDir::new();
    for names in [
        &[
            "12-99 - Ada Example - yesterday - main.c",
            "12-99 - Ada Example - yesterday - sum.h",
        ][..],
        &[
            "Lab_aexample_attempt_2025.03.04_main.c",
            "Lab_bsample_attempt_2025.03.04_main.c",
        ],
        &[
            "Lab_1_ada_2025-03-04-17-05-59_a.c",
            "Lab_1_ada_2025-03-04-17-05-59_b.c",
            "Lab_1_bo_2025-03-04-17-06-00_c.c",
        ],
        &["Ada_815_main.c", "Ada_815_sum.h", "Bo_816_main.c"],
        &[
            "hw/Ada_7_assignfeedback_file/a.c",
            "hw/Bo_8_assignfeedback_file/a.c",
        ],
    ] {
        let error = format!("{:#}", try_read(&dir, names).unwrap_err());
        assert!(
            error.contains("looks like an LMS's") && error.contains("a folder per student"),
            "{error}"
        );
    }
    for names in [
        [
            "ada_hw1_final_2025-03-04-17-05-59.c",
            "bo_hw1_final_2025-03-04-17-05-59.c",
        ],
        ["hw_2025-03-04_1705_ada.c", "hw_2025-03-04_1705_bo.c"],
        ["cs101_ada.c", "cs101_bo.c"],
        ["11-900 - Ada Example/a.c", "12-900 - Bo Sample/a.c"],
    ] {
        let class = try_read(&dir, &names).unwrap();
        assert_eq!(
            (class.lms.id().as_str(), class.uploads.len()),
            ("folder", 2)
        );
    }
}

#[test]
fn names_are_the_same_in_any_normal_form() {
    let dir = TestDir::new();
    let [composed, decomposed] = ["José/é.c", "Jose\u{301}/e\u{301}.c"].map(|name| {
        let class = check(
            &dir,
            &[(name, MAIN), ("bo/a.c", MAIN)],
            "folder",
            &["bo | bo | a.c", "José | José | é.c"],
        );
        dir.gather(&class.uploads[1]).unwrap().digest
    });
    assert_eq!(composed, decomposed);
}

#[test]
fn canvas_data_files_get_the_names_that_the_program_opens() {
    let files: Files = &[
        (
            "ada_815_901_Main-1.java",
            br#"new File("data.txt"); new File("map-2.txt"); new File("level-" + n + ".txt");"#,
        ),
        ("ada_815_902_data-1.txt", b""),
        ("ada_815_903_map-2-1.txt", b""),
        ("ada_815_904_level-1.txt", b""),
        ("ada_815_905_level-2-1.txt", b""),
    ];
    let wanted = ["815 | ada | data.txt level-1.txt level-2.txt Main.java map-2.txt"];
    check(&TestDir::new(), files, "canvas", &wanted);
}
