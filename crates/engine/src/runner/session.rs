//! What the tasks of one batch share, and the task that runs a unit of work.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::Result;
use model::log::hidden_work_if;
use model::{CaseResult, Detail, NotebookOutputs, Obstacle, Points, digest_of, shared};
use parking_lot::Mutex;
use sandbox::Worker;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::batch::Batch;
use super::chains::{ChainPosition, FirstFailures, skipped};
use super::denials::{DenialCheck, ReferenceDenials};
use super::events::Event;
use super::parts::Part;
use super::submission::Submission;
use crate::assignment::Case;
use crate::judge::{Attempt, Files, Judged, UnitOutcome};
use crate::toolchain::{BuildOutcome, Program};

pub struct Session<'a> {
    pub batch: Batch<'a>,
    pub submissions: &'a [Submission],
    /// By case.
    pub chain_positions: Vec<Option<ChainPosition>>,
    /// By case. Empty without a store.
    pub fingerprints: Vec<blake3::Hash>,
    /// Many students fail alike, and share one copy of the details.
    pub details: Mutex<HashSet<Arc<Detail>>>,
    pub reference_denials: ReferenceDenials,
}

/// A submission while its cases run.
pub struct OpenSubmission {
    /// Its index in the session.
    pub index: usize,
    /// The hidden units wait until no visible one runs or is left, so that nothing which they do
    /// to the machine can show in what the student reads.
    pub held_back: Vec<DueUnit>,
    pub files: Option<Files>,
    pub parts: Vec<Part>,
    /// By part. None where it is not needed, or did not build.
    pub programs: Vec<Option<Program>>,
    /// By part. None for a built-in solver.
    pub builds: Vec<Option<BuildOutcome>>,
    pub notebook_outputs: Vec<NotebookOutputs>,
    pub started: Instant,
    pub progress: Mutex<Progress>,
}

#[derive(Default)]
pub struct Progress {
    /// By case. None for one that has not run.
    pub results: Vec<Option<Judged>>,
    pub failures: FirstFailures,
    pub obstacle: Option<Obstacle>,
}

/// A unit of work that is still to run.
pub struct DueUnit {
    /// The index of the part that answers it.
    pub part: usize,
    /// The indices of its cases.
    pub cases: Vec<usize>,
}

/// What the store keeps about a part. The numbers are indices of cases.
#[derive(Clone, Copy, Debug)]
pub enum Stored<'a> {
    Build,
    Result(usize),
    CrashExplanation(usize),
    NotebookOutputs { case: usize, file: &'a str },
}

/// Keys how long a submission took, to start slow ones first. It outlives any change.
pub fn duration_key(submission: &Submission) -> blake3::Hash {
    digest_of(("pace", &submission.known.id))
}

impl Session<'_> {
    pub fn load<T: DeserializeOwned>(&self, what: Stored<'_>, part: &Part) -> Option<T> {
        self.batch.store?.get(&self.key(what, part))
    }

    pub fn save(&self, what: Stored<'_>, part: &Part, value: &impl Serialize) -> Result<()> {
        match self.batch.store {
            Some(store) => store.put(&self.key(what, part), value),
            None => Ok(()),
        }
    }

    fn key(&self, what: Stored<'_>, part: &Part) -> blake3::Hash {
        let (kind, fingerprint) = match what {
            Stored::Build => ("build", None),
            Stored::Result(case) => ("result", Some(self.fingerprints[case])),
            Stored::CrashExplanation(case) => ("crash", Some(self.fingerprints[case])),
            Stored::NotebookOutputs { case, file } => {
                // A fingerprint is the same when its case is hidden, but who may see these is not.
                let is_hidden = self.batch.cases[case].hidden;
                let run = digest_of((self.fingerprints[case], is_hidden, file));
                ("outputs", Some(run))
            }
        };
        let tools = self.batch.judge.tools;
        tools.cache_key((kind, part.digest, fingerprint, self.batch.checking))
    }

    pub fn record(&self, progress: &mut Progress, case: usize, judged: Judged) {
        let mut judged = judged.weighed_for(&self.batch.cases[case]);
        judged.detail = judged
            .detail
            .map(|detail| shared(&mut self.details.lock(), detail));
        progress
            .failures
            .note(self.chain_positions[case], judged.verdict);
        progress.results[case] = Some(judged);
    }

    /// Whether any of `cases` is to run here, has no result yet, and is not skipped.
    pub(crate) fn is_any_due(&self, progress: &Progress, cases: &[usize]) -> bool {
        cases.iter().any(|&case| {
            (self.batch.is_in_shard)(case)
                && progress.results[case].is_none()
                && !progress.failures.skips(self.chain_positions[case])
        })
    }

    /// Those of `units` that are still to run.
    pub(crate) fn due_units(&self, open: &OpenSubmission, units: &[Vec<usize>]) -> Vec<DueUnit> {
        let mut due = Vec::new();
        for cases in units {
            if self.must_run(open, cases)
                && let Some(part) = open.part_of(cases[0])
            {
                let cases = cases.clone();
                due.push(DueUnit { part, cases });
            }
        }
        due
    }

    fn must_run(&self, open: &OpenSubmission, cases: &[usize]) -> bool {
        let progress = open.progress.lock();
        progress.obstacle.is_none() && self.is_any_due(&progress, cases)
    }

    /// Runs a unit and records its results. Returns false if it must be repeated with no other
    /// work beside it.
    pub fn run(
        &self,
        open: &OpenSubmission,
        unit: &DueUnit,
        is_alone: bool,
        need_core: &dyn Fn(bool),
        worker: &mut Worker<'_>,
    ) -> Result<bool> {
        let Batch { judge, cases, .. } = self.batch;
        let Some(program) = &open.programs[unit.part] else {
            return Ok(true);
        };
        if !self.must_run(open, &unit.cases) {
            return Ok(true);
        }
        let _hidden = hidden_work_if(unit.cases.iter().any(|&case| cases[case].is_secret()));
        // Without a sandbox, one more run could leave its traces.
        let may_rerun = self.batch.gives_feedback && judge.sandbox.protection().sandbox;
        let attempt = Attempt {
            program,
            checking: self.batch.checking,
            is_alone,
            may_rerun,
            finds_lines: self.batch.gives_feedback,
            ends_early: may_rerun,
            need_core,
            on_output: self.batch.on_output,
        };
        let check = DenialCheck {
            judge,
            cases,
            unit: &unit.cases,
            attempt: &attempt,
            reference: &self.reference_denials,
        };
        let outcome = check.judge(worker).unwrap_or_else(|fault| {
            tracing::warn!("the grader failed: {fault:#}");
            worker.reset();
            open.progress.lock().obstacle.get_or_insert(fault.into());
            UnitOutcome::default()
        });
        for (case, judged) in outcome.results {
            // A suite runs whole in each shard, as its tests may depend on each other.
            if (self.batch.is_in_shard)(case) {
                self.accept_result(open, unit.part, case, judged)?;
            }
        }
        Ok(!outcome.must_run_alone)
    }

    /// Stores and records a new result, and tells the listener if it is a failure.
    fn accept_result(
        &self,
        open: &OpenSubmission,
        part: usize,
        index: usize,
        judged: Judged,
    ) -> Result<()> {
        let case = &self.batch.cases[index];
        tracing::debug!(case = case.name, verdict = judged.verdict.code(), "judged");
        if judged.is_final() {
            self.save(Stored::Result(index), &open.parts[part], &judged)?;
        }
        let mut progress = open.progress.lock();
        self.record(&mut progress, index, judged);
        if let Some(recorded) = &progress.results[index]
            && !recorded.verdict.passed()
        {
            let mut result = case_result(case, Some(recorded));
            result.redact(case.hidden);
            (self.batch.listener)(Event::Failed {
                submission: &self.submissions[open.index].known.name,
                result: &result,
            });
        }
        Ok(())
    }
}

impl OpenSubmission {
    /// The index of the part that answers a case.
    pub fn part_of(&self, case: usize) -> Option<usize> {
        self.parts
            .iter()
            .position(|part| part.cases.binary_search(&case).is_ok())
    }
}

/// A case that was not judged is skipped.
pub fn case_result(case: &Case, judged: Option<&Judged>) -> CaseResult {
    let Some(judged) = judged else {
        return skipped(&case.name);
    };
    CaseResult {
        name: case.name.clone(),
        verdict: judged.verdict,
        score: Points::ZERO,
        message: judged.message.clone(),
        hint: None,
        cpu_ms: judged.usage.map(|usage| milliseconds(usage.cpu)),
        wall_ms: judged.usage.map(|usage| milliseconds(usage.wall)),
        memory_kib: judged.usage.map(|usage| usage.memory.whole_kib()),
        detail: judged.detail.clone(),
    }
}

/// With two decimals.
fn milliseconds(time: Duration) -> f64 {
    (time.as_micros() / 10) as f64 / 100.0
}
