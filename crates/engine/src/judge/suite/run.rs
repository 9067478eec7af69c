//! One start of a framework's runner.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::{self, Read};
use std::time::Duration;

use anyhow::Result;
use model::{Bytes, Limits};
use sandbox::{Job, Launcher, Run, SegmentLimit, no_input};

use super::events::Log;
use super::printed::OutputByTest;
use crate::assignment::Case;
use crate::judge::Attempt;
use crate::judge::classify::{MAX_INFLATION, Requirements};
use crate::languages::frameworks::{CATCH_EXIT_VARIABLE, Framework, LOG_VARIABLE, TAG_VARIABLE};
use crate::toolchain::Tools;

pub const MAX_RESULTS: Bytes = Bytes::mib(32);
/// A run that lists the tests has room for this many.
const MAX_TESTS: u32 = 10_000;
/// Each test may come with a setup and a teardown.
const SEGMENTS_PER_TEST: u32 = 3;
/// So many of a notebook's cells are left out one by one. The next takes all later ones with it.
pub const MAX_SKIPPED_CELLS: usize = 3;

/// Starts one program's tests, under the limits of `case`.
pub struct TestRunner<'a> {
    pub case: &'a Case,
    pub framework: &'static Framework,
    pub attempt: &'a Attempt<'a>,
    pub tools: &'a Tools<'a>,
    /// By test. None is longer than that of `case`, which holds for the others.
    pub time_limits: HashMap<&'a str, Duration>,
    /// Whether the runner is to turn an exit into an exception.
    pub catches_exits: bool,
    /// The names of the notebook's cells that are not to run.
    pub skipped_cells: Vec<String>,
}

pub struct SuiteRun {
    pub run: Run,
    /// Those of the whole run.
    pub requirements: Requirements,
    pub log: Log,
    pub printed: OutputByTest,
}

/// The file to which a runner writes its events.
pub struct LogFile {
    name: String,
    tag: String,
    /// It is opened beforehand, since the tests may remove its name.
    file: File,
}

impl TestRunner<'_> {
    /// As the settings state it.
    pub fn limits_of(&self, test: &str) -> Limits {
        let time = self.time_limits.get(test).copied();
        Limits {
            time: time.unwrap_or(self.case.limits.time),
            ..self.case.limits
        }
    }

    /// The CPU time that an import or a setup may take.
    pub fn setup_time(&self) -> Duration {
        self.case.limits.time + self.framework.start_time
    }

    /// Runs the tests called `names`, or all.
    pub fn run(&self, names: Option<&[&str]>, launcher: &mut Launcher) -> Result<SuiteRun> {
        self.run_with(None, names, launcher)
    }

    /// The same, with one more variable in the environment.
    pub fn run_with(
        &self,
        variable: Option<(&str, &str)>,
        names: Option<&[&str]>,
        launcher: &mut Launcher,
    ) -> Result<SuiteRun> {
        // Among other work, a test may run on past its limit, to show whether it is only just over.
        let test_time = self.case.limits.time + self.framework.warm_up_time;
        let segment_time = match self.attempt.is_alone {
            true => self.setup_time(),
            false => self.setup_time().max(test_time * MAX_INFLATION),
        };
        let count = names.map_or(MAX_TESTS, |names| names.len() as u32);
        let requirements = self.requirements(segment_time, count, launcher)?;
        let planner = &self.tools.planner;
        let mut job =
            self.attempt
                .prepare(self.case, launcher.folder(), requirements.bounds(), planner)?;
        let mut skipped = Vec::new();
        for (index, cell) in self.skipped_cells.iter().enumerate() {
            let word = if index < MAX_SKIPPED_CELLS {
                "without"
            } else {
                "before"
            };
            skipped.push(format!("{word} {cell}"));
        }
        let skipped = Vec::from_iter(skipped.iter().map(String::as_str));
        let lines = names.map(|names| [names, &skipped].concat());
        let log_file = LogFile::add_to(&mut job, lines.as_deref())?;
        let of_setup = Limits {
            time: self.setup_time(),
            ..self.case.limits
        };
        job.segment_limit = Some(SegmentLimit {
            log: log_file.name.clone(),
            cpu: segment_time,
            wall: of_setup.wall_cap(),
        });
        job.bounds.stdout = Bytes(job.bounds.stdout.0.saturating_mul(count.into()));
        job.bounds.stderr = Bytes(job.bounds.stderr.0.saturating_mul(count.into()));
        if self.catches_exits {
            job.env.push((CATCH_EXIT_VARIABLE.to_owned(), "1".into()));
        }
        job.env
            .extend(variable.map(|(name, value)| (name.to_owned(), value.into())));
        let mut printed = OutputByTest::new(&log_file.tag);
        let need_core = self.attempt.need_core;
        let run = launcher.run_reporting_idle(&job, no_input()?, &mut printed, need_core)?;
        let log = log_file.read(run.facts.log_bytes)?;
        launcher.empty_folder()?;
        Ok(SuiteRun {
            run,
            requirements,
            log,
            printed,
        })
    }

    fn requirements(
        &self,
        segment_time: Duration,
        count: u32,
        launcher: &mut Launcher,
    ) -> Result<Requirements> {
        let mut requirements = self.attempt.requirements(self.case, self.tools, launcher)?;
        requirements.exit_status = 0;
        requirements.baseline.memory = requirements.baseline.memory + self.framework.own_memory;
        requirements.limits.time = segment_time * SEGMENTS_PER_TEST * (count + 1);
        Ok(requirements)
    }
}

impl LogFile {
    /// Tells the job's runner where to write, and which tests are due if not all.
    pub fn add_to(job: &mut Job, names: Option<&[&str]>) -> io::Result<Self> {
        let name = format!(".{:032x}", fastrand::u128(..));
        let tag = format!("{:08x}", fastrand::u32(..));
        let path = job.folder.join(&name);
        let file = File::create_new(&path)?;
        job.env.push((LOG_VARIABLE.to_owned(), path.into()));
        job.env.push((TAG_VARIABLE.to_owned(), tag.clone().into()));
        if let Some(names) = names {
            let list = job.folder.join(format!("{name}.tests"));
            fs::write(list, names.join("\n") + "\n")?;
        }
        Ok(Self { name, tag, file })
    }

    /// `length` leaves out what was written after the run was stopped.
    fn read(self, length: Option<u64>) -> io::Result<Log> {
        let mut bytes = Vec::new();
        let length = length.unwrap_or(u64::MAX).min(MAX_RESULTS.0);
        self.file.take(length).read_to_end(&mut bytes)?;
        Ok(Log::read(&bytes, &self.tag))
    }
}
