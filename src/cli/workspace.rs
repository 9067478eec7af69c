//! An assignment together with the sandbox that keeps its secrets.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, bail};

use super::flags::{Flags, Switch};
use super::terminal::Progress;
use crate::assignment::{Assignment, Needs};
use crate::judge::{Checking, Judge};
use crate::model::SubmissionReport;
use crate::runner::{Batch, Entry, Graded, Origin, Store};
use crate::sandbox::{Sandbox, protection};
use crate::toolchain::{Language, cache_folder, lacks_run_bit};

/// Past this many, loose secret files are hidden by their folders.
const MOST_SECRETS: usize = 500;

pub struct Workspace {
    pub assignment: Assignment,
    pub sandbox: Sandbox,
    pub jobs: usize,
}

impl Workspace {
    /// `secrets` are what else no program may read, such as the class.
    pub fn new(flags: &Flags, assignment: Assignment, secrets: &[&Path]) -> Result<Self> {
        let mut all: BTreeSet<PathBuf> = assignment.private.iter().cloned().collect();
        if all.len() > MOST_SECRETS {
            all = all
                .iter()
                .filter_map(|path| Some(path.parent()?.to_owned()))
                .collect();
        }
        all.extend(
            secrets
                .iter()
                .filter_map(|path| path.canonicalize().ok())
                .chain(cache_folder()),
        );
        all.insert(assignment.root.clone());
        let sandbox = Sandbox::new(
            protection(flags.sandbox == Switch::On)?,
            all.into_iter().collect(),
        )?;
        let mut workspace = Self {
            assignment,
            sandbox,
            jobs: flags.jobs(),
        };
        if workspace.assignment.needs_time_limit {
            let slowest = workspace.slowest_accepted(flags).context(
                "the package has no time limit, and none can be derived; pass --time-limit",
            )?;
            workspace.assignment.derive_time_limit(slowest);
        }
        Ok(workspace)
    }

    pub fn judge(&self, many: bool) -> Result<Judge<'_>> {
        Judge::new(&self.assignment, &self.sandbox, many)
    }

    /// Over all cases, whatever the filter. The times are stored, so that the limit stays put.
    fn slowest_accepted(&self, flags: &Flags) -> Result<Duration> {
        let whole = Flags {
            filter: Vec::new(),
            ..flags.clone()
        }
        .load(Needs::Cases, None)?;
        let accepted = whole
            .known_solutions
            .iter()
            .filter(|solution| solution.sets_time_limit() && solution.unsupported.is_none());
        let entries = accepted
            .map(|solution| Entry::new(Origin::Staff(solution.path.clone())))
            .collect::<Result<Vec<_>>>()?;
        let judge = Judge::new(&whole, &self.sandbox, false)?;
        let store = Store::open(&whole.root, false)?;
        let checking = Checking::RunOnly;
        let graded = judge_with_progress(
            Batch {
                store: Some(&store),
                checking,
                gives_feedback: false,
                ..Batch::new(&judge, self.jobs)
            },
            &entries,
        )?;
        let passing = graded.iter().map(|graded| &graded.report).filter(|report| {
            !report.cases.is_empty() && report.verdicts().all(|verdict| verdict.passed())
        });
        match passing.filter_map(slowest_case).max() {
            Some(slowest) => Ok(slowest),
            None => match graded.into_iter().find_map(|graded| graded.fault) {
                Some(fault) => bail!(fault),
                None => bail!("no solution in submissions/accepted runs to its end on every case"),
            },
        }
    }

    /// The submission at `path`, else the built-in solver, else the reference solution.
    pub fn entry(&self, path: Option<&Path>) -> Result<Entry> {
        let languages = Language::all(&self.assignment.languages)?;
        if let Some(path) = path
            .filter(|path| lacks_run_bit(path, &languages))
            .map(Path::display)
        {
            bail!(
                "{path} cannot start, as it has no permission to run; give it that with `chmod +x {path}`"
            );
        }
        let has_solver = self
            .assignment
            .cases
            .iter()
            .all(|case| case.judging.problem.is_some());
        Entry::new(match (path, &self.assignment.reference) {
            (Some(path), _) => Origin::Path(path.to_owned()),
            (None, _) if has_solver => Origin::BuiltIn,
            (None, Some(reference)) => Origin::Staff(reference.clone()),
            (None, None) => bail!(
                "there is nothing to run: name a submission, as in `autograde run main.cpp`, or set `problem` or `reference` in autograde.toml"
            ),
        })
    }
}

pub fn why_it_cannot_run(report: &SubmissionReport) -> Option<String> {
    let errors = report.builds.iter().find_map(|build| build.errors.as_ref());
    report
        .review_reason
        .clone()
        .or(errors.map(|errors| format!("it does not compile\n{}", errors.text.trim_end())))
}

pub fn slowest_case(report: &SubmissionReport) -> Option<Duration> {
    report
        .cases
        .iter()
        .filter_map(|case| Duration::try_from_secs_f64(case.cpu_ms? / 1000.0).ok())
        .max()
}

pub fn judge_with_progress(batch: Batch<'_>, entries: &[Entry]) -> Result<Vec<Graded>> {
    let progress = Progress::new(entries.len() * batch.cases.len(), "cases");
    Batch {
        on_event: &|event| progress.note(event),
        ..batch
    }
    .judge(entries)
}

/// Judges one submission.
pub fn judge_one(batch: Batch<'_>, entry: Entry) -> Result<Graded> {
    judge_with_progress(batch, &[entry])?
        .pop()
        .context("the submission got no result")
}
