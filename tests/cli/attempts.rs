//! Which attempt's time counts, and which run's verdicts.

use serde_json::json;

use crate::support::*;

const DEADLINE: &str =
    "[deadline]\ndue = '2025-03-04'\ntime_zone = 'UTC'\npenalty_per_day = 0.5\nmax_days_late = 2";

type Files<'a> = &'a [(&'a str, &'a [u8])];

/// The grade out of 2 for attempts on these days of March, from Blackboard and from Brightspace.
#[track_caller]
fn assert_grade(attempts: &[(u32, Files)], grade: Option<f64>, words: &str) {
    assert_grade_under("", attempts, grade, words);
}

#[track_caller]
fn assert_grade_under(keys: &str, attempts: &[(u32, Files)], grade: Option<f64>, words: &str) {
    let layouts: [fn(u32, &str) -> String; 2] = [
        |day, file| format!("Lab_ada_attempt_2025-03-{day:02}-17-05-59_{file}"),
        |day, file| format!("12-99 - Ada Example - Mar {day}, 2025 505 PM/{file}"),
    ];
    for layout in layouts {
        let lab = Lab::of_sums(2);
        lab.settings(&format!("{DEADLINE}\n{keys}"));
        for (day, files) in attempts {
            for (name, content) in *files {
                lab.write(&format!("class/{}", layout(*day, name)), content);
            }
        }
        let outcome = lab.run("grade class");
        let given = outcome.exits(0).says(words).submission()["mark"]["grade"].as_f64();
        assert_eq!(given, grade, "{}", outcome.text);
    }
}

#[test]
fn the_same_work_again_keeps_its_first_time() {
    let (main, note) = (("main.c", SUM_C.as_bytes()), ("note.txt", &b"Sorry"[..]));
    let (packed, repacked) = (zip_of(&[main, note]), zip_of(&[note, main]));
    assert_grade(&[(4, &[main]), (9, &[main])], Some(2.0), "");
    assert_grade(
        &[(4, &[main, note]), (6, &[note]), (9, &[main])],
        Some(2.0),
        "",
    );
    assert_grade(
        &[(4, &[("hw.zip", &packed)]), (9, &[("hw.zip", &repacked)])],
        Some(2.0),
        "",
    );
    assert_grade(
        &[(4, &[main, note]), (9, &[("hw.zip", &packed)])],
        Some(2.0),
        "",
    );
    let first = ("main.c", &b"int main(void) { return 0; }"[..]);
    assert_grade(&[(4, &[first]), (5, &[main]), (9, &[main])], Some(1.5), "");
    assert_grade(&[(4, &[main]), (5, &[first]), (6, &[main])], Some(2.0), "");
    assert_grade(&[(3, &[main]), (4, &[first]), (6, &[main])], Some(1.0), "");
}

#[test]
fn an_archive_that_is_handed_in_three_times_keeps_its_first_time() {
    let packed = zip_of(&[("main.c", SUM_C.as_bytes())]);
    let attempt: Files = &[("hw.zip", &packed)];
    assert_grade(&[(4, attempt), (6, attempt), (9, attempt)], Some(2.0), "");
}

#[test]
fn a_late_attempt_never_zeroes_timely_work_unasked() {
    let main = ("main.c", SUM_C.as_bytes());
    let changed = format!("{SUM_C}// Tidied\n");
    let changed = ("main.c", changed.as_bytes());
    for later in [("note.txt", &b"Sorry"[..]), ("main (1).c", main.1)] {
        let attempts: &[(u32, Files)] = &[(4, &[main]), (9, &[later])];
        assert_grade(attempts, Some(2.0), "");
        let marked = "[[manual]]\nname = 'Report'\npoints = 1";
        assert_grade_under(marked, attempts, None, "changed only other files");
        assert_grade(&[(3, &[main]), (4, &[later])], Some(2.0), "");
    }
    assert_grade(
        &[(4, &[main]), (9, &[changed])],
        None,
        "but an earlier one is not",
    );
    assert_grade(&[(8, &[main]), (9, &[changed])], Some(0.0), "");
}

#[test]
fn an_lms_attempts_are_chosen_as_commits_are() {
    let (right, wrong) = (("main.c", SUM_C.as_bytes()), c("return 0;"));
    let wrong = ("main.c", wrong.as_bytes());
    let fixed_late: &[(u32, Files)] = &[(4, &[wrong]), (5, &[right])];
    let broken_again: &[(u32, Files)] = &[(2, &[right]), (4, &[wrong])];
    for (rule, grades) in [
        ("last", [1.5, 0.0]),
        ("on-time", [0.0, 0.0]),
        ("best", [1.5, 2.0]),
    ] {
        for (attempts, grade) in [fixed_late, broken_again].into_iter().zip(grades) {
            assert_grade_under(&format!("attempt = '{rule}'"), attempts, Some(grade), "");
        }
    }
}

#[test]
fn a_new_run_that_is_not_stored_still_replaces_the_old_verdict() {
    for flag in ["--only ada", "--fresh"] {
        let lab = Lab::of_sums(1);
        let broken = lab.path("broken");
        let checker = format!("#!/bin/sh\n[ -e {} ] && exit 5\nexit 42", broken.display());
        lab.settings("checker = 'kattis:check'")
            .script("check", &checker)
            .write("class/ada.c", SUM_C);
        let status = |more: &str| {
            lab.run(&format!("grade class --sandbox off {more}"))
                .student("ada")["status"]
                .clone()
        };
        assert_eq!(status(""), "graded");
        lab.write("broken", "");
        assert_eq!(
            json!([status(""), status(flag), status("")]),
            json!(["graded", "review", "review"])
        );
    }
}
