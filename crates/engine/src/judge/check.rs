//! Decides whether an output is right.

use anyhow::{Context, Result};
use model::text::Source;
use model::{Bytes, Verdict, digest_of};
use sandbox::{Launcher, Worker, no_input, sealed_input};

use super::blame::refuse_outside_limit;
use super::folder::place;
use super::protocol::{OUTPUT, Role, read_verdict};
use super::{Judged, Staff};
use crate::assignment::{Case, Checker, Protocol, Validator};
use crate::compare::{Comparison, Loose, compare_with, has_number};
use crate::problems::Check;

const MAX_ANSWERS_KEPT: usize = 20_000;

impl Staff<'_> {
    /// `equals_expected` says that the output is known to be the expected file, byte for byte.
    pub fn check(
        &self,
        case: &Case,
        output: &dyn Source,
        equals_expected: bool,
        worker: &mut Worker<'_>,
    ) -> Result<Judged> {
        match &case.judging.checker {
            Checker::Program(checker) => self.answer_of(checker, case, output, worker),
            Checker::Compare(comparison) if equals_expected && comparison.accepts_expected() => {
                Ok(Judged::new(Verdict::Accepted))
            }
            // It has accepted the expected file before any run.
            Checker::BuiltIn(..) if equals_expected => Ok(Judged::new(Verdict::Accepted)),
            // These are not judged by their output alone.
            Checker::InteractorDecides
            | Checker::Score(_)
            | Checker::Compare(Comparison::Loose(Loose::Anything)) => {
                Ok(Judged::new(Verdict::Accepted))
            }
            Checker::Compare(comparison) => self.compare(comparison, case, output),
            Checker::BuiltIn(problem, options) => {
                let check = problem
                    .check(&case.input, output, *options)
                    .with_context(|| case.input.path.display().to_string())?;
                Ok(verdict_of(check))
            }
        }
    }

    fn compare(&self, comparison: &Comparison, case: &Case, output: &dyn Source) -> Result<Judged> {
        let expected = case
            .expected
            .as_ref()
            .with_context(|| format!("{} has no expected output", case.name))?;
        let letter_case = case.judging.letter_case;
        if let Some(mismatch) = compare_with(comparison, letter_case, expected, output)? {
            let mut judged = Judged::saying(Verdict::WrongAnswer, mismatch.message);
            let detail = judged.detail_mut();
            detail.diff = mismatch.diff;
            detail.slip = mismatch.slip;
            return Ok(judged);
        }
        let needs_words = match comparison {
            Comparison::Loose(Loose::Numbers) => !has_number(expected)?,
            other => *other == Comparison::Loose(Loose::Contains),
        };
        if needs_words
            && let rivals = self.assignment.rivals(case)
            && !rivals.is_empty()
            && let Some(message) =
                rivals.missing_line(&letter_case.folded(expected), &letter_case.folded(output))?
        {
            return Ok(Judged::saying(Verdict::WrongAnswer, message));
        }
        Ok(Judged::new(Verdict::Accepted))
    }

    /// Asks only once about the same three texts.
    fn answer_of(
        &self,
        checker: &Validator,
        case: &Case,
        output: &dyn Source,
        worker: &mut Worker<'_>,
    ) -> Result<Judged> {
        let expected = case
            .expected
            .as_ref()
            .map(|file| file.digest())
            .transpose()?;
        let printed = output.digest_as_read()?;
        let key = digest_of((
            checker,
            case.input.raw,
            case.input.digest()?,
            expected,
            printed,
        ));
        if let Some(known) = self.answers.lock().get(&key) {
            return Ok(known.clone());
        }
        let judged = self.ask_checker(checker, case, output, worker.staff_launcher()?)?;
        let mut answers = self.answers.lock();
        if judged.is_final() && answers.len() < MAX_ANSWERS_KEPT {
            answers.insert(key, judged.clone());
        }
        Ok(judged)
    }

    fn ask_checker(
        &self,
        checker: &Validator,
        case: &Case,
        output: &dyn Source,
        launcher: &mut Launcher,
    ) -> Result<Judged> {
        let mut job = self.validator_job(checker, Role::Checker, case, launcher)?;
        let stdin = match checker.protocol {
            Protocol::Kattis => sealed_input(&mut output.open()?)?,
            Protocol::Testlib => {
                job.bounds.disk = job.bounds.disk + Bytes(place(output, &job.folder.join(OUTPUT))?);
                no_input()?
            }
        };
        let mut printed = Vec::new();
        let mut run = launcher.run(&job, stdin, &mut printed)?;
        if run.stderr.head.is_empty() {
            run.stderr.head = printed;
        }
        let judged = read_verdict(checker.protocol, Role::Checker, &run, &job);
        launcher.empty_folder()?;
        refuse_outside_limit(&judged, &run)?;
        Ok(judged)
    }
}

fn verdict_of(check: Check) -> Judged {
    match check {
        Check::Accepted => Judged::new(Verdict::Accepted),
        Check::Undecided { reason } => Judged::judge_error(reason, None),
        Check::Rejected { message, picture } => {
            let mut judged = Judged::saying(Verdict::WrongAnswer, message);
            judged.detail_mut().picture = picture;
            judged
        }
    }
}
