//! A class at a glance. Students are positions in `ReportView::submissions`.

use std::cmp::Reverse;

use lms::FeedbackZip;
use model::text::plural;
use model::{FormatMistake, LossCause, Status};

use super::groups::{group_by, select, sharing};
use super::{CaseRate, Mistake, ReportView, ReviewGroup, ScoreSummary, SubmissionView};
use crate::report::names::FEEDBACK;

const RELEASED: &str =
    "The feedback shows the hidden cases. Any later call without `--show-hidden` hides them again.";

pub(crate) struct ClassView<'a> {
    pub students: &'a [SubmissionView<'a>],
    pub reviews: Vec<ReviewGroup<'a>>,
    /// Those with a zero, and those who lost points only to the form of their output.
    pub losses: Vec<Losses>,
    /// Those with a blank manual mark, and those who handed nothing in.
    pub without_grade: Vec<StudentGroup>,
    pub identical_sources: Vec<Vec<usize>>,
    /// Those whose files a fallback has changed.
    pub edited: Vec<usize>,
    pub scores: Option<ScoreSummary>,
    pub cases: Vec<CaseRate<'a>>,
    pub notes: Vec<String>,
}

/// Students who lost points in one way, by cause.
pub(crate) struct Losses {
    pub heading: String,
    /// The largest group first.
    pub groups: Vec<StudentGroup>,
}

pub(crate) struct StudentGroup {
    /// How many they are and what they have in common, such as `3 did not compile`.
    pub heading: String,
    pub students: Vec<usize>,
}

impl<'a> ClassView<'a> {
    pub(crate) fn new(view: &'a ReportView<'a>) -> Self {
        let students = &view.submissions[..];
        let cases = view.cases.iter().enumerate();
        let cases = cases.map(|(index, case)| CaseRate::new(index, case, students));
        let mut notes = view.notes.to_vec();
        if view.cases.iter().any(|case| case.released) {
            notes.push(RELEASED.to_owned());
        }
        notes.extend(FeedbackZip::left_out_note(view.report, FEEDBACK));
        Self {
            students,
            reviews: ReviewGroup::all(students),
            losses: losses(students),
            without_grade: without_grade(students),
            identical_sources: sharing(students, |it| it.submission.source_digest.as_deref()),
            edited: select(students, |student| !student.edits.is_empty()),
            scores: ScoreSummary::of(students),
            cases: cases.collect(),
            notes,
        }
    }

    fn count(&self, status: Status) -> usize {
        let students = self.students.iter();
        students.filter(|student| student.status == status).count()
    }

    /// `30 students: 27 graded, 2 to review, 1 missing`.
    pub(crate) fn headcount(&self) -> String {
        format!(
            "{}: {} graded, {} to review, {} missing",
            plural(self.students.len(), "student"),
            self.count(Status::Graded),
            self.count(Status::Review),
            self.count(Status::Missing),
        )
    }

    /// `2 students to review`.
    pub(crate) fn reviews_heading(&self) -> String {
        let students = plural(self.count(Status::Review), "student");
        format!("{students} to review")
    }

    /// The cases that somebody's program failed, the most failed first.
    pub(crate) fn most_failed_cases(&self) -> Vec<&CaseRate<'a>> {
        let mut failed: Vec<_> = self.cases.iter().filter(|case| case.failed > 0).collect();
        failed.sort_by_key(|case| Reverse(case.failed));
        failed
    }

    /// The commonest first.
    pub(crate) fn mistakes(&self) -> Vec<Mistake<'a>> {
        Mistake::all(self.students)
    }
}

fn losses(students: &[SubmissionView]) -> Vec<Losses> {
    let zeros = group_by(students, |student| {
        student.submission.zero(student.all_cases)
    });
    let slips = group_by(students, formatting_mistake);
    let sections = [
        Losses::new(zeros, "with a zero"),
        Losses::new(slips, "who lost points only to the form of their output"),
    ];
    sections.into_iter().flatten().collect()
}

/// The one mistake of form to which a student with some points has lost the rest.
fn formatting_mistake(student: &SubmissionView) -> Option<LossCause> {
    let cases = student.all_cases;
    if student.score.is_none() || student.submission.zero(cases).is_some() {
        return None;
    }
    match student.submission.costliest_failure(cases)? {
        LossCause::FormatMistake(slip) if slip != FormatMistake::NoOutput => {
            Some(LossCause::FormatMistake(slip))
        }
        _ => None,
    }
}

impl Losses {
    fn new(by_cause: Vec<(LossCause, Vec<usize>)>, description: &str) -> Option<Self> {
        let mut count = 0;
        let mut groups = Vec::new();
        for (cause, students) in by_cause {
            count += students.len();
            let heading = format!("{} {}", students.len(), cause.what_they_did());
            groups.push(StudentGroup { heading, students });
        }
        let heading = format!("{} {description}", plural(count, "student"));
        (count > 0).then_some(Self { heading, groups })
    }
}

fn without_grade(students: &[SubmissionView]) -> Vec<StudentGroup> {
    let unmarked = select(students, |student| student.has_blank_mark());
    let missing = select(students, |student| student.status == Status::Missing);
    let mut groups = Vec::new();
    for (students, description) in [
        (
            unmarked,
            "with a mark still to give (`autograde mark`, or marks.csv), and so no final grade yet",
        ),
        (missing, "with nothing handed in"),
    ] {
        if !students.is_empty() {
            let heading = format!("{} {description}", plural(students.len(), "student"));
            groups.push(StudentGroup { heading, students });
        }
    }
    groups
}
