//! `hint`, `extra_credit`, `ignore_case` and `grade --show-hidden`, wherever a result goes.

use serde_json::{Value, json};

use crate::support::*;

const RIGHT: &str = "print(sum(map(int, input().split())))";
/// Right on the first of [`Lab::of_sums`] only.
const FIRST_ONLY: &str =
    "a, b = map(int, input().split())\nprint(a + b if a == 1 else 'MY' + 'GUESS')";
const BONUS: &str = "[[group]]\nname = \"edge\"\ncases = [\"2\", \"3\"]\npoints = 4\nextra_credit = true\nhint = \"Mind `b`\"\n";
const SUITE: &str = "[[suite]]\nname = \"unit\"\nframework = \"unittest\"\nfiles = \"tests\"\n";
const TESTS: &str = "import unittest, half\nclass T(unittest.TestCase):\n  def test_open(self): self.assertEqual(half.of(2), 1)\n  def test_zero(self): self.assertEqual(half.of(0), 0)\n";

fn with_class(settings: &str) -> Lab {
    let lab = Lab::of_sums(3);
    lab.settings(settings)
        .write("class/ada/a.py", RIGHT)
        .write("class/bob/a.py", FIRST_ONLY);
    lab
}

fn with_suite(settings: &str) -> Lab {
    let lab = Lab::empty();
    lab.settings(&format!("{SUITE}{settings}"))
        .write("tests/test_half.py", TESTS)
        .write("submissions/accepted/half.py", "def of(n): return n // 2")
        .write("class/ada/half.py", "def of(n): return 77");
    lab
}

#[test]
fn a_hint_comes_once_with_a_failure_even_a_hidden_one() {
    let lab = with_class(&format!("{BONUS}hidden = true"));
    let outcome = lab.run("run class/bob");
    outcome
        .says("Hint for 2, 3: Mind `b`")
        .never_says("MYGUESS");
    assert!(
        lab.read("reports/report.html")
            .contains("Mind <code>b</code>")
    );
    lab.run("run class/ada").exits(0);
    assert!(!lab.text_below("reports").contains("Mind"));

    lab.run("run class/bob --shard 1/2 --reports one");
    lab.run("run class/bob --shard 2/2 --reports two");
    lab.run("merge one two --gradescope").says("Hint for 2, 3");
    let results: Value = serde_json::from_str(&lab.read("reports/results.json")).unwrap();
    let bonus = &results["tests"][1];
    assert!(bonus["output"].as_str().unwrap().contains("Hint: Mind"));
    assert_eq!(
        [&bonus["name"], &bonus["max_score"]],
        [&json!("2 (extra credit)"), &json!(0)]
    );
}

#[test]
fn extra_credit_adds_to_the_score_and_may_fail() {
    let lab = with_class(BONUS);
    lab.run("run class/ada")
        .exits(0)
        .says("Score: 5 / 1")
        .says("Extra credit: 4 of 4 points");
    lab.run("run class/bob")
        .exits(0)
        .says("Score: 1 / 1")
        .says("Extra credit: 0 of 4 points");
    lab.run("run class/ada --filter 2").says("Score: 2");
    lab.run("grade class").exits(0).says("100%+");

    lab.write("decisions.toml", "[bob]\nscore = 5\nreason = \"by hand\"");
    assert_eq!(lab.run("grade").student("bob")["mark"]["grade"], 5);
    lab.write("decisions.toml", "[bob]\nscore = 5.5\nreason = \"by hand\"");
    lab.run("grade").exits(2).says("above its maximum of 5");
}

#[test]
fn failing_fast_goes_on_after_extra_credit() {
    let lab = with_class("[[group]]\nname = \"1\"\nextra_credit = true");
    lab.write("expected/1.out", "never\n");
    let outcome = lab.run("run class/ada --fail-fast -j1");
    assert_eq!(verdicts_of(outcome.exits(0).submission()), "WA AC AC");
}

#[test]
fn a_late_penalty_is_a_share_of_the_maximum_without_extra_credit() {
    let lab = with_class(&format!(
        "{BONUS}[deadline]\ndue = \"2025-03-04 23:59\"\ntime_zone = \"UTC\"\npenalty_per_day = \"50%\""
    ));
    lab.write("decisions.toml", "[ada]\ndays_late = 1");
    assert_eq!(lab.run("grade class").student("ada")["mark"]["grade"], 4.5);
}

#[test]
fn a_group_that_must_pass_whole_cannot_mix_in_extra_credit() {
    let lab = with_class("[[group]]\nname = \"all\"\ncases = \"*\"\nscoring = \"all\"");
    lab.write("testcases/2.toml", "extra_credit = true");
    lab.run("run class/ada")
        .exits(2)
        .says("only some are `extra_credit`");
}

#[test]
fn a_sheet_that_cuts_off_extra_credit_says_so() {
    let lab = Lab::of_folder("tests/moodle-4.5", &[]);
    let settings = "[[group]]\nname = \"main\"\ncases = \"[12]\"\npoints = 100\n[[group]]\nname = \"3\"\nextra_credit = true";
    lab.write("assignment/autograde.toml", settings);
    lab.run("grade individual/CS101-HW1-1.zip -C assignment --worksheet individual/Grades-CS101-HW1-1.csv")
        .says("cuts off the extra credit of");
}

#[test]
fn a_handout_keeps_each_cases_own_keys_and_no_hidden_hint() {
    let lab = with_suite(
        "[[group]]\nname = \"bonus\"\ncases = \"unit/*zero\"\nextra_credit = true\nhint = \"Zero\"\n\
         [[case]]\nname = \"a\"\nexpected = \"YES\"\nignore_case = true\nhint = \"Say yes\"\n\
         [[case]]\nname = \"b\"\nexpected = \"YES\"\nhidden = true\nhint = \"PRIVATE\"\n\
         [[check]]\nname = \"c\"\ncommand = \"true\"\n",
    );
    // It loads what it has written, and compares these keys with the assignment's.
    lab.run("handout ../out").exits(0);
    let settings = lab.read("../out/autograde.toml");
    for key in [
        "ignore_case = true",
        "extra_credit = true",
        "Zero",
        "Say yes",
    ] {
        assert!(settings.contains(key), "{settings}");
    }
    assert!(!settings.contains("PRIVATE"));
}

#[test]
fn ignore_case_changes_a_stored_verdict_and_suits_only_text_checkers() {
    let lab = Lab::empty();
    lab.case("1", "", "Água\n")
        .write("class/ada/a.py", "print('ÁGUA')");
    assert_eq!(verdicts_of(lab.run("grade class").student("ada")), "WA");
    lab.write("autograde.toml", "ignore_case = true");
    assert_eq!(verdicts_of(lab.run("grade class").student("ada")), "AC");
    lab.run("run class/ada --checker vpl")
        .exits(2)
        .says("`ignore_case` has no effect");
}

#[test]
fn ignore_case_takes_no_prompt_for_an_answer() {
    let lab = Lab::empty();
    lab.settings("checker = \"contains\"\nignore_case = true")
        .case("1", "1\n", "Odd\n")
        .case("2", "2\n", "Even\n");
    let asks = "n = int(input('ODD or EVEN? '))\n";
    lab.judge_source("a.py", &format!("{asks}print(['EVEN', 'ODD'][n % 2])"))
        .gives("AC AC");
    let idle = lab.judge_source("b.py", asks);
    assert_eq!(verdicts_of(idle.submission()), "WA WA");
}

#[test]
fn hidden_cases_are_shown_for_one_call_only() {
    let lab = with_class(
        "[[group]]\nname = \"2\"\nhidden = true\n[[group]]\nname = \"3\"\nhidden = true",
    );
    let is_shown = || lab.read("reports/feedback/bob.html").contains("MYGUESS");
    lab.run("grade class --show-hidden")
        .says("The feedback shows the hidden cases");
    let page = lab.read("reports/feedback/bob.html");
    assert!(is_shown() && !page.contains("not for students") && !page.contains("--filter"));
    lab.run("grade").never_says("The feedback shows");
    assert!(!is_shown());

    lab.run("grade class --shard 1/2 --reports one --show-hidden");
    for (flag, shows) in [("", false), (" --show-hidden", true)] {
        lab.run(&format!("grade class --shard 2/2 --reports two{flag}"));
        lab.run("merge one two").exits(0);
        assert_eq!(is_shown(), shows);
    }
    lab.run("grade --only ada").exits(0);
    assert!(!is_shown());
}

#[test]
fn a_hidden_tests_name_is_for_the_staff_until_they_show_it() {
    let lab = with_suite("[[group]]\nname = \"secret\"\ncases = \"unit/*zero\"\nhidden = true");
    lab.run("run class/ada --gradescope")
        .never_says("test_zero");
    assert!(!lab.text_below("reports").contains("test_zero"));
    lab.run("grade class").says("unit/2 (").says("test_zero)");
    assert!(lab.read("reports/report.html").contains("test_zero"));
    let page = lab.read("reports/feedback/ada.html");
    assert!(!page.contains("test_zero") && !page.contains("77 != "));
    lab.run("grade --show-hidden");
    let page = lab.read("reports/feedback/ada.html");
    for words in ["test_zero", "77 != 0", "77 != 1"] {
        assert!(page.contains(words), "{words}");
    }
}

#[test]
fn a_zero_is_blamed_on_the_files_that_carry_the_points() {
    let lab =
        with_class("[[group]]\nname = \"all\"\ncases = \"*\"\npoints = 0\nhanded_in_points = 5");
    lab.run("grade class")
        .says("2 did not hand in the output files")
        .never_says("gave wrong answers");
}
