//! Loads the assignment that the options name, with the tests of its suites.

use anyhow::Result;

use super::options::Options;
use super::workspace::Workspace;
use crate::assignment::{Assignment, Case, Needs, SETTINGS_FILE, Suite, Table};
use crate::judge::tests_of;
use crate::toolchain::Builds;

impl Options {
    pub(super) fn load(&self, needs: Needs) -> Result<Assignment> {
        self.load_for(needs, false)
    }

    /// Unless it needs nothing, each suite has its tests. Only `the_staff` learn why a hidden one
    /// cannot be listed.
    pub(super) fn load_for(&self, needs: Needs, the_staff: bool) -> Result<Assignment> {
        let root = self.root.as_deref().unwrap_or(".".as_ref());
        let assignment = Assignment::load(root, &self.overrides, needs)?;
        let has_reference = assignment.reference.is_some();
        let is_due = |it: &Suite| has_reference || it.tests.is_none();
        if needs == Needs::Nothing || !assignment.suites.iter().any(is_due) {
            return Ok(assignment);
        }
        let file = assignment.root.join(SETTINGS_FILE);
        let workspace = Workspace::new(self, assignment, &[], &|_| {})?;
        let lists = workspace.with_batch(Builds::default(), |batch| {
            let suites = workspace.assignment.suites.iter().filter(|it| is_due(it));
            let firsts = Vec::from_iter(suites.filter_map(|suite| {
                let is_its = |case: &&Case| case.test().is_some_and(|it| it.suite == suite.name);
                Some((suite, batch.cases.iter().find(is_its)?))
            }));
            batch.workers.map(&firsts, |(suite, case), bench| {
                let tests = tests_of(suite, case, the_staff, batch.judge, bench);
                let in_suite = |it| Table::Named("suite", &suite.name).fault(&file, it);
                Ok((suite.name.clone(), tests.map_err(in_suite)?))
            })
        })?;
        // A typed list has only been checked.
        if (workspace.assignment.suites.iter()).all(|it| it.tests.is_some()) {
            return Ok(workspace.assignment);
        }
        Assignment::load_with(root, &self.overrides, needs, lists.into_iter().collect())
    }
}
