//! An assignment together with the sandbox that keeps its secrets.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, bail};
use engine::assignment::{Assignment, Needs, SETTINGS_FILE};
use engine::judge::{Checking, Judge};
use engine::runner::{Batch, Listener, Provenance, Store, Submission};
use engine::toolchain::{BuildOptions, Tools, lacks_run_bit};
use model::Obstacle;
use model::storage::cache_folder;
use model::text::{shell_line, shown};
use sandbox::Sandbox;

use super::options::Options;
use super::solutions::judge_solutions;

/// Past this many, loose secret files are hidden by their folders.
const MAX_SECRETS: usize = 500;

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
        let named = Vec::from_iter(secrets.iter().flat_map(|path| path.canonicalize()));
        refuse_reading_of(all.iter().chain(&named), &assignment)?;
        if all.len() > MAX_SECRETS {
            let folders = all.iter().filter_map(|path| path.parent());
            all = folders.map(Path::to_owned).collect();
        }
        all.extend(named);
        all.extend(cache_folder());
        all.extend(assignment.siblings.iter().cloned());
        all.insert(assignment.root.clone());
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
        let unfiltered = options.with(|flags| flags.filter.clear()).overrides;
        let whole = Assignment::load(&self.assignment.root, &unfiltered, Needs::Cases)?;
        let accepted: Vec<&Path> = whole
            .known_solutions
            .iter()
            .filter(|solution| solution.sets_time_limit())
            .map(|solution| &*solution.path)
            .collect();
        let store = Store::open(&whole.root, false)?;
        let solutions = self.with_batch_of(&whole, BuildOptions::default(), |batch| {
            let batch = Batch {
                store: Some(&store),
                checking: Checking::RunOnly,
                ..batch
            };
            judge_solutions(batch, &accepted)
        })?;

        let slowest_ms = solutions
            .iter()
            .filter(|solution| solution.failures().next().is_none())
            .flat_map(|solution| &solution.report.cases)
            .filter_map(|result| result.cpu_ms)
            .reduce(f64::max);
        if let Some(slowest_ms) = slowest_ms {
            return Ok(Duration::from_secs_f64(slowest_ms / 1000.0));
        }
        for solution in solutions {
            if let Some(fault @ Obstacle::Fault(_)) = solution.obstacle {
                return Err(fault.into());
            }
        }
        bail!("no solution in submissions/accepted runs to its end on every case")
    }
}

/// The sandbox keeps a secret within a readable folder, but would open one that `read` leads into.
fn refuse_reading_of<'p>(
    secrets: impl Iterator<Item = &'p PathBuf>,
    assignment: &Assignment,
) -> Result<()> {
    let cases = assignment.cases.iter();
    let readable = BTreeSet::from_iter(cases.flat_map(|case| &case.judging.access.read));
    for secret in secrets.filter(|secret| !assignment.root.starts_with(secret)) {
        if let Some(path) = readable.iter().find(|path| path.starts_with(secret)) {
            bail!(
                "{SETTINGS_FILE}: `read` names {}, but all of {} is private; move what programs may read into a folder of its own",
                shown(path),
                shown(secret)
            );
        }
    }
    Ok(())
}

/// The submission at `path`, else the built-in solver, the reference solution or the starter.
pub fn submission_at(path: Option<&Path>, judge: &Judge<'_>) -> Result<Submission> {
    let assignment = judge.assignment;
    let is_built_in = assignment
        .cases
        .iter()
        .all(|case| case.judging.problem.is_some());
    let provenance = if let Some(path) = path {
        ensure_can_start(path, judge)?;
        Provenance::Path(path.to_owned())
    } else if is_built_in {
        Provenance::BuiltIn
    } else if let Some(reference) = &assignment.reference {
        Provenance::Staff(reference.clone())
    } else {
        Provenance::Path(assignment.starter()?.context(
            "there is nothing to run: name a submission, as in `autograde run main.cpp`, or set `problem` or `reference` in autograde.toml"
        )?)
    };
    Submission::new(provenance)
}

fn ensure_can_start(path: &Path, judge: &Judge<'_>) -> Result<()> {
    let name = path.to_string_lossy();
    let is_source = judge.tools.planner.language_of(&name).is_some();
    if !is_source && lacks_run_bit(path) {
        let path = shell_line(&[name]);
        bail!(
            "{path} cannot start, as it has no permission to run; give it that with `chmod +x {path}`"
        );
    }
    Ok(())
}
