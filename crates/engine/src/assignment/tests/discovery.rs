use super::*;

fn expected(assignment: &Assignment) -> Vec<&str> {
    let paths = assignment
        .cases
        .iter()
        .map(|case| &case.expected.as_ref().unwrap().path);
    paths
        .map(|path| {
            path.strip_prefix(&assignment.root)
                .unwrap()
                .to_str()
                .unwrap()
        })
        .collect()
}

#[test]
fn cases_are_found_in_any_spelling_and_sort_naturally() {
    let folder = Folder::new()
        .files("testcases/a/10.in testcases/a/2.in testcases/TEST1.IN testcases/._test1.in")
        .files("testcases/__MACOSX/x.in testcases/a/10.ans testcases/a/2.out expected/a/2.out")
        .files("expected/test1.Out")
        .file("testcases/王 O'B.v2.in", "")
        .file("testcases/王 O'B.v2.out", "");
    let assignment = folder.load();
    assert_eq!(names(&assignment), ["a/2", "a/10", "TEST1", "王 O'B.v2"]);
    assert_eq!(
        expected(&assignment),
        [
            "expected/a/2.out",
            "testcases/a/10.ans",
            "expected/test1.Out",
            "testcases/王 O'B.v2.out"
        ]
    );
    assert_eq!(assignment.title, "homework");
}

#[test]
fn an_expected_file_never_answers_another_case() {
    Folder::new()
        .files("b.in B.in b.out")
        .assert_refused(&["1 case:", "B.out"]);
    Folder::new()
        .files("b.in b.IN b.out")
        .assert_refused(&["both be the case"]);
    let compiled = Folder::new()
        .files("a.in a.ans")
        .file("a.out", b"\x7fELF\x02")
        .load();
    assert_eq!(expected(&compiled), ["a.ans"]);
    assert!(!compiled.is_private(&compiled.root.join("a.out")));

    let folder = Folder::new().files("testcases/1.in expected/1.out mine/1.in mine/1.out");
    let flags = Overrides {
        testcases: Some(folder.path("mine")),
        ..Overrides::default()
    };
    assert_eq!(expected(&folder.with(&flags).unwrap()), ["mine/1.out"]);
}

#[test]
fn a_part_of_the_cases_keeps_its_expected_files() {
    let folder = Folder::new().files("testcases/a/1.in expected/a/1.out expected/1.out");
    let flags = Overrides {
        testcases: Some(folder.path("testcases/a")),
        ..Overrides::default()
    };
    assert_eq!(
        expected(&folder.with(&flags).unwrap()),
        ["expected/a/1.out"]
    );
}

#[test]
fn a_folder_of_files_needs_no_settings() {
    let folder = Folder::new()
        .files("1.in 1.out tests/2.in tests/2.out more/3.in more/3.out more/notes.txt")
        .files("src/main.c main.c Makefile.in src/Makefile.in build/9.in build/main.c")
        .files("reports/9.in .cache/9.in cmake-build-debug/9.in cmake-build-debug/a.c");
    let assignment = folder.load();
    assert_eq!(names(&assignment), ["1", "more/3", "tests/2"]);
    for name in [
        "1.in",
        "1.out",
        "tests",
        "more/3.out",
        "reports/x",
        ".git/HEAD",
        "marks.csv",
    ] {
        assert!(assignment.is_private(&folder.path(name)), "{name}");
    }
    for name in [
        ".",
        "main.c",
        "src",
        "src/main.c",
        "1.in.c",
        "tests2",
        "Makefile.in",
    ] {
        assert!(!assignment.is_private(&folder.path(name)), "{name}");
    }
}

#[test]
fn work_among_loose_cases_is_never_searched() {
    for work in [
        "class/ada/main.c class/ada/my.in class/ada/my.out class/bob.c",
        "class/ada/hw.zip class/ada/tests/my.in class/ada/tests/my.run",
        "2025/monday/ada/src/A.java 2025/monday/bob/my.in",
        "kept/.autograde-files/x kept/sources/ada/my.in",
        ".autograde-files/x sources/ada/my.in",
        "tests/kept/.autograde-files/x tests/kept/sources/ada/my.in tests/generate.py",
        "starter/main.c starter/my.in submissions/ada.c submissions/ada.in",
        "Ada_4711_assignsubmission_file/my.in Bob_4712_assignsubmission_file_my.in",
        "exampleada_815_90210_main.c exampleada_815_90211_my.in",
        "env/pyvenv.cfg env/a.py env/my.in",
    ] {
        let folder = Folder::new().files("1.in 1.out").files(work);
        assert_eq!(names(&folder.load()), ["1"], "{work}");
    }
    let binary = Folder::new().files("1.in 1.out class/ada/my.in");
    let binary = binary.file("class/ada/a.out", b"\x7fELF\x02");
    assert_eq!(names(&binary.load()), ["1"]);
    let like_canvas = Folder::new().cases(".", "random_100_200_a");
    assert_eq!(names(&like_canvas.load()), ["random_100_200_a"]);
}

#[test]
fn an_input_that_could_be_anybodys_is_refused() {
    for (files, input, program) in [
        ("ada/main.c ada/my.in", "my.in", "main.c"),
        ("class/ada.c class/ada.in", "ada.in", "ada.c"),
        ("more/a/2.in more/tools/gen.py", "2.in", "gen.py"),
        ("class/ada/my.in class/bob/main.c", "my.in", "main.c"),
        (
            "more/big/2.in more/big/2.out more/big/all.zip",
            "2.in",
            "all.zip",
        ),
        (
            "more/big/2.in more/big/2.out more/big/gen.py",
            "2.in",
            "gen.py",
        ),
    ] {
        let folder = Folder::new().files("1.in 1.out").files(files);
        folder.assert_refused(&["not clear", input, program, "testcases"]);
    }
    let graded = |folder: Folder, class| {
        folder.with(&Overrides {
            class: Some(folder.path(class)),
            ..Overrides::default()
        })
    };
    let loose = || Folder::new().files("1.in 1.out ada/main.c ada/my.in");
    for class in [".", "ada"] {
        assert_eq!(names(&graded(loose(), class).unwrap()), ["1"]);
    }
    let refusal = graded(loose().files("bob/my.in"), ".").unwrap_err();
    assert_says(&refusal, &["bob/my.in", "lies in the class"]);
    let inside = plain("1", "").files("testcases/class/ada.c");
    let refusal = graded(inside, "testcases/class").unwrap_err();
    assert_says(&refusal, &["lies among the cases", "move it"]);
}

#[test]
fn the_staffs_files_are_private_wherever_they_lie() {
    let folder = Folder::new()
        .files("../pool/1.in ../pool/1.out ../more/2.in ../more/2.out ../lib/secret.h ../other.txt")
        .files("check/main.cpp right.py gen.py driver.c words.txt main.c")
        .link("testcases/1.in", "../pool/1.in")
        .link("expected/1.out", "../pool/1.out")
        .link("testcases/more", "../more")
        .link("check/secret.h", "../lib/secret.h")
        .settings(
            "checker = 'testlib:check'\nreference = 'right.py'\ngenerator = 'gen.py'\n\
             build_files = 'driver.c'\nfiles = 'words.txt'",
        );
    let assignment = folder.load();
    assert_eq!(names(&assignment), ["1", "more/2"]);
    assert_eq!(assignment.cases[1].input.path, folder.path("../more/2.in"));
    let private = "../pool/1.in ../pool/1.out ../more/2.out ../lib/secret.h check/main.cpp \
                   right.py gen.py driver.c words.txt autograde.toml submissions/accepted/a.c";
    for name in private.split_whitespace() {
        assert!(assignment.is_private(&folder.path(name)), "{name}");
    }
    for name in ["main.c", "../other.txt"] {
        assert!(!assignment.is_private(&folder.path(name)), "{name}");
    }
}

#[test]
fn folders_that_flags_name_do_not_hide_the_students_sources() {
    let folder = Folder::new().files("hw/1.in hw/1.out hw/main.c main.c");
    let flags = Overrides {
        testcases: Some(folder.path("hw")),
        reports: Some(folder.path(".")),
        ..Overrides::default()
    };
    let assignment = folder.with(&flags).unwrap();
    let is_private = |name| assignment.is_private(&folder.path(name));
    assert_eq!(
        ["hw/1.out", "hw/main.c", "main.c"].map(is_private),
        [true, false, false]
    );
}

#[test]
fn a_command_gets_its_own_and_the_shared_data_in_order() {
    let folder = Folder::new()
        .files("t/1.run t/1.out t/1.in t/2.run t/2.out t/2.in t/words t/d/a.txt other/b.txt")
        .settings("program_name = 'p'");
    let assignment = folder.load();
    let files = Vec::from_iter(assignment.cases[0].files.iter().map(|it| &it.0));
    assert_eq!(files, ["t/1.in", "t/d/a.txt", "t/words"]);
}

#[test]
fn no_case_is_lost_in_silence() {
    Folder::new().assert_refused(&["no cases found", "autograde init"]);
    Folder::new()
        .files("testcases/1.in testcases/2.in")
        .assert_refused(&["2 cases", "1.out, 2.out", "autograde bless"]);
    plain("1", "")
        .link("testcases/2.in", "gone")
        .assert_refused(&["2.in", "leads to no file"]);
    plain("1", "")
        .link("testcases/again", "testcases")
        .assert_refused(&["again", "remove the link"]);
    let deep = format!("testcases/{}1.in", "d/".repeat(70));
    Folder::new().files(&deep).assert_refused(&["64 levels"]);
}

#[test]
fn each_command_needs_only_its_part() {
    let load =
        |folder: &Folder, needs| Assignment::load(&folder.root, &Overrides::default(), needs);
    let empty =
        Folder::new().settings("[[group]]\nname = 'big'\nproblem = 'door-maze'\ntime_limit = 5");
    let assignment = load(&empty, Needs::Nothing).unwrap();
    assert!(load(&empty, Needs::Cases).is_err());
    assert_eq!(
        assignment.judging_for("big/7").problem,
        Some(Problem::DoorMaze)
    );
    assert_eq!(assignment.judging_for("7").problem, None);
    let case = assignment
        .new_case("big/7", empty.path("autograde.toml"), None)
        .unwrap();
    assert_eq!(
        (case.limits.time.as_secs(), case.group.as_deref()),
        (5, Some("big"))
    );

    let inputs = Folder::new().files("testcases/a/1.in");
    let assignment = load(&inputs, Needs::Cases).unwrap();
    assert_eq!(
        assignment.expected_path(&assignment.cases[0]),
        inputs.path("expected/a/1.out")
    );
    let beside = inputs.cases("testcases", "b");
    let assignment = load(&beside, Needs::Cases).unwrap();
    assert_eq!(
        assignment.expected_path(&assignment.cases[0]),
        beside.path("testcases/a/1.out")
    );

    let built_in = Folder::new()
        .files("testcases/1.in")
        .settings("problem = 'grid-maze'");
    assert!(built_in.load().cases[0].expected.is_none());
}

#[test]
fn a_filter_takes_globs_names_folders_and_paths() {
    let folder = plain("1 a/1 a/no-path a/deep/2 ab/3 x[1]", "");
    for (filter, kept) in [
        ("a/*", "a/1 a/deep/2 a/no-path"),
        ("a/", "a/1 a/deep/2 a/no-path"),
        ("1", "1"),
        ("no-path", "a/no-path"),
        ("*path*", "a/no-path"),
        ("./testcases/ab/3.in", "ab/3"),
        ("x[1]", "x[1]"),
    ] {
        assert_eq!(
            names(&folder.filtered(filter).unwrap()).join(" "),
            kept,
            "{filter}"
        );
    }
    assert_says(
        &folder.filtered("a/no-pth").unwrap_err(),
        &["matches no case", "`a/no-path`"],
    );
    assert_says(
        &folder.filtered("[").unwrap_err(),
        &["matches no case", "ab/3"],
    );
}

#[test]
fn the_default_output_limit_leaves_room_for_a_large_answer() {
    let folder = plain("1", "")
        .file("testcases/2.in", vec![0; 3 << 20])
        .file("testcases/2.out", vec![0; 2 << 20]);
    let limits: Vec<_> = folder
        .load()
        .cases
        .iter()
        .map(|case| case.limits.output)
        .collect();
    assert_eq!(limits, [Bytes::mib(8), Bytes::mib(10)]);
}

#[test]
fn many_cases_keep_their_order() {
    let numbers: Vec<_> = (0..1200).map(|number| number.to_string()).collect();
    assert_eq!(names(&plain(&numbers.join(" "), "").load()), numbers);
}
