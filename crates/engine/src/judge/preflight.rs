//! Finds the faults of a case before any submission runs on it.

use std::fmt::Write;

use anyhow::{Context, Error, Result, anyhow, bail};
use model::Diff;
use model::text::Source;
use sandbox::Worker;

use super::Staff;
use crate::assignment::{Case, Checker, SettingsTable};
use crate::compare::{Comparison, compare};
use crate::problems::Check;

/// Whether [`preflight`] has anything to do.
pub fn needs_preflight(case: &Case) -> bool {
    !matches!(&case.judging.checker, Checker::Compare(comparison) if comparison.accepts_expected())
        || case.judging.interactor.is_some()
        || case.judging.program.framework.is_some()
        || case.judging.access.container
}

/// Builds the case's checker and interactor, and returns its fault if it has one.
pub fn preflight(case: &Case, staff: &Staff<'_>, worker: &mut Worker<'_>) -> Result<Option<Error>> {
    if case.judging.access.container {
        staff.sandbox.check_containers()?;
    }
    staff.validators(case, worker)?;
    let choice = &case.judging.program;
    if let Some(framework) = choice.framework {
        staff.tools.planner.framework_toolchain(framework, choice)?;
    }
    if let (Checker::Compare(Comparison::Loose(loose)), Some(file)) =
        (&case.judging.checker, &case.expected)
    {
        let fault = loose.fault_of_expected(file)?;
        return Ok(fault.map(|fault| match file.inline {
            Some(_) => SettingsTable::Named("case", &case.name)
                .locate(&file.path, anyhow!("`expected`: {fault}")),
            None => anyhow!("{}: {fault}", file.path.display()),
        }));
    }
    Ok(check_built_in(case).err())
}

fn check_built_in(case: &Case) -> Result<()> {
    let Checker::BuiltIn(problem, options) = case.judging.checker else {
        return Ok(());
    };
    let in_input = || {
        format!(
            "{} is not a valid {problem} input",
            case.input.path.display()
        )
    };
    let Some(expected) = &case.expected else {
        return problem.validate(&case.input).with_context(in_input);
    };
    let reason = match problem
        .check(&case.input, expected, options)
        .with_context(in_input)?
    {
        Check::Accepted => return Ok(()),
        Check::Rejected {
            message: reason, ..
        }
        | Check::Undecided { reason } => reason,
    };
    let mut solved = Vec::new();
    problem
        .solve(&mut case.input.open()?, &mut solved)
        .with_context(in_input)?;
    let diff = compare(&Comparison::Lines, expected, &solved)?.and_then(|mismatch| mismatch.diff);
    bail!(
        "{} is not a right answer: {reason}\n{}Fix or delete it, or set `checker = \"lines\"` if the course words its answers differently",
        expected.path.display(),
        differing_lines(&diff.unwrap_or_default())
    )
}

fn differing_lines(diff: &Diff) -> String {
    let mut text = String::new();
    for row in diff.rows.iter().filter(|row| row.differs) {
        for (side, line) in [("- expected", &row.expected), ("+ solver  ", &row.actual)] {
            if let Some(line) = line {
                let _ = writeln!(text, "  {side} {} | {}", line.number, line.text);
            }
        }
    }
    text
}
