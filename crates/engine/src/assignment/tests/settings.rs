use super::*;
use crate::compare::Comparison;

const COURSE: &str = r#"title = "Maze"
problem = "grid-maze"
time_limit = "1s"
memory_limit = "32MB"
input_file = "p3.in"
accept_leaving_marks = true

[[group]]
name = "secret"
cases = "secret/*"
points = 15
hidden = true
time_limit = 2.5
checker = "float:1e-6"
sources = "ex01.*"
handed_in_points = 5

[language.cpp]
flags = "-O2 '-DNAME=a b'"
endings = [".cpp"]
read = ["lib"]

[rules]
languages = ["cpp"]

[[manual]]
name = "Report"
points = 15

[deadline]
due = 2025-03-04
time_zone = "+08:00"
"#;

#[test]
fn a_group_changes_only_the_keys_that_it_sets() {
    let folder = plain("open secret/1 secret/2", COURSE);
    let assignment = folder.load();
    let [open, first, second] = &assignment.cases[..] else {
        panic!()
    };
    assert!(
        matches!(open.judging.checker, Checker::BuiltIn(Problem::GridMaze, options) if options.accept_leaving_marks)
    );
    assert!(matches!(
        first.judging.checker,
        Checker::Compare(Comparison::Float(1e-6))
    ));
    assert!(Arc::ptr_eq(&first.judging, &second.judging));
    assert_eq!(
        (open.limits.time.as_millis(), first.limits.time.as_millis()),
        (1000, 2500)
    );
    assert_eq!((open.hidden, first.hidden), (false, true));
    assert_eq!(first.limits.memory, Bytes::mib(32));
    assert_eq!(first.judging.input_file.as_deref(), Some("p3.in"));
    assert_eq!(first.judging.program.sources, ["ex01.*"]);
    assert_eq!(assignment.max_score(), Points(26.0));
    let cpp = &assignment.languages["cpp"];
    assert_eq!(cpp.flags.as_deref().unwrap(), ["-O2", "-DNAME=a b"]);
    assert_eq!(cpp.endings.as_deref().unwrap(), ["cpp"]);
    assert_eq!(cpp.read, [folder.path("lib")]);
    assert_eq!(assignment.rules.languages(), ["cpp"]);
    assert!(assignment.deadline.is_some() && assignment.manual.len() == 1);
}

#[test]
fn settings_saved_on_windows_read_the_same() {
    let text = format!("\u{feff}{}", COURSE.replace('\n', "\r\n"));
    let utf16: Vec<u8> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [text.into_bytes(), utf16] {
        let assignment = plain("secret/1", "").file("autograde.toml", bytes).load();
        assert_eq!(
            (assignment.title.as_str(), assignment.max_score()),
            ("Maze", Points(20.0))
        );
    }
    plain("1", "")
        .file("autograde.toml", b"\ntitle = '\xa4\xa4'")
        .assert_refused(&["toml:2", "UTF-8"]);
    Folder::new()
        .files("1.in 1.out Autograde.toml.txt")
        .assert_refused(&["rename it"]);
}

#[test]
fn flags_win_over_a_group_and_a_case() {
    let folder = plain("secret/1", COURSE)
        .file("testcases/secret/1.toml", "time_limit = 9")
        .files("check.py");
    let flags = Overrides {
        time_limit: Some(Duration::from_secs(7)),
        output_limit: Some(Bytes(5)),
        checker: Some(format!("kattis:{}", folder.path("check.py").display())),
        ..Overrides::default()
    };
    let assignment = folder.with(&flags).unwrap();
    let case = &assignment.cases[0];
    assert_eq!(
        (case.limits.time.as_secs(), case.limits.output),
        (7, Bytes(5))
    );
    assert!(
        matches!(&case.judging.checker, Checker::Program(checker) if checker.program.success == 42)
    );
    assert!(assignment.is_private(&folder.path("check.py")));
}

#[test]
fn a_case_carries_arguments_files_and_a_status() {
    let folder = plain("1 2", "args = '-n 1'\nfiles = ['shared', 'lib/words.txt']\nraw = true")
        .files("shared/a.txt shared/sub/b.txt lib/words.txt testcases/2.files/a.txt testcases/2.files/x.in")
        .file("testcases/2.toml", "args = ['a b']\nexit_status = 3");
    let assignment = folder.load();
    let [first, second] = &assignment.cases[..] else {
        panic!()
    };
    let file_names = |case: &Case| {
        case.files
            .iter()
            .map(|file| file.0.clone())
            .collect::<Vec<_>>()
    };
    assert_eq!(
        (first.args.join("|"), first.exit_status),
        ("-n|1".into(), 0)
    );
    assert_eq!(
        (second.args.join("|"), second.exit_status),
        ("a b".into(), 3)
    );
    assert_eq!(file_names(first), ["a.txt", "sub/b.txt", "words.txt"]);
    assert_eq!(
        file_names(second),
        ["sub/b.txt", "words.txt", "a.txt", "x.in"]
    );
    assert_eq!(second.files[2].1, folder.path("testcases/2.files/a.txt"));
    assert!(second.input.raw && Arc::ptr_eq(&first.judging, &second.judging));
}

#[test]
fn an_interactor_decides_unless_its_own_checker_follows() {
    let talk = "interactor = { program = 'talk.cpp', protocol = 'testlib', args = '-q' }";
    let settings = format!(
        "checker = 'tokens'\n[[group]]\nname = 'a'\n{talk}\n[[group]]\nname = 'b'\n{talk}\n\
         checker = {{ program = 'check.cpp', protocol = 'testlib' }}"
    );
    let folder = plain("b/1", &settings).files("talk.cpp check.cpp testcases/a/1.in");
    let assignment = folder.load();
    let [alone, followed] = &assignment.cases[..] else {
        panic!()
    };
    assert!(matches!(alone.judging.checker, Checker::InteractorDecides));
    assert!(matches!(followed.judging.checker, Checker::Program(_)));
    assert_eq!(
        alone.judging.interactor.as_ref().unwrap().program.args,
        ["-q"]
    );
    folder
        .settings(&format!("{talk}\nchecker = 'lines'"))
        .assert_refused(&["leave the checker out"]);
}

#[test]
fn a_bad_setting_names_its_place_and_its_fix() {
    let group = "[[group]]\nname = 'a'\n";
    for (settings, words) in [
        (
            "\ntimelimit = '1s'".into(),
            &[
                "autograde.toml:2:",
                "did you mean `time_limit`?",
                "2 | timelimit",
            ][..],
        ),
        (
            format!("{group}point = 3"),
            &[":3:", "did you mean `points`?"],
        ),
        ("[language.c]\nflag = []".into(), &[":2:", "`flags`"]),
        (
            "checker = { programme = 'x' }".into(),
            &["did you mean `program`?"],
        ),
        ("zzz = 1".into(), &["remove it", "memory_limit"]),
        ("[rules]\ntime_limit = 1".into(), &[":2:", "move it above"]),
        ("title = “Maze”".into(), &["straight quotes"]),
        ("memory_limit = 256".into(), &[":1:", "\"32MB\""]),
        ("time_limit = -1".into(), &["\"1s\""]),
        ("problem = 'maze'".into(), &["`grid-maze`"]),
        ("checker = 'line'".into(), &["`lines`", "testlib:PATH"]),
        (
            "checker = { program = 'gone.cpp', protocol = 'kattis' }".into(),
            &["`checker`", "gone.cpp"],
        ),
        ("checker = { program = 'x.cpp' }".into(), &["protocol"]),
        ("reference = 'gone.c'".into(), &["`reference`", "gone.c"]),
        ("files = '.'".into(), &["whole assignment"]),
        ("input_file = '../p3.in'".into(), &[":1:", "plain name"]),
        ("output_file = '/tmp/x'".into(), &["plain name"]),
        (
            "input_file = 'x'\noutput_file = './x'".into(),
            &["the same"],
        ),
        (
            "input_file = '1.in'\nfiles = 'testcases/a/1.in'".into(),
            &["both `input_file`"],
        ),
        ("exit_status = 256".into(), &[":1:", "256"]),
        ("args = \"'open\"".into(), &["quote"]),
        ("sources = 'a['".into(), &["not a glob"]),
        (
            format!("{group}points = -1"),
            &[":3:", "not a number of points"],
        ),
        (format!("{group}points = nan"), &["not a number of points"]),
        (format!("{group}scoring = 'any'"), &["`each`", "`all`"]),
        (
            format!("{group}cases = 'secret/*'"),
            &["group \"a\"", "matches no case"],
        ),
        (format!("{group}{group}"), &["two groups"]),
        (
            format!("{group}[[group]]\nname = 'b'\ncases = '*1'"),
            &["both claim", "a/1"],
        ),
        (
            format!("x = {}", "[".repeat(100_000)),
            &["autograde.toml:1"],
        ),
        ("#".repeat(2 << 20), &["larger than 1 MB"]),
    ] {
        plain("a/1", &settings).assert_refused(words);
    }
    plain("1", "")
        .file("testcases/1.toml", "arg = 'x'")
        .assert_refused(&["1.toml:1", "`args`"]);
}
