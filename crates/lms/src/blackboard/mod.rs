//! Blackboard. It takes no feedback files, so the feedback goes into the gradebook's comments.

mod download;
mod sheet;

use crate::Lms;
use crate::download::{Download, Layout};

pub(crate) static LMS: Lms = Lms {
    id: "blackboard",
    name: "Blackboard",
    download: Download {
        is_own_name: Some(download::is_own_name),
        ..Download::new(Layout::Names(download::claims))
    },
    sheet: Some(&sheet::Gradebook),
    feedback: None,
    api: None,
};
