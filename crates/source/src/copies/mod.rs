//! Finds submissions that are more alike than their class explains.
//!
//! A `work` is read as `tokens`, and reduced to its `essence`. Both give `features`, which the
//! `index` weighs by their rarity. `ranking` scores the likely pairs, and `evidence` finds what a
//! person should look at. `docs/guides/copies.md` describes the method.

mod essence;
mod evidence;
mod features;
mod index;
mod ranking;
mod statements;
#[cfg(test)]
mod tests;
mod tokens;
mod work;

use std::mem;

pub use evidence::{LineRange, PairEvidence, Rarity, RarityKind, rarity_limit};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
pub use work::{SourceFile, SourceFiles, Work};

use self::features::CourseCode;
use self::index::Index;
use self::ranking::ScoredPair;

/// A flagged pair is this many times as alike as the median student and their best match. The
/// larger the class, the more alike its honest pairs get by chance.
const TIMES_MEDIAN_BEST_MATCH: f32 = 2.2;
/// The bounds of the threshold that follows from the best matches.
const MIN_THRESHOLD: f32 = 0.24;
const MAX_BEST_MATCH_THRESHOLD: f32 = 0.35;
/// A flagged pair is also this many times as alike as the 90th percentile of all pairs.
const TIMES_90TH_PERCENTILE: f32 = 2.5;
const MAX_THRESHOLD: f32 = 0.7;
/// With fewer pairs, a percentile means nothing.
const MIN_PAIRS_FOR_PERCENTILE: usize = 10;
/// The weight of the features that a flagged pair shares. Independent answers to a short exercise
/// can be the same, but do not reach this.
const MIN_SHARED_WEIGHT: f32 = 130.0;
/// This many of the most alike pairs get evidence, even if they are not flagged.
const TOP_PAIRS_WITH_EVIDENCE: usize = 5;
const MAX_LINKS_WITH_EVIDENCE: usize = 150;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct ClassComparison {
    /// The most alike first.
    pub pairs: Vec<SimilarPair>,
    /// The similarities of a sample of all pairs, in rising order.
    pub spread: Vec<f32>,
    /// The lowest similarity at which a pair can be flagged.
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
    /// For the first few pairs, and for those that link a cluster.
    pub evidence: Option<PairEvidence>,
}

/// Lists all flagged pairs, and others until there are `wanted`.
pub fn compare(works: &[Work], course_files: &[SourceFile], wanted: usize) -> ClassComparison {
    let course = CourseCode::new(course_files);
    let index = Index::new(works, &course);
    let ranked = ranking::likely_pairs(&index, works, wanted);
    let spread = ranking::sample_similarities(&index, works);
    let threshold = threshold(&ranked, &spread, works.len());

    let mut pairs = Vec::new();
    for (rank, pair) in ranked.iter().enumerate() {
        let is_flagged = pair.similarity >= threshold && pair.shared_weight >= MIN_SHARED_WEIGHT;
        if is_flagged || rank < wanted {
            pairs.push(SimilarPair {
                works: pair.works,
                similarity: pair.similarity,
                is_flagged,
                evidence: None,
            });
        }
    }

    let mut clusters = Clusters::of(&pairs, works.len());
    clusters.links.truncate(MAX_LINKS_WITH_EVIDENCE);
    pairs.par_iter_mut().enumerate().for_each(|(rank, pair)| {
        if rank < TOP_PAIRS_WITH_EVIDENCE || clusters.links.contains(&rank) {
            let both = pair.works.map(|work| &works[work]);
            pair.evidence = Some(PairEvidence::of(both, &course, &index));
        }
    });
    ClassComparison {
        pairs,
        spread,
        threshold,
        is_too_short: most_are_too_short(&index, works),
        clusters: clusters.members,
    }
}

fn threshold(ranked: &[ScoredPair], spread: &[f32], work_count: usize) -> f32 {
    if spread.len() < MIN_PAIRS_FOR_PERCENTILE {
        return MAX_THRESHOLD;
    }
    let floor = match median_best_match(ranked, work_count) {
        Some(median) => {
            (median * TIMES_MEDIAN_BEST_MATCH).clamp(MIN_THRESHOLD, MAX_BEST_MATCH_THRESHOLD)
        }
        None => MAX_BEST_MATCH_THRESHOLD,
    };
    // Where many have copied, the percentile is itself a copy, so there is a ceiling too.
    let percentile = spread[spread.len() * 9 / 10];
    (TIMES_90TH_PERCENTILE * percentile).clamp(floor, MAX_THRESHOLD)
}

fn median_best_match(ranked: &[ScoredPair], work_count: usize) -> Option<f32> {
    let mut best = vec![0.0f32; work_count];
    for pair in ranked {
        for work in pair.works {
            best[work] = best[work].max(pair.similarity);
        }
    }
    best.retain(|&similarity| similarity > 0.0);
    best.sort_by(f32::total_cmp);
    best.get(best.len() / 2).copied()
}

fn most_are_too_short(index: &Index, works: &[Work]) -> bool {
    let compared = work::with_source(works);
    let is_short = |work: &&usize| index.total_weight(**work) < MIN_SHARED_WEIGHT;
    compared.iter().filter(is_short).count() * 2 > compared.len()
}

/// The connected components of the flagged pairs.
struct Clusters {
    members: Vec<Vec<usize>>,
    /// The ranks of the pairs that merged two clusters. Together they show every member.
    links: Vec<usize>,
}

impl Clusters {
    fn of(pairs: &[SimilarPair], work_count: usize) -> Self {
        let mut members: Vec<Vec<usize>> = Vec::new();
        let mut links = Vec::new();
        let mut cluster_of = vec![None; work_count];
        for (rank, pair) in pairs.iter().enumerate() {
            if !pair.is_flagged {
                continue;
            }
            let [one, other] = pair.works.map(|work| {
                *cluster_of[work].get_or_insert_with(|| {
                    members.push(vec![work]);
                    members.len() - 1
                })
            });
            if one != other {
                let (older, newer) = (one.min(other), one.max(other));
                for work in mem::take(&mut members[newer]) {
                    cluster_of[work] = Some(older);
                    members[older].push(work);
                }
                links.push(rank);
            }
        }
        members.retain(|cluster| !cluster.is_empty());
        Self { members, links }
    }
}
