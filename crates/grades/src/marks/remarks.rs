//! What the TA should know about some of the students.

use std::collections::BTreeMap;

use model::SubmissionReport;
use model::text::plural;

/// Notes for the TA, each with the students that it is about.
#[derive(Default)]
pub(super) struct Remarks(BTreeMap<String, Vec<String>>);

impl Remarks {
    pub fn add(&mut self, remark: impl Into<String>, student: &SubmissionReport) {
        self.0.entry(remark.into()).or_default().push(student.who());
    }

    pub fn into_notes(self) -> impl Iterator<Item = String> {
        self.0.into_iter().map(|(remark, students)| {
            format!(
                "{remark} ({}): {}",
                plural(students.len(), "student"),
                students.join(", ")
            )
        })
    }
}
