//! What a person should look at in a pair. None of it decides a rank.

use std::cmp::Reverse;
use std::ops::RangeInclusive;

use foldhash::{HashMap, HashSet};
use serde::{Deserialize, Serialize};

use super::Work;
use super::essence::essence;
use super::features::{CourseCode, Feature, NGRAM_LENGTH, TextFeature, View, ngrams, texts};
use super::index::Index;
use super::tokens::{Kind, Token, Tokens};

/// An n-gram that a program repeats more often, as in a table of numbers, starts no match.
const MAX_REPEATS: usize = 8;
const MAX_PASSAGES: usize = 40;
const MAX_RARITIES: usize = 8;
const MAX_RARITY_BYTES: usize = 120;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct PairEvidence {
    /// In the order of the first work.
    pub passages: Vec<Passage>,
    /// The most telling first.
    pub rarities: Vec<Rarity>,
}

/// Lines of one of a work's files, by its index.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct LineRange {
    pub file: usize,
    pub lines: RangeInclusive<u32>,
}

/// Code that is the same in both works, but for its names and values.
pub type Passage = [LineRange; 2];

/// A comment, word, string, name or number that hardly anybody else has.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Rarity {
    pub kind: RarityKind,
    pub text: String,
    /// How many works have it, including these two.
    pub holders: u32,
    pub places: [LineRange; 2],
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub enum RarityKind {
    Comment,
    WordInComment,
    String,
    Number,
    Name,
}

/// How many of a class may have a thing that is still rare.
pub fn rarity_limit(class_size: usize) -> usize {
    (class_size / 50).max(3)
}

impl PairEvidence {
    pub(super) fn of(works: [&Work; 2], course: &CourseCode, index: &Index) -> Self {
        let [left, right] = works.map(|work| Tokens::of(&work.files));
        let left_essence = essence(&left.code, &course.names);
        let right_essence = essence(&right.code, &course.names);
        Self {
            passages: passages([&left_essence, &right_essence], index),
            rarities: rarities(&left, &right, index),
        }
    }
}

impl LineRange {
    /// The lines of some tokens, as far as the first one's file goes.
    fn of(tokens: &[Token]) -> Self {
        let first = &tokens[0];
        let last = tokens.iter().rfind(|token| token.file == first.file);
        Self {
            file: first.file as usize,
            lines: first.line..=last.unwrap_or(first).line,
        }
    }
}

/// Tokens in a row that have the same shape on both sides.
struct Match {
    starts: [usize; 2],
    length: usize,
}

/// Greedy string tiling: the longest matches first, and no token in two.
fn passages(code: [&[Token]; 2], index: &Index) -> Vec<Passage> {
    let mut matches = matches(code, index);
    matches.sort_unstable_by_key(|found| (Reverse(found.length), found.starts));
    matches.truncate(MAX_PASSAGES * MAX_REPEATS);

    let mut is_taken = code.map(|tokens| vec![false; tokens.len()]);
    let mut passages = Vec::new();
    for found in matches {
        let Match { starts, length } = found.first_free_part(&is_taken);
        if length >= NGRAM_LENGTH && passages.len() < MAX_PASSAGES {
            passages.push([0, 1].map(|side| {
                let range = starts[side]..starts[side] + length;
                is_taken[side][range.clone()].fill(true);
                LineRange::of(without_end_of_previous_statement(&code[side][range]))
            }));
        }
    }
    passages.sort_by_key(|[left, _]| (left.file, *left.lines.start()));
    passages
}

/// A match starts at an n-gram that the index has, and so not in code that everybody has.
fn matches(code: [&[Token]; 2], index: &Index) -> Vec<Match> {
    let [left, right] = code.map(|tokens| ngrams(View::Essence, tokens));
    let mut positions_on_right = HashMap::<Feature, Vec<usize>>::default();
    for (position, &ngram) in right.iter().enumerate() {
        if index.find(ngram).is_some() {
            positions_on_right.entry(ngram).or_default().push(position);
        }
    }
    positions_on_right.retain(|_, positions| positions.len() <= MAX_REPEATS);

    let mut matches = Vec::new();
    // For each offset between the two sides, where on the left its last match ended.
    let mut last_ends = HashMap::<usize, usize>::default();
    for (on_left, ngram) in left.iter().enumerate() {
        for &on_right in positions_on_right.get(ngram).into_iter().flatten() {
            let last_end = last_ends.entry(on_left.wrapping_sub(on_right)).or_default();
            if on_left < *last_end {
                continue;
            }
            let side_by_side = left[on_left..].iter().zip(&right[on_right..]);
            let equal_ngrams = side_by_side.take_while(|(a, b)| a == b).count();
            *last_end = on_left + equal_ngrams;
            matches.push(Match {
                starts: [on_left, on_right],
                length: equal_ngrams + NGRAM_LENGTH - 1,
            });
        }
    }
    matches
}

impl Match {
    fn first_free_part(&self, [on_left, on_right]: &[Vec<bool>; 2]) -> Self {
        let [left, right] = self.starts;
        let is_free = |offset: &usize| !on_left[left + offset] && !on_right[right + offset];
        let skipped = (0..self.length).find(is_free).unwrap_or(self.length);
        Self {
            starts: [left + skipped, right + skipped],
            length: (skipped..self.length).take_while(is_free).count(),
        }
    }
}

/// Takes at least an n-gram's tokens.
fn without_end_of_previous_statement<'a>(tokens: &'a [Token<'a>]) -> &'a [Token<'a>] {
    let head = &tokens[..NGRAM_LENGTH / 2];
    match head.iter().rposition(|token| token.text == ";") {
        Some(end) => &tokens[end + 1..],
        None => tokens,
    }
}

fn rarities(left: &Tokens, right: &Tokens, index: &Index) -> Vec<Rarity> {
    let max_holders = rarity_limit(index.work_count()) as u32;
    let mut first_on_right = HashMap::default();
    for TextFeature { text, token, .. } in texts(right) {
        first_on_right.entry(text).or_insert(token);
    }

    let mut rarities = Vec::new();
    for on_left in texts(left) {
        if let Some(shared) = index.find(on_left.feature)
            && shared.holder_count <= max_holders
            && let Some(on_right) = first_on_right.remove(on_left.text)
        {
            rarities.push(Rarity {
                kind: RarityKind::of(&on_left),
                text: on_left.text.to_owned(),
                holders: shared.holder_count,
                places: [on_left.token, on_right].map(|&token| LineRange::of(&[token])),
            });
        }
    }
    rarities.sort_by_key(|it| (it.kind.rank(), it.holders, Reverse(it.text.len())));

    // One for each line is enough.
    let mut lines = HashSet::default();
    rarities.retain(|it| lines.insert((it.places[0].file, *it.places[0].lines.start())));
    rarities.truncate(MAX_RARITIES);
    for Rarity { text, .. } in &mut rarities {
        text.truncate(text.floor_char_boundary(MAX_RARITY_BYTES));
    }
    rarities
}

impl RarityKind {
    fn of(found: &TextFeature) -> Self {
        match found.token.kind {
            Kind::Comment if found.text == found.token.text => Self::Comment,
            Kind::Comment => Self::WordInComment,
            Kind::Quoted => Self::String,
            Kind::Number => Self::Number,
            _ => Self::Name,
        }
    }

    /// The most telling kind has the lowest.
    fn rank(self) -> u8 {
        match self {
            Self::Comment => 0,
            Self::String => 1,
            Self::WordInComment => 2,
            Self::Number | Self::Name => 3,
        }
    }
}
