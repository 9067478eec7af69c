//! Students who have something in common, as positions in `ReportView::submissions`.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::hash::Hash;

use super::SubmissionView;

/// Each key with its students, the largest group first. A student without a key is left out.
pub(super) fn group_by<'a, K: Eq + Hash>(
    students: &[SubmissionView<'a>],
    key_of: impl Fn(&SubmissionView<'a>) -> Option<K>,
) -> Vec<(K, Vec<usize>)> {
    let mut groups: HashMap<K, Vec<usize>> = HashMap::new();
    for (index, student) in students.iter().enumerate() {
        if let Some(key) = key_of(student) {
            groups.entry(key).or_default().push(index);
        }
    }
    let mut groups = Vec::from_iter(groups);
    groups.sort_by_key(|(_, members)| (Reverse(members.len()), members[0]));
    groups
}

/// The groups of two or more students who have the same digest.
pub(super) fn sharing<'a>(
    students: &[SubmissionView<'a>],
    digest_of: impl Fn(&SubmissionView<'a>) -> Option<&'a str>,
) -> Vec<Vec<usize>> {
    group_by(students, digest_of)
        .into_iter()
        .map(|(_, members)| members)
        .filter(|members| members.len() > 1)
        .collect()
}

pub(super) fn select(
    students: &[SubmissionView],
    is_wanted: impl Fn(&SubmissionView) -> bool,
) -> Vec<usize> {
    (0..students.len())
        .filter(|&index| is_wanted(&students[index]))
        .collect()
}
