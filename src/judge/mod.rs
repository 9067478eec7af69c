//! From a program and one unit of work to verdicts.
//!
//! A student's failure is a value, and so is a checker's (`JE`). `Err` means that the grader failed.

mod attempt;
mod blame;
mod cannot_start;
mod check;
mod classify;
mod demands;
mod dialogue;
mod files;
mod fingerprint;
mod folder;
mod input;
mod inputs;
mod outcome;
mod output;
mod preflight;
mod protocol;
mod sanitized;
mod shell;
mod staff;
#[cfg(test)]
pub mod testing;
#[cfg(test)]
mod tests;
mod unpack;

use std::ops::Range;

use anyhow::{Context, Result};

pub use attempt::{Attempt, Checking, OnOutput};
pub use files::Files;
pub use fingerprint::Fingerprint;
pub use outcome::Judged;
pub use output::lines_digest;
pub use preflight::{needs_preflight, preflight};
pub use sanitized::{explain_crash, find_leaks};
pub use staff::Staff;
pub use unpack::{UNPACK_ARGUMENT, unpack, unpack_standard_input};

use self::classify::Terms;
use crate::assignment::{Assignment, Case};
use crate::sandbox::{Bench, Sandbox};
use crate::toolchain::{Memo, Tools};

/// Divides cases into units of work, each of which one start of a program decides.
pub fn units_of(cases: &[Case]) -> Vec<Range<usize>> {
    (0..cases.len()).map(|case| case..case + 1).collect()
}

pub struct Judge<'a> {
    pub assignment: &'a Assignment,
    pub sandbox: &'a Sandbox,
    pub tools: &'a Tools<'a>,
    pub staff: Staff<'a>,
}

impl<'a> Judge<'a> {
    pub fn new(assignment: &'a Assignment, sandbox: &'a Sandbox, tools: &'a Tools<'a>) -> Self {
        let staff = Staff {
            assignment,
            sandbox,
            tools,
            built: Memo::default(),
            inputs: Default::default(),
        };
        Self {
            assignment,
            sandbox,
            tools,
            staff,
        }
    }

    /// A result for each case of one of [`units_of`]. None if it must be repeated alone.
    pub fn judge(
        &self,
        unit: &[Case],
        attempt: &Attempt<'_>,
        bench: &mut Bench<'_>,
    ) -> Result<Option<Vec<Judged>>> {
        unit.iter()
            .map(|case| self.try_case(case, attempt, bench))
            .collect()
    }

    /// With no other work beside it.
    pub fn judge_case(
        &self,
        case: &Case,
        attempt: &Attempt<'_>,
        bench: &mut Bench<'_>,
    ) -> Result<Judged> {
        self.try_case(case, attempt, bench)?
            .context("a run gave no verdict")
    }

    /// An input or a dialogue.
    fn try_case(
        &self,
        case: &Case,
        attempt: &Attempt<'_>,
        bench: &mut Bench<'_>,
    ) -> Result<Option<Judged>> {
        let terms = &Terms {
            limits: case.limits,
            baseline: (self.tools).baseline(
                attempt.program,
                case.limits.memory,
                bench.launcher()?,
            )?,
            exit_status: case.exit_status,
            last_words: attempt.program.last_words(),
            has_failed_unseen: false,
            prints_errors: attempt.program.prints_errors,
            is_alone: attempt.is_alone,
        };
        match &case.judging.interactor {
            Some(it) => dialogue::judge_dialogue((case, it), attempt, terms, &self.staff, bench),
            None => input::judge_input(case, attempt, terms, &self.staff, bench),
        }
    }
}
