//! Brightspace.

mod download;
mod sheet;

use model::SubmissionReport;

use crate::download::{Download, Layout};
use crate::{FeedbackFile, FeedbackFormat, FeedbackZip, Lms};

pub(crate) static LMS: Lms = Lms {
    id: "brightspace",
    name: "Brightspace",
    download: Download {
        id_in_class: Some(download::id_in_class),
        is_own_name: Some(download::is_own_name),
        has_private_ids: true,
        ..Download::new(Layout::Names(download::claims))
    },
    sheet: Some(&sheet::Gradebook),
    feedback: Some(FeedbackZip {
        name: "brightspace-feedback.zip",
        file_for: feedback_file,
        why_left_out: "Brightspace takes feedback only for work in its download",
    }),
    api: None,
};

fn feedback_file(student: &SubmissionReport) -> Option<FeedbackFile> {
    let folder = student.origin.folder.as_ref()?;
    Some(FeedbackFile {
        path: format!("{folder}/feedback.html"),
        format: FeedbackFormat::Page,
    })
}
