//! Tells an answer that is glued to a prompt (`fractionE`) from a part of a word (`invalid`), and an
//! answer from a prompt that holds it.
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
const IN_PROMPT: &str =
    "on some case, the expected answer is only in what it prints before it reads any input";

fn text_of(source: &dyn Source) -> io::Result<Option<String>> {
    Ok(short(source)?.map(decoded))
}

/// Takes a second look at what `contains` has said of `case`, which is one of `all`. `rerun` gives
/// what the program prints for an input, or None if it is cut off.
pub fn reconsider(
    judged: Judged,
    (case, all): (&Case, &[Case]),
    output: &dyn Source,
    rerun: impl FnMut(&[u8]) -> Result<Option<Vec<u8>>>,
) -> Result<Judged> {
    let (Checker::Compare(Comparison::Loose(Loose::Contains)), Some(expected)) =
        (&case.judging.checker, &case.expected)
    else {
        return Ok(judged);
    };
    let (Some(expected), Some(output), Some(input)) =
        (text_of(expected)?, text_of(output)?, short(&case.input)?)
    else {
        return Ok(judged);
    };
    match judged.verdict.passed() {
        true if input.is_empty() => Ok(judged),
        true => confirm(judged, (&expected, &output), all, rerun),
        false => unglue(judged, (expected, output), &input, all, rerun),
    }
}

fn unglue(
    wrong: Judged,
    (expected, output): (String, String),
    input: &[u8],
    all: &[Case],
    mut rerun: impl FnMut(&[u8]) -> Result<Option<Vec<u8>>>,
) -> Result<Judged> {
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

/// Whether `line` is among the words of `text`.
fn holds(text: &str, line: &str) -> io::Result<bool> {
    let fault = Loose::Contains.fault(&line.as_bytes(), &text.as_bytes())?;
    Ok(fault.is_none())
}

/// A right answer may be only in the first prompt, as in `even or odd?`.
fn confirm(
    right: Judged,
    (expected, output): (&str, &str),
    all: &[Case],
    mut rerun: impl FnMut(&[u8]) -> Result<Option<Vec<u8>>>,
) -> Result<Judged> {
    let answer = expected.trim_end().lines().last().unwrap_or_default();
    // An answer that comes last is no prompt, which saves most reruns.
    let last = output.trim_end().rsplit(['\n', ':', '?', '>']).next();
    if output.trim_end().ends_with(&format!("\n{answer}"))
        || holds(last.unwrap_or_default(), answer)?
    {
        return Ok(right);
    }
    let opening = rerun(b"")?.map(decoded).unwrap_or_default();
    let rest = output.strip_prefix(&opening).unwrap_or_default();
    if rest.trim().is_empty() || holds(rest, answer)? || !holds(&opening, answer)? {
        return Ok(right);
    }
    // What every case expects is the course's own prompt.
    for other in all.iter().filter_map(|it| it.expected.as_ref()) {
        if !holds(&text_of(other)?.unwrap_or_default(), answer)? {
            let message = "the expected answer is only in what the program prints before it reads";
            let mut wrong = Judged::saying(Verdict::WrongAnswer, message.to_owned());
            wrong.doubt = Some(Cause::Prompt.doubt(Stands::UnlessAllPass, IN_PROMPT));
            return Ok(wrong);
        }
    }
    Ok(right)
}
