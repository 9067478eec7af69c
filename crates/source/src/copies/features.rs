//! What two programs can have in common, seen in four ways that fail for different disguises.

use foldhash::{HashMap, HashSet};

use super::SourceFile;
use super::essence::essence;
use super::tokens::{Kind, Token, Tokens, hash_of};

/// The tokens in a run that is compared by its shape.
pub const RUN: usize = 12;
/// The tokens on each side of a name that make its context.
const REACH: usize = 3;
/// A use of a name is paired with this many before it.
const PAIRED_USES: usize = 3;
const SHORTEST_RARE_TEXT: usize = 5;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum View {
    /// Runs of all tokens, whatever their names and values.
    Shape,
    /// The same, of the essence. It sees through dead code.
    Essence,
    /// Pairs of the contexts of each name. It sees through reordering, and statements put between.
    Uses,
    /// Pairs of names, as written. It sees through a rewrite that keeps them.
    Names,
    /// Comments, their words, strings and names. They are only pointed out.
    Text,
}

/// Each view that counts, with its share of a similarity.
pub const SHARES: [f32; 4] = [0.27, 0.12, 0.35, 0.26];

/// A hash, below its view's number.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Feature(pub u32);

impl Feature {
    fn new(view: View, hash: u64) -> Self {
        Self((view as u32) << 29 | (hash >> 35) as u32)
    }

    pub fn view(self) -> usize {
        self.0 as usize >> 29
    }
}

/// What the course has given to everybody.
pub struct Course {
    pub features: HashSet<Feature>,
    /// A student's function that the course's code calls is no dead code.
    pub names: HashSet<u64>,
}

impl Course {
    pub fn new(files: &[SourceFile]) -> Self {
        let tokens = Tokens::of(files);
        let names = HashSet::from_iter(
            tokens
                .code
                .iter()
                .filter(|it| it.is_name())
                .map(|it| it.hash),
        );
        // A student may have kept any one of the files, or all.
        let each = files
            .chunks(1)
            .chain([files])
            .flat_map(|it| features(&Tokens::of(it), &names));
        Self {
            features: each.collect(),
            names,
        }
    }
}

/// Sorted, and each once.
pub fn features(tokens: &Tokens<'_>, given: &HashSet<u64>) -> Vec<Feature> {
    let essence = essence(&tokens.code, given);
    let names = Vec::from_iter(essence.iter().filter(|it| it.is_name()).map(|it| it.hash));
    let mut all = runs(View::Shape, &tokens.code);
    all.extend(runs(View::Essence, &essence));
    all.extend(
        names
            .windows(2)
            .map(|it| Feature::new(View::Names, joined(it.iter().copied()))),
    );
    add_uses(&essence, &mut all);
    all.extend(texts(tokens).map(|it| it.0));
    all.sort_unstable();
    all.dedup();
    all
}

fn joined(hashes: impl IntoIterator<Item = u64>) -> u64 {
    (hashes.into_iter()).fold(1, |all: u64, next| {
        (all.rotate_left(23) ^ next).wrapping_mul(0x9e37_79b9_7f4a_7c15)
    })
}

/// One for each token that starts a whole run.
pub fn runs(view: View, tokens: &[Token<'_>]) -> Vec<Feature> {
    let shapes = Vec::from_iter(tokens.iter().map(Token::shape));
    shapes
        .windows(RUN)
        .map(|it| Feature::new(view, joined(it.iter().copied())))
        .collect()
}

fn add_uses(tokens: &[Token<'_>], all: &mut Vec<Feature>) {
    let mut latest = HashMap::<u64, [u64; PAIRED_USES]>::default();
    for (at, name) in tokens.iter().enumerate().filter(|it| it.1.is_name()) {
        let around = &tokens[at.saturating_sub(REACH)..tokens.len().min(at + REACH + 1)];
        let context = joined(around.iter().map(|it| match it.kind {
            Kind::Name => u64::from(it.hash == name.hash),
            _ => it.hash,
        }));
        let before = latest.entry(name.hash).or_default();
        if !before.contains(&context) {
            let pairs = before
                .iter()
                .filter(|it| **it != 0)
                .map(|&it| [it.min(context), it.max(context)]);
            all.extend(pairs.map(|it| Feature::new(View::Uses, joined(it))));
            before.rotate_right(1);
            before[0] = context;
        }
    }
}

/// The features of [`View::Text`], each with its text and the token that holds it.
pub fn texts<'t, 'a>(
    tokens: &'t Tokens<'a>,
) -> impl Iterator<Item = (Feature, &'a str, &'t Token<'a>)> {
    let whole = tokens.remarks.iter().chain(&tokens.code);
    let whole = whole
        .filter(|it| !matches!(it.kind, Kind::Keyword | Kind::Symbol))
        .map(|it| (it.text, it));
    let words = (tokens.remarks.iter()).flat_map(|it| {
        it.text
            .split(|c: char| !c.is_alphabetic())
            .map(move |word| (word, it))
    });
    let long = whole
        .chain(words)
        .filter(|it| it.0.len() >= SHORTEST_RARE_TEXT);
    long.map(|(text, token)| {
        (
            Feature::new(View::Text, joined([hash_of(text)])),
            text,
            token,
        )
    })
}
