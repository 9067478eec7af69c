//! The verdict of one test.

use std::io::Write;

use anyhow::Result;
use model::text::excerpt;
use model::{Bytes, Cause, Usage, Verdict};
use sandbox::{Ending, Facts, HeadAndTail, Run, without_scratch_paths};

use super::results::{Outcome, TestResult, names_file};
use crate::assignment::{Case, Partial};
use crate::judge::attempt::describe_run;
use crate::judge::blame::blame;
use crate::judge::cell_errors::kind_of_error;
use crate::judge::classify::Requirements;
use crate::judge::{Judged, shell};
use crate::languages::traces::frames;

/// Of a test that has ended.
pub fn of_result(
    result: &TestResult,
    case: &Case,
    run: &Run,
    requirements: &Requirements,
) -> Result<Judged> {
    let said = without_scratch_paths(result.message.trim());
    let (headline, more) = said.split_once('\n').unwrap_or((&said, ""));
    let (headline, more) = match more.starts_with("at ") && !more.contains('\n') {
        true => (format!("{headline} ({more})"), ""),
        false => (headline.to_owned(), more),
    };
    let headline = excerpt(headline.as_bytes(), 1, 400);
    let more = if headline.cut { &said } else { more };
    let headline = headline.text;
    // An exception is read as if it had ended a program.
    let mut as_program = Run {
        facts: Facts {
            ending: Ending::Exited((result.outcome == Outcome::Died).into()),
            stop: None,
            usage: Usage::default(),
            ..run.facts.clone()
        },
        stderr: HeadAndTail::default(),
        last_words: Vec::new(),
    };
    write!(as_program.stderr, "\n{said}")?;
    let weight = result.traits.weight.unwrap_or_default();
    // A grader that gives scores says itself whether a test has passed.
    let lacks_points =
        !case.is_scored_by_grader() && result.score.is_some_and(|score| score < weight);
    let mut judged = match result.outcome {
        Outcome::Passed if lacks_points => Judged::saying(
            Verdict::WrongAnswer,
            "the test gives only part of its points",
        ),
        Outcome::Passed if !headline.is_empty() => Judged::saying(Verdict::Accepted, headline),
        Outcome::Passed => Judged::new(Verdict::Accepted),
        Outcome::Skipped => Judged::saying(
            Verdict::WrongAnswer,
            "the test was skipped, so it has not passed",
        ),
        _ if headline.is_empty() => Judged::saying(Verdict::WrongAnswer, "the test failed"),
        Outcome::Failed => Judged::saying(Verdict::WrongAnswer, headline),
        Outcome::Died => match requirements.failure(&as_program.facts, &as_program.stderr) {
            Some((Verdict::MemoryLimit, message)) => Judged::saying(Verdict::MemoryLimit, message),
            _ => Judged::saying(Verdict::RuntimeError, headline),
        },
    };
    if !judged.verdict.passed() && !more.is_empty() {
        judged.detail_mut().failure = Some(excerpt(more.as_bytes(), 120, 7000));
    }
    judged.partial = result.score.map(|score| Partial::Score {
        score,
        out_of: weight,
    });
    if !result.traits.visibility.is_visible() && !case.hidden {
        keep_for_staff(&mut judged);
    } else if !judged.verdict.passed() && !result.for_staff.trim().is_empty() {
        let for_staff = excerpt(result.for_staff.trim().as_bytes(), 40, 3000);
        judged.detail_mut().judge_message = Some(for_staff.text);
    }
    blame(
        &mut judged,
        &as_program,
        &requirements.baseline.denied,
        case.is_secret(),
    )?;
    let supplied = &case.judging.program.supplied;
    let is_in_tests = (supplied.iter()).any(|file| names_file(&said, &file.name));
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
        cpu: result.time.min(run.facts.usage.cpu),
        wall: result.time,
        // What stopped the run was another test's doing.
        memory: match run.facts.stop {
            Some(_) => Bytes(0),
            None => run.facts.usage.memory - requirements.baseline.memory,
        },
    });
    Ok(judged)
}

/// Of a test that has not ended, for the reason that `judged` gives.
pub fn of_failure(
    mut judged: Judged,
    case: &Case,
    run: &Run,
    requirements: &Requirements,
) -> Result<Judged> {
    blame(
        &mut judged,
        run,
        &requirements.baseline.denied,
        case.is_secret(),
    )?;
    shell::blame(&mut judged, case, &run.stderr)?;
    describe_run(&mut judged, run, requirements);
    Ok(judged)
}

/// A visible test whose files also hold hidden ones could quote them. So its words too are for the
/// staff alone, unless its grader has chosen them for students. Of a notebook's failure, students
/// learn the kind of error and its line.
pub fn keep_secret(judged: &mut Judged, case: &Case) {
    let Some(test) = case.test() else { return };
    if test.is_secret && !case.hidden && !(case.is_scored_by_grader() && judged.partial.is_some()) {
        // Its time could tell of a hidden test too.
        judged.usage = None;
        let said = judged.message.clone().unwrap_or_default();
        keep_for_staff(judged);
        if test.harness.cell_tests().is_some() {
            judged.message = kind_of_error(&said).map(str::to_owned);
            judged.frames = frames(&said);
        }
    }
}

fn keep_for_staff(judged: &mut Judged) {
    let detail = judged.detail.take().unwrap_or_default();
    let more = [&detail.failure, &detail.stderr].into_iter().flatten();
    let mut parts = Vec::from_iter(judged.message.take());
    parts.extend(more.map(|excerpt| excerpt.text.clone()));
    if !parts.is_empty() {
        judged.detail_mut().judge_message = Some(parts.join("\n"));
    }
}
