//! All that autograde knows about each learning management system (LMS).
//!
//! An [`Lms`] describes one system in three parts:
//!
//! | Part | Says | Used by |
//! |---|---|---|
//! | [`Download`] | Whose each file in the download of a class is | `engine::intake` |
//! | `SheetFormat` | How to read and fill in the sheet of grades | [`Worksheet`] |
//! | [`FeedbackZip`] | How to name the feedback files for upload | `grades::report` |
//!
//! The descriptions are private, so other crates cannot ask "is this Moodle?". They get an [`Lms`]
//! from a download or a report, and ask it what it can do.
//!
//! # Adding an LMS
//!
//! Write a module with a description, declare it below, and add the description to [`ALL`].
//! Suppose that the download has a file or folder like `toy~4711~Ada Example~main.c` for each
//! upload. This is the whole of `toy.rs`:
//!
//! ```ignore
//! use crate::Lms;
//! use crate::download::{Claim, Download, Entry, Layout, Role};
//!
//! pub(crate) static LMS: Lms = Lms {
//!     id: "toy",
//!     name: "Toy",
//!     download: Download::new(Layout::Names(claims)),
//!     sheet: None,
//!     feedback: None,
//! };
//!
//! fn claims(entries: &[&dyn Entry]) -> Vec<Option<Claim>> {
//!     entries.iter().map(|entry| claim(entry.name())).collect()
//! }
//!
//! fn claim(entry_name: &str) -> Option<Claim> {
//!     let (id, rest) = entry_name.strip_prefix("toy~")?.split_once('~')?;
//!     let (name, file) = rest.split_once('~')?;
//!     Some(Claim::new(id, name, Role::Work(file.to_owned())))
//! }
//! ```
//!
//! Now `autograde grade` reads that download, and `report.json` says `"lms": "toy"`. The other two
//! parts are optional:
//!
//! - For `--worksheet`, implement the two required methods of `SheetFormat`, which is in
//!   `worksheet/format.rs`, and set `sheet`. `brightspace/sheet.rs` is a short example.
//! - For a zip of feedback, set `feedback`, as `brightspace/mod.rs` does.
//!
//! If the LMS has a quirk that no part can express, add a field to [`Download`] or a method to
//! `SheetFormat`, with a default that leaves the others as they are.

mod blackboard;
mod brightspace;
mod canvas;
mod dates;
pub mod download;
mod feedback;
mod gradescope;
mod moodle;
pub mod table;
mod worksheet;

use std::fmt;

use model::{LmsId, Report};

use self::download::{Download, Layout};
pub use self::feedback::{FeedbackFile, FeedbackFormat, FeedbackZip};
pub(crate) use self::worksheet::Punctuality;
use self::worksheet::SheetFormat;
pub use self::worksheet::{Enrolment, SheetOptions, Worksheet};

/// Every LMS. Where a download or a sheet fits several, the first counts.
pub static ALL: &[&Lms] = &[
    &moodle::LMS,
    &blackboard::LMS,
    &brightspace::LMS,
    &canvas::LMS,
    &gradescope::LMS,
];

/// Takes the place of an LMS for a class that is a plain folder with one entry per student.
pub static PLAIN_FOLDER: Lms = Lms {
    id: "folder",
    name: "a plain folder",
    download: Download::new(Layout::Plain),
    sheet: None,
    feedback: None,
};

/// The description of one LMS.
pub struct Lms {
    /// The value of `lms` in `report.json`, so it never changes.
    id: &'static str,
    /// For messages.
    pub name: &'static str,
    pub download: Download,
    sheet: Option<&'static dyn SheetFormat>,
    feedback: Option<FeedbackZip>,
}

impl Lms {
    /// Where the report's class came from. Work that is from no known LMS is a plain folder.
    pub fn of(report: &Report) -> &'static Self {
        let id = report.lms.as_ref().map(LmsId::as_str);
        let known = ALL.iter().copied().find(|lms| Some(lms.id) == id);
        known.unwrap_or(&PLAIN_FOLDER)
    }

    pub fn id(&self) -> LmsId {
        LmsId::new(self.id)
    }

    pub fn is_plain_folder(&self) -> bool {
        *self == PLAIN_FOLDER
    }

    /// Whether any id in its download may be a group's as well as a student's, because
    /// `worksheet` is not there to tell them apart.
    pub fn ids_are_ambiguous(&self, worksheet: Option<&Worksheet>) -> bool {
        self.download.groups_share_ids && worksheet.is_none_or(|sheet| sheet.lms() != self)
    }
}

impl PartialEq for Lms {
    fn eq(&self, other: &Self) -> bool {
        self.id == other.id
    }
}

impl fmt::Debug for Lms {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(self.id)
    }
}

/// Whether the text is one or more ASCII digits.
fn is_number(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;

    #[test]
    fn ids_are_unique_and_stay_as_reports_have_them() {
        let all = ALL.iter().copied().chain([&PLAIN_FOLDER]);
        let ids: HashSet<_> = all.map(|lms| serde_json::json!(lms.id())).collect();
        assert_eq!(ids.len(), ALL.len() + 1);
        for stored in "moodle canvas blackboard brightspace gradescope folder".split(' ') {
            assert!(ids.contains(&stored.into()), "{stored}");
        }
    }
}
