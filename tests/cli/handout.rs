//! `handout`: what students get judges as the staff's folder does, and holds nothing private.

use std::fs;
use std::os::unix::fs::symlink;

use serde_json::Value;

use crate::support::*;

const SECRET: &str = "731942";

/// Hands out, and checks that the visible cases give `work` what they give it in the assignment.
#[track_caller]
fn hands_out(lab: &Lab, work: &str, verdicts: &str) -> Outcome {
    let written = lab.run("handout ../out");
    written.exits(0);
    let names = files_below(&lab.path("../out")).into_iter().map(|it| it.0);
    let all = lab.text_below("../out") + &names.collect::<String>();
    assert!(!all.contains(SECRET), "{all}");
    let rows = |outcome: &Outcome| {
        let cases = outcome.report["cases"].as_array().unwrap().iter();
        let results = outcome.submission()["cases"].as_array().unwrap();
        let visible = cases.zip(results).filter(|it| it.0["hidden"] != true);
        let row = |(case, result): (&Value, &Value)| {
            format!("{case} {} {}", result["verdict"], result["score"])
        };
        (
            Vec::from_iter(visible.map(row)),
            outcome.submission()["findings"].clone(),
        )
    };
    let staff = lab.run(&format!("run {work}"));
    let student = lab.run(&format!("run -C ../out {work} --reports reports"));
    assert_eq!(
        verdicts_of(student.submission()),
        verdicts,
        "{}",
        student.text
    );
    assert_eq!(rows(&student), rows(&staff));
    fs::remove_dir_all(lab.path("../out/.autograde")).ok();
    written
}

fn course() -> Lab {
    let lab = Lab::of_sums(2);
    lab.case("secret/1", "731942 100000\n", "831942\n")
        .settings("[[group]]\nname = \"secret\"\nhidden = true\n")
        .write("submissions/accepted/sum.c", format!("{SUM_C}// {SECRET}"))
        .write("starter/main.c", "int main(void) { return 0; }\n")
        .write("work.c", SUM_C);
    lab
}

#[test]
fn the_settings_are_written_anew_for_the_visible_cases() {
    let lab = course();
    lab.case("mixed/a", "1 1", "2")
        .case("mixed/731942", "5 5", "10")
        .case("all/a", "1 1", "2")
        .case("all/b", "1 1", "3")
        .write("testcases/mixed/731942.toml", "hidden = true")
        .write(
            "testcases/2.toml",
            "# 731942\ntime_limit = \"1234ms\"\nchecker = \"float:1e-7\"\nargs = []",
        )
        .write("testcases/2.files/deep/own.txt", "own")
        .write("testcases/notes.txt", SECRET)
        .write("expected/1.err", "")
        .write("data/shown.txt", "3 4")
        .write("data/kept.txt", SECRET)
        .write("gen.py", "print(731942)")
        .write("marks.csv", SECRET)
        .write("decisions.toml", "# 731942")
        .write("class/ann/main.c", SECRET)
        .settings(
            r#"# The answer is 731942.
generator = "gen.py"
args = "731942"
[rules]
forbid_functions = ["scanf"] # 731942
penalty = { forbid_functions = 1 }
[[group]]
name = "secret"
hidden = true
files = "data/kept.txt"
[[group]]
name = "mixed"
cases = ["mixed/a", "mixed/731942"]
points = 7
args = []
[[group]]
name = "all"
scoring = "all"
points = 5
args = []
[[case]]
name = "piped"
command = "{program} < shown.txt"
files = "data/shown.txt"
expected = "7"
points = 2.5
args = []
[[case]]
name = "731942"
expected = "731942"
hidden = true
[[check]]
name = "style"
command = "grep -q stdio {sources}"
[[check]]
name = "trap"
command = "! grep 731942 {sources}"
hidden = true
"#,
        )
        .write("testcases/1.toml", "args = []");
    hands_out(&lab, "work.c", "AC AC AC WA AC AC AC")
        .says("4 hidden")
        .says("autograde run starter");
    for work in ["starter", "."] {
        let mut run = lab.command(&format!("run {work} --filter 1"));
        run.current_dir(lab.path("../out"));
        lab.finish(run).exits(1).says("WA");
    }
}

#[test]
fn a_second_handout_drops_what_has_become_hidden_and_replaces_nobodys_work() {
    let lab = course();
    lab.case("731942", "731942 0", "731942")
        .run("handout ../out")
        .exits(0);
    lab.write("../out/README.md", "mine")
        .write("testcases/731942.toml", "hidden = true");
    hands_out(&lab, "work.c", "AC AC").says("README.md");
    lab.write("../out/testcases/2.in", "edited")
        .write("testcases/2.toml", "hidden = true")
        .run("handout ../out")
        .exits(2)
        .says("do not hand out");
    lab.write("../out/starter/main.c", "mine")
        .run("handout ../out")
        .exits(2)
        .says("was changed");
    assert_eq!(lab.read("../out/starter/main.c"), "mine");
    for place in [".", "..", "testcases/out", "starter/out", "submissions"] {
        lab.run(&format!("handout {place}"))
            .exits(2)
            .says("outside the assignment");
    }
}

#[test]
fn what_is_private_gets_out_by_no_link_and_no_copy() {
    let refuses = |lab: &Lab, words| {
        lab.run("handout ../out").exits(2).says(words);
        assert!(!lab.path("../out").exists());
    };
    for target in [
        "submissions/accepted/sum.c",
        "testcases/secret",
        "marks.csv",
        "autograde.toml",
        "class",
    ] {
        let lab = course();
        lab.write("marks.csv", "id,Report\n")
            .write("class/ann/a.c", "");
        symlink(lab.path(target), lab.path("starter/link")).unwrap();
        refuses(&lab, "the starter's link");
    }
    for source in [
        "submissions/accepted/sum.c",
        "testcases/secret/1.in",
        "autograde.toml",
    ] {
        for copy in ["starter/sum.c", "testcases/1.files/notes"] {
            let lab = course();
            refuses(
                lab.write(copy, lab.read(source).replace('\n', "\r\n")),
                source,
            );
        }
    }
    let lab = course();
    let quoted = format!("#if 0\n{}\n#endif", lab.read("submissions/accepted/sum.c"));
    refuses(lab.write("starter/main.c", quoted), "accepted/sum.c");
    refuses(
        course().write("testcases/1.toml", "files = \"expected\""),
        "secret/1.out",
    );
    refuses(
        course().settings("starter = \"submissions/accepted\""),
        "private",
    );
    refuses(
        course().settings("starter = \"nowhere\""),
        "`starter` names",
    );
    refuses(course().settings("hidden = true"), "every case is hidden");
}

#[test]
fn a_checker_comes_with_what_it_imports_and_never_with_the_solution() {
    let lab = course();
    lab.settings("checker = \"kattis:judge/check.py\"\n[[group]]\nname = \"secret\"\nhidden = true\nchecker = \"kattis:judge/other.py\"")
        .write("judge/check.py", "import sys, codes\nsys.exit(codes.RIGHT if input() == '2' else 43)")
        .write("judge/codes.py", "RIGHT = 42")
        .write("judge/other.py", "exit(42) # 731942");
    hands_out(&lab, "work.c", "AC WA").says("judge/check.py judges visible cases");
    lab.settings("checker = \"kattis:judge/check.py\"\nreference = \"judge/codes.py\"")
        .run("handout ../out")
        .exits(2)
        .says("codes.py");
    let guess = Lab::of_example("examples/guess");
    hands_out(&guess, "submissions/accepted/halving.c", "AC AC AC AC").says("interactor.py");
}

#[test]
fn a_command_takes_only_the_data_that_it_names() {
    let lab = Lab::empty();
    lab.settings("program_name = \"wcat\"")
        .script("wcat.sh", "#!/bin/sh\ncat \"$@\"\n")
        .write("tests/1.run", "./wcat $(cat tests/1.in) tests/*.md; exit 3")
        .write("tests/1.rc", "3")
        .write("tests/1.in", "tests/shown.txt")
        .write("tests/shown.txt", "tests\n")
        .write("tests/b.md", "b\n")
        .write("tests/1.out", "tests\nb\n")
        .write("tests/2.run", "./wcat tests/kept.txt")
        .write("tests/kept.txt", SECRET)
        .write("tests/2.out", SECRET)
        .write("tests/2.toml", "hidden = true");
    hands_out(&lab, "wcat.sh", "AC");
    lab.script("pry.sh", "#!/bin/sh\ncat tests/kept.txt\n");
    lab.run("run pry.sh")
        .says("No such file")
        .never_says(SECRET);
}

#[test]
fn a_command_has_what_its_setup_line_prepares() {
    let lab = Lab::empty();
    lab.settings("program_name = \"wcat\"")
        .script("wcat.sh", "#!/bin/sh\ncat \"$@\"\n")
        .write("tests/make.sh", "echo made")
        .write(
            "tests/1.pre",
            "echo noise; sh tests/make.sh > big.txt; false\r\n",
        )
        .write("tests/1.run", "./wcat big.txt")
        .write("tests/1.post", "rm big.txt")
        .write("tests/1.out", "made\n")
        .write("tests/1.out~", SECRET);
    hands_out(&lab, "wcat.sh", "AC");
}

#[test]
fn a_package_gives_its_samples_and_its_derived_limit() {
    let lab = Lab::empty();
    lab.write(
        "problem.yaml",
        "name: Sum\nvalidator_flags: float_tolerance 0.5\n",
    )
    .write("data/sample/1.in", "1 2")
    .write("data/sample/1.ans", "3.2")
    .write("data/secret/1.in", "731942 0")
    .write("data/secret/1.ans", SECRET)
    .write("submissions/accepted/sum.c", SUM_C);
    hands_out(&lab, "submissions/accepted/sum.c", "AC");
}

#[test]
fn a_suite_comes_with_its_list_and_no_file_of_a_hidden_test() {
    let lab = Lab::empty();
    let test = |name, n| {
        format!(
            "import unittest, helper\nclass T(unittest.TestCase):\n    def test_{name}(self): self.assertEqual(helper.f({n}), int(open('n.txt').read()))\n"
        )
    };
    let suite = |name, files, more| {
        format!(
            "[[suite]]\nname = \"{name}\"\nframework = \"unittest\"\nfiles = [\"helper.py\", {files}]\n{more}\n"
        )
    };
    lab.write("test_a.py", test("a", "1"))
        .write("test_b.py", test("b", "2"))
        .write("test_c.py", test(SECRET, "3"))
        .write("helper.py", "from calc import f\n")
        .write("n.txt", "1")
        .write("right/calc.py", "def f(n): return 1 # 731942\n")
        .write("work/calc.py", "def f(n): return n\n");
    let top = "reference = \"right\"\nfiles = \"n.txt\"\n[[group]]\nname = \"b\"\ncases = \"*test_b\"\npoints = 9\ntime_limit = \"3s\"\n".to_owned()
        + &suite("open", "\"test_a.py\", \"test_b.py\"", "points = 4");
    let closed = suite("closed", "\"test_c.py\"", "hidden = true");
    lab.settings(&format!("{top}{closed}"));
    hands_out(&lab, "work", "AC WA");
    let by_group = "[[group]]\nname = \"some\"\ncases = \"*731942\"\nhidden = true";
    for mixed in [
        suite("mixed", "\"test_a.py\", \"test_c.py\"", by_group),
        suite(
            "mixed",
            "\"test_a.py\", \"test_c.py\"",
            "args = \"-k test_a\"\ntests = [\"test_a/T.test_a\"]",
        ) + &closed,
    ] {
        lab.settings(&format!("{top}{mixed}"))
            .run("handout ../out")
            .exits(0)
            .says("\"mixed\" is left out");
        assert!(!lab.text_below("../out").contains(SECRET));
    }
}
