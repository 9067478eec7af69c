//! A report in each of its formats, and the folder that they are written to.

mod copies;
mod feedback;
mod folder;
mod github;
mod grades;
mod gradescope;
mod groups;
pub mod html;
mod json;
mod junit;
mod names;
mod overview;
mod plain;
mod reviews;
mod sources;
mod stems;
#[cfg(test)]
mod tests;
mod words;

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
pub use copies::Copies;
use engine::assignment::SETTINGS_FILE;
pub use folder::{OutputFolder, Stale};
pub use github::{write_github_annotations, write_github_summary};
pub use gradescope::{write_gradescope, write_gradescope_fault};
pub use json::read_json;
use lms::FeedbackZip;
use model::{Report, ReportKind, StudentReport};
pub use names::{COPIES, SOURCES};
use names::{FEEDBACK, GRADES, JSON, JUNIT, PAGE, STAFF, TEXT};
pub use plain::{write_class_summary, write_summary};
pub use sources::Sources;
pub use stems::student_stems;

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

/// Whether a class's report is there, even if its grades have been moved away.
pub fn holds_class(dir: &Path) -> bool {
    [GRADES, FEEDBACK]
        .iter()
        .any(|it| OutputFolder::holds(dir, it))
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
    } else if !names.contains(JSON) && !names.contains(COPIES[1]) {
        return Vec::new();
    }
    // Each of these is a reports folder of its own.
    let inner = ["run", "partial"].map(str::to_owned).into_iter();
    let inner = inner.filter(|_| holds_class(dir));
    inner.chain(names).map(|name| dir.join(name)).collect()
}

/// Where a run's report belongs: `dir`, or `dir/run` where it would replace a class's grades.
pub fn folder_for_run(dir: &Path) -> PathBuf {
    match holds_class(dir) {
        true => dir.join("run"),
        false => dir.to_owned(),
    }
}

/// Stages every format of one submission's report.
pub fn write_run(report: &StudentReport, sources: &Sources, folder: &OutputFolder) -> Result<()> {
    ensure!(
        !holds_class(folder.path()),
        "{} holds a class's grades, which this run's report would replace; name another folder with --reports",
        folder.path().display()
    );
    write_with(report, folder, || {
        folder.write(PAGE, |out| html::write_run(report, sources, out))
    })
}

/// Stages every format of a class's report. Only the feedback is for students.
/// `sources` are the folders of the students' own files, in their order.
pub fn write_class(
    report: &Report,
    sources: &[Option<PathBuf>],
    folder: &OutputFolder,
) -> Result<()> {
    write_with(report, folder, || {
        let stems = student_stems(report);
        folder.write(PAGE, |out| {
            html::write_class(report, &stems, folder.path(), out)
        })?;
        folder.write(GRADES, |out| grades::write(report, out))?;
        feedback::write(report, &stems, sources, folder)
    })
}

/// Stages the page and the list of similar submissions.
pub fn write_copies(copies: &Copies, folder: &OutputFolder) -> Result<()> {
    folder.write(COPIES[0], |out| html::write_copies(copies, out))?;
    folder.write(COPIES[1], |out| copies.write_json(out))
}

fn write_with(
    report: &Report,
    folder: &OutputFolder,
    pages: impl Fn() -> Result<()> + Sync,
) -> Result<()> {
    let for_people = || {
        folder
            .write(TEXT, |out| plain::write_full(report, out))
            .and_then(|()| pages())
    };
    let for_programs = || {
        folder.write(JSON, |out| json::write(report, out))?;
        folder.write(JUNIT, |out| junit::write(report, out))
    };
    if report.cases.len() * report.submissions.len() < CASES_WORTH_A_THREAD {
        return for_people().and_then(|()| for_programs());
    }
    let (first, second) = rayon::join(for_people, for_programs);
    first.and(second)
}
