//! Loading an assignment, stage by stage. Each stage refuses what could not be graded rightly.
//!
//! Only discovery differs between a plain folder and a Kattis package.

use std::path::Path;

use anyhow::Result;
use model::text::plural;

use super::course::{Course, deadline_of};
use super::inventory::{FoundCases, Inventory};
use super::layout::Root;
use super::paths::outermost;
use super::privacy::StaffPaths;
use super::programs::StaffPrograms;
use super::request::Request;
use super::selection::Selection;
use super::{Assignment, Needs, Overrides, TestLists, folder, general, package};

impl Assignment {
    pub fn load(root: &Path, flags: &Overrides, needs: Needs) -> Result<Self> {
        Self::load_with(root, flags, needs, TestLists::new())
    }

    /// `lists` has the tests that the suites have on the reference solution. While any suite's tests are
    /// unknown, neither the filter nor `needs` applies.
    pub fn load_with(
        root: &Path,
        flags: &Overrides,
        needs: Needs,
        lists: TestLists,
    ) -> Result<Self> {
        let root = Root::open(root)?;
        let request = Request::read(root, flags, needs, lists)?;
        let (found, inventory) = discover(&request)?;
        let selection = Selection::choose(&request, found, &inventory.expected)?;
        let programs = StaffPrograms::find(&request, &inventory)?;
        let paths = StaffPaths::collect(&request, &inventory, &programs)?;
        let assignment = assemble(request, inventory, selection, programs, paths)?;
        log_summary(&assignment);
        Ok(assignment)
    }
}

/// Finds all cases, whatever the filter, and the settings of each.
pub(super) fn discover(request: &Request) -> Result<(FoundCases, Inventory)> {
    if request.root.is_package {
        package::discover(request)
    } else {
        folder::discover(request)
    }
}

fn assemble(
    request: Request,
    inventory: Inventory,
    selection: Selection,
    programs: StaffPrograms,
    paths: StaffPaths,
) -> Result<Assignment> {
    let Request { root, settings, .. } = request;
    let general = inventory.general.overridden_by(&settings);
    let course = Course::if_readable_of(&root.path)?;
    let deadline = deadline_of(&root.path, settings.deadline, course.as_ref())?;
    let mut assignment = Assignment {
        title: general.title.unwrap_or_else(|| root.name()),
        is_package: root.is_package,
        testcases: inventory.testcases,
        expected: inventory.expected,
        reports: request.reports,
        cases: selection.cases,
        suites: inventory.suites,
        filter: request.flags.filter.clone(),
        needs_time_limit: inventory.extras.needs_time_limit,
        time_margins: general.time_margins,
        build_time_limit: general.build_time_limit,
        build_memory_limit: general.build_memory_limit,
        code_limit: general.code_limit,
        checker_limits: general.checker_limits,
        languages: general::with_resolved_folders(settings.language, &root.path)?,
        rules: general::with_allowed_languages(settings.rules, general.languages),
        manual: settings.manual,
        deadline,
        subfolder: settings.subfolder.as_deref().and_then(subfolder),
        siblings: Vec::new(),
        reference: programs.reference,
        generator: programs.generator,
        known_solutions: programs.known_solutions,
        unsupported_validators: inventory.extras.unsupported_validators,
        unchecked_data: inventory.extras.unchecked_data,
        private: paths.private,
        named: paths.named,
        peers: selection.peers,
        time_resolution: general.time_resolution,
        templates: inventory.templates,
        scoring: selection.scoring,
        root: root.path,
    };
    // The libraries are known only once both the cases and the languages are.
    let libraries = assignment.libraries();
    assignment.named.extend(libraries);
    assignment.named = outermost(assignment.named);
    if let Some(course) = course {
        assignment.add_private(course.private_files());
        assignment.siblings = course.assignment_folders();
    }
    Ok(assignment)
}

/// Accepts the path as Windows writes it too. `.` is no subfolder.
fn subfolder(typed: &str) -> Option<String> {
    let mut names: Vec<&str> = typed.trim().split(['/', '\\']).collect();
    names.retain(|name| !["", "."].contains(name));
    (!names.is_empty()).then(|| names.join("/"))
}

fn log_summary(assignment: &Assignment) {
    let layout = if assignment.is_package {
        "problem package"
    } else {
        "plain folder"
    };
    tracing::info!(
        "loaded {:?} from the {layout} {}: {} and {}, worth {} points",
        assignment.title,
        assignment.root.display(),
        plural(assignment.cases.len(), "case"),
        plural(assignment.suites.len(), "suite"),
        assignment.max_score()
    );
}
