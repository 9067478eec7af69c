//! Checks a copy of an assignment against the original.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::{Result, bail};
use engine::assignment::{Assignment, Case, Needs, Overrides};
use model::digest_of;

/// Loads what was written, which must have just these cases.
pub fn reload(cases: &[Case], folder: &Path) -> Result<Assignment> {
    let written = Assignment::load(folder, &Overrides::default(), Needs::CasesAndExpected)?;
    let (wanted, got) = (describe_all(cases)?, describe_all(&written.cases)?);
    match wanted.symmetric_difference(&got).next() {
        Some((name, _)) => bail!("its case {name:?} is not as the assignment has it"),
        None => Ok(written),
    }
}

/// Each case's name, with a digest of what it runs and what it is worth.
fn describe_all(cases: &[Case]) -> Result<BTreeSet<(String, String)>> {
    let mut described = BTreeSet::new();
    for case in cases {
        let mut texts = vec![case.input.digest()?];
        for answer in case.answers() {
            texts.push(answer.digest()?);
        }
        let supplied = case.judging.program.supplied.iter().map(|file| &file.name);
        let mut names: Vec<&String> = case.files.iter().map(|(name, _)| name).collect();
        names.extend(supplied);
        names.sort();
        let worth = (&case.group, format!("{:.6}", case.max_score.0));
        let run = (case.limits, &case.args, case.exit_status, &case.task);
        let grading = (case.is_extra_credit, &case.hint, case.judging.letter_case);
        let digest = digest_of((texts, names, worth, run, grading));
        described.insert((case.name.clone(), digest.to_string()));
    }
    Ok(described)
}
