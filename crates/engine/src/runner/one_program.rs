//! A score must be one that a single program earns.
//!
//! Each case keeps its best result over the fallbacks. Without this check, code that prints `yes`
//! with a fallback and `no` without it would pass every case.

use std::sync::Arc;

use anyhow::Result;
use model::{Cause, Doubt, ReviewCondition};
use sandbox::Worker;

use super::batch::Batch;
use crate::judge::{Attempt, FallbackProgram, Judged, units_of};
use crate::toolchain::Program;

const REASON: &str = "it passes some cases only with a fallback, which makes it fail others, so no single program earns this score";

/// A case's index, and its result.
type Outcome = (usize, Judged);

/// `as_written` was built for `part_cases`, and `results` are those of them that count.
pub fn doubt_about_mixed_results(
    batch: &Batch<'_>,
    as_written: &Program,
    part_cases: &[usize],
    results: &[(usize, &Judged)],
    worker: &mut Worker<'_>,
) -> Result<Option<Doubt>> {
    if results.iter().all(|(_, judged)| judged.earned_by.is_none()) {
        return Ok(None);
    }
    let mut units = units_of(batch.cases);
    units.retain(|unit| part_cases.binary_search(&unit[0]).is_ok());

    let mut earned = of_other_shards(batch, as_written, &units, worker)?;
    earned.extend(results.iter().map(|&(case, judged)| (case, judged.clone())));
    earned.retain(|(case, judged)| judged.earns_something(&batch.cases[*case]));
    earned.sort_by_key(|(case, _)| *case);

    let mut tried: Vec<&Arc<Program>> = Vec::new();
    for (_, judged) in &earned {
        let Some(FallbackProgram(program)) = &judged.earned_by else {
            continue;
        };
        if tried.iter().any(|other| Arc::ptr_eq(other, program)) {
            continue;
        }
        if earns_all(batch, program, &earned, &units, worker)? {
            return Ok(None);
        }
        tried.push(program);
    }
    let is_mixed = !tried.is_empty();
    Ok(is_mixed.then(|| Cause::OtherSystem.doubt(ReviewCondition::Always, REASON)))
}

/// The cases that a fallback loses may all be another shard's.
fn of_other_shards(
    batch: &Batch<'_>,
    as_written: &Program,
    units: &[Vec<usize>],
    worker: &mut Worker<'_>,
) -> Result<Vec<Outcome>> {
    let (attempt, mut results) = (Attempt::solo(as_written), Vec::new());
    for unit in units {
        if unit.iter().all(|&case| (batch.is_in_shard)(case)) {
            continue;
        }
        let outcome = batch.judge.judge(batch.cases, unit, &attempt, worker)?;
        for (case, judged) in outcome.results {
            if !(batch.is_in_shard)(case) {
                results.push((case, judged.weighed_for(&batch.cases[case])));
            }
        }
    }
    Ok(results)
}

/// `earned` is in the order of the cases.
fn earns_all(
    batch: &Batch<'_>,
    program: &Arc<Program>,
    earned: &[Outcome],
    units: &[Vec<usize>],
    worker: &mut Worker<'_>,
) -> Result<bool> {
    let earned_by_another = |case: usize| {
        let index = earned.binary_search_by_key(&case, |(case, _)| *case).ok()?;
        let judged = &earned[index].1;
        match &judged.earned_by {
            Some(FallbackProgram(earner)) if Arc::ptr_eq(earner, program) => None,
            _ => Some(judged),
        }
    };
    for unit in units {
        if unit.iter().all(|&case| earned_by_another(case).is_none()) {
            continue;
        }
        let outcome = batch.judge.judge_only(program, batch.cases, unit, worker)?;
        for (index, again) in outcome.results {
            let Some(best) = earned_by_another(index) else {
                continue;
            };
            let case = &batch.cases[index];
            let again = again.weighed_for(case);
            let loses_pass = best.verdict.passed() && !again.verdict.passed();
            if loses_pass || again.share_of(case) < best.share_of(case) {
                return Ok(false);
            }
        }
    }
    Ok(true)
}
