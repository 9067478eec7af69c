//! Checks a copy of an assignment against the original.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::{Result, bail};
use engine::assignment::{Assignment, Case, Needs, Overrides};
use model::digest_of;

/// Loads what was written, which must have just these cases.
pub fn reload(cases: &[Case], folder: &Path) -> Result<Assignment> {
    let written = Assignment::load(folder, &Overrides::default(), Needs::CasesAndExpected)?;
    let described = |cases: &[Case]| {
        let describe = |case: &Case| {
            let texts = [&case.input].into_iter().chain(&case.expected);
            let texts = texts.chain(case.extra_outputs.texts().map(|it| it.1));
            let files = case.files.iter().map(|it| &it.0);
            let supplied = case.judging.program.supplied.iter().map(|it| &it.name);
            let mut names = Vec::from_iter(files.chain(supplied));
            names.sort();
            let digest = digest_of((
                texts.map(|it| it.digest()).collect::<Result<Vec<_>>>()?,
                (&case.group, format!("{:.6}", case.max_score.0), names),
                (case.limits, &case.args, case.exit_status, &case.task),
            ));
            Ok((case.name.clone(), digest.to_string()))
        };
        cases.iter().map(describe).collect::<Result<BTreeSet<_>>>()
    };
    let (wanted, got) = (described(cases)?, described(&written.cases)?);
    match wanted.symmetric_difference(&got).next() {
        Some((name, _)) => bail!("its case {name:?} is not as the assignment has it"),
        None => Ok(written),
    }
}
