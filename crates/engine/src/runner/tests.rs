use model::{AutoReport, Obstacle, Points, ReportKind, Status};
use parking_lot::Mutex;

use super::*;
use crate::judge::testing::FakeCourse;

const CHAIN: &str = "[[group]]\nname = 'all'\npoints = 6\nscoring = 'all'";
const MIXED: [(&str, &str); 5] = [
    ("all/1", "print ok"),
    ("all/2", "print no"),
    ("all/3", "print ok, 3"),
    ("free/1", "crash"),
    ("free/2", "print ok, 5"),
];

/// Executes the course's program for some students, with the batch's fields that are given.
macro_rules! executed {
    ($course:expr, $students:expr, $jobs:literal $(, $field:ident)*) => {
        $course.with_judge(|judge| {
            let batch = Batch { $($field,)* ..Batch::new(judge, $jobs, &|_| {}) };
            execute(batch, &students(&$course, $students), ReportKind::Run).unwrap().0
        })
    };
}

fn students(course: &FakeCourse, count: usize) -> Vec<Submission> {
    let student = |number: usize| {
        let mut it = Submission::new(Provenance::Path(course.program())).unwrap();
        it.known.name = format!("student {number}");
        it
    };
    (0..count).map(student).collect()
}

fn finished(course: &FakeCourse, raw: RawResults) -> (String, Option<Points>) {
    let AutoReport { unmarked, .. } = finish(raw, &course.assignment);
    let first = &unmarked.submissions[0];
    (
        first
            .verdicts()
            .map(|it| it.code())
            .collect::<Vec<_>>()
            .join(" "),
        first.score,
    )
}

#[test]
fn a_failure_ends_only_its_own_chain() {
    let course = FakeCourse::new(CHAIN, &MIXED);
    for (skipping, verdicts, score, runs) in [
        (Skipping::WithinGroups, "AC WA SKIP RE AC", 1.0, 4),
        (Skipping::Never, "AC WA AC RE AC", 1.0, 5),
        (Skipping::Everything, "AC WA SKIP SKIP SKIP", 0.0, 2),
    ] {
        let raw = executed!(course, 1, 1, skipping);
        assert_eq!(
            finished(&course, raw),
            (verdicts.into(), Some(Points(score)))
        );
        assert_eq!(course.runs().len(), runs);
    }
}

#[test]
fn many_workers_give_the_same_results_in_the_same_order() {
    let course = FakeCourse::new(CHAIN, &MIXED);
    let alone = executed!(course, 30, 1);
    let together = executed!(course, 30, 8);
    assert_eq!(alone.unscored, together.unscored);
    assert_eq!(together.unscored.submissions[29].name, "student 29");
}

#[test]
fn the_shards_of_a_run_join_into_that_run() {
    let course = FakeCourse::new(CHAIN, &MIXED);
    let whole = finish(executed!(course, 1, 1), &course.assignment);
    for count in [2, 3, 7] {
        let shard = |number| {
            let is_in_shard = &move |case| case % count == number;
            executed!(course, 1, 1, is_in_shard)
        };
        let joined =
            RawResults::join_cases((0..count).map(shard).collect(), &course.assignment.cases);
        assert!(joined.fits(MIXED.len()) && !joined.fits(1));
        assert_eq!(finish(joined, &course.assignment).unmarked, whole.unmarked);
    }
}

#[test]
fn last_failures_run_first() {
    let course = FakeCourse::new("", &MIXED);
    let first = &["free/1".to_owned()];
    executed!(course, 1, 1, first);
    assert_eq!(course.runs()[..2], ["crash", "print ok"]);
}

#[test]
fn stored_results_are_not_run_again_but_a_judge_error_is() {
    let course = FakeCourse::new("", &[("1", "print ok"), ("2", "print no"), ("3", "starve")]);
    let run = || {
        let store = Some(&Store::open(&course.assignment.root, false).unwrap());
        finished(&course, executed!(course, 1, 1, store))
    };
    assert_eq!(run(), ("AC WA JE".to_owned(), None));
    course.runs();
    assert_eq!(run(), ("AC WA JE".to_owned(), None));
    assert_eq!(course.runs(), ["starve", "starve"]);
}

#[test]
fn a_sandboxs_fault_gives_no_score_and_is_told_to_the_staff_alone() {
    let course = FakeCourse::new("", &[("1", "print ok"), ("2", "break"), ("3", "print ok")]);
    let auto = finish(executed!(course, 2, 1), &course.assignment);
    assert_eq!(course.runs(), ["print ok", "break", "print ok", "break"]);
    for (student, obstacle) in auto.unmarked.submissions.iter().zip(auto.obstacles) {
        assert_eq!((student.status, student.score), (Status::Review, None));
        assert!(matches!(obstacle, Some(Obstacle::Fault(it)) if it.contains("it broke")));
        assert!(!student.review_reason.as_ref().unwrap().contains("it broke"));
    }
}

#[test]
fn events_name_each_failure_and_withhold_a_hidden_one() {
    let settings = "[[group]]\nname = 'secret'\nhidden = true";
    let course = FakeCourse::new(
        settings,
        &[
            ("open", "print 41"),
            ("right", "print ok"),
            ("secret/1", "print 42"),
        ],
    );
    let (told, advanced) = (Mutex::new(Vec::new()), Mutex::new(0));
    let listener: &Listener<'_> = &|event| match event {
        Event::Advanced(count) => *advanced.lock() += count,
        event => told.lock().push(format!("{event:?}")),
    };
    executed!(course, 1, 1, listener);
    let [began, open, secret, ended] = &told.lock().clone()[..] else {
        panic!("{told:?}")
    };
    assert!(began.contains("total: 3") && ended == "Ended" && *advanced.lock() == 3);
    assert!(
        ["student 0", "open", "41"]
            .iter()
            .all(|it| open.contains(it))
    );
    assert!(
        secret.contains("secret/1") && !secret.contains("42"),
        "{secret}"
    );
}

#[test]
fn only_a_pass_and_the_students_own_failure_are_stored() {
    for (deeds, is_stored) in [
        ("crash", true),
        ("open /etc/hosts, crash", false),
        ("kill", false),
        ("fill, print no", false),
    ] {
        let course = FakeCourse::new("", &[("1", deeds)]);
        let run = || {
            let store = Some(&Store::open(&course.assignment.root, false).unwrap());
            (
                finished(&course, executed!(course, 1, 1, store)).1,
                course.runs().is_empty(),
            )
        };
        let score = is_stored.then_some(Points::ZERO);
        assert_eq!(
            [run(), run()],
            [(score, false), (score, is_stored)],
            "{deeds}"
        );
    }
}

#[test]
fn a_review_keeps_the_verdicts_and_proposes_their_score_in_shards_too() {
    let course = FakeCourse::new(
        "",
        &[
            ("1", "print ok"),
            ("2", "open /etc/hosts, print no"),
            ("3", "pry /course, print ok"),
        ],
    );
    let whole = finish(executed!(course, 1, 1), &course.assignment).unmarked;
    let student = &whole.submissions[0];
    assert_eq!((student.score, student.cases.len()), (None, 3));
    assert_eq!(student.proposal.as_ref().unwrap().score, Points(2.0));
    assert_eq!(student.proposed_decision(), Some(("accept", "denied")));
    assert!(
        student
            .review_reason
            .as_ref()
            .unwrap()
            .contains("openat(/etc/hosts)")
    );
    assert!(student.staff_notes[0].starts_with("on 3, "));
    let shard = |number| {
        let is_in_shard = &move |case| case % 3 == number;
        executed!(course, 1, 1, is_in_shard)
    };
    let joined = RawResults::join_cases((0..3).map(shard).collect(), &course.assignment.cases);
    assert_eq!(finish(joined, &course.assignment).unmarked, whole);
    let seen = &whole.redact().submissions[0].clone();
    assert!(seen.proposal.is_none() && seen.staff_notes.is_empty());
}

#[test]
fn runs_near_the_limit_are_repeated_after_all_other_work() {
    let slow = "print ok, compute 900, share";
    let course = FakeCourse::new("", &[("1", slow), ("2", "print ok")]);
    assert_eq!(finished(&course, executed!(course, 2, 1)).0, "AC AC");
    assert_eq!(
        course.runs(),
        [slow, "print ok", slow, "print ok", slow, slow]
    );
}
