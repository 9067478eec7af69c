//! The options that several jobs share.

use std::path::PathBuf;
use std::thread;
use std::time::Duration;

use engine::assignment::Overrides;
use engine::problems::Problem;
use model::Bytes;
use serde::{Deserialize, Serialize};

/// Which assignment, and how its programs run.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Options {
    /// By default, the current folder.
    pub root: Option<PathBuf>,
    pub overrides: Overrides,
    /// By default, one per core.
    pub jobs: Option<usize>,
    pub is_unconfined: bool,
}

impl Options {
    pub(super) fn jobs(&self) -> usize {
        self.jobs
            .unwrap_or_else(|| thread::available_parallelism().map_or(1, usize::from))
    }

    /// With some of the overrides changed.
    pub(super) fn with(&self, change: impl FnOnce(&mut Overrides)) -> Self {
        let mut options = self.clone();
        change(&mut options.overrides);
        options
    }

    /// The words that choose the same cases and judge them alike, without the filter.
    pub(super) fn judging_words(&self) -> Vec<String> {
        let flags = &self.overrides;
        let path = |path: &PathBuf| path.to_string_lossy().into_owned();
        let seconds = |limit: Duration| format!("{}s", limit.as_secs_f64());
        let values = [
            ("-C", self.root.as_ref().map(path)),
            ("--testcases", flags.testcases.as_ref().map(path)),
            ("--expected", flags.expected.as_ref().map(path)),
            ("--time-limit", flags.time_limit.map(seconds)),
            ("--memory-limit", flags.memory_limit.map(exact_size)),
            ("--output-limit", flags.output_limit.map(exact_size)),
            ("--checker", flags.checker.clone()),
            ("--problem", flags.problem.as_ref().map(Problem::to_string)),
            ("--sandbox", self.is_unconfined.then(|| "off".to_owned())),
        ];
        let mut words = Vec::new();
        for (flag, value) in values {
            if let Some(value) = value {
                words.extend([flag.to_owned(), value]);
            }
        }
        words
    }

    /// Like [`Self::judging_words`], with the filter.
    pub(super) fn words(&self) -> Vec<String> {
        let mut words = self.judging_words();
        for glob in &self.overrides.filter {
            words.push(format!("--filter={glob}"));
        }
        words
    }
}

fn exact_size(size: Bytes) -> String {
    if size.0.is_multiple_of(1 << 20) {
        format!("{}MB", size.whole_mib())
    } else {
        format!("{}B", size.0)
    }
}
