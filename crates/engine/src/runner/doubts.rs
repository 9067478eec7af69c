//! Whether a score stands, or is only proposed to a person.

use std::collections::BTreeMap;

use model::text::listed;
use model::{CaseInfo, Cause, Obstacle, Stands, SubmissionReport, Verdict};

use super::raw::Evidence;

const MOST_REMARKS: usize = 5;

/// What was judged.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Scope {
    Class,
    Run,
    /// Those of a run's shard.
    SomeCases,
}

/// Sets a scored submission aside where a doubt stands, and returns why.
pub fn weigh_doubts(
    submission: &mut SubmissionReport,
    mut evidence: Evidence,
    cases: &[CaseInfo],
    scope: Scope,
) -> Option<Obstacle> {
    let verdict = |case: &usize| submission.cases[*case].verdict;
    evidence
        .remarks
        .retain(|(case, _)| verdict(case) != Verdict::Skipped);
    evidence.remarks.sort();
    evidence.remarks.dedup_by(|later, first| later.1 == first.1);
    let remarks = evidence.remarks.iter().take(MOST_REMARKS);
    let told = remarks.map(|(case, it)| format!("on {}, the program {it}", cases[*case].name));
    submission.staff_notes.extend(told);

    let mut doubts = evidence.doubts;
    // A pass that is in doubt earns nothing once its case counts as skipped.
    let has_run = |case: &usize| verdict(case) != Verdict::Skipped;
    doubts.retain(|(about, it)| it.cause != Cause::Prompt || about.iter().any(has_run));
    doubts.retain(|(about, doubt)| doubt.stands.given(about.iter().map(verdict)));
    // Of each cause the first is told. That of a visible case says more.
    let is_hidden = |about: &[usize]| about.iter().all(|&case| cases[case].hidden);
    doubts.sort_by_key(|(about, it)| {
        (
            it.cause,
            it.stands,
            is_hidden(about),
            about.first().copied(),
        )
    });
    doubts.dedup_by_key(|(_, doubt)| doubt.cause);
    let mut standing = Vec::new();
    for (about, doubt) in doubts {
        match (doubt.stands, scope) {
            (Stands::UnlessOnePasses, Scope::Class) => {
                // The cases of another exercise, or a check, may pass.
                let failure = match submission.cases.iter().any(|case| case.verdict.passed()) {
                    true => {
                        let names = about.iter().map(|&case| cases[case].name.as_str());
                        format!("it does not pass {}", listed(names))
                    }
                    false => "it passes no case".to_owned(),
                };
                standing.push((doubt.cause, format!("{failure}; {}", doubt.reason)))
            }
            // Whoever runs one program can see for themselves.
            (Stands::UnlessOnePasses, Scope::Run) => submission.notes.push(doubt.reason),
            // The other shards' cases may pass.
            (Stands::UnlessOnePasses, Scope::SomeCases) => {}
            _ => standing.push((doubt.cause, doubt.reason)),
        }
    }
    match evidence.is_score_open {
        true => standing.push((Cause::Rule, evidence.unchecked.join("; "))),
        false => submission.notes.extend(evidence.unchecked),
    }
    let reasons = BTreeMap::from_iter(standing);
    let cause = *reasons.keys().next()?;
    let main = evidence.main.filter(|_| reasons.keys().eq([&Cause::Main]));
    submission.propose(reasons, main);
    Some(Obstacle::Review(cause, submission.review_reason.clone()?))
}
