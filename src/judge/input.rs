//! Judges a program on an input.

use std::io::{self, Read};

use anyhow::anyhow;

use super::attempt::{Attempt, Checking, describe_run};
use super::cannot_start::failure_to_start;
use super::classify::Terms;
use super::folder::prepare;
use super::output::{Output, lines_digest};
use super::{Judged, Staff};
use crate::assignment::Case;
use crate::model::Cause;
use crate::model::{Bytes, Obstacle, Verdict};
use crate::sandbox::{Bench, Stop, is_full, open_left_file, sealed_input};
use crate::text::{Source, excerpt_of};

/// None if the case must be rerun alone.
pub fn judge_input(
    case: &Case,
    attempt: &Attempt<'_>,
    terms: &Terms,
    staff: &Staff<'_>,
    bench: &mut Bench<'_>,
) -> Result<Option<Judged>, Obstacle> {
    let launcher = bench.launcher()?;
    let job = prepare(attempt.program, case, launcher.folder(), terms.bounds())?;
    let expected = case
        .expected
        .as_ref()
        .map(|expected| expected as &dyn Source);
    let mut output = Output::new(expected, staff.sandbox.scratch())?;
    let stdin = sealed_input(&mut case.input.open()?)?;
    let mut run = launcher.run_noting_wait(&job, stdin, &mut output, &|needed| {
        attempt.sharing.need_core(needed)
    })?;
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
    let is_disk_full = run.facts.left_files && is_full(&job.folder);
    if run.facts.left_files {
        launcher.empty_folder()?;
    }
    if let Some(reason) = failure_to_start(&run, case.hidden) {
        return Err(Obstacle::Review(Cause::NotInstalled, reason));
    }
    if terms.deserves_rerun(&run.facts) {
        return Ok(None);
    }

    let failure = terms.failure(&run.facts, &run.stderr);
    let finished = failure.is_none();
    let mut judged = match failure {
        Some((verdict, message)) => Judged::saying(verdict, message),
        None if attempt.checking == Checking::RunOnly => Judged::new(Verdict::Accepted),
        None => {
            let equals_expected = output.equals_expected()?;
            staff.check(case, &output, equals_expected, bench)?
        }
    };
    if !judged.verdict.passed() {
        if is_disk_full {
            return Err(anyhow!(
                "the disk of {} is full; free some space or set TMPDIR",
                staff.sandbox.scratch().display()
            )
            .into());
        }
        describe_output(&mut judged, &output)?;
    }
    if finished && case.handed_in_points.is_some() {
        judged.lines_digest = Some(lines_digest(&output)?);
    }
    describe_run(&mut judged, &run, terms);
    (attempt.on_output)(case, &output, judged.verdict)?;
    Ok(Some(judged))
}

fn describe_output(judged: &mut Judged, output: &dyn Source) -> io::Result<()> {
    let is_wrong = judged.verdict == Verdict::WrongAnswer;
    let detail = judged.detail_mut();
    if detail.diff.is_none() {
        detail.output = Some(excerpt_of(output, 12, 600)?).filter(|output| !output.text.is_empty());
    }
    if is_wrong {
        let digest = blake3::Hasher::new()
            .update_reader(output.open()?)?
            .finalize();
        detail.output_digest = Some(digest.to_hex()[..16].to_owned());
    }
    Ok(())
}
