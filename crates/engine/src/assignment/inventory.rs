//! What both layouts make of an assignment's files, before the filter.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use model::text::TextFile;
use model::{Bytes, Limits, Points};

use super::patterns::CasePattern;
use super::scoring::Group;
use super::solutions::Conventions;
use super::{Case, ExtraOutputs, Judging, Suite, Task};

pub(super) struct Inventory {
    pub testcases: PathBuf,
    pub expected: PathBuf,
    pub drafts: Vec<Draft>,
    pub suites: Vec<Suite>,
    /// Its leaves count in `drafts`.
    pub scoring: Group,
    pub templates: Templates,
    pub private: Vec<PathBuf>,
}

/// A case whose files have not been looked at yet.
#[derive(Clone, Debug)]
pub(super) struct Draft {
    pub name: String,
    pub input: TextFile,
    pub expected: Option<TextFile>,
    pub template: Arc<Template>,
}

/// The settings that a case gets.
#[derive(Clone, Debug)]
pub(super) struct Template {
    pub group: Option<String>,
    pub hidden: bool,
    pub raw: bool,
    pub task: Task,
    pub extra_outputs: ExtraOutputs,
    pub time_limit: Duration,
    pub memory_limit: Bytes,
    pub output_limit: Option<Bytes>,
    pub args: Vec<String>,
    pub files: Vec<(String, PathBuf)>,
    pub exit_status: u8,
    pub handed_in_points: Option<Points>,
    pub judging: Arc<Judging>,
}

impl Template {
    pub fn text(&self, path: PathBuf) -> TextFile {
        TextFile::new(path, self.raw)
    }

    pub fn case(&self, name: String, input: TextFile, expected: Option<TextFile>) -> Result<Case> {
        let mut case = Case {
            name,
            input,
            expected,
            task: self.task.clone(),
            extra_outputs: self.extra_outputs.clone(),
            group: self.group.clone(),
            hidden: self.hidden,
            max_score: Points(1.0),
            limits: Limits {
                time: self.time_limit,
                memory: self.memory_limit,
                output: self.output_limit.unwrap_or_default(),
            },
            chain: None,
            args: self.args.clone(),
            files: self.files.clone(),
            exit_status: self.exit_status,
            handed_in_points: self.handed_in_points,
            judging: self.judging.clone(),
        };
        if self.output_limit.is_none() {
            case.limits.output = case.default_output_limit()?;
        }
        Ok(case)
    }

    /// Adds files for the working folder, in place of those of the same name.
    pub fn add_files(&mut self, files: Vec<(String, PathBuf)>) {
        (self.files).retain(|(name, _)| files.iter().all(|(other, _)| name != other));
        self.files.extend(files);
    }
}

/// The settings for any case name.
#[derive(Debug)]
pub(super) struct Templates {
    /// The first that matches counts.
    pub groups: Vec<(Vec<CasePattern>, Arc<Template>)>,
    pub others: Arc<Template>,
}

impl Templates {
    /// The positions of the groups that claim a case.
    pub fn claiming(&self, name: &str) -> impl Iterator<Item = usize> {
        (0..self.groups.len()).filter(|&at| {
            self.groups[at]
                .0
                .iter()
                .any(|pattern| pattern.matches(name))
        })
    }

    pub fn of(&self, name: &str) -> &Arc<Template> {
        (self.claiming(name).next()).map_or(&self.others, |at| &self.groups[at].1)
    }

    pub fn set_time_limit(&mut self, limit: Duration) {
        let of_groups = self.groups.iter_mut().map(|(_, template)| template);
        for template in of_groups.chain([&mut self.others]) {
            Arc::make_mut(template).time_limit = limit;
        }
    }
}

/// Where `stress` saves cases: apart from `testcases/`, where they would change everybody's score.
pub const STRESS_FOLDER: &str = "stress";

/// How far from the time limit the known solutions should stay, as factors.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct TimeMargins {
    /// The limit should be this many times the slowest accepted solution's time.
    pub accepted: f64,
    /// A solution that is too slow should take this many times the limit.
    pub too_slow: f64,
}

/// What a package may say, and a plain folder has defaults for.
pub(super) struct Defaults {
    pub title: Option<String>,
    pub time_margins: TimeMargins,
    pub time_resolution: Duration,
    pub build_time_limit: Option<Duration>,
    pub build_memory_limit: Option<Bytes>,
    pub code_limit: Option<Bytes>,
    pub checker_limits: Limits,
    pub languages: Vec<String>,
    pub conventions: Conventions,
}

pub(super) const PLAIN_DEFAULTS: Defaults = Defaults {
    title: None,
    time_margins: TimeMargins {
        accepted: 2.0,
        too_slow: 1.5,
    },
    time_resolution: Duration::from_secs(1),
    build_time_limit: None,
    build_memory_limit: None,
    code_limit: None,
    checker_limits: Limits {
        time: Duration::from_secs(10),
        memory: Bytes::mib(1024),
        output: Bytes::mib(8),
    },
    languages: Vec::new(),
    conventions: Conventions::Plain,
};
