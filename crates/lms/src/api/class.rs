//! What an LMS says of an assignment, its class and their grades.

use jiff::Timestamp;
use model::Member;
use model::text::pattern;
use serde::{Deserialize, Serialize};

use super::short_digest;

#[derive(Clone, Debug, Default)]
pub(crate) struct Assignment {
    pub title: String,
    pub due: Option<Timestamp>,
    pub maximum: f64,
    /// Why it cannot take points, and the fix.
    pub refusal: Option<String>,
    /// Whether a grade may exceed the maximum.
    pub takes_extra_credit: bool,
    /// It is `None` if comments are switched off.
    pub comments: Option<CommentFormat>,
    pub takes_pages: bool,
    /// Whether the LMS gives one member's grade to the whole group.
    pub grades_groups_whole: bool,
    /// Whether a grade may stem from a rubric that this user cannot see, and that saving erases.
    pub may_hide_rubric: bool,
    /// What whoever pushes should know.
    pub notes: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum CommentFormat {
    Html,
    Text,
}

/// What one student or group has handed in.
#[derive(Clone, Debug, Default)]
pub(crate) struct Work {
    /// Letters, digits and `-`. It stays the same when blind marking ends.
    pub id: String,
    pub name: String,
    pub students: Vec<Student>,
    /// The oldest first. None is empty.
    pub attempts: Vec<Attempt>,
    pub remarks: Vec<String>,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Student {
    /// It would undo blind marking, so it is neither shown nor stored.
    pub user: u64,
    /// As [`Work::id`].
    pub id: String,
    pub name: String,
    /// It is `None` under blind marking.
    pub member: Option<Member>,
    pub due: Due,
    /// The [`Attempt::stamp`] of their last attempt.
    pub stamp: Option<String>,
}

/// In the order of leniency.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Due {
    /// The LMS was not asked, as there is no work.
    #[default]
    Unknown,
    At(Timestamp),
    /// They have no due date, or a teacher has waived their lateness.
    Never,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Attempt {
    /// From 1.
    pub number: u32,
    pub at: Option<Timestamp>,
    pub files: Vec<RemoteFile>,
    pub typed: Vec<String>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct RemoteFile {
    /// As the server has it, so it may be anything.
    pub path: String,
    pub size: u64,
    /// Changes when the content does.
    pub version: String,
    pub url: String,
}

impl Attempt {
    pub fn is_empty(&self) -> bool {
        self.files.is_empty() && self.typed.is_empty()
    }

    /// Changes when its files do.
    pub fn files_stamp(&self) -> String {
        let files = self.files.iter();
        let mut files: Vec<_> = files.map(|it| (&it.path, it.size, &it.version)).collect();
        files.sort();
        short_digest(serde_json::json!(files).to_string())
    }

    /// Changes with all that a grade may depend on.
    pub fn stamp(&self) -> String {
        let parts = (self.number, self.at, self.files_stamp());
        short_digest(serde_json::json!(parts).to_string())
    }
}

impl Work {
    /// The name, with the id.
    pub fn who(&self) -> String {
        format!("{} ({})", self.name, self.id)
    }

    /// Its due date, where that is not the class's. A group has the latest of its members'.
    pub fn own_due(&self, class_due: Option<Timestamp>) -> Option<Timestamp> {
        match self.students.iter().map(|student| student.due).max()? {
            Due::Unknown => None,
            Due::At(due) => Some(due).filter(|&due| Some(due) != class_due),
            Due::Never => {
                let last = self.attempts.last()?.at?;
                Some(last).filter(|&last| class_due.is_some_and(|due| last > due))
            }
        }
    }

    /// Changes with its attempts, its members and its due date.
    pub fn stamp(&self, class_due: Option<Timestamp>) -> String {
        let attempts: Vec<_> = self.attempts.iter().map(Attempt::stamp).collect();
        let mut members: Vec<_> = self.students.iter().map(|student| &student.id).collect();
        members.sort();
        let due = self.own_due(class_due).or(class_due);
        short_digest(serde_json::json!((attempts, members, due)).to_string())
    }
}

/// An id for somebody under blind marking, which only stands for them in this assignment.
pub(crate) fn blind_id(assignment: &str, plain_id: &str) -> String {
    format!("anon-{}", short_digest(format!("{assignment} {plain_id}")))
}

/// The three things that `push` writes.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Entry {
    /// Before any deduction by the LMS.
    pub grade: Option<f64>,
    pub comment: String,
    /// Stands for the feedback page. It is part of the file's name, so the LMS can tell it.
    pub page: Option<String>,
}

pub(crate) fn page_name(digest: &str) -> String {
    format!("feedback-{digest}.html")
}

/// The digest in the name of a feedback page, to which the LMS may have added a suffix.
pub(crate) fn page_digest(file_name: &str) -> Option<String> {
    let found = pattern!(r"^feedback-([0-9a-f]{10})(-[0-9a-f-]+)?\.html$").captures(file_name)?;
    Some(found[1].to_owned())
}

/// What the LMS holds for one student.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Standing {
    /// Why it cannot be read. All else is then blank.
    pub fault: Option<String>,
    /// As [`Student::stamp`].
    pub stamp: Option<String>,
    pub entry: Entry,
    /// Where the LMS does not show the comment and the page: when it last saved them.
    pub hidden_since: Option<i64>,
    /// Why no grade may be sent, in words such as "excused".
    pub frozen: Option<String>,
    /// Whether the LMS takes the grade to be for earlier work.
    pub is_for_earlier_work: bool,
    pub lateness: LmsLateness,
    /// The rest is what only the LMS's own `send` needs.
    pub attempt: Option<u32>,
    pub workflow_state: String,
    pub comment_ids: Vec<u64>,
    pub other_files: Vec<RemoteFile>,
}

/// Whether a late policy of the LMS's own can lower the grade.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum LmsLateness {
    #[default]
    None,
    ByTheClock,
    SetByHand,
}

/// What is sent to one student.
pub(crate) struct Delivery<'a> {
    pub entry: &'a Entry,
    /// The content of the entry's page.
    pub page: &'a [u8],
    /// Whether to keep the LMS's late policy from deducting anything.
    pub waives_late_policy: bool,
}
