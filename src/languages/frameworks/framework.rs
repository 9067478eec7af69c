//! What makes a framework, and what several of them do alike.

use std::hash::{Hash, Hasher};
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Result, anyhow};

use crate::languages::commands::Commands;
use crate::languages::names::is_leftover;
use crate::languages::names::{base_name, folder_of};
use crate::languages::project::{Arrangement, Project, Recipe, Unit};
use crate::model::{Bytes, Obstacle};

#[derive(Debug)]
pub struct Framework {
    pub name: &'static str,
    pub language: &'static str,
    /// What it may take for itself, on top of a test's limits.
    pub start_time: Duration,
    pub own_memory: Bytes,
    /// Makes the language's commands build and run tests. Fails if it is not installed.
    pub equip: fn(&mut Commands, &Search<'_>) -> Result<()>,
    /// From its name and text: whether a student's file is a test, or would steer the framework.
    pub is_intruder: fn(&str, &str) -> bool,
    /// The project's main file is one of the staff's, and needs all the others.
    pub arrange: fn(&Project<'_>) -> Result<Arrangement, Obstacle>,
    /// Options for the runtime that select tests, where the runner cannot.
    pub select: fn(&[&str]) -> Vec<String>,
}

/// Where to look for a framework, and for what.
pub struct Search<'a> {
    /// The suite's `library`.
    pub library: &'a [PathBuf],
    /// The toolchain's folders of installed packages.
    pub packages: &'a [PathBuf],
    /// The text of all the staff's code.
    pub tests: &'a str,
}

impl Framework {
    pub(super) const PLAIN: Self = Self {
        name: "",
        language: "",
        start_time: Duration::ZERO,
        own_memory: Bytes::mib(8),
        equip: |_, _| Ok(()),
        is_intruder: |_, _| false,
        arrange: crate::languages::script::arrange,
        select: |_| Vec::new(),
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

pub(super) fn staff_units<'a>(project: &Project<'a>) -> Vec<&'a Unit<'a>> {
    project.units_that(|it| it.file.supplied && it.language.is_some())
}

/// The likeliest to be meant come first.
pub(super) fn own_units<'a>(project: &Project<'a>) -> Vec<&'a Unit<'a>> {
    let mut own = project.units_that(|it| !it.file.supplied && it.language.is_some());
    own.sort_by_key(|it| (is_leftover(it.name()), it.name().matches('/').count()));
    own
}

/// Tests may load any file by a name that they compute.
pub(super) fn script_recipe(project: &Project<'_>) -> Recipe {
    let reached = project.reached();
    let is_reached = |unit: &Unit<'_>| reached.iter().any(|it| it.name() == unit.name());
    Recipe::of(
        &[],
        &project.units_that(|it| !it.file.supplied && (is_reached(it) || !is_leftover(it.name()))),
    )
}

/// A list of strings, as Python and JavaScript both read it.
pub(super) fn as_list<'a>(names: impl IntoIterator<Item = &'a str>) -> String {
    serde_json::Value::from_iter(names).to_string()
}

/// Aliases that put `found`, and the student's files beside it, where the tests look for it.
pub(super) fn placed_in(folder: &str, found: &str, project: &Project<'_>) -> Vec<(String, String)> {
    let own = own_units(project);
    let beside = (own.iter().map(|it| it.name())).filter(|it| folder_of(it) == folder_of(found));
    Vec::from_iter(beside.map(|it| (format!("{folder}/{}", base_name(it)), it.to_owned())))
}
