//! A score must be one that a single program earns.
//!
//! Each case keeps its best result over the fallbacks. Without this check, code that prints `yes`
//! with a fallback and `no` without it would pass every case.

use std::sync::Arc;

use anyhow::Result;
use model::{Cause, Doubt, Stands};
use sandbox::Worker;

use super::batch::Batch;
use crate::judge::{Attempt, Judged, units_of};
use crate::toolchain::Program;

const REASON: &str = "it passes some cases only with a fallback, which makes it fail others, so no single program earns this score";

/// A case's place, and its result.
type Outcome = (usize, Judged);

/// `results` are those that count of the cases `of_part`, for which `as_written` was built.
pub fn doubt_about_mixed_results(
    batch: &Batch<'_>,
    as_written: &Program,
    of_part: &[usize],
    results: &[(usize, &Judged)],
    worker: &mut Worker<'_>,
) -> Result<Option<Doubt>> {
    if results.iter().all(|(_, judged)| judged.earner.is_none()) {
        return Ok(None);
    }
    let mut units = units_of(batch.cases);
    units.retain(|unit| of_part.binary_search(&unit[0]).is_ok());

    let mut earned = of_other_shards(batch, as_written, &units, worker)?;
    earned.extend(results.iter().map(|&(case, judged)| (case, judged.clone())));
    earned.retain(|(case, judged)| judged.earns_something(&batch.cases[*case]));
    earned.sort_by_key(|(case, _)| *case);

    let mut tried: Vec<&Arc<Program>> = Vec::new();
    for earner in earned
        .iter()
        .filter_map(|(_, judged)| judged.earner.as_ref())
    {
        let program = &earner.0;
        if tried.iter().any(|other| Arc::ptr_eq(other, program)) {
            continue;
        }
        if earns_all(batch, program, &earned, &units, worker)? {
            return Ok(None);
        }
        tried.push(program);
    }
    let is_mixed = !tried.is_empty();
    Ok(is_mixed.then(|| Cause::OtherSystem.doubt(Stands::Always, REASON)))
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
        if unit.iter().all(|&case| (batch.is_ours)(case)) {
            continue;
        }
        let step = batch.judge.judge(batch.cases, unit, &attempt, worker)?;
        for (case, judged) in step.judged {
            if !(batch.is_ours)(case) {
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
        let place = earned.binary_search_by_key(&case, |(case, _)| *case).ok()?;
        let judged = &earned[place].1;
        match &judged.earner {
            Some(earner) if Arc::ptr_eq(&earner.0, program) => None,
            _ => Some(judged),
        }
    };
    for unit in units {
        if unit.iter().all(|&case| earned_by_another(case).is_none()) {
            continue;
        }
        let step = batch.judge.judge_only(program, batch.cases, unit, worker)?;
        for (index, again) in step.judged {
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
