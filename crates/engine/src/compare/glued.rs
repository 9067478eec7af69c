//! Where an answer may have run into a prompt that ends in a word.

use std::collections::HashSet;

use super::contains::LongerAnswers;
use super::lexer::{is_in_word, is_letter, words};

/// An output that `contains` would accept if some of its words were two.
pub struct Glued<'a> {
    expected: String,
    rivals: &'a LongerAnswers,
    output: String,
    /// The offsets within a word at which an expected line could begin, in order.
    pub seams: Vec<usize>,
}

impl<'a> Glued<'a> {
    pub fn find(expected: String, output: String, rivals: &'a LongerAnswers) -> Option<Self> {
        let firsts =
            HashSet::<_>::from_iter(expected.lines().filter_map(|line| words(line).next()));
        let (mut seams, mut follows_letter) = (Vec::new(), false);
        for (at, c) in output.char_indices() {
            let rest = &output[at..];
            if follows_letter
                && is_in_word(c)
                && firsts.iter().any(|first| {
                    let after = rest.strip_prefix(first);
                    after.is_some_and(|after| !after.starts_with(is_in_word) || c.is_ascii_digit())
                })
            {
                seams.push(at);
            }
            follows_letter = is_letter(c) || follows_letter && c.is_ascii_digit();
        }
        let glued = Self {
            expected,
            rivals,
            output,
            seams,
        };
        (!glued.seams.is_empty()).then_some(glued)
    }

    /// Whether the output is right once it is parted at the seams that `is_real`.
    pub fn passes(&self, is_real: impl Fn(usize) -> bool) -> bool {
        let (mut parted, mut done) = (String::new(), 0);
        for &seam in self.seams.iter().filter(|seam| is_real(**seam)) {
            parted.extend([&self.output[done..seam], " "]);
            done = seam;
        }
        parted += &self.output[done..];
        self.rivals.holds(&parted, &self.expected)
    }

    /// Whether `text` has the whole word that `seam` lies in.
    pub fn is_word_of(&self, seam: usize, text: &str) -> bool {
        let start = self.output[..seam].trim_end_matches(is_in_word).len();
        let word = self.output[start..].split(|c| !is_in_word(c)).next();
        words(text).any(|other| Some(other) == word)
    }
}
