//! A suite of unit tests, each of which is a case.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::languages::frameworks::Framework;

/// The tests of each suite, by its name.
pub type TestLists = BTreeMap<String, Vec<String>>;

/// What the reference solution shows of a suite.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct TestList {
    pub names: Vec<String>,
    /// As in [`Suite`].
    pub twins: Option<BTreeMap<String, usize>>,
}

#[derive(Clone, Debug)]
pub struct Suite {
    pub name: String,
    /// Each with its place among the student's files, which is its path in the assignment.
    pub files: Vec<(String, PathBuf)>,
    /// As the key `tests` has them, whatever the filter. Until they are known, the suite has one
    /// case, whose test has no name.
    pub tests: Option<Vec<String>>,
    /// The names that several tests share, each with their number. None without a reference solution.
    pub twins: Option<BTreeMap<String, usize>>,
    /// Whether any of its tests is hidden, so that its files are not for students.
    pub is_secret: bool,
}

impl Suite {
    /// How many tests of this name must pass.
    pub fn count_of(&self, name: &str) -> usize {
        let count = self.twins.as_ref().and_then(|twins| twins.get(name));
        count.copied().unwrap_or(1)
    }
}

/// One test of a suite.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Test {
    pub suite: String,
    /// What its framework calls it. Of a hidden test, that is for the staff alone.
    pub name: String,
    pub harness: Harness,
    /// As in [`Suite`].
    pub is_secret: bool,
}

/// What runs a suite.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Harness {
    Framework(&'static Framework),
    /// A shell line, and the file of JUnit XML or TAP that it writes.
    Command {
        line: String,
        results: String,
    },
}
