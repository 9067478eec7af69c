//! Whom Moodle's upload of feedback files reaches, and under which name.

use super::{FEEDBACK, MOODLE_ZIP};
use crate::model::{Lms, Report, Status, SubmissionReport};

pub fn has_moodle_zip(report: &Report) -> bool {
    report.lms == Some(Lms::Moodle) && report.filter.is_empty() && report.shard.is_none()
}

/// Moodle's default group has none.
pub fn has_number(student: &SubmissionReport) -> bool {
    !student.id.is_empty() && student.id.bytes().all(|byte| byte.is_ascii_digit())
}

/// Names the students whom Moodle's upload cannot reach.
pub fn left_out_note(report: &Report) -> Option<String> {
    let students = report.submissions.iter();
    let left_out: Vec<String> = students
        .filter(|it| has_moodle_zip(report) && it.status != Status::Missing && !has_number(it))
        .map(SubmissionReport::who)
        .collect();
    (!left_out.is_empty()).then(|| {
        format!(
            "{MOODLE_ZIP} leaves out {}, for want of a Moodle participant number; upload their pages from {FEEDBACK}/ by hand",
            left_out.join(", ")
        )
    })
}

/// Moodle splits the folder's name at `_` and reads the number. Releases before 4.1 need the last `_`.
pub fn moodle_path(student: &SubmissionReport) -> String {
    let words = student.name.split(|c: char| !c.is_alphanumeric());
    let words: Vec<&str> = words.filter(|word| !word.is_empty()).collect();
    let name = words.join(" ");
    let name = match name[..name.floor_char_boundary(100)].trim_end() {
        "" => "Participant",
        name => name,
    };
    format!("{name}_{}_assignsubmission_file_/feedback.html", student.id)
}
