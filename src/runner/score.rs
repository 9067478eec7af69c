//! Turns verdicts into points, in the same way for one run and for merged shards.

use std::collections::{HashMap, HashSet};

use super::progress::ends_chain;
use crate::assignment::{Assignment, Case, Credit, Partial};
use crate::model::{CaseResult, Points, Verdict};

pub(super) fn skipped(name: &str) -> CaseResult {
    CaseResult {
        name: name.to_owned(),
        verdict: Verdict::Skipped,
        score: Points::ZERO,
        message: Some("not run, as an earlier case failed".to_owned()),
        cpu_ms: None,
        wall_ms: None,
        memory_kib: None,
        detail: None,
    }
}

/// Reports all that follows a chain's first failure as skipped, whether or not it got to run.
pub fn skip_after_failures(cases: &[Case], results: &mut [CaseResult]) {
    let mut failed = HashSet::new();
    for (case, result) in cases.iter().zip(results) {
        match case.chain {
            Some(chain) if failed.contains(&chain) => *result = skipped(&case.name),
            Some(chain) if ends_chain(result.verdict) => drop(failed.insert(chain)),
            _ => {}
        }
    }
}

/// Fills in the scores of `results`, which are those of some or all of the assignment's cases.
/// The error says how a checker broke the scoring rules.
pub fn score_cases(
    assignment: &Assignment,
    results: &mut [CaseResult],
    partials: &[Option<Partial>],
) -> Result<(), String> {
    let place: HashMap<&str, usize> = results
        .iter()
        .enumerate()
        .map(|(index, result)| (result.name.as_str(), index))
        .collect();
    let places: Vec<Option<usize>> = assignment
        .cases
        .iter()
        .map(|case| place.get(case.name.as_str()).copied())
        .collect();
    let credit = |place: &Option<usize>| match *place {
        Some(index) => Credit {
            verdict: results[index].verdict,
            partial: partials[index],
        },
        None => Credit {
            verdict: Verdict::Skipped,
            partial: None,
        },
    };
    let scores = assignment.score(&places.iter().map(credit).collect::<Vec<_>>())?;
    for (place, score) in places.into_iter().zip(scores) {
        if let Some(index) = place {
            results[index].score = score;
        }
    }
    Ok(())
}
