//! Runs a program on a case.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::Path;

use anyhow::{Context, anyhow};

use super::cannot_start::failure_to_start;
use super::classify::Terms;
use super::output::{Output, lines_digest};
use super::{Bench, Judge, Judged};
use crate::assignment::Case;
use crate::model::{Bytes, Excerpt, Obstacle, Usage, Verdict};
use crate::sandbox::{
    Bounds, Job, Run, Stderr, Stop, open_left_file, sealed_input, without_scratch_paths,
};
use crate::text::{Source, excerpt, excerpt_of};
use crate::toolchain::{Plan, Program};

/// With less room than this, a program's failure may be the disk's.
const LEAST_FREE_SPACE: Bytes = Bytes::mib(1);

/// How a run shares the machine with other work.
pub trait Sharing {
    /// While the program only waits, its core is free for other work.
    fn need_core(&self, needed: bool);
    /// Returns once nothing else is computing, which stays so until this case ends.
    fn run_alone(&self);
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Checking {
    Output,
    /// For a reference solution, whose output is right by definition.
    RunOnly,
}

pub struct Attempt<'a> {
    pub program: &'a Program,
    pub case: &'a Case,
    pub checking: Checking,
    pub sharing: &'a dyn Sharing,
    /// Gets the output, with the verdict.
    pub on_output: &'a dyn Fn(&dyn Source, Verdict) -> anyhow::Result<()>,
}

impl Judge<'_> {
    pub fn judge(&self, attempt: &Attempt<'_>, bench: &mut Bench<'_>) -> Result<Judged, Obstacle> {
        let case = attempt.case;
        let baseline =
            self.builder
                .baseline(attempt.program, case.limits.memory, bench.launcher()?)?;
        let terms = Terms {
            limits: case.limits,
            baseline,
            exit_status: case.exit_status,
        };
        let once = |alone: bool, bench: &mut Bench<'_>| match &case.judging.interactor {
            Some(interactor) => self.judge_dialogue(attempt, interactor, &terms, alone, bench),
            None => self.judge_batch(attempt, &terms, alone, bench),
        };
        if let Some(judged) = once(false, bench)? {
            return Ok(judged);
        }
        attempt.sharing.run_alone();
        Ok(once(true, bench)?.context("a rerun gave no verdict")?)
    }

    /// None if the case must be rerun alone.
    fn judge_batch(
        &self,
        attempt: &Attempt<'_>,
        terms: &Terms,
        alone: bool,
        bench: &mut Bench<'_>,
    ) -> Result<Option<Judged>, Obstacle> {
        let case = attempt.case;
        let launcher = bench.launcher()?;
        let job = prepare(
            attempt.program,
            case,
            launcher.folder(),
            terms.bounds(alone),
        )?;
        let expected = case
            .expected
            .as_ref()
            .map(|expected| expected as &dyn Source);
        let mut output = Output::new(expected, self.sandbox.scratch())?;
        let stdin = sealed_input(&mut case.input.open()?)?;
        let mut run = launcher.run_noting_wait(&job, stdin, &mut output, &|needed| {
            attempt.sharing.need_core(needed)
        })?;
        let written = case
            .judging
            .output_file
            .as_deref()
            .and_then(|name| open_left_file(&job.folder, name));
        if let Some(file) = written.filter(|file| file.metadata().is_ok_and(|file| file.len() > 0))
        {
            output = Output::new(expected, self.sandbox.scratch())?;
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
            return Err(Obstacle::Review(reason));
        }
        if !alone && terms.deserves_rerun(&run.facts) {
            return Ok(None);
        }

        let failure = terms.failure(&run.facts, &run.stderr);
        let finished = failure.is_none();
        let mut judged = match failure {
            Some((verdict, message)) => Judged::saying(verdict, message),
            None if attempt.checking == Checking::RunOnly => Judged::new(Verdict::Accepted),
            None => {
                let equals_expected = output.equals_expected()?;
                self.check(case, &output, equals_expected, bench)?
            }
        };
        if !judged.verdict.passed() {
            if is_disk_full {
                return Err(anyhow!(
                    "the disk of {} is full; free some space or set TMPDIR",
                    self.sandbox.scratch().display()
                )
                .into());
            }
            describe_output(&mut judged, &output)?;
        }
        if finished && case.handed_in_points.is_some() {
            judged.lines_digest = Some(lines_digest(&output)?);
        }
        describe_run(&mut judged, &run, terms);
        (attempt.on_output)(&output, judged.verdict)?;
        Ok(Some(judged))
    }

    /// A sanitizer's account of a crash on `case`. It never changes a verdict.
    pub fn explain_crash(
        &self,
        plan: &Plan,
        case: &Case,
        bench: &mut Bench<'_>,
    ) -> anyhow::Result<Option<String>> {
        let launcher = bench.launcher()?;
        let sanitized = case
            .judging
            .interactor
            .is_none()
            .then(|| self.builder.sanitized(plan, launcher));
        let Some(program) = sanitized.flatten() else {
            return Ok(None);
        };
        let mut limits = case.limits;
        limits.time *= 5;
        let terms = Terms {
            limits,
            baseline: limits.memory + limits.memory + Bytes::mib(512),
            exit_status: 0,
        };
        let mut job = prepare(&program, case, launcher.folder(), terms.bounds(true))?;
        Plan::prepare_sanitized_run(&mut job);
        let run = launcher.run(
            &job,
            sealed_input(&mut case.input.open()?)?,
            &mut io::sink(),
        )?;
        let explanation = plan.explain_crash(&job.folder, &run.stderr);
        launcher.empty_folder()?;
        Ok(explanation)
    }
}

/// Lays out the working folder, and returns the job to run in it.
pub(super) fn prepare(
    program: &Program,
    case: &Case,
    folder: &Path,
    bounds: Bounds,
) -> anyhow::Result<Job> {
    let mut job = program.job(folder, bounds);
    job.argv.extend(case.args.iter().map(Into::into));
    let judging = &case.judging;
    let input_file = judging
        .input_file
        .as_deref()
        .filter(|_| judging.interactor.is_none());
    let reserved: Vec<&str> = input_file
        .into_iter()
        .chain(judging.output_file.as_deref())
        .collect();
    // What the grader lays out is not charged to the program.
    let mut placed = program
        .place_data_files(folder, &reserved)
        .context("cannot copy the program's data files")?;
    for (name, source) in &case.files {
        let copy = folder.join(name);
        let size = copy
            .parent()
            .map_or(Ok(()), fs::create_dir_all)
            .and_then(|()| io::copy(&mut File::open(source)?, &mut File::create(&copy)?));
        placed.push(
            size.with_context(|| {
                format!("cannot copy {} to the working folder", source.display())
            })?,
        );
    }
    if let Some(name) = input_file {
        placed.push(place(&case.input, &folder.join(name))?);
    }
    job.bounds.disk = job.bounds.disk + Bytes(placed.iter().sum());
    job.bounds.files = job.bounds.files.saturating_add(2 * placed.len() as u32);
    Ok(job)
}

/// Writes a copy, and returns its size.
pub(super) fn place(source: &dyn Source, path: &Path) -> anyhow::Result<u64> {
    let copied = source
        .open()
        .and_then(|mut content| io::copy(&mut content, &mut File::create(path)?));
    copied.with_context(|| format!("cannot write {}", path.display()))
}

fn is_full(folder: &Path) -> bool {
    rustix::fs::statvfs(folder).is_ok_and(|disk| {
        disk.f_blocks > 0 && Bytes(disk.f_bavail.saturating_mul(disk.f_frsize)) < LEAST_FREE_SPACE
    })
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

pub(super) fn describe_run(judged: &mut Judged, run: &Run, terms: &Terms) {
    judged.usage = Some(Usage {
        memory: run.facts.usage.memory - terms.baseline,
        ..run.facts.usage
    });
    if !judged.verdict.passed() && !run.stderr.head.is_empty() {
        judged.detail_mut().stderr = Some(both_ends(&run.stderr));
    }
}

/// Java says why it died in its first line, and Python in its last.
fn both_ends(stderr: &Stderr) -> Excerpt {
    let whole = excerpt(&stderr.head, 14, 900);
    let mut shown = if whole.cut {
        let start = excerpt(&stderr.head, 7, 450);
        let tail = &stderr.tail[stderr.tail.len().saturating_sub(450)..];
        let from = memchr::memrchr_iter(b'\n', tail)
            .take(7)
            .skip(1)
            .last()
            .map_or(0, |line_end| line_end + 1);
        Excerpt {
            text: format!(
                "{}\n…\n{}",
                start.text.trim_end(),
                excerpt(&tail[from..], 8, 450).text
            ),
            cut: false,
        }
    } else {
        whole
    };
    shown.text = without_scratch_paths(&shown.text);
    shown
}
