//! Loads the assignment that the options name, with the tests of its suites.

use std::path::Path;

use anyhow::Result;
use engine::assignment::{
    Assignment, Needs, SETTINGS_FILE, SettingsTable, Suite, TestLists, resolve_path,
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
        let root = resolve_path(self.root())?;
        let work = work.map(resolve_path).transpose()?;
        Ok(self.with(|flags| flags.class = work.filter(|work| !root.starts_with(work))))
    }

    /// Unless it needs nothing, each suite has its tests.
    pub(super) fn load(&self, needs: Needs) -> Result<Assignment> {
        self.load_with_tests(needs, false)
    }

    /// Like [`Self::load`], but an error says why a hidden suite cannot be listed.
    pub(super) fn load_for_staff(&self, needs: Needs) -> Result<Assignment> {
        self.load_with_tests(needs, true)
    }

    fn load_with_tests(&self, needs: Needs, is_for_staff: bool) -> Result<Assignment> {
        let assignment = self.read(needs, TestLists::new())?;
        let mut suites = assignment.suites.iter();
        if needs == Needs::Nothing || !suites.any(|suite| needs_listing(suite, &assignment)) {
            return Ok(assignment);
        }
        let workspace = Workspace::new(self, assignment, &[], &|_| {})?;
        self.read(needs, list_tests(&workspace, is_for_staff)?)
    }

    fn read(&self, needs: Needs, lists: TestLists) -> Result<Assignment> {
        let mut assignment = Assignment::load_with(self.root(), &self.overrides, needs, lists)?;
        hide_reports(&mut assignment);
        Ok(assignment)
    }
}

fn needs_listing(suite: &Suite, assignment: &Assignment) -> bool {
    assignment.reference.is_some() || suite.tests.is_none() || suite.states_traits
}

/// Runs each suite on the reference solution, and returns its tests by the suite's name.
fn list_tests(workspace: &Workspace<'_>, is_for_staff: bool) -> Result<TestLists> {
    let assignment = &workspace.assignment;
    // Any of a suite's cases stands for the whole suite.
    let mut suites = Vec::new();
    for suite in &assignment.suites {
        if needs_listing(suite, assignment)
            && let Some(case) = assignment.cases.iter().find(|case| case.is_test_of(suite))
        {
            suites.push((suite, case));
        }
    }
    let settings_file = assignment.root.join(SETTINGS_FILE);
    let lists = workspace.with_batch(BuildOptions::default(), |batch| {
        batch.workers.map(&suites, |(suite, case), worker| {
            let table = SettingsTable::Named("suite", &suite.name);
            let list = tests_of(suite, case, is_for_staff, batch.judge, worker)
                .map_err(|error| table.locate(&settings_file, error))?;
            Ok(list.map(|list| (suite.name.clone(), list)))
        })
    })?;
    Ok(lists.into_iter().flatten().collect())
}
