//! Judges the tests of a suite.
//!
//! They run together, within the limits of one. What that run leaves open runs again in smaller
//! sets, and a limit or a crash is held only against a test that nothing ran before.

mod list;
mod results;
mod run;

use std::io::Write;

use anyhow::Result;

pub use list::tests_of;
pub use run::select;

use self::results::{Outcome, Told};
use self::run::{SuiteRun, run_tests};
use super::attempt::describe_run;
use super::blame::blame;
use super::{Attempt, Judged, Step, shell};
use crate::assignment::{Case, Harness, Test};
use crate::model::{Bytes, Cause, TimeSpan, Usage, Verdict};
use crate::sandbox::{Ending, Facts, Launcher, Run, Stderr, without_scratch_paths};
use crate::text::excerpt;
use crate::toolchain::Tools;

const NOT_REPORTED: &str = "the run ended before this test did, as after a call to exit";

/// `unit` holds tests of one suite, each after its place among the cases.
pub fn judge_tests(
    unit: &[(usize, &Case, &Test)],
    attempt: &Attempt<'_>,
    tools: &Tools<'_>,
    launcher: &mut Launcher,
) -> Result<Step> {
    let (_, first, test) = unit[0];
    let names = Vec::from_iter(unit.iter().map(|it| it.2.name.as_str()));
    let ran = run_tests((first, test), Some(&names), attempt, tools, launcher)?;
    let (facts, results) = (&ran.run.facts, &ran.results);
    let is_loading = |name: &str| {
        results
            .loading
            .as_ref()
            .is_some_and(|it| name.starts_with(it))
    };
    // An import that never ends would do the same before each test of its file.
    let is_last_word = unit.len() == 1
        || matches!(test.harness, Harness::Command { .. })
        || names.iter().all(|it| is_loading(it));
    let is_doubtful = ran.terms.deserves_rerun(facts);
    if is_last_word && is_doubtful {
        return Ok(Step::put_off());
    }
    let failure = ran.terms.failure(facts, &ran.run.stderr);
    let is_over = |verdict| failure.as_ref().is_some_and(|it| it.0 == verdict);
    let is_over_unseen = is_over(Verdict::MemoryLimit) && facts.stop.is_none() && facts.succeeded();
    let has_begun = results.tests.first().map(|it| it.name.as_str());
    let (mut step, mut rest, mut unloaded) = (Step::default(), Vec::new(), Vec::new());
    for &(index, case, test) in unit {
        let told = results.of(&test.name);
        let ended = told.filter(|it| it.outcome != Outcome::Started);
        let is_in_time = |it: &Told| it.time <= case.limits.time || !is_over(Verdict::TimeLimit);
        let judged = match (ended, &failure) {
            (Some(told), _) if is_in_time(told) && !is_over_unseen && unit.len() > 1 => {
                of_report(told, case, &ran)?
            }
            // How a framework ends after a failed test is its own affair.
            (Some(told), None | Some((Verdict::RuntimeError, _))) => of_report(told, case, &ran)?,
            _ if is_last_word => of_failure(failure.clone(), case, &ran)?,
            (None, _) if has_begun == Some(&test.name) && !is_doubtful => {
                of_failure(failure.clone(), case, &ran)?
            }
            _ if is_loading(&test.name) => {
                unloaded.push(index);
                continue;
            }
            _ if told.is_none()
                && (has_begun.is_some() && !facts.succeeded() || results.loading.is_some()) =>
            {
                rest.push(index);
                continue;
            }
            _ => {
                step.again.push(vec![index]);
                continue;
            }
        };
        step.judged.push((index, kept_secret(judged, case, test)));
    }
    // In halves, so that many tests that hang do not wait for each other.
    let half = rest.len().div_ceil(2).max(1);
    step.again.extend(rest.chunks(half).map(<[_]>::to_vec));
    step.again
        .extend(Some(unloaded).filter(|it| !it.is_empty()));
    Ok(step)
}

fn of_report(told: &Told, case: &Case, ran: &SuiteRun) -> Result<Judged> {
    let said = without_scratch_paths(told.message.trim());
    let (headline, more) = said.split_once('\n').unwrap_or((&said, ""));
    let (headline, more) = match more.starts_with("at ") && !more.contains('\n') {
        true => (format!("{headline} ({more})"), ""),
        false => (headline.to_owned(), more),
    };
    let headline = excerpt(headline.as_bytes(), 1, 400).text;
    // An exception is read as if it had ended a program.
    let mut as_program = Run {
        facts: Facts {
            ending: Ending::Exited((told.outcome == Outcome::Died).into()),
            stop: None,
            usage: Usage::default(),
            ..ran.run.facts.clone()
        },
        stderr: Stderr::default(),
    };
    write!(as_program.stderr, "\n{said}")?;
    let mut judged = match told.outcome {
        Outcome::Passed => Judged::new(Verdict::Accepted),
        Outcome::Skipped | Outcome::Started => Judged::saying(
            Verdict::WrongAnswer,
            "the test was skipped, so it has not passed",
        ),
        _ if headline.is_empty() => Judged::saying(Verdict::WrongAnswer, "the test failed"),
        Outcome::Failed => Judged::saying(Verdict::WrongAnswer, headline),
        Outcome::Died => match ran.terms.failure(&as_program.facts, &as_program.stderr) {
            Some((Verdict::MemoryLimit, message)) => Judged::saying(Verdict::MemoryLimit, message),
            _ => Judged::saying(Verdict::RuntimeError, headline),
        },
    };
    if !judged.verdict.passed() && !more.is_empty() {
        judged.detail_mut().failure = Some(excerpt(more.as_bytes(), 20, 1200));
    }
    blame(
        &mut judged,
        &as_program,
        &ran.terms.baseline.denied,
        case.is_secret(),
    )?;
    let supplied = &case.judging.program.supplied;
    let is_in_tests = (supplied.iter()).any(|it| said.contains(&format!("\nat {}:", it.name)));
    // What the tests themselves import, the student was to hand in.
    if let Some(doubt) = &mut judged.doubt
        && is_in_tests
        && said.starts_with("ModuleNotFoundError")
    {
        doubt.cause = Cause::Main;
        doubt.reason = doubt
            .reason
            .replacen("the program imports", "the tests import", 1)
            .replacen("its files", "the submission's files", 1);
    }
    judged.usage = Some(Usage {
        cpu: told.time.min(ran.run.facts.usage.cpu),
        wall: told.time,
        // What stopped the run was another test's doing.
        memory: match ran.run.facts.stop {
            Some(_) => Bytes(0),
            None => ran.run.facts.usage.memory - ran.terms.baseline.memory,
        },
    });
    Ok(judged)
}

fn of_failure(failure: Option<(Verdict, String)>, case: &Case, ran: &SuiteRun) -> Result<Judged> {
    let (verdict, message) = failure.unwrap_or((Verdict::RuntimeError, NOT_REPORTED.to_owned()));
    // The framework's own time is no part of the limit that the settings name.
    let [allowed, stated] = [ran.terms.limits.time, case.limits.time].map(TimeSpan);
    let message = message.replace(&format!("than {allowed} of"), &format!("than {stated} of"));
    let mut judged = Judged::saying(verdict, message);
    blame(
        &mut judged,
        &ran.run,
        &ran.terms.baseline.denied,
        case.is_secret(),
    )?;
    shell::blame(&mut judged, case, &ran.run.stderr)?;
    describe_run(&mut judged, &ran.run, &ran.terms);
    Ok(judged)
}

/// The staff learn which test a number stands for. A visible test whose files also hold hidden
/// ones could quote them, so its words too are for the staff alone.
fn kept_secret(mut judged: Judged, case: &Case, test: &Test) -> Judged {
    if case.hidden && !judged.verdict.passed() {
        judged.message = judged.message.map(|it| format!("{}: {it}", test.name));
    } else if test.is_secret && !judged.verdict.passed() {
        let for_staff = judged.message.take();
        (judged.detail, judged.usage) = (None, None);
        judged.detail_mut().judge_message = for_staff;
    }
    judged
}
