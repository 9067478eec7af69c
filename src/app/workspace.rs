//! An assignment together with the sandbox that keeps its secrets.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, bail};
use engine::assignment::{Assignment, KnownSolution, Needs};
use engine::judge::{Checking, Judge};
use engine::runner::{Batch, Listener, Provenance, Store, Submission, execute, finish};
use engine::toolchain::{BuildOptions, Tools, lacks_run_bit};
use model::storage::cache_folder;
use model::text::shell_line;
use model::{AutoReport, Obstacle, ReportKind, SubmissionReport, Verdict};
use sandbox::Sandbox;

use super::options::Options;

/// Past this many, loose secret files are hidden by their folders.
const MOST_SECRETS: usize = 500;

pub struct Workspace<'a> {
    pub assignment: Assignment,
    pub sandbox: Sandbox,
    jobs: usize,
    pub listener: &'a Listener<'a>,
}

impl<'a> Workspace<'a> {
    /// `secrets` are what else no program may read, such as the class.
    pub fn new(
        options: &Options,
        assignment: Assignment,
        secrets: &[&Path],
        listener: &'a Listener<'a>,
    ) -> Result<Self> {
        let mut all: BTreeSet<PathBuf> = assignment.private.iter().cloned().collect();
        if all.len() > MOST_SECRETS {
            all = all
                .iter()
                .filter_map(|it| it.parent())
                .map(Into::into)
                .collect();
        }
        all.extend(secrets.iter().flat_map(|path| path.canonicalize()));
        all.extend(cache_folder().into_iter().chain([assignment.root.clone()]));
        let sandbox = Sandbox::new(!options.is_unconfined, Vec::from_iter(all))?;
        let mut workspace = Self {
            assignment,
            sandbox,
            jobs: options.jobs(),
            listener,
        };
        if workspace.assignment.needs_time_limit {
            let lack = "the package has no time limit, and none can be derived; pass --time-limit";
            let slowest = workspace.slowest_accepted(options).context(lack)?;
            workspace.assignment.derive_time_limit(slowest);
        }
        Ok(workspace)
    }

    /// Calls `work` with a batch of all cases.
    pub fn with_batch<T>(
        &self,
        builds: BuildOptions,
        work: impl FnOnce(Batch<'_>) -> Result<T>,
    ) -> Result<T> {
        self.with_batch_of(&self.assignment, builds, work)
    }

    fn with_batch_of<T>(
        &self,
        assignment: &Assignment,
        builds: BuildOptions,
        work: impl FnOnce(Batch<'_>) -> Result<T>,
    ) -> Result<T> {
        let tools = Tools::new(&self.sandbox, assignment, builds)?;
        let judge = Judge::new(assignment, &self.sandbox, &tools);
        work(Batch::new(&judge, self.jobs, self.listener))
    }

    /// Over all cases, whatever the filter. The times are stored, so that the limit stays put.
    fn slowest_accepted(&self, options: &Options) -> Result<Duration> {
        let unfiltered = options.with(|it| it.filter.clear()).overrides;
        let whole = Assignment::load(&self.assignment.root, &unfiltered, Needs::Cases)?;
        let accepted = whole
            .known_solutions
            .iter()
            .filter(|it| it.sets_time_limit());
        let store = Some(&Store::open(&whole.root, false)?);
        let AutoReport {
            unmarked,
            obstacles,
        } = self.with_batch_of(&whole, BuildOptions::default(), |batch| {
            judge_solutions(
                Batch {
                    store,
                    checking: Checking::RunOnly,
                    ..batch
                },
                accepted,
            )
        })?;
        let passing = (unmarked.submissions.iter()).filter(|it| it.verdicts().all(Verdict::passed));
        let times = passing.flat_map(|it| &it.cases).filter_map(|it| it.cpu_ms);
        let fault = (obstacles.into_iter().flatten()).find(|it| matches!(it, Obstacle::Fault(_)));
        match (times.reduce(f64::max), fault) {
            (Some(slowest_ms), _) => Ok(Duration::from_secs_f64(slowest_ms / 1000.0)),
            (None, Some(fault)) => Err(fault.into()),
            (None, None) => {
                bail!("no solution in submissions/accepted runs to its end on every case")
            }
        }
    }
}

/// The submission at `path`, else the built-in solver, else the reference solution.
pub fn submission_at(path: Option<&Path>, judge: &Judge<'_>) -> Result<Submission> {
    let is_source = |path: &Path| {
        judge
            .tools
            .planner
            .language_of(&path.to_string_lossy())
            .is_some()
    };
    if let Some(path) = path
        .filter(|it| !is_source(it) && lacks_run_bit(it))
        .map(|it| shell_line(&[it.to_string_lossy()]))
    {
        bail!(
            "{path} cannot start, as it has no permission to run; give it that with `chmod +x {path}`"
        );
    }
    let Assignment {
        cases, reference, ..
    } = judge.assignment;
    Submission::new(match (path, reference) {
        (Some(path), _) => Provenance::Path(path.to_owned()),
        _ if cases.iter().all(|it| it.judging.problem.is_some()) => Provenance::BuiltIn,
        (None, Some(reference)) => Provenance::Staff(reference.clone()),
        (None, None) => Provenance::Path(judge.assignment.starter()?.context(
            "there is nothing to run: name a submission, as in `autograde run main.cpp`, or set `problem` or `reference` in autograde.toml"
        )?),
    })
}

/// Executes and finishes, where there are no shards and no marks.
pub fn judge_all(batch: Batch<'_>, submissions: &[Submission]) -> Result<AutoReport> {
    let (raw, _) = execute(batch, submissions, ReportKind::Run)?;
    Ok(finish(raw, batch.judge.assignment))
}

pub fn judge_solutions<'a>(
    batch: Batch<'_>,
    solutions: impl Iterator<Item = &'a KnownSolution>,
) -> Result<AutoReport> {
    let submissions = solutions.map(|it| Submission::new(Provenance::Staff(it.path.clone())));
    judge_all(
        Batch {
            gives_feedback: false,
            ..batch
        },
        &submissions.collect::<Result<Vec<_>>>()?,
    )
}

pub fn why_it_cannot_run(report: &SubmissionReport, obstacle: Option<&Obstacle>) -> Option<String> {
    let errors = report.builds.iter().find_map(|build| build.errors.as_ref());
    let errors = errors.map(|it| format!("it does not compile\n{}", it.text.trim_end()));
    obstacle.map(Obstacle::to_string).or(errors)
}
