//! The zip of feedback files that an LMS takes: whom it reaches, and under which names.

use model::{Report, Status, SubmissionReport};

use crate::{ALL, Lms};

const MAX_NAME_BYTES: usize = 100;

/// The part of an [`Lms`] that describes how it takes feedback files.
#[derive(Clone, Copy)]
pub struct FeedbackZip {
    /// The zip's file name in the reports folder.
    pub name: &'static str,
    /// Returns `None` for a student whom the upload cannot reach safely.
    pub(crate) file_for: fn(&SubmissionReport) -> Option<FeedbackFile>,
    /// Completes "the zip leaves out these students, as ...".
    pub(crate) why_left_out: &'static str,
}

/// A student's file in the zip.
pub struct FeedbackFile {
    pub path: String,
    pub format: FeedbackFormat,
}

pub enum FeedbackFormat {
    Page,
    Text,
    /// The page in a zip of its own.
    PackedPage,
}

impl FeedbackZip {
    /// The zip to write with a report. There is none for part of a class, or if it would be empty.
    pub fn of(report: &Report) -> Option<Self> {
        let zip = Self::of_whole_class(report)?;
        let mut students = report.submissions.iter();
        students
            .any(|student| zip.entry(student).is_some())
            .then_some(zip)
    }

    fn of_whole_class(report: &Report) -> Option<Self> {
        if !report.filter.is_empty() || report.shard.is_some() {
            return None;
        }
        Lms::of(report).feedback
    }

    /// The file names of every LMS's zip.
    pub fn all_names() -> impl Iterator<Item = &'static str> {
        ALL.iter().filter_map(|lms| Some(lms.feedback?.name))
    }

    pub fn entry(self, student: &SubmissionReport) -> Option<FeedbackFile> {
        if student.status == Status::Missing {
            return None;
        }
        (self.file_for)(student)
    }

    /// Names the students whom the upload cannot reach. Their pages are in `pages_folder`.
    pub fn left_out_note(report: &Report, pages_folder: &str) -> Option<String> {
        let zip = Self::of_whole_class(report)?;
        let left_out: Vec<_> = report
            .submissions
            .iter()
            .filter(|student| student.status != Status::Missing && zip.entry(student).is_none())
            .map(SubmissionReport::who)
            .collect();
        if left_out.is_empty() {
            return None;
        }
        let problem = if Self::of(report).is_some() {
            format!("{} leaves out {}", zip.name, left_out.join(", "))
        } else {
            format!("There is no {}", zip.name)
        };
        Some(format!(
            "{problem}, as {}; upload the pages from {pages_folder}/ by hand",
            zip.why_left_out
        ))
    }
}

/// The student's name with only letters, digits and spaces. An LMS splits a path at `_` and `/`.
pub(crate) fn plain_name(student: &SubmissionReport) -> String {
    let words = student.name.split(|c: char| !c.is_alphanumeric());
    let words: Vec<_> = words.filter(|word| !word.is_empty()).collect();
    let name = words.join(" ");
    match name[..name.floor_char_boundary(MAX_NAME_BYTES)].trim_end() {
        "" => "Participant".to_owned(),
        name => name.to_owned(),
    }
}
