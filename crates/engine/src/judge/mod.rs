//! From a program and one unit of work to verdicts.
//!
//! A student's failure is a value, and so is a checker's (`JE`). `Err` means that the grader failed.

mod addr2line;
mod attempt;
mod blame;
mod cannot_start;
mod cell_errors;
mod cell_outputs;
mod check;
mod classify;
mod contrast;
mod dialogue;
mod extra_outputs;
mod failure_line;
mod fallback;
mod files;
mod fingerprint;
mod folder;
mod input;
mod metadata;
mod native_stack;
mod outcome;
mod output;
mod preflight;
mod printed_score;
mod prompts;
mod protocol;
mod rerun;
mod sanitized;
mod shared_input;
mod shell;
mod staff;
mod student_fault;
mod suite;
#[cfg(test)]
pub mod testing;
#[cfg(test)]
mod tests;
mod unit;
mod unpack;

use anyhow::{Context, Result};
pub(crate) use attempt::OnOutput;
pub use attempt::{Attempt, Checking};
pub(crate) use blame::denials_in_words;
pub(crate) use cell_errors::CellError;
pub(crate) use cell_outputs::record_outputs;
pub(crate) use fallback::FallbackProgram;
pub use files::Files;
pub use fingerprint::Fingerprint;
use model::SubmissionReport;
pub use outcome::Judged;
pub(crate) use output::lines_digest;
pub(crate) use preflight::needs_preflight;
pub use preflight::preflight;
use sandbox::{Sandbox, Worker};
pub(crate) use sanitized::{Sanitized, find_leaks};
pub use staff::Staff;
pub use suite::tests_of;
pub(crate) use unit::{UnitOutcome, units_of};
pub use unpack::{UNPACK_ARGUMENT, unpack, unpack_standard_input};

use crate::assignment::{Assignment, Case, ProgramChoice};
use crate::toolchain::{Sources, Tools, Unbuilt};

pub struct Judge<'a> {
    pub assignment: &'a Assignment,
    pub sandbox: &'a Sandbox,
    pub tools: &'a Tools<'a>,
    pub staff: Staff<'a>,
}

impl<'a> Judge<'a> {
    pub fn new(assignment: &'a Assignment, sandbox: &'a Sandbox, tools: &'a Tools<'a>) -> Self {
        let staff = Staff::new(assignment, sandbox, tools);
        Self {
            assignment,
            sandbox,
            tools,
            staff,
        }
    }

    /// A student's files as a shell line of the staff's gets them.
    pub(crate) fn unbuilt(
        &self,
        sources: &Sources<'_>,
        choice: &ProgramChoice,
        student: &SubmissionReport,
    ) -> Result<Unbuilt> {
        let mut unbuilt = self.tools.planner.unbuilt(sources, choice)?;
        if choice.is_gradescope() {
            let text = metadata::of_submission(student, self.assignment)?;
            unbuilt
                .generated
                .push((metadata::FILE_NAME.to_owned(), text));
            let about_time = metadata::doubt_about_time(student, choice, self.assignment);
            unbuilt.doubt = unbuilt.doubt.or(about_time);
        }
        Ok(unbuilt)
    }

    /// With no fallback.
    fn judge_as_it_is(
        &self,
        cases: &[Case],
        unit: &[usize],
        attempt: &Attempt<'_>,
        worker: &mut Worker<'_>,
    ) -> Result<UnitOutcome> {
        let first = &cases[unit[0]];
        let verdicts = if first.test().is_some() {
            let tests: Vec<&Case> = unit.iter().map(|&index| &cases[index]).collect();
            suite::judge_tests(&tests, attempt, self, worker.launcher()?)?
        } else {
            self.try_case(first, attempt, worker)?
                .map(|judged| vec![judged])
        };
        let Some(verdicts) = verdicts else {
            tracing::debug!("other work may have slowed this run, so it is repeated alone");
            return Ok(UnitOutcome::postponed());
        };
        Ok(UnitOutcome {
            results: unit.iter().copied().zip(verdicts).collect(),
            must_run_alone: false,
        })
    }

    /// With no other work beside it.
    pub fn judge_case(
        &self,
        case: &Case,
        attempt: &Attempt<'_>,
        worker: &mut Worker<'_>,
    ) -> Result<Judged> {
        let mut outcome = self.judge(std::slice::from_ref(case), &[0], attempt, worker)?;
        let (_, judged) = outcome.results.pop().context("a run gave no verdict")?;
        Ok(judged)
    }

    /// Judges an input or a dialogue. None if it must be repeated alone.
    fn try_case(
        &self,
        case: &Case,
        attempt: &Attempt<'_>,
        worker: &mut Worker<'_>,
    ) -> Result<Option<Judged>> {
        let requirements = &attempt.requirements(case, self.tools, worker.launcher()?)?;
        match &case.judging.interactor {
            Some(interactor) => dialogue::judge_dialogue(
                case,
                interactor,
                attempt,
                requirements,
                &self.staff,
                worker,
            ),
            None => input::judge_input(case, attempt, requirements, &self.staff, worker),
        }
    }
}
