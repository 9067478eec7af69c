//! What the course has given to everybody.

use std::slice;

use foldhash::HashSet;

use super::SourceFile;
use super::features::{Feature, NGRAM_LENGTH, features, hash_of_text};
use super::tokens::{Token, Tokens};

pub struct CourseCode {
    pub features: HashSet<Feature>,
    /// The hashes of its names. A student's function that the course calls is not dead code.
    pub names: HashSet<u64>,
    /// The hashes of its [`quotations`].
    quotations: HashSet<u64>,
}

impl CourseCode {
    pub fn new(files: &[SourceFile]) -> Self {
        let tokens = Tokens::of(files);
        let names = Token::name_hashes(&tokens.code).collect();
        // A student may have kept all the files, or any one.
        let mut all = HashSet::from_iter(features(&tokens, &names));
        for file in files {
            all.extend(features(&Tokens::of(slice::from_ref(file)), &names));
        }
        Self {
            features: all,
            names,
            quotations: quotations(&tokens).map(hash_of_text).collect(),
        }
    }

    /// The stretches of a student's tokens that the course's code has word for word.
    pub fn quoted_in<'t, 'a>(&self, tokens: &'t Tokens<'a>) -> Vec<&'t [Token<'a>]> {
        if self.quotations.is_empty() {
            return Vec::new();
        }
        let is_quoted = |stretch: &&[Token]| self.quotations.contains(&hash_of_text(stretch));
        quotations(tokens).filter(is_quoted).collect()
    }
}

/// The stretches by which code is known again: n-grams, lines with a name, and whole comments.
fn quotations<'t, 'a>(tokens: &'t Tokens<'a>) -> impl Iterator<Item = &'t [Token<'a>]> {
    let ngrams = tokens.code.windows(NGRAM_LENGTH);
    ngrams
        .chain(tokens.lines_with_names())
        .chain(tokens.whole_comments())
}
