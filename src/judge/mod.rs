//! From a program and one unit of work to verdicts.
//!
//! A student's failure is a value, and so is a checker's (`JE`). `Err` means that the grader failed.

mod attempt;
mod cannot_start;
mod check;
mod classify;
mod crash;
mod dialogue;
mod files;
mod fingerprint;
mod folder;
mod input;
mod outcome;
mod output;
mod preflight;
mod protocol;
mod staff;
#[cfg(test)]
pub mod testing;
#[cfg(test)]
mod tests;
mod unpack;

use std::ops::Range;

use anyhow::Context;

pub use attempt::{Attempt, Checking, OnOutput, Sharing};
pub use crash::explain_crash;
pub use files::Files;
pub use fingerprint::Fingerprint;
pub use outcome::Judged;
pub use output::lines_digest;
pub use preflight::{needs_preflight, preflight};
pub use staff::Staff;
pub use unpack::{UNPACK_ARGUMENT, unpack, unpack_standard_input};

use self::classify::Terms;
use crate::assignment::{Assignment, Case};
use crate::model::Obstacle;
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
        };
        Self {
            assignment,
            sandbox,
            tools,
            staff,
        }
    }

    /// A result for each case of one of [`units_of`].
    pub fn judge(
        &self,
        unit: &[Case],
        attempt: &Attempt<'_>,
        bench: &mut Bench<'_>,
    ) -> Result<Vec<Judged>, Obstacle> {
        unit.iter()
            .map(|case| self.judge_case(case, attempt, bench))
            .collect()
    }

    /// An input or a dialogue.
    pub fn judge_case(
        &self,
        case: &Case,
        attempt: &Attempt<'_>,
        bench: &mut Bench<'_>,
    ) -> Result<Judged, Obstacle> {
        let Case {
            limits,
            exit_status,
            ..
        } = *case;
        let baseline = (self.tools).baseline(attempt.program, limits.memory, bench.launcher()?)?;
        let mut once = |is_alone: bool| {
            let terms = &Terms {
                limits,
                baseline: baseline.memory,
                exit_status,
                is_alone,
            };
            match &case.judging.interactor {
                Some(it) => {
                    dialogue::judge_dialogue((case, it), attempt, terms, &self.staff, bench)
                }
                None => input::judge_input(case, attempt, terms, &self.staff, bench),
            }
        };
        if let Some(judged) = once(false)? {
            return Ok(judged);
        }
        attempt.sharing.run_alone();
        Ok(once(true)?.context("a rerun gave no verdict")?)
    }
}
