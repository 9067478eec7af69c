//! The zip of feedback files that an LMS takes: whom it reaches, and under which name.

use model::{Lms, Report, Status, SubmissionReport};

use super::names::{BRIGHTSPACE_ZIP, CANVAS_ZIP, FEEDBACK, MOODLE_ZIP};

/// A student's file in the zip.
pub struct Entry {
    pub path: String,
    pub form: Form,
}

pub enum Form {
    Page,
    Text,
    /// The page in a zip of its own.
    PackedPage,
}

/// How one LMS takes feedback files.
#[derive(Clone, Copy)]
pub struct FeedbackZip {
    pub name: &'static str,
    entry: fn(&SubmissionReport) -> Option<Entry>,
    /// Why somebody has no entry.
    lack: &'static str,
}

impl FeedbackZip {
    /// None for part of a class, and where it would reach nobody.
    pub fn of(report: &Report) -> Option<Self> {
        Self::of_lms(report)
            .filter(|zip| report.submissions.iter().any(|it| zip.entry(it).is_some()))
    }

    fn of_lms(report: &Report) -> Option<Self> {
        let is_whole = report.filter.is_empty() && report.shard.is_none();
        Some(match report.lms.filter(|_| is_whole)? {
            Lms::Moodle => Self {
                name: MOODLE_ZIP,
                entry: for_moodle,
                lack: "Moodle needs a number that is theirs alone, which only --worksheet can show",
            },
            Lms::Canvas => Self {
                name: CANVAS_ZIP,
                entry: for_canvas,
                lack: "Canvas takes feedback only in place of a source or an archive that a named student uploaded",
            },
            Lms::Brightspace => Self {
                name: BRIGHTSPACE_ZIP,
                entry: for_brightspace,
                lack: "Brightspace takes feedback only for work in its download",
            },
            Lms::Blackboard | Lms::Gradescope | Lms::Folder => return None,
        })
    }

    pub fn entry(self, student: &SubmissionReport) -> Option<Entry> {
        (self.entry)(student).filter(|_| student.status != Status::Missing)
    }

    /// Names the students whom the upload cannot reach.
    pub fn left_out_note(report: &Report) -> Option<String> {
        let zip = Self::of_lms(report)?;
        let handed_in = (report.submissions.iter()).filter(|it| it.status != Status::Missing);
        let left_out = handed_in.filter(|it| zip.entry(it).is_none());
        let left_out = Vec::from_iter(left_out.map(SubmissionReport::who));
        let Self { name, lack, .. } = zip;
        let start = match Self::of(report) {
            _ if left_out.is_empty() => return None,
            Some(_) => format!("{name} leaves out {}", left_out.join(", ")),
            None => format!("There is no {name}"),
        };
        Some(format!(
            "{start}, as {lack}; upload the pages from {FEEDBACK}/ by hand"
        ))
    }
}

fn is_number(id: &str) -> bool {
    !id.is_empty() && id.bytes().all(|byte| byte.is_ascii_digit())
}

/// With no `_` or `/`, at which an LMS splits a path.
fn plain_name(student: &SubmissionReport) -> String {
    let words = student.name.split(|c: char| !c.is_alphanumeric());
    let name = Vec::from_iter(words.filter(|word| !word.is_empty())).join(" ");
    match name[..name.floor_char_boundary(100)].trim_end() {
        "" => "Participant".to_owned(),
        name => name.to_owned(),
    }
}

/// Moodle splits the folder's name at `_` and reads the number. Releases before 4.1 need the last
/// `_`.
fn for_moodle(student: &SubmissionReport) -> Option<Entry> {
    let (name, id) = (plain_name(student), &student.id);
    (is_number(id) && !student.origin.has_ambiguous_id).then(|| Entry {
        path: format!("{name}_{id}_assignsubmission_file_/feedback.html"),
        form: Form::Page,
    })
}

/// Canvas takes the first two numbers for the user and one of their files, and gives the feedback
/// that file's name. So the feedback must open as that kind of file does.
fn for_canvas(student: &SubmissionReport) -> Option<Entry> {
    let file = student.origin.attachment.as_ref()?;
    let (ending, form) = match file.is_archive {
        true => ("zip", Form::PackedPage),
        false => ("txt", Form::Text),
    };
    let name = plain_name(student).replace(' ', "");
    let name = if is_number(&name) { "group" } else { &name };
    is_number(&student.id).then(|| Entry {
        path: format!("{name}_{}_{}_feedback.{ending}", student.id, file.id),
        form,
    })
}

fn for_brightspace(student: &SubmissionReport) -> Option<Entry> {
    Some(Entry {
        path: format!("{}/feedback.html", student.origin.folder.as_ref()?),
        form: Form::Page,
    })
}
