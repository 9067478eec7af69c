//! The last stage of `grade`: scores and marks the results, and writes the reports.

use anyhow::Result;
use engine::runner::finish;
use grades::report::OutputFolder;

use super::GradeOptions;
use super::judge::JudgedClass;
use super::prepare::Prepared;
use crate::app::marking::ClassOutcome;
use crate::app::publish::RunFormats;
use crate::app::shard::ShardCall;
use crate::app::unmarked::SourceChoice;

pub fn publish(
    request: &GradeOptions,
    prepared: Prepared<'_>,
    judged: JudgedClass,
) -> Result<ClassOutcome> {
    let assignment = &prepared.workspace.assignment;
    let mut staff_files = prepared.staff_files;
    staff_files.show_hidden = request.show_hidden;
    for student in &judged.raw.unscored.submissions {
        let choice = SourceChoice::of(student, &staff_files.decisions);
        staff_files.judged_with.insert(student.id.clone(), choice);
    }
    if let Some(last_report) = &prepared.last_report
        && !prepared.chosen.is_empty()
    {
        last_report.ensure_others_unchanged(&judged.raw.unscored, &prepared.chosen)?;
    }

    let options = request.options_with_class();
    let output = OutputFolder::begin(&assignment.reports)?;
    if request.shard.is_some() {
        let call = ShardCall {
            sheet: request.sheet.clone(),
            judged_with: staff_files.judged_with.clone(),
            formats: RunFormats {
                show_hidden: request.show_hidden,
                gradescope: false,
            },
            additions: prepared.additions,
            ..ShardCall::new(&options, assignment)
        };
        call.write_with(&judged.raw, &output)?;
    }
    let sources = judged.source_folders();
    let auto = finish(judged.raw, assignment);
    let mut outcome = staff_files.publish(
        auto,
        &request.accepted,
        &sources,
        (&options, assignment),
        output,
    )?;
    if let Some(last_report) = &prepared.last_report {
        outcome.changes = Some(last_report.changes(&outcome.report));
    }
    tracing::info!(folder = %outcome.folder.display(), "wrote the reports");
    Ok(outcome)
}
