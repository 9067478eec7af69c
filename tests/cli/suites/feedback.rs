//! What a student learns of a failed test. Each `f` is wrong for 1, throws for 2 and waits for 3.

use super::{has_pytest, lab};
use crate::support::*;

const PYTHON: &str = "import time\ndef f(n):\n    print('given', n)\n    if n == 2: raise KeyError(n)\n    if n == 3: time.sleep(20)\n    return 0\n";
const CPP: &str = "#include <cstdio>\n#include <unistd.h>\n#include <vector>\nint f(int n) { std::printf(\"given %d\\n\", n);\nif (n == 2) return std::vector<int>().at(n);\nif (n == 3) sleep(20);\nreturn 0; }\n";

/// `lines` are the student's own for the second and the third test. `call` is in the first.
#[track_caller]
fn check(framework: &str, files: [(&str, &str); 3], lines: [Option<u32>; 2], call: &str) {
    let lab = lab(framework, "");
    for (name, text) in files {
        lab.write(name, text);
    }
    let outcome = lab.run("run work --time-limit 1s");
    let detail = |case: usize| &outcome.submission()["cases"][case]["detail"];
    assert_eq!(detail(0)["output"]["text"], "given 1\n", "{}", outcome.text);
    let source = detail(0)["test_source"]["code"]["text"].as_str();
    let marked = source.and_then(|source| source.lines().find(|line| line.starts_with('>')));
    assert!(
        marked.is_some_and(|line| line.contains(call)),
        "{}",
        outcome.text
    );
    assert!(!source.unwrap().contains("(2)"), "{}", outcome.text);
    for (case, line) in [1, 2].into_iter().zip(lines) {
        if let Some(line) = line.filter(|_| !lacks("ptrace")) {
            assert_eq!(detail(case)["crash"]["line"], line, "{}", outcome.text);
        }
    }
}

/// Three tests, in which `N` stands for the number.
fn tests(start: &str, each: &str, end: &str) -> String {
    let all = ["1", "2", "3"].map(|number| each.replace('N', number));
    format!("{start}\n{}\n{end}\n", all.join("\n"))
}

#[test]
fn python_tests_show_their_line_and_what_was_printed() {
    let text = tests(
        "import unittest\nfrom calc import f\nclass T(unittest.TestCase):",
        "  def test_N(self):\n    self.assertEqual(f(N), N)",
        "",
    );
    for framework in ["unittest", "pytest"].into_iter().filter(|_| has_pytest()) {
        let files = [
            ("tests/test_calc.py", &*text),
            ("right/calc.py", super::PYTHON_RIGHT),
            ("work/calc.py", PYTHON),
        ];
        check(framework, files, [Some(4), Some(5)], "f(1), 1");
    }
}

#[test]
fn junit_tests_show_their_line_and_what_was_printed() {
    if !have(&["javac"]) || !has_file("/usr/share/java/junit4.jar") {
        return;
    }
    let text = tests(
        "public class CalcTest {",
        "  @org.junit.Test public void tN() throws Exception {\n    org.junit.Assert.assertEquals(N, Calc.f(N));\n  }",
        "}",
    );
    let wrong = "public class Calc { static int f(int n) throws Exception {\nSystem.out.println(\"given \" + n);\nif (n == 2) new java.util.Stack<String>().pop();\nif (n == 3) Thread.sleep(30000);\nreturn 0; } }";
    let files = [
        ("tests/CalcTest.java", &*text),
        ("right/Calc.java", super::JAVA_RIGHT),
        ("work/Calc.java", wrong),
    ];
    check("junit", files, [Some(3), Some(4)], "Calc.f(1)");
}

#[test]
fn cpp_tests_show_their_line_and_what_was_printed() {
    for (framework, header, each, thrown) in [
        (
            "googletest",
            "gtest/gtest.h",
            "TEST(F, tN) {\n  EXPECT_EQ(f(N), N);\n}",
            Some(5),
        ),
        (
            "catch2",
            "catch2/catch.hpp",
            "TEST_CASE(\"tN\") {\n  CHECK(f(N) == N);\n}",
            None,
        ),
    ] {
        if has_file(&format!("/usr/include/{header}")) && have(&["addr2line"]) {
            let text = tests(&format!("#include <{header}>\nint f(int);"), each, "");
            let files = [
                ("tests/test.cpp", &*text),
                ("right/calc.cpp", "int f(int n) { return n; }"),
                ("work/calc.cpp", CPP),
            ];
            check(framework, files, [thrown, Some(6)], "f(1)");
        }
    }
}

#[test]
fn node_and_go_tests_show_their_line_and_what_was_printed() {
    if have(&["node"]) {
        let start = "const { test } = require('node:test'), assert = require('node:assert'), { f } = require('./calc.js');";
        let text = tests(
            start,
            "test('tN', () => {\n  assert.equal(f(N), N);\n});",
            "",
        );
        let wrong = "exports.f = (n) => { console.log('given ' + n);\nif (n == 2) null.x;\nif (n == 3) spin(Date.now() + 20000);\nreturn 0; };\nfunction spin(end) { while (Date.now() < end) {} }";
        let files = [
            ("tests/calc.test.js", &*text),
            ("right/calc.js", "exports.f = (n) => n;"),
            ("work/calc.js", wrong),
        ];
        check("node", files, [Some(2), Some(5)], "f(1)");
    }
    if have(&["go"]) {
        let text = tests(
            "package calc\nimport \"testing\"",
            "func TestN(t *testing.T) {\n\tif F(N) != N { t.Error(\"wrong\") }\n}",
            "",
        );
        let wrong = "package calc\nimport (\"fmt\"; \"time\")\nfunc F(n int) int { fmt.Println(\"given\", n)\nif n == 2 { panic(n) }\nif n == 3 { time.Sleep(20 * time.Second) }\nreturn 0 }";
        let files = [
            ("tests/calc_test.go", &*text),
            (
                "right/calc.go",
                "package calc\nfunc F(n int) int { return n }",
            ),
            ("work/calc.go", wrong),
        ];
        check("go", files, [Some(4), Some(5)], "F(1)");
    }
}

#[test]
fn pytest_shows_the_whole_difference_unless_a_test_is_hidden() {
    if !has_pytest() {
        return;
    }
    let text = "from calc import f\ndef test_a():\n    assert f(40) == {n: 'word' for n in range(40)}\ndef test_b():\n    assert f(7777)\n";
    let wrong = "def f(n):\n    print('given', n)\n    return {k: 'w' for k in range(n % 7777)}\n";
    for hiding in [
        "",
        "[[group]]\nname = \"secret\"\ncases = \"*test_b\"\nhidden = true",
    ] {
        let lab = lab("pytest", hiding);
        lab.write("tests/test_calc.py", text)
            .write("work/calc.py", wrong);
        lab.write(
            "right/calc.py",
            "def f(n): return {k: 'word' for k in range(n)}",
        );
        let outcome = lab.run("run work --time-limit 5s");
        outcome.gives("WA WA").never_says("-v");
        let reports = lab.text_below("reports");
        for shown in ["23: 'word'", "f(7777)", "given 7777", "given 40"] {
            assert_eq!(
                reports.contains(shown),
                hiding.is_empty(),
                "{shown}: {}",
                outcome.text
            );
        }
    }
}

#[test]
fn a_name_that_the_tests_miss_leads_to_the_nearest_one() {
    if !has_pytest() {
        return;
    }
    let lab = lab("pytest", "");
    lab.write(
        "tests/test_calc.py",
        "from calc import count_words\ndef test_a(): pass\n",
    );
    lab.write("right/calc.py", "def count_words(): pass");
    lab.write("work/calc.py", "\ndef word_count(): pass");
    let outcome = lab.run("run work --time-limit 5s");
    outcome.gives("RE").says(
        "calc.py:2: the assignment needs `count_words`, and the nearest name here is `word_count`",
    );
}
