//! Judges the tests of a framework.
//!
//! The suite runs whole and in order. Where a test, an import or a setup breaks a limit or ends the
//! process, the suite starts again from its beginning without that. A test's first result stands.
//! The same goes for a notebook's cell, which costs only the tests that need what it would have done.

use std::collections::HashSet;

use anyhow::Result;
use model::text::excerpt;
use model::{Cause, ReviewCondition, Verdict};
use sandbox::Launcher;

use super::events::Kind;
use super::interruption::{Completion, Interruption};
use super::results::Outcome;
use super::run::{MAX_SKIPPED_CELLS, SuiteRun, TestRunner};
use super::{DueTest, failed_test, verdict};
use crate::assignment::Suite;
use crate::judge::Judged;
use crate::judge::cell_errors::CellErrors;

/// Each start costs time for every test of the suite, so code that exits in all of them would
/// otherwise take quadratic time.
const STARTS_BEFORE_CATCHING_EXITS: usize = 8;
/// One example is enough, and a stub fails every test.
const MAX_TESTS_TRIED_ALONE: usize = 10;
const CUT_SHORT: &str = "so many cells break a limit that the rest of the notebook was left out";
const NOT_REPORTED: &str = "the framework did not run this test";
const OTHER_TESTS: &str = "the framework finds other tests than with the reference solution";
pub const PASSES_ALONE: &str = "; it passes without the tests before it, so they leave something behind in the code, such as a static field or a global variable";

/// In the order of `tests`. None if the run must be repeated with no other work beside it.
pub fn judge(
    tests: &[DueTest<'_>],
    suite: &Suite,
    mut runner: TestRunner<'_>,
    launcher: &mut Launcher,
) -> Result<Option<Vec<Judged>>> {
    let mut verdicts: Vec<Option<Judged>> = vec![None; tests.len()];
    let mut names: Vec<&str> = suite.tests_to_run().iter().map(String::as_str).collect();
    let mut starts = 0;
    let mut tampering = None;
    let mut cell_errors = CellErrors::default();
    // The tests that failed after others had run.
    let mut followers = Vec::new();
    while verdicts.iter().any(Option::is_none) {
        starts += 1;
        runner.catches_exits = starts > STARTS_BEFORE_CATCHING_EXITS;
        let ran = runner.run(Some(&names), launcher)?;
        let interruption = match runner.completion_of(&ran, launcher)? {
            Completion::Whole => None,
            Completion::Interrupted(interruption) => Some(interruption),
            Completion::Disturbed => return Ok(None),
        };
        if let Some(interruption) = &interruption {
            tracing::debug!(
                starts,
                "the suite was interrupted: {}",
                interruption.message
            );
        }
        let events = interruption
            .as_ref()
            .map_or(ran.log.events.len(), |stop| stop.events);
        let results = ran.log.results(events);
        let mut ended = ended_by(interruption.as_ref(), &ran, &names);
        if let Some(interruption) = &interruption
            && let Some(last) = ran.log.events[..events].last()
            && last.kind == Kind::Cell
            && runner.skipped_cells.len() <= MAX_SKIPPED_CELLS
        {
            let message = format!("left out, as it {}", what_stopped(interruption));
            cell_errors.add(&last.name, 1, message);
            runner.skipped_cells.push(last.name.clone());
            ended.clear();
        }
        cell_errors.read(&ran.run.stderr, suite.is_secret);
        for (place, test) in tests.iter().enumerate() {
            if verdicts[place].is_some() {
                continue;
            }
            if let Some(result) = results.of(test.name, suite.count_of(test.name)) {
                let mut judged =
                    verdict::of_result(result, test.case, &ran.run, &ran.requirements)?;
                failed_test::explain_result(&mut judged, test, result, &ran, &runner, launcher)?;
                let is_first = (results.tests.first()).is_none_or(|first| first.name == test.name);
                if result.outcome >= Outcome::Failed && result.name == test.name && !is_first {
                    followers.push(place);
                }
                verdicts[place] = Some(judged);
            } else if ended.contains(test.name) {
                let mut judged = unreported(test, suite, interruption.as_ref(), &ran, &runner)?;
                // A run that went on to other tests has only their stack.
                if interruption.is_some() && events == ran.log.events.len() {
                    failed_test::explain_interruption(&mut judged, test, &ran, &runner, launcher)?;
                }
                verdicts[place] = Some(judged);
            }
        }
        names.retain(|name| !ended.contains(name));
        tampering = tampering.or(ran.log.tampering);
    }
    let mut verdicts: Vec<Judged> = verdicts.into_iter().flatten().collect();
    for judged in &mut verdicts {
        // The cells that were left out untried might have earned these points.
        if runner.skipped_cells.len() > MAX_SKIPPED_CELLS && !judged.verdict.passed() {
            judged.doubt = Some(Cause::Results.doubt(ReviewCondition::UnlessAllPass, CUT_SHORT));
        }
        cell_errors.add_to(judged);
    }
    // A notebook's tests are meant to share their state.
    let is_notebook = runner.framework.cell_tests.is_some();
    if runner.attempt.may_rerun && !suite.is_secret && !is_notebook {
        followers.truncate(MAX_TESTS_TRIED_ALONE);
        explain_leftover_state(&followers, tests, &mut verdicts, &runner, launcher)?;
    }
    if let Some(tampering) = tampering {
        add_doubt_about_tampering(&tampering, suite, &mut verdicts);
    }
    Ok(Some(verdicts))
}

/// Follows "it".
fn what_stopped(interruption: &Interruption) -> &str {
    match interruption.verdict {
        Verdict::TimeLimit => "takes longer than `time_limit` allows",
        Verdict::MemoryLimit => "needs more than `memory_limit` allows",
        Verdict::OutputLimit => "writes too much",
        _ => "ends the interpreter",
    }
}

fn add_doubt_about_tampering(tampering: &str, suite: &Suite, verdicts: &mut [Judged]) {
    let what = excerpt(tampering.as_bytes(), 1, 200).text;
    for judged in verdicts {
        // The code can choose these words, so they could quote a hidden test.
        let reason = if suite.is_secret {
            judged.staff_notes.push(what.clone());
            Cause::Tampering.meaning().to_owned()
        } else {
            format!("the code {what}")
        };
        judged.doubt = Some(Cause::Tampering.doubt(ReviewCondition::Always, reason));
    }
}

/// Those of `names` that get no further start.
fn ended_by<'a>(
    interruption: Option<&Interruption>,
    ran: &SuiteRun,
    names: &[&'a str],
) -> HashSet<&'a str> {
    let last = interruption.and_then(|stop| ran.log.events[..stop.events].last());
    let mut ended: HashSet<&str> = names.iter().copied().collect();
    if let Some(last) = last.filter(|last| last.kind != Kind::Done)
        && names.iter().any(|name| last.concerns(name))
    {
        ended.retain(|name| last.concerns(name));
    }
    ended
}

fn unreported(
    test: &DueTest<'_>,
    suite: &Suite,
    interruption: Option<&Interruption>,
    ran: &SuiteRun,
    runner: &TestRunner<'_>,
) -> Result<Judged> {
    let judged = match interruption {
        Some(interruption) => Judged::saying(interruption.verdict, &interruption.message),
        None if runner.attempt.program.is_partial() => {
            return Ok(Judged::new(Verdict::CompileError));
        }
        None => Judged {
            doubt: (suite.of_reference.as_ref())
                .map(|_| Cause::Results.doubt(ReviewCondition::Always, OTHER_TESTS)),
            ..Judged::saying(Verdict::RuntimeError, NOT_REPORTED)
        },
    };
    verdict::of_failure(judged, test.case, &ran.run, &ran.requirements)
}

/// Runs tests that failed after others once more, by themselves. That changes no verdict.
fn explain_leftover_state(
    followers: &[usize],
    tests: &[DueTest<'_>],
    verdicts: &mut [Judged],
    runner: &TestRunner<'_>,
    launcher: &mut Launcher,
) -> Result<()> {
    if followers.is_empty() {
        return Ok(());
    }
    let names: Vec<&str> = followers.iter().map(|&place| tests[place].name).collect();
    let log = runner.run(Some(&names), launcher)?.log;
    let results = log.results(log.events.len());
    for &place in followers {
        let alone = results.of(tests[place].name, 1);
        if alone.is_some_and(|result| result.outcome == Outcome::Passed) {
            let message = verdicts[place].message.get_or_insert_default();
            *message = format!("{message}{PASSES_ALONE}");
        }
    }
    Ok(())
}
