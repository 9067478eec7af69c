//! A notebook on the pages: the outputs of the grader's own run, and who may see them.

use serde_json::{Value, json};

use super::driver::Chromium;
use super::*;

const SUITE: &str = "[[suite]]\nname = 'unit'\nframework = 'unittest'\nfiles = 'tests'
tests = ['Tests.test_x']\n";
const TESTS: &str = "import unittest, hw  # SECRET
class Tests(unittest.TestCase):\n    def test_x(self): self.assertEqual(hw.x, 1)\n";

/// A cell that starts with `#` is Markdown. Each of the others has a saved output.
fn notebook(cells: &[&str]) -> String {
    let saved = json!([{ "output_type": "stream", "name": "stdout", "text": "SAVED" }]);
    let cells = cells.iter().map(|source| match source.starts_with('#') {
        true => json!({ "cell_type": "markdown", "source": source }),
        false => json!({ "cell_type": "code", "source": source, "outputs": saved }),
    });
    json!({ "cells": Value::from_iter(cells), "nbformat": 4 }).to_string()
}

/// Its one case takes any output.
fn lab_with(cells: &[&str]) -> Lab {
    let lab = Lab::empty();
    let settings = "time_limit = '20s'\nmemory_limit = '1GB'\nchecker = 'none'";
    lab.write("autograde.toml", format!("{settings}\n{SETTINGS}"))
        .write("testcases/1.in", "visible input\n")
        .write("class/ada/hw.ipynb", notebook(cells));
    lab
}

/// The notebook's outputs, with their markup.
fn outputs(lab: &Lab, page: &str) -> String {
    let output = regex_lite::Regex::new(r#"(?s)class="(?:output|notice).*?</section>"#).unwrap();
    let page = lab.read(page);
    assert!(!page.contains("SAVED"));
    output.find_iter(&page).map(|it| it.as_str()).collect()
}

#[track_caller]
fn assert_has(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "{part} is not in {text}");
    }
}

#[test]
fn outputs_are_bounded_and_outlive_the_cache_and_a_merge() {
    if !have(&["python3"]) {
        return;
    }
    let lab = lab_with(&[
        "import os\nprint(input())\nos.urandom(8).hex()",
        "def f():\n    return 1 / 0",
        "print('<b>')\nf()",
        "for n in range(90000): print('line', n)",
        "class Wide:\n    def _repr_html_(self): return '<i>' + 'x' * 90000\nfor _ in range(60): display(Wide())",
        "os._exit(0)",
    ]);
    let page = "reports/feedback/ada.html";
    lab.run("grade class");
    let first = outputs(&lab, page);
    assert_has(
        &first,
        &[
            "visible input",
            ">\n&lt;b&gt;</pre>",
            "Cell 3, line 2: </strong>ZeroDivisionError: division by zero\nat hw.ipynb, cell 2, line 2",
            "line 89999",
            "Outputs are left out",
            "The outputs end in cell 6",
        ],
    );
    assert!(first.len() < 3 << 20 && !first.contains("line 45000"));
    assert!(!lab.read("reports/report.json").contains("<i>xxx"));

    lab.run("grade class");
    assert!(outputs(&lab, page) == first);
    lab.run("grade class --shard 1/1 --reports part");
    lab.run("merge part --reports whole");
    assert!(outputs(&lab, "whole/feedback/ada.html") == first);
}

#[test]
fn a_run_on_hidden_input_is_for_the_staff() {
    if !have(&["python3"]) {
        return;
    }
    let lab = lab_with(&["print(input())"]);
    let hide_first = "checker = 'none'\n[[group]]\nname = '0'\nhidden = true";
    lab.write("autograde.toml", hide_first)
        .write("testcases/0.in", "SECRET\n");
    for shard in ["1", "2"] {
        lab.run(&format!(
            "run class/ada --shard {shard}/2 --reports {shard}"
        ));
        assert!(!lab.text_below(shard).contains("SECRET"));
    }
    lab.run("merge 1 2");
    assert_has(&outputs(&lab, "reports/report.html"), &["visible input"]);

    lab.run("run class/ada --filter 0 --shard 1/1 --reports alone");
    assert!(!lab.text_below("alone").contains("SECRET"));
    assert_has(&outputs(&lab, "alone/report.html"), &["Only the staff see"]);
    lab.run("run class/ada --filter 0 --show-hidden");
    assert_has(&outputs(&lab, "reports/report.html"), &["SECRET"]);
}

#[test]
fn hidden_tests_are_out_of_reach_and_hidden_data_is_for_the_staff() {
    if !have(&["python3"]) {
        return;
    }
    let print_all = "import os, sys\nx = 1
for top in ('.', sys.path[0]):
    for folder, _, names in os.walk(top):
        for name in names:
            text = open(os.path.join(folder, name), errors='replace').read()
            print('found' if 'SEC' + 'RET' in text else 'looked', end=' ')";
    let reads_data = "x = 1\nprint(open('tests/data.csv').read())";
    let lab = Lab::empty();
    lab.write("autograde.toml", format!("{SUITE}hidden = true"))
        .write("tests/test_hw.py", TESTS)
        .write("tests/data.csv", "SECRET")
        .write("class/ada/hw.ipynb", notebook(&[print_all]))
        .write("class/bob/hw.ipynb", notebook(&[reads_data]));
    let graded = lab.run("grade class");
    for student in graded.students() {
        assert_eq!(verdicts_of(student), "AC", "{}", graded.text);
    }
    let ada = outputs(&lab, "reports/feedback/ada.html");
    assert!(ada.contains("looked") && !ada.contains("found"), "{ada}");
    assert!(!lab.text_below("reports/feedback").contains("SECRET"));
    assert_has(&outputs(&lab, "reports/staff/bob.html"), &["SECRET"]);

    // With a copy of its own, a notebook needs nothing hidden.
    lab.write("class/bob/tests/data.csv", "own data");
    lab.run("grade class");
    assert_has(&outputs(&lab, "reports/feedback/bob.html"), &["own data"]);
}

#[test]
fn a_notebook_shows_its_outputs_with_neither_otter_nor_its_tests() {
    if !have(&["python3"]) {
        return;
    }
    let test = "OK_FORMAT = True\ntest = {'name': 'q1', 'suites': [{'cases': [
        {'code': '>>> x\\n1', 'hidden': False}, {'code': '>>> x  # SECRET\\n1', 'hidden': True}]}]}";
    let cells = [
        "import otter\ngrader = otter.Notebook()\nx = 1\ngrader.check('q1')",
        "print(open('rain.csv').read())",
    ];
    let suite = "[[suite]]\nname = 'lab'\nframework = 'otter'\nfiles = 'autograder'";
    let lab = Lab::empty();
    lab.write("autograde.toml", suite)
        .write("autograder/tests/q1.py", test)
        .write("autograder/files/rain.csv", "drizzle")
        .write("hw.ipynb", notebook(&cells));
    lab.run("run hw.ipynb").gives("AC AC");
    assert!(!lab.text_below("reports").contains("drizzle"));

    let with_data = format!("files = 'autograder/files/rain.csv'\n{suite}");
    lab.write("autograde.toml", with_data);
    lab.run("run hw.ipynb").gives("AC AC");
    let shown = outputs(&lab, "reports/report.html");
    assert!(
        shown.contains("drizzle") && !shown.contains("Error"),
        "{shown}"
    );
}

fn has_pandas_and_matplotlib() -> bool {
    let mut python = std::process::Command::new("python3");
    let found = python
        .args(["-I", "-c", "import pandas, matplotlib"])
        .output();
    found.is_ok_and(|it| it.status.success()) || skip("needs pandas and matplotlib")
}

#[test]
#[ignore = "slow"]
fn a_written_answer_is_marked_beside_the_table_and_the_plot() {
    if !have(&["chromium"]) || !has_pandas_and_matplotlib() {
        return;
    }
    let lab = lab_with(&[
        "# Answer\nIt *grows*. <img src=x onerror='alert(1)'><script>alert(2)</script>",
        "import pandas\ntable = pandas.DataFrame({'height': [170, 182]})\ntable",
        "table.plot();",
    ]);
    let has_plot = "document.querySelector('.output img').naturalWidth > 300";
    let desk = desk(&lab, "class");
    let page = &mut Chromium::start();
    page.sit_at(&desk);
    page.sees("#code .prose em", "grows")
        .sees("#code .output td", "182")
        .wait_for(has_plot);
    page.press("c").write("Say why").press("Enter");
    page.press("j j c").write("Name it").press("Enter");
    page.sees(".cell:nth-of-type(1) .said", "Say why")
        .sees(".cell:nth-of-type(2) [data-number='2'] + .said", "Name it");
    page.press("2 Enter").has_grade("19");
    page.press("u").sees("#written", "1 grade written");

    page.open(&lab.path("reports/feedback/ada.html"));
    page.sees("#grade", "Unclear")
        .sees("a[href='#notebook-1-1']", "hw.ipynb, cell 1, line 1")
        .sees("a[href='#notebook-1-6']", "hw.ipynb, cell 2, line 2")
        .sees("#notebook-1-6 + .comment", "Name it")
        .wait_for(has_plot);
    assert_eq!(page.evaluate("document.scripts.length"), 0);
    assert_eq!(page.complaints, [""; 0]);
}
