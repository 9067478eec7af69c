//! The folder into which `autograde pull` puts a class. It is the same for every LMS.
//!
//! The files of an attempt lie in `ID/NUMBER/`, and [`MANIFEST`] says whose they are.

use jiff::Timestamp;
use model::Member;
use serde::{Deserialize, Serialize};

use crate::Lms;
use crate::download::{Download, Layout, Listing, Manifest};

/// In the assignment's folder.
pub const FOLDER: &str = "pulled";
pub const MANIFEST: &str = "pulled.json";

/// A pulled class has neither a sheet nor a zip of feedback, as `push` sends its grades.
pub(crate) static LMS: Lms = Lms {
    id: "pulled",
    name: "the LMS",
    download: Download::new(Layout::Manifest(Manifest {
        file_name: MANIFEST,
        is_submission: |_| true,
        parse: |json| Ok(Listing::Pulled(serde_json::from_str(json)?)),
    })),
    sheet: None,
    feedback: None,
    api: None,
};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct PulledClass {
    /// The assignment's due date in the LMS, without any extension or override.
    pub due: Option<Timestamp>,
    /// One for each student or group, with those who have handed in nothing.
    pub submissions: Vec<PulledSubmission>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct PulledSubmission {
    /// The id in the reports, and the name of its folder. It is the same in every pull.
    pub id: String,
    pub name: String,
    /// Those whose work it is. It is empty under blind marking.
    pub members: Vec<Member>,
    /// The oldest first. Each is whole, and takes no file from an earlier one.
    pub attempts: Vec<PulledAttempt>,
    /// The due date that an extension or an override gives it.
    pub own_due: Option<Timestamp>,
    /// What the staff should know, such as that it is still a draft.
    pub remarks: Vec<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct PulledAttempt {
    /// From 1.
    pub number: u32,
    pub at: Option<Timestamp>,
    /// What was typed into the LMS and is not graded, in words such as "online text".
    pub typed: Vec<String>,
}
