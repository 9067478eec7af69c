//! The options that several jobs share.

use std::path::PathBuf;
use std::thread;

use engine::assignment::Overrides;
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
        (self.jobs).unwrap_or_else(|| thread::available_parallelism().map_or(1, usize::from))
    }

    /// With some of the overrides changed.
    pub(super) fn with(&self, change: impl FnOnce(&mut Overrides)) -> Self {
        let mut options = self.clone();
        change(&mut options.overrides);
        options
    }

    /// The words that choose the same cases and judge them alike, without the filter.
    pub(super) fn judging_words(&self) -> Vec<String> {
        let path = |path: &Option<PathBuf>| {
            path.as_ref()
                .map(|path| path.to_string_lossy().into_owned())
        };
        let size = |size: Bytes| {
            if size.0.is_multiple_of(1 << 20) {
                format!("{}MB", size.whole_mib())
            } else {
                format!("{}B", size.0)
            }
        };
        let values = [
            ("-C", path(&self.root)),
            ("--testcases", path(&self.overrides.testcases)),
            ("--expected", path(&self.overrides.expected)),
            (
                "--time-limit",
                self.overrides
                    .time_limit
                    .map(|span| format!("{}s", span.as_secs_f64())),
            ),
            ("--memory-limit", self.overrides.memory_limit.map(size)),
            ("--output-limit", self.overrides.output_limit.map(size)),
            ("--checker", self.overrides.checker.clone()),
            (
                "--problem",
                self.overrides.problem.map(|problem| problem.to_string()),
            ),
            ("--sandbox", self.is_unconfined.then(|| "off".to_owned())),
        ];
        values
            .into_iter()
            .filter_map(|(flag, value)| Some([flag.to_owned(), value?]))
            .flatten()
            .collect()
    }

    /// Like [`Self::judging_words`], with the filter.
    pub(super) fn words(&self) -> Vec<String> {
        let filter = self
            .overrides
            .filter
            .iter()
            .map(|glob| format!("--filter={glob}"));
        self.judging_words().into_iter().chain(filter).collect()
    }
}
