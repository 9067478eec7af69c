//! A unit of work: the cases that one start of a program may decide.

use std::collections::HashMap;

use super::outcome::Judged;
use crate::assignment::Case;

/// What judging a unit has decided.
#[derive(Default)]
pub struct UnitOutcome {
    /// Each with the index of its case.
    pub results: Vec<(usize, Judged)>,
    /// Whether the unit must be repeated with no other work beside it.
    pub must_run_alone: bool,
}

impl UnitOutcome {
    pub(super) fn postponed() -> Self {
        Self {
            results: Vec::new(),
            must_run_alone: true,
        }
    }

    pub fn result_of(&self, case: usize) -> Option<&Judged> {
        let found = self.results.iter().find(|(index, _)| *index == case);
        found.map(|(_, judged)| judged)
    }
}

/// The indices of each unit's cases. A suite's tests that run under the same conditions are one
/// unit, and any other case is a unit of its own.
pub fn units_of(cases: &[Case]) -> Vec<Vec<usize>> {
    let mut units: Vec<Vec<usize>> = Vec::new();
    let mut unit_by_conditions = HashMap::new();
    for (index, case) in cases.iter().enumerate() {
        let Some(test) = case.test() else {
            units.push(vec![index]);
            continue;
        };
        let limits = (case.limits.memory, case.limits.output);
        let conditions = (&test.suite, limits, &case.files, &case.judging);
        let unit = *unit_by_conditions.entry(conditions).or_insert_with(|| {
            units.push(Vec::new());
            units.len() - 1
        });
        units[unit].push(index);
    }
    units
}
