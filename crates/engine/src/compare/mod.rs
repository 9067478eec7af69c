//! Streaming comparison of an output with the expected one.

mod comparison;
mod contains;
mod cursor;
mod diff;
mod difference;
mod foreign_checker;
mod foreign_pattern;
mod glued;
mod highlight;
mod letter_case;
mod lexer;
mod loose;
mod matcher;
mod message;
mod number;
mod phrases;
mod place;
mod quoting;
mod score_pattern;
#[cfg(test)]
mod tests;
mod vpl;

use std::io::{self, Read};

pub use comparison::Comparison;
pub(crate) use comparison::KattisFlags;
pub(crate) use contains::LongerAnswers;
pub(crate) use cursor::{Cursor, is_blank, is_space, trim_end};
use difference::Criteria;
pub use foreign_checker::ForeignChecker;
pub(crate) use glued::Glued;
pub use letter_case::LetterCase;
pub(crate) use lexer::{as_shown, has_number};
pub use loose::Loose;
use model::text::Source;
use model::{Diff, FormatMistake};
pub use phrases::{Answer, common_start, phrases};
pub(crate) use phrases::{OtherPhrases, blanked, ends_like_prompt, is_question, whole_words};
use place::Place;
pub(crate) use score_pattern::{PrintedScore, ScorePattern};
pub(crate) use vpl::NEXT_ANSWER as NEXT_VPL_ANSWER;

/// Why an output is wrong.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Mismatch {
    /// One printable line.
    pub message: String,
    pub slip: Option<FormatMistake>,
    /// Where the output is to be like the expected one, line by line.
    pub diff: Option<Diff>,
}

/// Returns `None` when `actual` is right. Time is linear.
pub fn compare(
    comparison: &Comparison,
    expected: &dyn Source,
    actual: &dyn Source,
) -> io::Result<Option<Mismatch>> {
    compare_with(comparison, LetterCase::Counts, expected, actual)
}

/// Like [`compare`], where `ignore_case` may be set.
pub(crate) fn compare_with(
    comparison: &Comparison,
    letter_case: LetterCase,
    expected: &dyn Source,
    actual: &dyn Source,
) -> io::Result<Option<Mismatch>> {
    if let Comparison::Loose(loose) = comparison {
        let fault = loose.fault_with(letter_case, expected, actual)?;
        return Ok(fault.map(|message| Mismatch {
            message,
            slip: None,
            diff: None,
        }));
    }
    let criteria = Criteria::new(comparison, letter_case);
    let Some(difference) = criteria.first_difference(expected, actual)? else {
        return Ok(None);
    };
    let expected = Place::find(expected, difference.expected_offset)?;
    let actual = Place::find(actual, difference.actual_offset)?;
    let (message, mut slip) =
        message::explain(criteria, &expected, &actual, difference.numeric_error)?;
    if slip.is_none() {
        slip = wording(
            &letter_case.folded(expected.source),
            &letter_case.folded(actual.source),
        )?;
    }
    Ok(Some(Mismatch {
        message,
        slip,
        diff: Some(diff::draw(criteria, &expected, &actual)?),
    }))
}

/// Whether a looser comparison finds the answer among the program's own words.
fn wording(expected: &dyn Source, actual: &dyn Source) -> io::Result<Option<FormatMistake>> {
    let (Some(expected), Some(actual)) = (read_short(expected)?, read_short(actual)?) else {
        return Ok(None);
    };
    let count_letters = |text: &[u8]| {
        let text = String::from_utf8_lossy(text);
        text.chars().filter(|c| c.is_alphabetic()).count()
    };
    // A comparison that even accepts an empty output shows nothing.
    let passes_under = |how: Loose| -> io::Result<bool> {
        let empty: &[u8] = b"";
        Ok(how.fault(&expected, &actual)?.is_none() && how.fault(&expected, &empty)?.is_some())
    };
    // More of the same is a wrong answer, and not a prompt.
    let has_added_words = count_letters(&actual) > count_letters(&expected);
    if has_added_words && passes_under(Loose::Contains)? {
        return Ok(Some(FormatMistake::Prompts));
    }
    let has_words = has_added_words || count_letters(&expected) > 0;
    if has_words && has_number(&expected)? && passes_under(Loose::Numbers)? {
        return Ok(Some(FormatMistake::Wording));
    }
    Ok(None)
}

/// None for more than a person would read.
pub fn read_short(source: &dyn Source) -> io::Result<Option<Vec<u8>>> {
    at_most(64 << 10, source)
}

/// None for an expected text that is too long to be mistaken for a prompt or another answer.
pub fn read_short_answer(source: &dyn Source) -> io::Result<Option<String>> {
    Ok(at_most(4 << 10, source)?.map(as_shown))
}

fn at_most(max_bytes: usize, source: &dyn Source) -> io::Result<Option<Vec<u8>>> {
    let mut bytes = Vec::new();
    let count = source
        .open()?
        .take(max_bytes as u64 + 1)
        .read_to_end(&mut bytes)?;
    Ok((count <= max_bytes).then_some(bytes))
}
