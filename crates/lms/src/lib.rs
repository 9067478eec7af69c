//! All that autograde knows about each learning management system (LMS).
//!
//! An [`Lms`] describes one system in four parts:
//!
//! | Part | Says | Used by |
//! |---|---|---|
//! | [`Download`] | Whose each file in the download of a class is | `engine::intake` |
//! | `SheetFormat` | How to read and fill in the sheet of grades | [`Worksheet`] |
//! | [`FeedbackZip`] | How to name the feedback files for upload | `grades::report` |
//! | `Api` | How to call its web API | [`api`], for `pull` and `push` |
//!
//! The descriptions are private, so other crates cannot ask "is this Moodle?". They get an [`Lms`]
//! from a download or a report, and ask it what it can do.
//!
//! # Adding an LMS
//!
//! Write a module with a description, declare it below, and add the description to [`ALL`].
//! Suppose that the download has a file like `toy~4711~Ada Example~main.c` for each upload, and
//! that the sheet has the columns `toy_id`, `name` and `grade`. This is the whole of `toy.rs`:
//!
//! ```ignore
//! use anyhow::{Context, Result};
//!
//! use crate::Lms;
//! use crate::download::{Claim, Download, Entry, Layout, Role};
//! use crate::table::{Row, Table};
//! use crate::worksheet::{Enrolment, SheetContents, SheetFormat};
//!
//! pub(crate) static LMS: Lms = Lms {
//!     id: "toy",
//!     name: "Toy",
//!     download: Download::new(Layout::Names(claims)),
//!     sheet: Some(&Gradebook),
//!     feedback: None,
//!     api: None,
//! };
//!
//! fn claims(entries: &[&dyn Entry]) -> Vec<Option<Claim>> {
//!     entries.iter().map(|entry| claim(entry.name())).collect()
//! }
//!
//! fn claim(entry_name: &str) -> Option<Claim> {
//!     let (id, rest) = entry_name.strip_prefix("toy~")?.split_once('~')?;
//!     let (name, file) = rest.split_once('~')?;
//!     // For a folder with all of a student's uploads, the file's name is empty.
//!     Some(Claim::new(id, name, Role::Work(file.to_owned())))
//! }
//!
//! #[derive(Debug)]
//! struct Gradebook;
//!
//! impl SheetFormat for Gradebook {
//!     fn is_header(&self, row: &Row, _next: Option<&Row>) -> bool {
//!         row.column("toy_id").is_some()
//!     }
//!
//!     fn read(&self, table: &Table, chosen: Option<&str>) -> Result<SheetContents> {
//!         let column = |heading: &str| {
//!             let found = table.header.column(heading);
//!             found.with_context(|| format!("no column is headed {heading:?}"))
//!         };
//!         let (id, name) = (column("toy_id")?, column("name")?);
//!         let rows = table.rows.iter().enumerate();
//!         let students = rows.filter(|(_, row)| !row.cell(id).is_empty());
//!         let enrolments = students.map(|(index, row)| Enrolment {
//!             row: index,
//!             // The row belongs to the student whose `Claim` has this id.
//!             id: row.cell(id).to_owned(),
//!             name: row.cell(name).to_owned(),
//!             ..Enrolment::default()
//!         });
//!         Ok(SheetContents::new(column(chosen.unwrap_or("grade"))?, enrolments.collect()))
//!     }
//! }
//! ```
//!
//! To try it, put two such files in `class/`, in a copy of an example, and run
//! `autograde grade class --worksheet sheet.csv`. Then `report.json` says `"lms": "toy"`. If it
//! says `"folder"`, fewer than half of the entries were claimed. Set `is_own_name` in [`Download`]
//! to have such a class refused instead. For a zip of feedback, set `feedback`, as
//! `brightspace/mod.rs` does. For `pull` and `push`, set `api` and implement `api::Client`, as
//! `canvas/api/` does, and give `tests/cli/lms_api/` a mock of the server.
//!
//! If the LMS has a quirk that no part can express, add a field to [`Download`] or a method to
//! `SheetFormat`, with a default that leaves the others as they are. Last, name the LMS in
//! `README.md`, `docs/guides/lms.md`, `docs/reference/uploads.md` and `docs/reference/reports.md`.

pub mod api;
mod blackboard;
mod brightspace;
mod canvas;
mod dates;
pub mod download;
mod feedback;
mod gradescope;
mod moodle;
pub mod pulled;
pub mod roster;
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
    &pulled::LMS,
];

/// Takes the place of an LMS for a class that is a plain folder with one entry per student.
pub static PLAIN_FOLDER: Lms = Lms {
    id: "folder",
    name: "a plain folder",
    download: Download::new(Layout::Plain),
    sheet: None,
    feedback: None,
    api: None,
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
    api: Option<api::Api>,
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

    /// Whether its download names everybody who worked on a submission, unless they are anonymous.
    pub fn lists_members(&self) -> bool {
        matches!(self.download.layout, Layout::Manifest(_))
    }

    /// Whether its ids are the same in every assignment, so that a roster may have them.
    pub fn has_lasting_ids(&self) -> bool {
        !self.download.groups_share_ids && !self.download.has_private_ids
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
