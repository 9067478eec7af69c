//! The flags that several commands share.

use std::num::NonZeroU16;
use std::path::PathBuf;
use std::thread;

use anyhow::Result;
use clap::{Args, ValueEnum};

use crate::assignment::{Assignment, Needs, Overrides};
use crate::model::{Bytes, TimeSpan};
use crate::problems::Problem;

#[derive(Args, Clone, Debug, Default)]
#[command(next_help_heading = "Assignment (flags win over autograde.toml)")]
pub struct Flags {
    /// The assignment folder [default: the current one]
    #[arg(short = 'C', value_name = "DIR")]
    pub root: Option<PathBuf>,
    /// The folder of the inputs [default: testcases]
    #[arg(long, value_name = "DIR")]
    pub testcases: Option<PathBuf>,
    /// The folder of the expected outputs [default: expected]
    #[arg(long, value_name = "DIR")]
    pub expected: Option<PathBuf>,
    /// The folder for the reports [default: reports]
    #[arg(long, value_name = "DIR")]
    pub reports: Option<PathBuf>,
    /// CPU time per case, like 1s or 500ms [default: 2s]
    #[arg(long, value_name = "TIME")]
    pub time_limit: Option<TimeSpan>,
    /// Resident memory per case, like 32MB [default: 256MB]
    #[arg(long, value_name = "SIZE")]
    pub memory_limit: Option<Bytes>,
    /// Output per case [default: 8MB, or more for a large case]
    #[arg(long, value_name = "SIZE")]
    pub output_limit: Option<Bytes>,
    /// lines, exact, tokens, float:EPS, testlib:PATH or kattis:PATH [default: lines]
    #[arg(long)]
    pub checker: Option<String>,
    /// A built-in problem: door-maze or grid-maze
    #[arg(long)]
    pub problem: Option<Problem>,
    /// Only the cases whose names match; may be repeated
    #[arg(long, value_name = "GLOB")]
    pub filter: Vec<String>,
    /// How many programs compute at once [default: one per core]
    #[arg(short, long, value_name = "N", value_parser = jobs)]
    pub jobs: Option<NonZeroU16>,
    /// `off` lets programs read and write all that you can; limits still hold
    #[arg(long, value_enum, default_value_t)]
    pub sandbox: Switch,
}

#[derive(ValueEnum, Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Switch {
    #[default]
    On,
    Off,
}

fn jobs(text: &str) -> Result<NonZeroU16, &'static str> {
    text.parse()
        .ok()
        .filter(|jobs: &NonZeroU16| jobs.get() <= 256)
        .ok_or("give a number from 1 to 256")
}

impl Flags {
    pub fn jobs(&self) -> usize {
        self.jobs.map_or_else(
            || thread::available_parallelism().map_or(1, usize::from),
            |jobs| jobs.get().into(),
        )
    }

    /// `class` is the class that is being graded, if any.
    pub fn load(&self, needs: Needs, class: Option<PathBuf>) -> Result<Assignment> {
        let overrides = Overrides {
            testcases: self.testcases.clone(),
            expected: self.expected.clone(),
            reports: self.reports.clone(),
            time_limit: self.time_limit.map(|span| span.0),
            memory_limit: self.memory_limit,
            output_limit: self.output_limit,
            checker: self.checker.clone(),
            problem: self.problem,
            filter: self.filter.clone(),
            class,
        };
        Assignment::load(
            self.root.as_deref().unwrap_or(".".as_ref()),
            &overrides,
            needs,
        )
    }

    /// The words that choose the same cases and judge them alike, without the filter.
    pub fn judging_words(&self) -> Vec<String> {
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
            ("--testcases", path(&self.testcases)),
            ("--expected", path(&self.expected)),
            (
                "--time-limit",
                self.time_limit
                    .map(|span| format!("{}s", span.0.as_secs_f64())),
            ),
            ("--memory-limit", self.memory_limit.map(size)),
            ("--output-limit", self.output_limit.map(size)),
            ("--checker", self.checker.clone()),
            ("--problem", self.problem.map(|problem| problem.to_string())),
            (
                "--sandbox",
                (self.sandbox == Switch::Off).then(|| "off".to_owned()),
            ),
        ];
        values
            .into_iter()
            .filter_map(|(flag, value)| Some([flag.to_owned(), value?]))
            .flatten()
            .collect()
    }

    /// Like [`Self::judging_words`], with the filter.
    pub fn words(&self) -> Vec<String> {
        let filter = self.filter.iter().map(|glob| format!("--filter={glob}"));
        self.judging_words().into_iter().chain(filter).collect()
    }
}
