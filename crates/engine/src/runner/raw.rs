//! What running the submissions showed, before anything is scored.

use std::mem::take;

use model::{Doubt, Finding, NotebookOutputs, Obstacle, Report, SubmissionReport};
use serde::{Deserialize, Serialize};

use super::chains::{Skipping, skip_after_failures};
use crate::assignment::{Case, Partial};

/// A shard is one of these on disk.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct RawResults {
    /// With verdicts, but no points and no status. A case that was not run here is skipped.
    pub unscored: Report,
    /// For each submission.
    pub evidence: Vec<Evidence>,
}

/// What else decides a submission's score and status.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Evidence {
    /// By case, a checker's score.
    pub partials: Vec<Option<Partial>>,
    pub obstacle: Option<Obstacle>,
    /// Each with the cases that it is about.
    pub doubts: Vec<(Vec<usize>, Doubt)>,
    /// The file that was taken as the program, where that of one program is in doubt.
    pub main: Option<String>,
    /// For the staff, what the program did on a case.
    pub remarks: Vec<(usize, String)>,
    /// The rules that could not be decided, in words.
    pub unchecked: Vec<String>,
    /// Whether one of those would cost points.
    pub is_score_open: bool,
    /// What was found on a case: a leak, or a handed-in output that the program does not print.
    pub findings: Vec<(usize, Finding)>,
    /// What its notebooks showed. It decides nothing, and is here for a shard to keep.
    pub notebook_outputs: Vec<NotebookOutputs>,
}

impl Evidence {
    /// Whether it names no case past `case_count`.
    fn fits(&self, case_count: usize) -> bool {
        let doubted = self.doubts.iter().flat_map(|(cases, _)| cases);
        let found_on = self.findings.iter().map(|(case, _)| case);
        let remarked = self.remarks.iter().map(|(case, _)| case);
        let mut named = doubted.chain(found_on).chain(remarked);
        self.partials.len() == case_count
            && (self.obstacle.is_some() || named.all(|&case| case < case_count))
    }

    /// `other` is that of a shard which has run `own_cases`.
    fn add(&mut self, other: Self, own_cases: &[usize]) {
        for &case in own_cases {
            self.partials[case] = other.partials[case];
        }
        self.obstacle = self.obstacle.take().or(other.obstacle);
        self.findings.extend(other.findings);
        self.findings.sort_by_key(|(case, _)| *case);
        self.doubts.extend(other.doubts);
        self.remarks.extend(other.remarks);
        self.notebook_outputs.extend(other.notebook_outputs);
        self.is_score_open |= other.is_score_open;
        for rule in other.unchecked {
            if !self.unchecked.contains(&rule) {
                self.unchecked.push(rule);
            }
        }
    }
}

impl RawResults {
    /// Whether its lists fit each other and `case_count`, which a file need not.
    pub fn fits(&self, case_count: usize) -> bool {
        let submissions = &self.unscored.submissions;
        let fits = |(report, evidence): (&SubmissionReport, &Evidence)| {
            let count = report.cases.len();
            (count == 0 || count == case_count) && evidence.fits(count)
        };
        self.unscored.cases.len() == case_count
            && submissions.len() == self.evidence.len()
            && submissions.iter().zip(&self.evidence).all(fits)
    }

    /// For a shard that students may read.
    pub fn redact(mut self) -> Self {
        self.unscored = Report::clone(&self.unscored.redact());
        for evidence in &mut self.evidence {
            evidence.remarks.clear();
            for run in &mut evidence.notebook_outputs {
                *run = take(run).redacted();
            }
        }
        self
    }

    /// The results of one run, from those of all its shards in order.
    pub fn join_cases(mut shards: Vec<Self>, cases: &[Case]) -> Self {
        let has_stopped = |shard: &Self| {
            let mut submissions = shard.unscored.submissions.iter();
            submissions.any(|submission| submission.cases.len() != cases.len())
        };
        if let Some(stopped) = shards.iter().position(has_stopped) {
            return shards.swap_remove(stopped);
        }
        let shard_count = shards.len();
        let mut whole = shards.remove(0);
        for (shard, number) in shards.into_iter().zip(1..) {
            let own_cases: Vec<usize> = (number..cases.len()).step_by(shard_count).collect();
            whole.take_cases(shard, &own_cases);
        }
        let positions = Skipping::WithinGroups.chain_positions(cases, 0..cases.len());
        for submission in &mut whole.unscored.submissions {
            skip_after_failures(&positions, &mut submission.cases);
        }
        whole
    }

    /// Takes over what `shard` has found on its own cases.
    fn take_cases(&mut self, shard: Self, own_cases: &[usize]) {
        for &case in own_cases {
            self.unscored.cases[case] = shard.unscored.cases[case].clone();
        }
        let reports = self.unscored.submissions.iter_mut();
        for (report, of_shard) in reports.zip(&shard.unscored.submissions) {
            for &case in own_cases {
                report.cases[case] = of_shard.cases[case].clone();
            }
        }
        for (evidence, of_shard) in self.evidence.iter_mut().zip(shard.evidence) {
            evidence.add(of_shard, own_cases);
        }
    }

    /// The results of one class, from those of all its shards in order.
    pub fn join_submissions(mut shards: Vec<Self>) -> Self {
        let (submissions, evidence) = shards
            .iter_mut()
            .map(|shard| {
                (
                    take(&mut shard.unscored.submissions),
                    take(&mut shard.evidence),
                )
            })
            .unzip();
        let mut whole = shards.swap_remove(0);
        whole.unscored.submissions = interleave(submissions);
        whole.evidence = interleave(evidence);
        for shard in shards {
            for (case, other) in whole.unscored.cases.iter_mut().zip(shard.unscored.cases) {
                case.input = case.input.take().or(other.input);
            }
        }
        whole
    }
}

/// Joins items that were dealt out in turn.
fn interleave<T>(parts: Vec<Vec<T>>) -> Vec<T> {
    let total = parts.iter().map(Vec::len).sum();
    let mut parts: Vec<_> = parts.into_iter().map(Vec::into_iter).collect();
    let mut items = Vec::with_capacity(total);
    while items.len() < total {
        items.extend(parts.iter_mut().filter_map(Iterator::next));
    }
    items
}
