//! Whom Moodle's upload of feedback files reaches, and under which name.

use super::{FEEDBACK, MOODLE_ZIP};
use crate::model::{Lms, Report, Status, SubmissionReport};

fn is_whole_moodle_class(report: &Report) -> bool {
    report.lms == Some(Lms::Moodle) && report.filter.is_empty() && report.shard.is_none()
}

pub fn has_moodle_zip(report: &Report) -> bool {
    is_whole_moodle_class(report) && handed_in(report).any(has_number)
}

fn handed_in(report: &Report) -> impl Iterator<Item = &SubmissionReport> {
    (report.submissions.iter()).filter(|it| it.status != Status::Missing)
}

/// Whether the id is a participant's number. For a group no number is safe: some releases of
/// Moodle read it as a participant's and others as a group's, and a download does not say which.
pub fn has_number(student: &SubmissionReport) -> bool {
    let is_number = !student.id.is_empty() && student.id.bytes().all(|byte| byte.is_ascii_digit());
    is_number && !student.origin.is_group
}

/// Names the students whom Moodle's upload cannot reach.
pub fn left_out_note(report: &Report) -> Option<String> {
    let left_out: Vec<String> = handed_in(report)
        .filter(|it| is_whole_moodle_class(report) && !has_number(it))
        .map(SubmissionReport::who)
        .collect();
    let start = match has_moodle_zip(report) {
        _ if left_out.is_empty() => return None,
        true => format!("{MOODLE_ZIP} leaves out {}", left_out.join(", ")),
        false => format!("There is no {MOODLE_ZIP}"),
    };
    Some(format!(
        "{start}, as a group has no participant number and Moodle could give its page to somebody else; upload the pages from {FEEDBACK}/ by hand"
    ))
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
