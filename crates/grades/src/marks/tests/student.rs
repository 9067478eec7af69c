//! `grade_student` by itself, on records that come from no file.

use serde_json::{Value, json};

use super::*;
use crate::marks::bindings::Binding;
use crate::marks::lateness::LmsRecords;
use crate::marks::ledger::StudentRecords;
use crate::marks::sheet_clock::SheetClock;
use crate::marks::student::{Grade, StudentInputs, grade_student};

const SETTINGS: &str = r#"
manual = [{ name = "Report", points = 5, rubric = [{ text = "Short", points = -2 }] }]
deadline = { due = "2025-03-04 23:59", time_zone = "+00:00", penalty_per_day = "10%" }
"#;

/// A student who is on time, scores 12.5 of 15, and has 4 of 5 in `marks.csv`.
struct Inputs {
    student: SubmissionReport,
    decision: &'static str,
    sheet_mark: Option<f64>,
    desk: Vec<Record>,
    binding: Binding,
    is_filtered: bool,
}

impl Inputs {
    fn new() -> Self {
        let mut student = ada_and_bob().submissions.remove(0);
        student.origin.submitted_at = "2025-03-04T12:00".parse().ok();
        Self {
            student,
            decision: "",
            sheet_mark: Some(4.0),
            desk: Vec::new(),
            binding: Binding::having_seen("first"),
            is_filtered: false,
        }
    }

    fn in_review(causes: &[Cause]) -> Self {
        let mut inputs = Self::new();
        let reasons = causes.iter().map(|&cause| (cause, cause.to_string()));
        inputs.student.propose(reasons.collect(), None);
        inputs
    }

    fn decided(mut self, decision: &'static str) -> Self {
        self.decision = decision;
        self
    }

    fn at_desk(mut self, says: Value) -> Self {
        let id = self.desk.len().to_string();
        let record = json!({ "id": id, "student": "11", "work": "first", "says": says });
        self.desk.push(serde_json::from_value(record).unwrap());
        self
    }

    fn two_days_late(mut self) -> Self {
        self.student.origin.submitted_at = "2025-03-06T00:00".parse().ok();
        self
    }

    fn settle(&self) -> Result<Grade> {
        let Settings { manual, deadline } = toml::from_str(SETTINGS).unwrap();
        let clocks = SheetClock::all_of(&[], deadline.as_ref().unwrap());
        let inputs = StudentInputs {
            is_filtered: self.is_filtered,
            rubric: &Rubric::new(&manual, &Journal::default()),
            scheme: &MarkingScheme {
                max_score: MAX_SCORE,
                manual,
                deadline,
                course: None,
            },
            allowances: &Default::default(),
            records: &StudentRecords {
                decision: Some(toml::from_str(self.decision).unwrap()),
                sheet_marks: vec![self.sheet_mark.map(Points)],
                sheet_comments: Vec::new(),
                desk: &self.desk,
                binding: self.binding.clone(),
            },
            lms: &LmsRecords {
                source: &lms::PLAIN_FOLDER,
                rows: None,
                clocks: &clocks,
                member_extensions: Vec::new(),
            },
        };
        grade_student(self.student.clone(), &inputs)
    }

    fn grade(&self) -> Option<f64> {
        let mark = self.settle().unwrap().student.mark.unwrap();
        mark.grade.map(|grade| grade.0)
    }

    fn remarks(&self) -> String {
        self.settle().unwrap().remarks.join("\n")
    }
}

fn settled(cause: &str, score: Option<f64>) -> Value {
    json!({ "review": { "cause": cause, "also": [], "score": score } })
}

#[test]
fn a_grade_is_the_score_and_the_marks_less_the_penalty() {
    assert_eq!(Inputs::new().grade(), Some(16.5));
    let late = || Inputs::new().two_days_late();
    assert_eq!(late().grade(), Some(12.5));
    assert_eq!(late().decided("extension = 1").grade(), Some(14.5));
    assert_eq!(late().decided("days_late = 0").grade(), Some(16.5));
    assert_eq!(late().decided("days_late = 99").grade(), Some(0.0));
}

#[test]
fn a_set_score_bears_the_penalty_and_a_set_grade_does_not() {
    let late = || Inputs::new().two_days_late();
    assert_eq!(late().decided("score = 10").grade(), Some(10.0));
    assert_eq!(late().decided("grade = 19").grade(), Some(19.0));
    for too_much in ["score = 16", "grade = 21"] {
        let error = late().decided(too_much).settle().err().unwrap();
        assert_says(&error.to_string(), "above its maximum");
    }
}

#[test]
fn there_is_no_grade_while_anything_is_open() {
    let mut unmarked = Inputs::new();
    unmarked.sheet_mark = None;
    let mut undated = Inputs::new();
    undated.student.origin.submitted_at = None;
    assert_says(&undated.remarks(), "set days_late");
    let mut filtered = Inputs::new().decided("grade = 19");
    filtered.is_filtered = true;
    let in_review = Inputs::in_review(&[Cause::Build]);
    for inputs in [unmarked, undated, filtered, in_review] {
        assert_eq!(inputs.grade(), None);
    }
}

#[test]
fn the_file_and_the_desk_can_each_accept_a_part_of_a_review() {
    let review = || Inputs::in_review(&[Cause::Build, Cause::Denied]);
    let half = || review().decided("accept = 'build'");
    let open = half().settle().unwrap().student.review_causes();
    assert_eq!(open, [Cause::Denied]);
    assert_eq!(half().at_desk(settled("denied", None)).grade(), Some(16.5));
    assert_eq!(review().at_desk(settled("denied", None)).grade(), None);
}

#[test]
fn the_file_settles_a_review_before_the_desk_does() {
    let scored = || Inputs::in_review(&[Cause::Build]).at_desk(settled("build", Some(3.0)));
    assert_eq!(scored().grade(), Some(7.0));
    for (decision, grade) in [("score = 10", 14.0), ("accept = 'build'", 16.5)] {
        let inputs = scored().decided(decision);
        assert_eq!(inputs.grade(), Some(grade));
        assert_says(&inputs.remarks(), "A score from the desk has no effect");
    }
}

#[test]
fn a_score_from_the_desk_must_be_possible() {
    for score in [-1.0, 15.5] {
        let inputs = Inputs::in_review(&[Cause::Build]).at_desk(settled("build", Some(score)));
        assert_eq!(inputs.grade(), None);
    }
}

#[test]
fn new_work_proposes_what_was_decided_for_the_old() {
    let mut inputs = Inputs::new()
        .decided("score = 10")
        .at_desk(json!({ "comment": { "text": "Good" } }));
    inputs.student.upload_digest = Some("second".to_owned());
    let grade = inputs.settle().unwrap();
    assert_eq!(grade.student.review_cause, Some(Cause::NewWork));
    assert_eq!(grade.student.proposal.unwrap().score, Points(10.0));
    assert_says(&grade.student.staff_notes[0], "the new work scores 12.5");
    assert_eq!(grade.student.mark.unwrap().comments, []);
    assert_eq!(
        grade.details.outdated_keys,
        ["score 10", "mark 4 for Report", "desk 0"]
    );

    // Storing the binding confirms nothing. Only the staff do.
    inputs.binding = grade.binding;
    assert_eq!(inputs.grade(), None);
    let confirmed = inputs.decided("score = 10\naccept = 'new-work'");
    assert_eq!(confirmed.grade(), Some(14.0));
}
