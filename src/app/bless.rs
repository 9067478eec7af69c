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
use super::whole_file::write_whole;
use super::workspace::{Workspace, judge_all, submission_at, why_it_cannot_run};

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
    cases.retain(|case| {
        let has_file = case.expected.as_ref().map(|it| it.inline.is_none());
        // An output is no pattern for others.
        let is_wanted = !matches!(
            &case.judging.checker,
            Checker::Compare(Comparison::Loose(Loose::Anything | Loose::Pattern))
        );
        case.judging.interactor.is_none() && is_wanted && has_file.is_none_or(|it| it && overwrite)
    });
    if cases.is_empty() {
        return Ok(Blessed::default());
    }
    if options.overrides.output_limit.is_none() {
        cases.iter_mut().for_each(Case::make_room_for_answer);
    }
    let (written, rejected) = (Mutex::new(BTreeSet::new()), Mutex::new(BTreeSet::new()));
    let on_output = &|case: &Case, output: &dyn Source, verdict: Verdict| {
        if !verdict.passed() {
            return Ok(());
        }
        let difference = case
            .expected
            .as_ref()
            .map(|it| compare(&Comparison::Exact, it, output));
        if let Checker::BuiltIn(problem, options) = case.judging.checker
            && let Check::Rejected {
                message: reason, ..
            }
            | Check::Undecided { reason } = problem.check(&case.input, output, options)?
        {
            rejected.lock().insert(format!("{}: {reason}", case.name));
        } else if difference.transpose()?.is_none_or(|it| it.is_some()) {
            let path = assignment.expected_path(case);
            write_whole(&path, output, overwrite)?;
            written.lock().insert(path);
        }
        Ok(())
    };
    let auto = workspace.with_batch(BuildOptions::default(), |batch| {
        let submission = match (solution, &assignment.reference) {
            (None, Some(reference)) => Submission::new(Provenance::Staff(reference.clone()))?,
            _ => submission_at(solution, batch.judge)?,
        };
        let batch = Batch {
            cases: &cases,
            skipping: Skipping::Never,
            checking: Checking::RunOnly,
            gives_feedback: false,
            on_output,
            ..batch
        };
        judge_all(batch, &[submission])
    })?;
    let report = &auto.unmarked.submissions[0];
    if let Some(reason) = why_it_cannot_run(report, auto.obstacles[0].as_ref()) {
        bail!("{} cannot be the reference: {reason}", report.name);
    }
    let failed = report
        .cases
        .iter()
        .filter(|it| !it.verdict.passed())
        .map(|it| {
            let message = it.message.as_deref().unwrap_or_default();
            format!("{}: {} {message}", it.name, it.verdict)
        });
    Ok(Blessed {
        due: cases.len(),
        written: written.into_inner(),
        failures: failed.chain(rejected.into_inner()).collect(),
    })
}
