//! Moodle.

mod api;
mod columns;
mod download;
mod matching;
mod sheet;
mod status;

use model::SubmissionReport;

use crate::download::{Download, Layout, SubmissionTimes};
use crate::feedback::plain_name;
use crate::{FeedbackFile, FeedbackFormat, FeedbackZip, Lms, is_number};

pub(crate) static LMS: Lms = Lms {
    id: "moodle",
    name: "Moodle",
    download: Download {
        times: SubmissionTimes::InWorksheet,
        is_own_name: Some(download::is_own_name),
        groups_share_ids: true,
        ..Download::new(Layout::Names(download::claims))
    },
    sheet: Some(&sheet::GradingWorksheet),
    feedback: Some(FeedbackZip {
        name: "moodle-feedback.zip",
        file_for: feedback_file,
        why_left_out: "Moodle needs a number that is theirs alone, which only --worksheet can show",
    }),
    api: Some(api::API),
};

/// Moodle splits the folder's name at `_` and reads the number. Releases before 4.1 need the last
/// `_`.
fn feedback_file(student: &SubmissionReport) -> Option<FeedbackFile> {
    if !is_number(&student.id) || student.origin.has_ambiguous_id {
        return None;
    }
    let (name, id) = (plain_name(student), &student.id);
    Some(FeedbackFile {
        path: format!("{name}_{id}_assignsubmission_file_/feedback.html"),
        format: FeedbackFormat::Page,
    })
}
