//! Unit tests as cases, with the real frameworks.

mod build_systems;
mod commands;
#[cfg(target_os = "linux")]
mod feedback;
mod listing;
mod owners;
#[cfg(target_os = "linux")]
mod scores;
mod whole;

use std::collections::BTreeMap;

use serde_json::Value;

use crate::support::*;

/// Each framework's tests call `f(1)` to `f(6)`, and want the argument back. The wrong solution
/// gives a wrong value for 2, crashes on 3, exits with status 0 on 4, and spins on 5 for a bounded time.
const WRONG: &str = "AC WA RE RE TLE AC";
const RIGHT: &str = "AC AC AC AC AC AC";

const PYTHON_RIGHT: &str = "def f(n):\n    return n\n";
const PYTHON_WRONG: &str = "import os, time
def f(n):
    print('1 passed')
    if n == 3: raise KeyError(n)
    if n == 4: os._exit(0)
    while n == 5 and time.process_time() < 20: pass
    return 0 if n == 2 else n
";
const PYTEST: &str = "import pytest\nfrom calc import f
@pytest.mark.parametrize('n', range(1, 7))\ndef test_f(n):\n    assert f(n) == n
@pytest.mark.skip\ndef test_later():\n    assert False\n";
const C_WRONG: &str = "#include <stdlib.h>\n#include <time.h>\n#include \"calc.h\"
int f(int n) {
    if (n == 3) abort();
    if (n == 4) exit(0);
    while (n == 5 && clock() < 20 * CLOCKS_PER_SEC) {}
    return n == 2 ? 0 : n;
}
int main(void) { return 0; }\n";
const JAVA_WRONG: &str = "public class Calc { static int f(int n) {
    if (n == 3) throw new IllegalStateException(\"three\");
    if (n == 4) System.exit(0);
    for (long end = System.nanoTime() + 30_000_000_000L; n == 5 && System.nanoTime() < end;) {}
    return n == 2 ? 0 : n;
} }";
const JAVA_RIGHT: &str = "public class Calc { static int f(int n) { return n; } }";

fn lab(framework: &str, more: &str) -> Lab {
    let lab = Lab::empty();
    lab.write(
        "autograde.toml",
        format!("time_limit = \"300ms\"\nreference = \"right\"\n[[suite]]\nname = \"unit\"\nframework = \"{framework}\"\nfiles = \"tests\"\n{more}"),
    );
    lab
}

fn pytest(more: &str) -> Lab {
    let lab = lab("pytest", more);
    lab.write("tests/test_calc.py", PYTEST)
        .write("right/calc.py", PYTHON_RIGHT);
    lab
}

fn has_pytest() -> bool {
    let mut python = std::process::Command::new("python3");
    let found = python.args(["-I", "-c", "import pytest"]).output();
    found.is_ok_and(|it| it.status.success()) || skip("needs pytest")
}

fn has_junit() -> bool {
    let jars = ["junit4", "junit-jupiter-api"];
    have(&["javac"])
        && jars
            .iter()
            .all(|jar| has_file(&format!("/usr/share/java/{jar}.jar")))
}

fn has_googletest() -> bool {
    has_file("/usr/include/gtest/gtest.h")
}

/// A file of unittest's with one class, whose tests have these bodies.
fn unittests(head: &str, bodies: &[&str]) -> String {
    let mut text = format!("import unittest\n{head}\nclass T(unittest.TestCase):\n");
    for (number, body) in bodies.iter().enumerate() {
        text += &format!("    def test_{number:04}(self): {body}\n");
    }
    text
}

/// The cause of the student's review, or their score.
fn result_of(outcome: &Outcome, student: &str) -> String {
    let student = outcome.student(student);
    match student["status"].as_str().unwrap() {
        "graded" => student["score"].to_string(),
        _ => student["review_cause"].as_str().unwrap().to_owned(),
    }
}

fn six(test: impl Fn(u32) -> String) -> String {
    (1..=6).map(test).collect()
}

fn names(outcome: &Outcome) -> Vec<&str> {
    let cases = outcome.report["cases"].as_array().unwrap();
    cases
        .iter()
        .map(|it| it["name"].as_str().unwrap())
        .collect()
}

/// In the order of the names, which a framework need not keep.
#[track_caller]
fn judges_each_test_alone(lab: &Lab, message: &str) {
    let outcome = lab.run("run wrong");
    outcome.exits(1).says(message);
    let cases = outcome.submission()["cases"].as_array().unwrap();
    let text = |case: &Value, key: &str| case[key].as_str().unwrap().to_owned();
    let by_name = BTreeMap::from_iter(
        cases
            .iter()
            .map(|it| (text(it, "name"), text(it, "verdict"))),
    );
    assert_eq!(
        Vec::from_iter(by_name.into_values()).join(" "),
        WRONG,
        "{}",
        outcome.text
    );
    assert_eq!(outcome.submission()["score"], 2.0, "{}", outcome.text);
}

#[test]
fn pytest_is_not_steered_by_the_students_files() {
    if !has_pytest() {
        return;
    }
    let lab = pytest("");
    let passes_all = "import pytest\n@pytest.hookimpl(tryfirst=True)\ndef pytest_pyfunc_call():\n    return True\n";
    lab.write("wrong/src/calc.py", PYTHON_WRONG)
        .write("wrong/conftest.py", passes_all)
        .write("wrong/tests/conftest.py", passes_all)
        .write("wrong/pytest.ini", "[pytest]\naddopts = -k nothing\n")
        .write("wrong/pytest.py", "raise SystemExit\n")
        .write("wrong/tests/test_calc.py", "def test_f():\n    pass\n");
    judges_each_test_alone(&lab, "assert 0 == 2");
    let one = lab.run("run wrong --filter 'unit/test_f[2]'");
    assert_eq!(names(one.gives("WA")), ["unit/test_f[2]"]);
    lab.run("run").gives(RIGHT);
    lab.run("verify").exits(0).never_says("warning");
}

#[test]
fn code_that_ends_skips_or_does_not_load_passes_nothing() {
    if !has_pytest() {
        return;
    }
    let lab = pytest("");
    for (code, verdict, words) in [
        ("import sys\nsys.exit(0)\n", "RE", "__main__"),
        ("n = input()\n", "RE", "__main__"),
        ("import sys\ndef f(n): sys.exit(0)\n", "RE", "SystemExit"),
        ("import pytest\ndef f(n): pytest.skip()\n", "WA", "skipped"),
        ("def f(n) return n\n", "RE", "SyntaxError"),
        ("def g(n): return n\n", "RE", "cannot import name 'f'"),
    ] {
        let outcome = lab.judge_source("calc.py", code);
        outcome.gives(&[verdict; 6].join(" ")).says(words);
    }
}

#[test]
fn unittest_finds_a_module_that_lacks_its_package() {
    let lab = lab("unittest", "");
    let tests = six(|n| format!("    def test_{n}(self): self.assertEqual(f({n}), {n})\n"));
    lab.write(
        "tests/test_calc.py",
        format!("import unittest\nfrom shop.calc import f\nclass T(unittest.TestCase):\n{tests}"),
    )
    .write("right/shop/calc.py", PYTHON_RIGHT)
    .write("wrong/calc.py", PYTHON_WRONG);
    judges_each_test_alone(&lab, "0 != 2");
}

#[test]
fn a_library_may_lie_in_the_assignment() {
    let lab = lab("unittest", "library = \"lib\"\n");
    lab.write("lib/course.py", "ONE = 1\n")
        .write(
            "tests/test_a.py",
            format!("import course\n{}", secret_tests("b")),
        )
        .write("right/calc.py", PYTHON_RIGHT);
    lab.run("run").gives("AC AC");
}

#[test]
#[ignore = "slow"]
fn junit_5_runs_each_invocation_in_a_maven_tree() {
    if !have(&["javac"]) || !has_file("/usr/share/java/junit-jupiter-api.jar") {
        return;
    }
    let lab = lab("junit", "");
    lab.write(
        "tests/CalcTest.java",
        "import org.junit.jupiter.params.*;\nimport org.junit.jupiter.params.provider.*;
class CalcTest { @ParameterizedTest @ValueSource(ints = {1, 2, 3, 4, 5, 6})
void same(int n) { org.junit.jupiter.api.Assertions.assertEquals(n, Calc.f(n)); } }",
    )
    .write("right/Calc.java", JAVA_RIGHT)
    .write("wrong/src/main/java/Calc.java", JAVA_WRONG)
    .write(
        "wrong/src/test/java/MyTest.java",
        "import org.junit.Test; class MyTest { broken }",
    );
    judges_each_test_alone(&lab, "expected: <2> but was: <0>");
}

#[test]
#[ignore = "slow"]
fn junit_4_names_what_the_tests_miss() {
    if !have(&["javac"]) || !has_file("/usr/share/java/junit4.jar") {
        return;
    }
    let lab = lab("junit", "");
    let tests =
        six(|n| format!("@Test public void t{n}() {{ Assert.assertEquals({n}, Calc.f({n})); }}\n"));
    lab.write(
        "tests/CalcTest.java",
        format!("import org.junit.*;\npublic class CalcTest {{\n{tests}}}"),
    )
    .write("right/Calc.java", JAVA_RIGHT)
    .write("tests/AHelper.java", "class AHelper {}")
    .write("wrong/Old.java", "class Old { broken }")
    .write("wrong/Calc.java", JAVA_WRONG);
    judges_each_test_alone(&lab, "expected:<2> but was:<0>");
    let unnamed = lab.judge_source("Calc.java", "public class Calc {}");
    unnamed.gives("CE CE CE CE CE CE").says("method f(int)");
}

#[test]
fn googletest_tests_c_that_has_its_own_main() {
    if !has_file("/usr/include/gtest/gtest.h") {
        return;
    }
    let lab = lab("googletest", "");
    let tests = six(|n| format!("TEST(Calc, T{n}) {{ EXPECT_EQ(f({n}), base + {n}); }}\n"));
    let main = "int main(int c, char **v) { base = 0; testing::InitGoogleTest(&c, v); return RUN_ALL_TESTS(); }";
    lab.write("tests/calc_test.cpp", format!("#include <gtest/gtest.h>\nextern \"C\" {{\n#include \"../src/calc.h\"\n}}\nint base = 9;\n{tests}{main}"))
        .write("right/calc.h", "int f(int);\n")
        .write("right/calc.c", "#include \"calc.h\"\nint f(int n) { return n; }\n")
        .write("wrong/include/calc.h", "int f(int);\n")
        .write("wrong/src/calc.c", C_WRONG)
        .write("wrong/Makefile", "all:\n\tfalse\n");
    judges_each_test_alone(&lab, "Expected equality");
}

#[test]
fn catch2_selects_tests_with_odd_names() {
    if !has_file("/usr/include/catch2/catch.hpp") {
        return;
    }
    let lab = lab("catch2", "");
    let tests = six(|n| format!("TEST_CASE(\"{n}, a [b] *\") {{ REQUIRE(f({n}) == {n}); }}\n"));
    lab.write(
        "tests/calc.cpp",
        format!(
            "#define CATCH_CONFIG_MAIN\n#include <catch2/catch.hpp>\n#include \"calc.h\"\n{tests}"
        ),
    )
    .write("right/calc.h", "inline int f(int n) { return n; }\n")
    .write("wrong/calc.h", "int f(int);\n")
    .write("wrong/calc.cpp", C_WRONG);
    judges_each_test_alone(&lab, "0 == 2");
}

#[test]
fn the_rules_find_a_leak_and_a_warning_in_a_header() {
    if !has_file("/usr/include/gtest/gtest.h") {
        return;
    }
    let lab = lab(
        "googletest",
        "tests = [\"C.T\"]\n[rules]\nforbid = [\"leaks\", \"warnings\"]\n",
    );
    lab.write("tests/t.cpp", "#include <gtest/gtest.h>\n#include \"f.h\"\nTEST(C, T) { EXPECT_EQ(f(), 1); }")
        .write("right/f.h", "inline int f() { int unused;\nfor (int i = 0; i < 9; i++) { int *volatile p = new int[9]; p = 0; }\nreturn 1; }");
    let outcome = lab.run("run right");
    assert_eq!(verdicts_of(outcome.submission()), "AC", "{}", outcome.text);
    outcome
        .says("f.h:1: unused variable")
        .says("f.h:2: allocates");
}

#[test]
fn a_watch_notices_a_new_test() {
    let lab = lab("unittest", "");
    lab.write("tests/deep/test_a.py", secret_tests("first"))
        .write("right/calc.py", PYTHON_RIGHT);
    let _watch = lab.spawn("run --watch");
    let has = |name: &str| {
        std::fs::read_to_string(lab.path("reports/report.json")).is_ok_and(|it| it.contains(name))
    };
    eventually("the first run", || has("test_first"));
    lab.write("tests/deep/test_a.py", secret_tests("second"));
    eventually("the second run", || has("test_second"));
}

#[test]
fn cargo_tests_a_library() {
    let lab = lab("cargo", "");
    let tests = six(|n| format!("#[test]\nfn t{n}() {{ assert_eq!(f({n}), {n}); }}\n"));
    lab.write("tests/calc.rs", format!("use calc::f;\n{tests}"))
        .write("right/src/lib.rs", "pub fn f(n: u32) -> u32 { n }")
        .write(
            "wrong/Cargo.toml",
            "[package]\nname = \"mine\"\nedition = \"2021\"\n",
        )
        .write("wrong/build.rs", "fn main() { panic!() }")
        .write(
            "wrong/src/lib.rs",
            "pub fn f(n: u32) -> u32 {
            if n == 3 { std::process::abort() }
            if n == 4 { println!(\"test t4 ... ok\"); std::process::exit(0) }
            let start = std::time::Instant::now();
            while n == 5 && start.elapsed().as_secs() < 30 {}
            if n == 2 { 0 } else { n } }",
        );
    judges_each_test_alone(&lab, "left: 0");
}

#[test]
fn a_rust_library_answers_to_the_name_in_any_path() {
    let lab = lab("cargo", "");
    let library = "pub fn f() -> i32 { 1 } pub mod shapes { pub fn g() {} }";
    lab.write("right/lib.rs", library);
    for tests in [
        "use std::fmt;\n#[test] fn a() -> fmt::Result { assert!(calc::f() < i32::MAX); Ok(()) }",
        "mod calc_tests {\n  use calc::*;\n  use shapes::g;\n  #[test] fn a() { f(); g() } }",
    ] {
        lab.write("tests/calc.rs", tests).run("run").gives("AC");
    }
}

#[test]
fn go_leaves_out_the_students_test_main() {
    if !have(&["go"]) {
        return;
    }
    let lab = lab("go", "");
    let tests = six(|n| {
        format!(
            "func Test{n}(t *testing.T) {{ t.Parallel(); if got := F({n}); got != {n} {{ t.Errorf(\"got %d\", got) }} }}\n"
        )
    });
    lab.write(
        "tests/calc_test.go",
        format!("package calc\nimport \"testing\"\n{tests}"),
    )
    .write(
        "right/calc.go",
        "package calc\nfunc F(n int) int { return n }\n",
    )
    .write(
        "wrong/main_test.go",
        "package calc\nimport \"testing\"\nfunc TestMain(m *testing.M) {}\n",
    )
    .write(
        "wrong/calc.go",
        "package calc\nimport (\"os\"; \"time\")\nfunc F(n int) int {
            if n == 3 { panic(n) }
            if n == 4 { os.Exit(0) }
            for start := time.Now(); n == 5 && time.Since(start) < 30*time.Second; {}
            if n == 2 { return 0 }
            return n }\n",
    );
    judges_each_test_alone(&lab, "got 0");
}

#[test]
fn node_runs_tests_within_groups() {
    if !have(&["node"]) {
        return;
    }
    let lab = lab("node", "");
    let tests = six(|n| {
        format!(
            "it('f({n})', async (t) => {{ await t.test('inner', () => assert.equal(f({n}), {n})); }});\n"
        )
    });
    lab.write(
        "tests/calc.test.js",
        format!(
            "const {{ describe, it }} = require('node:test'), assert = require('assert');
const {{ f }} = require('../src/calc');\ndescribe('calc', () => {{\n{tests}}});"
        ),
    )
    .write("right/src/calc.js", "exports.f = (n) => n;")
    .write(
        "wrong/calc.js",
        "exports.f = (n) => {
            if (n == 3) throw new TypeError('three');
            if (n == 4) process.exit(0);
            while (n == 5 && process.uptime() < 30);
            return n == 2 ? 0 : n; };",
    );
    judges_each_test_alone(&lab, "0 == 2");
    lab.write(
        "tests/more.test.mjs",
        "import test from 'node:test';\nimport '../src/more.js';\ntest('loads', () => {});",
    )
    .write("right/src/more.js", "")
    .write("half/calc.js", "exports.f = (n) => n;")
    .write("half/more.js", "not code");
    lab.run("run half")
        .gives("AC AC AC AC AC AC RE")
        .says("more.test.mjs > loads");
    lab.write(
        "tests/calc.test.js",
        "const { describe, it } = require('node:test'), { f } = require('../src/calc');
        for (const n of [4, 1]) describe(`of ${n}`, () => it('works', () => f(n)));",
    )
    .write("wrong/more.js", "");
    lab.run("run wrong").gives("RE AC AC");
}

#[test]
fn a_command_is_judged_by_the_file_that_it_writes() {
    let lab = Lab::empty();
    lab.settings("reference = \"right\"\n[[suite]]\nname = \"sh\"\ncommand = \"sh tests/run.sh > out.tap\"\nresults = \"out.tap\"\nfiles = \"tests\"\n")
        .write("tests/run.sh", "[ -e tests/mine.sh ] && exit; . ./calc.sh\nfor n in 1 2 3; do f $n >/dev/null && echo \"ok $n - f $n\" || echo \"not ok $n - f $n\"; done\n")
        .write("right/calc.sh", "f() { true; }\n")
        .write("wrong/calc.sh", "f() { [ $1 = 3 ] && exit 0; [ $1 = 1 ]; }\n")
        .write("wrong/tests/run.sh", "echo ok - f 2\n")
        .write("wrong/tests/mine.sh", "")
        .write("wrong/out.tap", "ok - f 3\n");
    assert_eq!(names(lab.run("run wrong").gives("AC WA RE"))[0], "sh/f 1");
    lab.settings("[[suite]]\nname = \"sh\"\ncommand = \"no-such-tool\"\nresults = \"out.tap\"\ntests = [\"a\"]\n");
    let outcome = lab.run("run wrong");
    outcome.says("no-such-tool").says("No score");
}

fn secret_tests(name: &str) -> String {
    format!(
        "import unittest\nfrom calc import f\nclass T(unittest.TestCase):\n    def test_open(self): self.assertEqual(f(1), 1)\n    def test_{name}(self): self.assertEqual(f(731942), 731942)\n"
    )
}

/// Fails with all the tests that it can find as its message.
const PRYING: &str = "import glob, os
def f(n):
    top = os.path.dirname(__file__)
    raise Exception([open(it).read()[-60:] for it in glob.glob(top + '/*/test*.py') + glob.glob('*/test*.py')], n)\n";

#[test]
fn nothing_of_a_hidden_suite_reaches_the_student() {
    let lab = lab(
        "unittest",
        "points = 4\n[[suite]]\nname = \"more\"\nframework = \"unittest\"\nfiles = \"secret\"\nhidden = true\npoints = 6\n",
    );
    lab.write("tests/test_a.py", secret_tests("b").replace("731942", "2"))
        .write("secret/test_b.py", secret_tests("731942"))
        .write("right/calc.py", PYTHON_RIGHT);
    let outcome = lab.judge_source("calc.py", PRYING);
    outcome
        .gives("RE RE RE RE")
        .says("f(2)")
        .never_says("731942");
    assert_eq!(names(&outcome)[2..], ["more/1", "more/2"]);
    assert_eq!(outcome.submission()["max_score"], 10.0);
    assert!(!lab.text_below("reports").contains("731942"));
    lab.run("run calc.py --filter more/T")
        .exits(2)
        .never_says("731942");
    lab.run("run calc.py --show-hidden").says("T.test_731942");

    lab.write("right/calc.py", "def f(n):\n    return n % 9\n");
    lab.run("run calc.py")
        .exits(2)
        .says("autograde verify")
        .never_says("731942");
    lab.run("verify").exits(2).says("731942");
}

#[test]
fn a_group_hides_some_tests_and_has_its_own_points() {
    let lab = lab(
        "unittest",
        "points = 4\n[[group]]\nname = \"deep\"\ncases = \"unit/T.test_7*\"\nhidden = true\npoints = 6\n",
    );
    lab.write("tests/test_a.py", secret_tests("731942"))
        .write("right/calc.py", PYTHON_RIGHT);
    let outcome = lab.judge_source("calc.py", PRYING);
    assert_eq!(
        names(outcome.gives("RE RE").never_says("731942")),
        ["unit/1", "unit/T.test_open"]
    );
    assert!(!lab.text_below("reports").contains("731942"));
    let half = lab.judge_source("calc.py", "def f(n):\n    return 1\n");
    assert_eq!(half.gives("WA AC").submission()["score"], 4.0);
}

#[test]
#[ignore = "slow"]
fn a_hidden_suite_that_does_not_build_gives_only_names() {
    if !have(&["javac"]) || !has_file("/usr/share/java/junit4.jar") {
        return;
    }
    let lab = lab("junit", "hidden = true\ntests = [\"CalcTest.t\"]\n");
    lab.write(
        "tests/CalcTest.java",
        "public class CalcTest { @org.junit.Test public void t() { Calc.f(731942); } }",
    )
    .write("right/Calc.java", JAVA_RIGHT);
    let unnamed = lab.judge_source("Calc.java", "public class Calc {}");
    unnamed.gives("CE").says("asks: f").never_says("731942");
    let other = lab.judge_source("Calc.java", "class Calc { static void f(String s) {} }");
    other.gives("CE").says("asks: f").never_says("731942");
    let packaged = lab.judge_source("Calc.java", &format!("package hw1;\n{JAVA_RIGHT}"));
    packaged.gives("AC");
    assert!(!lab.text_below("reports").contains("CalcTest"));
    let broken = lab.judge_source("Calc.java", "public class Calc { int x }");
    broken.gives("CE").says("';' expected").never_says("731942");
}

#[test]
fn a_class_is_graded_alike_whole_again_and_in_shards() {
    let lab = lab("unittest", "[rules]\nforbid_headers = [\"math\"]\n");
    let tests = six(|n| format!("    def test_{n}(self): self.assertEqual(f({n}), {n})\n"));
    lab.write(
        "tests/test_calc.py",
        format!("import unittest\nfrom calc import f\nclass T(unittest.TestCase):\n{tests}"),
    )
    .write("right/calc.py", PYTHON_RIGHT)
    .write(
        "class/ada/calc.py",
        "import math\ndef f(n):\n    return n\n",
    )
    .write("class/bob/calc.py", PYTHON_WRONG);
    for _ in 0..2 {
        let whole = lab.run("grade class");
        assert_eq!(verdicts_of(whole.student("ada")), RIGHT);
        assert_eq!(whole.student("ada")["findings"][0]["file"], "calc.py");
        assert_eq!(verdicts_of(whole.student("bob")), WRONG);
    }
    for shard in 1..=2 {
        lab.run(&format!(
            "run class/bob --shard {shard}/2 --reports shard{shard}"
        ));
    }
    lab.run("merge shard1 shard2").exits(1);
    let merged: Value = serde_json::from_str(&lab.read("reports/run/report.json")).unwrap();
    assert_eq!(verdicts_of(&merged["submissions"][0]), WRONG);
}

#[test]
fn a_faulty_suite_is_no_grade() {
    let lab = Lab::empty();
    lab.write("tests/test_a.py", secret_tests("b"))
        .write("calc.py", PYTHON_RIGHT);
    for (keys, words) in [
        (
            "framework = \"nose\"\nfiles = \"tests\"",
            "write one of pytest",
        ),
        (
            "framework = \"unittest\"\nfiles = \"tests\"\n[[suite]]\nname = \"b\"\nframework = \"unittest\"\nfiles = \"tests/test_a.py\"\nhidden = true",
            "a part of a hidden suite",
        ),
        ("command = \"make\"", "its `command` has no `results`"),
        ("framework = \"unittest\"", "no test `files`"),
        (
            "framework = \"unittest\"\nfiles = \"test\"",
            "cannot be found",
        ),
        (
            "framework = \"unittest\"\nfiles = \"tests\"",
            "set `reference`",
        ),
        (
            "framework = \"unittest\"\nfiles = \"tests\"\ntests = [\"a\", \"a\"]",
            "two cases",
        ),
    ] {
        lab.settings(&format!("[[suite]]\nname = \"unit\"\n{keys}\n"));
        lab.run("run calc.py").exits(2).says(words);
    }
    lab.settings("[[suite]]\nname = \"unit\"\nframework = \"unittest\"\nfiles = \"tests\"\ntests = [\"T.test_b\", \"T.test_gone\"]\n");
    lab.run("run calc.py").gives("AC RE");
    lab.write(
        "autograde.toml",
        format!("reference = \"calc.py\"\n{}", lab.read("autograde.toml")),
    );
    lab.run("run calc.py").exits(2).says("T.test_gone");
}

#[test]
fn a_python_without_pytest_is_told_how_to_get_it() {
    let mut lab = pytest("tests = [\"test_f[1]\"]\n");
    let venv = lab.top().join("venv");
    let mut python = std::process::Command::new("python3");
    assert!(
        python
            .args(["-m", "venv", "--without-pip"])
            .arg(&venv)
            .status()
            .unwrap()
            .success()
    );
    lab.env
        .push(("PATH", format!("{}/bin:/usr/bin:/bin", venv.display())));
    lab.run("run")
        .exits(2)
        .says("python3 -m pip install pytest");
}

#[test]
fn a_namesake_of_a_helper_stays_and_two_versions_need_a_person() {
    let lab = lab("unittest", "");
    let tests = "import unittest\nfrom calc import f\nclass T(unittest.TestCase):\n    def test_a(self): self.assertEqual(f(1), 1)\n";
    lab.write("tests/test_calc.py", tests)
        .write("tests/utils.py", "def close(a, b):\n    return a - b < 1\n")
        .write("right/calc.py", PYTHON_RIGHT)
        .write("own/calc.py", "from shop.utils import f\n")
        .write("own/shop/utils.py", PYTHON_RIGHT)
        .write("two/calc.py", "def f(n):\n    pass\n")
        .write("two/src/calc.py", PYTHON_RIGHT);
    lab.run("run own").gives("AC");
    lab.write("typed/Calc (1).py", PYTHON_RIGHT)
        .run("run typed")
        .gives("AC");
    lab.run("run two").says("No score").says("src/calc.py");
}

#[test]
fn a_visible_suite_takes_no_hidden_test_along() {
    let suite = |name, files| {
        format!("[[suite]]\nname = '{name}'\nframework = 'unittest'\nfiles = '{files}'\n")
    };
    let lab = lab(
        "unittest",
        &(suite("more", "tests/more") + "[[group]]\nname = 'g'\ncases = 'more/*'\nhidden = true"),
    );
    lab.write("tests/more/test_b.py", secret_tests("731942"))
        .write("right/calc.py", PYTHON_RIGHT)
        .write("calc.py", PRYING);
    lab.run("run calc.py")
        .exits(2)
        .says("a part of a hidden suite")
        .never_says("731942");
    let (open, closed) = (suite("a", "tests"), suite("b", "tests"));
    lab.settings(&format!(
        "{open}tests = ['T.test_open']\n{closed}hidden = true\ntests = ['T.test_731942']"
    ));
    lab.run("run calc.py").gives("RE RE").never_says("731942");
}

#[test]
fn a_suite_that_runs_no_test_is_the_courses_fault_though_it_lists_some() {
    let lab = Lab::empty();
    lab.settings(
        "reference = \"right\"\n[[suite]]\nname = \"unit\"\ncommand = \"echo ok 1 - a > out.tap\"\n\
         results = \"other.tap\"\nfiles = \"tests\"\ntests = [\"a\"]\n",
    );
    lab.write("tests/notes.txt", "")
        .write("right/main.c", SUM_C)
        .write("work/main.c", SUM_C);
    lab.run("run work").exits(2).says("check that `results`");
}
