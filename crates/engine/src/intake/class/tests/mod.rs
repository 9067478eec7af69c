mod attempts;
mod shapes;

use std::os::unix::fs::symlink;

use jiff::civil::datetime;
use rayon::prelude::*;

use super::*;
use crate::intake::testing::*;

fn read(dir: &TestDir, path: &Path) -> Class {
    read_class(path, &dir.empty_folder(), &unpack, &|_| false).unwrap()
}

/// `id | name | files`, or the reason for a review in place of the files.
fn rows(dir: &TestDir, class: &Class) -> Vec<String> {
    let row = |upload: &Upload| {
        let files = dir.gather(upload).map(|work| work.files.join(" "));
        let files = files.unwrap_or_else(|error| format!("review: {error}"));
        format!("{} | {} | {files}", upload.id, upload.name)
    };
    class.uploads.iter().map(row).collect()
}

/// Checks a download unpacked and packed, with and without a wrapper. Returns it as zipped.
#[track_caller]
fn check(dir: &TestDir, files: Files, lms: &str, wanted: &[&str]) -> Class {
    let names: Vec<_> = files
        .iter()
        .map(|(n, _)| format!("submissions/{n}"))
        .collect();
    let wrapped: Vec<_> = (names.iter().zip(files))
        .map(|(name, (_, content))| (name.as_str(), *content))
        .collect();
    let zipped = dir.file("download.zip", &zip(files));
    for path in [
        &zipped,
        &dir.folder(files),
        &dir.folder(&wrapped),
        &dir.file("download.zip", &zip(&wrapped)),
        &dir.file("download.tgz", &gzip(&tar(&wrapped))),
    ] {
        let class = read(dir, path);
        assert_eq!(rows(dir, &class), wanted, "{}", path.display());
        assert_eq!(class.lms.id().as_str(), lms);
    }
    read(dir, &zipped)
}

#[test]
fn moodle_in_every_layout() {
    let dir = TestDir::new();
    let packed = zip(&[("hw/main.c", MAIN)]);
    for joint in ["/", "_/", "_"] {
        let name = |owner: &str, file: &str| format!("{owner}_assignsubmission_file{joint}{file}");
        let files: Files = &[
            (&name("Ada O'Example_4711", "my_main.c"), MAIN),
            (&name("Ada O'Example_4711", "lib/util.h"), MAIN),
            (&name("Ada O'Example_4711", "marks.csv"), MAIN),
            (&name("Ada O'Example_12", "hw.zip"), &packed),
            (&name("王 範例_5", "main.c"), MAIN),
            (&name("Team Red-Bo Example_9", "main.c"), MAIN),
            (&name("Default group", "main.c"), MAIN),
            (
                &format!("王 範例_5_assignsubmission_onlinetext{joint}onlinetext.html"),
                b"Hi",
            ),
            (
                &format!("Cy Example_6_assignsubmission_onlinetext{joint}onlinetext.html"),
                b"Hi",
            ),
            ("stray.c", MAIN),
        ];
        let class = check(
            &dir,
            files,
            "moodle",
            &[
                "12 | Ada O'Example | main.c",
                "4711 | Ada O'Example | lib/util.h marks.csv my_main.c",
                "6 | Cy Example | review: no file was handed in, only online text",
                "Default group | Default group | main.c",
                "9 | Team Red-Bo Example | main.c",
                "5 | 王 範例 | main.c",
            ],
        );
        assert_eq!(
            class.notes,
            ["stray.c belongs to no student and was not graded"]
        );
        assert_eq!(class.uploads[5].notes, ["Not graded: online text"]);
        let work = dir.gather(&class.uploads[0]).unwrap();
        assert_eq!(
            (work.upload_names, work.from_archive),
            (vec!["hw.zip".into()], true)
        );
    }
}

#[test]
fn one_id_for_two_owners_makes_two_uploads() {
    let files: Files = &[
        ("Ada Example_5_assignsubmission_file/a.c", MAIN),
        ("Team Red_5_assignsubmission_file/b.c", MAIN),
    ];
    let wanted = ["5 | Ada Example | a.c", "5-2 | Team Red | b.c"];
    let class = check(&TestDir::new(), files, "moodle", &wanted);
    assert_noted(&class.notes, "Team Red has the id 5-2");
}

#[test]
fn canvas_with_original_names() {
    let dir = TestDir::new();
    let packed = gzip(&tar(&[("util-1.c", MAIN)]));
    let files: Files = &[
        ("exampleada_LATE_815_90210_Main-1.java", b"class Main {}"),
        ("exampleada_LATE_815_90211_Util-12-1.java", b"class Util {}"),
        (
            "examplebo_816_1_main-0b1c2d3e-aaaa-bbbb-cccc-0123456789ab.c",
            b"#include \"util.h\"",
        ),
        ("examplebo_816_2_util-2.h", b""),
        ("examplebo_816_3_Makefile-1", b""),
        (
            "examplecy_817_4_main.c",
            b"#include \"sha-1.h\"\n#include \"utf-7.h\"",
        ),
        ("examplecy_817_5_sha-1.h", b""),
        ("examplecy_817_6_utf-7-1.h", b""),
        ("examplecy_817_7_part-1.c", b""),
        ("examplecy_817_8_part-2.c", b""),
        ("examplecy_817_9_lab-12.c", b""),
        ("exampledi_818_10_1095500_hw-1.tar.gz", &packed),
        ("exampleed_819_link.html", b""),
        ("exampleflo_820_11_index.js", b"require('./step-2')"),
        ("exampleflo_820_12_step-2.js", b""),
        ("LATE_anon_Ab3xZ_13_main.c", MAIN),
    ];
    let class = check(
        &dir,
        files,
        "canvas",
        &[
            "anon_Ab3xZ | anon_Ab3xZ | main.c",
            "815 | exampleada | Main.java Util.java",
            "816 | examplebo | main.c Makefile util.h",
            "817 | examplecy | lab-12.c main.c part-1.c part-2.c sha-1.h utf-7.h",
            "818 | exampledi | util-1.c",
            "819 | exampleed | review: no file was handed in, only a web address",
            "820 | exampleflo | index.js step-2.js",
        ],
    );
    let late: Vec<_> = class
        .uploads
        .iter()
        .map(|u| u.origin.flagged_late)
        .collect();
    assert_eq!(late[..3], [true, true, false]);
    let names = dir.gather(&class.uploads[4]).unwrap().upload_names;
    assert_eq!(names, ["1095500_hw.tar.gz", "1095500_hw-1.tar.gz"]);
}

#[test]
fn numbers_in_plain_names_are_not_canvas_ids() {
    let dir = TestDir::new();
    for names in [
        ["ada_2025_03_a.c", "bo_2025_04_a.c"],
        ["hw_1_2_ada.c", "hw_1_2_bo.c"],
    ] {
        let class = read(&dir, &dir.folder(&names.map(|name| (name, MAIN))));
        assert_eq!(
            (class.lms.id().as_str(), class.uploads.len()),
            ("folder", 2)
        );
    }
}

#[test]
fn blackboard_with_the_latest_attempt() {
    let files: Files = &[
        (
            "Lab_1_aexample_attempt_2025-03-04-17-05-59.txt",
            b"Name: Ada Example (aexample)\r\n",
        ),
        ("Lab_1_aexample_attempt_2025-03-04-17-05-59_my_main.c", MAIN),
        ("Lab_1_aexample_attempt_2025-02-28-09-00-00_old.c", OTHER),
        (
            "Lab_1_b_example_attempt_2025-03-01-08-00-00_notes.txt",
            MAIN,
        ),
        ("Lab_1_cy_attempt_2025-03-01-08-00-00.txt", b""),
    ];
    let wanted = [
        "aexample | Ada Example | my_main.c",
        "b_example | b_example | notes.txt",
        "cy | cy | review: no file was handed in",
    ];
    let ada = &check(&TestDir::new(), files, "blackboard", &wanted).uploads[0];
    assert_eq!(
        ada.origin.submitted_at,
        Some(datetime(2025, 3, 4, 17, 5, 59, 0))
    );
    assert_noted(&ada.notes, "after 1 earlier attempt");
}

#[test]
fn brightspace_with_the_latest_attempt() {
    let files: Files = &[
        ("12-99 - Ada Ex-Ample - Mar 4, 2025 505 PM/new.c", MAIN),
        ("12-99 - Ada Ex-Ample - Mar 4, 2025 1130 AM/old.c", OTHER),
        (
            "12-99 - Ada Ex-Ample - Feb 28, 2025 11:59 PM/older.c",
            OTHER,
        ),
        (
            "13-99 - Bo Example- Sept. 4, 2025 12_05 a.m. - hw - final.c",
            MAIN,
        ),
        ("14-99 - Cy Example - 4 March, 2025 1705/main.c", MAIN),
        ("15-99 - Di Example - 4 kwi 2025 1705/main.c", MAIN),
        ("index.html", b""),
    ];
    let wanted = [
        "12 | Ada Ex-Ample | new.c",
        "13 | Bo Example | hw - final.c",
        "14 | Cy Example | main.c",
        "15 | Di Example | main.c",
    ];
    let class = check(&TestDir::new(), files, "brightspace", &wanted);
    let times: Vec<_> = class
        .uploads
        .iter()
        .map(|u| u.origin.submitted_at)
        .collect();
    let afternoon = Some(datetime(2025, 3, 4, 17, 5, 0, 0));
    assert_eq!(
        times,
        [
            afternoon,
            Some(datetime(2025, 9, 4, 0, 5, 0, 0)),
            afternoon,
            None
        ]
    );
    assert_noted(&class.uploads[3].notes, "could not be read");
    assert_noted(&class.notes, "index.html");
}

#[test]
fn attempts_that_cannot_be_ordered_need_a_person() {
    let dir = TestDir::new();
    let folder = dir.folder(&[
        ("99-12 - Ada Example - 4 kwi 2025 1705/a.c", MAIN),
        ("99-12 - Ada Example - 1 Apr 2025 1705/a.c", MAIN),
        ("99-13 - Bo Example - 1 Apr 2025 1705/a.c", MAIN),
    ]);
    let class = read(&dir, &folder);
    assert_review(
        dir.gather(&class.uploads[0]),
        "latest of 2 attempts is unknown",
    );
    assert_eq!(rows(&dir, &class)[1], "13 | Bo Example | a.c");
}

#[test]
fn a_plain_class_has_a_row_per_entry() {
    let packed = gzip(&tar(&[("main.c", MAIN)]));
    let files: Files = &[
        ("s10.c", MAIN),
        ("s2.tar.gz", &packed),
        ("a.example/.git/HEAD", b""),
        ("a.example/main.c", MAIN),
        ("bo.c", MAIN),
        ("bo.py", MAIN),
        ("cy/.DS_Store", b""),
        ("README.md", b""),
        (".DS_Store", b""),
    ];
    let dir = TestDir::new();
    let class = read(&dir, &dir.folder(files));
    assert_review(
        dir.gather(&class.uploads[3]),
        "nothing to grade. Left out: .DS_Store",
    );
    let files: Vec<_> = files
        .iter()
        .copied()
        .filter(|(n, _)| !n.starts_with("cy"))
        .collect();
    let wanted = [
        "a.example | a.example | main.c",
        "bo.c | bo | bo.c",
        "bo.py | bo | bo.py",
        "s2 | s2 | main.c",
        "s10 | s10 | s10.c",
    ];
    let class = check(&dir, &files, "folder", &wanted);
    for words in ["README.md", ".DS_Store", "bo.py is one of several"] {
        assert_noted(&class.notes, words);
    }
}

#[test]
fn a_lone_folder_is_a_wrapper_or_a_student() {
    let dir = TestDir::new();
    let ids =
        |path: &Path| -> Vec<_> { read(&dir, path).uploads.into_iter().map(|u| u.id).collect() };
    let ada: Files = &[("ada/main.c", MAIN), ("ada/util.c", MAIN)];
    assert_eq!(ids(&dir.folder(ada)), ["ada"]);
    assert_eq!(ids(&dir.file("class.zip", &zip(ada))), ["ada"]);
    let two: Files = &[("hw3/ada.c", MAIN), ("hw3/bo.c", MAIN)];
    for (_, pack) in PACKERS {
        assert_eq!(ids(&dir.file("class", &pack(two))), ["ada", "bo"]);
    }
    assert_eq!(ids(&dir.folder(&[("ada.zip", &zip(two))])), ["ada"]);
    let moodle: Files = &[("a/b/Ada Example_7_assignsubmission_file/main.c", MAIN)];
    assert_eq!(ids(&dir.folder(moodle)), ["7"]);
    let download = zip(&[("Ada Example_7_assignsubmission_file/main.c", MAIN)]);
    assert_eq!(ids(&dir.folder(&[("download.zip", &download)])), ["7"]);
}

#[test]
fn a_damaged_entry_costs_only_its_student() {
    let dir = TestDir::new();
    let download = stored_zip(&[("ada/main.c", &b"intact"[..]), ("bo/main.c", MAIN)]);
    let path = dir.file("class.zip", &replaced(&download, b"intact", b"broken"));
    let class = read(&dir, &path);
    assert_review(dir.gather(&class.uploads[0]), "main.c: it is damaged");
    assert_eq!(
        dir.gather(&class.uploads[1]).unwrap().content("main.c"),
        MAIN
    );
}

#[test]
fn no_link_reaches_a_classmate() {
    let dir = TestDir::new();
    let link = (tar::EntryType::Symlink, "bo/main.c", "../ada/main.c");
    let packed = tar_with_links(&[("ada/main.c", MAIN)], &[link]);
    let folder = dir.folder(&[("ada/main.c", MAIN), ("bo/notes.txt", b"")]);
    symlink("../ada/main.c", folder.join("bo/main.c")).unwrap();
    symlink("ada", folder.join("cy")).unwrap();
    for path in [folder, dir.file("class.tar", &packed)] {
        let class = read(&dir, &path);
        assert_eq!(rows(&dir, &class)[0], "ada | ada | main.c");
        assert!(class.uploads.len() > 1);
        for upload in &class.uploads[1..] {
            assert_review(dir.gather(upload), "is a link");
        }
    }
}

#[test]
fn the_assignment_is_not_a_student() {
    let dir = TestDir::new();
    let folder = dir.folder(&[("ada.c", MAIN), ("expected/1.out", b"42")]);
    let is_private = |path: &Path| path == folder.join("expected");
    let class = read_class(&folder, &dir.empty_folder(), &unpack, &is_private).unwrap();
    assert_eq!(rows(&dir, &class), ["ada | ada | ada.c"]);
    assert_noted(&class.notes, "expected");
}

#[test]
fn what_is_no_class_is_an_error() {
    let dir = TestDir::new();
    let download = zip(&[("ada.c", MAIN)]);
    for (path, words) in [
        (dir.empty_folder(), "holds no submission"),
        (dir.file("main.c", MAIN), "use `autograde run`"),
        (
            dir.file("class.zip", &download[..download.len() - 9]),
            "cut short",
        ),
        (dir.empty_folder().join("typo"), "No such file"),
    ] {
        let error = read_class(&path, &dir.empty_folder(), &unpack, &|_| false).unwrap_err();
        let message = format!("{error:#}");
        assert!(
            message.contains(words) && message.contains(path.to_str().unwrap()),
            "{message}"
        );
    }
}

#[test]
fn a_large_class_is_gathered_in_parallel_from_its_zip() {
    let dir = TestDir::new();
    let names: Vec<_> = (0..3000)
        .map(|id| format!("Ada Example_{id}_assignsubmission_file/main.c"))
        .collect();
    let files: Vec<_> = names.iter().map(|name| (name, name.as_bytes())).collect();
    let scratch = dir.empty_folder();
    let class = read_class(
        &dir.file("class.zip", &stored_zip(&files)),
        &scratch,
        &unpack,
        &|_| false,
    )
    .unwrap();
    assert_eq!((class.uploads.len(), files_in(&scratch).len()), (3000, 0));
    (0..3000).into_par_iter().step_by(10).for_each(|id| {
        let work = dir.gather(&class.uploads[id]).unwrap();
        assert_eq!(work.content("main.c"), names[id].as_bytes());
    });
}
