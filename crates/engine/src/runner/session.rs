//! The three tasks of a submission: opening it, running a unit of work, and closing it.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::Result;
use model::{
    CaseResult, Cause, Detail, Doubt, Obstacle, Points, Stands, SubmissionReport, Verdict,
    digest_of, shared,
};
use parking_lot::Mutex;
use sandbox::Worker;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::batch::Batch;
use super::chains::{FirstFailures, Link, skip_after_failures, skipped};
use super::denials::{ReferenceDenials, Trial};
use super::events::Event;
use super::finish::first_crash;
use super::inspect::Inspection;
use super::one_program::doubt_about_mixed_results;
use super::parts::Part;
use super::places::locate;
use super::raw::Evidence;
use super::submission::Submission;
use crate::assignment::Case;
use crate::judge::{Attempt, Checking, Files, Judged, Step, explain_crash, explain_loop};
use crate::toolchain::{BuildOutcome, Plan, Program};

pub struct Session<'a> {
    pub batch: Batch<'a>,
    pub submissions: &'a [Submission],
    pub links: Vec<Link>,
    /// By case. Empty without a store.
    pub fingerprints: Vec<blake3::Hash>,
    /// Many students fail alike, and share one copy of the details.
    pub details: Mutex<HashSet<Arc<Detail>>>,
    pub reference_denials: ReferenceDenials,
}

/// A submission while its cases run.
pub struct Open {
    pub index: usize,
    /// The hidden units, each after its part. They wait until no visible one runs or is left, so
    /// that nothing which they do to the machine can show in what the student reads.
    pub held_back: Vec<(usize, Vec<usize>)>,
    files: Option<Files>,
    parts: Vec<Part>,
    /// By part. None where it is not needed, or did not build.
    programs: Vec<Option<Program>>,
    /// By part. None for a built-in solver.
    builds: Vec<Option<BuildOutcome>>,
    started: Instant,
    progress: Mutex<Progress>,
}

#[derive(Default)]
struct Progress {
    /// By case. None for one that has not run.
    results: Vec<Option<Judged>>,
    failures: FirstFailures,
    obstacle: Option<Obstacle>,
}

/// Keys how long a submission took, to start slow ones first. It outlives any change.
pub fn pace_key(submission: &Submission) -> blake3::Hash {
    digest_of(("pace", &submission.known.id))
}

impl Session<'_> {
    /// What the store holds as `what` of a part, or of a part on a case.
    fn stored<T: DeserializeOwned>(
        &self,
        what: &str,
        part: &Part,
        case: Option<usize>,
    ) -> Option<T> {
        self.batch.store?.get(&self.key(what, part, case))
    }

    fn store(
        &self,
        what: &str,
        part: &Part,
        case: Option<usize>,
        value: &impl Serialize,
    ) -> Result<()> {
        (self.batch.store).map_or(Ok(()), |store| {
            store.put(&self.key(what, part, case), value)
        })
    }

    fn key(&self, what: &str, part: &Part, case: Option<usize>) -> blake3::Hash {
        let case = case.map(|case| self.fingerprints[case]);
        self.batch
            .judge
            .tools
            .cache_key((what, part.digest, case, self.batch.checking))
    }

    fn record(&self, progress: &mut Progress, case: usize, judged: Judged) {
        let mut judged = judged.weighed_for(&self.batch.cases[case]);
        judged.detail = judged.detail.map(|it| shared(&mut self.details.lock(), it));
        progress.failures.note(self.links[case], judged.verdict);
        progress.results[case] = Some(judged);
    }

    fn is_due(&self, progress: &Progress, case: usize) -> bool {
        (self.batch.is_ours)(case)
            && progress.results[case].is_none()
            && !progress.failures.skips(self.links[case])
    }

    /// Copies, plans and builds, as far as stored results leave anything to do.
    pub fn open(&self, index: usize, worker: &mut Worker<'_>) -> Result<Open> {
        let Batch { judge, cases, .. } = self.batch;
        let (submission, started) = (&self.submissions[index], Instant::now());
        let mut progress = Progress {
            results: vec![None; cases.len()],
            ..Progress::default()
        };
        let (mut files, mut programs, mut builds) = (None, Vec::new(), Vec::new());
        let mut plan = || {
            files = submission.gather(judge, worker.launcher()?)?;
            submission.plan(files.as_ref(), cases, judge)
        };
        let parts = plan()
            .map_err(|it| progress.obstacle = Some(it))
            .unwrap_or_default();
        for part in &parts {
            for &case in &part.cases {
                if let Some(judged) = self.stored("result", part, Some(case)) {
                    self.record(&mut progress, case, judged);
                }
            }
        }
        for part in &parts {
            let is_needed = part.cases.iter().any(|&case| self.is_due(&progress, case));
            let (build, program) = match self.stored::<BuildOutcome>("build", part, None) {
                Some(build) if build.has_failed() || !is_needed => (Some(build), None),
                _ => {
                    let built = (worker.launcher()).and_then(|it| part.build(judge.tools, it));
                    let built = built
                        .map_err(|it| progress.obstacle = Some(it.into()))
                        .unwrap_or_default();
                    if let Some(build) = built.0.as_ref().filter(|build| build.doubt.is_none()) {
                        self.store("build", part, None, build)?;
                    }
                    built
                }
            };
            if build.as_ref().is_some_and(BuildOutcome::has_failed) {
                for &case in &part.cases {
                    progress.results[case] = Some(Judged::new(Verdict::CompileError));
                }

                (self.batch.listener)(Event::DidNotCompile {
                    submission: &submission.known.name,
                });
            }
            for &case in part.absence().iter().flat_map(|_| &part.cases) {
                let message = format!(
                    "nothing was handed in: {}",
                    part.absence().unwrap_or_default()
                );
                progress.results[case] = Some(Judged::saying(Verdict::CompileError, message));
            }
            programs.push(program);
            builds.push(build);
        }
        if matches!(progress.obstacle, Some(Obstacle::Fault(_))) {
            worker.reset();
        }
        Ok(Open {
            index,
            held_back: Vec::new(),
            files,
            parts,
            programs,
            builds,
            started,
            progress: Mutex::new(progress),
        })
    }

    /// Those of `units` that are still to run, each after the index of its program.
    pub fn due(&self, open: &Open, units: &[Vec<usize>]) -> Vec<(usize, Vec<usize>)> {
        let progress = open.progress.lock();
        let is_due = |unit: &&Vec<usize>| {
            progress.obstacle.is_none() && unit.iter().any(|&it| self.is_due(&progress, it))
        };
        let with_part = |unit: &Vec<usize>| Some((open.part_of(unit[0])?, unit.clone()));
        units.iter().filter(is_due).filter_map(with_part).collect()
    }

    /// Records what is judged, and returns what is left to do.
    pub fn run(
        &self,
        open: &Open,
        (part, unit): (usize, &Vec<usize>),
        is_alone: bool,
        need_core: &dyn Fn(bool),
        worker: &mut Worker<'_>,
    ) -> Result<Step> {
        let Batch { judge, cases, .. } = self.batch;
        let is_due = !self.due(open, std::slice::from_ref(unit)).is_empty();
        let Some(program) = open.programs[part].as_ref().filter(|_| is_due) else {
            return Ok(Step::default());
        };
        let attempt = Attempt {
            program,
            checking: self.batch.checking,
            is_alone,
            // Unconfined, one more run could leave its traces.
            recovers_output: self.batch.gives_feedback && judge.sandbox.protection().sandbox,
            ends_early: self.batch.gives_feedback && judge.sandbox.protection().sandbox,
            need_core,
            on_output: self.batch.on_output,
        };
        let trial = Trial {
            judge,
            cases,
            unit,
            attempt: &attempt,
            reference: &self.reference_denials,
        };
        let mut step = trial.judge(worker).unwrap_or_else(|fault| {
            worker.reset();
            open.progress.lock().obstacle.get_or_insert(fault.into());
            Step::default()
        });
        // A suite runs whole in each shard, as its tests may depend on each other.
        for (index, judged) in step
            .judged
            .drain(..)
            .filter(|it| (self.batch.is_ours)(it.0))
        {
            if judged.is_final() {
                self.store("result", &open.parts[part], Some(index), &judged)?;
            }
            let mut progress = open.progress.lock();
            self.record(&mut progress, index, judged);
            if let Some(failed) = progress.results[index]
                .as_ref()
                .filter(|it| !it.verdict.passed())
            {
                let mut result = case_result(&cases[index], Some(failed));
                result.redact(cases[index].hidden);
                (self.batch.listener)(Event::Failed {
                    submission: &self.submissions[open.index].known.name,
                    result: &result,
                });
            }
        }
        Ok(step)
    }

    pub fn close(
        &self,
        mut open: Open,
        worker: &mut Worker<'_>,
    ) -> Result<(SubmissionReport, Evidence, Option<Files>)> {
        let Batch {
            judge,
            cases,
            store,
            ..
        } = self.batch;
        let submission = &self.submissions[open.index];
        if let Some(store) = store.filter(|_| open.programs.iter().any(Option::is_some)) {
            store.put(&pace_key(submission), &open.started.elapsed())?;
        }
        let Progress {
            results, obstacle, ..
        } = std::mem::take(open.progress.get_mut());
        let mut report = submission.known.clone();
        report.max_score = judge.assignment.max_score();
        report.source_digest = source_digest(&open.parts);
        (report.notes).extend(open.files.iter().flat_map(|it| it.notes.clone()));
        let mut evidence = Evidence {
            obstacle,
            ..Evidence::default()
        };
        for (part, build) in open.parts.iter().zip(open.builds.drain(..)) {
            let Some(build) = build else { continue };
            report.notes.extend(build.notes);
            report.staff_notes.extend(build.staff_notes);
            report.builds.push(build.report);
            add_new(&mut report.edits, build.edits);
            evidence
                .doubts
                .extend(build.doubt.map(|it| (part.cases.clone(), it)));
        }
        let guessed = open
            .parts
            .iter()
            .filter_map(|it| Some((it.cases.clone(), it.doubt.clone()?)));
        evidence.doubts.extend(guessed);
        if evidence.obstacle.is_none() {
            evidence.partials = results.iter().map(|it| it.as_ref()?.partial).collect();
            report.cases = (cases.iter().zip(&results))
                .map(|(case, it)| case_result(case, it.as_ref()))
                .collect();
            skip_after_failures(&self.links, &mut report.cases);
            for (case, judged) in results.iter().enumerate() {
                let Some(judged) = judged else { continue };
                if let Some(help) = judged.help.clone()
                    && report.cases[case].verdict != Verdict::Skipped
                {
                    add_new(&mut report.notes, [help.note]);
                    add_new(&mut report.edits, help.edits);
                }
                evidence
                    .doubts
                    .extend(judged.doubts().map(|doubt| (vec![case], doubt.clone())));
                evidence
                    .remarks
                    .extend(judged.staff_notes.iter().map(|it| (case, it.clone())));
            }
            match self.doubts_about_fallbacks(&open, &results, &report.cases, worker) {
                Ok(doubts) => evidence.doubts.extend(doubts),
                Err(fault) => {
                    worker.reset();
                    evidence.obstacle = Some(fault.into());
                }
            }
        }
        if evidence.obstacle.is_none() && self.batch.gives_feedback {
            let inspection = Inspection {
                judge,
                cases,
                submission,
                parts: &open.parts,
                results: &results,
                store,
                fingerprints: &self.fingerprints,
            };
            let files = open.files.as_deref();
            evidence.obstacle = inspection
                .add_to(&mut report, &mut evidence, files, worker)
                .inspect_err(|_| worker.reset())
                .err();
            self.explain_first_crash(&open, &mut report.cases, worker)
                .transpose()?;
            // Nobody has named a solution of the staff's, so no page may show it.
            if let Some(files) = open.files.as_ref().filter(|_| !submission.is_staffs()) {
                locate(
                    &mut report,
                    (files, &judge.tools.planner),
                    &open.parts,
                    &results,
                );
            }
        }
        // Which language a solution of their own may be in is for the staff to say, and they have.
        if submission.is_staffs() || self.batch.checking == Checking::RunOnly {
            let is_of_language =
                |doubt: &Doubt| (doubt.cause, doubt.stands) == (Cause::OtherSystem, Stands::Always);
            evidence.doubts.retain(|(_, doubt)| !is_of_language(doubt));
        }
        let is_unclear = |part: &&Part| {
            (evidence.doubts.iter())
                .any(|(cases, it)| it.cause == Cause::Main && *cases == part.cases)
        };
        if let [part] = open.parts.iter().filter(is_unclear).collect::<Vec<_>>()[..] {
            evidence.main = part.plan().map(|plan| plan.main.clone());
        }
        Ok((report, evidence, open.files))
    }

    /// Each after the cases of its part.
    fn doubts_about_fallbacks(
        &self,
        open: &Open,
        results: &[Option<Judged>],
        reported: &[CaseResult],
        worker: &mut Worker<'_>,
    ) -> Result<Vec<(Vec<usize>, Doubt)>> {
        let mut doubts = Vec::new();
        if self.batch.checking == Checking::RunOnly {
            return Ok(doubts);
        }
        for (part, program) in open.parts.iter().zip(&open.programs) {
            // Stored results owe nothing to a fallback.
            let Some(program) = program else { continue };
            let counted = Vec::from_iter(
                (part.cases.iter())
                    .filter(|&&case| reported[case].verdict != Verdict::Skipped)
                    .filter_map(|&case| Some((case, results[case].as_ref()?))),
            );
            let doubt =
                doubt_about_mixed_results(&self.batch, program, &part.cases, &counted, worker)?;
            doubts.extend(doubt.map(|doubt| (part.cases.clone(), doubt)));
        }
        Ok(doubts)
    }

    fn explain_first_crash(
        &self,
        open: &Open,
        results: &mut [CaseResult],
        worker: &mut Worker<'_>,
    ) -> Option<Result<()>> {
        let Batch { judge, cases, .. } = self.batch;
        let index = first_crash(|case| cases[case].hidden, results)?;
        let part = &open.parts[open.part_of(index)?];
        let (plan, known) = (part.plan()?, self.stored("crash", part, Some(index)));
        let is_new = known.is_none();
        let explanation: Option<String> = known.unwrap_or_else(|| {
            let explain = if results[index].verdict == Verdict::TimeLimit {
                explain_loop
            } else {
                explain_crash
            };
            let explain = |it| explain(plan, &cases[index], judge.tools, it);
            // An explanation is a courtesy, and its failure changes nothing.
            worker
                .launcher()
                .and_then(explain)
                .inspect_err(|_| worker.reset())
                .ok()?
        });
        if explanation.is_some() {
            Arc::make_mut(results[index].detail.get_or_insert_default()).explanation =
                explanation.clone();
        }
        is_new.then(|| self.store("crash", part, Some(index), &explanation))
    }
}

impl Open {
    fn part_of(&self, case: usize) -> Option<usize> {
        (self.parts.iter()).position(|part| part.cases.binary_search(&case).is_ok())
    }
}

/// Several parts and cases may have needed the same fallback.
fn add_new<T: PartialEq>(all: &mut Vec<T>, more: impl IntoIterator<Item = T>) {
    for item in more {
        if !all.contains(&item) {
            all.push(item);
        }
    }
}

/// Equal for equal code of the student's own, whatever the files are called.
fn source_digest(parts: &[Part]) -> Option<String> {
    let code = parts.iter().filter_map(Part::plan).flat_map(Plan::own_code);
    let mut digests: Vec<[u8; 32]> = code.map(|file| file.digest.into()).collect();
    digests.sort_unstable();
    digests.dedup();
    (!digests.is_empty()).then(|| blake3::hash(digests.as_flattened()).to_hex()[..32].to_owned())
}

fn case_result(case: &Case, judged: Option<&Judged>) -> CaseResult {
    let Some(judged) = judged else {
        return skipped(&case.name);
    };
    let milliseconds = |time: Duration| (time.as_micros() / 10) as f64 / 100.0;
    CaseResult {
        name: case.name.clone(),
        verdict: judged.verdict,
        score: Points::ZERO,
        message: judged.message.clone(),
        cpu_ms: judged.usage.map(|usage| milliseconds(usage.cpu)),
        wall_ms: judged.usage.map(|usage| milliseconds(usage.wall)),
        memory_kib: judged.usage.map(|usage| usage.memory.whole_kib()),
        detail: judged.detail.clone(),
    }
}
