use std::sync::Arc;

use model::Verdict::*;
use model::{Bytes, Cause, Detail, FormatMistake, Points, Proposal, Report, Status};

use super::*;
use crate::report::tests::sample;

fn student(report: &Report, index: usize) -> SubmissionView<'_> {
    SubmissionView::new(report, &report.submissions[index])
}

fn detail_mut(report: &mut Report, student: usize, case: usize) -> &mut Detail {
    let result = &mut report.submissions[student].cases[case];
    Arc::make_mut(result.detail.as_mut().unwrap())
}

#[test]
fn a_review_has_a_proposal_but_no_score_and_no_grade() {
    let mut report = sample::class();
    report.submissions[0].status = Status::Review;
    report.submissions[0].proposal = Some(Proposal {
        score: Points(1.0),
        ..Proposal::default()
    });
    let view = student(&report, 0);
    assert_eq!((view.score, view.grade()), (None, None));
    assert_eq!(view.headline(), None);
    assert!(!view.shows_case_points);
    assert_eq!(view.outcome(), "no score yet");
    assert_eq!(view.proposal(), Some("would get 1 / 3"));
}

#[test]
fn the_headline_is_the_grade_only_if_that_is_final() {
    let label = |report: &Report, index| student(report, index).headline().unwrap().label;
    let mut report = sample::class();
    assert_eq!(label(&report, 0), "Grade");
    assert_eq!(label(&report, 1), "Automatic part");
    report.filter.push("maze/*".into());
    assert_eq!(label(&report, 0), "Automatic part");
    assert_eq!(label(&sample::run(&[Accepted]), 0), "Score");
}

#[test]
fn a_missing_grade_has_its_reason() {
    let mut report = sample::class();
    report.submissions[2].mark.as_mut().unwrap().grade = None;
    let reasons = [0, 1, 2, 4].map(|index| student(&report, index).missing_grade());
    let blank = Some(MissingGrade::BlankMark);
    let unknown = Some(MissingGrade::UnknownLateness);
    assert_eq!(reasons, [None, blank, unknown, None]);
}

#[test]
fn a_withheld_failure_comes_last_and_has_no_command() {
    let mut report = sample::run(&[WrongAnswer, CompileError, TimeLimit]);
    report.cases[0].hidden = true;
    assert!(ReportView::new(&report).reveals_hidden_cases());
    let view = student(&report, 0);
    let command = "autograde run main.cpp --show-hidden --filter maze/1";
    assert_eq!(view.rerun_case(&view.cases[0]).unwrap(), command);

    let report = report.redact();
    assert!(!ReportView::new(&report).reveals_hidden_cases());
    let view = student(&report, 0);
    let names: Vec<_> = view.failures().iter().map(|case| case.name).collect();
    assert_eq!(names, ["maze/3", "maze/1"]);
    assert_eq!(view.rerun_case(&view.cases[0]), None);
}

#[test]
fn advice_is_for_those_who_fail_only_hidden_cases() {
    let mut report = sample::class();
    report.submissions[2].stress_problem = Some("maze".into());
    let report = report.redact();
    assert!(student(&report, 0).advice().is_none());
    let advice = student(&report, 2).advice().unwrap();
    assert!(advice.text.contains("For a wrong answer") && !advice.text.contains("For a crash"));
    let command = "autograde stress main.cpp --problem maze";
    assert_eq!(advice.command.unwrap(), command);
}

#[test]
fn a_crash_is_explained_by_the_sanitizer_then_the_runtime_then_the_grader() {
    let reason = |report: &Report| {
        let crash = student(report, 0).cases[0].crash().unwrap();
        crash.reason().to_owned()
    };
    let mut report = sample::run(&[RuntimeError]);
    assert_eq!(reason(&report), "write past the end of a heap array");
    detail_mut(&mut report, 0, 0).explanation = None;
    assert!(reason(&report).starts_with("crashed with"));
    detail_mut(&mut report, 0, 0).stderr = sample::excerpt("KeyError: 1\nValueError: bad\n");
    assert_eq!(reason(&report), "ValueError: bad");
}

#[test]
fn crashes_on_one_line_share_a_note() {
    let report = sample::run(&[RuntimeError, RuntimeError]);
    let text = "write past the end of a heap array (on maze/1, maze/2)";
    let view = student(&report, 0);
    assert_eq!(
        view.line_notes("main.cpp"),
        [LineNote::new(41, NoteKind::Crash, text)]
    );
    assert_eq!(view.line_notes("other.cpp"), []);
}

#[test]
fn the_first_of_equally_large_cases_is_named() {
    let mut report = sample::run(&[Accepted; 3]);
    report.submissions[0].cases[0].memory_kib = Some(0);
    let view = student(&report, 0);
    assert_eq!(view.cases[0].memory(), Some(Memory::Minimal));
    let largest = ("maze/2", Memory::Used(Bytes::kib(3320)));
    assert_eq!(view.largest_case(), Some(largest));
}

#[test]
fn a_diff_range_that_splits_a_character_is_ignored() {
    let line = sample::line(1, "ab王", &[(1, 2), (2, 3), (50, 60)]).unwrap();
    let pieces = diff_pieces(&line);
    let pieces: Vec<_> = pieces.iter().map(|it| (it.text, it.differs)).collect();
    assert_eq!(pieces, [("a", false), ("b", true), ("王", false)]);
}

#[test]
fn a_class_is_grouped_by_what_needs_attention() {
    let mut report = sample::class();
    detail_mut(&mut report, 2, 2).slip = Some(FormatMistake::LetterCase);
    let view = ReportView::new(&report);
    let class = ClassView::new(&view);
    let headcount = "6 students: 4 graded, 1 to review, 1 missing";
    assert_eq!(class.headcount(), headcount);
    assert_eq!(class.losses[0].heading, "1 student with a zero");
    assert_eq!(class.losses[0].groups[0].heading, "1 did not compile");
    assert_eq!(class.losses[1].groups[0].students, [2]);
    assert_eq!(class.without_grade[0].students, [1]);
    assert_eq!(class.without_grade[1].students, [5]);
    assert_eq!(class.identical_sources, [[0, 1]]);
    let same = &class.mistakes()[0];
    assert_eq!(
        (same.example().name, &same.students),
        ("maze/2", &vec![0, 1])
    );
}

#[test]
fn statistics_count_only_graded_students() {
    let mut report = sample::class();
    report.submissions[3].status = Status::Review;
    let view = ReportView::new(&report);
    let class = ClassView::new(&view);
    let scores = class.scores.as_ref().unwrap();
    assert_eq!(scores.median, Some(Points(1.0)));
    let filled = scores.bands.iter().filter(|band| band.students > 0);
    let filled: Vec<_> = filled.map(|band| (&*band.label, band.students)).collect();
    assert_eq!(filled, [("60-69%", 1), ("30-39%", 2)]);
    let worst = class.most_failed_cases()[0];
    assert!(worst.everybody_fails());
    assert_eq!(worst.failures(), "1 WA, 1 TLE, 1 RE");
}

#[test]
fn reviews_are_grouped_by_cause_with_valid_toml_to_settle_them() {
    let mut report = sample::class();
    report.submissions[0].id = "a\"#\u{1b}".into();
    for (index, reason) in [(0, "conio.h"), (1, "windows.h")] {
        let reasons = [(Cause::OtherSystem, reason.to_owned())];
        report.submissions[index].propose(reasons.into(), None);
    }
    let view = ReportView::new(&report);
    let reviews = ClassView::new(&view).reviews;
    let causes: Vec<_> = reviews.iter().map(|group| group.cause).collect();
    assert_eq!(causes, [Cause::Upload, Cause::OtherSystem]);
    assert_eq!(reviews[1].reasons.len(), 2);
    let entry = &reviews[1].decisions[0];
    let text = format!("{}\n{}", entry.header, entry.setting);
    let table: toml::Table = toml::from_str(&text).unwrap();
    let accepted = table["id:a\"#\u{1b}"]["accept"].as_str();
    assert_eq!(accepted, Some("other-system"));
}

/// Each mistake's title, its number of students and its number of cases.
fn mistakes(report: &Report) -> Vec<(String, usize, usize)> {
    let view = ReportView::new(report);
    let mistakes = ClassView::new(&view).mistakes().into_iter();
    Vec::from_iter(mistakes.map(|it| (it.title, it.students.len(), it.failures.len())))
}

#[test]
fn one_mistake_is_listed_once_however_many_tests_show_it() {
    let said = |student: usize, case: usize| match (student, case) {
        (0..5, 0..7) | (0..4, 7) => Some((WrongAnswer, format!("{case} != 0"))),
        (0 | 9, 8) => Some((
            WrongAnswer,
            format!("<Node at 0x7f00a{student}> is not None"),
        )),
        (5..9, _) if case == student => Some((
            RuntimeError,
            format!("java.lang.NullPointerException: \"n{student}\" is null (at A.java:{case})"),
        )),
        (6..9, 0) => Some((
            RuntimeError,
            format!("KeyError: 'k{student}' (at a.py:{student})"),
        )),
        (9, 0) => Some((WrongAnswer, "alone".to_owned())),
        _ => None,
    };
    let mut report = sample::large_class(10, |_, _| Accepted);
    for (student, work) in report.submissions.iter_mut().enumerate() {
        for (case, result) in work.cases.iter_mut().enumerate() {
            if let Some((verdict, message)) = said(student, case) {
                (result.verdict, result.message) = (verdict, Some(message));
            }
        }
    }
    let expected = [
        ("0 != 0", 5, 8),
        ("java.lang.NullPointerException", 4, 4),
        ("KeyError: …", 3, 1),
        ("<Node at 0x7f00a0> is not None", 2, 1),
    ];
    assert_eq!(
        mistakes(&report),
        expected.map(|(title, a, b)| (title.to_owned(), a, b))
    );
}
