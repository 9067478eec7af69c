//! The last task of a submission: collects its results, checks the rules, and explains a crash.

use std::mem;

use anyhow::Result;
use model::log::hidden_work_if;
use model::{CaseResult, Cause, Doubt, ReviewCondition, SubmissionReport, Verdict};
use sandbox::Worker;

use super::chains::skip_after_failures;
use super::inspect::Inspection;
use super::one_program::doubt_about_mixed_results;
use super::parts::Part;
use super::places::locate;
use super::raw::Evidence;
use super::session::{OpenSubmission, Session, case_result, duration_key};
use super::submission::Provenance;
use crate::assignment::Case;
use crate::judge::{Checking, Files, Judged};
use crate::toolchain::Plan;

pub struct ClosedSubmission {
    pub report: SubmissionReport,
    pub evidence: Evidence,
    pub files: Option<Files>,
}

impl Session<'_> {
    pub fn close(
        &self,
        mut open: OpenSubmission,
        worker: &mut Worker<'_>,
    ) -> Result<ClosedSubmission> {
        // Each of the steps below may run any case again.
        let _hidden = hidden_work_if(self.batch.cases.iter().any(Case::is_secret));
        let submission = &self.submissions[open.index];
        if let Some(store) = self.batch.store
            && open.programs.iter().any(Option::is_some)
        {
            store.put(&duration_key(submission), &open.started.elapsed())?;
        }
        let progress = mem::take(open.progress.get_mut());
        let results = progress.results;
        let mut evidence = Evidence {
            obstacle: progress.obstacle,
            notebook_outputs: mem::take(&mut open.notebook_outputs),
            ..Evidence::default()
        };
        let mut report = submission.known.clone();
        report.max_score = self.batch.judge.assignment.max_score();
        report.max_extra_credit = self.batch.judge.assignment.max_extra_credit();
        report.source_digest = source_digest(&open.parts);
        if let Some(files) = &open.files {
            report.notes.extend_from_slice(&files.notes);
        }

        add_builds(&mut open, &mut report, &mut evidence);
        if evidence.obstacle.is_none() {
            self.add_results(&results, &mut report, &mut evidence);
            if let Provenance::Class(upload) = &submission.source
                && let Some(doubt) = upload.doubt.clone()
            {
                evidence.doubts.push(((0..results.len()).collect(), doubt));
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
            self.add_feedback(&open, &results, &mut report, &mut evidence, worker)?;
        }
        // The staff have chosen the language and the system of their own solutions.
        if submission.is_staffs() || self.batch.checking == Checking::RunOnly {
            evidence.doubts.retain(|(_, doubt)| {
                doubt.cause != Cause::OtherSystem || doubt.condition != ReviewCondition::Always
            });
        }
        evidence.main = guessed_main(&open.parts, &evidence);
        Ok(ClosedSubmission {
            report,
            evidence,
            files: open.files,
        })
    }

    fn add_results(
        &self,
        results: &[Option<Judged>],
        report: &mut SubmissionReport,
        evidence: &mut Evidence,
    ) {
        for (case, judged) in self.batch.cases.iter().zip(results) {
            report.cases.push(case_result(case, judged.as_ref()));
            let partial = judged.as_ref().and_then(|judged| judged.partial);
            evidence.partials.push(partial);
        }
        skip_after_failures(&self.chain_positions, &mut report.cases);
        for (case, judged) in results.iter().enumerate() {
            let Some(judged) = judged else { continue };
            if let Some(used) = judged.fallbacks_used.clone()
                && report.cases[case].verdict != Verdict::Skipped
            {
                add_new(&mut report.notes, [used.note]);
                add_new(&mut report.edits, used.edits);
            }
            for doubt in judged.doubts() {
                evidence.doubts.push((vec![case], doubt.clone()));
            }
            for note in &judged.staff_notes {
                evidence.remarks.push((case, note.clone()));
            }
        }
    }

    /// Each doubt comes with the cases of its part.
    fn doubts_about_fallbacks(
        &self,
        open: &OpenSubmission,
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
            let counted: Vec<(usize, &Judged)> = part
                .cases
                .iter()
                .filter(|&&case| reported[case].verdict != Verdict::Skipped)
                .filter_map(|&case| Some((case, results[case].as_ref()?)))
                .collect();
            let doubt =
                doubt_about_mixed_results(&self.batch, program, &part.cases, &counted, worker)?;
            doubts.extend(doubt.map(|doubt| (part.cases.clone(), doubt)));
        }
        Ok(doubts)
    }

    fn add_feedback(
        &self,
        open: &OpenSubmission,
        results: &[Option<Judged>],
        report: &mut SubmissionReport,
        evidence: &mut Evidence,
        worker: &mut Worker<'_>,
    ) -> Result<()> {
        let judge = self.batch.judge;
        let submission = &self.submissions[open.index];
        let inspection = Inspection {
            judge,
            cases: self.batch.cases,
            submission,
            parts: &open.parts,
            results,
            store: self.batch.store,
            fingerprints: &self.fingerprints,
        };
        if let Err(obstacle) = inspection.add_to(report, evidence, open.files.as_deref(), worker) {
            worker.reset();
            evidence.obstacle = Some(obstacle);
        }
        self.explain_crashes(open, &mut report.cases, worker)?;
        // Nobody has named a solution of the staff's, so no page may show it.
        if let Some(files) = &open.files
            && !submission.is_staffs()
        {
            let (planner, cases) = (&judge.tools.planner, self.batch.cases);
            locate(report, files, planner, &open.parts, cases, results);
        }
        Ok(())
    }
}

fn add_builds(open: &mut OpenSubmission, report: &mut SubmissionReport, evidence: &mut Evidence) {
    for (part, build) in open.parts.iter().zip(open.builds.drain(..)) {
        let Some(mut build) = build else { continue };
        if let Some(plan) = part.plan() {
            build.point_at_own_code(plan);
        }
        report.notes.extend(build.notes);
        report.staff_notes.extend(build.staff_notes);
        report.builds.push(build.report);
        add_new(&mut report.edits, build.edits);
        if let Some(doubt) = build.doubt {
            evidence.doubts.push((part.cases.clone(), doubt));
        }
    }
    for part in &open.parts {
        if let Some(doubt) = &part.doubt {
            evidence.doubts.push((part.cases.clone(), doubt.clone()));
        }
    }
}

/// The file that was taken as the program, if that is in doubt for exactly one part.
fn guessed_main(parts: &[Part], evidence: &Evidence) -> Option<String> {
    let is_unclear = |part: &&Part| {
        let mut doubts = evidence.doubts.iter();
        doubts.any(|(cases, doubt)| doubt.cause == Cause::Main && *cases == part.cases)
    };
    let unclear: Vec<&Part> = parts.iter().filter(is_unclear).collect();
    let [part] = unclear[..] else { return None };
    Some(part.plan()?.main.clone())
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
    if digests.is_empty() {
        return None;
    }
    digests.sort_unstable();
    digests.dedup();
    Some(blake3::hash(digests.as_flattened()).to_hex()[..32].to_owned())
}
