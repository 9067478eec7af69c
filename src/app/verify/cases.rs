//! Checks the cases themselves: their inputs, their checkers, and whether any is repeated.

use std::collections::HashMap;
use std::io::Read;

use anyhow::Result;
use engine::assignment::{Case, Checker};
use engine::judge::{Staff, preflight};
use engine::runner::Batch;
use model::Verdict;
use model::text::{Source, TextFile, shown};
use sandbox::Worker;

const JUNK: &[u8] = b"junk 9e9 ~ -7 \x01 not an answer\n";

pub fn faults(batch: Batch<'_>) -> Result<Vec<String>> {
    let staff = &batch.judge.staff;
    let faults = batch.workers.map(batch.cases, |case, worker| {
        let mut faults = input_faults(case, staff, worker)?;
        if let Checker::Program(_) = case.judging.checker
            && case.judging.interactor.is_none()
            && let Some(expected) = &case.expected
        {
            faults.extend(checker_faults(case, expected, staff, worker)?);
        }
        Ok(faults)
    })?;
    Ok(faults.concat())
}

fn input_faults(case: &Case, staff: &Staff<'_>, worker: &mut Worker<'_>) -> Result<Vec<String>> {
    let mut faults = Vec::new();
    if let Some(fault) = preflight(case, staff, worker)? {
        faults.push(format!("{fault:#}"));
    } else if let Some(problem) = case.judging.problem
        && let Err(fault) = problem.validate(&case.input)
    {
        faults.push(format!("{} is not valid: {fault}", shown(&case.input.path)));
    }
    for validator in &case.judging.input_validators {
        if let Err(reason) = staff.run_helper(validator, &[], &case.input, worker)? {
            faults.push(format!(
                "{} rejects the input of {}: it {reason}",
                shown(&validator.path),
                case.name
            ));
        }
    }
    Ok(faults)
}

/// A checker program must accept the expected output, and must reject junk and silence.
fn checker_faults(
    case: &Case,
    expected: &TextFile,
    staff: &Staff<'_>,
    worker: &mut Worker<'_>,
) -> Result<Vec<String>> {
    let name = &case.name;
    let mut faults = Vec::new();
    let judged = staff.check(case, expected, true, worker)?;
    if !judged.verdict.passed() {
        faults.push(format!(
            "the checker does not accept the expected file of {name}: {}",
            judged.told_to_staff()
        ));
    }

    let mut wrong_outputs = vec![("junk", JUNK)];
    let mut expected_bytes = expected.open()?.bytes().flatten();
    if expected_bytes.any(|byte| !byte.is_ascii_whitespace()) {
        wrong_outputs.push(("an empty output", b""));
    }
    for (what, output) in wrong_outputs {
        let judged = staff.check(case, &output, false, worker)?.weighed_for(case);
        match judged.verdict {
            Verdict::Accepted => faults.push(format!("the checker accepts {what} for {name}")),
            Verdict::JudgeError => {
                faults.push(format!("on {what} for {name}, {}", judged.told_to_staff()));
            }
            _ => {}
        }
    }
    Ok(faults)
}

/// A warning for each case that runs just what an earlier one does.
pub fn duplicates(cases: &[Case]) -> Result<Vec<String>> {
    let mut first_with = HashMap::new();
    let mut warnings = Vec::new();
    for case in cases {
        let input = case.input.digest_as_read()?;
        let run = (
            input,
            &case.task,
            &case.args,
            &case.files,
            &case.judging.program,
        );
        let first = *first_with.entry(run).or_insert(&case.name);
        if *first != case.name {
            warnings.push(format!("{} is a duplicate of {first}", case.name));
        }
    }
    Ok(warnings)
}
