//! Loads the assignment that the options name, with the tests of its suites.

use std::path::Path;

use anyhow::Result;
use engine::assignment::{
    Assignment, Case, Needs, SETTINGS_FILE, SettingsTable, Suite, TestLists, resolve_path,
};
use engine::judge::tests_of;
use engine::toolchain::BuildOptions;
use grades::report::reports_in;
use walkdir::WalkDir;

use super::options::Options;
use super::workspace::Workspace;

/// How far below the assignment's folder the reports of earlier commands are looked for.
const LEVELS_OF_REPORTS: usize = 2;

/// Reports are private wherever they lie, also once `--reports` no longer names them.
fn hide_reports(assignment: &mut Assignment) {
    let walk = WalkDir::new(&assignment.root).max_depth(LEVELS_OF_REPORTS);
    let folders = walk
        .into_iter()
        .filter_entry(|entry| entry.file_type().is_dir() && !assignment.is_private(entry.path()));
    let mut reports = Vec::new();
    for folder in folders.flatten() {
        reports.extend(reports_in(folder.path()));
    }
    if !assignment.is_private(&assignment.reports) {
        reports.extend(reports_in(&assignment.reports));
    }
    assignment.add_private(reports);
}

impl Options {
    pub(super) fn root(&self) -> &Path {
        self.root.as_deref().unwrap_or(".".as_ref())
    }

    /// For judging `work`, in which no cases are looked for unless it holds the whole assignment.
    pub(super) fn judging(&self, work: Option<&Path>) -> Result<Self> {
        let (root, work) = (
            resolve_path(self.root())?,
            work.map(resolve_path).transpose()?,
        );
        Ok(self.with(|flags| flags.class = work.filter(|work| !root.starts_with(work))))
    }

    fn read(&self, needs: Needs, lists: TestLists) -> Result<Assignment> {
        let mut assignment = Assignment::load_with(self.root(), &self.overrides, needs, lists)?;
        hide_reports(&mut assignment);
        Ok(assignment)
    }

    pub(super) fn load(&self, needs: Needs) -> Result<Assignment> {
        self.load_for(needs, false)
    }

    /// Unless it needs nothing, each suite has its tests. Only `the_staff` learn why a hidden one
    /// cannot be listed.
    pub(super) fn load_for(&self, needs: Needs, the_staff: bool) -> Result<Assignment> {
        let assignment = self.read(needs, TestLists::new())?;
        let has_reference = assignment.reference.is_some();
        let is_due = |it: &Suite| has_reference || it.tests.is_none();
        if needs == Needs::Nothing || !assignment.suites.iter().any(is_due) {
            return Ok(assignment);
        }
        let file = assignment.root.join(SETTINGS_FILE);
        let workspace = Workspace::new(self, assignment, &[], &|_| {})?;
        let lists = workspace.with_batch(BuildOptions::default(), |batch| {
            let suites = workspace.assignment.suites.iter().filter(|it| is_due(it));
            let firsts = Vec::from_iter(suites.filter_map(|suite| {
                let is_its = |case: &&Case| case.test().is_some_and(|it| it.suite == suite.name);
                Some((suite, batch.cases.iter().find(is_its)?))
            }));
            batch.workers.map(&firsts, |(suite, case), worker| {
                let tests = tests_of(suite, case, the_staff, batch.judge, worker);
                let in_suite = |it| SettingsTable::Named("suite", &suite.name).locate(&file, it);
                Ok((suite.name.clone(), tests.map_err(in_suite)?))
            })
        })?;
        // A typed list has only been checked.
        let mut assignment = workspace.assignment;
        if assignment.suites.iter().any(|suite| suite.tests.is_none()) {
            let names = (lists.iter())
                .filter(|(name, _)| {
                    assignment
                        .suites
                        .iter()
                        .any(|suite| suite.name == *name && suite.tests.is_none())
                })
                .filter_map(|(name, list)| Some((name.clone(), list.as_ref()?.names.clone())));
            assignment = self.read(needs, names.collect())?;
        }
        for (name, list) in lists {
            let suite = assignment
                .suites
                .iter_mut()
                .find(|suite| suite.name == name);
            if let Some(suite) = suite {
                suite.set_list_of_reference(list);
            }
        }
        Ok(assignment)
    }
}
