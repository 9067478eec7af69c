//! What the pages say of real programs, and whether their commands work.

use regex_lite::Regex;
use serde_json::json;

use crate::support::*;

const HIDE_SECOND: &str = "[[group]]\nname = \"2\"\nhidden = true";

/// The first command on a page, without `autograde`.
fn command_on(page: &str) -> String {
    let command = Regex::new(r#"<pre class="command">autograde ([^<]*)"#).unwrap();
    command.captures(page).unwrap()[1].to_owned()
}

#[test]
fn each_runtimes_crash_is_marked_on_its_line() {
    let lab = Lab::new();
    for (tool, file, source, reason) in [
        (
            "gcc",
            "a.c",
            "int main(void) {\n int *volatile p = 0;\n return *p;\n}",
            "null pointer",
        ),
        (
            "python3",
            "a.py",
            "import json, sys\ndef f():\n  json.loads('')\nprint('noise\\n' * 9000, file=sys.stderr)\nf()",
            "JSONDecodeError",
        ),
        (
            "javac",
            "Stack.java",
            "package p;\npublic class Stack { public static void main(String[] a) {\n new java.util.Stack<Integer>().pop();\n} }",
            "EmptyStackException",
        ),
        (
            "node",
            "a.js",
            "function f() {\n let a;\n return a.b;\n}\nf();",
            "TypeError",
        ),
        (
            "go",
            "a.go",
            "package main\nfunc main() { var a []int\n println(a[1])\n}",
            "index out of range",
        ),
        (
            "rustc",
            "a.rs",
            "fn main() {\n let a: Vec<u8> = Vec::new();\n println!(\"{}\", a[1]);\n}",
            "index out of bounds",
        ),
        (
            "dotnet",
            "a.cs",
            "class A { static void Main() {\n var a = new int[0];\n throw new System.Exception(\"no\" + a.Length);\n} }",
            "System.Exception",
        ),
    ] {
        if !have(&[tool]) {
            continue;
        }
        let outcome = lab.judge_source(file, source);
        let crash = &outcome.gives("RE").case()["detail"]["crash"];
        assert_eq!(
            *crash,
            json!({ "file": file, "line": 3 }),
            "{}",
            outcome.text
        );
        let page = lab.read("reports/report.html");
        let marked = format!(
            r#"id="source-1-3" data-line="3" class="bad">.*?</div><p class="bad"><strong>Failure: </strong>[^<]*{reason}"#
        );
        assert!(
            Regex::new(&marked).unwrap().is_match(&page),
            "{}",
            outcome.text
        );
        assert!(page.contains(r##"href="#source-1-3""##));
        assert!(!lab.read("reports/report.json").contains("main(void)"));
    }
}

#[test]
fn a_hidden_crash_is_marked_for_the_staff_alone_and_their_command_works() {
    let lab = Lab::of_sums(2);
    lab.settings(HIDE_SECOND)
        .write("class/ada/helper.py", "print(0)");
    lab.write(
        "class/ada/a.py",
        "a, b = map(int, input().split())\nif a == 2:\n  [][a]\nprint(a + b)\n",
    );
    lab.write(
        "decisions.toml",
        "[ada]\nmain = \"a.py\"\nreason = \"asked\"\n",
    );
    lab.run("grade class --time-limit 3s").exits(0);
    let (own, staff) = (
        lab.read("reports/feedback/ada.html"),
        lab.read("reports/staff/ada.html"),
    );
    assert!(own.contains(r#"data-line="3">"#) && own.contains("Only hidden cases fail"));
    for secret in [
        "IndexError",
        "#source-1-3",
        "reports/sources",
        "autograde stress",
    ] {
        assert!(!own.contains(secret), "{secret}");
    }
    assert!(staff.contains(r#"data-line="3" class="bad">"#));
    let command = command_on(&staff);
    assert_eq!(
        command,
        "run reports/sources/ada --time-limit 3s --main=a.py --show-hidden --filter 2"
    );
    lab.run(&command).says("a.py:3: IndexError");
    assert_eq!(lab.read("reports/staff/ada.html"), staff);
}

#[test]
fn a_page_shows_no_solution_that_was_not_named() {
    let lab = Lab::new();
    lab.settings("reference = \"right.py\"")
        .write("right.py", "print('no') # SOLUTION");
    lab.run("run").gives("WA");
    assert!(!lab.text_below("reports").contains("SOLUTION"));
}

#[test]
fn who_fails_only_hidden_cases_gets_a_stress_command_that_works() {
    let lab = Lab::of_example("examples/door-maze");
    let run = "run submissions/wrong_answer/depth_first.cpp";
    lab.run(run).never_says("Only hidden cases fail");
    lab.run(&format!("{run} --filter secret/*"))
        .says("autograde stress");
    let outcome = lab.run(&command_on(&lab.read("reports/report.html")));
    outcome.exits(1).says("seed-");
}

#[test]
#[ignore = "slow"]
fn a_late_page_gives_both_dates_and_a_near_name() {
    let lab = Lab::of_example("examples/grid-maze");
    lab.write(
        "autograde.toml",
        lab.read("autograde.toml")
            .replace("Report.pdf", "Reprot.pdf"),
    );
    lab.run("grade download.zip --worksheet from-moodle.csv");
    let page = lab.read("reports/feedback/Fay-Late-106.html");
    let dates = "Due Tue 4 Mar 2025, 23:59; handed in ";
    assert!(page.contains(dates) && lab.read("reports/report.txt").contains(dates));
    assert!(page.contains("if Report.pdf is meant, rename it"));
    assert!(!page.contains("0 / 0"));
}

#[test]
fn a_suites_crash_is_marked_in_the_students_file_and_never_in_the_staffs() {
    for framework in ["unittest", "pytest"] {
        if framework == "pytest" && !have(&["pytest"]) {
            continue;
        }
        let lab = Lab::empty();
        lab.settings(&format!(
            "[[suite]]\nname = \"unit\"\nframework = \"{framework}\"\nfiles = \"tests\""
        ));
        let tests = "import unittest, half\nclass T(unittest.TestCase):\n  def test_a(self): half.of(0)\n  def test_b(self): self.assertEqual(half.of(1), 7)\n# STAFF\n";
        lab.write("tests/test_half.py", tests);
        lab.write("submissions/accepted/half.py", "def of(n): return 7");
        lab.write("work/half.py", "def of(n):\n  return 1 / n\n");
        let outcome = lab.run("run work");
        let crash = |case: usize| &outcome.submission()["cases"][case]["detail"]["crash"];
        assert_eq!(
            [crash(0), crash(1)],
            [&json!({ "file": "half.py", "line": 2 }), &json!(null)],
            "{}",
            outcome.text
        );
        assert!(!lab.read("reports/report.html").contains("# STAFF"));
    }
}

#[test]
fn what_a_makefile_builds_is_shown() {
    let lab = Lab::new();
    lab.write("work/Makefile", "a: a.c\n\t$(CC) -o a a.c\n");
    lab.write(
        "work/a.c",
        "#include <assert.h>\nint main(void) {\n assert(0);\n}\n",
    );
    lab.run("run work").gives("RE");
    assert!(
        lab.read("reports/report.html")
            .contains(r#"id="source-1-3" data-line="3" class="bad""#)
    );
}
