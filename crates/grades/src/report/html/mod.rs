//! The pages. Each is one file that needs no network, and only the class's page has a script.

mod case;
mod class;
mod class_view;
mod code;
mod copies;
mod grid;
mod mark;
mod maze;
mod parts;
mod source;
mod submission;

use std::io::{self, Write};
use std::path::Path;

pub use class::write as write_class;
pub use copies::write as write_copies;
use maud::html;
use model::{Report, StudentReport, SubmissionReport};
pub use parts::STYLE;
pub use source::{NoteKind, line_notes, source_file};
pub use submission::failures;

use self::parts::{POLICY, close, open, put, staff_banner};
use super::{FEEDBACK, PAGE, Sources, words};

/// The page of a run, and of a student's feedback.
pub fn write_run(report: &StudentReport, sources: &Sources, out: &mut dyn Write) -> io::Result<()> {
    let name = report.submissions.first().map_or("", |it| &it.name);
    open(&format!("{}: {name}", report.title), POLICY, "", out)?;
    let mut hidden = report.cases.iter().filter(|it| it.hidden);
    if hidden.any(|it| it.limits.is_some()) {
        put(staff_banner(html! { "It shows hidden cases." }), out)?;
    }
    for submission in &report.submissions {
        submission::write(report, submission, sources, &report.notes, out)?;
    }
    close(report, out)
}

/// One student of a class, with nothing withheld.
pub fn write_staff(
    report: &Report,
    student: &SubmissionReport,
    sources: &Sources,
    (reports, stem): (&Path, &str),
    out: &mut dyn Write,
) -> io::Result<()> {
    open(&format!("Staff only: {}", student.name), POLICY, "", out)?;
    let links = html! {
        "It shows what the " a href={ "../" (FEEDBACK) "/" (stem) ".html" } { "student’s own page" }
        " withholds. Its commands are for the folder where " code { "grade" } " ran. " a href={ "../" (PAGE) } { "Back to the class" }
    };
    put(staff_banner(links), out)?;
    let student = &SubmissionReport {
        rerun: words::staff_rerun(student, reports, stem),
        ..student.clone()
    };
    submission::write(report, student, sources, &[], out)?;
    close(report, out)
}
