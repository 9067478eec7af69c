//! What the class's page takes from the search for copies.

use super::copies_pair;
use crate::report::copies::{Copies, percent};
use crate::report::names::COPIES_PAGE;

/// Works that are much alike.
pub(super) struct Flagged<'a> {
    pub heading: &'static str,
    /// Positions in `ReportView::submissions`.
    pub students: Vec<usize>,
    /// The names of those from earlier classes.
    pub earlier: Vec<&'a str>,
    /// Of its closest pair.
    pub similarity: String,
    /// Where `copies.html` shows them.
    pub evidence: String,
}

impl<'a> Flagged<'a> {
    /// The works of `copies` start with the class's students, in their order.
    pub(super) fn all(copies: &'a Copies) -> Vec<Self> {
        let comparison = &copies.comparison;
        let mut all = Vec::new();
        for (group, rank) in comparison.groups_with_ranks() {
            let closest = (rank, group.pairs[0].similarity);
            all.push(Self::new(
                "Nearly the same program",
                &group.members,
                closest,
                copies,
            ));
        }
        for cluster in &comparison.clusters {
            let rank = cluster.ranks[0];
            let closest = (rank, comparison.pairs[rank].similarity);
            all.push(Self::new(
                "Flagged as much alike",
                &cluster.works,
                closest,
                copies,
            ));
        }
        all
    }

    fn new(
        heading: &'static str,
        works: &[usize],
        (rank, similarity): (usize, f32),
        copies: &'a Copies,
    ) -> Self {
        let (earlier, students): (Vec<usize>, _) = works
            .iter()
            .partition(|&&work| copies.works[work].is_earlier);
        Self {
            heading,
            students,
            earlier: Vec::from_iter(earlier.iter().map(|&work| &*copies.works[work].name)),
            similarity: percent(similarity),
            evidence: format!("{COPIES_PAGE}#{}", copies_pair::anchor(rank)),
        }
    }
}
