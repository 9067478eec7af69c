//! The pages. Each is one file that needs no network, and only those about a whole class have a script.

mod case;
mod case_table;
mod class;
mod copies;
mod copies_pair;
mod flagged;
mod grid;
mod listing;
mod mark;
mod maze;
mod message;
mod mistakes;
mod notebook;
mod page;
mod parts;
mod source_section;
mod student_pages;
mod submission;

use std::io::{self, Write};

pub(super) use class::write as write_class;
pub(super) use copies::write as write_copies;
pub use listing::source_file;
use maud::html;
use model::StudentReport;
pub use notebook::{PictureRoom, STYLE as NOTEBOOK_STYLE, ShownNotebook};
use page::Page;
pub use page::STYLE;
use parts::staff_banner;
pub(super) use student_pages::StudentPages;
pub use submission::failures;

use super::Sources;
use super::names::PAGE;
use super::view::ReportView;
pub use super::view::{LineNote, NoteKind, line_notes};

/// A module that finds names whatever their accents.
pub const FIND_SCRIPT: &str = include_str!("find.js");

/// Writes the page of a run, or a student's feedback.
pub(super) fn write_run(
    report: &StudentReport,
    sources: &Sources,
    out: &mut dyn Write,
) -> io::Result<()> {
    let report = ReportView::new(report);
    let name = report.submissions.first().map_or("", |first| first.name);
    let title = format!("{}: {name}", report.title);
    let mut page = Page::begin(&title, style_for(sources), out)?;
    if report.reveals_hidden_cases() {
        page.add(staff_banner(html! { "It shows hidden cases." }))?;
    }
    for submission in &report.submissions {
        submission::write(&report, submission, sources, report.notes, &mut page)?;
    }
    page.finish(Some(report.protection))
}

/// Writes the page of one student of a class, with nothing withheld.
pub(super) fn write_staff(
    report: &ReportView,
    student: usize,
    sources: &Sources,
    pages: &StudentPages,
    out: &mut dyn Write,
) -> io::Result<()> {
    let mut submission = report.submissions[student].clone();
    let rerun = submission.staff_rerun(&pages.source_folder(student));
    submission.rerun = rerun.unwrap_or_default().into();
    submission.reruns_for_staff = true;

    let title = format!("Staff only: {}", submission.name);
    let mut page = Page::begin(&title, style_for(sources), out)?;
    page.add(staff_banner(html! {
        "It shows what the "
        a href={ "../" (pages.feedback_page(student)) } { "student’s own page" }
        " withholds. Its commands are for the folder where " code { "grade" } " ran. "
        a href={ "../" (PAGE) } { "Back to the class" }
    }))?;
    submission::write(report, &submission, sources, &[], &mut page)?;
    page.finish(Some(report.protection))
}

fn style_for(sources: &Sources) -> &'static str {
    if sources.notebooks.is_empty() {
        ""
    } else {
        NOTEBOOK_STYLE
    }
}
