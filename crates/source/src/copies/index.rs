//! Who has each feature, and what it weighs: the fewer have it, the more.

use rayon::prelude::*;

use super::Work;
use super::features::{Course, Feature, SHARES, features};
use super::tokens::Tokens;

/// In a smaller class, a majority may be one copy.
const LEAST_MAJORITY: usize = 5;

/// A feature that several have.
pub struct Shared {
    pub feature: Feature,
    pub weight: f32,
    /// Where its holders are in the index's list of them.
    start: u32,
    pub holders: u32,
}

pub struct Index {
    /// By feature. None of them is the course's, or most of the class's.
    pub shared: Vec<Shared>,
    holders: Vec<u32>,
    /// For each work, its indexes of `shared` that count in a similarity.
    pub of_work: Vec<Vec<u32>>,
    /// For each work and view, the weight of all its features.
    pub totals: Vec<[f32; SHARES.len()]>,
}

impl Index {
    pub fn new(works: &[Work], course: &Course) -> Self {
        let entries = works
            .par_iter()
            .enumerate()
            .flat_map_iter(|(number, work)| {
                let own = features(&Tokens::of(&work.files), &course.names).into_iter();
                (own.filter(|it| !course.features.contains(it)))
                    .map(move |it| u64::from(it.0) << 32 | number as u64)
            });
        let mut entries: Vec<u64> = entries.collect();
        entries.par_sort_unstable();
        let count = works.iter().filter(|it| !it.files.is_empty()).count();
        let rarity = |holders: usize| ((count + 1) as f32 / holders.max(2) as f32).ln();
        let mut index = Self {
            shared: Vec::new(),
            holders: Vec::new(),
            of_work: vec![Vec::new(); works.len()],
            totals: vec![[0.0; _]; works.len()],
        };
        let weights = Vec::from_iter((0..=count).map(|it| rarity(it) / rarity(2)));
        let alike = entries.chunk_by(|one, next| one >> 32 == next >> 32);
        let this_year = works
            .iter()
            .filter(|it| !it.files.is_empty() && !it.is_earlier)
            .count();
        let is_common = |alike: &[u64]| {
            let is_majority =
                |some: usize, all: usize| some >= LEAST_MAJORITY && some > all * 2 / 3;
            let of_this_year = || {
                alike
                    .iter()
                    .filter(|&&it| !works[it as u32 as usize].is_earlier)
                    .count()
            };
            is_majority(alike.len(), count)
                || is_majority(alike.len(), this_year) && is_majority(of_this_year(), this_year)
        };
        for alike in alike.filter(|it| !is_common(it)) {
            let (feature, holders) = (
                Feature((alike[0] >> 32) as u32),
                alike.iter().map(|&it| it as u32),
            );
            let (weight, is_shared) = (weights[alike.len()], alike.len() > 1);
            for work in holders.clone().filter(|_| feature.view() < SHARES.len()) {
                index.totals[work as usize][feature.view()] += weight;
                index.of_work[work as usize].extend(is_shared.then_some(index.shared.len() as u32));
            }
            if is_shared {
                index.shared.push(Shared {
                    feature,
                    weight,
                    start: index.holders.len() as u32,
                    holders: alike.len() as u32,
                });
                index.holders.extend(holders);
            }
        }
        index
    }

    pub fn holders_of(&self, shared: &Shared) -> &[u32] {
        &self.holders[shared.start as usize..][..shared.holders as usize]
    }

    pub fn find(&self, feature: Feature) -> Option<&Shared> {
        let at = self.shared.binary_search_by_key(&feature, |it| it.feature);
        at.ok().map(|at| &self.shared[at])
    }

    pub fn own_weight(&self, work: usize) -> f32 {
        self.totals[work].iter().sum()
    }
}
