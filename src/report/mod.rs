//! A report in each of its formats, and the folder that they are written to.

mod feedback;
mod folder;
mod github;
mod grades;
mod gradescope;
mod html;
mod json;
mod junit;
mod overview;
mod plain;
mod stems;
#[cfg(test)]
mod tests;
mod words;

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

use crate::model::{Report, ReportKind};
pub use folder::{OutputFolder, Stale};
pub use github::{write_github_annotations, write_github_summary};
pub use gradescope::write_gradescope;
pub use json::read_json;
pub use plain::write_summary;
pub use stems::student_stems;

const TEXT: &str = "report.txt";
const JSON: &str = "report.json";
const PAGE: &str = "report.html";
const JUNIT: &str = "junit.xml";
const GRADES: &str = "grades.csv";
const FEEDBACK: &str = "feedback";
const STAFF: &str = "staff";
pub const MOODLE_ZIP: &str = "moodle-feedback.zip";

const CASES_WORTH_A_THREAD: usize = 200;

/// The files and folders that [`write_all`] may write.
pub fn file_names(kind: ReportKind) -> &'static [&'static str] {
    match kind {
        ReportKind::Run => &[TEXT, JSON, PAGE, JUNIT],
        ReportKind::Class => &[TEXT, JSON, PAGE, JUNIT, GRADES, FEEDBACK, STAFF, MOODLE_ZIP],
    }
}

/// Where a report belongs: `dir`, or `dir/run` for a run that would replace a class's grades.
pub fn folder_for(dir: &Path, kind: ReportKind) -> PathBuf {
    if would_replace_grades(dir, kind) {
        dir.join("run")
    } else {
        dir.to_owned()
    }
}

fn would_replace_grades(dir: &Path, kind: ReportKind) -> bool {
    kind == ReportKind::Run && OutputFolder::holds(dir, GRADES)
}

/// Stages every format. A run's report is written as it is given, so redact it first.
pub fn write_all(report: &Report, folder: &OutputFolder) -> Result<()> {
    ensure!(
        !would_replace_grades(folder.path(), report.kind),
        "{} holds a class's grades, which this run's report would replace; name another folder with --reports",
        folder.path().display()
    );
    let for_people = || write_for_people(report, folder);
    let for_programs = || {
        folder.write(JSON, |out| json::write(report, out))?;
        folder.write(JUNIT, |out| junit::write(report, out))
    };
    if report.cases.len() < CASES_WORTH_A_THREAD {
        return for_people().and_then(|()| for_programs());
    }
    let (first, second) = rayon::join(for_people, for_programs);
    first.and(second)
}

fn write_for_people(report: &Report, folder: &OutputFolder) -> Result<()> {
    folder.write(TEXT, |out| plain::write_full(report, out))?;
    match report.kind {
        ReportKind::Run => folder.write(PAGE, |out| html::write_run(report, out)),
        ReportKind::Class => {
            let stems = student_stems(report);
            folder.write(PAGE, |out| html::write_class(report, &stems, out))?;
            folder.write(GRADES, |out| grades::write(report, out))?;
            feedback::write(report, &stems, folder)
        }
    }
}
