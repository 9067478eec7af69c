//! From a program and one unit of work to verdicts.
//!
//! A student's failure is a value, and so is a checker's (`JE`). `Err` means that the grader failed.

mod attempt;
mod blame;
mod cannot_start;
mod check;
mod classify;
mod contrast;
mod demands;
mod dialogue;
mod endless;
mod fallback;
mod files;
mod fingerprint;
mod folder;
mod input;
mod inputs;
mod lines;
mod outcome;
mod output;
mod preflight;
mod prompts;
mod protocol;
mod rerun;
mod sanitized;
mod shell;
mod staff;
mod step;
mod suite;
#[cfg(test)]
pub mod testing;
#[cfg(test)]
mod tests;
mod unpack;

use std::collections::HashMap;

use anyhow::{Context, Result};
pub use attempt::{Attempt, Checking, OnOutput};
pub use blame::denials_in_words;
pub use endless::explain_loop;
pub use fallback::Help;
pub use files::Files;
pub use fingerprint::Fingerprint;
pub use outcome::Judged;
pub use output::lines_digest;
pub use preflight::{needs_preflight, preflight};
use sandbox::{Sandbox, Worker};
pub use sanitized::{explain_crash, find_leaks};
pub use staff::Staff;
pub use step::Step;
pub use suite::tests_of;
pub use unpack::{UNPACK_ARGUMENT, unpack, unpack_standard_input};

use crate::assignment::{Assignment, Case};
use crate::toolchain::{Memo, Tools};

/// Divides cases into units of work, each of which one start of a program may decide.
pub fn units_of(cases: &[Case]) -> Vec<Vec<usize>> {
    let (mut units, mut places) = (Vec::<Vec<usize>>::new(), HashMap::new());
    for (index, case) in cases.iter().enumerate() {
        let key = (case.test()).map(|test| {
            (
                &test.suite,
                case.limits.memory,
                case.limits.output,
                &case.files,
                &case.judging,
            )
        });
        match key.map(|key| *places.entry(key).or_insert(units.len())) {
            Some(place) if place < units.len() => units[place].push(index),
            _ => units.push(vec![index]),
        }
    }
    units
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
            answers: Default::default(),
            contrasts: Memo::default(),
        };
        Self {
            assignment,
            sandbox,
            tools,
            staff,
        }
    }

    /// With no fallback.
    fn judge_as_it_is(
        &self,
        cases: &[Case],
        unit: &[usize],
        attempt: &Attempt<'_>,
        worker: &mut Worker<'_>,
    ) -> Result<Step> {
        let first = &cases[unit[0]];
        let verdicts = if first.test().is_some() {
            let tests: Vec<&Case> = unit.iter().map(|&index| &cases[index]).collect();
            suite::judge_tests(&tests, attempt, self, worker.launcher()?)?
        } else {
            self.try_case(first, attempt, worker)?
                .map(|judged| vec![judged])
        };
        Ok(verdicts.map_or_else(Step::put_off, |verdicts| Step {
            judged: unit.iter().copied().zip(verdicts).collect(),
            is_put_off: false,
        }))
    }

    /// With no other work beside it.
    pub fn judge_case(
        &self,
        case: &Case,
        attempt: &Attempt<'_>,
        worker: &mut Worker<'_>,
    ) -> Result<Judged> {
        let mut step = self.judge(std::slice::from_ref(case), &[0], attempt, worker)?;
        Ok(step.judged.pop().context("a run gave no verdict")?.1)
    }

    /// An input or a dialogue.
    fn try_case(
        &self,
        case: &Case,
        attempt: &Attempt<'_>,
        worker: &mut Worker<'_>,
    ) -> Result<Option<Judged>> {
        let terms = &attempt.terms(case, self.tools, worker.launcher()?)?;
        match &case.judging.interactor {
            Some(it) => dialogue::judge_dialogue((case, it), attempt, terms, &self.staff, worker),
            None => input::judge_input(case, attempt, terms, &self.staff, worker),
        }
    }
}
