//! What the class's page takes from the search for copies.

use super::copies_pair;
use crate::report::copies::{Copies, percent};
use crate::report::names::COPIES_PAGE;

/// Works that are much alike.
pub(super) struct Flagged<'a> {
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
        for group in &comparison.groups {
            let closest = group
                .pairs
                .iter()
                .map(|pair| pair.similarity)
                .fold(0.0, f32::max);
            all.push(Self::new(
                &group.members,
                closest,
                COPIES_PAGE.to_owned(),
                copies,
            ));
        }
        for works in &comparison.clusters {
            let mut pairs = comparison.pairs.iter().enumerate();
            if let Some((rank, pair)) =
                pairs.find(|(_, it)| it.is_flagged && works.contains(&it.works[0]))
            {
                let evidence = format!("{COPIES_PAGE}#{}", copies_pair::anchor(rank));
                all.push(Self::new(works, pair.similarity, evidence, copies));
            }
        }
        all
    }

    fn new(works: &[usize], similarity: f32, evidence: String, copies: &'a Copies) -> Self {
        let (earlier, students): (Vec<usize>, _) = works
            .iter()
            .partition(|&&work| copies.works[work].is_earlier);
        Self {
            students,
            earlier: Vec::from_iter(earlier.iter().map(|&work| &*copies.works[work].name)),
            similarity: percent(similarity),
            evidence,
        }
    }
}
