//! Counting equal items.

use std::collections::BTreeMap;

/// With its count. Of equally frequent ones, the least.
pub fn most_frequent<T: Ord>(items: impl Iterator<Item = T>) -> Option<(T, usize)> {
    let counts = tally(items).into_iter();
    counts.rev().max_by_key(|(_, count)| *count)
}

/// Each item that occurs, with its count.
pub fn tally<T: Ord>(items: impl Iterator<Item = T>) -> BTreeMap<T, usize> {
    let mut counts = BTreeMap::new();
    items.for_each(|item| *counts.entry(item).or_default() += 1);
    counts
}
