//! Scores the pairs that could be alike, at a cost per student that does not grow with the class.

use rayon::prelude::*;

use super::Work;
use super::features::SHARES;
use super::index::Index;

/// How many holders of its rarest features a work looks at, to find its likely matches.
const VISITS: usize = 3000;
const LEAST_MATCHES: usize = 10;
/// A class with no more pairs than this has all of them scored.
const PAIRS_FOR_FREE: usize = 12_000;
const PAIRS_IN_SPREAD: usize = 2000;
/// The weight of a few unique features, which keeps tiny programs from the top.
const BALLAST: f32 = 15.0;
/// The smaller program counts for this much, so that padding a copy gains little.
const SHARE_OF_SMALLER: f32 = 0.9;

pub struct Scored {
    pub works: [usize; 2],
    pub similarity: f32,
    /// The weight of all features that they share.
    pub shared: f32,
}

/// The likely pairs, the most alike first, and the similarities of a sample of all.
pub fn rank(index: &Index, works: &[Work], wanted: usize) -> (Vec<Scored>, Vec<f32>) {
    let present = Vec::from_iter((0..works.len()).filter(|&it| !works[it].files.is_empty()));
    let each = (2 * wanted.clamp(PAIRS_FOR_FREE, usize::MAX / 2) / present.len().max(1))
        .max(LEAST_MATCHES);
    let is_pair =
        |&[one, other]: &[usize; 2]| one != other && works[one].may_pair_with(&works[other]);
    let likely = present.par_iter().map_init(
        || vec![0.0; works.len()],
        |sums, &work| {
            let others = if each >= present.len() {
                present.clone()
            } else {
                likely_matches(index, work, sums)
            };
            Vec::from_iter(
                others
                    .into_iter()
                    .map(|other| [work, other])
                    .filter(is_pair)
                    .take(each),
            )
        },
    );
    let mut scored = score(index, likely.flatten_iter().collect());
    scored.retain(|it| it.similarity > 0.0);
    scored.sort_by(|one, other| other.similarity.total_cmp(&one.similarity));

    let mut random = fastrand::Rng::with_seed(0);
    let drawn = (0..PAIRS_IN_SPREAD)
        .filter_map(|_| Some([*random.choice(&present)?, *random.choice(&present)?]));
    let mut spread = Vec::from_iter(
        score(index, drawn.filter(is_pair).collect())
            .iter()
            .map(|it| it.similarity),
    );
    spread.sort_by(f32::total_cmp);
    (scored, spread)
}

/// The likeliest first. `sums` is all zeroes, before and after.
fn likely_matches(index: &Index, work: usize, sums: &mut [f32]) -> Vec<usize> {
    let mut rarest = Vec::from_iter(
        index.of_work[work]
            .iter()
            .map(|&it| (index.shared[it as usize].holders, it)),
    );
    rarest.sort_unstable();
    let visits = rarest.iter().map(|it| &index.shared[it.1 as usize]);
    let visits = visits.flat_map(|it| {
        index
            .holders_of(it)
            .iter()
            .map(|&other| (other as usize, it.weight))
    });
    let mut met = Vec::new();
    for (other, weight) in visits.take(VISITS) {
        met.extend((sums[other] == 0.0).then_some(other));
        sums[other] += weight;
    }
    let own = index.own_weight(work);
    let promise = |other: usize| {
        (
            std::mem::take(&mut sums[other]) / (own.min(index.own_weight(other)) + 4.0 * BALLAST),
            other,
        )
    };
    let mut met = Vec::from_iter(met.into_iter().map(promise));
    met.sort_unstable_by(|one, other| other.0.total_cmp(&one.0));
    met.into_iter().map(|it| it.1).collect()
}

/// Each pair once.
fn score(index: &Index, mut pairs: Vec<[usize; 2]>) -> Vec<Scored> {
    pairs.iter_mut().for_each(|it| it.sort_unstable());
    pairs.sort_unstable();
    pairs.dedup();
    let scored = pairs.par_chunk_by(|one, next| one[0] == next[0]).map_init(
        || vec![0u64; index.shared.len() / 64 + 1],
        |held, pairs| {
            let own = &index.of_work[pairs[0][0]];
            own.iter()
                .for_each(|&it| held[it as usize / 64] |= 1 << (it % 64));
            let scored = Vec::from_iter(pairs.iter().map(|&works| {
                let both = index.of_work[works[1]]
                    .iter()
                    .filter(|&&it| held[it as usize / 64] >> (it % 64) & 1 == 1);
                let mut shared = [0.0; SHARES.len()];
                both.map(|&it| &index.shared[it as usize])
                    .for_each(|it| shared[it.feature.view()] += it.weight);
                Scored {
                    works,
                    similarity: similarity(shared, works.map(|it| index.totals[it])),
                    shared: shared.iter().sum(),
                }
            }));
            own.iter().for_each(|&it| held[it as usize / 64] = 0);
            scored
        },
    );
    scored.flatten_iter().collect()
}

fn similarity(shared: [f32; SHARES.len()], [one, other]: [[f32; SHARES.len()]; 2]) -> f32 {
    let of_view = |view: usize| {
        let [smaller, larger] =
            [one[view].min(other[view]), one[view].max(other[view])].map(|it| it + BALLAST);
        SHARES[view] * shared[view] / (smaller * (larger / smaller).powf(1.0 - SHARE_OF_SMALLER))
    };
    (0..SHARES.len()).map(of_view).sum()
}
