//! The files that students start from.

use std::path::Path;

use anyhow::{Result, bail, ensure};
use engine::assignment::{Assignment, files_at};
use engine::intake::litter_among;
use engine::runner::{Batch, Provenance, Skipping, Submission};
use engine::toolchain::BuildOptions;
use model::Obstacle;
use model::text::{listed, shown};

use super::bundle::{Bundle, Role};
use crate::app::solutions::judge_one;
use crate::app::workspace::Workspace;

/// Its place in the handout.
pub const FOLDER: &str = "starter";

/// Adds what would count of the starter if a student handed it in.
pub fn add(starter: &Path, assignment: &Assignment, bundle: &mut Bundle) -> Result<()> {
    let mut files = files_at(starter)?;
    let litter = litter_among(&files);
    files.retain(|(name, _)| !litter.iter().any(|path| Path::new(name).starts_with(path)));
    if !litter.is_empty() {
        bundle.warn(format!("left out of the starter: {}", listed(&litter)));
    }
    for (name, path) in files {
        let is_own = path.starts_with(starter) && !assignment.is_private(&path);
        if !is_own && !bundle.holds(&path) {
            bail!(
                "the starter's {name} is {}, which is private or lies outside the starter; remove it, or put a copy in its place if students may have it",
                shown(&path)
            );
        }
        let file = assignment.staff_file(&path)?;
        bundle.add(format!("{FOLDER}/{name}"), file.into(), Role::Code)?;
    }
    Ok(())
}

/// The names of the cases that the starter passes. Fails if it is a solution.
pub fn judge(starter: &Path, workspace: &Workspace<'_>) -> Result<Vec<String>> {
    const WAY_ROUND: &str = "pass --skip-starter-check";
    let submission = Submission::new(Provenance::Staff(starter.to_owned()))?;
    let judged = workspace.with_batch(BuildOptions::default(), |batch| {
        let batch = Batch {
            skipping: Skipping::Never,
            ..batch
        };
        judge_one(batch, submission)
    })?;
    let results = &judged.report.cases;
    if let Some(Obstacle::Fault(fault)) = &judged.obstacle
        && results.is_empty()
    {
        bail!(
            "the starter cannot be judged, to see that it is no solution: {fault}; fix that, or {WAY_ROUND}"
        );
    }
    let cases = &workspace.assignment.cases;
    let (mut passed, mut solved) = (Vec::new(), 0);
    for (case, result) in cases.iter().zip(results) {
        if result.verdict.passed() {
            passed.push(case.name.clone());
            solved += usize::from(case.needs_right_answer());
        }
    }
    let to_solve = cases.iter().filter(|case| case.needs_right_answer());
    ensure!(
        solved == 0 || solved < to_solve.count(),
        "the starter, in {}, passes every case ({}), so it seems to be a solution; take the solution out, or {WAY_ROUND} if students are meant to start from a working program",
        shown(starter),
        listed(&passed)
    );
    Ok(passed)
}
