//! Suites that a `command` runs.

use super::*;

fn command_lab(command: &str, results: &str, more: &str) -> Lab {
    let lab = Lab::empty();
    lab.settings(&format!("reference = 'right'\n[[suite]]\nname = 'own'\ncommand = {command:?}\nresults = {results:?}\n{more}"));
    lab
}

fn make_lab() -> Lab {
    let lab = command_lab("make check", "out.tap", "files = ['Makefile', 'tests']");
    let tests = "#include <stdio.h>\nint f(int);\nint main(void) { setbuf(stdout, 0); puts(\"1..3\");
        for (int n = 1; n <= 3; n++) printf(\"%sok %d - same\\n\", f(n) == n ? \"\" : \"not \", n); }";
    let noise = "\t@seq 3000; seq 3000 >&2\n";
    lab.write("Makefile", format!("check: run_tests\n\t./run_tests > out.tap\nrun_tests: src/calc.c\n{noise}\tcc -o $@ tests/t.c $^ || (seq 3000 >&2; false)\n"))
        .write("tests/t.c", tests)
        .write("right/src/calc.c", "int f(int n) { return n; }");
    lab
}

#[test]
fn every_test_of_one_name_must_be_reported() {
    let lab = make_lab();
    let crashing = "int f(int n) { return n > 1 ? *(volatile int *)0 : n; }";
    lab.judge_source("calc.c", crashing).gives("RE");
    let settings = lab.read("autograde.toml").replace("reference", "# ");
    lab.write("autograde.toml", settings + "\ntests = ['same']")
        .write("work/README", "")
        .write("work/src/calc.c", crashing);
    let outcome = lab.run("run work");
    assert_eq!(verdicts_of(outcome.submission()), "RE", "{}", outcome.text);
    assert_eq!(outcome.submission()["review_cause"], "results");
}

#[test]
fn the_tests_are_built_from_source_wherever_it_lies() {
    let lab = make_lab();
    let (right, wrong) = ("int f(int n) { return n; }", "int f(int n) { return 0; }");
    let passes = "#include <stdio.h>\nint main(void) { puts(\"1..3\\nok - same\\nok - same\\nok - same\"); }";
    lab.write("class/binary/src/calc.c", wrong)
        .binary("class/binary/run_tests", passes, &[])
        .write("class/script/src/calc.c", right)
        .write("class/script/check", "")
        .script("class/script/run_tests", "#!/bin/sh\n")
        .write("class/capital/src/Calc.c", right)
        .write("class/capital/README", "")
        .write("class/folder/code/calc.c", "#include \"mine.h\"")
        .write("class/folder/code/mine.h", right)
        .write("class/folder/README", "")
        .write("class/two/a/calc.c", wrong)
        .write("class/two/b/calc.c", right);
    let outcome = lab.run("grade class");
    let results =
        ["binary", "script", "capital", "folder", "two"].map(|id| result_of(&outcome, id));
    assert_eq!(results, ["0", "1", "1", "1", "upload"], "{}", outcome.text);

    let settings = lab.read("autograde.toml").replace("reference", "# ");
    let outcome = lab
        .write("autograde.toml", settings + "\ntests = ['same']")
        .run("grade class");
    assert_eq!(result_of(&outcome, "capital"), "upload", "{}", outcome.text);
}

#[test]
fn a_compilers_error_is_shown_from_the_middle_of_the_output() {
    let outcome = make_lab().judge_source("calc.c", "int f(int n) { return n }");
    outcome.gives("RE").says("calc.c:1:").says("expected");
}

#[test]
fn results_that_cannot_be_read_are_no_zero() {
    let lab = command_lab("sh calc.sh > out.xml", "out.xml", "");
    let writing = |xml: &str| format!("printf '{xml}'");
    lab.write(
        "right/calc.sh",
        writing("<testsuite><testcase name=\"a\"/></testsuite>"),
    );
    let untidy = "<!DOCTYPE testsuite><testsuite><testcase name=\"a\"><system-out>\\033[1m</system-out></testcase></testsuite>";
    lab.judge_source("calc.sh", &writing(untidy)).gives("AC");
    let outcome = lab.judge_source("calc.sh", &writing("<testsuite><testcase name=\"a&b\"/>"));
    assert_eq!(
        outcome.says("not valid XML").submission()["review_cause"],
        "results"
    );
}

#[test]
fn a_command_finds_its_library() {
    let lab = command_lab(
        "python3 tests/t.py > out.tap && test -f lib/course.py",
        "out.tap",
        "files = 'tests'\nlibrary = 'lib'",
    );
    lab.write("lib/course.py", "ONE = 1")
        .write("tests/t.py", "import course, sys\nsys.path.append('.')\nimport calc\nprint('ok' if calc.f(1) == course.ONE else 'not ok')")
        .write("right/calc.py", PYTHON_RIGHT);
    lab.run("run").gives("AC").never_says("exit status");
    let outcome = lab.judge_source(
        "calc.py",
        "import os\nopen('out.tap', 'w').write('ok')\nos._exit(0)",
    );
    assert_eq!(
        outcome.submission()["review_cause"],
        "tampering",
        "{}",
        outcome.text
    );
}

#[test]
fn a_command_collects_no_test_of_the_students_and_leaves_them_their_data() {
    if !has_pytest() {
        return;
    }
    let lab = command_lab(
        "python3 -m pytest --junitxml=out.xml",
        "out.xml",
        "files = 'tests'",
    );
    lab.write(
        "tests/test_calc.py",
        "import calc, helpers\ndef test_f(): helpers.check(calc.f(1) == 1)",
    )
    .write("tests/helpers.py", "def check(is_right): assert is_right")
    .write("right/calc.py", PYTHON_RIGHT)
    .write("class/tester/calc.py", PYTHON_RIGHT)
    .write("class/tester/test_calc.py", "import nothing")
    .write(
        "class/data/calc.py",
        "def f(n): return int(open('settings.ini').read())",
    )
    .write("class/data/settings.ini", "1")
    .write("class/helper/calc.py", "from helpers import f")
    .write("class/helper/helpers.py", PYTHON_RIGHT);
    let outcome = lab.run("grade class");
    let results = ["tester", "data", "helper"].map(|id| result_of(&outcome, id));
    assert_eq!(results, ["1", "1", "upload"], "{}", outcome.text);
    let settings = lab.read("autograde.toml").replace("reference", "# ");
    lab.write(
        "autograde.toml",
        settings + "\ntests = ['tests.test_calc.test_f']",
    );
    let outcome = lab
        .write("Calc.py", PYTHON_RIGHT)
        .run("run Calc.py --reports alone");
    outcome.exits(2).says("another letter case");
}
