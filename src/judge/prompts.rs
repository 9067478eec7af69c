//! Tells an answer that is glued to a prompt (`fractionE`) from a part of a word (`invalid`).
//!
//! On a terminal the Enter key parts the two. The program shows where that is: given only the first
//! lines of its input, it prints as far as the prompt for the next one, and no further.

use std::io;

use anyhow::Result;

use super::Judged;
use crate::assignment::{Case, Checker};
use crate::compare::{Comparison, Glued, Loose, decoded, short};
use crate::model::{Cause, Stands, Verdict};
use crate::text::{Source, excerpt};

const MOST_RERUNS: usize = 16;
const UNCLEAR: &str = "it passes a case only if the answer is read as glued to a prompt, and it is not clear where that prompt ends";

fn text_of(source: &dyn Source) -> io::Result<Option<String>> {
    Ok(short(source)?.map(decoded))
}

/// Reconsiders a wrong answer to `case`, which is one of `all`. `rerun` gives what the program
/// prints for an input, or None if it is cut off.
pub fn reconsider(
    wrong: Judged,
    (case, all): (&Case, &[Case]),
    output: &dyn Source,
    mut rerun: impl FnMut(&[u8]) -> Result<Option<Vec<u8>>>,
) -> Result<Judged> {
    let (Checker::Compare(Comparison::Loose(Loose::Contains)), Some(expected)) =
        (&case.judging.checker, &case.expected)
    else {
        return Ok(wrong);
    };
    let (Some(expected), Some(output), Some(input)) =
        (text_of(expected)?, text_of(output)?, short(&case.input)?)
    else {
        return Ok(wrong);
    };
    let Some(glued) = Glued::find(expected, output)? else {
        return Ok(wrong);
    };
    // Before each line of the input, the last first.
    let line_ends = memchr::memrchr_iter(b'\n', input.trim_ascii_end()).map(|at| at + 1);
    let mut starts = line_ends.chain((!input.is_empty()).then_some(0));
    // The prompts' ends, and how far a prompt could reach that no rerun has shown.
    let (mut ends, mut unclear_to) = (Vec::new(), 0);
    let whole = glued.output.as_bytes();
    for start in starts.by_ref().take(MOST_RERUNS) {
        let Some(printed) = rerun(&input[..start])?.map(|it| decoded(it).into_bytes()) else {
            unclear_to = whole.len();
            break;
        };
        let shared = printed
            .iter()
            .zip(whole)
            .take_while(|(a, b)| a == b)
            .count();
        if shared == printed.len() && shared < whole.len() {
            ends.push(shared);
            if glued.passes(|seam| ends.contains(&seam))? {
                return Ok(Judged::new(Verdict::Accepted));
            }
        } else {
            // It has gone on without its input, as after a failed `scanf`.
            unclear_to = unclear_to.max(shared);
        }
    }
    if starts.next().is_some() {
        unclear_to = whole.len();
    }
    let mut unclear = Vec::from_iter(glued.seams.iter().filter(|it| **it <= unclear_to));
    // The answer to another case is a word of its own.
    for expected in all.iter().filter_map(|it| it.expected.as_ref()) {
        if unclear.is_empty() {
            break;
        }
        let text = text_of(expected)?.unwrap_or_default();
        unclear.retain(|seam| !glued.is_word_of(**seam, &text));
    }
    let passes = glued.passes(|seam| ends.contains(&seam) || unclear.contains(&&seam))?;
    let Some(&&seam) = unclear.first().filter(|_| passes) else {
        return Ok(wrong);
    };
    // Most such answers are right, so that is what a person is asked to accept.
    let before = glued.output[..seam].rsplit('\n').next().unwrap_or_default();
    let line = &whole[seam - before.len()..];
    Ok(Judged {
        doubt: Some(Cause::Prompt.doubt(Stands::Always, UNCLEAR)),
        staff_notes: vec![format!(
            "printed `{}`",
            excerpt(line, 1, 200).text.trim_end()
        )],
        ..Judged::new(Verdict::Accepted)
    })
}
