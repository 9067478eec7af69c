//! Which cases need not run after a failure.

use std::collections::HashMap;

use model::{CaseResult, Points, Verdict};

use crate::assignment::Case;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Skipping {
    Never,
    /// The rest of an all-or-nothing group, after its first failure.
    WithinGroups,
    /// All that comes after the first failure.
    Everything,
}

/// A chain is a series of cases in which a failure skips all later ones.
#[derive(Clone, Copy)]
pub struct ChainPosition {
    chain: usize,
    position: usize,
}

impl Skipping {
    /// By case. `order` has the indices of the cases in the order in which they run.
    pub(crate) fn chain_positions(
        self,
        cases: &[Case],
        order: impl IntoIterator<Item = usize>,
    ) -> Vec<Option<ChainPosition>> {
        let mut positions = vec![None; cases.len()];
        for (position, index) in order.into_iter().enumerate() {
            positions[index] = match self {
                Self::Never => None,
                Self::WithinGroups => cases[index].chain.map(|chain| ChainPosition {
                    chain,
                    position: index,
                }),
                // A run succeeds without its extra credit.
                Self::Everything if cases[index].is_extra_credit => None,
                Self::Everything => Some(ChainPosition { chain: 0, position }),
            };
        }
        positions
    }
}

/// For each chain of one submission, the earliest position in it of a case that failed.
#[derive(Default)]
pub struct FirstFailures(HashMap<usize, usize>);

impl FirstFailures {
    pub fn note(&mut self, case: Option<ChainPosition>, verdict: Verdict) {
        // A judge error decides nothing.
        if let Some(ChainPosition { chain, position }) = case
            && verdict.is_failure()
            && verdict != Verdict::JudgeError
        {
            let first = self.0.entry(chain).or_insert(position);
            *first = position.min(*first);
        }
    }

    pub fn skips(&self, case: Option<ChainPosition>) -> bool {
        let Some(ChainPosition { chain, position }) = case else {
            return false;
        };
        self.0.get(&chain).is_some_and(|&first| first < position)
    }
}

/// A case that ran only because workers or shards overlap must not show.
pub fn skip_after_failures(positions: &[Option<ChainPosition>], results: &mut [CaseResult]) {
    let mut failures = FirstFailures::default();
    for (&position, result) in positions.iter().zip(&*results) {
        failures.note(position, result.verdict);
    }
    for (&position, result) in positions.iter().zip(results) {
        if failures.skips(position) {
            *result = skipped(&result.name);
        }
    }
}

pub fn skipped(name: &str) -> CaseResult {
    CaseResult {
        name: name.to_owned(),
        verdict: Verdict::Skipped,
        score: Points::ZERO,
        message: Some("not run, as an earlier case failed".to_owned()),
        hint: None,
        cpu_ms: None,
        wall_ms: None,
        memory_kib: None,
        detail: None,
    }
}
