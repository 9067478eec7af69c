//! Draws a pair of lines, marking what differs and showing what is invisible.

use std::ops::Range;
use std::time::Instant;

use model::text::printable;
use model::{DiffLine, DiffRow};
use similar::{Algorithm, DiffTag, capture_diff_slices_deadline};

use super::cursor::{is_space, trim_end};
use super::difference::{Criteria, Spacing};

/// Matches shorter than this between two changes are chance, and only clutter the marks.
const MIN_MATCH: usize = 3;
/// Marking a longer one whole would not show where it differs.
const MAX_MARKED_TOKEN_BYTES: usize = 60;

/// The part of a line that is shown.
pub struct Line {
    pub number: u64,
    /// With the line break, if that is within the part.
    pub bytes: Vec<u8>,
    pub cut_start: bool,
    pub cut_end: bool,
}

/// Ranges of a line's bytes.
type Changes = Vec<Range<usize>>;

pub struct Pair<'a> {
    pub expected: Option<&'a Line>,
    pub actual: Option<&'a Line>,
    pub differs: bool,
}

pub fn row(criteria: Criteria, pair: Pair, deadline: Instant) -> DiffRow {
    let (expected, actual) = (pair.expected, pair.actual);
    let whole = |line: Option<&Line>| Changes::from_iter(line.map(|line| 0..line.bytes.len()));
    let (expected_changes, actual_changes) = match (expected, actual) {
        _ if !pair.differs => Default::default(),
        (Some(one), Some(other)) => {
            let (one, other) = (one.judged(criteria), other.judged(criteria));
            changed_tokens(criteria, one, other)
                .unwrap_or_else(|| changed_characters(one, other, deadline))
        }
        _ => (whole(expected), whole(actual)),
    };
    let alone = expected.is_none() || actual.is_none();
    DiffRow {
        differs: pair.differs,
        expected: expected.map(|line| line.draw(&expected_changes, alone)),
        actual: actual.map(|line| line.draw(&actual_changes, alone)),
    }
}

/// Where tokens may be written differently and still be right, marks the wrong ones only.
fn changed_tokens(criteria: Criteria, one: &[u8], other: &[u8]) -> Option<(Changes, Changes)> {
    if criteria.spacing != Spacing::Separates && criteria.tolerance.is_none() {
        return None;
    }
    let (ours, theirs) = (tokens(one), tokens(other));
    let same_count = ours.len() == theirs.len();
    let wrong: (Changes, Changes) = (ours.into_iter().zip(theirs))
        .filter(|(a, b)| !criteria.accepts_bytes(&one[a.clone()], &other[b.clone()]))
        .unzip();
    let are_short = wrong.0.iter().all(|it| it.len() <= MAX_MARKED_TOKEN_BYTES);
    (same_count && are_short && !wrong.0.is_empty()).then_some(wrong)
}

fn tokens(bytes: &[u8]) -> Changes {
    let mut end = 0;
    let runs = bytes.chunk_by(|&a, &b| is_space(a) == is_space(b));
    runs.filter_map(|run| {
        end += run.len();
        (!is_space(run[0])).then_some(end - run.len()..end)
    })
    .collect()
}

fn changed_characters(one: &[u8], other: &[u8], deadline: Instant) -> (Changes, Changes) {
    let (old, new) = (characters(one), characters(other));
    let ops = capture_diff_slices_deadline(Algorithm::Myers, &old, &new, Some(deadline));
    let in_bytes = |characters: &[&[u8]], range: Range<usize>| {
        let offset = |index: usize| characters[..index].iter().map(|c| c.len()).sum::<usize>();
        offset(range.start)..offset(range.end)
    };
    let only_spacing = |characters: &[&[u8]]| characters.iter().all(|c| is_space(c[0]));
    let is_text_change = |index: usize| {
        ops.get(index).is_some_and(|op| {
            !only_spacing(&old[op.old_range()]) || !only_spacing(&new[op.new_range()])
        })
    };
    let is_chance = |index: usize, matched: &[&[u8]]| {
        matched.len() < MIN_MATCH
            && !matched.iter().any(|c| is_space(c[0]))
            && index.checked_sub(1).is_some_and(is_text_change)
            && is_text_change(index + 1)
    };
    (ops.iter().enumerate())
        .filter(|(index, op)| op.tag() != DiffTag::Equal || is_chance(*index, &old[op.old_range()]))
        .map(|(_, op)| (op.old_range(), op.new_range()))
        .map(|(ours, theirs)| (in_bytes(&old, ours), in_bytes(&new, theirs)))
        .unzip()
}

/// Each character, and each byte that is part of none.
fn characters(bytes: &[u8]) -> Vec<&[u8]> {
    let mut characters = Vec::new();
    for chunk in bytes.utf8_chunks() {
        let valid = chunk.valid();
        characters.extend(valid.split_inclusive(|_| true).map(str::as_bytes));
        characters.extend(chunk.invalid().chunks(1));
    }
    characters
}

impl Line {
    pub fn is_blank(&self) -> bool {
        !self.cut_start && !self.cut_end && self.bytes.iter().all(|&byte| is_space(byte))
    }

    /// Without the white space at the end, where that does not count.
    fn judged(&self, criteria: Criteria) -> &[u8] {
        if criteria.spacing == Spacing::Exact || self.cut_end {
            return &self.bytes;
        }
        trim_end(&self.bytes)
    }

    /// A line that is `alone` is changed as a whole, so its spacing is not the point.
    fn draw(&self, changes: &Changes, alone: bool) -> DiffLine {
        let mut text = String::from(if self.cut_start { "…" } else { "" });
        let mut changed: Vec<(u32, u32)> = Vec::new();
        let mut offset = 0;
        let show_spacing = !alone || self.is_blank();
        for character in characters(&self.bytes) {
            let is_changed = changes.iter().any(|range| range.contains(&offset));
            let start = text.len() as u32;
            match (character, is_changed && show_spacing) {
                (b" ", true) => text.push('·'),
                (b"\n", true) => text.push('↵'),
                (b"\n", false) => continue,
                _ => text += &printable(character),
            }
            match changed.last_mut() {
                _ if !is_changed => {}
                Some((_, end)) if *end == start => *end = text.len() as u32,
                _ => changed.push((start, text.len() as u32)),
            }
            offset += character.len();
        }
        if self.cut_end {
            text.push('…');
        }
        DiffLine {
            number: self.number,
            text,
            changed,
        }
    }
}
