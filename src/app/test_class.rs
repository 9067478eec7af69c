//! Small reports for the unit tests.

use model::{Points, Protection, REPORT_SCHEMA, Report, ReportKind, Status, SubmissionReport};

/// A student with this score out of 10, whose name is their id.
pub fn student(id: &str, score: f64) -> SubmissionReport {
    SubmissionReport {
        id: id.to_owned(),
        name: id.to_owned(),
        status: Status::Graded,
        score: Some(Points(score)),
        max_score: Points(10.0),
        upload_digest: Some(format!("work of {id}")),
        ..SubmissionReport::default()
    }
}

pub fn class_of(students: impl IntoIterator<Item = SubmissionReport>) -> Report {
    Report {
        schema: REPORT_SCHEMA,
        kind: ReportKind::Class,
        title: String::new(),
        protection: Protection::OFF,
        filter: Vec::new(),
        shard: None,
        lms: None,
        notes: Vec::new(),
        cases: Vec::new(),
        submissions: students.into_iter().collect(),
    }
}
