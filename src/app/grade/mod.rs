//! Grades a class, in three stages: [`prepare`] reads everything, [`judge`] runs the students'
//! work, and [`publish`] marks it and writes the reports.

mod attempts;
mod judge;
mod prepare;
mod publish;
#[cfg(test)]
mod tests;
mod trials;

use std::path::PathBuf;

use anyhow::Result;
use engine::assignment::{Overrides, resolve_path};
use engine::runner::Listener;
use lms::SheetOptions;

pub(super) use self::prepare::prepare;
use super::history::GradingHistory;
use super::marking::ClassOutcome;
use super::options::Options;
use super::shard::Shard;

#[derive(Clone, Debug, Default)]
pub struct GradeOptions {
    pub options: Options,
    pub class: PathBuf,
    pub sheet: Option<SheetOptions>,
    /// Whether to run everything again, whatever is stored.
    pub fresh: bool,
    /// Whether the feedback shows hidden cases. No later call keeps it.
    pub show_hidden: bool,
    pub shard: Option<Shard>,
    /// The causes and students whose reviews are settled as proposed.
    pub accepted: Vec<String>,
    /// Work to add to the class. Later calls keep it.
    pub added: Vec<PathBuf>,
    /// Whose that work is.
    pub owner: Option<String>,
    /// The students to judge again, while the others' rows stay.
    pub only: Vec<String>,
    /// Whether the reports may lose students.
    pub may_replace: bool,
}

pub fn grade(request: &GradeOptions, listener: &Listener<'_>) -> Result<ClassOutcome> {
    let (prepared, class) = prepare(request, listener)?;
    let judged = judge::judge(request, &prepared, class)?;
    publish::publish(request, prepared, judged)
}

impl GradeOptions {
    /// The last call that graded a whole class of this assignment, if any did. What `options` set
    /// wins, and their `reports` say which class is meant. `grade` itself finds the added work.
    pub fn remembered(options: &Options) -> Result<Option<Self>> {
        let given = options.overrides.clone();
        let reports = given.reports.as_deref().map(resolve_path).transpose()?;
        let history = GradingHistory::load(options.root(), reports.as_deref())?;
        let named = reports.and_then(|folder| history.for_reports(&folder));
        let Some(last) = named.or(history.default_class()).cloned() else {
            return Ok(None);
        };
        let overrides = Overrides {
            testcases: given.testcases.or(last.flags.testcases),
            expected: given.expected.or(last.flags.expected),
            reports: given.reports.or(Some(last.reports)),
            time_limit: given.time_limit.or(last.flags.time_limit),
            memory_limit: given.memory_limit.or(last.flags.memory_limit),
            output_limit: given.output_limit.or(last.flags.output_limit),
            checker: given.checker.or(last.flags.checker),
            problem: given.problem.or(last.flags.problem),
            ..given
        };
        Ok(Some(Self {
            options: Options {
                overrides,
                ..options.clone()
            },
            class: last.download,
            sheet: last.worksheet,
            ..Self::default()
        }))
    }

    /// The options under which no case is looked for in the class.
    fn options_with_class(&self) -> Options {
        self.options
            .with(|overrides| overrides.class = Some(self.class.clone()))
    }
}
