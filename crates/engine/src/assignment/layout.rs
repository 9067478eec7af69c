//! The names that have a meaning in an assignment's folder, and a first look at that folder.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};

pub const SETTINGS_FILE: &str = "autograde.toml";
/// A folder that has this file is a Kattis problem package.
pub(super) const METADATA_FILE: &str = "problem.yaml";
/// The course's own steps in building an image for Gradescope.
pub const GRADESCOPE_SETUP: &str = "gradescope-setup.sh";
/// Holds the markers' files.
pub const DESK_FOLDER: &str = "desk";
/// Says which student each marker has open.
pub const PRESENCE_FOLDER: &str = ".autograde-markers";
/// Where `stress` saves cases. In `testcases/` they would change everybody's score.
pub const STRESS_FOLDER: &str = "stress";
/// Marks a folder that the grader has written into.
pub const GRADERS_MARK: &str = ".autograde-files";
/// In a class's reports, this folder holds the students' files.
pub const SOURCES_FOLDER: &str = "sources";

/// Where Gradescope runs an autograder, and the script that it starts there.
pub const AUTOGRADER_FOLDER: &str = "/autograder";
pub const AUTOGRADER_SCRIPT: &str = "run_autograder";

/// Where a course keeps its students' work, and its records of them.
pub(super) const RECORDS: [&str; 12] = [
    ".autograde",
    ".git",
    "added-work",
    "bindings.toml",
    "decisions.toml",
    DESK_FOLDER,
    "marks.csv",
    "marks.xlsx",
    PRESENCE_FOLDER,
    lms::pulled::FOLDER,
    "reports",
    "submissions",
];

/// These are private even when flags name other cases.
const USUAL_STAFF_FILES: [&str; 3] = [SETTINGS_FILE, "expected", "testcases"];

/// Whose rules give the folders below `submissions/` their meaning.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Conventions {
    Plain,
    LegacyPackage,
    Package,
}

/// The assignment's folder, and what the names at its top say.
#[derive(Debug)]
pub(super) struct Root {
    /// Canonical.
    pub path: PathBuf,
    pub has_settings: bool,
    pub is_package: bool,
    /// What is private by its name alone, and the targets of those that are links.
    pub private: Vec<PathBuf>,
}

impl Root {
    pub fn open(typed: &Path) -> Result<Self> {
        let path = match typed.canonicalize() {
            Ok(path) if path.is_dir() => path,
            _ => bail!(
                "{} is not a folder; name the assignment's folder with -C DIR",
                typed.display()
            ),
        };
        let names = names_in(&path).with_context(|| format!("cannot read {}", path.display()))?;
        let has = |wanted: &str| names.iter().any(|name| name == wanted);

        let has_settings = has(SETTINGS_FILE);
        if !has_settings && let Some(name) = names.iter().find(|name| looks_like_settings(name)) {
            bail!(
                "{} would not be read; rename it to {SETTINGS_FILE}",
                path.join(name).display()
            );
        }

        let mut private = Vec::new();
        for name in RECORDS.into_iter().chain(USUAL_STAFF_FILES) {
            let entry = path.join(name);
            if has(name)
                && entry.is_symlink()
                && let Ok(target) = entry.canonicalize()
                && !path.starts_with(&target)
            {
                private.push(target);
            }
            private.push(entry);
        }
        Ok(Self {
            has_settings,
            is_package: has(METADATA_FILE),
            private,
            path,
        })
    }

    pub fn settings_file(&self) -> PathBuf {
        self.path.join(SETTINGS_FILE)
    }

    pub fn name(&self) -> String {
        let name = self.path.file_name().unwrap_or_default();
        name.to_string_lossy().into_owned()
    }
}

fn names_in(folder: &Path) -> std::io::Result<Vec<String>> {
    let mut names = Vec::new();
    for entry in fs::read_dir(folder)? {
        names.push(entry?.file_name().to_string_lossy().into_owned());
    }
    Ok(names)
}

/// Editors on Windows add `.txt`, and people add capitals.
fn looks_like_settings(name: &str) -> bool {
    name.trim_end_matches(".txt")
        .eq_ignore_ascii_case(SETTINGS_FILE)
}

/// The ending of a new expected file.
pub(super) fn expected_ending(is_package: bool) -> &'static str {
    if is_package { "ans" } else { "out" }
}
