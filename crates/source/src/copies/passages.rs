//! Pairs the tokens of two works by greedy string tiling: the longest matches first, and no token
//! in two.

use std::cmp::Reverse;

use foldhash::HashMap;
use serde::{Deserialize, Serialize};

use super::features::{Feature, NGRAM_LENGTH, shapes};
use super::tokens::Token;

/// An n-gram that a program repeats more often, as in a table of numbers, starts no match.
const MAX_REPEATS: usize = 8;
/// Of a match, this many tokens must be left once those that are set aside are taken out.
const MIN_COUNTED_TOKENS: usize = NGRAM_LENGTH / 2;

/// Code that is the same in both works, but perhaps for names and values. What lies between its
/// runs is no part of it.
pub type Passage = Vec<Run>;

/// [Written pieces](super::SourceFile::pieces) in a row on both sides, which match one by one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Run {
    pub starts: [u32; 2],
    pub length: u32,
}

/// Written tokens of a work in which matches are sought: all its code, or its essence.
pub struct Sequence {
    positions: Vec<u32>,
    /// Whether each token ends something, as `)` and `;` do. No passage starts with such.
    is_closing: Vec<bool>,
    ngrams: Vec<Feature>,
    /// The n-grams that may start a match, each with its index. Sorted.
    seeds: Vec<(Feature, u32)>,
}

impl Sequence {
    pub fn of(tokens: &[Token]) -> Self {
        let mut written = tokens.to_vec();
        written.retain(|token| token.position.is_some());
        let ngrams = shapes(&written);
        let mut sorted: Vec<(Feature, u32)> = ngrams.iter().copied().zip(0..).collect();
        sorted.sort_unstable();
        let repeats = sorted.chunk_by(|one, next| one.0 == next.0);
        let seeds = repeats.filter(|repeats| repeats.len() <= MAX_REPEATS);
        let is_closing = |token: &Token| matches!(token.text, ")" | "]" | "}" | ";" | ",");
        Self {
            positions: written.iter().filter_map(|token| token.position).collect(),
            is_closing: written.iter().map(is_closing).collect(),
            seeds: seeds.flatten().copied().collect(),
            ngrams,
        }
    }

    /// The indexes at which `ngram` may start a match.
    fn seeds_of(&self, ngram: Feature) -> impl Iterator<Item = usize> {
        let first = self.seeds.partition_point(|seed| seed.0 < ngram);
        let seeds = self.seeds[first..].iter();
        let seeds = seeds.take_while(move |seed| seed.0 == ngram);
        seeds.map(|seed| seed.1 as usize)
    }
}

/// Tokens that have the same shape on both sides.
struct Match<'s> {
    positions: [&'s [u32]; 2],
    is_closing: &'s [bool],
}

/// In the order of the first work. `counts` tells for each side and position whether it may be
/// shown as a match.
pub fn passages(sequences: [&[Sequence]; 2], counts: &[Vec<bool>; 2]) -> Vec<Passage> {
    let alike = sequences[0].iter().zip(sequences[1]);
    let mut matches: Vec<Match> = alike
        .flat_map(|(left, right)| matches(left, right))
        .collect();
    matches.sort_by_key(|found| Reverse(found.is_closing.len()));

    let mut is_taken = counts.each_ref().map(|side| vec![false; side.len()]);
    let mut passages = Vec::new();
    for found in matches {
        for mut pairs in found.free_parts(&is_taken) {
            pairs.retain(|&[left, right]| counts[0][left as usize] && counts[1][right as usize]);
            if pairs.len() >= MIN_COUNTED_TOKENS {
                for &[left, right] in &pairs {
                    is_taken[0][left as usize] = true;
                    is_taken[1][right as usize] = true;
                }
                passages.push(runs(&pairs));
            }
        }
    }
    passages.sort_by_key(|passage| passage[0].starts);
    passages
}

fn matches<'s>(left: &'s Sequence, right: &'s Sequence) -> Vec<Match<'s>> {
    let mut matches = Vec::new();
    // For each offset between the two sides, where on the left its last match ended.
    let mut last_ends = HashMap::<usize, usize>::default();
    for (on_left, &ngram) in left.ngrams.iter().enumerate() {
        for on_right in right.seeds_of(ngram) {
            let last_end = last_ends.entry(on_left.wrapping_sub(on_right)).or_default();
            if on_left < *last_end {
                continue;
            }
            let side_by_side = left.ngrams[on_left..].iter().zip(&right.ngrams[on_right..]);
            let equal_ngrams = side_by_side.take_while(|(a, b)| a == b).count();
            *last_end = on_left + equal_ngrams;
            let length = equal_ngrams + NGRAM_LENGTH - 1;
            matches.push(Match {
                positions: [
                    &left.positions[on_left..][..length],
                    &right.positions[on_right..][..length],
                ],
                is_closing: &left.is_closing[on_left..][..length],
            });
        }
    }
    matches
}

impl Match<'_> {
    /// The stretches that no passage has yet and that are long enough, as pairs of positions.
    fn free_parts(&self, is_taken: &[Vec<bool>; 2]) -> Vec<Vec<[u32; 2]>> {
        let [left, right] = self.positions;
        let offsets: Vec<usize> = (0..left.len()).collect();
        let parts =
            offsets.split(|&at| is_taken[0][left[at] as usize] || is_taken[1][right[at] as usize]);
        let pairs_of = |part: &[usize]| {
            let part = part.iter().skip_while(|&&at| self.is_closing[at]);
            part.map(|&at| [left[at], right[at]]).collect()
        };
        let long_parts = parts.filter(|part| part.len() >= NGRAM_LENGTH);
        long_parts.map(pairs_of).collect()
    }
}

pub fn runs(pairs: &[[u32; 2]]) -> Vec<Run> {
    let in_a_row = pairs.chunk_by(|one, next| one.map(|position| position + 1) == *next);
    let run_of = |pairs: &[[u32; 2]]| Run {
        starts: pairs[0],
        length: pairs.len() as u32,
    };
    in_a_row.map(run_of).collect()
}
