//! Finds the points that a student would get for no work.

use std::fs;
use std::path::Path;

use anyhow::Result;
use engine::assignment::Case;
use engine::runner::{Batch, Provenance, Submission};
use model::Points;
use model::text::listed;

use crate::app::solutions::judge_one;

/// A warning each for the starter and for an empty submission, if it earns any.
pub fn warnings(batch: Batch<'_>) -> Result<Vec<String>> {
    let mut warnings = Vec::new();
    if let Some(starter) = batch.judge.assignment.starter()? {
        warnings.extend(warning("the starter", &starter, batch)?);
    }
    // Only a shell line runs where there is no program.
    let mut cases: Vec<Case> = batch.cases.to_vec();
    cases.retain(|case| case.judging.program.is_unbuilt);
    if !cases.is_empty() {
        let folder = batch.judge.sandbox.new_folder()?;
        // Nobody can hand in no file at all.
        fs::write(folder.join("empty.txt"), "")?;
        let batch = Batch {
            cases: &cases,
            ..batch
        };
        warnings.extend(warning("an empty submission", &folder, batch)?);
    }
    Ok(warnings)
}

fn warning(what: &str, work: &Path, batch: Batch<'_>) -> Result<Option<String>> {
    let submission = Submission::new(Provenance::Staff(work.to_owned()))?;
    let report = judge_one(batch, submission)?.report;
    let total = report.total();
    if total <= Points::ZERO {
        return Ok(None);
    }
    let earning = report
        .cases
        .iter()
        .filter(|result| result.score > Points::ZERO);
    Ok(Some(format!(
        "{what} earns {total} of {} points, from {}; see that this is meant",
        report.max_score,
        listed(earning.map(|result| &result.name))
    )))
}
