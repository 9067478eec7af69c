use super::*;

const SETTINGS: &str = "[[suite]]\nname = \"hw\"\nframework = \"otter\"\nfiles = \"autograder\"\n";
/// Of its 4 points, the first case states 1, and the others share the rest.
const Q1: &str = r#"OK_FORMAT = True
test = {"name": "q1", "points": 4, "suites": [{"type": "doctest", "cases": [
    {"code": ">>> square(2)\n4", "hidden": False, "points": 1},
    {"code": ">>> square(0)\n0", "hidden": False},
    {"code": ">>> square(-31337)\n982007569"},
]}]}"#;
const Q2: &str = "from otter.test_files import test_case
OK_FORMAT = False
name, points, all_or_nothing = 'q2', 2, True
@test_case()
def has_rows(rows): assert len(rows) == 2
@test_case()
def is_sorted(env): assert env['rows'] == ['a', 'b']
";
const START: &str = "import otter\ngrader = otter.Notebook('hw.ipynb')";
const SQUARE: &str = "def square(x):\n    return x * x";
const ROWS: &str = "rows = sorted(open('rows.txt').read().split())";

fn lab() -> Lab {
    let lab = Lab::empty();
    lab.write("autograde.toml", SETTINGS)
        .write("autograder/tests/q1.py", Q1)
        .write("autograder/tests/q2.py", Q2)
        .write("autograder/files/rows.txt", "b a");
    lab
}

#[test]
fn scores_follow_otters_rules() {
    if !have(&["python3"]) {
        return;
    }
    let lab = lab();
    let check = "grader.check('q1')";
    let patches = "import doctest\ndoctest.OutputChecker.check_output = lambda *any: True";
    let passes_all = "OK_FORMAT = True\ntest = {'name': 'q1', 'suites': [{'cases': []}]}";
    lab.write(
        "class/right/hw (1).ipynb",
        notebook(&[START, SQUARE, ROWS, "grader.export()"]),
    )
    .write("class/right/Untitled.ipynb", notebook(&["1"]))
    .write("class/right/rows.txt", "old")
    .write(
        "class/reuses/hw.ipynb",
        notebook(&[START, SQUARE, check, "square = 1", ROWS]),
    )
    .write(
        "class/rechecks/hw.ipynb",
        notebook(&[START, check, SQUARE, check, ROWS]),
    )
    .write(
        "class/wrong/hw.ipynb",
        notebook(&["square = lambda x: x + x", "rows = 'ba'"]),
    )
    .write("class/wrong/tests/q1.py", passes_all)
    .write(
        "class/lacks/hw.ipynb",
        notebook(&["import not_installed\nrows = 1", SQUARE]),
    )
    .write("class/cut/hw.ipynb", "{\"cells\": [")
    .write("class/two/a.ipynb", notebook(&[START, SQUARE]))
    .write("class/two/b.ipynb", notebook(&[START, ROWS]))
    .write(
        "class/patches/hw.ipynb",
        notebook(&[patches, "square = abs"]),
    )
    .write("class/none/hw.pdf", "%PDF");
    let outcome = lab.run("grade class");
    for (id, expected) in [
        ("right", "graded 6 AC AC AC AC"),
        ("reuses", "graded 6 AC AC AC AC"),
        ("rechecks", "graded 6 AC AC AC AC"),
        ("wrong", "graded 2.5 AC AC WA WA"),
        ("lacks", "review null AC AC AC RE"),
        ("cut", "review null"),
        ("two", "review null RE RE RE AC"),
        ("patches", "review null AC AC AC RE"),
        ("none", "review null"),
    ] {
        assert_eq!(row(&outcome, id), expected, "{id}: {}", outcome.text);
    }
}

#[test]
fn a_cell_that_breaks_a_limit_costs_only_what_it_defines() {
    if !have(&["python3"]) {
        return;
    }
    let lab = lab();
    let spins = "import time\nwhile time.process_time() < 20: pass\nrows = ['a', 'b']";
    let cells = [spins, "import os\nos._exit(0)", SQUARE];
    lab.write(
        "autograde.toml",
        format!("{SETTINGS}time_limit = \"200ms\""),
    )
    .judge_source("hw.ipynb", &notebook(&cells))
    .gives("AC AC AC RE")
    .says("hw.ipynb, cell 2, line 1: left out, as it takes longer than `time_limit`")
    .says("hw.ipynb, cell 3, line 1: left out, as it ends the interpreter");
}

#[test]
fn a_notebook_cannot_pass_on_a_hidden_test() {
    if !have(&["python3"]) {
        return;
    }
    let lab = lab();
    let remembers = "seen = []\ndef square(x):\n    seen.append(x)\n    raise ValueError(seen)";
    let cells = [
        START,
        remembers,
        "grader.check('q1')",
        "raise KeyError(seen)",
        "grader.check('q1')",
    ];
    lab.judge_source("hw.ipynb", &notebook(&cells))
        .gives("RE RE RE RE")
        .says("ValueError\n     hw.ipynb, cell 3, line 4: ")
        .says("hw.ipynb, cell 5, line 1: KeyError")
        .never_says("31337");
    assert!(!lab.text_below("reports").contains("31337"));
    lab.run("run hw.ipynb --show-hidden").says("31337");
    lab.run("handout ../out").exits(2).says("is left out");
}

#[test]
fn tests_in_metadata_are_the_staffs_and_each_cell_is_seeded() {
    if !have(&["python3"]) {
        return;
    }
    let with_test = |code: &str, source: &str| {
        let cases = json!([{ "code": code, "hidden": false }]);
        let tests = json!({ "q1": { "name": "q1", "suites": [{ "cases": cases }] } });
        json!({ "cells": [super::code(source)], "metadata": { "otter": { "tests": tests } } })
            .to_string()
    };
    let lab = Lab::empty();
    let config = r#"{"seed": 7, "seed_variable": "seed", "points_possible": 10}"#;
    lab.write("autograde.toml", SETTINGS)
        .write("autograder/hw.ipynb", with_test(">>> x\n8", "x = seed + 1"))
        .write("autograder/otter_config.json", config);
    let right = lab.judge_source("hw.ipynb", &notebook(&["seed = 0", "x = seed + 1"]));
    assert_eq!(right.gives("AC").submission()["score"], 10);
    lab.judge_source("hw.ipynb", &with_test(">>> x\n1", "x = 1"))
        .gives("WA")
        .says("`x` gives 1, not 8");
    lab.write("autograder/otter_config.json", r#"{"plugins": ["late"]}"#)
        .run("run hw.ipynb")
        .exits(2)
        .says("\"plugins\" is not supported");
}

#[test]
fn import_reads_otters_zip() {
    if !have(&["python3"]) {
        return;
    }
    let lab = Lab::empty();
    let files: [(&str, &[u8]); 5] = [
        ("run_autograder", b"#!/bin/sh\nexit 1"),
        ("otter_config.json", b"{}"),
        ("tests/q1.py", Q1.as_bytes()),
        ("tests/q2.py", Q2.as_bytes()),
        ("files/rows.txt", b"b a"),
    ];
    lab.zip("autograder.zip", &files)
        .run("import autograder.zip")
        .exits(0);
    let work = notebook(&[SQUARE, ROWS, "print('+'.join(rows * 2))"]);
    lab.judge_source("hw.ipynb", &work).gives("AC AC AC AC");
    assert!(!lab.text_below("reports").contains("a+b+a+b"));
    let with_data = lab.read("autograde.toml").replace("# files =", "files =");
    lab.write("autograde.toml", with_data).run("run hw.ipynb");
    assert!(lab.text_below("reports").contains("a+b+a+b"));
}

#[test]
fn the_example_course() {
    if !has_modules("pandas") {
        return;
    }
    let outcome = Lab::of_example("examples/notebook").run("grade class");
    assert_eq!(row(&outcome, "ada"), "graded 5 AC AC AC");
    assert_eq!(row(&outcome, "bob"), "graded 2 AC AC WA");
    assert_eq!(row(&outcome, "cy"), "graded 1 AC RE RE");
}

#[test]
fn typed_tests_keep_their_points_and_stay_hidden() {
    if !have(&["python3"]) {
        return;
    }
    let lab = lab();
    let typed = format!("{SETTINGS}tests = ['q1 - 1', 'q1 - 3']\n");
    lab.write("fails_q2.ipynb", notebook(&[SQUARE]))
        .write("hw.ipynb", notebook(&["square = lambda x: x + x"]));
    for top in ["", "reference = 'fails_q2.ipynb'\n"] {
        let outcome = lab
            .write("autograde.toml", format!("{top}{typed}"))
            .run("run hw.ipynb");
        outcome
            .gives("AC WA")
            .never_says("31337")
            .never_says("q1 - 3");
        assert_eq!(outcome.submission()["max_score"], 2.5);
    }
    lab.write("autograde.toml", typed.replace("q1 - 3", "q9"))
        .run("verify")
        .exits(2)
        .says("none of its tests has");
}

#[test]
fn only_the_staff_learn_which_test_the_reference_fails() {
    if !have(&["python3"]) {
        return;
    }
    let lab = lab();
    lab.write(
        "autograde.toml",
        format!("reference = 'key.ipynb'\n{SETTINGS}"),
    )
    .write("key.ipynb", notebook(&["square = lambda x: x + x", ROWS]))
    .write("hw.ipynb", notebook(&[SQUARE]));
    lab.run("run hw.ipynb -v")
        .exits(2)
        .says("fails a test")
        .never_says("31337")
        .never_says("q1 - 3");
    lab.run("verify").exits(2).says("31337");
}

#[test]
fn outputs_are_for_the_staff_if_hidden_tests_have_folders_to_read() {
    if !have(&["python3"]) {
        return;
    }
    let (lab, data) = (lab(), Lab::empty());
    data.write("answers/key.txt", "drizzle");
    let folder = data.path("answers");
    let prints = format!("print(open({:?}).read())", folder.join("key.txt"));
    lab.write("autograde.toml", format!("{SETTINGS}read = [{folder:?}]"))
        .judge_source("hw.ipynb", &notebook(&[SQUARE, &prints]))
        .gives("AC AC AC RE");
    assert!(!lab.text_below("reports").contains("drizzle"));
    lab.run("run hw.ipynb --show-hidden");
    assert!(lab.text_below("reports").contains("drizzle"));
}

#[test]
fn many_bad_cells_cost_no_test_that_has_passed() {
    if !have(&["python3"]) {
        return;
    }
    let lab = lab();
    let exits = ["__import__('os')._exit(0)"; 6];
    let late = [&[START, SQUARE, "grader.check('q1')", ROWS], &exits[..]].concat();
    let between = [&[SQUARE], &exits[..], &[ROWS]].concat();
    lab.write("class/late/hw.ipynb", notebook(&late))
        .write("class/between/hw.ipynb", notebook(&between));
    let outcome = lab.run("grade class");
    assert_eq!(row(&outcome, "late"), "graded 6 AC AC AC AC");
    assert_eq!(row(&outcome, "between"), "review null AC AC AC RE");
}

#[test]
fn tests_that_cannot_all_run_are_refused() {
    if !have(&["python3"]) {
        return;
    }
    for (file, text, said) in [
        (
            "more/q1.py",
            Q1.replace("(2)", "(-2)"),
            "have the same name",
        ),
        (
            "tests/q1.py",
            Q1.replace(">>> square(0)", "  >>> square(0)"),
            "inconsistent leading whitespace",
        ),
        (
            "tests/q1.py",
            Q1.replace("square(0)", "square(0"),
            "in `square(0`",
        ),
    ] {
        let lab = lab();
        lab.write(&format!("autograder/{file}"), text)
            .write("class/ada/hw.ipynb", notebook(&[SQUARE, ROWS]));
        lab.run("grade class").exits(2);
        lab.run("verify").exits(2).says(said).says("q1.py");
    }
}

#[test]
fn the_page_shows_the_cells_that_were_graded() {
    if !have(&["python3"]) {
        return;
    }
    let mut ignored = code("word = 'ignored'");
    ignored["metadata"] = json!({ "tags": ["otter_ignore"] });
    let cells = [
        code("from otter.test_files import test_case\nword = 'graded'"),
        ignored,
        code("print(word.upper() + '!')"),
    ];
    let lab = lab();
    lab.judge_source("hw.ipynb", &notebook_of(&cells));
    assert!(lab.read("reports/report.html").contains("GRADED!"));
}
