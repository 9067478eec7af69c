//! Finds submissions that are more alike than their class explains.
//!
//! A `work` is read as `tokens`, and reduced to its `essence`. Both give `features`, which the
//! `index` weighs by their rarity. `ranking` scores the likely pairs, and `groups` finds a program
//! that too many have for it to be rare. `evidence` is what a person should look at: `passages`
//! that match, among the tokens whose `origins` are neither the `course` nor most of the class.
//! `docs/guides/copies.md` describes the method.

mod course;
mod essence;
mod evidence;
mod features;
mod groups;
mod index;
mod origins;
mod passages;
mod ranking;
mod statements;
#[cfg(test)]
mod tests;
mod tokens;
mod work;

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::mem;

pub use evidence::{PairEvidence, Rarity, RarityKind, rarity_limit};
pub use origins::{Origin, SetAside};
pub use passages::Run;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
pub use tokens::Line;
pub use work::{SourceFile, SourceFiles, Work};

use self::course::CourseCode;
use self::evidence::ParsedWork;
use self::features::telling_weight;
use self::index::Index;
use self::origins::Origins;
use self::ranking::ScoredPair;
use self::tokens::Tokens;

/// A flagged pair is this many times as alike as the median student and their best match. The
/// larger the class, the more alike its honest pairs get by chance.
const TIMES_MEDIAN_BEST_MATCH: f32 = 2.2;
/// The bounds of the threshold that follows from the best matches.
const MIN_THRESHOLD: f32 = 0.28;
const MAX_BEST_MATCH_THRESHOLD: f32 = 0.42;
/// A flagged pair is also this many times as alike as the 90th percentile of all pairs.
const TIMES_90TH_PERCENTILE: f32 = 2.5;
const MAX_THRESHOLD: f32 = 0.7;
/// With fewer pairs, a percentile means nothing.
const MIN_PAIRS_FOR_PERCENTILE: usize = 10;
/// The weight of the features that a flagged pair shares. Independent answers to a short exercise
/// can be the same, but do not reach this.
const MIN_SHARED_WEIGHT: f32 = 90.0;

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
    /// The most alike first.
    pub clusters: Vec<Cluster>,
    /// The largest first. One that lies within a cluster is left out.
    pub groups: Vec<LargeGroup>,
    pub common_code: Option<CommonCode>,
    /// For each work that is in a pair.
    pub set_aside: BTreeMap<usize, SetAside>,
}

/// Works that flagged pairs connect.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Cluster {
    pub works: Vec<usize>,
    /// Those pairs, by their positions in `ClassComparison::pairs`. The first is the closest.
    pub ranks: Vec<usize>,
}

/// A quarter of the class or more, who hand in nearly the same program.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct LargeGroup {
    /// Indexes of works, in order.
    pub members: Vec<usize>,
    /// A typical member with each other one. Here, `similarity` is the share of the larger program
    /// that both have, however common it is.
    pub pairs: Vec<SimilarPair>,
}

/// What most of the class has, as it stands in the work that has the most of it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct CommonCode {
    pub work: usize,
    /// In order, and at least one.
    pub lines: Vec<Line>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SimilarPair {
    /// Indexes of works.
    pub works: [usize; 2],
    /// From 0 to 1.
    pub similarity: f32,
    pub is_flagged: bool,
    pub evidence: PairEvidence,
}

/// Lists all flagged pairs, and others until there are `wanted`.
pub fn compare(works: &[Work], course_files: &[SourceFile], wanted: usize) -> ClassComparison {
    let course = CourseCode::new(course_files);
    let index = Index::new(works, &course);
    let ranked = ranking::likely_pairs(&index, works, wanted);
    let alike = groups::large_groups(&index, works);
    let spread = ranking::sample_similarities(&index, works, &alike);
    let threshold = threshold(&ranked, &spread, works.len());

    let mut pairs = Vec::new();
    for (rank, pair) in ranked.iter().enumerate() {
        let is_flagged = pair.similarity >= threshold && pair.shared_weight >= MIN_SHARED_WEIGHT;
        if is_flagged || rank < wanted {
            pairs.push(SimilarPair {
                works: pair.works,
                similarity: pair.similarity,
                is_flagged,
                evidence: PairEvidence::default(),
            });
        }
    }

    let clusters = clusters(&pairs, works.len());
    let mut groups: Vec<LargeGroup> = alike.iter().map(LargeGroup::of).collect();
    groups.retain(|group| !clusters.iter().any(|cluster| group.lies_within(cluster)));

    let mut comparison = ClassComparison {
        pairs,
        spread,
        threshold,
        is_too_short: most_are_too_short(&index, works),
        clusters,
        groups,
        common_code: CommonCode::of(works, &course, &index),
        set_aside: BTreeMap::new(),
    };
    comparison.add_evidence(works, &course, &index);
    comparison
}

impl ClassComparison {
    /// The ranked pairs, and then those of the groups.
    pub fn all_pairs(&self) -> impl Iterator<Item = &SimilarPair> {
        let of_groups = self.groups.iter().flat_map(|group| &group.pairs);
        self.pairs.iter().chain(of_groups)
    }

    /// For each group, the position of its first pair among [`Self::all_pairs`].
    pub fn groups_with_ranks(&self) -> impl Iterator<Item = (&LargeGroup, usize)> {
        let mut next_rank = self.pairs.len();
        self.groups.iter().map(move |group| {
            let first_rank = next_rank;
            next_rank += group.pairs.len();
            (group, first_rank)
        })
    }

    fn add_evidence(&mut self, works: &[Work], course: &CourseCode, index: &Index) {
        let paired: BTreeSet<usize> = self.all_pairs().flat_map(|pair| pair.works).collect();
        let parsed_works: BTreeMap<usize, ParsedWork> = paired
            .into_par_iter()
            .map(|work| (work, ParsedWork::of(&works[work], course, index)))
            .collect();
        let add_to = |pairs: &mut [SimilarPair], counted: Origin| {
            pairs.par_iter_mut().for_each(|pair| {
                pair.evidence =
                    PairEvidence::of(pair.works.map(|work| &parsed_works[&work]), counted);
            });
        };
        add_to(&mut self.pairs, Origin::Own);
        for group in &mut self.groups {
            add_to(&mut group.pairs, Origin::Common);
        }
        for (&work, parsed) in &parsed_works {
            self.set_aside.insert(work, parsed.origins.set_aside());
        }
    }
}

impl LargeGroup {
    fn of(alike: &groups::NearCopies) -> Self {
        let mut members: Vec<usize> = alike.members().collect();
        members.sort_unstable();
        let pair_with = |&(other, overlap): &(usize, f32)| SimilarPair {
            works: [alike.typical, other],
            similarity: overlap,
            is_flagged: false,
            evidence: PairEvidence::default(),
        };
        let pairs = alike.others.iter().map(pair_with).collect();
        Self { members, pairs }
    }

    fn lies_within(&self, cluster: &Cluster) -> bool {
        self.members
            .iter()
            .all(|member| cluster.works.contains(member))
    }
}

impl CommonCode {
    fn of(works: &[Work], course: &CourseCode, index: &Index) -> Option<Self> {
        let work = (0..works.len()).min_by_key(|&work| Reverse(index.common_counts[work]))?;
        let tokens = Tokens::of(&works[work].files);
        let lines = Origins::of(&tokens, course, index).common_lines(&tokens);
        (!lines.is_empty()).then_some(Self { work, lines })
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
    let is_short =
        |work: &&usize| telling_weight(index.weights_of_work[**work]) < MIN_SHARED_WEIGHT;
    compared.iter().filter(is_short).count() * 2 > compared.len()
}

/// The connected components of the flagged pairs.
fn clusters(pairs: &[SimilarPair], work_count: usize) -> Vec<Cluster> {
    let mut clusters: Vec<Cluster> = Vec::new();
    let mut cluster_of = vec![None; work_count];
    for (rank, pair) in pairs.iter().enumerate().filter(|(_, pair)| pair.is_flagged) {
        let [one, other] = pair.works.map(|work| {
            *cluster_of[work].get_or_insert_with(|| {
                clusters.push(Cluster {
                    works: vec![work],
                    ranks: Vec::new(),
                });
                clusters.len() - 1
            })
        });
        let (older, newer) = (one.min(other), one.max(other));
        if older != newer {
            let absorbed = mem::take(&mut clusters[newer]);
            for &work in &absorbed.works {
                cluster_of[work] = Some(older);
            }
            clusters[older].works.extend(absorbed.works);
            clusters[older].ranks.extend(absorbed.ranks);
        }
        clusters[older].ranks.push(rank);
    }
    clusters.retain(|cluster| !cluster.works.is_empty());
    for cluster in &mut clusters {
        cluster.ranks.sort_unstable();
    }
    clusters
}
