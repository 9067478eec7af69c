//! What makes a framework, and what several of them do alike.

use std::hash::{Hash, Hasher};
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Result, anyhow};
use model::names::{base_name, folder_of, is_leftover};
use model::{Bytes, Obstacle};
use source::syntax::tokens::words;

use super::cell_tests::CellTests;
use crate::languages::arrangement::{Alias, Arrangement, Recipe};
use crate::languages::commands::Commands;
use crate::languages::project::{Project, SourceUnit};

#[derive(Debug)]
pub struct Framework {
    pub name: &'static str,
    pub language: &'static str,
    /// What an import or a setup may take, on top of a test's time limit.
    pub start_time: Duration,
    /// What its runtime may add to any test's time, by loading and compiling code.
    pub warm_up_time: Duration,
    /// What it may take for itself, on top of the memory limit.
    pub own_memory: Bytes,
    /// A variable and its value, with which an exception ends the run, so that its stack shows.
    pub uncaught_setting: Option<(&'static str, &'static str)>,
    /// Makes the language's commands build and run tests. Fails if it is not installed.
    pub configure: fn(&mut Commands, &SuiteSetup<'_>) -> Result<()>,
    /// By its name: whether a student's file is a copy of the framework, or would steer it.
    pub is_reserved: fn(&str) -> bool,
    /// Whether a student's file holds tests, or is otherwise of no use unless other code needs it.
    pub is_test: fn(&SourceUnit<'_>) -> bool,
    /// What two files that offer one name do to each other.
    pub name_clash: fn(&SourceUnit<'_>, &SourceUnit<'_>) -> NameClash,
    /// The project's main file is one of the staff's, and needs all the others.
    pub arrange: fn(&Project<'_>) -> Result<Arrangement, Obstacle>,
    /// Set if it runs a notebook cell by cell. Then the four functions above are not used.
    pub cell_tests: Option<CellTests>,
}

/// From the mildest to the worst.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum NameClash {
    /// Each is found by the code that means it.
    Coexist,
    /// The staff's may be found in place of the student's.
    Shadow,
    /// A program cannot hold both.
    Collide,
}

/// Where to look for a framework, and for what.
pub struct SuiteSetup<'a> {
    /// The suite's `library`.
    pub library: &'a [PathBuf],
    /// The toolchain's folders of installed packages.
    pub package_folders: &'a [PathBuf],
    /// The text of all the staff's code.
    pub tests: &'a str,
}

impl Framework {
    pub(super) const PLAIN: Self = Self {
        name: "",
        language: "",
        start_time: Duration::ZERO,
        warm_up_time: Duration::ZERO,
        own_memory: Bytes::mib(8),
        uncaught_setting: None,
        configure: |_, _| Ok(()),
        is_reserved: |_| false,
        is_test: |_| false,
        name_clash: |_, _| NameClash::Coexist,
        arrange: crate::languages::script::arrange,
        cell_tests: None,
    };
}

impl PartialEq for Framework {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}

impl Eq for Framework {}

impl Hash for Framework {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.name.hash(hasher);
    }
}

pub(super) fn missing(what: &str, install: &str) -> anyhow::Error {
    anyhow!(
        "{what} is not installed. Install it, for example with `{install}`, or name its folder as the suite's `library`"
    )
}

/// Tests may load any file by a name that they compute.
pub(super) fn script_recipe(project: &Project<'_>) -> Recipe {
    let reached = project.reached();
    let units = project.units_that(|unit| {
        !unit.is_staffs() && (unit.is_among(&reached) || !is_leftover(unit.name()))
    });
    Recipe::of(&[], &units)
}

/// Whether its code, comments and strings aside, has these tokens in a row.
pub(super) fn has_tokens(text: &str, wanted: &[&str]) -> bool {
    let tokens: Vec<&str> = words(text).map(|word| word.text).collect();
    tokens.windows(wanted.len()).any(|row| row == wanted)
}

/// A list of strings, as Python and JavaScript both read it.
pub(super) fn as_list<'a>(names: impl IntoIterator<Item = &'a str>) -> String {
    serde_json::Value::from_iter(names).to_string()
}

/// Aliases that put `found`, and the student's files beside it, where the tests look for it.
pub(super) fn placed_in(folder: &str, found: &str, project: &Project<'_>) -> Vec<Alias> {
    let names = project.own_sources().into_iter().map(SourceUnit::name);
    let beside = names.filter(|name| folder_of(name) == folder_of(found));
    beside
        .map(|name| Alias::new(format!("{folder}/{}", base_name(name)), name))
        .collect()
}
