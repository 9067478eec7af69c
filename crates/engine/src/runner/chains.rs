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

/// A case's chain, and its place in it.
pub type Link = Option<(usize, usize)>;

impl Skipping {
    /// For each case, given the order in which they run.
    pub fn links(self, cases: &[Case], order: impl IntoIterator<Item = usize>) -> Vec<Link> {
        let mut links = vec![None; cases.len()];
        for (place, index) in order.into_iter().enumerate() {
            links[index] = match self {
                Self::Never => None,
                Self::WithinGroups => cases[index].chain.map(|chain| (chain, index)),
                Self::Everything => Some((0, place)),
            };
        }
        links
    }
}

/// For each chain of one submission, the earliest place in it of a case that failed.
#[derive(Default)]
pub struct FirstFailures(HashMap<usize, usize>);

impl FirstFailures {
    pub fn note(&mut self, link: Link, verdict: Verdict) {
        // A judge error decides nothing.
        if let Some((chain, place)) = link
            && verdict.is_failure()
            && verdict != Verdict::JudgeError
        {
            let first = self.0.entry(chain).or_insert(place);
            *first = place.min(*first);
        }
    }

    pub fn skips(&self, link: Link) -> bool {
        link.is_some_and(|(chain, place)| self.0.get(&chain).is_some_and(|&first| first < place))
    }
}

/// A case that ran only because workers or shards overlap must not show.
pub fn skip_after_failures(links: &[Link], results: &mut [CaseResult]) {
    let mut failures = FirstFailures::default();
    (links.iter().zip(&*results)).for_each(|(&link, result)| failures.note(link, result.verdict));
    for (_, result) in (links.iter().zip(results)).filter(|(link, _)| failures.skips(**link)) {
        *result = skipped(&result.name);
    }
}

pub fn skipped(name: &str) -> CaseResult {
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
