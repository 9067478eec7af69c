//! A suite runs whole and in order, and a test that breaks the run costs only itself.

use super::*;

const SPIN: &str = "import time\ndef spin(seconds):\n    end = time.process_time() + seconds\n    while time.process_time() < end: pass\n";

#[test]
#[ignore = "slow"]
fn tests_keep_what_those_before_them_have_set_up() {
    let tests = "import unittest\nfrom calc import Bag\nclass T(unittest.TestCase):
    @classmethod
    def setUpClass(cls): cls.bag = Bag()
    def test_1(self): self.bag.add(1)
    def test_2(self): self.bag.sort()
    def test_3(self): self.bag.add(2); self.assertEqual(self.bag.items, [1, 2])
    def test_4(self): self.assertEqual(len(self.bag.items), 2)\n";
    let bag = |sort: &str| {
        format!(
            "{SPIN}import os\nclass Bag:\n    def __init__(self): self.items = []\n    def add(self, n): self.items.append(n)\n    def sort(self): {sort}\n"
        )
    };
    for framework in ["unittest", "pytest"] {
        if framework == "pytest" && !has_pytest() {
            return;
        }
        // Filling much memory could break the limit on time first.
        let lab = lab(framework, "memory_limit = '16MB'");
        lab.write("tests/test_bag.py", tests)
            .write("right/calc.py", bag("pass"));
        for (sort, verdict) in [
            ("spin(20)", "TLE"),
            ("time.sleep(20)", "TLE"),
            ("os._exit(0)", "RE"),
            ("os.abort()", "RE"),
            ("b'x' * (80 << 20)", "MLE"),
        ] {
            lab.judge_source("calc.py", &bag(sort))
                .gives(&format!("AC {verdict} AC AC"));
        }
        lab.run("run right --filter test_4").gives("AC");
    }
}

#[test]
#[ignore = "slow"]
fn each_test_has_a_time_limit_of_its_own() {
    let lab = lab("unittest", "time_limit = '500ms'");
    lab.write(
        "tests/test_a.py",
        unittests("from calc import f", &["f(1)", "f(2)", "f(3)", "f(4)"]),
    )
    .write("right/calc.py", PYTHON_RIGHT);
    let taking = |seconds: &str| format!("{SPIN}def f(n): spin({seconds})\n");
    lab.judge_source("calc.py", &taking("0.45"))
        .gives("AC AC AC AC");
    lab.judge_source("calc.py", &taking("0.7 if n == 3 else 0"))
        .gives("AC AC TLE AC");
}

#[test]
fn a_short_peak_of_memory_is_held_against_the_test_that_had_it() {
    let lab = lab("unittest", "memory_limit = '8MB'");
    let calls: Vec<String> = (0..6).map(|n| format!("f({n})")).collect();
    let calls: Vec<&str> = calls.iter().map(String::as_str).collect();
    lab.write("tests/test_a.py", unittests("from calc import f", &calls))
        .write("right/calc.py", PYTHON_RIGHT);
    let greedy = "def f(n):\n    b'x' * (40 << 20 if n == 2 else 1)\n";
    lab.judge_source("calc.py", greedy)
        .gives("AC AC MLE AC AC AC");
}

#[test]
fn a_loop_does_not_wash_out_state_that_the_tests_share() {
    let lab = lab("unittest", "");
    let fresh = "bag = Bag(); bag.add(); self.assertEqual(len(bag.items), 1)";
    let bodies = [fresh, "Bag().sort()", fresh, fresh];
    let shared = |sort: &str| {
        format!(
            "{SPIN}class Bag:\n    items = []\n    def add(self): self.items.append(1)\n    def sort(self): {sort}\n"
        )
    };
    lab.write(
        "tests/test_a.py",
        unittests("from calc import Bag", &bodies),
    )
    .write(
        "right/calc.py",
        shared("pass").replace("items = []", "def __init__(self): self.items = []"),
    );
    lab.judge_source("calc.py", &shared("pass"))
        .gives("AC AC WA WA")
        .says("passes without the tests before it");
    lab.judge_source("calc.py", &shared("spin(20)"))
        .gives("AC TLE WA WA");
}

#[test]
fn an_import_or_a_setup_that_never_ends_costs_the_tests_that_share_it() {
    let lab = lab("unittest", "");
    let classes = "import unittest, calc\nclass A(unittest.TestCase):\n    def test_1(self): pass
class B(unittest.TestCase):\n    @classmethod\n    def setUpClass(cls): calc.f()\n    def test_1(self): pass\n    def test_2(self): pass
class C(unittest.TestCase):\n    @classmethod\n    def tearDownClass(cls): calc.f()\n    def test_1(self): pass
class D(unittest.TestCase):\n    def test_1(self): pass\n";
    lab.write(
        "tests/test_a.py",
        unittests("import other", &["pass", "pass"]),
    )
    .write("tests/test_b.py", classes)
    .write("right/calc.py", "def f(): pass")
    .write("right/other.py", "")
    .write("wrong/calc.py", "import os\ndef f(): os._exit(0)")
    .write("wrong/other.py", format!("{SPIN}spin(20)"));
    lab.run("run wrong").gives("TLE TLE AC RE RE AC AC");
}

#[test]
fn exits_in_a_thousand_tests_need_few_starts() {
    let lab = lab("unittest", "");
    let mut bodies = vec!["f(0)"; 1000];
    bodies.push("f(1)");
    lab.write("tests/test_a.py", unittests("from calc import f", &bodies))
        .write("right/calc.py", PYTHON_RIGHT);
    let counter = lab.top().join("starts");
    let code =
        format!("import os\nopen({counter:?}, 'a').write('x')\ndef f(n): n or os._exit(0)\n");
    lab.write("calc.py", code)
        .run("run calc.py --sandbox off")
        .gives(&format!("{}AC", "RE ".repeat(1000)));
    assert!(std::fs::read(counter).unwrap().len() < 20);
}

#[test]
#[ignore = "slow"]
fn a_thread_that_the_framework_gives_up_on_disturbs_no_other_test() {
    if !has_junit() {
        return;
    }
    let calc = |bound: &str| {
        format!("class Calc {{ static volatile int count;
            static void slow() {{ for (long end = System.nanoTime() + {bound}; System.nanoTime() < end;) count++; }} }}")
    };
    let rest = "public void b() throws Exception { int before = Calc.count; Thread.sleep(100); if (Calc.count != before) throw new AssertionError(); } }";
    for head in [
        "import org.junit.*; @FixMethodOrder(org.junit.runners.MethodSorters.NAME_ASCENDING) public class CalcTest {
         @Test(timeout = 1500) public void a() { Calc.slow(); } @Test",
        "import org.junit.jupiter.api.*; @TestMethodOrder(MethodOrderer.MethodName.class) class CalcTest {
         @Test void a() { Assertions.assertTimeoutPreemptively(java.time.Duration.ofMillis(1500), Calc::slow); } @Test",
    ] {
        let lab = lab("junit", "time_limit = '3s'");
        lab.write("tests/CalcTest.java", format!("{head} {rest}")).write("right/Calc.java", calc("0"));
        let outcome = lab.judge_source("Calc.java", &calc("20_000_000_000L"));
        assert!(outcome.text.contains("timed out"), "{}", outcome.text);
        assert!(verdicts_of(outcome.submission()).ends_with(" AC"), "{}", outcome.text);
    }
}

#[test]
fn a_static_scanner_fails_as_under_junit_and_the_student_learns_why() {
    if !has_junit() {
        return;
    }
    let lab = lab("junit", "");
    let test = |n| {
        format!(
            "@Test public void t{n}() {{ System.setIn(new java.io.ByteArrayInputStream(\"{n}\".getBytes())); Assert.assertEquals({n}, Calc.read()); }}"
        )
    };
    lab.write(
        "tests/CalcTest.java",
        format!(
            "import org.junit.*; public class CalcTest {{ {} {} }}",
            test(1),
            test(2)
        ),
    )
    .write(
        "right/Calc.java",
        "class Calc { static int read() { return new java.util.Scanner(System.in).nextInt(); } }",
    );
    let kept = "class Calc { static java.util.Scanner in = new java.util.Scanner(System.in); static int read() { return in.nextInt(); } }";
    lab.judge_source("Calc.java", kept)
        .gives("AC RE")
        .says("such as a static field");
}

#[test]
#[ignore = "slow"]
fn a_java_test_that_does_not_compile_costs_its_own_file() {
    if !has_junit() {
        return;
    }
    let lab = lab("junit", "");
    for name in ["Bag", "Pair", "Stack"] {
        let test = format!(
            "import java.util.*; import org.junit.*; public class {name}Test {{ @Test public void t() {{ new {name}(); }} }}"
        );
        lab.write(&format!("tests/{name}Test.java"), test);
        for folder in ["right", "missing", "broken"] {
            lab.write(
                &format!("{folder}/{name}.java"),
                format!("class {name} {{}}"),
            );
        }
    }
    std::fs::remove_file(lab.path("missing/Pair.java")).unwrap();
    lab.run("run missing").gives("AC CE AC").says("class Pair");
    // The library's `Stack` must not stand in for it.
    lab.write("broken/Stack.java", "class Stack { int x }");
    lab.run("run broken").gives("AC AC CE").says("';' expected");
}

#[test]
fn a_cpp_test_that_does_not_compile_or_link_costs_its_own_file() {
    if !has_googletest() {
        return;
    }
    let lab = lab("googletest", "");
    for name in ["a", "b", "c"] {
        let test = format!(
            "#include <gtest/gtest.h>\n#include \"{name}.h\"\nTEST(T{name}, Is) {{ EXPECT_EQ({name}(), 1); }}"
        );
        lab.write(&format!("tests/{name}_test.cpp"), test).write(
            &format!("right/{name}.h"),
            format!("inline int {name}() {{ return 1; }}"),
        );
    }
    lab.write("part/b.h", "int b();")
        .write("part/c.h", "inline int c() { return 1; }");
    lab.run("run part").gives("CE CE AC").says("a.h");
}

#[test]
#[ignore = "slow"]
fn cpp_fallbacks_serve_a_suite_without_review() {
    if !has_googletest() {
        return;
    }
    let lab = lab("googletest", "");
    let head = "#include <gtest/gtest.h>\n#include \"grid.h\"\n";
    let first = format!(
        "{head}Grid<int> grid;\nTEST(A, Sets) {{ grid.set(); }}\nTEST(A, Gets) {{ EXPECT_EQ(grid.get(), 2); }}"
    );
    let right = "#include \"tests/base.h\"\ntemplate <class T> struct Grid : Base<T> { void set(int n = 2) { this->rows = n; }\n\
        int get() { return this->rows; } int more() { return 1; } };";
    let studio = "#include \"tests/base.h\"\ntemplate <class T> struct Grid : Base<T> { void set(int n = 2); int get() { return rows; } };\n\
        template <class T> void Grid<T>::set(int n = 2) { rows = n; }";
    lab.write("tests/a_test.cpp", first)
        .write(
            "tests/b_test.cpp",
            format!("{head}TEST(B, More) {{ EXPECT_EQ(Grid<int>().more(), 1); }}"),
        )
        .write(
            "tests/base.h",
            "template <class T> struct Base { T rows; };",
        )
        .write("right/grid.h", right)
        .write("class/studio/Grid.h", studio)
        .write(
            "class/no-return/grid.h",
            right.replace("void set", "int set"),
        )
        .write(
            "class/stub/grid.h",
            right.replace("void set(int n = 2) { this->rows = n; }", "int set() {}"),
        );
    let outcome = lab.run("grade class");
    let results = ["studio", "no-return", "stub"].map(|student| result_of(&outcome, student));
    assert_eq!(results, ["2", "3", "2"], "{}", outcome.report);
}

#[test]
#[ignore = "slow"]
fn go_and_rust_tests_that_do_not_compile_cost_their_own_file() {
    let rust = lab("cargo", "");
    rust.write("tests/a.rs", "#[test] fn t() { calc::a() }")
        .write("tests/b.rs", "#[test] fn t() { calc::b() }")
        .write("right/lib.rs", "pub fn a() {} pub fn b() {}");
    rust.judge_source("lib.rs", "pub fn b() {}").gives("CE AC");
    rust.judge_source("lib.rs", "pub fn b() {").gives("CE CE");
    if !have(&["go"]) {
        return;
    }
    let go = lab("go", "");
    for name in ["A", "B"] {
        go.write(
            &format!("tests/x{name}_test.go"),
            format!(
                "package calc\nimport \"testing\"\nfunc Test{name}(t *testing.T) {{ {name}() }}"
            ),
        );
    }
    go.write("right/calc.go", "package calc\nfunc A() {}\nfunc B() {}");
    go.judge_source("calc.go", "package calc\nfunc B() {}")
        .gives("CE AC");
    go.judge_source("calc.go", "package calc\nfunc B() {")
        .gives("CE CE");
}

#[test]
fn a_test_finds_what_another_has_left_whatever_its_group_or_the_list() {
    let tests = unittests(
        "from calc import f, seen",
        &["f(0.8)", "self.assertTrue(seen)"],
    );
    let code = format!("{SPIN}seen = []\ndef f(seconds): spin(seconds); seen.append(1)\n");
    for (more, verdicts) in [
        (
            "[[group]]\nname = 'slow'\ncases = 'unit/T.test_0000'\ntime_limit = '5s'",
            "AC AC",
        ),
        ("tests = ['T.test_0001']\ntime_limit = '5s'", "AC"),
    ] {
        let lab = lab("unittest", more);
        lab.write("tests/test_a.py", &tests)
            .write("right/calc.py", &code);
        lab.run("run").gives(verdicts);
    }
}

#[test]
#[ignore = "slow"]
fn an_old_copy_never_stands_in_for_code_that_does_not_compile() {
    let lab = lab("cargo", "");
    lab.write("tests/a.rs", "#[test] fn t() { calc::a(); assert!(std::path::Path::new(env!(\"CARGO_MANIFEST_DIR\")).is_dir()) }")
        .write("right/lib.rs", "pub fn a() {}")
        .write("wrong/src/lib.rs", "pub fn a() { b }")
        .write("wrong/src/old.rs", "pub fn a() {}");
    lab.run("run wrong").gives("CE");
    if !has_googletest() {
        return;
    }
    let lab = super::lab("googletest", "");
    for name in ["add", "mul"] {
        let code = format!("int {name}() {{ return 1; }}");
        lab.write(
            &format!("tests/{name}_test.cpp"),
            format!("#include <gtest/gtest.h>\nint {name}();\nTEST(T, {name}) {{ {name}(); }}"),
        )
        .write(&format!("right/{name}.cpp"), &code)
        .write(&format!("wrong/{name}.cpp"), &code);
    }
    lab.write("wrong/attempt.cpp", lab.read("right/mul.cpp"))
        .write("wrong/mul.cpp", "int mul() { return x; }");
    lab.run("run wrong").gives("AC CE");
}
