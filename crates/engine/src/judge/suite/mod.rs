//! Judges the tests of a suite.

mod build_log;
mod command;
mod events;
mod failed_test;
mod formats;
mod framework;
mod interruption;
mod libraries;
mod list;
mod printed;
mod result_files;
mod results;
mod run;
mod scores;
mod shared_build;
mod verdict;

use anyhow::{Context, Result};
pub use framework::PASSES_ALONE;
pub use list::tests_of;
pub use run::LogFile;
use sandbox::Launcher;

use self::run::TestRunner;
use super::{Attempt, Judge, Judged};
use crate::assignment::{Case, Harness};

/// A test that needs a verdict.
pub struct DueTest<'a> {
    case: &'a Case,
    /// What its framework calls it.
    name: &'a str,
}

/// `cases` are tests of one suite, and the verdicts come in their order. None if the run must be
/// repeated with no other work beside it.
pub fn judge_tests(
    cases: &[&Case],
    attempt: &Attempt<'_>,
    judge: &Judge<'_>,
    launcher: &mut Launcher,
) -> Result<Option<Vec<Judged>>> {
    let mut tests = Vec::new();
    for &case in cases {
        let name = &case.test().context("a case is no test")?.name;
        tests.push(DueTest { case, name });
    }
    let slowest = cases.iter().max_by_key(|case| case.limits.time);
    let (case, tools) = (*slowest.context("a unit is empty")?, judge.tools);
    let suite = judge
        .assignment
        .suite_of(case)
        .context("a case is in no suite")?;
    let mut verdicts = match &case.test().context("a case is no test")?.harness {
        &Harness::Framework(framework) => {
            let runner = TestRunner {
                case,
                framework,
                attempt,
                tools,
                time_limits: tests
                    .iter()
                    .map(|test| (test.name, test.case.limits.time))
                    .collect(),
                catches_exits: false,
                skipped_cells: Vec::new(),
            };
            framework::judge(&tests, suite, runner, launcher)?
        }
        Harness::Command { results, .. } => {
            command::judge(&tests, case, suite, results, attempt, judge, launcher)?
        }
    };
    for (judged, case) in verdicts.iter_mut().flatten().zip(cases) {
        verdict::keep_secret(judged, case);
    }
    Ok(verdicts)
}
