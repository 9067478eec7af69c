//! A class with a suite, against a parallel loop over the bare framework.

use crate::bench::*;

const TESTS: usize = 20;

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
        ("pytest", 60, 0.5),
        (
            "test_calc.py",
            tests(
                "from calc import f",
                "def test_#():\n    assert f(#) == #\n",
                "",
            ),
        ),
        &[("calc.py", "def f(nNUMBER):\n    return nNUMBER\n")],
        &format!(
            "PYTHONPATH=class/$0 {} -B -m pytest -q -p no:cacheprovider --junitxml=built/$0.xml tests",
            python()
        ),
    );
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
