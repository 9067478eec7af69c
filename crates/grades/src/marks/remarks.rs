//! What the TA should know about some of the students.

use std::collections::BTreeMap;

use model::SubmissionReport;
use model::text::plural;

/// Collects remarks on single students, so that each is said once for all whom it is about.
#[derive(Default)]
pub(super) struct Remarks {
    students_by_remark: BTreeMap<String, Vec<String>>,
}

impl Remarks {
    pub fn add(&mut self, remark: impl Into<String>, student: &SubmissionReport) {
        let students = self.students_by_remark.entry(remark.into()).or_default();
        students.push(student.who());
    }

    pub fn into_notes(self) -> Vec<String> {
        let mut notes = Vec::new();
        for (remark, students) in self.students_by_remark {
            let count = plural(students.len(), "student");
            notes.push(format!("{remark} ({count}): {}", students.join(", ")));
        }
        notes
    }
}
