//! Scores that come from a course's own grader.

use serde_json::{Value, json};

use crate::support::*;

const SECRET: &str = "s3cret";
const GRADESCOPE: &str = "[[suite]]\nname = 'gs'\nframework = 'gradescope'\nfiles = 'autograder'\n";
const OWN_COMMAND: &str =
    "[[suite]]\nname = 'gs'\ncommand = 'cp answer.txt out.json'\nresults = 'out.json'\n";

/// A grader that hands in, as its results, whatever the student's `answer.txt` has.
fn echoing(suite: &str, more: &str) -> Lab {
    let lab = Lab::empty();
    lab.write("autograde.toml", format!("{suite}{more}")).write(
        "autograder/run_autograder",
        "#!/bin/sh\r\necho s3cret\r\ncp /autograder/submission/answer.txt /autograder/results/results.json\r\n",
    );
    hand_in(&lab, "submissions/accepted/right", &results(4.0, 6.0));
    lab
}

fn results(first: f64, second: f64) -> Value {
    json!({ "tests": [
        { "name": "first", "score": first, "max_score": 4, "output": "<script>alert(1)</script>" },
        { "name": SECRET, "score": second, "max_score": 6, "output": SECRET, "visibility": "after_due_date" },
    ]})
}

fn hand_in(lab: &Lab, folder: &str, results: &Value) {
    lab.write(&format!("{folder}/answer.txt"), results.to_string());
}

/// The score, or the cause of the review.
fn standing(outcome: &Outcome, id: &str) -> Value {
    let student = outcome.student(id);
    match &student["review_cause"] {
        Value::Null => student["score"].as_f64().into(),
        cause => cause.clone(),
    }
}

#[test]
fn the_score_is_always_the_graders_own_total() {
    let mut scaled = results(4.0, 3.0);
    scaled["score"] = json!(3.5);
    let mut penalised = results(4.0, 6.0);
    let penalty = json!({ "name": "style", "score": -1.5 });
    penalised["tests"].as_array_mut().unwrap().push(penalty);
    let other_maximum = json!({ "tests": [{ "name": "first", "score": 2, "max_score": 2 }] });
    let students = [
        ("right", results(4.0, 6.0), json!(10.0)),
        ("partly", results(1.0, 2.5), json!(3.5)),
        ("extra", results(5.0, 6.0), json!(11.0)),
        ("scaled", scaled, json!(3.5)),
        ("penalised", penalised, json!(8.5)),
        ("other-maximum", other_maximum, json!(2.0)),
        (
            "unbuilt",
            json!({ "score": 0, "output": "no build" }),
            json!(0.0),
        ),
        ("unreadable", json!({ "score": "ten" }), json!("results")),
    ];
    for suite in [GRADESCOPE, OWN_COMMAND] {
        let lab = echoing(suite, "");
        for (id, results, _) in &students {
            hand_in(&lab, &format!("class/{id}"), results);
        }
        lab.write("class/silent/other.txt", "nothing");
        let check = |outcome: Outcome| {
            for (id, _, wanted) in &students {
                assert_eq!(&standing(&outcome, id), wanted, "{id}: {}", outcome.text);
            }
            assert_eq!(standing(&outcome, "silent"), "results");
            assert_eq!(outcome.student("right")["max_score"], 10);
            assert!(!lab.text_below("reports/feedback").contains(SECRET));
            assert!(!lab.text_below("reports/feedback").contains("<script>alert"));
            outcome
        };
        let listed = check(lab.run("grade class"));
        assert_eq!(verdicts_of(listed.student("partly")), "WA WA WA");
        assert_eq!(verdicts_of(listed.student("right")), "AC AC AC");

        std::fs::remove_dir_all(lab.path("submissions")).unwrap();
        lab.run("grade class")
            .exits(2)
            .says("its maximum is not known");
        lab.write("autograde.toml", format!("{suite}points = 10"));
        assert_eq!(
            verdicts_of(check(lab.run("grade class")).student("partly")),
            "WA"
        );
    }
}

#[test]
fn a_hidden_test_is_hidden_everywhere() {
    let lab = echoing(GRADESCOPE, "[[case]]\nname = 'open'\nexpected = ''");
    let mut hidden_today = results(1.0, 2.0);
    hidden_today["tests"][0] = json!({ "name": "first", "score": 1, "output": SECRET, "status": "failed", "visibility": "hidden" });
    hand_in(&lab, "work", &hidden_today);
    lab.write("work/main.sh", "#!/bin/sh\n");
    lab.run("run work --gradescope -v")
        .gives("WA WA WA AC")
        .never_says(SECRET);
    assert!(!lab.text_below("reports").contains(SECRET));
    let written: Value = serde_json::from_str(&lab.read("reports/results.json")).unwrap();
    assert_eq!(written["tests"][1]["visibility"], "after_due_date");
    assert!(!written["output"].as_str().unwrap().contains("Score"));
    assert!(
        written["tests"][2]["output"]
            .as_str()
            .unwrap()
            .contains("gives 1 of 4")
    );
    lab.run("run work --show-hidden").says(SECRET);
    lab.run("handout ../students").exits(0);
    assert!(!lab.text_below("../students").contains(SECRET));
}

#[test]
fn an_autograder_finds_gradescopes_folders_and_nothing_else() {
    let lab = Lab::empty();
    let script = format!(
        r#"#!/bin/sh
[ "$(pwd -P)" = /autograder ] && [ -f source/data/a.txt ] && [ -f submission/src/a.txt ] || exit 1
[ ! -e results/left ] && touch results/left || exit 1
cat {0}/class/bob/src/a.txt {0}/autograde.toml && exit 1
grep -q '"due_date":"2025-03-04T23:59:59.000000+08:00"' /autograder/submission_metadata.json || exit 1
grep -q '"name":"ada"' submission_metadata.json && score=2 || score=1
echo "{{\"score\": $score}}" > /autograder/results/results.json
"#,
        lab.path("").display()
    );
    let deadline = "[deadline]\ndue = '2025-03-04'\ntime_zone = '+08:00'";
    lab.write(
        "autograde.toml",
        format!("{GRADESCOPE}points = 2\n{deadline}"),
    )
    .write("autograder/run_autograder", script)
    .write("autograder/data/a.txt", "")
    .write("class/ada/hw1/src/a.txt", "same")
    .write("class/bob/src/a.txt", "same");
    for outcome in [
        lab.run("grade class -j1"),
        lab.run_without("namespaces", "grade class -j1 --fresh"),
    ] {
        let scores = ["ada", "bob"].map(|id| outcome.student(id)["score"].clone());
        assert_eq!(scores, [2, 1], "{}", outcome.text);
    }
}

#[test]
fn a_grader_that_does_not_finish_is_a_review_unless_the_code_is_plainly_the_cause() {
    if !have(&["python3"]) {
        return;
    }
    let lab = Lab::of_example("examples/own-grader");
    lab.run("verify").exits(0).never_says("warning");
    let settings = lab.read("autograde.toml");
    lab.write("autograde.toml", format!("{settings}time_limit = '1s'"))
        .write(
            "class/imports/temperature.py",
            "import not_installed_here\n",
        )
        .write(
            "class/floods/temperature.py",
            "for _ in range(40): print('x' * 1_000_000)\n",
        );
    let outcome = lab.run("grade class");
    let found = ["ada-example", "bob-wrong", "cy-typo", "imports", "floods"]
        .map(|id| standing(&outcome, id));
    assert_eq!(
        json!(found),
        json!([10.0, 6.0, 0.0, "results", "results"]),
        "{}",
        outcome.text
    );
}

#[test]
fn a_reference_that_loses_points_stops_the_grading_unless_the_maximum_is_stated() {
    let lab = echoing(GRADESCOPE, "");
    hand_in(&lab, "submissions/accepted/right", &results(3.0, 6.0));
    hand_in(&lab, "work", &results(4.0, 6.0));
    lab.run("run work")
        .exits(2)
        .says("does not give full marks")
        .never_says("alert");
    lab.write("autograde.toml", format!("{GRADESCOPE}points = 10"));
    assert_eq!(
        lab.run("run work").gives("AC AC AC").submission()["score"],
        10
    );
}

#[test]
fn bad_settings_are_refused_with_their_line() {
    for (settings, words) in [
        (
            GRADESCOPE.replace("'autograder'", "'submissions'"),
            "has no run_autograder",
        ),
        (
            GRADESCOPE.replace("'autograder'", "'.'"),
            "a folder of its own",
        ),
        (format!("{GRADESCOPE}tests = ['first']"), "remove `tests`"),
        (
            format!("{GRADESCOPE}[[group]]\nname = 'gs'\npoints = 5"),
            "cannot have `points`",
        ),
        (format!("{GRADESCOPE}read = 'absent'"), "`read`"),
        (
            format!("{GRADESCOPE}visibility = 'later'"),
            "after_due_date",
        ),
        (
            "[[check]]\nname = 'a'\ncommand = 'true'\nscore = 'Score'".to_owned(),
            "write one group",
        ),
        (
            "[[check]]\nname = 'a'\ncommand = 'true'\nscore = '(.)'".to_owned(),
            "set `points`",
        ),
    ] {
        let lab = echoing(&settings, "");
        lab.write("run_autograder", "")
            .run("run")
            .exits(2)
            .says("autograde.toml:")
            .says(words);
    }
}

#[test]
fn a_check_gets_the_score_that_its_driver_prints_last() {
    let lab = Lab::empty();
    let check =
        "[[check]]\nname = 'driver'\ncommand = './driver'\nfiles = 'handout'\npoints = 20\n";
    lab.write(
        "autograde.toml",
        format!("{check}score = 'Score = (\\d+)/(\\d+)'"),
    )
    .write(
        "handout/driver",
        "#!/bin/sh\ncc work.c -o work || exit 0\necho Score = 0/10; ./work; exit 3\n",
    )
    .write("starter/work.c", c("puts(\"Score = 1/10\");"))
    .write("class/right/work.c", c("puts(\"Score = 10/10\");"))
    .write("class/partly/work.c", c("puts(\"Score = 3/10\");"))
    .write("class/typo/work.c", "int main( {")
    .write("class/misnamed/other.c", c(""));
    let outcome = lab.run("grade class");
    let found = ["right", "partly", "typo", "misnamed"].map(|id| standing(&outcome, id));
    assert_eq!(
        json!(found),
        json!([20.0, 6.0, 0.0, "results"]),
        "{}",
        outcome.text
    );
    lab.run("verify").says("the starter earns 2 of 20");

    lab.write("autograde.toml", format!("{check}score = 'Score = (\\d+)'"));
    std::fs::remove_dir_all(lab.path("reports")).unwrap();
    assert_eq!(
        lab.run("run class/right").gives("WA").submission()["score"],
        10
    );
    lab.run("handout ../students").exits(0);
    assert!(lab.read("../students/autograde.toml").contains("Score = "));
    lab.write("autograde.toml", check);
    lab.run("verify").says("an empty submission earns 20 of 20");
}

#[test]
fn a_starter_among_the_drivers_files_is_never_scored_as_the_students_work() {
    let lab = Lab::empty();
    let check = "[[check]]\nname = 'driver'\ncommand = 'make -s'\nfiles = 'handout'\npoints = 9\nscore = '(\\d)'\n";
    let prints = |score: u8| c(&format!("puts(\"{score}\");"));
    lab.write("handout/Makefile", "all:\n\tcc work.c && ./a.out")
        .write("handout/work.c", prints(1))
        .write("class/plain/work.c", prints(2))
        .write("class/nested/notes.txt", "")
        .write("class/nested/lab/Work.c", prints(3))
        .write("class/builds/work.c", prints(4))
        .write("class/builds/Makefile", "all:\n\techo 5")
        .write("class/misnamed/other.c", prints(6))
        .write("class/beside/work.c", prints(1))
        .write("class/beside/work (1).c", prints(7));
    let standings = |more: &str| {
        let outcome = lab
            .write("autograde.toml", format!("{check}{more}"))
            .run("grade class");
        json!(["plain", "nested", "builds", "misnamed", "beside"].map(|id| standing(&outcome, id)))
    };
    assert_eq!(
        standings("sources = 'work.c'"),
        json!([2.0, 3.0, 4.0, "upload", "upload"])
    );
    assert_eq!(
        standings("sources = ['work.c', 'Makefile']"),
        json!([2.0, 3.0, 5.0, "upload", "upload"])
    );
    assert_eq!(standings("")[0], "upload");
}

#[test]
fn what_the_staffs_own_build_has_left_is_neither_scored_nor_handed_out() {
    let lab = Lab::empty();
    let check = "[[check]]\nname = 'a'\ncommand = 'make -s && (sleep 5 & ./work)'\nfiles = 'handout'\nsources = 'work.c'";
    lab.write(
        "autograde.toml",
        format!("{check}\npoints = 4\nscore = '(\\d)'"),
    )
    .write("handout/Makefile", "work: work.c")
    .write("class/ada/work.c", c("puts(\"2\");"))
    .write("class/bonus/work.c", c("puts(\"5\");"));
    lab.binary("handout/work", &c("puts(\"4\");"), &[]);
    let outcome = lab.run("grade class");
    assert_eq!(
        ["ada", "bonus"].map(|id| standing(&outcome, id)),
        [2.0, 5.0]
    );
    lab.run("handout ../students")
        .exits(2)
        .says("may hold a solution");
}

#[test]
fn a_zero_that_a_crashed_grader_has_left_is_no_grade() {
    if !have(&["python3"]) {
        return;
    }
    let lab = Lab::empty();
    let script = "#!/bin/sh\necho '{\"score\": 0}' > results/results.json\n[ -f submission/work.py ] || exit 1\ncp submission/work.py source\npython3 source/grade.py";
    lab.write("autograde.toml", format!("{GRADESCOPE}points = 1"))
        .write("autograder/run_autograder", script)
        .write("autograder/grade.py", "import work\n{}['key']")
        .write("class/absent/notes.txt", "a")
        .write("class/plain/work.py", "a = 1")
        .write("class/raises/work.py", "1 / 0")
        .write("class/whole/work.py", "a = 1")
        .write("class/whole/grade.py", lab.read("autograder/grade.py"));
    let outcome = lab.run("grade class");
    let found = ["absent", "plain", "raises", "whole"].map(|id| standing(&outcome, id));
    assert_eq!(json!(found), json!([0.0, "results", 0.0, "results"]));
}

#[test]
fn no_student_stands_in_the_place_of_a_library() {
    let lab = Lab::empty();
    let suite =
        "[[suite]]\nname = 'a'\ncommand = 'sh vendor/lib/t.sh > out.json'\nresults = 'out.json'";
    lab.write(
        "autograde.toml",
        format!("{suite}\nlibrary = 'vendor/lib'\npoints = 2"),
    )
    .write("vendor/lib/t.sh", "echo '{\"score\": 1}'")
    .write("class/replaces/vendor/lib/t.sh", "echo '{\"score\": 2}'")
    .write("class/blocks/vendor", "a file");
    for id in ["replaces", "blocks"] {
        lab.write(&format!("class/{id}/main.py"), "pass");
    }
    let outcome = lab.run("grade class");
    assert_eq!(
        ["replaces", "blocks"].map(|id| standing(&outcome, id)),
        [1.0, 1.0]
    );
}

#[test]
fn lateness_is_counted_once_and_never_from_a_time_that_is_made_up() {
    let lab = Lab::empty();
    let script = "#!/bin/sh\ngrep -q 'created_at\":\"2025-03-05' submission_metadata.json && score=1 || score=4\necho \"{\\\"score\\\": $score}\" > results/results.json";
    let settings =
        format!("{GRADESCOPE}points = 4\n[deadline]\ndue = '2025-03-04'\ntime_zone = 'UTC'\n");
    lab.write("autograde.toml", &settings)
        .write("autograder/run_autograder", script)
        .write("undated/ada/a.txt", "a")
        .write("dated/Hw_ada_attempt_2025-03-05-10-00-00_a.py", "a")
        .write("dated/Hw_bob_attempt_2025-03-04-10-00-00_a.py", "b");
    let of_ada = |class: &str| standing(&lab.run(&format!("grade {class} --replace")), "ada");
    assert_eq!(
        [of_ada("undated"), of_ada("dated")],
        [json!("results"), json!(1.0)]
    );
    lab.write("autograde.toml", settings + "penalty_per_day = 1");
    assert_eq!([of_ada("undated"), of_ada("dated")], [4.0, 4.0]);
}

#[test]
fn a_folder_that_the_grader_needs_is_kept_without_a_reference() {
    let lab = Lab::empty();
    let script = "#!/bin/sh\ncd submission; score=0; [ -f q1/main.py ] && score=1; cd q2 && score=2\necho \"{\\\"score\\\": $score}\" > /autograder/results/results.json";
    lab.write("autograde.toml", format!("{GRADESCOPE}points = 3"))
        .write("autograder/run_autograder", script)
        .write("class/ada/q1/main.py", "a")
        .write("class/bob/q2/main.py", "b")
        .write("class/cy/other/main.py", "c");
    let outcome = lab.run("grade class");
    let found = ["ada", "bob", "cy"].map(|id| standing(&outcome, id));
    assert_eq!(json!(found), json!([1.0, "upload", 0.0]));
}

#[test]
fn a_folder_that_read_names_is_readable_and_a_change_in_it_counts() {
    let lab = Lab::new();
    let data = lab.top().join("data");
    lab.write("../data/word", "ok\n").script(
        "main.sh",
        &format!("#!/bin/sh\ncat {}/word", data.display()),
    );
    lab.script(
        "class/ada.sh",
        &format!("#!/bin/sh\ncat {}/word", data.display()),
    );
    lab.run("run main.sh").says("`read = [");
    lab.settings(&format!("read = {data:?}"));
    assert_eq!(verdicts_of(lab.run("grade class").student("ada")), "AC");
    for private in ["class/ada.sh", "expected"] {
        lab.settings(&format!("read = {private:?}"))
            .run("grade class")
            .exits(2)
            .says("is private");
    }
    lab.settings(&format!("read = {data:?}"));
    lab.write("../data/word", "other\n");
    assert_eq!(verdicts_of(lab.run("grade class").student("ada")), "WA");
}

#[test]
fn import_unpacks_an_autograder_and_never_runs_its_setup() {
    let lab = Lab::empty();
    let ran = lab.top().join("ran");
    let setup = format!(
        "apt-get install -y no-such-package\npip3 install no-such-wheel\ntouch {}\n",
        ran.display()
    );
    let script = "#!/bin/sh\necho '{\"score\": 3}' > /autograder/results/results.json\n";
    lab.zip(
        "../autograder.zip",
        &[
            ("hw1/setup.sh", setup.as_bytes()),
            ("hw1/run_autograder", script.as_bytes()),
        ],
    );
    lab.run("import ../autograder.zip --max-grade 4")
        .exits(0)
        .says("`sudo apt install no-such-package`")
        .says("pip install no-such-wheel`")
        .says("It also runs `touch");
    assert!(!ran.exists());
    lab.write("work/a.txt", "a");
    assert_eq!(lab.run("run work").gives("WA").submission()["score"], 3);
    lab.zip("../class.zip", &[("ada/main.c", b"")]);
    lab.run("import ../class.zip -C ../other")
        .exits(2)
        .says("has no run_autograder");
    assert!(files_below(&lab.top().join("other")).is_empty());
}

const DECORATED: &str = "import unittest
from gradescope_utils.autograder_utils.decorators import *
from gradescope_utils.autograder_utils.files import check_submitted_files
from calc import f
class T(unittest.TestCase):
    @weight(1)
    def test_a_files(self): self.assertEqual(check_submitted_files(['calc.py', 'notes.txt']), [])
    @partial_credit(10)
    def test_b_partly(self, set_score=None): set_score(f(10))
    @weight(3)
    @hide_errors('try again')
    def test_c_quiet(self): self.assertEqual(f(1), 1, 's3cret')
    def test_d_unweighted(self): pass
";

#[test]
#[ignore = "slow"]
fn the_decorators_of_gradescope_utils_count() {
    let import = std::process::Command::new("python3")
        .args(["-c", "import gradescope_utils"])
        .status();
    if !(super::has_pytest()
        && (import.is_ok_and(|status| status.success()) || skip("needs gradescope-utils")))
    {
        return;
    }
    for framework in ["unittest", "pytest"] {
        let lab = super::lab(framework, "");
        lab.write("tests/test_calc.py", DECORATED)
            .write("right/calc.py", super::PYTHON_RIGHT)
            .write("right/notes.txt", "notes")
            .write("half/calc.py", "def f(n): return n / 2")
            .write("zero/calc.py", "def f(n): return 0");
        let half = lab.run("run half");
        half.gives("WA WA WA AC")
            .says("try again")
            .never_says(SECRET);
        assert_eq!(
            [&half.submission()["score"], &half.submission()["max_score"]],
            [5, 14]
        );
        assert_eq!(
            lab.run("run zero").gives("WA WA WA AC").submission()["score"],
            0
        );
        lab.run("handout ../weighted").exits(0);
        let alike = lab.run("run half -C ../weighted --reports elsewhere");
        alike.says("Score: 5 / 14");
        lab.write(
            "autograde.toml",
            lab.read("autograde.toml") + "points = 28\n[[case]]\nname = 'open'\nexpected = ''",
        );
        assert_eq!(lab.run("run half --filter unit").submission()["score"], 10);

        let hidden = "    @weight(2)\n    @visibility('hidden')\n    def test_e_s3cret(self): self.fail() if f(2) != 2 else 0\n";
        lab.write("tests/test_calc.py", format!("{DECORATED}{hidden}"));
        lab.run("run half --filter unit")
            .gives("WA WA WA AC WA")
            .never_says(SECRET);
        lab.run("handout ../students").exits(0);
        assert!(!lab.text_below("../students").contains(SECRET));
    }
}
