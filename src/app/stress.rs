//! Finds a small input on which a submission fails.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::{Result, bail};

use super::options::Options;
use super::publish::{RunFormats, RunOutcome};
use super::run::RunOptions;
use super::source_of_cases::{Series, SourceOfCases};
use super::workspace::{Workspace, submission_at};
use crate::assignment::{Case, Checker, Needs, STRESS_FOLDER};
use crate::judge::Attempt;
use crate::model::{ReportKind, Verdict};
use crate::report::{OutputFolder, Sources, Stale};
use crate::runner::{Batch, Listener, Stage, Submission, execute, finish};
use crate::sandbox::Bench;
use crate::text::shown;
use crate::toolchain::{Builds, Program};

const LONGEST_SHRINKING: Duration = Duration::from_secs(20);

pub enum Stressed {
    Passed,
    /// With the compiler's errors.
    DidNotCompile(String),
    Failed(Counterexample, Box<RunOutcome>),
}

pub struct Counterexample {
    pub seed: u64,
    pub size: u32,
    pub input: Vec<u8>,
    pub was_shrunk: bool,
    pub path: PathBuf,
}

struct Trial<'a> {
    batch: Batch<'a>,
    source: SourceOfCases<'a>,
    program: Program,
    bench: Bench<'a>,
}

pub fn stress(
    options: &Options,
    path: &Path,
    series: Series,
    listener: &Listener<'_>,
) -> Result<Stressed> {
    let workspace = Workspace::new(options, options.load(Needs::Nothing)?, &[path], listener)?;
    let usual = workspace.assignment.root.join(STRESS_FOLDER);
    let folder = options.overrides.reports.as_ref().unwrap_or(&usual);
    workspace.with_batch(Builds::default(), |batch| {
        let (submission, mut bench) = (
            submission_at(Some(path), batch.judge)?,
            Bench::new(&workspace.sandbox),
        );
        let source = SourceOfCases::new(batch.judge, None, &mut bench)?;
        let program = match submission.program_for(
            source.case(b"", None)?,
            batch.judge,
            bench.launcher()?,
        )? {
            Ok(program) => program,
            Err(errors) => return Ok(Stressed::DidNotCompile(errors)),
        };
        let mut trial = Trial {
            batch,
            source,
            program,
            bench,
        };
        let Some(found) = trial.first_failure(series, folder)? else {
            return Ok(Stressed::Passed);
        };
        let rerun = RunOptions {
            options: options.clone(),
            submission: Some(path.to_owned()),
            ..RunOptions::default()
        };
        let outcome = trial.save_and_report(&found, submission, rerun, folder)?;
        Ok(Stressed::Failed(found, Box::new(outcome)))
    })
}

impl Trial<'_> {
    fn verdict_on(&mut self, input: &[u8]) -> Result<Verdict> {
        let answer = self.source.answer(input, &mut self.bench)?;
        let case = self.source.case(input, answer.as_deref())?;
        if answer.is_none() && matches!(case.judging.checker, Checker::Compare(_)) {
            bail!(
                "there is nothing to compare with: set `reference` in autograde.toml to a right solution"
            );
        }
        let attempt = Attempt::solo(&self.program);
        let judged = (self.batch.judge).judge_case(&case, &attempt, &mut self.bench)?;
        if judged.verdict == Verdict::JudgeError {
            bail!("on a generated case, {}", judged.told_to_staff());
        }
        Ok(judged.weighed_for(&case).verdict)
    }

    fn first_failure(&mut self, series: Series, folder: &Path) -> Result<Option<Counterexample>> {
        let stage = Stage::begin(self.batch.listener, series.count as usize, "cases");
        for step in 0..series.count {
            // Most cases are small, where most mistakes show and are easiest to see.
            let along = f64::from(step + 1) / f64::from(series.count);
            let size = (f64::from(series.size).powf(along).round() as u32).clamp(1, series.size);
            let seed = series.seed.wrapping_add(step.into());
            let first = self.source.input(seed, size, &mut self.bench)?;
            let verdict = self.verdict_on(&first)?;
            if !verdict.passed() {
                let (input, path) = (
                    self.shrink(&first, verdict)?,
                    folder.join(format!("seed-{seed}.in")),
                );
                return Ok(Some(Counterexample {
                    seed,
                    size,
                    was_shrunk: input != first,
                    input,
                    path,
                }));
            }
            stage.advance(1);
        }
        Ok(None)
    }

    /// Takes any simpler input that fails in the same way, until there is none.
    fn shrink(&mut self, input: &[u8], verdict: Verdict) -> Result<Vec<u8>> {
        let mut input = input.to_vec();
        let Some(problem) = self.source.problem else {
            return Ok(input);
        };
        let started = Instant::now();
        'simpler: loop {
            for candidate in problem
                .smaller(&input)
                .take_while(|_| started.elapsed() < LONGEST_SHRINKING)
            {
                if self.verdict_on(&candidate)? == verdict {
                    input = candidate;
                    continue 'simpler;
                }
            }
            return Ok(input);
        }
    }

    fn save_and_report(
        &mut self,
        found: &Counterexample,
        mut submission: Submission,
        mut rerun: RunOptions,
        folder: &Path,
    ) -> Result<RunOutcome> {
        let (name, saved) = (format!("seed-{}", found.seed), OutputFolder::begin(folder)?);
        let answer = self
            .source
            .answer(&found.input, &mut self.bench)?
            .unwrap_or_default();
        saved.write(&format!("{name}.in"), |out| out.write_all(&found.input))?;
        saved.write(&format!("{name}.out"), |out| out.write_all(&answer))?;
        saved.commit(Stale::Keep)?;
        let case =
            (self.source).case_at(found.path.clone(), Some(found.path.with_extension("out")))?;

        let flags = &mut rerun.options.overrides;
        (flags.testcases, flags.expected) = (Some(shown(folder).into()), None);
        flags.problem = case.judging.problem;
        if self.source.has_own_settings() {
            (flags.time_limit, flags.memory_limit) =
                (Some(case.limits.time), Some(case.limits.memory));
        }
        submission.known.rerun = rerun.command();
        let cases = &[Case { name, ..case }];
        let batch = Batch {
            cases,
            ..self.batch
        };
        let (raw, mut files) = execute(batch, &[submission], ReportKind::Run)?;
        let mut auto = finish(raw, batch.judge.assignment);
        let files = files.pop().flatten();
        let sources = Sources::read(
            files.as_ref().map(|it| &*it.root),
            &auto.unmarked.submissions[0],
        );
        auto.unmarked.submissions[0].max_score = cases[0].max_score;
        RunFormats::default().publish(auto, &sources, OutputFolder::begin(folder)?)
    }
}
