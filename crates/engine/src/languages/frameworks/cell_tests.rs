//! What otter and nbgrader share. Their runners run a notebook cell by cell, and test it on the way.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;
use model::{Bytes, Obstacle};
use serde_json::Value;

use super::framework::Framework;
use super::python;
use crate::languages::arrangement::Arrangement;
use crate::languages::project::SourceFile;
use crate::languages::python::notebook::{SUPPORT_FOLDER, SUPPORT_IMPORTS, add_support};
use crate::languages::python::warm::libraries_of_all;

/// Where the tests lie in a program's folder. A suite's other files are data for the notebook.
pub const TESTS_FOLDER: &str = ".tests";

/// A file's name in a program's folder, and its path.
pub(super) type PlacedFile = (String, PathBuf);

#[derive(Debug)]
pub struct CellTests {
    /// Gives a suite's files their places, and leaves out those that no run needs.
    pub place_files: fn(Vec<PlacedFile>) -> Result<Vec<PlacedFile>>,
    /// Reads the files in [`TESTS_FOLDER`], and replaces any that holds a solution.
    pub wanted_notebooks: fn(&[SourceFile], &mut Arrangement) -> Result<Vec<WantedNotebook>>,
    pub(super) runner: &'static str,
    /// Slow modules that the runner imports.
    pub(super) imports: &'static [&'static str],
}

/// A notebook that students are to hand in. Otter's tests do not say which.
#[derive(Default)]
pub struct WantedNotebook {
    /// Without its ending.
    pub name: String,
    /// The marks of its cells, by which it is known under any name.
    pub cell_ids: BTreeSet<String>,
}

pub(super) const BASE: Framework = Framework {
    language: "python",
    start_time: Duration::from_secs(2),
    own_memory: Bytes::mib(64),
    configure: python::configure,
    ..Framework::PLAIN
};

impl CellTests {
    /// For one cell or test. It is nbgrader's own default.
    pub const TIME_LIMIT: Duration = Duration::from_secs(30);
    pub const MEMORY_LIMIT: Bytes = Bytes::mib(2048);

    /// Whether the runner needs this name at the top of a program's folder.
    pub fn is_own_folder(name: &str) -> bool {
        [TESTS_FOLDER, SUPPORT_FOLDER]
            .iter()
            .any(|own| own.eq_ignore_ascii_case(name))
    }

    /// `notebooks` has, by the name of each wanted notebook, the student's file if there is one.
    pub fn add_runner(&self, notebooks: &[(&str, Option<&str>)], arrangement: &mut Arrangement) {
        let pairs = notebooks
            .iter()
            .map(|(name, file)| [name, file.unwrap_or_default()]);
        let text = format!(
            "NOTEBOOKS = {}\nTESTS_FOLDER, SUPPORT_FOLDER = {TESTS_FOLDER:?}, {SUPPORT_FOLDER:?}\n{}{}{}",
            Value::from_iter(pairs),
            include_str!("runners/common.py"),
            include_str!("runners/cells.py"),
            self.runner
        );
        add_support(arrangement);
        arrangement.generate(python::RUNNER, text);
        arrangement.start_script = Some(python::RUNNER);
    }

    /// What a warm interpreter may load before these notebooks run.
    pub fn preloads(&self, notebooks: &[&SourceFile]) -> Result<Vec<String>, Obstacle> {
        let mut modules = libraries_of_all(notebooks)?;
        let own = SUPPORT_IMPORTS.iter().chain(self.imports);
        modules.extend(own.map(|name| name.to_string()));
        Ok(modules)
    }
}

/// `name` as seen from `folder`, if it lies there.
pub(super) fn relative_to<'a>(folder: &str, name: &'a str) -> &'a str {
    let rest = name.strip_prefix(folder);
    rest.and_then(|rest| rest.strip_prefix('/')).unwrap_or(name)
}
