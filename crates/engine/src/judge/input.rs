//! Judges a program on an input.

use std::io::{self, Read};

use anyhow::Result;
use model::log::OrLog;
use model::text::Source;
use model::{Bytes, Verdict};
use sandbox::{Ending, HeadAndTail, Launcher, Run, Stop, Worker, open_left_file};

use super::attempt::{Attempt, Checking, both_ends, describe_run};
use super::blame::blame;
use super::cell_errors::CellErrors;
use super::classify::Requirements;
use super::fallback::differ_only_in_letters;
use super::output::{Output, lines_digest};
use super::rerun::Rerun;
use super::shared_input::Input;
use super::{Judged, Staff, extra_outputs, failure_line, printed_score, prompts, shell};
use crate::assignment::{Case, Checker, Task};

/// What a program has done on an input.
struct FinishedRun<'a> {
    run: Run,
    output: Output<'a>,
    /// See [`extra_outputs::collect`].
    extra_outputs: Vec<Option<Vec<u8>>>,
}

/// None if the case must be rerun alone.
pub fn judge_input(
    case: &Case,
    attempt: &Attempt<'_>,
    requirements: &Requirements,
    staff: &Staff<'_>,
    worker: &mut Worker<'_>,
) -> Result<Option<Judged>> {
    if let Task::Check(line) = &case.task
        && line.contains("{sources}")
        && attempt.program.lacks_sources()
    {
        let message = "there is no source file to check";
        return Ok(Some(Judged::saying(Verdict::WrongAnswer, message)));
    }
    let input = staff.inputs.share(&case.input);
    let mut finished = run_on(
        &input,
        case,
        attempt,
        requirements,
        staff,
        worker.launcher()?,
    )?;
    let requirements = &Requirements {
        has_failed_unseen: shell::expose_ending(&case.task, &mut finished.run.facts),
        ..requirements.clone()
    };
    if requirements.deserves_rerun(&finished.run.facts) {
        return Ok(None);
    }

    let rerun = Rerun {
        case,
        attempt,
        requirements,
        staff,
    };
    let failure = failure_of(&finished.run, case, requirements);
    let has_ended_well = failure.is_none();
    let mut judged = match (failure, &case.judging.checker) {
        (failure, Checker::Score(pattern)) => {
            let FinishedRun { run, output, .. } = &finished;
            printed_score::judge(pattern, case, attempt.program, run, output, failure)?
        }
        (Some((verdict, message)), _) => Judged::saying(verdict, message),
        (None, _) if attempt.checking == Checking::RunOnly => Judged::new(Verdict::Accepted),
        (None, _) => check_outputs(&mut finished, &rerun, worker)?,
    };
    let FinishedRun { run, output, .. } = &finished;
    shell::doubt_unseen_crash(&mut judged, &case.task, run);
    shell::blame(&mut judged, case, &run.stderr)?;
    blame(&mut judged, run, &requirements.baseline.denied, case.hidden)?;

    if !judged.verdict.passed() {
        let recovered = recover_output(&input, run, judged.verdict, &rerun, worker)?;
        describe_output(&mut judged, output, recovered)?;
    }
    if judged.verdict == Verdict::WrongAnswer
        && let Some(expected) = &case.expected
    {
        judged.differs_only_in_letters = differ_only_in_letters(output, expected)?;
    }
    if has_ended_well && case.handed_in_points.is_some() {
        judged.lines_digest = Some(lines_digest(output)?);
    }
    describe_run(&mut judged, run, requirements);
    failure_line::try_of_run(&mut judged, run, attempt, staff.tools, worker);
    if shell::line_of(&case.task).is_none() {
        failure_line::of_exit(&mut judged, run, attempt);
    }
    let mut cell_errors = CellErrors::default();
    cell_errors.read(&run.stderr, case.hidden);
    cell_errors.add_to(&mut judged);
    (attempt.on_output)(case, output, judged.verdict)?;
    Ok(Some(judged))
}

fn run_on<'a>(
    input: &Input<'_>,
    case: &'a Case,
    attempt: &Attempt<'_>,
    requirements: &Requirements,
    staff: &'a Staff<'_>,
    launcher: &mut Launcher,
) -> Result<FinishedRun<'a>> {
    let planner = &staff.tools.planner;
    let folder = launcher.folder();
    let mut job = attempt.prepare(case, folder, requirements.bounds(), planner)?;
    job.early_cpu_limit = attempt.ends_early.then_some(case.limits.time);
    let expected = case.expected.as_ref().map(|file| file as &dyn Source);
    let mut output = Output::new(expected, staff.sandbox.scratch())?;
    let mut run =
        launcher.run_reporting_idle(&job, input.open()?, &mut output, attempt.need_core)?;

    // An output file that has any content takes the place of the standard output.
    if let Some(name) = &case.judging.output_file
        && let Some(file) = open_left_file(&job.folder, name)
        && file.metadata().is_ok_and(|metadata| metadata.len() > 0)
    {
        let limit = case.limits.output;
        output = Output::new(expected, staff.sandbox.scratch())?;
        let size = io::copy(&mut file.take(limit.0.saturating_add(1)), &mut output)?;
        if Bytes(size) > limit {
            run.facts.stop = Some(Stop::Stdout);
        }
    }
    let extra_outputs = extra_outputs::collect(case, &job.folder, &run.stderr)?;
    if run.facts.left_files {
        launcher.empty_folder()?;
    }
    Ok(FinishedRun {
        run,
        output,
        extra_outputs,
    })
}

/// A check that exits with a failing status has found a fault, and has not crashed.
fn failure_of(run: &Run, case: &Case, requirements: &Requirements) -> Option<(Verdict, String)> {
    let prints_score = matches!(case.judging.checker, Checker::Score(_));
    match (&case.task, run.facts.ending, run.facts.stop) {
        (Task::Check(_), Ending::Exited(1..), None) if prints_score => None,
        (Task::Check(_), ending @ Ending::Exited(1..), None) => {
            Some((Verdict::WrongAnswer, format!("the check {ending}")))
        }
        _ => requirements.failure(&run.facts, &run.stderr),
    }
}

fn check_outputs(
    finished: &mut FinishedRun<'_>,
    rerun: &Rerun<'_>,
    worker: &mut Worker<'_>,
) -> Result<Judged> {
    let Rerun { case, staff, .. } = *rerun;
    let equals_expected = finished.output.equals_expected()?;
    let mut judged = staff.check(case, &finished.output, equals_expected, worker)?;
    if !equals_expected {
        judged = prompts::reconsider(judged, &finished.output, rerun, worker)?;
    }
    if judged.verdict.passed()
        && let Some(failure) = extra_outputs::check(case, &finished.extra_outputs)?
    {
        return Ok(failure);
    }
    Ok(judged)
}

/// What a program that was cut off still had in its buffer. That is a courtesy, and its failure
/// changes nothing.
fn recover_output(
    input: &Input<'_>,
    run: &Run,
    verdict: Verdict,
    rerun: &Rerun<'_>,
    worker: &mut Worker<'_>,
) -> Result<HeadAndTail> {
    let was_cut_off = run.facts.stop.is_some() || matches!(run.facts.ending, Ending::Signalled(_));
    let mut recovered = HeadAndTail::default();
    if was_cut_off && rerun.attempt.may_rerun && verdict != Verdict::OutputLimit {
        let launcher = worker.launcher()?;
        let again = rerun.on_terminal(&run.facts, input.open()?, &mut recovered, launcher);
        if again.or_log("recover the buffered output").is_none() {
            worker.reset();
        }
    }
    Ok(recovered)
}

/// `recovered` is what it prints to a terminal, where a buffer holds no more than a line.
fn describe_output(
    judged: &mut Judged,
    output: &dyn Source,
    recovered: HeadAndTail,
) -> io::Result<()> {
    let is_wrong = judged.verdict == Verdict::WrongAnswer;
    let detail = judged.detail_mut();
    if detail.diff.is_none() {
        let mut ends = HeadAndTail::default();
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
