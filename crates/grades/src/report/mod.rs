//! A report in each of its formats, and the folder that they are written to.
//!
//! `view` decides what a report says, and every format but JSON only lays that out. A function
//! that writes for students takes a `StudentReport`, which has nothing hidden left in it.

mod copies;
mod escape;
mod feedback;
mod folder;
mod github;
mod gradebook;
mod grades;
mod gradescope;
pub mod html;
mod json;
mod junit;
mod names;
mod plain;
mod sources;
mod stems;
#[cfg(test)]
mod tests;
mod view;

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
pub use copies::Copies;
use engine::assignment::SETTINGS_FILE;
use feedback::Feedback;
pub use folder::{OutputFolder, Stale};
pub use github::{write_github_annotations, write_github_summary};
pub use gradebook::Gradebook;
pub use gradescope::{write_gradescope, write_gradescope_fault};
use html::StudentPages;
pub use json::read_json;
use lms::FeedbackZip;
use model::{Report, ReportKind, StudentReport};
pub(crate) use names::PAGE;
pub use names::{COPIES_JSON, COPIES_PAGE, SOURCES};
use names::{FEEDBACK, GRADES, JSON, JUNIT, STAFF, TEXT};
pub use plain::{write_class_summary, write_summary};
pub use sources::Sources;
pub use stems::student_stems;
use view::ReportView;

const CASES_WORTH_A_THREAD: usize = 200;

/// The files and folders that a report may have.
pub fn file_names(kind: ReportKind) -> Vec<&'static str> {
    let mut names = vec![TEXT, JSON, PAGE, JUNIT];
    if kind == ReportKind::Class {
        names.extend([GRADES, FEEDBACK, STAFF]);
        names.extend(FeedbackZip::all_names());
    }
    names
}

/// Each student's own page, within the reports folder.
pub fn feedback_pages(report: &Report) -> Vec<String> {
    let stems = student_stems(report);
    stems.iter().map(|it| names::feedback_page(it)).collect()
}

/// Whether a class's report is there, even if its grades have been moved away.
pub fn holds_class(dir: &Path) -> bool {
    OutputFolder::holds(dir, GRADES) || OutputFolder::holds(dir, FEEDBACK)
}

/// The reports in a folder that may hold other things too.
pub fn reports_in(dir: &Path) -> Vec<PathBuf> {
    if !OutputFolder::is_ours(dir) {
        return Vec::new();
    }
    let mut names = OutputFolder::written(dir);
    if names.contains(SETTINGS_FILE) {
        // It is a handout, in which all but a run's report is for students.
        names.retain(|name| file_names(ReportKind::Run).contains(&name.as_str()));
    } else if !names.contains(JSON) && !names.contains(COPIES_JSON) {
        return Vec::new();
    }
    let mut reports = Vec::new();
    if holds_class(dir) {
        // Each of these is a reports folder of its own.
        reports.extend([dir.join("run"), dir.join("partial")]);
    }
    reports.extend(names.iter().map(|name| dir.join(name)));
    reports
}

/// Where a run's report belongs: `dir`, or `dir/run` where it would replace a class's grades.
pub fn folder_for_run(dir: &Path) -> PathBuf {
    if holds_class(dir) {
        dir.join("run")
    } else {
        dir.to_owned()
    }
}

/// Stages every format of one submission's report.
pub fn write_run(report: &StudentReport, sources: &Sources, folder: &OutputFolder) -> Result<()> {
    ensure!(
        !holds_class(folder.path()),
        "{} holds a class's grades, which this run's report would replace; name another folder with --reports",
        folder.path().display()
    );
    let view = &ReportView::new(report);
    let stems = &student_stems(report);
    write_formats(report, view, stems, folder, || {
        folder.write(PAGE, |out| html::write_run(report, sources, out))
    })
}

/// Stages every format of a class's report. Only the feedback is for students.
/// `source_folders` hold the students' own files, in the order of the submissions.
pub fn write_class(
    report: &Report,
    source_folders: &[Option<PathBuf>],
    folder: &OutputFolder,
) -> Result<()> {
    let view = &ReportView::new(report);
    let stems = &student_stems(report);
    let pages = &StudentPages::new(view, stems, folder.path());
    let feedback = Feedback {
        report,
        view,
        pages,
        source_folders,
        folder,
    };
    write_formats(report, view, stems, folder, || {
        folder.write(PAGE, |out| html::write_class(view, pages, out))?;
        folder.write(GRADES, |out| grades::write(view, out))?;
        feedback.write()
    })
}

/// Stages the page and the list of similar submissions.
pub fn write_copies(copies: &Copies, folder: &OutputFolder) -> Result<()> {
    folder.write(COPIES_PAGE, |out| html::write_copies(copies, out))?;
    folder.write(COPIES_JSON, |out| copies.write_json(out))
}

/// Stages the formats that a run and a class have in common, and calls `write_pages` for the rest.
fn write_formats(
    report: &Report,
    view: &ReportView,
    stems: &[String],
    folder: &OutputFolder,
    write_pages: impl Fn() -> Result<()> + Sync,
) -> Result<()> {
    let for_people = || {
        folder.write(TEXT, |out| plain::write_full(view, out))?;
        write_pages()
    };
    let for_programs = || {
        folder.write(JSON, |out| json::write(report, out))?;
        folder.write(JUNIT, |out| junit::write(view, stems, out))
    };
    if report.cases.len() * report.submissions.len() < CASES_WORTH_A_THREAD {
        for_people()?;
        return for_programs();
    }
    let (first, second) = rayon::join(for_people, for_programs);
    first.and(second)
}
