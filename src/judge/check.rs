//! Decides whether an output is right.

use anyhow::{Context, Result};

use super::blame::refuse_outside_limit;
use super::folder::place;
use super::protocol::{OUTPUT, Role, read_verdict};
use super::{Judged, Staff};
use crate::assignment::{Case, Checker, Protocol, Validator};
use crate::compare::compare;
use crate::model::{Bytes, Verdict};
use crate::problems::Check;
use crate::sandbox::{Bench, Launcher, no_input, sealed_input};
use crate::text::Source;

impl Staff<'_> {
    /// `equals_expected` says that the output is known to be the expected file, byte for byte.
    pub fn check(
        &self,
        case: &Case,
        output: &dyn Source,
        equals_expected: bool,
        bench: &mut Bench<'_>,
    ) -> Result<Judged> {
        match &case.judging.checker {
            Checker::Program(checker) => {
                self.ask_checker(checker, case, output, bench.staff_launcher()?)
            }
            // A built-in checker has accepted the expected file before any run.
            _ if equals_expected => Ok(Judged::new(Verdict::Accepted)),
            Checker::InteractorDecides => Ok(Judged::new(Verdict::Accepted)),
            Checker::Compare(comparison) => {
                let expected = case
                    .expected
                    .as_ref()
                    .with_context(|| format!("{} has no expected output", case.name))?;
                Ok(compare(comparison, expected, output)?.map_or(
                    Judged::new(Verdict::Accepted),
                    |mismatch| {
                        let mut judged = Judged::saying(Verdict::WrongAnswer, mismatch.message);
                        let detail = judged.detail_mut();
                        (detail.diff, detail.slip) = (Some(mismatch.diff), mismatch.slip);
                        judged
                    },
                ))
            }
            Checker::BuiltIn(problem, options) => {
                let check = problem.check(&case.input, output, *options);
                Ok(
                    match check.with_context(|| case.input.path.display().to_string())? {
                        Check::Accepted => Judged::new(Verdict::Accepted),
                        Check::Undecided { reason } => Judged::judge_error(reason, None),
                        Check::Rejected { message, picture } => {
                            let mut judged = Judged::saying(Verdict::WrongAnswer, message);
                            judged.detail_mut().picture = picture;
                            judged
                        }
                    },
                )
            }
        }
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
