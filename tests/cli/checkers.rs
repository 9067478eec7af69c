//! Checker programs, in both protocols, and Kattis packages.

use crate::support::*;

fn checked_by(protocol: &str, name: &str, checker: &str) -> Lab {
    let lab = Lab::new();
    let settings = format!(
        "checker_time_limit = \"300ms\"\nchecker = {{ program = \"{name}\", protocol = \"{protocol}\", args = [\"extra\"] }}"
    );
    lab.settings(&settings)
        .script(name, checker)
        .script("prog", "#!/bin/sh\necho mine");
    lab
}

fn by_script(protocol: &str, body: &str) -> Outcome {
    checked_by(protocol, "check", &format!("#!/bin/sh\n{body}")).run("run prog")
}

#[test]
fn each_protocol_passes_its_files_in_its_order() {
    by_script(
        "testlib",
        r#"[ "$(echo $(cat $1 $2 $3) $4)" = "1 2 mine ok extra" ]"#,
    )
    .gives("AC");
    by_script("kattis", r#"[ "$(echo $(cat $1 $2 -) $4)" = "1 2 ok mine extra" ] && [ -d $3 -a "${3%/}" != $3 ] && exit 42"#).gives("AC");
}

#[test]
fn testlib_statuses_messages_and_scores() {
    for status in [1, 2, 4, 8] {
        by_script(
            "testlib",
            &format!("echo 'wrong answer 1st words differ' >&2; exit {status}"),
        )
        .gives("WA")
        .says("1st words differ");
    }
    by_script("testlib", "echo 'points 0.25 some' >&2; exit 7")
        .gives("WA")
        .says("0.25 / 1");
    by_script(
        "testlib",
        "printf 'got:\\npartially correct (1)' >&2; exit 1",
    )
    .gives("WA")
    .says("0 / 1");
    by_script("testlib", "echo 'points 1' >&2; exit 7").gives("AC");
    by_script("testlib", "echo 'partially correct (3) few' >&2; exit 3")
        .gives("WA")
        .says("0.03 / 1");
    by_script("testlib", "echo 'partially correct (0)' >&2; exit 0")
        .gives("WA")
        .says("0 / 1");
    by_script("testlib", "echo 'points 2' >&2; exit 7")
        .exits(2)
        .says("0 to 1");
    by_script("testlib", "echo 'FAIL the answer is 42' >&2; exit 3")
        .gives("JE")
        .never_says("is 42");
}

#[test]
fn kattis_messages_and_scores() {
    let lab = checked_by(
        "kattis",
        "check",
        "#!/bin/sh\necho 'try again' > $3teammessage.txt; echo 'it is 42' > $3judgemessage.txt; exit 43",
    );
    lab.run("run prog")
        .gives("WA")
        .says("try again")
        .never_says("it is 42");
    assert!(!lab.text_below("reports").contains("it is 42"));
    lab.script("class/ada", "#!/bin/sh").run("grade class");
    assert!(
        lab.text_below("reports").contains("it is 42")
            && !lab.text_below("reports/feedback").contains("it is 42")
    );
    by_script("kattis", "echo 0.5 > $3score_multiplier.txt; exit 42")
        .gives("AC")
        .says("0.5 / 1");
    by_script("kattis", "echo 1 > $3score.txt; exit 43").gives("JE");
    by_script("kattis", "echo many > $3score.txt; exit 42").gives("JE");
}

#[test]
#[ignore = "slow"]
fn a_checker_that_crashes_hangs_or_floods_is_je() {
    for protocol in ["testlib", "kattis"] {
        for body in [
            "kill -SEGV $$",
            "sleep 30",
            "head -c 50000000 /dev/zero; exit 42",
            "exit 9",
            "if then",
        ] {
            let outcome = by_script(protocol, body);
            assert!(outcome.gives("JE").submission()["score"].is_null());
        }
    }
    by_script("kattis", "exit 0").gives("JE");
}

#[test]
#[ignore = "slow"]
fn a_checker_that_dies_of_an_exception_is_je_and_one_that_rejects_is_wa() {
    for (tool, name, dies, rejects) in [
        ("python3", "check.py", "int('x')", "exit(1)"),
        ("node", "check.js", "null.x", "process.exit(1)"),
        (
            "javac",
            "Check.java",
            "class Check { public static void main(String[] a) { Integer.parseInt(a[0]); } }",
            "class Check { public static void main(String[] a) { System.exit(1); } }",
        ),
        (
            "go",
            "check.go",
            "package main\nfunc main() { panic(1) }",
            "package main\nimport \"os\"\nfunc main() { os.Exit(2) }",
        ),
    ] {
        if have(&[tool]) {
            let lab = checked_by("testlib", name, dies);
            lab.settings(&format!("checker = \"testlib:{name}\""))
                .run("run prog")
                .gives("JE");
            lab.write(name, rejects).run("run prog").gives("WA");
        }
    }
}

#[test]
fn a_checker_is_built_with_its_header_and_confined() {
    let lab = checked_by(
        "testlib",
        "checkers/check.c",
        "#include \"library.h\"\nint main(void) { return fopen(ANSWER, \"r\") != 0; }",
    );
    lab.write(
        "library.h",
        format!(
            "#include <stdio.h>\n#define ANSWER {:?}",
            lab.path("expected/1.out")
        ),
    );
    lab.run("run prog").gives("AC");
    lab.run("run prog --sandbox off").gives("WA");
    lab.write("library.h", "?")
        .run("run prog")
        .exits(2)
        .says("check.c")
        .says("library.h:1");
}

fn package(metadata: &str) -> Lab {
    let lab = Lab::empty();
    lab.write("problem.yaml", metadata)
        .write("submissions/accepted/sum.c", SUM_C);
    for (name, input, answer) in [
        ("sample/1", "1 2", "3"),
        ("secret/1", "40 2", "42.001"),
        ("secret/2", "-1 1", "0"),
    ] {
        lab.write(&format!("data/{name}.in"), input)
            .write(&format!("data/{name}.ans"), answer);
    }
    lab
}

#[test]
#[ignore = "slow"]
fn a_legacy_package_is_an_assignment_as_it_is() {
    let lab = package("name: Sum\nvalidator_flags: float_tolerance 0.01\n");
    lab.write(
        "submissions/wrong_answer/minus.c",
        SUM_C.replace("a + b", "a - b"),
    )
    .write("submissions/time_limit_exceeded/slow.c", c("spin(30);"));
    lab.run("verify").exits(0).says("Time limit 1 s, derived");
    let outcome = lab.run("run submissions/wrong_answer/minus.c");
    assert!(
        outcome.gives("WA WA WA").never_says("42").submission()["cases"][1]["message"].is_null()
    );
    assert_eq!(
        lab.write("class/ada.c", SUM_C)
            .run("grade class")
            .exits(0)
            .student("ada")["score"],
        3
    );
    lab.write("problem.yaml", "name: Sum\n")
        .run("verify")
        .exits(1)
        .says("accepted/sum.c");
}

#[test]
fn a_current_package_brings_its_validators_and_included_files() {
    let lab = package("problem_format_version: 2025-09\nname: Sum\nlimits:\n  time_limit: 0.5\n");
    lab.script(
        "output_validator/check",
        "#!/bin/sh\n[ \"$(cut -d. -f1)\" = \"$(cut -d. -f1 $2)\" ] && exit 42; exit 43",
    );
    lab.write("include/c/sum.h", SUM_C)
        .write("submissions/accepted/sum.c", "#include \"sum.h\"\n");
    lab.script(
        "input_validators/valid",
        "#!/bin/sh\ngrep -q '^[-0-9]* [0-9]*$' && exit 42; exit 43",
    )
    .run("verify")
    .exits(0)
    .says("500 ms");
    lab.write("data/secret/2.in", "-1  1")
        .run("verify")
        .exits(1)
        .says("rejects the input of secret/2");
    lab.write(
        "problem.yaml",
        "problem_format_version: 2025-09\ntype: multi-pass\n",
    )
    .run("verify")
    .exits(2)
    .says("multi-pass");
}

#[test]
fn a_checker_is_asked_once_about_the_same_input_answer_and_output() {
    let lab = checked_by("testlib", "check", "#!/bin/sh\necho asked $$ >&2; exit 1");
    lab.case("2", "3 4\n", "ok\n")
        .case("3", "1 2\n", "fine\n")
        .case("4", "1 2\n", "ok\n");
    for (student, word) in [("ada", "one"), ("bo", "one"), ("cy", "two")] {
        let script = format!("#!/bin/sh\necho {word} # {student}");
        lab.script(&format!("class/{student}/prog"), &script);
    }
    let graded = lab.run("grade class -j 1");
    let said = |student: &str, case: usize| {
        let message = graded.student(student)["cases"][case]["message"].to_string();
        assert!(message.contains("asked"), "{message}");
        message
    };
    assert_eq!(said("ada", 0), said("bo", 0));
    assert_eq!(said("ada", 0), said("ada", 3));
    for other in [said("ada", 1), said("ada", 2), said("cy", 0)] {
        assert_ne!(said("ada", 0), other);
    }
}
