//! Writes expected outputs from a reference solution.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use engine::assignment::{Case, Checker, Needs};
use engine::compare::{Comparison, Loose, compare};
use engine::judge::Checking;
use engine::problems::Check;
use engine::runner::{Batch, Listener, Provenance, Skipping, Submission};
use engine::toolchain::BuildOptions;
use model::Verdict;
use model::text::Source;
use parking_lot::Mutex;

use super::options::Options;
use super::solutions::judge_one;
use super::whole_file::write_whole;
use super::workspace::{Workspace, submission_at};

#[derive(Default)]
pub struct Blessed {
    /// How many cases were to get an expected file.
    pub due: usize,
    pub written: BTreeSet<PathBuf>,
    /// Each with its case's name.
    pub failures: Vec<String>,
}

pub fn bless(
    options: &Options,
    solution: Option<&Path>,
    overwrite: bool,
    listener: &Listener<'_>,
) -> Result<Blessed> {
    let assignment = options.judging(solution)?.load(Needs::Cases)?;
    let workspace = Workspace::new(options, assignment, &[], listener)?;
    let assignment = &workspace.assignment;
    let mut cases = assignment.cases.clone();
    cases.retain(|case| is_due(case, overwrite));
    if cases.is_empty() {
        return Ok(Blessed::default());
    }
    if options.overrides.output_limit.is_none() {
        cases.iter_mut().for_each(Case::make_room_for_answer);
    }

    let written = Mutex::new(BTreeSet::new());
    let rejected = Mutex::new(BTreeSet::new());
    let on_output = &|case: &Case, output: &dyn Source, verdict: Verdict| {
        if !verdict.passed() {
            return Ok(());
        }
        if let Some(reason) = built_in_objection(case, output)? {
            rejected.lock().insert(format!("{}: {reason}", case.name));
        } else if !is_expected_already(case, output)? {
            let path = assignment.expected_path(case);
            write_whole(&path, output, overwrite)?;
            written.lock().insert(path);
        }
        Ok(())
    };
    let judged = workspace.with_batch(BuildOptions::default(), |batch| {
        let submission = match (solution, &assignment.reference) {
            (None, Some(reference)) => Submission::new(Provenance::Staff(reference.clone()))?,
            _ => submission_at(solution, batch.judge)?,
        };
        let batch = Batch {
            cases: &cases,
            skipping: Skipping::Never,
            checking: Checking::RunOnly,
            on_output,
            ..batch
        };
        judge_one(batch, submission)
    })?;
    if let Some(reason) = judged.why_it_cannot_run() {
        bail!("{} cannot be the reference: {reason}", judged.report.name);
    }

    let mut failures = Vec::new();
    for result in judged.failures() {
        let message = result.message.as_deref().unwrap_or_default();
        failures.push(format!("{}: {} {message}", result.name, result.verdict));
    }
    failures.extend(rejected.into_inner());
    Ok(Blessed {
        due: cases.len(),
        written: written.into_inner(),
        failures,
    })
}

fn is_due(case: &Case, overwrite: bool) -> bool {
    // One program's output is no pattern for the outputs of others.
    let expects_pattern = matches!(
        case.judging.checker,
        Checker::Compare(Comparison::Loose(Loose::Anything | Loose::Pattern))
    );
    let prints_score = matches!(case.judging.checker, Checker::Score(_));
    if expects_pattern || prints_score || case.judging.interactor.is_some() {
        return false;
    }
    match &case.expected {
        Some(expected) => overwrite && expected.inline.is_none(),
        None => true,
    }
}

/// Why the checker of a built-in problem does not accept this output.
fn built_in_objection(case: &Case, output: &dyn Source) -> Result<Option<String>> {
    let Checker::BuiltIn(problem, options) = case.judging.checker else {
        return Ok(None);
    };
    Ok(match problem.check(&case.input, output, options)? {
        Check::Rejected { message, .. } => Some(message),
        Check::Undecided { reason } => Some(reason),
        _ => None,
    })
}

fn is_expected_already(case: &Case, output: &dyn Source) -> Result<bool> {
    let Some(expected) = &case.expected else {
        return Ok(false);
    };
    Ok(compare(&Comparison::Exact, expected, output)?.is_none())
}
