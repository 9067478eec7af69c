//! An assignment: its settings, its cases and how they score, from either folder layout.

mod case;
mod decisions;
mod discover;
mod document;
mod folder;
mod inventory;
mod load;
mod located;
mod package;
mod paths;
mod patterns;
mod peers;
mod request;
mod scoring;
mod settings;
mod solutions;
mod staff_files;
mod suite;
#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
pub use case::{
    Case, Checker, CommandSuite, ExtraOutputs, HelperProgram, Judging, ProgramChoice, Protocol,
    SuppliedFile, SuppliedFor, Task, Validator,
};
pub use decisions::{Decision, Decisions, Extension};
pub use discover::{GRADERS_MARK, SOURCES_FOLDER};
pub use inventory::{STRESS_FOLDER, TimeMargins};
pub use located::SettingsTable;
use model::{Bytes, LanguageSettings, Limits, Points};
pub use paths::resolve_path;
pub use request::{Needs, Overrides};
pub use scoring::{Credit, Partial};
use serde::de::DeserializeOwned;
pub use settings::{SETTINGS_FILE, json_schema, marks};
pub use solutions::KnownSolution;
use source::rules::Rules;
pub use staff_files::StaffFile;
pub use suite::{Harness, Suite, Test, TestList, TestLists};

pub use self::load::{DESK_FOLDER, GRADESCOPE_SETUP};
use self::marks::{Deadline, ManualItem};

/// All paths are canonical.
#[derive(Debug)]
pub struct Assignment {
    pub root: PathBuf,
    pub title: String,
    pub is_package: bool,
    pub testcases: PathBuf,
    /// Equal to `testcases` where expected files lie beside their inputs.
    pub expected: PathBuf,
    pub reports: PathBuf,
    /// After the filter, in order.
    pub cases: Vec<Case>,
    pub suites: Vec<Suite>,
    pub filter: Vec<String>,
    /// Until `derive_time_limit` is called, the cases carry a generous limit.
    pub needs_time_limit: bool,
    pub time_margins: TimeMargins,
    pub build_time_limit: Option<Duration>,
    pub build_memory_limit: Option<Bytes>,
    pub code_limit: Option<Bytes>,
    pub checker_limits: Limits,
    pub languages: BTreeMap<String, LanguageSettings>,
    pub rules: Rules,
    pub manual: Vec<ManualItem>,
    pub deadline: Option<Deadline>,
    pub reference: Option<PathBuf>,
    pub generator: Option<HelperProgram>,
    pub known_solutions: Vec<KnownSolution>,
    /// A package's input validators that cannot be run here.
    pub unsupported_validators: Vec<PathBuf>,
    /// A package's tests of its own validators, such as `data/invalid_input`, which are not run.
    pub unchecked_data: Vec<PathBuf>,
    /// What no submission may read or have copied. Sorted, and none lies below another. Some,
    /// such as the reports, may not exist yet.
    pub private: Vec<PathBuf>,
    /// The files and folders that its layout and its settings name. Sorted like `private`.
    named: Vec<PathBuf>,
    peers: peers::Peers,
    time_resolution: Duration,
    templates: inventory::Templates,
    scoring: scoring::Scoring,
}

/// A file by its own name, or what a folder holds. Links are followed.
pub fn files_at(path: &Path) -> Result<Vec<(String, PathBuf)>> {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    match path.is_file() {
        true => Ok(vec![(name.into_owned(), path.to_owned())]),
        false => discover::Listing::contents(path),
    }
}

impl Assignment {
    /// Whether the path is, or lies below, one of `private`.
    pub fn is_private(&self, absolute: &Path) -> bool {
        paths::is_within(&self.private, absolute)
    }

    pub fn add_private(&mut self, more: Vec<PathBuf>) {
        self.private = paths::outermost([std::mem::take(&mut self.private), more].concat());
    }

    /// The folders that the settings let builds and programs read.
    pub fn libraries(&self) -> BTreeSet<PathBuf> {
        let of_suites = self.program_choices().flat_map(|choice| &choice.library);
        let of_languages = self.languages.values().flat_map(|language| &language.read);
        let folders = of_suites.chain(of_languages);
        // The assignment's own folder is no library: it may hold the class.
        let folders = folders.filter(|folder| !self.root.starts_with(folder));
        folders.cloned().collect()
    }

    /// The settings file, read again, for what a copy of the assignment takes as it was typed.
    pub fn typed_settings<T: DeserializeOwned + Default>(&self) -> Result<T> {
        let file = self.root.join(SETTINGS_FILE);
        match file.exists() {
            true => document::read_toml(&file),
            false => Ok(T::default()),
        }
    }

    /// The file or folder that students start from.
    pub fn starter(&self) -> Result<Option<PathBuf>> {
        let usual = Some(PathBuf::from("starter")).filter(|it| self.root.join(it).is_dir());
        let typed = self
            .typed_settings::<settings::Settings>()?
            .starter
            .or(usual);
        let found = typed.map(|it| paths::existing(&self.root, &it, "starter"));
        (found.transpose()).with_context(|| self.root.join(SETTINGS_FILE).display().to_string())
    }

    /// The files and folders of code that every student has from the course.
    pub fn given_code(&self) -> Result<Vec<PathBuf>> {
        let supplied = self
            .program_choices()
            .flat_map(|it| &it.supplied)
            .map(|it| it.path.clone());
        Ok(Vec::from_iter(BTreeSet::from_iter(
            supplied.chain(self.starter()?),
        )))
    }

    /// Whether it is a package with rules of its own for what a validator's score means.
    pub fn is_scoring_package(&self) -> Result<bool> {
        Ok(self.is_package && package::Metadata::read(&self.root)?.is_scoring)
    }

    /// The names and globs by which the settings speak of a student's files.
    pub fn file_names(&self) -> Vec<String> {
        let handed_in = self
            .cases
            .iter()
            .filter(|case| case.handed_in_points.is_some());
        let sources = self
            .cases
            .iter()
            .flat_map(|case| &case.judging.program.sources);
        let names = self.rules.required_files().chain(sources).cloned();
        let names: BTreeSet<_> = names
            .chain(handed_in.map(|case| format!("{}.out", case.name)))
            .collect();
        names.into_iter().collect()
    }

    /// Those of the groups, whatever the filter, and of the cases.
    pub fn suite_of(&self, case: &Case) -> Option<&Suite> {
        let test = case.test()?;
        self.suites.iter().find(|suite| suite.name == test.suite)
    }

    pub fn program_choices(&self) -> impl Iterator<Item = &ProgramChoice> {
        let of_groups = self.templates.groups.iter().map(|(_, it)| &it.judging);
        let all = of_groups.chain(self.cases.iter().map(|it| &it.judging));
        HashSet::<_>::from_iter(all.map(|it| &it.program)).into_iter()
    }

    /// What the cases and the handed-in outputs are worth.
    pub fn max_score(&self) -> Points {
        let worth = |case: &Case| [case.max_score].into_iter().chain(case.handed_in_points);
        self.cases.iter().flat_map(worth).sum()
    }

    /// Each case's points, from how each case went. The submission's score is their sum.
    ///
    /// An error is a checker's score that the rules forbid: a `JE`.
    pub fn score(&self, credits: &[Credit]) -> Result<Vec<Points>, String> {
        Ok(self.scoring.judge(&self.cases, credits)?.points)
    }

    /// Where a case's expected file is, or where it belongs.
    pub fn expected_path(&self, case: &Case) -> PathBuf {
        let ending = if self.is_package { "ans" } else { "out" };
        match &case.expected {
            Some(file) => file.path.clone(),
            None => self.expected.join(format!("{}.{ending}", case.name)),
        }
    }

    /// How a case of this name would be judged.
    pub fn judging_for(&self, case_name: &str) -> Arc<Judging> {
        self.templates.of(case_name).judging.clone()
    }

    /// A case that is not among the assignment's, with the settings that its name would get.
    pub fn new_case(&self, name: &str, input: PathBuf, expected: Option<PathBuf>) -> Result<Case> {
        let real = |path: PathBuf| {
            (path.canonicalize()).with_context(|| format!("cannot read {}", path.display()))
        };
        let (input, expected) = (real(input)?, expected.map(real).transpose()?);
        let template = self.templates.of(name);
        let text = |path| template.text(path);
        template.case(name.to_owned(), text(input), expected.map(text))
    }

    /// Gives every case the least multiple of the package's resolution that leaves its margin.
    pub fn derive_time_limit(&mut self, slowest_accepted: Duration) -> Duration {
        let wanted = slowest_accepted.as_secs_f64() * self.time_margins.accepted;
        // Without the allowance, rounding could push an exact multiple up a step.
        let steps = (wanted / self.time_resolution.as_secs_f64() - 1e-9).ceil();
        let limit = self.time_resolution.saturating_mul((steps as u32).max(1));
        for case in &mut self.cases {
            case.limits.time = limit;
        }
        self.templates.set_time_limit(limit);
        self.needs_time_limit = false;
        limit
    }
}
