//! `import`, of files as VPL and GitHub Classroom have them.

use serde_json::json;

use crate::support::*;

/// Prints its arguments and its input, and ends with the status that the input starts with.
const ECHO: &str = "#!/bin/sh\nfor it; do echo \"<$it>\"; done\nread first\necho \"$first\"\ncat\ncase $first in [1-9]) exit $first;; esac\n";

fn vpl(cases: impl AsRef<[u8]>) -> Lab {
    let lab = Lab::empty();
    lab.write("vpl_evaluate.cases", cases)
        .script("echo.sh", ECHO);
    lab
}

fn classroom(tests: serde_json::Value) -> Lab {
    let lab = Lab::empty();
    lab.write("autograding.json", json!({ "tests": tests }).to_string());
    lab
}

#[test]
fn vpl_cases_keep_their_verdicts() {
    let lab = vpl(r#"Case = numbers
Input = Sum: 3.14159
Output = 3.1416
case=numbers
input=is 7.
output=7
case=either
input=Yes!
output="no"
output=yes
case=lines
input=a
b
output=/^B$/im
case=
Program arguments = 'a b' "" c\d
input=
output="<a b>
<>
<c\d>
"
output=*"<c\d>

"
case=a status that nobody asked for
input=3
output=3
case=status
expected exit code=4
input=4
case=status/or output
expected exit code=4
input=4
output=never
case=neither
expected exit code=4
input=5
output=never
case=marks
input end=END
output end=END
input=case=x
END
output=case=
xEND
"#);
    lab.run("import vpl_evaluate.cases --max-grade 100")
        .exits(0)
        .says("10 cases");
    let outcome = lab.run("run echo.sh");
    outcome
        .gives("AC WA AC AC AC AC AC AC WA AC")
        .says("should have just the numbers \"7\"");
    assert_eq!(outcome.submission()["score"], 80);
    let settings = lab.read("autograde.toml");
    lab.run("import vpl_evaluate.cases")
        .exits(2)
        .says("already there");
    assert_eq!(lab.read("autograde.toml"), settings);
}

#[test]
fn grade_reductions_give_vpls_grade() {
    for (right, wrong, score, note) in [
        ("70%", "3", 7, ""),
        ("1", "2", 8, "leave 7"),
        ("100%", "12", 0, ""),
        ("8", "8", 5, "add up to 16"),
    ] {
        let case = |reduction, answer| {
            format!("case={answer}\ngrade reduction={reduction}\ninput=a\noutput={answer}\n")
        };
        let lab = vpl(case(right, "a") + &case(wrong, "b"));
        lab.run("import vpl_evaluate.cases").exits(0).says(note);
        assert_eq!(lab.run("run echo.sh").submission()["score"], score);
    }
}

#[test]
fn points_are_short_and_keep_their_total() {
    let lab = vpl("case=a\ngrade reduction=7\ninput=a\noutput=a\n".repeat(3));
    lab.run("import vpl_evaluate.cases").exits(0);
    let settings = lab.read("autograde.toml");
    let points = settings
        .lines()
        .filter_map(|it| it.strip_prefix("points = "));
    assert_eq!(Vec::from_iter(points), ["3.333", "3.334", "3.333"]);
    assert_eq!(lab.run("run echo.sh").submission()["score"], 10);
}

#[test]
fn what_vpl_has_and_we_lack_is_named() {
    let lab = vpl(b"case=ol\xe1, as Windows saves an \xe9\r\nfail message=No\r\ntime limit=3\r\ninput=a\r\noutput=b\r
case=script\r\nprogram to run=/bin/ls\r\noutput=a\r\ncase=twice\r\noutput=/(a)\\1/\r\ncase=odd\r\nvariation=B\r\noutput=\r\n");
    let outcome = lab.run("import vpl_evaluate.cases");
    for words in [
        "/bin/ls",
        "back-references",
        "--variation B",
        "Line 3",
        "fail message",
    ] {
        outcome.exits(1).says(words);
        assert!(lab.read("autograde.toml").contains(words));
    }
    lab.run("run echo.sh")
        .gives("WA")
        .says("olá")
        .never_says("should");
    lab.run("import vpl_evaluate.cases -C b --variation b")
        .says("2 cases");
    for (text, words) in [
        ("", "no `case=`"),
        ("{\"tests\": [", "not JSON"),
        ("{}", "no \"tests\""),
        ("case=a\n", "nothing passes it"),
        ("jobs:\n  a: 1", "no workflow"),
    ] {
        lab.write("bad", text)
            .run("import bad -C c")
            .exits(2)
            .says(words);
        assert!(!lab.path("c/autograde.toml").exists());
    }
}

#[test]
fn classroom_tests_build_and_compare_as_they_did() {
    let test = |name, run, output, comparison, points| json!({ "name": name, "setup": "gcc -DUNUSED -o sum sum.c", "run": run, "input": "10 7", "output": output, "comparison": comparison, "timeout": 0.05, "points": points });
    let lab = classroom(json!([
        test("part of a number", "./sum", "7", "included", 1),
        test("exact", "./sum", "7", "exact", 2),
        test("pattern", "./sum | tr 1 x", "^x\\d$", "regex", 4),
        test("file", "./sum <data/big.txt", "300\r\n", "exact", 8),
        test("status", "echo x | ./sum", "", "included", 16),
        { "name": "has a report", "run": "test -f REPORT.md", "points": 32 },
        { "name": "gradle", "run": "gradle test", "points": 64 },
        test("look-ahead", "./sum", "(?=1)", "regex", 128),
    ]));
    lab.write("data/big.txt", "100 200")
        .write("work/sum.c", SUM_C)
        .write("work/other.c", "int main(void) {}")
        .write("work/REPORT.md", "");
    lab.run("import autograding.json")
        .exits(1)
        .says("it needs build.gradle")
        .says("look-around");
    assert!(lab.read("autograde.toml").contains("-DUNUSED"));
    let outcome = lab.run("run work");
    assert_eq!(outcome.gives("AC WA AC AC RE AC").submission()["score"], 45);
}

#[test]
fn classroom_runs_the_staffs_copy_of_a_test() {
    if !have(&["pytest"]) {
        return;
    }
    let lab = classroom(json!([
        { "name": "script", "run": "python3 check.py" },
        { "name": "one", "setup": "sudo -H pip3 install pytest", "run": "pytest tests/test_f.py::test_one" },
        { "name": "all", "run": "python -m pytest" },
    ]));
    lab.write("check.py", "from f import f\nassert f(2) == 2\n")
        .write(
            "tests/test_f.py",
            "from f import f\ndef test_one(): assert f(1) == 1\ndef test_two(): assert f(2) == 2\n",
        )
        .write("right/f.py", "def f(n): return n\n")
        .run("import autograding.json")
        .exits(0)
        .says("pip3");
    lab.write("wrong/f.py", "def f(n): return 1\n")
        .write("wrong/check.py", "")
        .write("wrong/test_f.py", "def test_one(): pass\n");
    lab.run("run right").gives("AC AC AC");
    lab.run("run wrong").gives("RE AC WA");
}

#[test]
fn a_build_system_becomes_a_suite_with_the_staffs_files() {
    for (setup, run, project_file, command, files) in [
        (
            "",
            "mvn test -Dtest=ATest",
            "pom.xml",
            "(mvn -o -B test -Dtest=ATest)",
            r#"["pom.xml", "src/test"]"#,
        ),
        (
            "chmod +x gradlew",
            "./gradlew test",
            "build.gradle",
            "(gradle --offline test)",
            r#"["build.gradle", "src/test"]"#,
        ),
        (
            "cmake . && make",
            "./unit",
            "CMakeLists.txt",
            "(cmake . && make && ./unit)",
            r#"["CMakeLists.txt", "src/test"]"#,
        ),
    ] {
        let lab = classroom(json!([{ "name": "unit", "setup": setup, "run": run }]));
        lab.write(project_file, "")
            .write("src/test/data", "")
            .write("src/main/data", "");
        lab.run("import autograding.json").exits(0);
        let settings = lab.read("autograde.toml");
        assert!(
            settings.contains(command) && settings.contains(files),
            "{settings}"
        );
    }
}

#[test]
fn a_classroom_workflow_is_read_too() {
    let lab = Lab::empty();
    let step = |grader, with| {
        format!(
            "    - uses: classroom-resources/autograding-{grader}-grader@v1\n      with: {{ {with} }}\n"
        )
    };
    let steps = [
        step(
            "io",
            "test-name: a, command: python3 hi.py, input: 007, expected-output: no 007, comparison-method: exact, max-score: 3, setup-command: ''",
        ),
        step(
            "io",
            "test-name: b, command: python3 hi.py, input: x, expected-output: yes, comparison-method: contains, max-score: 5",
        ),
        step("python", "max-score: 2"),
    ];
    lab.write(
        "classroom.yml",
        format!(
            "on: [push]\njobs:\n  grade:\n    steps:\n    - uses: actions/checkout@v4\n{}",
            steps.concat()
        ),
    );
    lab.run("import classroom.yml").exits(1).says("[[suite]]");
    assert!(lab.read("autograde.toml").contains("time_limit = \"10s\""));
    let outcome = lab.judge_source("hi.py", "print('no', input())");
    assert_eq!(outcome.gives("AC WA").submission()["score"], 3);
}

#[test]
fn a_test_finds_what_an_earlier_one_built_and_no_other_program() {
    let lab = classroom(json!([
        { "name": "builds a", "run": "gcc a.c -o a" },
        { "name": "builds b", "run": "gcc b.c -o b" },
        { "name": "a", "run": "./a", "input": "1 2", "output": "3" },
        { "name": "b", "run": "./b" },
    ]));
    lab.write("work/a.c", SUM_C)
        .run("import autograding.json")
        .exits(0);
    lab.run("run work").gives("AC CE AC WA");
}
