//! Judges the staff's own programs, where there are no shards, no marks and no feedback.

use std::path::Path;

use anyhow::Result;
use engine::runner::{Batch, Provenance, Submission, execute, finish};
use model::{CaseResult, Obstacle, ReportKind, SubmissionReport};

/// What came of one program.
pub struct JudgedSolution {
    pub report: SubmissionReport,
    pub obstacle: Option<Obstacle>,
}

/// The results are in the order of `paths`.
pub fn judge_solutions(batch: Batch<'_>, paths: &[&Path]) -> Result<Vec<JudgedSolution>> {
    let mut submissions = Vec::new();
    for path in paths {
        submissions.push(Submission::new(Provenance::Staff(path.to_path_buf()))?);
    }
    judge_all(batch, &submissions)
}

pub fn judge_one(batch: Batch<'_>, submission: Submission) -> Result<JudgedSolution> {
    Ok(judge_all(batch, &[submission])?.remove(0))
}

fn judge_all(batch: Batch<'_>, submissions: &[Submission]) -> Result<Vec<JudgedSolution>> {
    let batch = Batch {
        gives_feedback: false,
        ..batch
    };
    let (raw, _) = execute(batch, submissions, ReportKind::Run)?;
    let auto = finish(raw, batch.judge.assignment);
    let judged = auto.unmarked.submissions.into_iter().zip(auto.obstacles);
    Ok(judged
        .map(|(report, obstacle)| JudgedSolution { report, obstacle })
        .collect())
}

impl JudgedSolution {
    pub fn failures(&self) -> impl Iterator<Item = &CaseResult> {
        self.report
            .cases
            .iter()
            .filter(|result| !result.verdict.passed())
    }

    pub fn why_it_cannot_run(&self) -> Option<String> {
        if let Some(obstacle) = &self.obstacle {
            return Some(obstacle.to_string());
        }
        let errors = self
            .report
            .builds
            .iter()
            .find_map(|build| build.errors.as_ref())?;
        Some(format!("it does not compile\n{}", errors.text.trim_end()))
    }
}
