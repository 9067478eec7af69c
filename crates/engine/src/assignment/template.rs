//! The settings that cases share, and which cases get which.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use model::text::TextFile;
use model::{Bytes, Limits, Points, Visibility};

use super::case::{Case, ExtraOutputs, Judging, NamedFile, Task};
use super::patterns::CasePattern;

/// All of a [`Case`] but its name, its input, its expected output and its place in the score.
#[derive(Clone, Debug)]
pub(super) struct Template {
    pub group: Option<String>,
    pub hidden: bool,
    pub visibility: Visibility,
    pub is_extra_credit: bool,
    pub hint: Option<Arc<str>>,
    /// Whether its files are read byte for byte.
    pub raw: bool,
    pub task: Task,
    pub extra_outputs: ExtraOutputs,
    pub time_limit: Duration,
    pub memory_limit: Bytes,
    /// By default it follows from the size of the case's files.
    pub output_limit: Option<Bytes>,
    pub args: Vec<String>,
    pub files: Vec<NamedFile>,
    pub exit_status: u8,
    pub handed_in_points: Option<Points>,
    pub judging: Arc<Judging>,
}

impl Template {
    /// For a visible case that only runs the program on its input.
    pub fn new(judging: Arc<Judging>, time_limit: Duration, memory_limit: Bytes) -> Self {
        Self {
            group: None,
            hidden: false,
            visibility: Visibility::Visible,
            is_extra_credit: false,
            hint: None,
            raw: false,
            task: Task::Program,
            extra_outputs: ExtraOutputs::default(),
            time_limit,
            memory_limit,
            output_limit: None,
            args: Vec::new(),
            files: Vec::new(),
            exit_status: 0,
            handed_in_points: None,
            judging,
        }
    }

    /// As [`Case::is_secret`].
    pub fn is_secret(&self) -> bool {
        self.hidden || matches!(&self.task, Task::Test(test) if test.is_secret)
    }

    pub fn text_file(&self, path: impl Into<PathBuf>) -> TextFile {
        TextFile::new(path.into(), self.raw)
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
            visibility: self.visibility,
            max_score: Points(1.0),
            is_extra_credit: self.is_extra_credit,
            hint: self.hint.clone(),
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

    /// Adds files for the working folder. They replace those of the same name.
    pub fn add_files(&mut self, files: Vec<NamedFile>) {
        let is_replaced = |name: &String| files.iter().any(|(new, _)| new == name);
        self.files.retain(|(name, _)| !is_replaced(name));
        self.files.extend(files);
    }
}

/// The template for any case name.
#[derive(Debug)]
pub(super) struct Templates {
    /// The first that matches a name counts.
    pub groups: Vec<GroupTemplate>,
    pub ungrouped: Arc<Template>,
}

#[derive(Debug)]
pub(super) struct GroupTemplate {
    pub patterns: Vec<CasePattern>,
    pub template: Arc<Template>,
}

impl GroupTemplate {
    fn matches(&self, case_name: &str) -> bool {
        self.patterns
            .iter()
            .any(|pattern| pattern.matches(case_name))
    }
}

impl Templates {
    /// The indices of the groups that match a case.
    pub fn groups_matching(&self, case_name: &str) -> impl Iterator<Item = usize> {
        (0..self.groups.len()).filter(|&index| self.groups[index].matches(case_name))
    }

    pub fn for_case(&self, name: &str) -> &Arc<Template> {
        match self.groups.iter().find(|group| group.matches(name)) {
            Some(group) => &group.template,
            None => &self.ungrouped,
        }
    }

    pub fn set_time_limit(&mut self, limit: Duration) {
        for group in &mut self.groups {
            Arc::make_mut(&mut group.template).time_limit = limit;
        }
        Arc::make_mut(&mut self.ungrouped).time_limit = limit;
    }
}
