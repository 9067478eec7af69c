//! The pages. Each is one file that needs no network, and only the class's page has a script.

mod case;
mod class;
mod class_view;
mod grid;
mod maze;
mod parts;
mod source;
mod submission;

use std::io::{self, Write};

use maud::html;

use self::parts::{POLICY, close, open, put, staff_banner};
use super::{FEEDBACK, PAGE};
use crate::model::{Report, StudentReport, SubmissionReport};
pub use class::write as write_class;
pub use parts::{STYLE, Text};
pub use source::{LineNote, NoteKind, line_notes, source_file, source_text};
pub use submission::failures;

/// The page of a run, and of a student's feedback.
pub fn write_run(report: &StudentReport, out: &mut dyn Write) -> io::Result<()> {
    let name = report.submissions.first().map_or("", |it| &it.name);
    open(&format!("{}: {name}", report.title), POLICY, "", out)?;
    let mut hidden = report.cases.iter().filter(|it| it.hidden);
    if hidden.any(|it| it.limits.is_some()) {
        put(staff_banner(html! { "It shows hidden cases." }), out)?;
    }
    for submission in &report.submissions {
        submission::write(report, submission, &report.notes, out)?;
    }
    close(report, out)
}

/// One student of a class, with nothing withheld.
pub fn write_staff(
    report: &Report,
    student: &SubmissionReport,
    stem: &str,
    out: &mut dyn Write,
) -> io::Result<()> {
    open(&format!("Staff only: {}", student.name), POLICY, "", out)?;
    let links = html! {
        "It shows what the " a href={ "../" (FEEDBACK) "/" (stem) ".html" } { "student’s own page" }
        " withholds. " a href={ "../" (PAGE) } { "Back to the class" }
    };
    put(staff_banner(links), out)?;
    submission::write(report, student, &[], out)?;
    close(report, out)
}
