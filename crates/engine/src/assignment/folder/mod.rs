//! Discovery in a plain folder: `testcases/`, `expected/` and the tables of `autograde.toml`.

mod case_folders;
mod command_data;
mod file_cases;
mod file_kinds;
mod gradescope;
mod groups;
mod inline;
mod resolver;
mod secrecy;
mod student_work;
mod suites;

use std::collections::HashSet;
use std::path::PathBuf;

use anyhow::{Result, anyhow, ensure};

use self::case_folders::CaseFolders;
use self::file_cases::FileCases;
use self::groups::{Groups, PlacedCase};
use self::resolver::Resolver;
use self::suites::SuiteDefinition;
use super::case::Task;
use super::general::GeneralSettings;
use super::inventory::{FoundCases, Inventory, PackageExtras};
use super::listing::ListedFile;
use super::located::SettingsTable;
use super::request::{Needs, Request};

pub(super) fn discover(request: &Request) -> Result<(FoundCases, Inventory)> {
    // Find the names of the cases.
    let folders = CaseFolders::find(request)?;
    let mut suites = SuiteDefinition::read_all(request)?;
    let suite_paths: Vec<PathBuf> = suites
        .iter()
        .flat_map(|suite| suite.paths.clone())
        .collect();
    let mut without_cases = suite_paths.clone();
    without_cases.extend(suites.iter().flat_map(|suite| suite.library.clone()));
    let listings = folders.list(request, &without_cases)?;
    let inputs = folders.inputs(&listings.cases, &suite_paths)?;
    let names = case_names(request, &inputs, &suites);
    ensure!(
        request.needs == Needs::Nothing || !names.is_empty(),
        "no cases found: there is no *.in file below {}, outside folders with programs; put some \
         in testcases/, name the assignment's folder with -C DIR, or start one with `autograde init`",
        folders.testcases.display()
    );

    // Give each case its group and its settings.
    let mut resolver = Resolver::new(request)?;
    let requires_members = request.needs != Needs::Nothing && !folders.holds_stress_cases();
    let groups = Groups::resolve(request, &names, requires_members, &mut resolver)?;
    let of_files = FileCases::read(&inputs, &listings, &groups, &mut resolver)?;
    secrecy::mark_secret_suites(request, &mut suites, &groups.templates)?;
    let mut cases = of_files.cases;
    for suite in &suites {
        cases.extend(suite.cases(request, &groups, &mut resolver)?);
    }
    cases.extend(inline::cases(request, &groups, &mut resolver)?);
    refuse_duplicate_names(request, &cases)?;
    groups.refuse_required_extra_credit(&cases)?;

    // Collect what the cases use.
    let mut private = resolver.into_private()?;
    private.extend(folders.private_paths(&listings, &of_files.used_files));
    private.extend(
        suites
            .iter()
            .flat_map(SuiteDefinition::private_paths)
            .cloned(),
    );

    let found = FoundCases {
        scoring: groups.scoring(&cases),
        drafts: cases.into_iter().map(|case| case.draft).collect(),
    };
    let inventory = Inventory {
        expected: folders.folder_for_new_expected(of_files.any_expected_beside_input),
        testcases: folders.testcases,
        suites: suites
            .into_iter()
            .map(|definition| definition.suite)
            .collect(),
        templates: groups.templates,
        private,
        general: GeneralSettings::PLAIN,
        extras: PackageExtras::default(),
    };
    Ok((found, inventory))
}

/// The names by which a group can choose cases.
fn case_names<'a>(
    request: &'a Request,
    inputs: &[&'a ListedFile],
    suites: &'a [SuiteDefinition],
) -> Vec<&'a str> {
    let mut names: Vec<&str> = inputs.iter().map(|input| input.stem()).collect();
    for suite in suites {
        names.extend(suite.case_names.iter().map(String::as_str));
    }
    names.extend(request.settings.case.iter().map(|case| &*case.name.0));
    names.extend(request.settings.check.iter().map(|check| &*check.name.0));
    names
}

/// The cases of files come first and differ already, so a repeated name is always a table's fault.
fn refuse_duplicate_names(request: &Request, cases: &[PlacedCase]) -> Result<()> {
    let mut taken = HashSet::with_capacity(cases.len());
    let mut drafts = cases.iter().map(|case| &case.draft);
    let Some(repeated) = drafts.find(|draft| !taken.insert(&draft.name)) else {
        return Ok(());
    };
    let name = &repeated.name;
    let list = match &repeated.template.task {
        Task::Test(test) => {
            let error =
                anyhow!("two cases are named {name:?}; rename the suite or a case, or fix `tests`");
            return Err(request.locate(SettingsTable::Named("suite", &test.suite), error));
        }
        Task::Check(_) => "check",
        Task::Program | Task::Command { .. } => "case",
    };
    let error = anyhow!("another case has this name; rename one");
    Err(request.locate(SettingsTable::Named(list, name), error))
}
