//! Tells a program's answers from its prompts, where a loose checker cannot by the text alone.
//!
//! An answer depends on the input, and comes after it. So the program shows its prompts in two
//! ways: it prints them for another case too, and it prints them without its last line of input.

use std::io;
use std::ops::Range;

use anyhow::Result;
use model::text::{Source, excerpt};
use model::{Bytes, Cause, ReviewCondition, Verdict};
use sandbox::Worker;

use super::Judged;
use super::contrast::Contrast;
use super::rerun::{Printed, Rerun};
use crate::compare::{
    Glued, LongerAnswers, Loose, OtherPhrases, as_shown, blanked, common_start, ends_like_prompt,
    has_number, is_question, phrases, read_short, read_short_answer, whole_words,
};

const MAX_RERUNS: usize = 16;
const UNCLEAR: &str = "it passes a case only if the answer is read as glued to a prompt, and it is not clear where that prompt ends";
const IN_PROMPT: &str =
    "on some case, the expected answer is only in a prompt, or among answers that it always prints";

/// Where all cases expect the same, nothing else shows that a program prints every possible answer.
fn note_on_length(expected: &dyn Source, output: &dyn Source) -> io::Result<Option<String>> {
    /// What prompts and a menu may take.
    const TALK: Bytes = Bytes::kib(1);
    let size = |text: &dyn Source| io::copy(&mut text.open()?, &mut io::sink()).map(Bytes);
    let (wanted, got) = (size(expected)?, size(output)?);
    let note = format!(
        "printed {got} where {wanted} are expected, so it may pass by printing many answers"
    );
    Ok((got > Bytes(wanted.0.saturating_mul(10)) + TALK).then_some(note))
}

/// Takes a second look at what a loose checker has said.
pub fn reconsider(
    mut judged: Judged,
    output: &dyn Source,
    rerun: &Rerun<'_>,
    worker: &mut Worker<'_>,
) -> Result<Judged> {
    let (case, staff) = (rerun.case, rerun.staff);
    let (Some(how), Some(expected)) = (case.judging.loose(), &case.expected) else {
        return Ok(judged);
    };
    if how == Loose::Numbers && (has_number(expected)? || has_number(output)?) {
        return Ok(judged);
    }
    if how == Loose::Contains && judged.verdict.passed() {
        judged.staff_notes.extend(note_on_length(expected, output)?);
    }
    let (Some(expected), Some(input)) = (read_short(expected)?, read_short(&case.input)?) else {
        return Ok(judged);
    };
    let (contrast, rivals) = (staff.contrast(case)?, staff.assignment.rivals(case));
    let Some(printed) = read_short(output)? else {
        // Too long for a person to read, it may list every answer.
        let other = contrast
            .as_ref()
            .and_then(|contrast| contrast.other.as_ref());
        if let Some(other) = other.filter(|other| other.answer.line_count() > 0)
            && judged.verdict.passed()
            && how != Loose::Pattern
            && let output = case.judging.letter_case.folded(output)
            && (rivals.missing_line(&other.expected.as_bytes(), &output)?).is_none()
        {
            return Ok(only_in_prompt());
        }
        return Ok(judged);
    };
    if contrast.is_some() {
        rerun.remember(&input, &printed, worker.launcher()?)?;
    }
    let mut look = PromptCheck {
        how,
        input,
        output: case.judging.as_searched(as_shown(printed)),
        rivals,
        rerun,
        worker,
    };
    let expected = case.judging.as_expected(as_shown(expected));
    let is_in_rival = || LongerAnswers::default().holds(&look.output, &expected);
    match (judged.verdict.passed(), contrast) {
        (true, None) => Ok(judged),
        (true, Some(contrast)) => Ok(look.confirm(&contrast)?.unwrap_or(judged)),
        (false, _) if how == Loose::Pattern => Ok(judged),
        (false, Some(contrast)) if is_in_rival() && look.follows_prompt(&contrast)? => {
            Ok(Judged::new(Verdict::Accepted))
        }
        (false, _) => Ok(look
            .unglue(expected, look.output.clone())?
            .unwrap_or(judged)),
    }
}

/// A course may be asking for that very text, so a person decides.
fn only_in_prompt() -> Judged {
    let message = "the expected answer is only in a prompt, or among answers that the program prints for other inputs too";
    Judged {
        doubt: Some(Cause::Prompt.doubt(ReviewCondition::UnlessAllPass, IN_PROMPT)),
        ..Judged::saying(Verdict::WrongAnswer, message)
    }
}

struct PromptCheck<'a, 'b> {
    how: Loose,
    input: Vec<u8>,
    output: String,
    rivals: &'a LongerAnswers,
    rerun: &'a Rerun<'a>,
    worker: &'a mut Worker<'b>,
}

impl PromptCheck<'_, '_> {
    /// Where each line of the input starts, the last first.
    fn line_starts(&self) -> Vec<usize> {
        let line_ends = memchr::memrchr_iter(b'\n', self.input.trim_ascii_end());
        let mut starts: Vec<_> = line_ends.map(|at| at + 1).collect();
        starts.extend((!self.input.is_empty()).then_some(0));
        starts
    }

    fn without_last_line(&mut self) -> Result<Printed> {
        let last_line = self.line_starts().first().copied().unwrap_or(0);
        (self.rerun).on_input(&self.input[..last_line], self.worker.launcher()?)
    }

    /// What the program prints for the other case, if there is one.
    fn other_output(&mut self, contrast: &Contrast) -> Result<Option<String>> {
        let Some(other) = &contrast.other else {
            return Ok(None);
        };
        let printed = self.rerun.on_input(&other.input, self.worker.launcher()?)?;
        Ok(Some(printed.text))
    }

    /// Cuts each phrase down to the start that the other output has too.
    fn keep_shared(&self, phrases: &mut [Range<usize>], other_output: &str) {
        let others = OtherPhrases::of(other_output);
        for phrase in phrases {
            phrase.end = phrase.start + others.shared_start(&self.output[phrase.clone()]);
        }
    }

    /// Whether what seemed a longer answer is a prompt and the answer: `prime or not ` and `prime`.
    fn follows_prompt(&mut self, contrast: &Contrast) -> Result<bool> {
        let Some(other_output) = self.other_output(contrast)? else {
            return Ok(false);
        };
        let mut wording = phrases(&self.output);
        self.keep_shared(&mut wording, &other_output);
        let expected = self.rerun.case.expected.as_ref();
        let expected = expected.map(|file| read_short_answer(file)).transpose()?;
        let judging = &self.rerun.case.judging;
        let expected = expected.flatten().map(|text| judging.as_expected(text));
        let rest = blanked(&self.output, &wording);
        Ok(expected.is_some_and(|expected| self.rivals.holds(&rest, &expected)))
    }

    /// For an output that has passed: the verdict, if its answer is only in a prompt.
    fn confirm(&mut self, contrast: &Contrast) -> Result<Option<Judged>> {
        let (answer, rivals) = (&contrast.answer, self.rivals);
        let output = self.output.clone();
        let holds_answer = |phrase: &Range<usize>| answer.is_among(&output[phrase.clone()], rivals);
        let mut suspects = phrases(&output);
        suspects.retain(holds_answer);
        if suspects.is_empty() && !contrast.has_other_answer(&output, rivals) {
            return Ok(None);
        }

        let other_output = self.other_output(contrast)?;
        if let Some(other_output) = &other_output {
            self.keep_shared(&mut suspects, other_output);
            suspects.retain(holds_answer);
        } else if self.line_starts().len() > 1 {
            suspects.retain(|phrase| ends_like_prompt(&output[phrase.clone()]));
        }
        if !answer.is_in(&blanked(&output, &suspects), rivals) {
            self.keep_prompts(&mut suspects, contrast, other_output.as_deref())?;
            suspects.retain(holds_answer);
        }

        let rest = blanked(&output, &suspects);
        if answer.is_in(&rest, rivals) {
            let is_constant = other_output.as_ref() == Some(&output);
            if !is_constant || !contrast.has_other_answer(&rest, rivals) {
                return Ok(None);
            }
            // The other answer may be only in a prompt too.
            let early = self.without_last_line()?;
            let waits = output.starts_with(&early.text) && early.text != output;
            let answers = &rest[if waits { early.text.len() } else { 0 }..];
            return Ok(contrast
                .has_other_answer(answers, rivals)
                .then(only_in_prompt));
        }
        let unglued = match self.how {
            Loose::Pattern => None,
            _ => self.unglue(answer.lines(), rest)?,
        };
        Ok(Some(unglued.unwrap_or_else(only_in_prompt)))
    }

    /// A phrase that comes for both cases may still be an answer, which is wrong for the other one.
    /// Cuts each down to what asks something, or comes before the input has been read.
    fn keep_prompts(
        &mut self,
        phrases: &mut [Range<usize>],
        contrast: &Contrast,
        other_output: Option<&str>,
    ) -> Result<()> {
        let early = self.without_last_line()?;
        let early_end = self.end_of_shared(&early);
        for phrase in phrases {
            let text = &self.output[phrase.clone()];
            let is_asking = is_question(text) && other_output.is_some();
            let reads_within = phrase.contains(&early_end) && early_end > phrase.start;
            if is_asking || !reads_within && contrast.has_other_answer(text, self.rivals) {
                continue;
            }
            // Where the program goes on after a failed `scanf`, even its answer comes early. A
            // prompt is then known by what follows it, which changes with the input.
            let ending = &self.output[phrase.start..];
            let ends_alike = early.has_succeeded
                && early.text.ends_with(ending)
                && other_output.is_none_or(|other| other.ends_with(ending));
            if ends_alike && !ends_like_prompt(text) {
                phrase.end = phrase.start;
            } else {
                phrase.end = early_end.clamp(phrase.start, phrase.end);
            }
        }
        Ok(())
    }

    /// How much of the output is also in what the program prints for a part of its input.
    fn end_of_shared(&self, early: &Printed) -> usize {
        let shared = common_start(&self.output, &early.text);
        if shared == early.text.len() {
            shared
        } else {
            whole_words(&self.output[..shared]).len()
        }
    }

    /// The verdict, if `text` has the answer glued to a prompt (`fractionE`), and not as a part of a
    /// word (`invalid`). On a terminal the Enter key parts the two. The program shows where that is:
    /// given only the first lines of its input, it prints as far as the prompt for the next one.
    fn unglue(&mut self, expected: String, text: String) -> Result<Option<Judged>> {
        let Some(glued) = Glued::find(expected, text, self.rivals) else {
            return Ok(None);
        };
        // The prompts' ends, and how far a prompt could reach that no rerun has shown.
        let (mut ends, mut unclear_to) = (Vec::new(), 0);
        let starts = self.line_starts();
        for &start in starts.iter().take(MAX_RERUNS) {
            let early = (self.rerun).on_input(&self.input[..start], self.worker.launcher()?)?;
            if early.was_cut_off {
                unclear_to = self.output.len();
                break;
            }
            let shared = common_start(&self.output, &early.text);
            if shared == early.text.len() && shared < self.output.len() {
                ends.push(shared);
                if glued.passes(|seam| ends.contains(&seam)) {
                    return Ok(Some(Judged::new(Verdict::Accepted)));
                }
            } else {
                // It has gone on without its input, as after a failed `scanf`.
                unclear_to = unclear_to.max(shared);
            }
        }
        if starts.len() > MAX_RERUNS {
            unclear_to = self.output.len();
        }
        let mut unclear = glued.seams.clone();
        unclear.retain(|seam| *seam <= unclear_to);
        // The answer to another case is a word of its own.
        for (_, expected) in self.rerun.staff.assignment.peers_of(self.rerun.case) {
            if unclear.is_empty() {
                break;
            }
            let text = read_short_answer(expected)?.unwrap_or_default();
            let text = self.rerun.case.judging.as_expected(text);
            unclear.retain(|seam| !glued.is_word_of(*seam, &text));
        }
        let passes = glued.passes(|seam| ends.contains(&seam) || unclear.contains(&seam));
        let Some(&seam) = unclear.first().filter(|_| passes) else {
            return Ok(None);
        };
        // Most such answers are right, so that is what a person is asked to accept.
        let line_start = self.output[..seam].rfind('\n').map_or(0, |at| at + 1);
        let line = excerpt(&self.output.as_bytes()[line_start..], 1, 200);
        Ok(Some(Judged {
            doubt: Some(Cause::Prompt.doubt(ReviewCondition::Always, UNCLEAR)),
            staff_notes: vec![format!("printed `{}`", line.text.trim_end())],
            ..Judged::new(Verdict::Accepted)
        }))
    }
}
