//! Scores the pairs that could be alike, at a cost per student that does not grow with the class.

use std::mem;

use rayon::prelude::*;

use super::features::{PerView, VIEW_SHARES, telling_weight};
use super::groups::NearCopies;
use super::index::Index;
use super::work::{Work, with_source};

/// How many holders of its rarest features a work looks at, to find its likely matches.
const MAX_HOLDERS_VISITED: usize = 3000;
const MIN_MATCHES_PER_WORK: usize = 10;
/// A class with no more pairs than this has all of them scored.
const MIN_PAIRS_SCORED: usize = 12_000;
const SAMPLE_PAIRS: usize = 2000;
/// It is added to each program's weight, which keeps tiny programs from the top.
const SMOOTHING_WEIGHT: f32 = 8.0;
/// The smaller program counts for this much, so that padding a copy gains little.
const SHARE_OF_SMALLER: f32 = 0.95;

pub struct ScoredPair {
    pub works: [usize; 2],
    pub similarity: f32,
    /// The [`telling_weight`] of the features that both have.
    pub shared_weight: f32,
}

/// At least `wanted` pairs if the class has them, the most alike first.
pub fn likely_pairs(index: &Index, works: &[Work], wanted: usize) -> Vec<ScoredPair> {
    let compared = with_source(works);
    let pair_count = wanted.max(MIN_PAIRS_SCORED);
    let per_work = pair_count.saturating_mul(2) / compared.len().max(1);
    let per_work = per_work.max(MIN_MATCHES_PER_WORK);

    let pairs_of = |scratch: &mut Vec<f32>, &work: &usize| -> Vec<[usize; 2]> {
        let others = if per_work >= compared.len() {
            compared.clone()
        } else {
            likely_matches(index, work, scratch)
        };
        let pairs = others.into_iter().map(|other| [work, other]);
        let pairs = pairs.filter(|&pair| is_pair(works, pair));
        pairs.take(per_work).collect()
    };
    let candidates = compared
        .par_iter()
        .map_init(|| vec![0.0; works.len()], pairs_of)
        .flatten_iter()
        .collect();

    let mut scored = score_pairs(index, candidates);
    scored.retain(|pair| pair.similarity > 0.0);
    scored.sort_by(|one, other| other.similarity.total_cmp(&one.similarity));
    scored
}

/// The similarities of pairs that are drawn at random, in rising order. A large group counts as
/// one work, or it would decide what is usual for everybody else.
pub fn sample_similarities(index: &Index, works: &[Work], groups: &[NearCopies]) -> Vec<f32> {
    let mut compared = with_source(works);
    for group in groups {
        compared.retain(|&work| group.others.iter().all(|&(other, _)| other != work));
    }
    let mut random = fastrand::Rng::with_seed(0);
    let mut pairs = Vec::new();
    for _ in 0..SAMPLE_PAIRS {
        if let Some(&one) = random.choice(&compared)
            && let Some(&other) = random.choice(&compared)
            && is_pair(works, [one, other])
        {
            pairs.push([one, other]);
        }
    }
    let scored = score_pairs(index, pairs);
    let mut similarities: Vec<f32> = scored.iter().map(|pair| pair.similarity).collect();
    similarities.sort_by(f32::total_cmp);
    similarities
}

fn is_pair(works: &[Work], [one, other]: [usize; 2]) -> bool {
    one != other && works[one].may_pair_with(&works[other])
}

/// The works that have the rarest features of `work`, the likeliest match first.
/// `shared_weights` is scratch space: a zero for each work, before and after.
fn likely_matches(index: &Index, work: usize, shared_weights: &mut [f32]) -> Vec<usize> {
    let mut rarest_first: Vec<(u32, u32)> = index.shared_of_work[work]
        .iter()
        .map(|&position| (index.shared[position as usize].holder_count, position))
        .collect();
    rarest_first.sort_unstable();
    let holders = rarest_first.iter().flat_map(|&(_, position)| {
        let feature = &index.shared[position as usize];
        let holders = index.holders_of(feature).iter();
        holders.map(|&holder| (holder as usize, feature.weight))
    });

    let mut others = Vec::new();
    for (other, weight) in holders.take(MAX_HOLDERS_VISITED) {
        if shared_weights[other] == 0.0 {
            others.push(other);
        }
        shared_weights[other] += weight;
    }

    let own_weight = index.total_weight(work);
    let mut estimates = Vec::new();
    for other in others {
        let smaller = own_weight.min(index.total_weight(other)) + 8.0 * SMOOTHING_WEIGHT;
        estimates.push((mem::take(&mut shared_weights[other]) / smaller, other));
    }
    estimates.sort_unstable_by(|(one, _), (other, _)| other.total_cmp(one));
    estimates.into_iter().map(|(_, other)| other).collect()
}

/// Scores each pair once, however often and in whichever order it is listed.
fn score_pairs(index: &Index, mut pairs: Vec<[usize; 2]>) -> Vec<ScoredPair> {
    for pair in &mut pairs {
        pair.sort_unstable();
    }
    pairs.sort_unstable();
    pairs.dedup();

    let score_with_same_first = |features: &mut BitSet, pairs: &[[usize; 2]]| {
        let of_first = &index.shared_of_work[pairs[0][0]];
        features.fill(of_first);
        let scored = pairs.iter().map(|&pair| score_pair(index, pair, features));
        let scored: Vec<ScoredPair> = scored.collect();
        features.clear(of_first);
        scored
    };
    pairs
        .par_chunk_by(|one, next| one[0] == next[0])
        .map_init(|| BitSet::new(index.shared.len()), score_with_same_first)
        .flatten_iter()
        .collect()
}

fn score_pair(index: &Index, works: [usize; 2], features_of_first: &BitSet) -> ScoredPair {
    let mut shared_weights = PerView::default();
    for &position in &index.shared_of_work[works[1]] {
        let shared = &index.shared[position as usize];
        // A branch here would be mispredicted half of the time.
        let both_have = f32::from(u8::from(features_of_first.contains(position)));
        shared_weights[shared.feature.view()] += both_have * shared.weight;
    }
    let [one, other] = works.map(|work| index.weights_of_work[work]);
    // With squares, a disguise gains little by defeating only some of the views.
    let mut mean_square = 0.0;
    for (view, share) in VIEW_SHARES.into_iter().enumerate() {
        let in_view = shared_weights[view] / pair_weight(one[view], other[view]);
        mean_square += share * in_view * in_view;
    }
    ScoredPair {
        works,
        similarity: mean_square.sqrt(),
        shared_weight: telling_weight(shared_weights),
    }
}

/// A weighted geometric mean of two programs' weights.
fn pair_weight(one: f32, other: f32) -> f32 {
    let smaller = one.min(other) + SMOOTHING_WEIGHT;
    let larger = one.max(other) + SMOOTHING_WEIGHT;
    smaller * (larger / smaller).powf(1.0 - SHARE_OF_SMALLER)
}

struct BitSet(Vec<u64>);

impl BitSet {
    fn new(capacity: usize) -> Self {
        Self(vec![0; capacity.div_ceil(64)])
    }

    fn fill(&mut self, members: &[u32]) {
        for &member in members {
            self.0[member as usize / 64] |= 1 << (member % 64);
        }
    }

    fn contains(&self, member: u32) -> bool {
        self.0[member as usize / 64] >> (member % 64) & 1 == 1
    }

    /// Takes all its members, so that it need not go through the whole capacity.
    fn clear(&mut self, members: &[u32]) {
        for &member in members {
            self.0[member as usize / 64] = 0;
        }
    }
}
