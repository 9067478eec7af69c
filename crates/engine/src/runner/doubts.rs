//! Decides whether a score stands, or is only proposed to a person.

use std::collections::BTreeMap;

use model::text::listed;
use model::{
    CaseInfo, CaseResult, Cause, Doubt, Obstacle, ReviewCondition, SubmissionReport, Verdict,
};

use super::raw::Evidence;

const MAX_REMARKS: usize = 5;

/// What was judged.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Scope {
    Class,
    Run,
    /// A run's shard.
    SomeCases,
}

/// Sets a scored submission aside where a doubt calls for a review, and returns why.
pub fn weigh_doubts(
    submission: &mut SubmissionReport,
    evidence: Evidence,
    cases: &[CaseInfo],
    scope: Scope,
) -> Option<Obstacle> {
    let notes = remarks_in_words(evidence.remarks, cases, &submission.cases);
    submission.staff_notes.extend(notes);

    let mut reasons = BTreeMap::new();
    for (about, doubt) in open_doubts(evidence.doubts, cases, &submission.cases) {
        match (doubt.condition, scope) {
            (ReviewCondition::UnlessOnePasses, Scope::Class) => {
                let failure = failure_in_words(&about, cases, &submission.cases);
                reasons.insert(doubt.cause, format!("{failure}; {}", doubt.reason));
            }
            // Whoever runs one program can see for themselves.
            (ReviewCondition::UnlessOnePasses, Scope::Run) => submission.notes.push(doubt.reason),
            // The other shards' cases may pass.
            (ReviewCondition::UnlessOnePasses, Scope::SomeCases) => {}
            _ => {
                reasons.insert(doubt.cause, doubt.reason);
            }
        }
    }
    if evidence.is_score_open {
        reasons.insert(Cause::Rule, evidence.unchecked.join("; "));
    } else {
        submission.notes.extend(evidence.unchecked);
    }

    let first_cause = *reasons.keys().next()?;
    let is_only_about_main = reasons.keys().eq([&Cause::Main]);
    submission.propose(reasons, evidence.main.filter(|_| is_only_about_main));
    let reason = submission.review_reason.clone()?;
    Some(Obstacle::Review(first_cause, reason))
}

/// The first few, of the cases that have run.
fn remarks_in_words(
    mut remarks: Vec<(usize, String)>,
    cases: &[CaseInfo],
    results: &[CaseResult],
) -> Vec<String> {
    remarks.retain(|(case, _)| results[*case].verdict != Verdict::Skipped);
    remarks.sort();
    remarks.dedup_by(|(_, later), (_, earlier)| later == earlier);
    remarks
        .iter()
        .take(MAX_REMARKS)
        .map(|(case, remark)| format!("on {}, the program {remark}", cases[*case].name))
        .collect()
}

/// The doubts that `results` leave open, one for each cause.
fn open_doubts(
    mut doubts: Vec<(Vec<usize>, Doubt)>,
    cases: &[CaseInfo],
    results: &[CaseResult],
) -> Vec<(Vec<usize>, Doubt)> {
    doubts.retain(|(about, doubt)| {
        let verdicts = about.iter().map(|&case| results[case].verdict);
        let has_run = verdicts.clone().any(|verdict| verdict != Verdict::Skipped);
        // A pass that is in doubt earns nothing once its case counts as skipped.
        (has_run || doubt.cause != Cause::Prompt) && doubt.condition.is_met_by(verdicts)
    });
    // The doubt about a visible case says more.
    doubts.sort_by_key(|(about, doubt)| {
        let is_hidden = about.iter().all(|&case| cases[case].hidden);
        (
            doubt.cause,
            doubt.condition,
            is_hidden,
            about.first().copied(),
        )
    });
    doubts.dedup_by_key(|(_, doubt)| doubt.cause);
    doubts
}

/// Besides the `failed` cases, those of another exercise or a check may pass.
fn failure_in_words(failed: &[usize], cases: &[CaseInfo], results: &[CaseResult]) -> String {
    if results.iter().any(|result| result.verdict.passed()) {
        let names = failed.iter().map(|&case| cases[case].name.as_str());
        format!("it does not pass {}", listed(names))
    } else {
        "it passes no case".to_owned()
    }
}
