//! What the class's page takes from the search for copies.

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
    /// The address of that pair's first shared passage.
    pub evidence: String,
}

impl<'a> Flagged<'a> {
    /// The works of `copies` start with the class's students, in their order.
    pub(super) fn all(copies: &'a Copies) -> Vec<Self> {
        let clusters = copies.comparison.clusters.iter();
        clusters
            .filter_map(|works| Self::of(works, copies))
            .collect()
    }

    fn of(works: &[usize], copies: &'a Copies) -> Option<Self> {
        let mut pairs = copies.comparison.pairs.iter().enumerate();
        let (rank, pair) = pairs.find(|(_, it)| it.is_flagged && works.contains(&it.works[0]))?;
        let mut evidence = COPIES_PAGE.to_owned();
        if let Some([left, _]) = pair.evidence.as_ref().and_then(|it| it.passages.first()) {
            evidence += &super::copies::link_to_passage(rank, left);
        }
        let (earlier, students): (Vec<usize>, _) = works
            .iter()
            .partition(|&&work| copies.works[work].is_earlier);
        Some(Self {
            students,
            earlier: Vec::from_iter(earlier.iter().map(|&work| &*copies.works[work].name)),
            similarity: percent(pair.similarity),
            evidence,
        })
    }
}
