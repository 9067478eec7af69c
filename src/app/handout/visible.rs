//! The cases that students may have.

use anyhow::{Result, ensure};
use engine::assignment::{Assignment, Case};

pub fn cases(assignment: &Assignment, warnings: &mut Vec<String>) -> Result<Vec<Case>> {
    let visible = assignment.cases.iter().filter(|it| !it.hidden);
    let mut cases = Vec::from_iter(visible.cloned());
    for suite in &assignment.suites {
        let is_its = |case: &Case| case.test().is_some_and(|it| it.suite == suite.name);
        if cases.iter().any(is_its) && suite.is_secret {
            warnings.push(format!(
                "the suite {:?} is left out, as its files also hold hidden tests; give those their own files and a [[suite]] with hidden = true",
                suite.name
            ));
            cases.retain(|it| !is_its(it));
        }
    }
    ensure!(
        !cases.is_empty(),
        "{}",
        warnings.first().map_or(
            "every case is hidden, so students would have nothing to run; add a visible one",
            String::as_str
        )
    );
    Ok(cases)
}
