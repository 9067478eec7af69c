//! A class with a suite, against a parallel loop over the bare framework.

use std::fs;

use model::text::pattern;

use crate::bench::*;
use crate::common::quoted;

const TESTS: usize = 20;
const PYTEST_TARGET: f64 = 0.5;

/// A student's code differs from the others' by the number in `solution`. `bare` tests the folder `$0`.
fn class(
    (framework, students, target): (&str, usize, f64),
    (test_file, tests): (&str, String),
    solution: &[(&str, &str)],
    bare: &str,
) {
    let bench = Bench::of_sums(0);
    bench.write(
        "autograde.toml",
        format!("reference = \"right\"\n[[suite]]\nname = \"unit\"\nframework = \"{framework}\"\nfiles = \"tests\"\n"),
    );
    bench.write(&format!("tests/{test_file}"), tests);
    let folders = (0..students).map(|it| format!("class/{it}"));
    for (number, folder) in folders.chain(["right".to_owned()]).enumerate() {
        for (name, code) in solution {
            bench.write(
                &format!("{folder}/{name}"),
                code.replace("NUMBER", &number.to_string()),
            );
        }
    }
    let script = format!(
        "mkdir -p built; ls class | xargs -P {} -n 1 sh -c '{bare}'",
        cores()
    );
    let first = || {
        bench.forget();
        run(bench.autograde("grade class"), 0)
    };
    let [ours, theirs] = medians(3, [&first, &|| run(bench.shell(&script), 0)]);
    assert_eq!(bench.passes(), students * TESTS);
    let work = format!("{students} students × {TESTS} tests in {framework}, empty cache");
    row(&work, ours, ("the bare framework", theirs), target);
}

fn tests(head: &str, test: &str, tail: &str) -> String {
    let tests = (0..TESTS).map(|it| test.replace('#', &it.to_string()));
    format!("{head}\n{}{tail}", String::from_iter(tests))
}

pub fn pytest() {
    class(
        ("pytest", 60, PYTEST_TARGET),
        (
            "test_calc.py",
            tests(
                "from calc import f",
                "def test_#():\n    assert f(#) == #\n",
                "",
            ),
        ),
        &[("calc.py", "def f(nNUMBER):\n    return nNUMBER\n")],
        &bare_pytest("tests"),
    );
}

/// Tests the folder `class/$0`.
fn bare_pytest(tests: &str) -> String {
    format!(
        "PYTHONPATH=\"class/$0\" {} -B -m pytest -q -p no:cacheprovider --junitxml=\"built/$0.xml\" {tests}",
        python()
    )
}

/// The `files` of the assignment's first suite, if pytest can run them.
pub fn python_tests(bench: &Bench) -> Option<Vec<String>> {
    let settings = fs::read_to_string(bench.path("autograde.toml")).ok()?;
    let settings: toml::Table = settings.parse().ok()?;
    let suite = settings.get("suite")?.get(0)?;
    if !matches!(suite.get("framework")?.as_str()?, "pytest" | "unittest") {
        return None;
    }
    match suite.get("files")? {
        toml::Value::String(file) => Some(vec![file.clone()]),
        list => list.clone().try_into().ok(),
    }
}

/// A given class with such `tests`. Both sides' passes show whether they did the same work.
pub fn measure_python(work: &str, bench: &Bench, tests: &[String]) {
    let tests = Vec::from_iter(tests.iter().map(|file| quoted(file)));
    let bare = bare_pytest(&tests.join(" ")) + " >> built/log; true";
    let script = format!(
        "rm -rf built; mkdir built; ls class | xargs -P {} -I@ sh -c {} @",
        cores(),
        quoted(&format!("timeout 60 env {bare}"))
    );
    let ours = || {
        bench.forget();
        run(bench.autograde("grade class"), 0)
    };
    let [ours, theirs] = medians(rounds(), [&ours, &|| run(bench.shell(&script), 0)]);
    let log = fs::read_to_string(bench.path("built/log")).unwrap();
    let counts = pattern!(r"(?m)(\d+) passed\b.* in [\d.]+s").captures_iter(&log);
    let passed: usize = counts.flat_map(|count| count[1].parse::<usize>()).sum();
    let work = format!("{work}; {} tests pass", bench.passes());
    let baseline = format!("bare pytest, where {passed} pass");
    row(&work, ours, (&baseline, theirs), PYTEST_TARGET);
}

pub fn junit() {
    let jar = "/usr/share/java/junit4.jar";
    class(
        ("junit", 30, 1.1),
        (
            "CalcTest.java",
            tests(
                "import org.junit.*;\npublic class CalcTest {",
                "@Test public void t#() { Assert.assertEquals(#, Calc.f(#)); }\n",
                "}",
            ),
        ),
        &[(
            "Calc.java",
            "class Calc { static int f(int nNUMBER) { return nNUMBER; } }",
        )],
        &format!(
            "javac -cp {jar} -d built/$0 tests/*.java class/$0/*.java && java -cp {jar}:built/$0 org.junit.runner.JUnitCore CalcTest"
        ),
    );
}

pub fn googletest() {
    class(
        ("googletest", 20, 1.1),
        (
            "calc_test.cpp",
            tests(
                "#include <gtest/gtest.h>\n#include \"calc.h\"",
                "TEST(Calc, T#) { EXPECT_EQ(f(#), #); }\n",
                "",
            ),
        ),
        &[
            ("calc.h", "int f(int);"),
            ("calc.cpp", "int f(int nNUMBER) { return nNUMBER; }"),
        ],
        "g++ -O2 -Iclass/$0 -o built/$0.exe tests/*.cpp class/$0/*.cpp -lgtest_main -lgtest -pthread && built/$0.exe",
    );
}
