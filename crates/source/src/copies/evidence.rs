//! What a person should look at in a pair. None of it decides a rank.

use std::cmp::Reverse;

use foldhash::{HashMap, HashSet};
use serde::{Deserialize, Serialize};

use super::Work;
use super::course::CourseCode;
use super::essence::essence;
use super::features::{TextFeature, hash_of_text, texts};
use super::index::Index;
use super::origins::{Origin, Origins};
use super::passages::{Passage, Run, Sequence, passages, runs};
use super::tokens::{Kind, Line, Tokens};

const MAX_RARITIES: usize = 8;
const MAX_RARITY_BYTES: usize = 120;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct PairEvidence {
    /// In the order of the first work.
    pub passages: Vec<Passage>,
    /// The comments that both have.
    pub comments: Vec<Run>,
    /// The most telling first.
    pub rarities: Vec<Rarity>,
}

/// A comment, word, string, name or number that hardly anybody else has.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Rarity {
    pub kind: RarityKind,
    pub text: String,
    /// How many works have it, including these two.
    pub holders: u32,
    pub places: [Line; 2],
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

/// What is kept of a work, so that it is read once however many pairs it is in.
pub struct ParsedWork<'a> {
    pub origins: Origins,
    /// All its code, and its essence.
    sequences: [Sequence; 2],
    /// The hash and the position of each comment.
    comments: Vec<(u64, u32)>,
    rare_texts: Vec<RareText<'a>>,
}

struct RareText<'a> {
    kind: RarityKind,
    text: &'a str,
    holders: u32,
    line: Line,
}

impl<'a> ParsedWork<'a> {
    pub fn of(work: &'a Work, course: &CourseCode, index: &Index) -> Self {
        let tokens = Tokens::of(&work.files);
        let essence = essence(&tokens.code, &course.names);
        let comments = tokens.whole_comments();
        let comments = comments.filter_map(|lines| Some((hash_of_text(lines), lines[0].position?)));
        Self {
            origins: Origins::of(&tokens, course, index),
            sequences: [Sequence::of(&tokens.code), Sequence::of(&essence)],
            comments: comments.collect(),
            rare_texts: rare_texts(&tokens, index),
        }
    }
}

/// Each text once, where it first occurs.
fn rare_texts<'a>(tokens: &Tokens<'a>, index: &Index) -> Vec<RareText<'a>> {
    let max_holders = rarity_limit(index.work_count()) as u32;
    let mut seen = HashSet::default();
    let mut rare = Vec::new();
    for found in texts(tokens) {
        if seen.insert(found.feature)
            && let Some(shared) = index.find(found.feature)
            && shared.holder_count <= max_holders
        {
            rare.push(RareText {
                kind: RarityKind::of(&found),
                text: found.text,
                holders: shared.holder_count,
                line: found.token.place(),
            });
        }
    }
    rare
}

impl PairEvidence {
    /// Only tokens whose origin is at most `counted` can match.
    pub(super) fn of(both: [&ParsedWork; 2], counted: Origin) -> Self {
        let counts = both.map(|parsed| parsed.origins.are_at_most(counted));
        Self {
            passages: passages(both.map(|parsed| &parsed.sequences[..]), &counts),
            comments: same_comments(both, &counts),
            rarities: rarities(both),
        }
    }
}

/// A comment that is repeated matches as often as both have it.
fn same_comments([left, right]: [&ParsedWork; 2], counts: &[Vec<bool>; 2]) -> Vec<Run> {
    let mut on_right = HashMap::<u64, Vec<u32>>::default();
    for &(hash, position) in right.comments.iter().rev() {
        if counts[1][position as usize] {
            on_right.entry(hash).or_default().push(position);
        }
    }
    let mut pairs = Vec::new();
    for &(hash, position) in &left.comments {
        if counts[0][position as usize]
            && let Some(opposite) = on_right.get_mut(&hash).and_then(Vec::pop)
        {
            pairs.push([position, opposite]);
        }
    }
    runs(&pairs)
}

fn rarities([left, right]: [&ParsedWork; 2]) -> Vec<Rarity> {
    let on_right = right.rare_texts.iter().map(|rare| (rare.text, rare.line));
    let on_right: HashMap<&str, Line> = on_right.collect();
    let mut shared: Vec<&RareText> = left.rare_texts.iter().collect();
    shared.retain(|rare| on_right.contains_key(rare.text));
    shared.sort_by_key(|rare| (rare.kind.rank(), rare.holders, Reverse(rare.text.len())));

    // One for each line is enough.
    let mut lines = HashSet::default();
    shared.retain(|rare| lines.insert(rare.line));
    shared.truncate(MAX_RARITIES);
    let rarity_of = |rare: &RareText| Rarity {
        kind: rare.kind,
        text: rare.text[..rare.text.floor_char_boundary(MAX_RARITY_BYTES)].to_owned(),
        holders: rare.holders,
        places: [rare.line, on_right[rare.text]],
    };
    shared.into_iter().map(rarity_of).collect()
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
