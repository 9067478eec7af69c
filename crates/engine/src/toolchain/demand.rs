//! Decides what is worth preparing, from what the builds so far could have used.

use serde::{Deserialize, Serialize};

use crate::languages::{Part, Parts};

/// Preparing a part takes this many times what it saves one build.
const COST_PER_SAVING: f64 = 3.5;
/// Each takes tens of megabytes of the cache.
const MOST_PREPARED: usize = 8;
const MOST_REMEMBERED: usize = 200;

#[derive(Clone, Serialize, Deserialize)]
pub struct UsageHistory {
    /// What each of the latest builds could have used.
    seen: Vec<Parts>,
    pub prepared: Vec<Parts>,
}

impl UsageHistory {
    /// Nearly every build can use the first part, so that counts as seen once.
    pub fn new(prepared: Vec<Parts>) -> Self {
        Self {
            seen: vec![Parts::FIRST],
            prepared,
        }
    }

    pub fn seen_count(&self) -> usize {
        self.seen.len()
    }

    /// Notes a build that can use `wanted`, and returns all that can serve it, best first. One may
    /// be new, if `coming` builds like the earlier ones would repay it.
    pub fn choose(&mut self, table: &[Part], wanted: Parts, coming: usize) -> Vec<Parts> {
        let saved_ms = |parts: Parts| parts.of(table).map(|it| it.saves_ms).sum::<u32>();
        let serving = |prepared: &[Parts], build: Parts| {
            Vec::from_iter(prepared.iter().copied().filter(|it| build.contains(*it)))
        };
        let saved_already = |build| {
            serving(&self.prepared, build)
                .into_iter()
                .map(saved_ms)
                .max()
        };
        let earlier = Vec::from_iter(self.seen.iter().map(|&it| (it, saved_already(it))));
        let builds_per_earlier = coming as f64 / (earlier.len() + 1) as f64;
        let profit_ms = |parts: Parts| {
            let saved = saved_ms(parts);
            let served = earlier.iter().filter(|it| it.0.contains(parts));
            let gain: u32 = served
                .map(|it| saved.saturating_sub(it.1.unwrap_or(0)))
                .sum();
            f64::from(gain) * builds_per_earlier - f64::from(saved) * COST_PER_SAVING
        };
        let shared = self.seen.iter().map(|it| it.shared_with(wanted));
        let best = shared
            .map(|it| (it, profit_ms(it)))
            .max_by(|a, b| a.1.total_cmp(&b.1));
        if let Some((parts, _)) =
            best.filter(|it| it.1 > 0.0 && self.prepared.len() < MOST_PREPARED)
        {
            self.prepared.push(parts);
        }
        if self.seen.len() == MOST_REMEMBERED {
            self.seen.remove(0);
        }
        self.seen.push(wanted);
        let mut usable = serving(&self.prepared, wanted);
        usable.sort_by_key(|it| std::cmp::Reverse(saved_ms(*it)));
        usable
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const TABLE: [Part; 4] = [
        Part::new("streams", 160),
        Part::new("common", 70),
        Part::new("rare", 70),
        Part::new("all", 900),
    ];

    /// What gets prepared for a class, which repeats `habits`.
    fn prepared(students: usize, habits: &[&str]) -> Vec<String> {
        let mut demand = UsageHistory::new(Vec::new());
        for (student, habit) in (0..students).zip(habits.iter().cycle()) {
            let wanted = Parts::among(&TABLE, |name| habit.contains(name));
            let usable = demand.choose(&TABLE, wanted, students - student);
            assert!(usable.iter().all(|it| wanted.contains(*it)));
        }
        let names = |it: &Parts| Vec::from_iter(it.of(&TABLE).map(|it| it.name)).join(" ");
        demand.prepared.iter().map(names).collect()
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
        let mut demand = UsageHistory::new(Vec::new());
        let first_served = (1..10).find(|_| {
            !demand
                .choose(&TABLE, Parts::FIRST, demand.seen_count())
                .is_empty()
        });
        assert_eq!(first_served, Some(5));
    }
}
