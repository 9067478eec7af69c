//! What a run says of its tests, in whatever format.

use std::collections::HashMap;
use std::time::Duration;

use crate::assignment::TestTraits;

/// The worse comes later.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Outcome {
    #[default]
    Passed,
    Skipped,
    Failed,
    /// By an exception, and not by an assertion.
    Died,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct TestResult {
    pub name: String,
    pub outcome: Outcome,
    pub time: Duration,
    pub message: String,
    /// That of its error, as the runtime prints one.
    pub stack: String,
    /// What students must not read.
    pub for_staff: String,
    pub traits: TestTraits,
    /// Where the test gives itself one, out of its weight.
    pub score: Option<f64>,
}

#[derive(Debug, Default)]
pub struct Results {
    /// In the order that they ended.
    pub tests: Vec<TestResult>,
    /// Failures of an import or a setup. Each keeps the tests whose names begin with its own from running.
    pub breaks: Vec<TestResult>,
    /// How many more tests the run had planned.
    pub missing: usize,
    /// By name, the places in `tests`.
    places: HashMap<String, Vec<usize>>,
}

impl Results {
    pub fn add(&mut self, result: TestResult) {
        let places = self.places.entry(result.name.clone()).or_default();
        places.push(self.tests.len());
        self.tests.push(result);
    }

    /// The worst of the `count` tests that have this name. None while they may still all pass.
    pub fn of(&self, name: &str, count: usize) -> Option<&TestResult> {
        let places = self.places.get(name).map_or(&[][..], Vec::as_slice);
        let own = places.iter().rev().map(|&place| &self.tests[place]);
        match own.max_by_key(|result| result.outcome) {
            Some(worst) if places.len() >= count || worst.outcome != Outcome::Passed => Some(worst),
            _ => (self.breaks.iter()).find(|broken| name.starts_with(&broken.name)),
        }
    }
}

/// Whether a runner's message gives a line of this file as its place.
pub fn names_file(message: &str, file: &str) -> bool {
    message.contains(&format!("\nat {file}:"))
}
