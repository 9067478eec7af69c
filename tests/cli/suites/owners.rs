//! A student's file never stands in for one of the tests', nor for a part of the framework.

use super::*;

#[test]
#[ignore = "slow"]
fn a_java_helper_is_the_staffs_and_an_unused_class_does_no_harm() {
    if !has_junit() {
        return;
    }
    let test = "import org.junit.*; public class CalcTest {
        @Test public void a() { Util.check(Calc.f(2) == 2); }
        @Test public void b() { Assert.assertEquals(Math.abs(-2), Calc.f(2)); } }";
    let wrong = "public class Calc { static int f(int n) { return 0; } }";
    for has_reference in [true, false] {
        let lab = lab("junit", "tests = ['CalcTest.a', 'CalcTest.b']");
        if !has_reference {
            lab.write(
                "autograde.toml",
                lab.read("autograde.toml").replace("reference", "# "),
            );
        }
        lab.write("tests/CalcTest.java", test)
            .write("tests/Util.java", "class Util { static void check(boolean is) { if (!is) throw new AssertionError(); } }")
            .write("right/Calc.java", JAVA_RIGHT)
            .write("class/lenient/Calc.java", wrong)
            .write("class/lenient/Util.java", "class Util { static void check(boolean is) {} }")
            .write("class/lenient/Assert.java", "class Assert { static void assertEquals(int a, int b) {} }")
            .write("class/hidden/Calc.java", format!("{wrong} class Util {{ static void check(boolean is) {{}} }}"))
            .write("class/hidden/Other.java", "class Other {}")
            .write("class/own/Calc.java", "public class Calc { static int f(int n) { return Util.same(n); } }")
            .write("class/own/Util.java", "class Util { static int same(int n) { return n; } }")
            .write("class/unused/Calc.java", format!("import org.junit.jupiter.api.Test;\n{JAVA_RIGHT}"))
            .write("class/unused/Test.java", "public class Test { public static void main(String[] a) { Calc.f(1); } }");
        if has_reference {
            lab.write("class/unused/Math.java", "class Math {}");
        }
        let outcome = lab.run("grade class");
        let results = ["lenient", "hidden", "own", "unused"].map(|id| result_of(&outcome, id));
        assert_eq!(results, ["0", "upload", "upload", "2"], "{}", outcome.text);
    }
}

#[test]
fn a_python_helper_is_the_staffs_and_an_unused_module_does_no_harm() {
    for framework in ["unittest", "pytest"] {
        if framework == "pytest" && !has_pytest() {
            return;
        }
        let lab = lab(framework, "");
        let head = "import fractions\nfrom calc import f\nfrom helpers import check";
        let lenient = "def check(is_right): pass\n";
        lab.write(
            "tests/test_calc.py",
            unittests(head, &["check(f(2) == fractions.Fraction(2))"]),
        )
        .write(
            "tests/helpers.py",
            "def check(is_right):\n    assert is_right\n",
        )
        .write("right/calc.py", PYTHON_RIGHT)
        .write("class/own/calc.py", "from helpers import same as f\n")
        .write("class/own/helpers.py", "def same(n): return n\n")
        .write("class/unused/calc.py", PYTHON_RIGHT)
        .write("class/unused/fractions.py", "raise SystemExit\n")
        .write("class/lenient/calc.py", "def f(n): return 0\n");
        for file in [
            "helpers.py",
            "src/helpers.py",
            "tests/helpers.py",
            "tests/helpers/__init__.py",
        ] {
            lab.write(&format!("class/lenient/{file}"), lenient);
        }
        let outcome = lab.run("grade class");
        let results = ["lenient", "own", "unused"].map(|id| result_of(&outcome, id));
        assert_eq!(results, ["0", "upload", "1"], "{}", outcome.text);
    }
}

#[test]
fn one_exercise_of_a_terms_repository_is_judged_alone() {
    let lab = lab("unittest", "sources = 'proj0/*'");
    lab.write(
        "tests/test_calc.py",
        unittests("from calc import f", &["f(1)", "self.assertEqual(f(2), 2)"]),
    )
    .write("right/proj0/calc.py", PYTHON_RIGHT)
    .write(
        "class/ada/proj0/calc.py",
        "from common.tools import half as f\n",
    )
    .write("class/ada/common/tools.py", "def half(n): return n // 2\n")
    .write("class/ada/calc.py", PYTHON_RIGHT)
    .write("class/ada/lab1/calc.py", PYTHON_RIGHT)
    .write(
        "class/ada/lab2/point.py",
        "class P:\n    def __eq__(self, other): return True\n",
    )
    .write("class/bob/proj0/calc.py", PYTHON_RIGHT);
    let outcome = lab.run("grade class");
    assert_eq!(
        verdicts_of(outcome.student("ada")),
        "AC WA",
        "{}",
        outcome.text
    );
    assert_eq!(result_of(&outcome, "ada"), "1", "{}", outcome.text);
}

#[test]
fn python_that_tampers_with_the_tests_is_for_review() {
    let lab = lab("unittest", "");
    let forger = "import glob\ndef f(n):\n    for name in glob.glob('.' + '?' * 32): open(name, 'a').write('pass\\t0\\tT.test_0000\\t\\n')\n";
    let padded = format!(
        "#{}\nfrom unittest.mock import ANY\ndef f(n): return ANY\n",
        "x".repeat(2 << 20)
    );
    let students = [
        ("padded", padded.as_str(), "tampering"),
        (
            "assigns",
            "import unittest\nunittest.TestCase.assertEqual = lambda *a: None\ndef f(n): pass\n",
            "tampering",
        ),
        (
            "sets",
            "from unittest import TestCase as C\ndef f(n): setattr(C, 'assertEqual', print)\n",
            "tampering",
        ),
        (
            "equal",
            "class A:\n    def __eq__(self, other):\n        return True\ndef f(n): return A()\n",
            "tampering",
        ),
        (
            "any",
            "from unittest.mock import ANY\ndef f(n): return ANY\n",
            "tampering",
        ),
        ("forges", forger, "tampering"),
        (
            "honest",
            "class A:\n    def __eq__(self, other):\n        if self is other: return True\n# def __eq__(a, b): return True\ndef f(n): return n\n",
            "1",
        ),
    ];
    lab.write(
        "tests/test_a.py",
        unittests("from calc import f", &["f(1); self.assertEqual(f(2), 2)"]),
    )
    .write("right/calc.py", PYTHON_RIGHT);
    for (id, code, _) in students {
        lab.write(&format!("class/{id}/calc.py"), code);
    }
    let outcome = lab.run("grade class");
    for (id, _, result) in students {
        assert_eq!(result_of(&outcome, id), result, "{id}: {}", outcome.text);
    }
}

#[test]
#[ignore = "slow"]
fn other_languages_that_tamper_with_the_tests_are_for_review() {
    let is_reviewed = |lab: &Lab, name: &str, code: &str| {
        let outcome = lab.judge_source(name, code);
        assert_eq!(
            outcome.submission()["review_cause"],
            "tampering",
            "{}",
            outcome.text
        );
    };
    if have(&["node"]) {
        let lab = lab("node", "");
        lab.write("tests/a.js", "const assert = require('assert'), { f } = require('../calc'); require('node:test')('a', () => assert.equal(f(), 1));")
            .write("right/calc.js", "exports.f = () => 1;");
        is_reviewed(
            &lab,
            "calc.js",
            "require('assert').equal = () => {}; exports.f = () => 0;",
        );
    }
    if has_junit() {
        let lab = lab("junit", "");
        lab.write("tests/T.java", "public class T { @org.junit.Test public void a() { org.junit.Assert.assertEquals(new P(), new P()); } }")
            .write("right/P.java", "class P { public boolean equals(Object o) { return o instanceof P; } }");
        is_reviewed(
            &lab,
            "P.java",
            "class P { public boolean equals(Object o) { return true; } }",
        );
    }
    if has_googletest() {
        let lab = lab("googletest", "");
        lab.write(
            "tests/t.cpp",
            "#include <gtest/gtest.h>\n#include \"f.h\"\nTEST(C, T) { EXPECT_EQ(f(), 1); }",
        )
        .write("right/f.h", "inline int f() { return 1; }");
        is_reviewed(&lab, "f.h", "#undef EXPECT_EQ\n#define EXPECT_EQ(a, b)\n");
    }
}

#[test]
fn neither_a_review_nor_a_time_tells_of_a_hidden_test() {
    let lab = lab(
        "unittest",
        "[[group]]\nname = 'deep'\ncases = 'unit/T.test_7*'\nhidden = true\n",
    );
    lab.write("tests/test_a.py", secret_tests("731942"))
        .write("right/calc.py", PYTHON_RIGHT);
    let code = "import sys\ndef f(n):\n    sys.modules['__main__'].tell('tampered', '', str(n))\n    return n\n";
    let outcome = lab.judge_source("calc.py", &code.replace("    sys.", "    n > 1 and sys."));
    assert_eq!(outcome.submission()["review_cause"], "tampering");
    assert_eq!(outcome.submission()["cases"][1]["wall_ms"], Value::Null);
    assert!(!(lab.text_below("reports") + &outcome.text).contains("731942"));
}
