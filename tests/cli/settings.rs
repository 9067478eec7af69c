//! Suites, cases and checks as the settings describe them.

use crate::support::*;

const SUITE: &str = "[[suite]]\nname = \"unit\"\nframework = \"unittest\"\n";

fn with_tests(settings: &str) -> Lab {
    let test = |name: &str| {
        format!(
            "import unittest\nfrom {name} import f\nclass T(unittest.TestCase):\n{}",
            String::from_iter(
                (1..=4).map(|n| format!("    def test_{n}(self): assert f() == 1\n"))
            )
        )
    };
    let lab = Lab::empty();
    let top = "time_limit = \"300ms\"\nreference = \"right\"\n";
    lab.write("autograde.toml", format!("{top}{settings}"));
    for name in ["calc", "stats"] {
        lab.write(&format!("tests/test_{name}.py"), test(name))
            .write(&format!("right/{name}.py"), "def f(): return 1\n");
    }
    lab
}

#[test]
fn a_bad_setting_is_told_with_its_line() {
    let case = "[[case]]\nname = \"a\"\n";
    let check = "[[check]]\nname = \"a\"\ncommand = \"true\"\n";
    let suite = format!("{SUITE}files = \"tests\"\n");
    let line = "[[suite]]\nname = \"unit\"\ncommand = \"make\"\n";
    for (settings, line, fix) in [
        (SUITE.to_owned(), 3, "name them"),
        (format!("{SUITE}files = \"gone\""), 6, "fix the path"),
        (format!("{SUITE}files = \"t*.rs\""), 6, "matches no file"),
        (
            format!("{SUITE}files = \"**/*.py\""),
            6,
            "folder of its own",
        ),
        (format!("{SUITE}files = \"tests/[a\""), 6, "no glob"),
        (format!("{suite}library = \"gone\""), 7, "fix the path"),
        (format!("{suite}tests = []"), 7, "list the tests"),
        (format!("{suite}tests = [\"x\"]"), 7, "fix or remove"),
        (format!("{suite}tests = [\"x\", \"x\"]"), 7, "two cases"),
        (format!("{suite}command = \"make\""), 5, "write either"),
        (format!("{suite}results = \"a\""), 7, "remove it"),
        (line.to_owned(), 5, "results = \"out.xml\""),
        (
            format!("{line}results = \"a\"\nargs = \"-v\""),
            7,
            "in the `command`",
        ),
        (format!("{SUITE}files = \"../gone\""), 6, "fix the path"),
        (format!("{suite}args = [\"-b\", 3]"), 7, "in quotes"),
        (format!("{suite}{suite}"), 7, "rename one"),
        (case.to_owned(), 3, "write what the program must print"),
        (
            format!("{case}expected = \"\"\nfiles = \"gone\""),
            6,
            "fix the path",
        ),
        (
            format!("{case}expected = \"\"\ncommand = \"ls\""),
            6,
            "never starts",
        ),
        (
            format!("{case}checker = \"regex\"\nexpected = \"(\""),
            6,
            "no pattern",
        ),
        (format!("{case}expected = \"\"\n{check}"), 6, "rename one"),
        (format!("{check}files = \"gone\""), 6, "fix the path"),
        (
            format!("{check}[[group]]\nname = \"g\"\ncases = \"b\""),
            8,
            "fix `cases`",
        ),
        (format!("files = \"gone\"\n{check}"), 3, "fix the path"),
    ] {
        let outcome = with_tests(&settings).run("run right");
        outcome
            .exits(2)
            .says(&format!("autograde.toml:{line}:"))
            .says(fix);
    }
}

#[test]
fn files_are_globs_and_a_filter_is_a_tests_own_name() {
    let other = SUITE.replace("unit\"", "more\"");
    let lab = with_tests(&format!(
        "{SUITE}files = \"tests/*_calc.py\"\n{other}files = \"tests/**/test_*.py\"\n"
    ));
    let outcome = lab.run("run right --filter test_2");
    outcome.gives("AC AC AC");
    assert_eq!(
        outcome.text.matches("Program:").count(),
        1,
        "{}",
        outcome.text
    );
    lab.run("run right --filter test").exits(2);
    lab.run("verify").exits(0).says("12 cases and 1 solution");
}

#[test]
fn tests_may_import_by_a_string_and_read_unittests_buffer() {
    let lab = with_tests(&format!("{SUITE}files = \"talks.py\"\nargs = \"-b\""));
    let test = "import importlib, sys, unittest\ncalc = importlib.import_module('src.calc')\nclass T(unittest.TestCase):
    def test_a(self): print(calc.f()); assert sys.stdout.getvalue() == '1\\n'
    test_b = test_a\n";
    lab.write("talks.py", test).run("run right").gives("AC AC");
}

#[test]
fn an_import_that_hangs_or_is_missing_costs_only_its_file() {
    let lab = with_tests(&format!("{SUITE}files = \"tests\"\n"));
    let spins = "import time\nwhile time.process_time() < 20: pass\n";
    for (id, calc, stats) in [
        ("first", spins, "f = lambda: 1"),
        ("last", "f = lambda: 1", spins),
    ] {
        lab.write(&format!("class/{id}/calc.py"), calc)
            .write(&format!("class/{id}/stats.py"), stats);
    }
    lab.write("class/misnamed/calc.py", "f = lambda: 1")
        .write("class/misnamed/homework.py", "f = lambda: 1");
    let outcome = lab.run("grade class");
    let (hung, passed) = ("TLE TLE TLE TLE", "AC AC AC AC");
    assert_eq!(
        verdicts_of(outcome.student("first")),
        format!("{hung} {passed}")
    );
    assert_eq!(
        verdicts_of(outcome.student("last")),
        format!("{passed} {hung}")
    );
    outcome
        .says("--accept main")
        .says("the tests import `stats`");
}
