//! The phrases of an output that hold an answer, and may yet be prompts.

use std::collections::BTreeSet;
use std::ops::Range;

use model::text::pattern;

use super::contains::LongerAnswers;
use super::lexer::words;
use super::loose::Loose;

/// A prompt is likeliest to hold the last ones.
const MAX_ANSWER_LINES: usize = 16;

const QUESTION_MARKS: [char; 2] = ['?', '？'];
const PROMPT_MARKS: [char; 5] = ['?', '？', ':', '：', '>'];

/// What a case asks for: lines to contain, or one pattern.
#[derive(Clone, Debug, Hash)]
pub struct Answer {
    is_pattern: bool,
    parts: Vec<String>,
}

impl Answer {
    /// The part of `expected` that `other` does not ask for. Without one, its last line.
    pub fn new(how: Loose, expected: &str, other: Option<&str>, rivals: &LongerAnswers) -> Self {
        let is_pattern = how == Loose::Pattern;
        let mut parts = Vec::new();
        if !is_pattern {
            let lines = expected.lines().filter(|line| !line.trim().is_empty());
            let count = if other.is_some() { MAX_ANSWER_LINES } else { 1 };
            parts.extend(lines.rev().take(count).map(str::to_owned));
            parts.reverse();
            parts.retain(|line| !other.is_some_and(|other| rivals.holds(other, line)));
        } else if other.is_none_or(|other| other.trim() != expected.trim()) {
            parts.push(expected.to_owned());
        }
        Self { is_pattern, parts }
    }

    pub(crate) fn line_count(&self) -> usize {
        self.parts.len()
    }

    pub fn lines(&self) -> String {
        self.parts.join("\n")
    }

    pub fn is_in(&self, text: &str, rivals: &LongerAnswers) -> bool {
        self.is_part_in(&self.lines(), text, rivals)
    }

    /// Whether it is in `text`, and not merely as `other` is. Two patterns may accept the same word.
    pub(crate) fn is_apart_from(&self, other: &Self, text: &str, rivals: &LongerAnswers) -> bool {
        if self.parts.is_empty() || !self.is_in(text, rivals) {
            return false;
        }
        let is_only_ours = |word| self.is_in(word, rivals) && !other.is_in(word, rivals);
        !self.is_pattern || words(text).any(is_only_ours)
    }

    fn is_part_in(&self, part: &str, text: &str, rivals: &LongerAnswers) -> bool {
        if self.is_pattern {
            let fault = Loose::Pattern.fault(&part.as_bytes(), &text.as_bytes());
            return matches!(fault, Ok(None));
        }
        rivals.holds(text, part)
    }

    /// Whether the phrase has some of the answer among other words. The bare answer is no prompt.
    pub(crate) fn is_among(&self, phrase: &str, rivals: &LongerAnswers) -> bool {
        let phrase = phrase.trim().trim_end_matches(['.', '!', ':']).trim_end();
        let (Some(first), Some(last)) = (words(phrase).next(), words(phrase).last()) else {
            return false;
        };
        let shorter = [&phrase[first.len()..], &phrase[..phrase.len() - last.len()]];
        self.parts.iter().any(|part| {
            let holds = |text: &str| self.is_part_in(part, text, rivals);
            holds(phrase) && shorter.into_iter().any(holds)
        })
    }
}

/// Each line, sentence and prompt of an output.
pub fn phrases(output: &str) -> Vec<Range<usize>> {
    let mut found = Vec::new();
    let mut start = 0;
    for (at, c) in output.char_indices() {
        let end = at + c.len_utf8();
        let ends_sentence = matches!(c, '.' | '!') && output[end..].starts_with(' ');
        if c == '\n' || PROMPT_MARKS.contains(&c) || ends_sentence || end == output.len() {
            let phrase = &output[start..end];
            if !phrase.trim().is_empty() {
                found.push(end - phrase.trim_start().len()..start + phrase.trim_end().len());
            }
            start = end;
        }
    }
    found
}

pub fn is_question(phrase: &str) -> bool {
    phrase.ends_with(QUESTION_MARKS)
}

pub fn ends_like_prompt(phrase: &str) -> bool {
    phrase.ends_with(PROMPT_MARKS)
}

/// The phrases that a program prints for some other input.
pub struct OtherPhrases(BTreeSet<String>);

impl OtherPhrases {
    pub fn of(output: &str) -> Self {
        let phrases = phrases(output).into_iter().map(|range| &output[range]);
        let both = phrases.flat_map(|phrase| [phrase.to_owned(), without_counter(phrase)]);
        Self(both.collect())
    }

    /// How much of the start of `phrase` one of them has too, in whole words.
    pub fn shared_start(&self, phrase: &str) -> usize {
        if self.0.contains(&without_counter(phrase)) {
            return phrase.len();
        }
        let key = phrase.to_owned();
        let below = self.0.range(..key.clone()).next_back();
        let nearest = below.into_iter().chain(self.0.range(key..).next());
        let shared = nearest.map(|other| common_start(phrase, other)).max();
        whole_words(&phrase[..shared.unwrap_or(0)]).len()
    }
}

/// `Enter number 3:` and `Enter number 4:` are the same prompt.
fn without_counter(phrase: &str) -> String {
    if ends_like_prompt(phrase) {
        pattern!(r"\d+").replace_all(phrase, "0").into_owned()
    } else {
        phrase.to_owned()
    }
}

/// In bytes.
pub fn common_start(one: &str, other: &str) -> usize {
    let same = one.chars().zip(other.chars()).take_while(|(a, b)| a == b);
    same.map(|(c, _)| c.len_utf8()).sum()
}

/// Without the last word, which may have been cut.
pub fn whole_words(start: &str) -> &str {
    start.trim_end_matches(|c: char| !c.is_whitespace())
}

/// With line breaks in place of the ranges, so that every offset stays the same.
pub fn blanked(output: &str, ranges: &[Range<usize>]) -> String {
    let mut text = output.to_owned();
    for range in ranges {
        text.replace_range(range.clone(), &"\n".repeat(range.len()));
    }
    text
}
