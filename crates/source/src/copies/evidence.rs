//! What a person should look at in a pair. None of it decides a rank.

use std::cmp::Reverse;
use std::ops::RangeInclusive;

use foldhash::{HashMap, HashSet};
use serde::{Deserialize, Serialize};

use super::Work;
use super::essence::essence;
use super::features::{Course, Feature, RUN, View, runs, texts};
use super::index::Index;
use super::tokens::{Kind, Token, Tokens};

/// A run that a program repeats more often, as in a table of numbers, starts no match.
const MOST_PLACES: usize = 8;
const MOST_PASSAGES: usize = 40;
const MOST_RARITIES: usize = 8;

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
    /// With these two.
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
    pub(super) fn of(works: [&Work; 2], course: &Course, index: &Index) -> Self {
        let tokens = works.map(|it| Tokens::of(&it.files));
        Self {
            passages: passages(
                &tokens.each_ref().map(|it| essence(&it.code, &course.names)),
                index,
            ),
            rarities: rarities(&tokens, index),
        }
    }
}

/// As far as the first token's file goes.
fn place_of(tokens: &[Token<'_>]) -> LineRange {
    let last = tokens
        .iter()
        .rfind(|it| it.file == tokens[0].file)
        .unwrap_or(&tokens[0]);
    LineRange {
        file: tokens[0].file as usize,
        lines: tokens[0].line..=last.line,
    }
}

/// Greedy tiling: the longest matches first, and no token in two.
fn passages(code: &[Vec<Token<'_>>; 2], index: &Index) -> Vec<Passage> {
    let [left, right] = code.each_ref().map(|it| runs(View::Essence, it));
    let mut places = HashMap::<Feature, Vec<usize>>::default();
    for (at, run) in right
        .iter()
        .enumerate()
        .filter(|it| index.find(*it.1).is_some())
    {
        places.entry(*run).or_default().push(at);
    }
    let (mut matches, mut reach) = (Vec::new(), HashMap::<usize, usize>::default());
    for (one, run) in left.iter().enumerate() {
        for &other in places
            .get(run)
            .filter(|it| it.len() <= MOST_PLACES)
            .into_iter()
            .flatten()
        {
            // A match is found once, from its first run that is not everybody's.
            let end = reach.entry(one.wrapping_sub(other)).or_default();
            if *end <= one {
                let length = left[one..]
                    .iter()
                    .zip(&right[other..])
                    .take_while(|(a, b)| a == b)
                    .count();
                *end = one + length;
                matches.push((Reverse(length + RUN - 1), [one, other]));
            }
        }
    }
    matches.sort_unstable();
    let (mut taken, mut found) = (code.each_ref().map(|it| vec![false; it.len()]), Vec::new());
    for (Reverse(length), starts) in matches.into_iter().take(MOST_PASSAGES * MOST_PLACES) {
        let is_free = |offset: &usize| (0..2).all(|side| !taken[side][starts[side] + offset]);
        let first = (0..length).find(is_free).unwrap_or(length);
        let length = (first..length).take_while(is_free).count();
        if length >= RUN && found.len() < MOST_PASSAGES {
            found.push([0, 1].map(|side| {
                let range = starts[side] + first..starts[side] + first + length;
                taken[side][range.clone()].fill(true);
                // The end of the statement before is no part of it.
                let tokens = &code[side][range];
                place_of(
                    &tokens[tokens
                        .iter()
                        .take(RUN / 2)
                        .rposition(|it| it.text == ";")
                        .map_or(0, |it| it + 1)..],
                )
            }));
        }
    }
    found.sort_by_key(|it| (it[0].file, *it[0].lines.start()));
    found
}

fn rarities([left, right]: &[Tokens<'_>; 2], index: &Index) -> Vec<Rarity> {
    let most_holders = rarity_limit(index.of_work.len()) as u32;
    let mut theirs = HashMap::default();
    texts(right).for_each(|(_, text, token)| _ = theirs.entry(text).or_insert(token));
    let mut found = Vec::from_iter(texts(left).filter_map(|(feature, text, token)| {
        let holders = Some(index.find(feature)?.holders).filter(|it| *it <= most_holders)?;
        let (order, kind) = match token.kind {
            Kind::Remark if text == token.text => (0, RarityKind::Comment),
            Kind::Remark => (2, RarityKind::WordInComment),
            Kind::Quoted => (1, RarityKind::String),
            Kind::Number => (3, RarityKind::Number),
            _ => (3, RarityKind::Name),
        };
        Some((
            (order, holders, Reverse(text.len())),
            kind,
            text,
            [token, theirs.remove(text)?],
        ))
    }));
    found.sort_by_key(|it| it.0);
    let mut lines = HashSet::default();
    found.retain(|(.., [token, _])| lines.insert((token.file, token.line)));
    let told = found
        .into_iter()
        .map(|((_, holders, _), kind, text, tokens)| Rarity {
            kind,
            text: text[..text.floor_char_boundary(120)].to_owned(),
            holders,
            places: tokens.map(|it| place_of(&[*it])),
        });
    told.take(MOST_RARITIES).collect()
}
