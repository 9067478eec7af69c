//! A suite of unit tests, each of which is a case.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::OnceLock;

use model::digest_of;
use serde::{Deserialize, Serialize};

use crate::languages::frameworks::Framework;

/// The tests of each suite, by its name.
pub type TestLists = BTreeMap<String, Vec<String>>;

/// The tests that the reference solution passes.
#[derive(Clone, Debug, Hash, Serialize, Deserialize)]
pub struct TestList {
    /// In the order that they run.
    pub names: Vec<String>,
    /// The names that several tests share, each with their number.
    pub duplicates: BTreeMap<String, usize>,
}

#[derive(Clone, Debug)]
pub struct Suite {
    pub name: String,
    /// Each with its place among the student's files, which is its path in the assignment.
    pub files: Vec<(String, PathBuf)>,
    /// The tests that are cases, whatever the filter. Until they are known, the suite has one case,
    /// whose test has no name.
    pub tests: Option<Vec<String>>,
    /// None unless there is a reference solution that passes all tests.
    pub of_reference: Option<TestList>,
    pub(super) digest: OnceLock<blake3::Hash>,
    /// Whether any of its tests is hidden, so that its files are not for students.
    pub is_secret: bool,
}

impl Suite {
    /// Tests that are not cases run too, since one test may need what another has left.
    pub(crate) fn tests_to_run(&self) -> &[String] {
        match &self.of_reference {
            Some(list) => &list.names,
            None => self.tests.as_deref().unwrap_or_default(),
        }
    }

    /// How many tests of this name must pass.
    pub(crate) fn count_of(&self, name: &str) -> usize {
        let count = self
            .of_reference
            .as_ref()
            .and_then(|list| list.duplicates.get(name));
        count.copied().unwrap_or(1)
    }

    /// The digest of its lists of tests.
    pub fn digest(&self) -> blake3::Hash {
        *self
            .digest
            .get_or_init(|| digest_of((&self.tests, &self.of_reference)))
    }

    pub fn set_list_of_reference(&mut self, list: Option<TestList>) {
        self.of_reference = list;
        self.digest = OnceLock::new();
    }
}

/// One test of a suite.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Test {
    pub suite: String,
    /// What its framework calls it. Only the staff may see the name of a hidden test.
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
