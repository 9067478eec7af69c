//! A suite of unit tests, each of which is a case.

use std::collections::BTreeMap;
use std::hash::{Hash, Hasher};
use std::path::PathBuf;
use std::sync::OnceLock;

use model::names::has_ending;
use model::{Points, Visibility, digest_of};
use serde::{Deserialize, Serialize};

use crate::languages::frameworks::{CellTests, Framework};

/// The tests of each suite, by its name.
pub type TestLists = BTreeMap<String, TestList>;

/// The last test of a grader that gives scores. It has what the grader says of the whole
/// submission, and the difference between its total and the other tests' scores.
pub const OVERALL: &str = "overall";

/// The tests that the reference solution passes.
#[derive(Clone, Debug, Default, Hash, Serialize, Deserialize)]
pub struct TestList {
    /// In the order that they run.
    pub names: Vec<String>,
    /// The names that several tests share, each with their number.
    pub duplicates: BTreeMap<String, usize>,
    /// Of the tests that state any.
    pub traits: BTreeMap<String, TestTraits>,
}

/// What a test says of itself, as Gradescope's do.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct TestTraits {
    /// What it is worth.
    pub weight: Option<f64>,
    pub visibility: Visibility,
}

impl Hash for TestTraits {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        (self.weight.map(f64::to_bits), self.visibility).hash(hasher);
    }
}

#[derive(Clone, Debug)]
pub struct Suite {
    pub name: String,
    /// Each with its place among the student's files, which is its path in the assignment.
    pub files: Vec<(String, PathBuf)>,
    /// The tests that are cases, whatever the filter. Until they are known, the suite has one case,
    /// whose test has no name.
    pub tests: Option<Vec<String>>,
    /// None unless a reference solution passes all tests, or they are a notebook's.
    pub of_reference: Option<TestList>,
    /// Whether its tests state their own points or visibility, which only listing them shows.
    pub states_traits: bool,
    /// What its settings say that it is worth.
    pub points: Option<Points>,
    /// By test, as its settings say.
    pub(super) weights: BTreeMap<String, Points>,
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
        *self.digest.get_or_init(|| {
            digest_of((&self.tests, &self.of_reference, self.points, &self.weights))
        })
    }

    pub(crate) fn traits_of(&self, test: &str) -> TestTraits {
        let traits = self
            .of_reference
            .as_ref()
            .and_then(|list| list.traits.get(test));
        let mut traits = traits.copied().unwrap_or_default();
        if !self.weights.is_empty() {
            traits.weight = self.weights.get(test).map(|weight| weight.0);
        }
        traits
    }

    pub fn weight_of(&self, test: &str) -> Option<f64> {
        self.traits_of(test).weight
    }

    /// What the tests that hide themselves weigh together.
    pub(crate) fn hidden_weight(&self) -> f64 {
        let traits = self.tests_to_run().iter().map(|test| self.traits_of(test));
        let hidden = traits.filter(|traits| !traits.visibility.is_visible());
        hidden.filter_map(|traits| traits.weight).sum()
    }

    /// Whether its tests state what they are worth. Then one that does not is worth nothing.
    pub(crate) fn has_weights(&self) -> bool {
        let mut traits = self
            .of_reference
            .iter()
            .flat_map(|list| list.traits.values());
        !self.weights.is_empty() || traits.any(|traits| traits.weight.is_some())
    }

    /// What a grader that gives scores can give at most.
    pub(crate) fn max_total(&self) -> f64 {
        match self.points {
            Some(Points(points)) => points,
            None => self
                .tests_to_run()
                .iter()
                .filter_map(|test| self.traits_of(test).weight)
                .sum(),
        }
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
    /// A shell line, and the file of results that it writes.
    Command {
        line: String,
        results: String,
    },
}

impl Harness {
    /// None unless its framework runs a notebook cell by cell.
    pub fn cell_tests(&self) -> Option<&'static CellTests> {
        match self {
            Self::Framework(framework) => framework.cell_tests.as_ref(),
            Self::Command { .. } => None,
        }
    }

    /// Whether its results are in Gradescope's format, which has scores.
    pub fn gives_scores(&self) -> bool {
        matches!(self, Self::Command { results, .. } if has_ending(results, ["json"]))
    }
}
