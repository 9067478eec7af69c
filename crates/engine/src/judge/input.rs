//! Judges a program on an input.

use std::io::{self, Read};

use anyhow::Result;
use model::text::Source;
use model::{Bytes, Verdict};
use sandbox::{Ending, Stderr, Stop, Worker, open_left_file};

use super::attempt::{Attempt, Checking, both_ends, describe_run};
use super::blame::blame;
use super::classify::Terms;
use super::fallback::differ_only_in_letters;
use super::folder::prepare;
use super::output::{Output, lines_digest};
use super::rerun::Rerun;
use super::{Judged, Staff, demands, prompts, shell};
use crate::assignment::{Case, Task};

/// None if the case must be rerun alone.
pub fn judge_input(
    case: &Case,
    attempt: &Attempt<'_>,
    terms: &Terms,
    staff: &Staff<'_>,
    worker: &mut Worker<'_>,
) -> Result<Option<Judged>> {
    if matches!(&case.task, Task::Check(line) if line.contains("{sources}") && attempt.program.lacks_sources())
    {
        return Ok(Some(Judged::saying(
            Verdict::WrongAnswer,
            "there is no source file to check",
        )));
    }
    let launcher = worker.launcher()?;
    let mut job = prepare(
        attempt.program,
        case,
        launcher.folder(),
        terms.bounds(),
        &staff.tools.planner,
    )?;
    job.early_cpu_limit = attempt.ends_early.then_some(case.limits.time);
    let expected = case
        .expected
        .as_ref()
        .map(|expected| expected as &dyn Source);
    let mut output = Output::new(expected, staff.sandbox.scratch())?;
    let input = staff.inputs.share(&case.input);
    let mut run =
        launcher.run_reporting_idle(&job, input.open()?, &mut output, attempt.need_core)?;
    let written = case
        .judging
        .output_file
        .as_deref()
        .and_then(|name| open_left_file(&job.folder, name));
    if let Some(file) = written.filter(|file| file.metadata().is_ok_and(|file| file.len() > 0)) {
        output = Output::new(expected, staff.sandbox.scratch())?;
        if Bytes(io::copy(
            &mut file.take(case.limits.output.0.saturating_add(1)),
            &mut output,
        )?) > case.limits.output
        {
            run.facts.stop = Some(Stop::Stdout);
        }
    }
    let left = demands::collect(case, &job.folder, &run.stderr)?;
    let terms = &Terms {
        has_failed_unseen: shell::expose_ending(&case.task, &mut run.facts),
        ..terms.clone()
    };
    if run.facts.left_files {
        launcher.empty_folder()?;
    }
    if terms.deserves_rerun(&run.facts) {
        return Ok(None);
    }

    let mut failure = terms.failure(&run.facts, &run.stderr);
    if let (Task::Check(_), Ending::Exited(1..), None) =
        (&case.task, run.facts.ending, run.facts.stop)
    {
        failure = Some((
            Verdict::WrongAnswer,
            format!("the check {}", run.facts.ending),
        ));
    }
    let rerun = Rerun {
        case,
        attempt,
        terms,
        staff,
    };
    let finished = failure.is_none();
    let mut judged = match failure {
        Some((verdict, message)) => Judged::saying(verdict, message),
        None if attempt.checking == Checking::RunOnly => Judged::new(Verdict::Accepted),
        None => {
            let equals_expected = output.equals_expected()?;
            let mut judged = staff.check(case, &output, equals_expected, worker)?;
            if !equals_expected {
                judged = prompts::reconsider(judged, &output, &rerun, worker)?;
            }
            match judged.verdict.passed() {
                true => demands::check(case, &left)?.unwrap_or(judged),
                false => judged,
            }
        }
    };
    shell::doubt_unseen_crash(&mut judged, &case.task, &run);
    shell::blame(&mut judged, case, &run.stderr)?;
    blame(&mut judged, &run, &terms.baseline.denied, case.hidden)?;
    if !judged.verdict.passed() {
        let was_cut_off =
            run.facts.stop.is_some() || matches!(run.facts.ending, Ending::Signalled(_));
        let mut recovered = Stderr::default();
        if was_cut_off && attempt.recovers_output && judged.verdict != Verdict::OutputLimit {
            // It is a courtesy, and its failure changes nothing.
            let again = rerun.on_terminal(
                &run.facts,
                input.open()?,
                &mut recovered,
                worker.launcher()?,
            );
            if again.is_err() {
                worker.reset();
            }
        }
        describe_output(&mut judged, &output, recovered)?;
        if let Some(expected) = expected.filter(|_| judged.verdict == Verdict::WrongAnswer) {
            judged.differs_only_in_letters = differ_only_in_letters(&output, expected)?;
        }
    }
    if finished && case.handed_in_points.is_some() {
        judged.lines_digest = Some(lines_digest(&output)?);
    }
    describe_run(&mut judged, &run, terms);
    (attempt.on_output)(case, &output, judged.verdict)?;
    Ok(Some(judged))
}

/// `recovered` is what it prints to a terminal, where a buffer holds no more than a line.
fn describe_output(judged: &mut Judged, output: &dyn Source, recovered: Stderr) -> io::Result<()> {
    let is_wrong = judged.verdict == Verdict::WrongAnswer;
    let detail = judged.detail_mut();
    if detail.diff.is_none() {
        let mut ends = Stderr::default();
        io::copy(&mut output.open()?, &mut ends)?;
        if recovered.size > ends.size && recovered.head.starts_with(&ends.head) {
            ends = recovered;
        }
        detail.output = Some(both_ends(&ends)).filter(|output| !output.text.is_empty());
    }
    if is_wrong {
        let digest = output.digest_as_read()?;
        detail.output_digest = Some(digest.to_hex()[..16].to_owned());
    }
    Ok(())
}
