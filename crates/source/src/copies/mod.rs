//! Finds submissions that are more alike than their class explains. `docs/guides/copies.md` has the method.

mod essence;
mod evidence;
mod features;
mod index;
mod ranking;
#[cfg(test)]
mod tests;
mod tokens;
mod work;

pub use evidence::{LineRange, PairEvidence, Passage, Rarity, RarityKind, rarity_limit};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
pub use work::{SourceFile, SourceFiles, Work};

use self::features::Course;
use self::index::Index;

/// A flagged pair is this many times as alike as the usual student and their best match, within
/// these bounds. The larger the class, the more alike its honest pairs get by chance.
const TIMES_USUAL_BEST: f32 = 2.2;
const LEAST_FLAGGED: [f32; 2] = [0.24, 0.35];
/// How many times as alike as nine tenths of the class's pairs a flagged one is.
const TIMES_USUAL: f32 = 2.5;
/// The rare features that a flagged pair shares, each counted by its weight. Independent answers
/// to a short exercise can be the same, but do not reach this.
const LEAST_SHARED: f32 = 130.0;
/// With fewer pairs, a class has no spread to speak of.
const PAIRS_FOR_A_SPREAD: usize = 10;
const LEAST_FLAGGED_WITHOUT_SPREAD: f32 = 0.7;
const MOST_SHOWN: usize = 150;
/// These are shown even if they are not flagged.
const ALWAYS_SHOWN: usize = 5;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct ClassComparison {
    /// The most alike first.
    pub pairs: Vec<SimilarPair>,
    /// The similarities of a sample of all pairs, in rising order.
    pub spread: Vec<f32>,
    /// What a flagged pair's similarity is at least.
    pub threshold: f32,
    /// Whether most programs have too little of their own for any likeness to mean something.
    pub is_too_short: bool,
    /// The works that flagged pairs connect, the most alike first.
    pub clusters: Vec<Vec<usize>>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SimilarPair {
    /// Indexes of works.
    pub works: [usize; 2],
    /// From 0 to 1.
    pub similarity: f32,
    pub is_flagged: bool,
    /// For the first few, and for those that join a cluster.
    pub evidence: Option<PairEvidence>,
}

/// Lists all flagged pairs, and others until there are `wanted`. `given` is the course's own code.
pub fn compare(works: &[Work], given: &[SourceFile], wanted: usize) -> ClassComparison {
    let course = Course::new(given);
    let index = Index::new(works, &course);
    let (scored, spread) = ranking::rank(&index, works, wanted);
    let mut best = vec![0.0f32; works.len()];
    for pair in scored.iter().rev() {
        pair.works.iter().for_each(|&it| best[it] = pair.similarity);
    }
    best.retain(|it| *it > 0.0);
    best.sort_by(f32::total_cmp);
    let least = (best
        .get(best.len() / 2)
        .map_or(1.0, |it| it * TIMES_USUAL_BEST))
    .clamp(LEAST_FLAGGED[0], LEAST_FLAGGED[1]);
    let threshold = match spread.len() < PAIRS_FOR_A_SPREAD {
        true => LEAST_FLAGGED_WITHOUT_SPREAD,
        // Where copying is rife, the ninth tenth is itself a copy.
        false => {
            (TIMES_USUAL * spread[spread.len() * 9 / 10]).clamp(least, LEAST_FLAGGED_WITHOUT_SPREAD)
        }
    };
    let mut pairs = Vec::from_iter(scored.iter().enumerate().filter_map(|(rank, it)| {
        let is_flagged = it.similarity >= threshold && it.shared >= LEAST_SHARED;
        (is_flagged || rank < wanted).then_some(SimilarPair {
            works: it.works,
            similarity: it.similarity,
            is_flagged,
            evidence: None,
        })
    }));
    let (clusters, joining) = clusters_of(&pairs, works.len());
    let is_shown = |rank: &usize| {
        *rank < ALWAYS_SHOWN || joining[..joining.len().min(MOST_SHOWN)].contains(rank)
    };
    (pairs
        .par_iter_mut()
        .enumerate()
        .filter(|it| is_shown(&it.0)))
    .for_each(|(_, pair)| {
        pair.evidence = Some(PairEvidence::of(
            pair.works.map(|it| &works[it]),
            &course,
            &index,
        ))
    });
    let lengths = (0..works.len())
        .filter(|&it| !works[it].files.is_empty())
        .map(|it| index.own_weight(it));
    let (short, long): (Vec<_>, Vec<_>) = lengths.partition(|&it| it < LEAST_SHARED);
    ClassComparison {
        pairs,
        spread,
        threshold,
        is_too_short: short.len() > long.len(),
        clusters,
    }
}

/// Also returns the ranks of the pairs that have joined two clusters, which between them show
/// each member once.
fn clusters_of(pairs: &[SimilarPair], count: usize) -> (Vec<Vec<usize>>, Vec<usize>) {
    let (mut clusters, mut joining) = (Vec::<Vec<usize>>::new(), Vec::new());
    let mut cluster_of = vec![usize::MAX; count];
    for (rank, pair) in pairs.iter().enumerate().filter(|it| it.1.is_flagged) {
        let [one, other] = pair.works.map(|work| {
            if cluster_of[work] == usize::MAX {
                cluster_of[work] = clusters.len();
                clusters.push(vec![work]);
            }
            cluster_of[work]
        });
        if one != other {
            let moved = std::mem::take(&mut clusters[one.max(other)]);
            moved
                .iter()
                .for_each(|&work| cluster_of[work] = one.min(other));
            clusters[one.min(other)].extend(moved);
            joining.push(rank);
        }
    }
    clusters.retain(|it| !it.is_empty());
    (clusters, joining)
}
