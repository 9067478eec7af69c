//! Students who have something in common.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::hash::Hash;

use model::{Report, SubmissionReport};

/// Each key with the indexes of its students, the largest group first.
pub fn groups<'a, K: Eq + Hash>(
    report: &'a Report,
    key: impl Fn(&'a SubmissionReport) -> Option<K>,
) -> Vec<(K, Vec<usize>)> {
    let mut groups = HashMap::<K, Vec<usize>>::new();
    for (index, student) in report.submissions.iter().enumerate() {
        if let Some(key) = key(student) {
            groups.entry(key).or_default().push(index);
        }
    }
    let mut groups = Vec::from_iter(groups);
    groups.sort_by_key(|(_, group)| (Reverse(group.len()), group[0]));
    groups
}

/// The groups of two or more.
pub fn shared<'a>(
    report: &'a Report,
    key: impl Fn(&'a SubmissionReport) -> Option<&'a str>,
) -> Vec<Vec<usize>> {
    let groups = groups(report, key).into_iter().map(|(_, group)| group);
    groups.filter(|group| group.len() > 1).collect()
}
