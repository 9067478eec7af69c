//! Picks, for a case with a loose checker, another case whose answer differs.
//!
//! What a program prints for both of them is its own wording, and no answer.

use std::sync::Arc;

use anyhow::Result;

use super::Staff;
use crate::assignment::Case;
use crate::compare::{Answer, LongerAnswers, Loose, read_short, read_short_answer};

/// The best of the first few will do.
const MAX_PEERS: usize = 32;

#[derive(Hash)]
pub struct Contrast {
    /// What the case expects, and the other does not.
    pub answer: Answer,
    /// None where all cases expect the same.
    pub other: Option<OtherCase>,
}

#[derive(Hash)]
pub struct OtherCase {
    pub input: Vec<u8>,
    pub expected: String,
    /// What it expects, and the case does not.
    pub answer: Answer,
}

impl Contrast {
    /// Whether `text` also answers the other case.
    pub fn has_other_answer(&self, text: &str, rivals: &LongerAnswers) -> bool {
        let other = self.other.as_ref();
        other.is_some_and(|other| other.answer.is_apart_from(&self.answer, text, rivals))
    }
}

impl Staff<'_> {
    /// None where no answer of the case could stand in a prompt.
    pub(super) fn contrast(&self, case: &Case) -> Result<Option<Arc<Contrast>>> {
        let (Some(how), Some(expected)) = (case.judging.loose(), &case.expected) else {
            return Ok(None);
        };
        // Only a program that talks on its standard streams has prompts.
        let uses_files = case.judging.input_file.is_some() || case.judging.output_file.is_some();
        if case.input.size()? == 0 || uses_files {
            return Ok(None);
        }
        let Some(expected) = read_short_answer(expected)? else {
            return Ok(None);
        };
        let expected = case.judging.as_expected(expected);
        let key = (case.name.clone(), expected.clone());
        self.contrasts.get(key, || {
            let contrast = self.best_contrast(case, how, &expected)?;
            // A line that every case expects is the course's own prompt.
            Ok((contrast.answer.line_count() > 0).then(|| Arc::new(contrast)))
        })
    }

    /// The contrast with the other case that shares the fewest lines of `expected`.
    fn best_contrast(&self, case: &Case, how: Loose, expected: &str) -> Result<Contrast> {
        let rivals = self.assignment.rivals(case);
        let own_input = read_short(&case.input)?;
        let mut best: Option<Contrast> = None;
        for (input, other) in self.assignment.peers_of(case).take(MAX_PEERS) {
            let (Some(input), Some(other)) = (read_short(input)?, read_short_answer(other)?) else {
                continue;
            };
            let other = case.judging.as_expected(other);
            if other.trim() == expected.trim() || Some(&input) == own_input.as_ref() {
                continue;
            }
            let answer = Answer::new(how, expected, Some(&other), rivals);
            let count = answer.line_count();
            if best
                .as_ref()
                .is_none_or(|best| count > best.answer.line_count())
            {
                let other = Some(OtherCase {
                    input,
                    answer: Answer::new(how, &other, Some(expected), rivals),
                    expected: other,
                });
                best = Some(Contrast { answer, other });
            }
            if count == expected.lines().count() {
                break;
            }
        }
        Ok(best.unwrap_or_else(|| Contrast {
            answer: Answer::new(how, expected, None, rivals),
            other: None,
        }))
    }
}
