//! The first task of a submission: copies, plans and builds it, as far as stored results leave
//! anything to do.

use std::time::Instant;

use anyhow::Result;
use model::{Obstacle, Verdict};
use parking_lot::Mutex;
use sandbox::Worker;

use super::events::Event;
use super::parts::{BuiltPart, Part};
use super::session::{OpenSubmission, Progress, Session, Stored};
use super::submission::Submission;
use crate::judge::{Files, Judged};
use crate::toolchain::BuildOutcome;

impl Session<'_> {
    pub fn open(&self, index: usize, worker: &mut Worker<'_>) -> Result<OpenSubmission> {
        let submission = &self.submissions[index];
        let started = Instant::now();
        let mut progress = Progress {
            results: vec![None; self.batch.cases.len()],
            ..Progress::default()
        };
        let mut files = None;
        let parts = self
            .plan(submission, &mut files, worker)
            .unwrap_or_else(|obstacle| {
                progress.obstacle = Some(obstacle);
                Vec::new()
            });
        self.recall_results(&parts, &mut progress);

        let (mut programs, mut builds) = (Vec::new(), Vec::new());
        for part in &parts {
            let built = self.build(part, &mut progress, worker)?;
            if built.outcome.as_ref().is_some_and(BuildOutcome::has_failed) {
                progress.fail_all(part, Judged::new(Verdict::CompileError));
                (self.batch.listener)(Event::DidNotCompile {
                    submission: &submission.known.name,
                });
            }
            if let Some(absence) = part.absence() {
                let message = format!("nothing was handed in: {absence}");
                progress.fail_all(part, Judged::saying(Verdict::CompileError, message));
            }
            programs.push(built.program);
            builds.push(built.outcome);
        }
        if matches!(progress.obstacle, Some(Obstacle::Fault(_))) {
            worker.reset();
        }
        let notebook_outputs = match &files {
            Some(files) => self.notebook_outputs(submission, files, &parts, worker)?,
            None => Vec::new(),
        };
        Ok(OpenSubmission {
            index,
            held_back: Vec::new(),
            files,
            parts,
            programs,
            builds,
            notebook_outputs,
            started,
            progress: Mutex::new(progress),
        })
    }

    /// Sets `files` even where no plan can be made of them, since the report still shows them.
    fn plan(
        &self,
        submission: &Submission,
        files: &mut Option<Files>,
        worker: &mut Worker<'_>,
    ) -> Result<Vec<Part>, Obstacle> {
        *files = submission.gather(self.batch.judge, worker.launcher()?)?;
        submission.plan(files.as_ref(), self.batch.cases, self.batch.judge)
    }

    fn recall_results(&self, parts: &[Part], progress: &mut Progress) {
        for part in parts {
            for &case in &part.cases {
                if let Some(judged) = self.load(Stored::Result(case), part) {
                    self.record(progress, case, judged);
                }
            }
        }
        let count = progress.results.iter().flatten().count();
        if count > 0 {
            tracing::debug!(count, "found stored results");
        }
    }

    /// A stored outcome is enough where the build has failed, or where no case needs the program.
    fn build(
        &self,
        part: &Part,
        progress: &mut Progress,
        worker: &mut Worker<'_>,
    ) -> Result<BuiltPart> {
        if let Some(outcome) = self.load::<BuildOutcome>(Stored::Build, part)
            && (outcome.has_failed() || !self.is_any_due(progress, &part.cases))
        {
            tracing::debug!("found the stored outcome of the build");
            return Ok(BuiltPart {
                outcome: Some(outcome),
                program: None,
            });
        }
        let built = worker
            .launcher()
            .and_then(|launcher| part.build(self.batch.judge.tools, launcher))
            .unwrap_or_else(|fault| {
                progress.obstacle = Some(fault.into());
                BuiltPart::default()
            });
        if let Some(outcome) = &built.outcome
            && outcome.doubt.is_none()
        {
            self.save(Stored::Build, part, outcome)?;
        }
        Ok(built)
    }
}

impl Progress {
    fn fail_all(&mut self, part: &Part, failure: Judged) {
        for &case in &part.cases {
            self.results[case] = Some(failure.clone());
        }
    }
}
