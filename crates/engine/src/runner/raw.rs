//! What running the submissions showed, before anything is scored.

use std::mem::take;

use model::{Doubt, Finding, Obstacle, Report, SubmissionReport};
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
}

impl RawResults {
    /// Whether its lists fit each other and `case_count`, which a file need not.
    pub fn fits(&self, case_count: usize) -> bool {
        let Report {
            cases, submissions, ..
        } = &self.unscored;
        let fits = |(report, evidence): (&SubmissionReport, &Evidence)| {
            let (count, doubted) = (
                report.cases.len(),
                evidence.doubts.iter().flat_map(|it| &it.0),
            );
            let found_on = evidence.findings.iter().map(|it| &it.0);
            let remarked = evidence.remarks.iter().map(|it| &it.0);
            let mut named = doubted.chain(found_on).chain(remarked);
            [0, case_count].contains(&count)
                && evidence.partials.len() == count
                && (evidence.obstacle.is_some() || named.all(|&case| case < count))
        };
        cases.len() == case_count
            && submissions.len() == self.evidence.len()
            && submissions.iter().zip(&self.evidence).all(fits)
    }

    /// For a shard that students may read.
    pub fn redact(mut self) -> Self {
        self.unscored = Report::clone(&self.unscored.redact());
        self.evidence.iter_mut().for_each(|it| it.remarks.clear());
        self
    }

    /// The results of one run, from those of all its shards in order.
    pub fn join_cases(mut shards: Vec<Self>, cases: &[Case]) -> Self {
        let is_whole = |it: &Self| {
            it.unscored
                .submissions
                .iter()
                .all(|it| it.cases.len() == cases.len())
        };
        if let Some(stopped) = shards.iter().position(|it| !is_whole(it)) {
            return shards.swap_remove(stopped);
        }
        let mut whole = shards[0].clone();
        for (number, shard) in shards.iter().enumerate().skip(1) {
            let own = || (number..cases.len()).step_by(shards.len());
            own().for_each(|case| whole.unscored.cases[case] = shard.unscored.cases[case].clone());
            let pieces = shard.unscored.submissions.iter().zip(&shard.evidence);
            let joined = whole
                .unscored
                .submissions
                .iter_mut()
                .zip(&mut whole.evidence);
            for ((report, evidence), (piece, more)) in joined.zip(pieces) {
                for case in own() {
                    report.cases[case] = piece.cases[case].clone();
                    evidence.partials[case] = more.partials[case];
                }
                evidence.obstacle = evidence.obstacle.take().or(more.obstacle.clone());
                evidence.findings.extend(more.findings.iter().cloned());
                evidence.findings.sort_by_key(|(case, _)| *case);
                evidence.doubts.extend(more.doubts.iter().cloned());
                evidence.is_score_open |= more.is_score_open;
                let unchecked = more
                    .unchecked
                    .iter()
                    .filter(|it| !evidence.unchecked.contains(it));
                evidence
                    .unchecked
                    .extend(Vec::from_iter(unchecked.cloned()));
                evidence.remarks.extend(more.remarks.iter().cloned());
            }
        }
        let links = Skipping::WithinGroups.links(cases, 0..cases.len());
        (whole.unscored.submissions.iter_mut())
            .for_each(|it| skip_after_failures(&links, &mut it.cases));
        whole
    }

    /// The results of one class, from those of all its shards in order.
    pub fn join_submissions(mut shards: Vec<Self>) -> Self {
        let (submissions, evidence) = shards
            .iter_mut()
            .map(|it| (take(&mut it.unscored.submissions), take(&mut it.evidence)))
            .unzip();
        let mut whole = shards.swap_remove(0);
        (whole.unscored.submissions, whole.evidence) =
            (deal_back(submissions), deal_back(evidence));
        for shard in shards {
            for (case, other) in whole.unscored.cases.iter_mut().zip(shard.unscored.cases) {
                case.input = case.input.take().or(other.input);
            }
        }
        whole
    }
}

/// Joins items that were dealt out in turn.
fn deal_back<T>(parts: Vec<Vec<T>>) -> Vec<T> {
    let total = parts.iter().map(Vec::len).sum();
    let mut parts: Vec<_> = parts.into_iter().map(Vec::into_iter).collect();
    let mut items = Vec::with_capacity(total);
    while items.len() < total {
        items.extend(parts.iter_mut().filter_map(Iterator::next));
    }
    items
}
