//! The framework says which tests there are, and which one is meant.

use super::*;

#[test]
#[ignore = "slow"]
fn junit_runs_both_versions_nested_classes_and_resources() {
    if !has_junit() {
        return;
    }
    let lab = lab("junit", "");
    let old = "import org.junit.*; public class OldTest { @Test public void a() { Calc.f(1); }
        public static class Inner { @Test public void b() { Calc.f(1); } } }";
    let new = "import org.junit.jupiter.api.*; class NewTest {
        @TestFactory java.util.stream.Stream<DynamicTest> made() { return java.util.stream.Stream.of(1, 4, 6).map(n -> DynamicTest.dynamicTest(\"same\", () -> Calc.f(n))); }
        static class Still { @Test void data() throws Exception { Assertions.assertEquals('7', getClass().getResourceAsStream(\"/in/seven.txt\").read()); } } }";
    lab.write("tests/java/OldTest.java", old)
        .write("tests/java/NewTest.java", new)
        .write("tests/resources/in/seven.txt", "7")
        .write("right/Calc.java", JAVA_RIGHT)
        .write("wrong/Calc.java", JAVA_WRONG)
        .write("wrong/src/main/resources/in/seven.txt", "8");
    let outcome = lab.run("run wrong");
    let expected = [
        "NewTest.made[1]",
        "NewTest.made[2]",
        "NewTest.made[3]",
        "NewTest.Still.data",
        "OldTest.a",
        "OldTest.Inner.b",
    ];
    assert_eq!(names(&outcome), expected.map(|name| format!("unit/{name}")));
    outcome.gives("AC RE AC AC AC AC");
}

#[test]
fn go_lists_its_own_tests() {
    if !have(&["go"]) {
        return;
    }
    let lab = lab("go", "");
    let tests = "package calc\nimport (\"fmt\"; check \"testing\")
        func TestOtherName(t *check.T) { if t.Name() != \"TestOtherName\" { t.Fail() } }
        func TestÜber(\n\tt *check.T,\n) { F() }
        const text = `\nfunc TestInText(t *testing.T) {}\n`
        func ExampleF() {\n\tfmt.Println(F())\n\t// Output: 1\n}\n";
    let outer = "package calc_test\nimport \"testing\"\nfunc TestOuter(t *testing.T) {}\n";
    lab.write("tests/a_test.go", tests)
        .write("tests/b_test.go", outer)
        .write("tests/c_test.go", "//go:build never\n\npackage calc\nimport \"testing\"\nfunc TestNever(t *testing.T) {}\n")
        .write("right/calc.go", "package calc\nfunc F() int { return 1 }\n");
    let outcome = lab.judge_source("calc.go", "package calc\nfunc F() int { return 2 }\n");
    let expected = ["TestOtherName", "TestÜber", "TestOuter", "ExampleF"];
    assert_eq!(
        names(outcome.gives("AC AC AC WA")),
        expected.map(|name| format!("unit/{name}"))
    );
}

#[test]
fn a_node_test_may_have_any_name() {
    if !have(&["node"]) {
        return;
    }
    let lab = lab("node", "");
    let tests = "import test, { describe, it, before } from 'node:test'; import { f } from '../calc.js';
        test('is 1 when x > 0', () => f(1)); test('a.* (b', () => f(2));
        describe('x > y', async () => { await null; describe('set up', () => { before(() => f(2)); it('one', () => {}); it('two', () => {}); }); });
        test('gives up', { timeout: 700 }, () => f(3)); test('last', () => f(1));";
    lab.write("tests/a.test.js", tests)
        .write("right/calc.js", "export const f = (n) => n;");
    let code = "setInterval(() => {}, 1000); export const f = (n) => n == 2 ? process.exit(0) : n == 3 ? new Promise(() => {}) : n;";
    let outcome = lab.judge_source("calc.js", code);
    assert_eq!(
        names(outcome.gives("AC RE RE RE RE AC"))[0],
        "unit/is 1 when x > 0"
    );
}

#[test]
fn catch2_3_keeps_the_declared_order() {
    let prefix = std::env::var("AUTOGRADE_CATCH2_3").unwrap_or_default();
    if !has_file(&format!("{prefix}/include/catch2/catch_test_macros.hpp")) {
        return;
    }
    let lab = lab("catch2", &format!("library = {prefix:?}"));
    let tests = six(|n| format!("TEST_CASE(\" *{}\") {{ REQUIRE(f({n}) == {n}); }}\n", 7 - n));
    lab.write(
        "tests/calc.cpp",
        format!("#include <catch2/catch_test_macros.hpp>\n#include \"calc.h\"\n{tests}"),
    )
    .write("right/calc.h", "inline int f(int n) { return n; }\n")
    .write("wrong/calc.h", "int f(int);\n")
    .write("wrong/calc.cpp", C_WRONG);
    lab.run("run wrong").gives(WRONG);
}

#[test]
fn pytest_reads_its_settings_and_counts_a_strict_xfail() {
    if !has_pytest() {
        return;
    }
    let tests = "import pytest\nfrom calc import f\ndef check_f(): assert f(1) == 1
@pytest.mark.xfail(strict=True)\ndef check_strict(): assert f(2) == 0
@pytest.mark.xfail\ndef check_loose(): assert f(2) == 0\n";
    for (file, settings) in [
        (
            "tests/pytest.toml",
            "[pytest]\npython_functions = ['check_*']\npython_files = ['check_*.py']\n",
        ),
        (
            "tests/tox.ini",
            "[pytest]\npython_functions = check_*\npython_files = check_*.py\n",
        ),
    ] {
        let lab = lab("pytest", "");
        lab.write("tests/check_calc.py", tests)
            .write("tests/pyproject.toml", "[project]\nname = 'other'\n")
            .write(file, settings)
            .write("right/calc.py", PYTHON_RIGHT);
        let outcome = lab.judge_source("calc.py", "def f(n): return n % 2");
        assert_eq!(
            names(outcome.gives("AC WA")),
            ["unit/check_f", "unit/check_strict"]
        );
    }
}

#[test]
fn googletest_runs_death_tests_under_the_staffs_filter() {
    if !has_googletest() {
        return;
    }
    let lab = lab("googletest", "args = '--gtest_filter=-*.Never'");
    let tests = "#include <gtest/gtest.h>\n#include \"calc.h\"\n// int main() is the framework's
        TEST(ADeathTest, Dies) { EXPECT_DEATH(f(3), \"\"); } TEST(B, Exits) { f(4); } TEST(B, Never) { FAIL(); } TEST(B, Last) {}";
    lab.write("tests/t.cpp", tests)
        .write(
            "right/calc.h",
            "#include <stdlib.h>\ninline int f(int n) { if (n == 3) abort(); return n; }",
        )
        .write("wrong/calc.h", "int f(int);")
        .write("wrong/calc.cpp", C_WRONG);
    lab.run("run wrong").gives("AC RE AC");
}

#[test]
fn go_tests_import_the_package_whatever_its_module_is_called() {
    if !have(&["go"]) {
        return;
    }
    let lab = lab("go", "");
    let code = "package calc\nfunc F() {}\n";
    lab.write("tests/a_test.go", "package calc_test\nimport (\"testing\"; \"example.com/calc\")\nfunc TestF(t *testing.T) { calc.F() }\n")
        .write("right/calc.go", code)
        .write("other/calc.go", code)
        .write("other/go.mod", "module hw\n\ngo 1.18\n");
    lab.run("run other").gives("AC");
}

#[test]
fn an_array_as_a_parameter_gives_a_stable_name_and_a_copy_does_no_harm() {
    if !has_junit() {
        return;
    }
    let lab = lab("junit", "");
    let test = "import org.junit.runners.Parameterized; @org.junit.runner.RunWith(Parameterized.class) public class T {
        @Parameterized.Parameters(name = \"{0}\") public static Object[][] all() { Calc.f(1); return new Object[][] {{new int[] {1}}, {new int[] {2}}}; }
        @Parameterized.Parameter public int[] given; @org.junit.Test public void t() { Calc.f(given[0]); } }";
    let other = "public class Calc { static int f(int n) { return new Object().hashCode(); } }";
    lab.write("tests/T.java", test)
        .write("right/Calc.java", JAVA_RIGHT)
        .write("work/Calc.java", other)
        .write("work/Calc (1).java", other);
    lab.run("run work").gives("AC");
}
