//! Finds each expected line in an output, in order, as whole words and numbers.

use std::collections::{BTreeMap, BTreeSet};
use std::io;

use memchr::memmem;
use model::text::Source;

use super::lexer::{Lines, is_letter, joins_number, words};
use super::quoting::quoted;

/// A longer line is a sentence, and no variant of another answer.
const MAX_WORDS_OF_RIVAL: usize = 12;

/// For each answer, the other answers that hold it, as `not prime` holds `prime`. In lower case.
#[derive(Debug, Default, Hash)]
pub struct LongerAnswers(BTreeMap<String, BTreeSet<Rival>>);

/// The words that it has more.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
struct Rival {
    before: Vec<String>,
    after: Vec<String>,
}

impl LongerAnswers {
    pub fn among(expected: &[String]) -> Self {
        let lines = expected.iter().flat_map(|text| text.lines());
        let lines: BTreeSet<_> = lines.map(str::to_lowercase).collect();
        let answers = lines.iter().map(|line| Vec::from_iter(words(line)));
        let answers: BTreeSet<_> = answers
            .filter(|answer| answer.len() <= MAX_WORDS_OF_RIVAL && has_letters(answer))
            .collect();
        let owned = |words: &[&str]| words.iter().map(|word| word.to_string()).collect();
        let mut rivals = Self::default();
        for answer in &answers {
            for start in 0..answer.len() {
                for end in start + 1..=answer.len() {
                    let (before, part) = (&answer[..start], &answer[start..end]);
                    let more = [before, &answer[end..]].concat();
                    // A label, as in `Result: prime`, does not make another answer.
                    let is_label = more.contains(&":") || more.contains(&"=");
                    if answers.contains(part) && has_letters(&more) && !is_label {
                        let key = format!("\n{}\n", part.join("\n"));
                        rivals.0.entry(key).or_default().insert(Rival {
                            before: owned(before),
                            after: owned(&answer[end..]),
                        });
                    }
                }
            }
        }
        rivals
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Why `actual` is wrong. An answer does not count where it is only a part of a rival.
    pub fn missing_line(
        &self,
        expected: &dyn Source,
        actual: &dyn Source,
    ) -> io::Result<Option<String>> {
        let (mut expected, mut output) = (Lines::new(expected)?, Lines::new(actual)?);
        let mut line = Separated::default();
        // Where the last match in `line` ends, at its last line break.
        let mut done = 0;
        let mut found_in = None;
        let mut following = Wanted::next(&mut expected)?;
        while let Some(wanted) = following {
            following = Wanted::next(&mut expected)?;
            let finder = memmem::Finder::new(&wanted.words);
            let rivals = self.0.get(&wanted.words.to_lowercase());
            let (mut from, mut is_in_more) = (done, false);
            loop {
                if let Some(at) = finder.find(&line.words.as_bytes()[from..]) {
                    let (start, end) = (from + at, from + at + wanted.words.len());
                    let (before, after) = (&line.words[..start], &line.words[end..]);
                    let mut rivals = rivals.into_iter().flatten();
                    if line.splits_number(start, end, done, following.as_ref())
                        || rivals.any(|rival| rival.surrounds(before, after))
                    {
                        (from, is_in_more) = (start + 1, true);
                        continue;
                    }
                    done = end - 1;
                    break;
                }
                if done + 1 < line.words.len() && ends_after_prompt(&output.text, &wanted.text) {
                    done = line.words.len() - 1;
                    break;
                }
                if !output.advance()? {
                    return Ok(Some(wanted.lack(found_in, is_in_more)));
                }
                line.read(&output.text);
                (from, done) = (0, 0);
            }
            found_in = Some(output.number);
        }
        Ok(None)
    }

    /// Whether `text` has the lines of `expected`.
    pub fn holds(&self, text: &str, expected: &str) -> bool {
        let lack = self.missing_line(&expected.as_bytes(), &text.as_bytes());
        matches!(lack, Ok(None))
    }
}

fn has_letters(words: &[&str]) -> bool {
    words
        .iter()
        .any(|word| word.starts_with(char::is_alphabetic))
}

impl Rival {
    /// Whether the separated words on both sides of an answer make it this rival.
    fn surrounds(&self, before: &str, after: &str) -> bool {
        let mut later = after.split('\n').map(str::to_lowercase);
        if !(self.after.iter()).all(|word| later.next().as_ref() == Some(word)) {
            return false;
        }
        let precedes = |skipped: usize| {
            let mut earlier = before.rsplit('\n').skip(skipped).map(str::to_lowercase);
            // Its first word may be glued to a prompt.
            let mut own = self.before.iter().rev();
            own.all(|word| earlier.next().is_some_and(|found| found.ends_with(word)))
        };
        // One word may stand between, as in `not a prime`.
        let nearest = before.rsplit('\n').next().unwrap_or_default();
        precedes(0) || nearest.starts_with(is_letter) && precedes(1)
    }
}

/// A line with a line break before and after each word, so that a search finds only whole ones.
#[derive(Default)]
struct Separated {
    words: String,
    /// The offsets of the words that join a number to more, as the comma in `1,500` does.
    joints: Vec<usize>,
}

impl Separated {
    fn read(&mut self, line: &str) {
        self.words.clear();
        self.joints.clear();
        self.words.push('\n');
        for word in words(line) {
            if joins_number(line, word.as_ptr().addr() - line.as_ptr().addr()) {
                self.joints.push(self.words.len());
            }
            self.words.push_str(word);
            self.words.push('\n');
        }
    }

    /// Whether a match takes only a part of a value. It may where the other parts are expected
    /// too: by the match that ended at `done`, or by the `following` line.
    fn splits_number(
        &self,
        start: usize,
        end: usize,
        done: usize,
        following: Option<&Wanted>,
    ) -> bool {
        let is_joint = |at: usize| self.joints.binary_search(&at).is_ok();
        let starts_within = start > 0 && is_joint(start - 1) && start - 2 != done;
        let next_part = self.words[end..].split('\n').nth(1);
        let next_wanted = following.and_then(|wanted| wanted.words.split('\n').nth(1));
        starts_within || is_joint(end) && next_part != next_wanted
    }
}

/// An expected line that is not blank.
struct Wanted {
    text: String,
    number: u64,
    /// Separated.
    words: String,
}

impl Wanted {
    fn next(lines: &mut Lines) -> io::Result<Option<Self>> {
        while lines.advance()? {
            let mut separated = Separated::default();
            separated.read(&lines.text);
            if separated.words != "\n" {
                return Ok(Some(Self {
                    text: lines.text.clone(),
                    number: lines.number,
                    words: separated.words,
                }));
            }
        }
        Ok(None)
    }

    fn lack(&self, found_in: Option<u64>, is_in_more: bool) -> String {
        let (text, number) = (quoted(&self.text), self.number);
        let mut message = format!("the output lacks {text} (expected line {number})");
        if let Some(line) = found_in {
            message += &format!(", after the one before it in line {line}");
        }
        if is_in_more {
            message += "; it is there only as a part of a longer answer";
        }
        message
    }
}

/// A prompt that ends in a word runs into a number that follows it.
fn ends_after_prompt(line: &str, wanted: &str) -> bool {
    let wanted = wanted.trim();
    let prompt = line.trim_end().strip_suffix(wanted).unwrap_or_default();
    let mut last_word = prompt.chars().rev().take_while(|c| c.is_alphabetic());
    wanted.starts_with(|c: char| c.is_ascii_digit()) && last_word.nth(1).is_some()
}
