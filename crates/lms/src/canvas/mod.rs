//! Canvas.

mod api;
mod download;
mod groups;
mod renaming;
mod sheet;

use model::SubmissionReport;

use crate::download::{Download, Layout, Renaming, SubmissionTimes};
use crate::feedback::plain_name;
use crate::{FeedbackFile, FeedbackFormat, FeedbackZip, Lms, is_number};

pub(crate) static LMS: Lms = Lms {
    id: "canvas",
    name: "Canvas",
    download: Download {
        times: SubmissionTimes::LateFlagOnly,
        has_vague_names: true,
        renaming: Some(Renaming {
            may_be_renamed: renaming::has_suffix,
            original_name: renaming::original_name,
        }),
        ..Download::new(Layout::Names(download::claims))
    },
    sheet: Some(&sheet::Gradebook),
    feedback: Some(FeedbackZip {
        name: "canvas-feedback.zip",
        file_for: feedback_file,
        why_left_out: "Canvas takes feedback only in place of a source or an archive that a named student uploaded",
    }),
    api: Some(api::API),
};

/// Canvas takes the first two numbers for the user and one of their files, and gives the feedback
/// that file's name. So the feedback must open as that kind of file does.
fn feedback_file(student: &SubmissionReport) -> Option<FeedbackFile> {
    let attachment = student.origin.attachment.as_ref()?;
    if !is_number(&student.id) {
        return None;
    }
    let (ending, format) = if attachment.is_archive {
        ("zip", FeedbackFormat::PackedPage)
    } else {
        ("txt", FeedbackFormat::Text)
    };
    let name = plain_name(student).replace(' ', "");
    // Canvas would take a name of digits for the user's id.
    let name = if is_number(&name) { "group" } else { &name };
    Some(FeedbackFile {
        path: format!("{name}_{}_{}_feedback.{ending}", student.id, attachment.id),
        format,
    })
}
