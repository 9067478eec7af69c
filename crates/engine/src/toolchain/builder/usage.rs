//! Decides which sets of headers are worth precompiling, from what the builds so far could have used.

use std::cmp::Reverse;

use serde::{Deserialize, Serialize};

use crate::languages::{HeaderSet, Precompilable};

/// Precompiling a header takes this many times as long as it saves one build.
const COST_PER_SAVING: f64 = 3.5;
/// Each takes tens of megabytes of the cache.
const MAX_PREPARED: usize = 8;
const MAX_REMEMBERED: usize = 200;

#[derive(Clone, Serialize, Deserialize)]
pub struct UsageHistory {
    /// What each of the latest builds could have used.
    seen: Vec<HeaderSet>,
    /// The sets that are precompiled, or about to be.
    pub prepared: Vec<HeaderSet>,
}

impl UsageHistory {
    /// Nearly every build can use the table's first header, so that counts as seen once.
    pub fn new(prepared: Vec<HeaderSet>) -> Self {
        Self {
            seen: vec![HeaderSet::FIRST],
            prepared,
        }
    }

    pub fn seen_count(&self) -> usize {
        self.seen.len()
    }

    /// Notes a build that includes `wanted`, and returns all sets that can serve it, the best first.
    /// One may be new, if `coming` builds like the earlier ones would repay it.
    pub fn choose(
        &mut self,
        table: &[Precompilable],
        wanted: HeaderSet,
        coming: usize,
    ) -> Vec<HeaderSet> {
        if self.prepared.len() < MAX_PREPARED {
            self.prepared
                .extend(self.most_profitable(table, wanted, coming));
        }
        if self.seen.len() == MAX_REMEMBERED {
            self.seen.remove(0);
        }
        self.seen.push(wanted);
        let mut usable: Vec<HeaderSet> = self.prepared_for(wanted).collect();
        usable.sort_by_key(|headers| Reverse(headers.saved_ms(table)));
        usable
    }

    /// The prepared sets that hold no more than a build includes.
    fn prepared_for(&self, included: HeaderSet) -> impl Iterator<Item = HeaderSet> {
        self.prepared
            .iter()
            .copied()
            .filter(move |headers| included.contains(*headers))
    }

    /// Of what `wanted` shares with each earlier build, the set that would gain most, if any gains.
    fn most_profitable(
        &self,
        table: &[Precompilable],
        wanted: HeaderSet,
        coming: usize,
    ) -> Option<HeaderSet> {
        let best_saving_ms = |build: &HeaderSet| {
            let savings = self
                .prepared_for(*build)
                .map(|headers| headers.saved_ms(table));
            savings.max().unwrap_or(0)
        };
        let already_saved_ms: Vec<u32> = self.seen.iter().map(best_saving_ms).collect();
        let coming_per_seen = coming as f64 / (self.seen.len() + 1) as f64;
        let profit_ms = |candidate: HeaderSet| {
            let saved_ms = candidate.saved_ms(table);
            let mut gain_ms = 0;
            for (build, already_ms) in self.seen.iter().zip(&already_saved_ms) {
                if build.contains(candidate) {
                    gain_ms += saved_ms.saturating_sub(*already_ms);
                }
            }
            f64::from(gain_ms) * coming_per_seen - f64::from(saved_ms) * COST_PER_SAVING
        };
        let candidates = self.seen.iter().map(|build| build.shared_with(wanted));
        let (best, profit) = candidates
            .map(|candidate| (candidate, profit_ms(candidate)))
            .max_by(|(_, one), (_, other)| one.total_cmp(other))?;
        (profit > 0.0).then_some(best)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const TABLE: [Precompilable; 4] = [
        Precompilable::new("streams", 160),
        Precompilable::new("common", 70),
        Precompilable::new("rare", 70),
        Precompilable::new("all", 900),
    ];

    /// What gets prepared for a class, which repeats `habits`.
    fn prepared(students: usize, habits: &[&str]) -> Vec<String> {
        let mut history = UsageHistory::new(Vec::new());
        for (student, habit) in (0..students).zip(habits.iter().cycle()) {
            let wanted = HeaderSet::among(&TABLE, |name| habit.contains(name));
            let usable = history.choose(&TABLE, wanted, students - student);
            assert!(usable.iter().all(|headers| wanted.contains(*headers)));
        }
        let names = |headers: &HeaderSet| {
            Vec::from_iter(headers.of(&TABLE).map(|header| header.name)).join(" ")
        };
        history.prepared.iter().map(names).collect()
    }

    #[test]
    fn only_what_repays_its_cost_is_prepared() {
        let habits = [
            "streams rare",
            "streams common",
            "streams common",
            "streams",
            "streams common",
        ];
        assert!(prepared(3, &habits).is_empty());
        assert_eq!(prepared(10, &habits), ["streams"]);
        assert_eq!(prepared(60, &habits), ["streams", "streams common"]);
        assert_eq!(prepared(20, &["all"]), ["all"]);
        let mut one_odd = ["streams"; 60];
        one_odd[0] = "all";
        assert_eq!(prepared(60, &one_odd), ["streams"]);
    }

    #[test]
    fn single_builds_earn_it_in_time() {
        let mut history = UsageHistory::new(Vec::new());
        let first_served = (1..10).find(|_| {
            !history
                .choose(&TABLE, HeaderSet::FIRST, history.seen_count())
                .is_empty()
        });
        assert_eq!(first_served, Some(5));
    }
}
