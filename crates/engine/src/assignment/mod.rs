//! An assignment: its settings, its cases and how they score.
//!
//! `load.rs` lists the stages that make one. `folder` discovers the cases of a plain folder, and
//! `package` those of a Kattis problem package. All other stages serve both.

mod case;
mod companions;
mod course;
mod decisions;
mod document;
mod folder;
mod general;
mod inventory;
mod layout;
mod listing;
mod load;
mod located;
mod package;
mod paths;
mod patterns;
mod peers;
mod privacy;
mod programs;
mod request;
mod scoring;
mod selection;
mod settings;
mod solutions;
mod staff_files;
mod suite;
mod template;
#[cfg(test)]
mod tests;
mod tool_names;

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use model::text::TextFile;
use model::{Bytes, LanguageSettings, Limits, Points};
use serde::de::DeserializeOwned;
use source::rules::Rules;

pub use self::case::{
    Case, Checker, HelperProgram, ProgramChoice, Protocol, SuppliedFor, Task, Validator,
};
pub(crate) use self::case::{CommandSuite, Judging, SuppliedFile};
pub use self::course::{Accommodation, COURSE_FILE, Course, GRADEBOOK_FILE, MarkingKeys};
pub(crate) use self::deadline::Deadline;
pub use self::decisions::{AttemptChoice, Decision, Decisions, Extension};
pub(crate) use self::general::TimeMargins;
pub use self::layout::{
    AUTOGRADER_FOLDER, AUTOGRADER_SCRIPT, DESK_FOLDER, GRADERS_MARK, GRADESCOPE_SETUP,
    PRESENCE_FOLDER, SETTINGS_FILE, SOURCES_FOLDER, STRESS_FOLDER,
};
pub use self::located::SettingsTable;
use self::marks::ManualItem;
pub use self::paths::{files_at, resolve_path};
pub use self::request::{Needs, Overrides};
pub use self::scoring::Credit;
pub(crate) use self::scoring::Partial;
pub use self::settings::{deadline, json_schema, marks};
pub use self::solutions::KnownSolution;
pub use self::staff_files::StaffFile;
pub use self::suite::{Harness, Suite, Test, TestList, TestLists};
pub(crate) use self::suite::{OVERALL, TestTraits};
use crate::compare::LongerAnswers;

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
    /// Those that the filter keeps, in order.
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
    /// The only part of a student's folder that is graded, with `/` between its names.
    pub subfolder: Option<String>,
    /// The other assignments of its course, which no program may read.
    pub siblings: Vec<PathBuf>,
    pub reference: Option<PathBuf>,
    pub generator: Option<HelperProgram>,
    pub known_solutions: Vec<KnownSolution>,
    /// A package's input validators that cannot be run here.
    pub unsupported_validators: Vec<PathBuf>,
    /// A package's tests of its own validators, such as `data/invalid_input`, which are not run.
    pub unchecked_data: Vec<PathBuf>,
    /// What no submission may read or get a copy of. The paths are sorted, and none lies below
    /// another. Some, such as the reports, may not exist yet.
    pub private: Vec<PathBuf>,
    /// The files and folders that its layout and its settings name. Sorted like `private`.
    named: Vec<PathBuf>,
    peers: peers::Peers,
    time_resolution: Duration,
    templates: template::Templates,
    scoring: scoring::Scoring,
}

impl Assignment {
    /// Whether the path is, or lies below, one of `private`.
    pub fn is_private(&self, absolute: &Path) -> bool {
        paths::is_within(&self.private, absolute)
    }

    pub fn add_private(&mut self, mut more: Vec<PathBuf>) {
        more.append(&mut self.private);
        self.private = paths::outermost(more);
    }

    /// The folders that the settings let builds and programs read.
    pub fn libraries(&self) -> BTreeSet<PathBuf> {
        let of_suites = self.program_choices().flat_map(|choice| &choice.library);
        let of_languages = self.languages.values().flat_map(|language| &language.read);
        let of_cases = self.cases.iter().flat_map(|case| &case.judging.access.read);
        // The assignment's own folder is never a library, since it may hold the class.
        of_suites
            .chain(of_languages)
            .chain(of_cases)
            .filter(|folder| !self.root.starts_with(folder))
            .cloned()
            .collect()
    }

    /// Reads the settings file again, for a copy of the assignment that keeps them as typed.
    pub fn typed_settings<T: DeserializeOwned + Default>(&self) -> Result<T> {
        let file = self.root.join(SETTINGS_FILE);
        if file.exists() {
            document::read_toml(&file)
        } else {
            Ok(T::default())
        }
    }

    /// The file or folder that students start from.
    pub fn starter(&self) -> Result<Option<PathBuf>> {
        let typed = match self.typed_settings::<settings::Settings>()?.starter {
            Some(typed) => typed,
            None if self.root.join("starter").is_dir() => PathBuf::from("starter"),
            None => return Ok(None),
        };
        let path = paths::existing_path(&self.root, &typed, "starter")
            .with_context(|| self.root.join(SETTINGS_FILE).display().to_string())?;
        Ok(Some(path))
    }

    /// The files and folders of code that every student has from the course.
    pub fn given_code(&self) -> Result<Vec<PathBuf>> {
        let mut paths = BTreeSet::new();
        for choice in self.program_choices() {
            paths.extend(choice.supplied.iter().map(|file| file.path.clone()));
        }
        paths.extend(self.starter()?);
        Ok(paths.into_iter().collect())
    }

    /// Whether it is a package with rules of its own for what a validator's score means.
    pub fn is_scoring_package(&self) -> Result<bool> {
        Ok(self.is_package && package::is_scoring(&self.root)?)
    }

    /// The names and globs by which the settings refer to a student's files.
    pub fn file_names(&self) -> Vec<String> {
        let mut names: BTreeSet<String> = self.rules.required_files().cloned().collect();
        for case in &self.cases {
            names.extend(case.judging.program.sources.iter().cloned());
            if case.handed_in_points.is_some() {
                names.insert(format!("{}.out", case.name));
            }
        }
        names.into_iter().collect()
    }

    pub(crate) fn suite_of(&self, case: &Case) -> Option<&Suite> {
        let test = case.test()?;
        self.suites.iter().find(|suite| suite.name == test.suite)
    }

    /// The distinct choices of the cases, and those of all groups whatever the filter.
    pub fn program_choices(&self) -> impl Iterator<Item = &ProgramChoice> {
        let of_groups = self
            .templates
            .groups
            .iter()
            .map(|group| &group.template.judging);
        let of_cases = self.cases.iter().map(|case| &case.judging);
        let choices: HashSet<_> = of_groups
            .chain(of_cases)
            .map(|judging| &judging.program)
            .collect();
        choices.into_iter()
    }

    /// What the cases and the handed-in outputs are worth, without extra credit.
    pub fn max_score(&self) -> Points {
        worth_of(self.cases.iter().filter(|case| !case.is_extra_credit))
    }

    /// How far a score may lie above [`Self::max_score`].
    pub fn max_extra_credit(&self) -> Points {
        worth_of(self.cases.iter().filter(|case| case.is_extra_credit))
    }

    /// Each case's points, from how each case went. The submission's score is their sum.
    ///
    /// An error is a checker's score that the rules forbid: a `JE`.
    pub fn score(&self, credits: &[Credit]) -> Result<Vec<Points>, String> {
        Ok(self.scoring.score(&self.cases, credits)?.points)
    }

    /// Where a case's expected file is, or where it belongs.
    pub fn expected_path(&self, case: &Case) -> PathBuf {
        let ending = layout::expected_ending(self.is_package);
        match &case.expected {
            Some(file) => file.path.clone(),
            None => self.expected.join(format!("{}.{ending}", case.name)),
        }
    }

    /// The answers of a case's program that contain another of its answers.
    pub(crate) fn rivals(&self, case: &Case) -> &LongerAnswers {
        self.peers.rivals(case)
    }

    /// The input and the expected file of each case that is run and loosely checked as `case` is.
    /// Those of hidden cases are given only for a hidden one.
    pub fn peers_of(&self, case: &Case) -> impl Iterator<Item = (&TextFile, &TextFile)> {
        self.peers.files_like(case)
    }

    /// How a case of this name would be judged.
    pub fn judging_for(&self, case_name: &str) -> Arc<Judging> {
        self.templates.for_case(case_name).judging.clone()
    }

    /// A case that is not among the assignment's, with the settings that its name would get.
    pub fn new_case(&self, name: &str, input: PathBuf, expected: Option<PathBuf>) -> Result<Case> {
        let template = self.templates.for_case(name);
        let text_file = |path: PathBuf| -> Result<TextFile> {
            let path = path
                .canonicalize()
                .with_context(|| format!("cannot read {}", path.display()))?;
            Ok(template.text_file(path))
        };
        template.case(
            name.to_owned(),
            text_file(input)?,
            expected.map(text_file).transpose()?,
        )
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

/// With their handed-in outputs.
fn worth_of<'a>(cases: impl Iterator<Item = &'a Case>) -> Points {
    let worths = |case: &Case| [case.max_score].into_iter().chain(case.handed_in_points);
    cases.flat_map(worths).sum()
}
