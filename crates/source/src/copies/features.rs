//! What two programs can have in common, seen in five ways that fail for different disguises.

use foldhash::{HashMap, HashSet};

use super::essence::essence;
use super::tokens::{Kind, Token, Tokens, hash_of};

/// How many tokens in a row are compared by their shape.
pub const NGRAM_LENGTH: usize = 12;
/// The same, for the views that keep values.
const PHRASE_LENGTH: usize = 4;
/// How many tokens on each side of a name make its context.
const CONTEXT_RADIUS: usize = 3;
/// A use of a name is paired with this many uses before it.
const PAIRED_USES: usize = 3;
const MIN_TEXT_BYTES: usize = 5;
/// A quoted character, like `'\n'`, is no longer. Anything longer is a message, and easy to reword.
const MAX_CHARACTER_BYTES: usize = 4;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum View {
    /// N-grams of all tokens, whatever their names and values.
    Shape,
    /// Short n-grams of the essence, with its values but not its names. It sees through dead code.
    Phrases,
    /// Short n-grams of the essence's operators, keywords and values. It sees through a rewrite
    /// that keeps the computation.
    Operations,
    /// Pairs of the contexts of each name. It sees through reordered and inserted statements.
    Uses,
    /// Pairs of names and values, as written. It sees through a rewrite that keeps them.
    Names,
    /// Comments, their words, strings, names and whole lines. They are for the evidence, and are
    /// not scored.
    Text,
}

/// A figure for each view that is scored, in the order of [`View`].
pub type PerView = [f32; 5];

/// Each view's share of a similarity.
pub const VIEW_SHARES: PerView = [0.25, 0.1, 0.15, 0.25, 0.25];

/// The sum without the views of short n-grams, of which honest answers share many.
pub fn telling_weight(weights: PerView) -> f32 {
    weights[View::Shape as usize] + weights[View::Uses as usize] + weights[View::Names as usize]
}

/// The number of a view in the top three bits, and a hash in the rest.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Feature(pub u32);

impl Feature {
    const HASH_BITS: u32 = 29;

    fn new(view: View, parts: impl IntoIterator<Item = u64>) -> Self {
        let hash = combined_hash(parts) >> (u64::BITS - Self::HASH_BITS);
        Self((view as u32) << Self::HASH_BITS | hash as u32)
    }

    /// `None` if the text is too short to tell anything.
    pub fn of_text(text: &str) -> Option<Self> {
        (text.len() >= MIN_TEXT_BYTES).then(|| Self::new(View::Text, [hash_of(text)]))
    }

    pub fn of_line(line: &[Token]) -> Self {
        Self::new(View::Text, [hash_of_text(line)])
    }

    /// Its position in a [`PerView`], if it is scored.
    pub fn view(self) -> usize {
        (self.0 >> Self::HASH_BITS) as usize
    }

    pub(crate) fn is_scored(self) -> bool {
        self.view() != View::Text as usize
    }
}

fn combined_hash(parts: impl IntoIterator<Item = u64>) -> u64 {
    parts.into_iter().fold(1, |hash: u64, part| {
        (hash.rotate_left(23) ^ part).wrapping_mul(0x9e37_79b9_7f4a_7c15)
    })
}

/// Without braces and what is only implied, as those depend on the layout.
pub fn hash_of_text(tokens: &[Token]) -> u64 {
    let counts = |token: &&Token| token.position.is_some() && !matches!(token.text, "{" | "}");
    combined_hash(tokens.iter().filter(counts).map(|token| token.hash))
}

/// Sorted, and each once.
pub fn features(tokens: &Tokens, course_names: &HashSet<u64>) -> Vec<Feature> {
    let essence = essence(&tokens.code, course_names);
    let mut all = shapes(&tokens.code);
    all.extend(ngrams(
        View::Phrases,
        essence.iter().map(Token::without_name),
        PHRASE_LENGTH,
    ));
    all.extend(ngrams(
        View::Operations,
        essence.iter().filter_map(operation),
        PHRASE_LENGTH,
    ));
    let names_and_values = essence.iter().filter(|token| token.is_name_or_value());
    all.extend(ngrams(
        View::Names,
        names_and_values.map(|token| token.hash),
        2,
    ));
    add_context_pairs(&essence, &mut all);
    all.extend(texts(tokens).map(|text| text.feature));
    all.extend(tokens.lines_with_names().map(Feature::of_line));
    all.sort_unstable();
    all.dedup();
    all
}

/// A feature for each token that starts a whole n-gram.
pub fn shapes(tokens: &[Token]) -> Vec<Feature> {
    ngrams(View::Shape, tokens.iter().map(Token::shape), NGRAM_LENGTH)
}

fn ngrams(view: View, hashes: impl Iterator<Item = u64>, length: usize) -> Vec<Feature> {
    let hashes: Vec<u64> = hashes.collect();
    let feature_of = |ngram: &[u64]| Feature::new(view, ngram.iter().copied());
    hashes.windows(length).map(feature_of).collect()
}

/// What a token computes. Those that a rewrite often swaps are the same.
fn operation(token: &Token) -> Option<u64> {
    match token.text {
        _ if token.is_name() => None,
        "(" | ")" | "]" | ";" | "," | "." | "new" => None,
        "auto" | "var" | "void" | "bool" | "boolean" | "char" | "short" | "int" | "long"
        | "unsigned" | "float" | "double" => None,
        ">" => Some(hash_of("<")),
        ">=" => Some(hash_of("<=")),
        "!=" => Some(hash_of("==")),
        "while" => Some(hash_of("for")),
        text if token.kind == Kind::Quoted && text.len() > MAX_CHARACTER_BYTES => {
            Some(token.shape())
        }
        _ => Some(token.hash),
    }
}

fn add_context_pairs(tokens: &[Token], all: &mut Vec<Feature>) {
    // For each name, the latest context first. 0 stands for none.
    let mut recent_contexts = HashMap::<u64, [u64; PAIRED_USES]>::default();
    for (position, token) in tokens.iter().enumerate() {
        if !token.is_name() {
            continue;
        }
        let context = context_hash(tokens, position);
        let recent = recent_contexts.entry(token.hash).or_default();
        if recent.contains(&context) {
            continue;
        }
        for &earlier in recent.iter().filter(|&&earlier| earlier != 0) {
            let pair = [earlier.min(context), earlier.max(context)];
            all.push(Feature::new(View::Uses, pair));
        }
        recent.rotate_right(1);
        recent[0] = context;
    }
}

/// Of the names around the one at `position`, it tells only whether they are the same name.
fn context_hash(tokens: &[Token], position: usize) -> u64 {
    let name = tokens[position].hash;
    let start = position.saturating_sub(CONTEXT_RADIUS);
    let end = tokens.len().min(position + CONTEXT_RADIUS + 1);
    combined_hash(tokens[start..end].iter().map(|token| match token.kind {
        Kind::Name => u64::from(token.hash == name),
        _ => token.hash,
    }))
}

/// A feature of [`View::Text`].
pub struct TextFeature<'a> {
    pub feature: Feature,
    /// All of the token, or a word of a comment.
    pub text: &'a str,
    pub token: Token<'a>,
}

pub fn texts<'a>(tokens: &Tokens<'a>) -> impl Iterator<Item = TextFeature<'a>> {
    let all = tokens.comments.iter().chain(&tokens.code);
    let whole_tokens = all
        .filter(|token| !matches!(token.kind, Kind::Keyword | Kind::Symbol))
        .map(|token| (token.text, token));
    let words_in_comments = tokens.comments.iter().flat_map(|comment| {
        let words = comment.text.split(|c: char| !c.is_alphabetic());
        words.map(move |word| (word, comment))
    });
    whole_tokens
        .chain(words_in_comments)
        .filter_map(|(text, &token)| {
            let feature = Feature::of_text(text)?;
            Some(TextFeature {
                feature,
                text,
                token,
            })
        })
}
