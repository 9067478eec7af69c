//! The cases that students may have.

use anyhow::{Result, bail};
use engine::assignment::{Assignment, Case};

pub fn cases(assignment: &Assignment, warnings: &mut Vec<String>) -> Result<Vec<Case>> {
    let mut cases = assignment.cases.clone();
    cases.retain(|case| !case.hidden);
    for suite in &assignment.suites {
        let mut tests = cases.iter().filter_map(Case::test);
        if tests.any(|test| test.suite == suite.name && test.harness.cell_tests().is_some()) {
            warnings.push(format!(
                "the suite {:?} is left out, as its files may hold hidden tests or a solution; hand out the notebook that otter or nbgrader makes for students",
                suite.name
            ));
            cases.retain(|case| !case.is_test_of(suite));
        } else if suite.is_secret && cases.iter().any(|case| case.is_test_of(suite)) {
            warnings.push(format!(
                "the suite {:?} is left out, as its files may also hold hidden tests or a solution; to hand out its visible tests, give them their own files and a [[suite]]",
                suite.name
            ));
            cases.retain(|case| !case.is_test_of(suite));
        }
    }
    if cases.is_empty() {
        match warnings.first() {
            Some(warning) => bail!("{warning}"),
            None => bail!(
                "every case is hidden, so students would have nothing to run; add a visible one"
            ),
        }
    }
    Ok(cases)
}
