//! Finds a large part of the class that hands in one program.
//!
//! The ranking cannot: what many have weighs little or nothing, so it sees no likeness among them.

use std::cmp::Reverse;

use foldhash::HashSet;
use rayon::prelude::*;

use super::features::Feature;
use super::index::{Index, MIN_MAJORITY};
use super::work::{Work, with_source};

/// Of this year's students.
const MIN_GROUP_SHARE: f32 = 0.25;
/// The share of the larger program's uses of names that a member has in common with the typical one.
const MIN_OVERLAP: f32 = 0.75;
/// About 15 lines' worth. Independent answers that are shorter are often the same. Works that
/// differ by more are two programs, however much starter code both have.
const MIN_USES: usize = 40;
/// So many works, drawn at random, are all but sure to include one of each group.
const WORKS_TRIED: usize = 50;

/// Works that are nearly the same but for names, dead code and the course's code.
pub struct NearCopies {
    /// The member that is close to the most others.
    pub typical: usize,
    /// Each with its overlap with the typical one, the greatest first.
    pub others: Vec<(usize, f32)>,
}

/// The largest first. No work is in two.
pub fn large_groups(index: &Index, works: &[Work]) -> Vec<NearCopies> {
    let mut free = with_source(works);
    let this_year = free.iter().filter(|&&work| !works[work].is_earlier).count();
    let min_size = MIN_MAJORITY.max((this_year as f32 * MIN_GROUP_SHARE).ceil() as usize);
    free.retain(|&work| index.uses_of_work[work].len() >= MIN_USES);
    fastrand::Rng::with_seed(0).shuffle(&mut free);

    let mut groups = Vec::new();
    while let Some(group) = largest_group(&free, index, works)
        && group.size_this_year(works) >= min_size
    {
        let members: HashSet<usize> = group.members().collect();
        free.retain(|work| !members.contains(work));
        groups.push(group);
    }
    groups
}

fn largest_group(free: &[usize], index: &Index, works: &[Work]) -> Option<NearCopies> {
    let this_year = free.iter().filter(|&&work| !works[work].is_earlier);
    let tried: Vec<usize> = this_year.copied().take(WORKS_TRIED).collect();
    tried
        .into_par_iter()
        .map(|typical| NearCopies::around(typical, free, index, works))
        .max_by_key(|group| (group.size_this_year(works), Reverse(group.typical)))
}

impl NearCopies {
    fn around(typical: usize, free: &[usize], index: &Index, works: &[Work]) -> Self {
        let uses = HashSet::from_iter(index.uses_of_work[typical].iter().copied());
        let mut others = Vec::new();
        for &other in free {
            if other != typical
                && works[typical].may_pair_with(&works[other])
                && let Some(overlap) = enough_overlap(&uses, &index.uses_of_work[other])
            {
                others.push((other, overlap));
            }
        }
        others.sort_by(|one, next| next.1.total_cmp(&one.1).then(one.0.cmp(&next.0)));
        Self { typical, others }
    }

    pub fn members(&self) -> impl Iterator<Item = usize> {
        let others = self.others.iter().map(|&(work, _)| work);
        others.chain([self.typical])
    }

    fn size_this_year(&self, works: &[Work]) -> usize {
        let members = self.members();
        members.filter(|&work| !works[work].is_earlier).count()
    }
}

/// `None` as soon as it is clear that the overlap is too small.
fn enough_overlap(one: &HashSet<Feature>, other: &[Feature]) -> Option<f32> {
    let larger = one.len().max(other.len()) as f32;
    let needed = (MIN_OVERLAP * larger).max(larger - MIN_USES as f32);
    let mut shared_at_most = other.len();
    for feature in other {
        shared_at_most -= usize::from(!one.contains(feature));
        if (shared_at_most as f32) < needed {
            return None;
        }
    }
    Some(shared_at_most as f32 / larger)
}
