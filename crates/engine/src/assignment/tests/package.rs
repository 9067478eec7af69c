use super::*;
use crate::compare::Comparison;

const CURRENT: &str = "problem_format_version: 2025-09\n";

#[test]
fn a_legacy_package_loads_as_it_is() {
    let metadata = "name: Sum\nlicense: cc0\nvalidator_flags: case_sensitive\n\
                    limits:\n  memory: 512\n  code: 64\n  time_safety_margin: 4\n";
    let folder = package(metadata, "sample/1 secret/2 secret/10 secret/f/1 secret/-old")
        .file("data/secret/f/testdata.yaml", "output_validator_flags: float_tolerance 1e-4\ninput_validator_flags: n=5")
        .file("data/testdata.yaml", "# nothing\n")
        .files("input_validators/check.py input_validators/a.ctd include/python3/main.py include/default/x.h");
    let assignment = folder.load();
    assert_eq!(
        names(&assignment),
        ["sample/1", "secret/10", "secret/2", "secret/f/1"]
    );
    let hidden: Vec<_> = assignment.cases.iter().map(|case| case.hidden).collect();
    assert_eq!(hidden, [false, true, true, true]);
    assert_eq!(
        (assignment.title.as_str(), assignment.max_score()),
        ("Sum", Points(4.0))
    );
    assert_eq!(
        assignment.time_margins,
        TimeMargins {
            accepted: 5.0,
            too_slow: 4.0
        }
    );
    assert_eq!(
        (assignment.cases[0].limits.memory, assignment.code_limit),
        (Bytes::mib(512), Some(Bytes::kib(64)))
    );
    let judging = &assignment.cases[3].judging;
    let Checker::Compare(Comparison::Kattis(flags)) = judging.checker else {
        panic!()
    };
    assert!(flags.case_sensitive && flags.float_relative_tolerance == Some(1e-4));
    let validator = HelperProgram {
        path: folder.path("input_validators/check.py"),
        args: vec!["n=5".into()],
        success: 42,
    };
    assert_eq!(judging.input_validators, [validator]);
    assert_eq!(
        assignment.unsupported_validators,
        [folder.path("input_validators/a.ctd")]
    );
    let languages: Vec<_> = judging
        .program
        .supplied
        .iter()
        .map(|file| file.language.clone())
        .collect();
    assert_eq!(
        languages,
        [SuppliedFor::Default, SuppliedFor::Language("python".into())]
    );
    assert!(Arc::ptr_eq(
        judging,
        &assignment.judging_for("secret/f/new")
    ));
    for name in [
        "data/sample/1.ans",
        "problem.yaml",
        "include",
        "submissions",
        "input_validators",
    ] {
        assert!(assignment.is_private(&folder.path(name)), "{name}");
    }
}

#[test]
fn a_current_package_hands_settings_down_to_its_cases() {
    let metadata = format!(
        "{CURRENT}name: {{ sv: Summa, en: Sum }}\nlanguages: [cpp, python3]\nlimits:\n  time_limit: 1.5\n"
    );
    let folder = package(&metadata, "secret/1 secret/2 invalid_input/1")
        .file("data/secret/test_group.yaml", "args: [-n, 007]\noutput_validator_args: [1e-6, true]\ninput_validator_args: { a: [x] }")
        .file("data/secret/2.yaml", "args: []\nfull_feedback: true\nhint: think")
        .files("data/secret/2.files/words.txt output_validator/main.cpp output_validator/util.cpp")
        .files("input_validators/a.py input_validators/b.py");
    let assignment = folder.load();
    let [first, second] = &assignment.cases[..] else {
        panic!()
    };
    assert_eq!(
        (assignment.title.as_str(), assignment.needs_time_limit),
        ("Sum", false)
    );
    assert_eq!(assignment.rules.languages(), ["cpp", "python"]);
    assert_eq!(
        assignment.unchecked_data,
        [folder.path("data/invalid_input")]
    );
    assert_eq!(
        (
            first.args.join(" "),
            first.hidden,
            first.limits.time.as_millis()
        ),
        ("-n 007".into(), true, 1500)
    );
    assert_eq!(
        (second.args.len(), second.hidden, second.files[0].0.as_str()),
        (0, false, "words.txt")
    );
    let Checker::Program(checker) = &second.judging.checker else {
        panic!()
    };
    assert_eq!(checker.program.path, folder.path("output_validator"));
    assert_eq!(checker.program.args, ["1e-6", "true"]);
    let args: Vec<_> = first
        .judging
        .input_validators
        .iter()
        .map(|program| program.args.join(" "))
        .collect();
    assert_eq!(args, ["x -n 007", "-n 007"]);
}

#[test]
fn an_interactive_validator_is_found_in_either_format() {
    for (metadata, validator) in [
        ("validation: custom interactive", "output_validators/talk"),
        (
            "problem_format_version: 2023-07-draft\ntype: [pass-fail, interactive]",
            "output_validator/talk",
        ),
    ] {
        let folder = package(metadata, "secret/1").files(&format!("{validator}/main.cc"));
        let judging = folder.load().cases[0].judging.clone();
        assert!(matches!(judging.checker, Checker::InteractorDecides));
        assert_eq!(
            judging.interactor.as_ref().unwrap().program.path,
            folder.path(validator)
        );
    }
}

#[test]
fn the_time_limit_is_derived_as_the_format_says() {
    let derived = |metadata: &str, slowest_ms| {
        let folder = package(metadata, "secret/1");
        let mut assignment = folder.load();
        assert!(assignment.needs_time_limit);
        let limit = assignment.derive_time_limit(Duration::from_millis(slowest_ms));
        let new = assignment
            .new_case("9", folder.path("problem.yaml"), None)
            .unwrap();
        assert_eq!(
            [assignment.cases[0].limits.time, new.limits.time],
            [limit; 2]
        );
        limit.as_millis()
    };
    assert_eq!(
        [derived("", 0), derived("", 200), derived("", 201)],
        [1000, 1000, 2000]
    );
    let fine = format!(
        "{CURRENT}limits: {{ time_resolution: 0.1, time_multipliers: {{ ac_to_time_limit: 3 }} }}"
    );
    assert_eq!([derived(&fine, 100), derived(&fine, 110)], [300, 400]);

    let bare = Folder::new()
        .file("problem.yaml", "")
        .cases("data", "secret/1");
    bare.assert_refused(&["no time limit", "--time-limit"]);
    let course = bare
        .settings("time_limit = 3\n[rules]\nlanguages = ['c']")
        .load();
    assert_eq!(
        (
            course.needs_time_limit,
            course.cases[0].limits.time.as_secs()
        ),
        (false, 3)
    );
}

#[test]
fn what_we_lack_is_refused_by_name() {
    let current = |rest: &str| format!("{CURRENT}{rest}");
    let (legacy_file, file) = ("data/secret/testdata.yaml", "data/secret/test_group.yaml");
    for (metadata, name, contents, word) in [
        (
            current("type: [scoring, multi-pass]"),
            "x",
            "",
            "multi-pass",
        ),
        (current("type: submit-answer"), "x", "", "submit-answer"),
        (current(""), "static_validator/a.py", "", "static validator"),
        (
            current(""),
            file,
            "static_validation_score: 5",
            "static validation",
        ),
        (current(""), "output_validator/run", "", "`run` scripts"),
        (
            current("constants: { n: 5 }"),
            "submissions/accepted/a.py",
            "{{n.value}}",
            "`constants`",
        ),
        (current("type: interactive"), "x", "", "output validator"),
        (
            current("type: scoring"),
            file,
            "max_score: unbounded",
            "unbounded",
        ),
        (current(""), file, "max_score: 5", "type: scoring"),
        (current(""), legacy_file, "", "another version"),
        (current(""), file, "on_reject: break", "`on_reject`"),
        (
            current(""),
            file,
            "\narg: []",
            "test_group.yaml:2: unknown key `arg`; did you mean `args`?",
        ),
        ("problem_format_version: 2031-01".into(), "x", "", "2031-01"),
        (
            "limits:\n  memroy: 5".into(),
            "x",
            "",
            "problem.yaml:2: unknown key `memroy`; did you mean `memory`?",
        ),
        ("limits: { memory: -5 }".into(), "x", "", "not a size"),
        ("name: [".into(), "x", "", "problem.yaml:"),
        (
            "validator_flags: ignore_case".into(),
            "x",
            "",
            "ignore_case",
        ),
        (
            "type: scoring\ngrading: { objective: min }".into(),
            "x",
            "",
            "objective: min",
        ),
        ("type: scoring".into(), "graders/a.py", "", "custom grader"),
        (
            "type: scoring".into(),
            legacy_file,
            "grading: custom",
            "grading: custom",
        ),
        (
            "type: scoring".into(),
            legacy_file,
            "reject_score: 1",
            "reject_score",
        ),
        (
            "type: scoring".into(),
            legacy_file,
            "grader_flags: median",
            "median",
        ),
        (
            "".into(),
            "output_validators/a.py",
            "",
            "validation: custom",
        ),
        ("".into(), "data/extra/1.in", "", "would not be judged"),
        ("".into(), "data/secret/2.in", "", "secret/2.ans"),
        (
            "".into(),
            "autograde.toml",
            "checker = 'exact'",
            "`checker` does not apply",
        ),
        (
            "".into(),
            "autograde.toml",
            "[[case]]\nname = 'a'",
            "`[[case]]` does not apply",
        ),
        (
            "".into(),
            "autograde.toml",
            "[[check]]\nname = 'a'\ncommand = 'true'",
            "`[[check]]` does not apply",
        ),
        (
            "".into(),
            "autograde.toml",
            "[[suite]]\nname = 'a'",
            "`[[suite]]` does not apply",
        ),
    ] {
        package(&metadata, "secret/1")
            .file(name, contents)
            .assert_refused(&[word]);
    }
    package("validation: custom", "secret/1")
        .files("output_validators/a.py output_validators/b.py")
        .assert_refused(&["several output validators"]);
    package("", "sample/1").assert_refused(&["no cases", "data/secret"]);
    let unused = package(&current("constants: { n: 5 }"), "secret/1")
        .file("statement/problem.en.md", "{{n}}");
    assert_eq!(unused.load().cases.len(), 1);
}
