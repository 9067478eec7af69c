//! How an LMS lays out the download of a class.
//!
//! Nothing here opens a folder or an archive. `engine::intake` lists the entries, and asks the
//! LMS what they mean.

use std::collections::HashMap;

use anyhow::Result;
use jiff::Timestamp;
use jiff::civil::DateTime;
use model::{Member, Origin};

use crate::pulled::PulledClass;
use crate::{ALL, Lms};

/// The part of an [`Lms`] that describes its download.
pub struct Download {
    pub layout: Layout,
    pub times: SubmissionTimes,
    /// Ordinary files, such as `random_100_200_a.in`, may have names of the same shape. So this
    /// LMS is tried last, and a few such names are not enough to recognise it.
    pub has_vague_names: bool,
    /// Set if the LMS renames a file that is uploaded a second time.
    pub renaming: Option<Renaming>,
    /// Set if it takes a whole class to tell which part of a name is the student's id.
    pub id_in_class: Option<IdInClass>,
    /// Whether a name is surely this LMS's, in whatever language or release. A class with such
    /// names that `layout` cannot read is refused, rather than graded as a plain folder.
    pub(crate) is_own_name: Option<fn(&str) -> bool>,
    /// Groups are numbered apart from students, so a group and a student may have the same id.
    pub(crate) groups_share_ids: bool,
    /// The ids are internal numbers that no sheet has.
    pub(crate) has_private_ids: bool,
}

impl Download {
    /// A download with no quirks.
    pub(crate) const fn new(layout: Layout) -> Self {
        Self {
            layout,
            times: SubmissionTimes::InDownload,
            has_vague_names: false,
            renaming: None,
            id_in_class: None,
            is_own_name: None,
            groups_share_ids: false,
            has_private_ids: false,
        }
    }
}

/// What says whose each entry of a download is.
pub enum Layout {
    /// The entries' names do. The function returns one item per entry: `None` for an entry that
    /// this LMS would not have named so. It gets all entries at once, because one name alone can
    /// often be read in several ways.
    Names(fn(&[&dyn Entry]) -> Vec<Option<Claim>>),
    /// A file beside the entries does.
    Manifest(Manifest),
    /// Each entry is a student, and is named after them.
    Plain,
}

/// Where the LMS tells when work came in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SubmissionTimes {
    /// In the download, if at all.
    InDownload,
    /// Only in the worksheet, which is downloaded separately and so may be older or newer.
    InWorksheet,
    /// Nowhere, but the download flags late work. Work with no flag is on time.
    LateFlagOnly,
}

/// A file or folder at the top of a download.
pub trait Entry {
    fn name(&self) -> &str;

    /// The start of its content, if it is a file that can be read.
    fn head(&self, max_bytes: u64) -> Option<Vec<u8>>;
}

/// What the name of one entry says.
#[derive(Clone, Debug)]
pub struct Claim {
    /// Entries with the same key are one student's. It is the id, unless ids may repeat.
    pub key: String,
    pub id: String,
    pub name: String,
    pub role: Role,
    pub time: AttemptTime,
    pub flagged_late: bool,
    /// Another identifier that a sheet or a TA may know the student by.
    pub alias: Option<String>,
    /// The group, if this may be a member's copy of a group's work.
    pub group: Option<String>,
    /// The LMS's id for the file, if it takes feedback in place of an uploaded file.
    pub attachment_id: Option<String>,
    /// The LMS's name for the attempt, if it takes feedback in a folder of that name.
    pub feedback_folder: Option<String>,
}

impl Claim {
    pub(crate) fn new(id: &str, name: &str, role: Role) -> Self {
        Self {
            key: id.to_owned(),
            id: id.to_owned(),
            name: name.to_owned(),
            role,
            time: AttemptTime::default(),
            flagged_late: false,
            alias: None,
            group: None,
            attachment_id: None,
            feedback_folder: None,
        }
    }
}

/// What an entry holds.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Role {
    /// An upload, with the name that the student gave it. That is empty for a folder of uploads.
    Work(String),
    /// Something that was typed into the LMS, described in words such as "online text".
    Typed(&'static str),
    /// The LMS's own record of an attempt.
    Receipt,
}

/// When an attempt came in. The default suits an LMS that hands out only the latest attempt.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct AttemptTime {
    /// Empty if the time is unreadable. It has two items if the day or the month could be first.
    pub meanings: Vec<DateTime>,
    pub written: String,
}

impl AttemptTime {
    /// The time, if it can be read in only one way.
    pub fn certain(&self) -> Option<DateTime> {
        match self.meanings[..] {
            [time] => Some(time),
            _ => None,
        }
    }
}

/// A file in the download that lists whose each entry is.
pub struct Manifest {
    pub file_name: &'static str,
    /// Whether an entry is named like a submission.
    pub is_submission: fn(&str) -> bool,
    /// Parses the file's text.
    pub parse: fn(&str) -> Result<Listing>,
}

/// What a [`Manifest`] says.
pub enum Listing {
    /// The keys are the names of the entries.
    ByEntry(HashMap<String, ListedSubmission>),
    Pulled(PulledClass),
}

/// What a [`Manifest`] says of one entry.
#[derive(Debug)]
pub struct ListedSubmission {
    /// Those who handed it in. The first id among them becomes the submission's.
    pub members: Vec<Member>,
    pub received: Option<Timestamp>,
}

/// How to undo an LMS's renaming of uploaded files.
pub struct Renaming {
    /// A quick test, which saves reading the student's sources if no file passes it.
    pub may_be_renamed: fn(&str) -> bool,
    /// The name that the student gave to the file, if that is a different one.
    pub original_name: fn(&str, &dyn References) -> Option<String>,
}

/// Which file names the assignment and the student's other files refer to.
pub trait References {
    fn has_name(&self, file_name: &str) -> bool;

    /// Whether a source builds names from `prefix`, as in `"level-" + n`.
    fn has_prefix(&self, prefix: &str) -> bool;
}

/// Finds the id of a student who was downloaded alone, given the ids and origins of the class.
pub type IdInClass = fn(student: &Origin, class: &[(&str, &Origin)]) -> Option<String>;

/// Each LMS with what it reads in the names of `entries`, in the order in which to try them.
pub fn readings<'a>(
    entries: &'a [&dyn Entry],
) -> impl Iterator<Item = (&'static Lms, Vec<Option<Claim>>)> + 'a {
    let distinct = ALL.iter().filter(|lms| !lms.download.has_vague_names);
    let vague = ALL.iter().filter(|lms| lms.download.has_vague_names);
    distinct
        .chain(vague)
        .filter_map(|&lms| match lms.download.layout {
            Layout::Names(claims) => Some((lms, claims(entries))),
            Layout::Manifest(_) | Layout::Plain => None,
        })
}

/// Each LMS whose download has a manifest.
pub fn manifests() -> impl Iterator<Item = (&'static Lms, &'static Manifest)> {
    ALL.iter().filter_map(|&lms| match &lms.download.layout {
        Layout::Manifest(manifest) => Some((lms, manifest)),
        Layout::Names(_) | Layout::Plain => None,
    })
}

/// Whether some LMS has made this name, even if it is in no known layout.
pub fn looks_generated(entry_name: &str) -> bool {
    let mut tests = ALL.iter().filter_map(|lms| lms.download.is_own_name);
    tests.any(|is_own_name| is_own_name(entry_name))
}
