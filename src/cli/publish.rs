//! Puts a report together, and writes it wherever it is wanted.

use std::env;
use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::Path;

use anyhow::{Context, Result};

use super::terminal::{self, Exit};
use crate::assignment::{Assignment, Case};
use crate::model::{
    CaseInfo, Protection, REPORT_SCHEMA, Report, ReportKind, Status, SubmissionReport, Verdict,
};
use crate::report::{self, OutputFolder, Stale};
use crate::text::excerpt_of;

pub const GRADESCOPE_FILE: &str = "results.json";

/// Which cases somebody failed, by index.
pub fn failed_cases(case_count: usize, submissions: &[SubmissionReport]) -> Vec<bool> {
    let mut failed = vec![false; case_count];
    for submission in submissions {
        for (failed, result) in failed.iter_mut().zip(&submission.cases) {
            *failed |= !matches!(
                result.verdict,
                Verdict::Accepted | Verdict::Skipped | Verdict::CompileError
            );
        }
    }
    failed
}

pub fn assemble(
    assignment: &Assignment,
    cases: &[Case],
    kind: ReportKind,
    protection: Protection,
    submissions: Vec<SubmissionReport>,
) -> Result<Report> {
    let info = |(case, failed): (&Case, bool)| {
        Ok(CaseInfo {
            name: case.name.clone(),
            group: case.group.clone(),
            hidden: case.hidden,
            max_score: case.max_score,
            limits: Some(case.limits),
            // An interactor's input holds what the program is to find out.
            input: (failed && case.judging.interactor.is_none())
                .then(|| excerpt_of(&case.input, 30, 1500))
                .transpose()?,
        })
    };
    Ok(Report {
        schema: REPORT_SCHEMA,
        kind,
        title: assignment.title.clone(),
        protection,
        filter: assignment.filter.clone(),
        shard: None,
        lms: None,
        notes: Vec::new(),
        cases: cases
            .iter()
            .zip(failed_cases(cases.len(), &submissions))
            .map(info)
            .collect::<Result<_>>()?,
        submissions,
    })
}

/// Writes and prints the report of one submission, which must be redacted already.
pub fn publish_run(report: &Report, folder: &Path, gradescope: bool) -> Result<Exit> {
    let output = OutputFolder::begin(folder)?;
    report::write_all(report, &output)?;
    if gradescope {
        output.write(GRADESCOPE_FILE, |out| report::write_gradescope(report, out))?;
    }
    output.commit(Stale::Keep)?;
    print_summary(report, folder)?;
    if env::var_os("GITHUB_ACTIONS").is_some_and(|value| value == "true") {
        terminal::print(|out| report::write_github_annotations(report, out))?;
    }
    if let Some(path) = env::var_os("GITHUB_STEP_SUMMARY").filter(|path| !path.is_empty()) {
        let append = || {
            let mut out = BufWriter::new(File::options().append(true).create(true).open(&path)?);
            report::write_github_summary(report, &mut out).and_then(|()| out.flush())
        };
        append().with_context(|| {
            format!(
                "cannot write {}, which GITHUB_STEP_SUMMARY names",
                path.display()
            )
        })?;
    }
    let exit = |submission: &SubmissionReport| match submission.status {
        Status::Graded if submission.passed() => Exit::Passed,
        Status::Graded => Exit::Failed,
        _ => Exit::Fault,
    };
    Ok(report
        .submissions
        .iter()
        .map(exit)
        .max()
        .unwrap_or(Exit::Fault))
}

pub fn print_summary(report: &Report, folder: &Path) -> Result<()> {
    terminal::print(|out| report::write_summary(report, out))?;
    terminal::say(&format!(
        "Report: {}",
        terminal::shown(&folder.join("report.html"))
    ))
}
