//! Finds a small input on which a submission fails.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::{Result, bail, ensure};
use engine::assignment::{Case, Checker, Needs, STRESS_FOLDER};
use engine::judge::Attempt;
use engine::runner::{Batch, Listener, Submission, execute, finish};
use engine::toolchain::{BuildOptions, Program};
use grades::report::{OutputFolder, Sources, Stale};
use model::text::shown;
use model::{ReportKind, Verdict};
use sandbox::Worker;

use super::options::Options;
use super::publish::{RunFormats, RunOutcome};
use super::run::RunOptions;
use super::series::Series;
use super::source_of_cases::SourceOfCases;
use super::workspace::{Workspace, submission_at};

const MAX_SHRINKING: Duration = Duration::from_secs(20);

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

struct StressTest<'a> {
    batch: Batch<'a>,
    source: SourceOfCases<'a>,
    program: Program,
}

pub fn stress(
    options: &Options,
    path: &Path,
    series: Series,
    listener: &Listener<'_>,
) -> Result<Stressed> {
    let assignment = options.judging(Some(path))?.load(Needs::Nothing)?;
    let workspace = Workspace::new(options, assignment, &[path], listener)?;
    let usual = workspace.assignment.root.join(STRESS_FOLDER);
    let folder = options.overrides.reports.as_ref().unwrap_or(&usual);
    workspace.with_batch(BuildOptions::default(), |batch| {
        let submission = submission_at(Some(path), batch.judge)?;
        let worker = &mut Worker::new(&workspace.sandbox);
        let source = SourceOfCases::new(batch.judge, None, worker)?;
        let (blank, _files) = source.case(b"", None)?;
        let program = match submission.program_for(blank, batch.judge, worker.launcher()?)? {
            Ok(program) => program,
            Err(errors) => return Ok(Stressed::DidNotCompile(errors)),
        };
        let test = StressTest {
            batch,
            source,
            program,
        };
        let Some(found) = test.first_failure(series, folder, worker)? else {
            return Ok(Stressed::Passed);
        };
        let rerun = RunOptions {
            options: options.clone(),
            submission: Some(path.to_owned()),
            ..RunOptions::default()
        };
        let outcome = test.save_and_report(&found, submission, rerun, folder, worker)?;
        Ok(Stressed::Failed(found, Box::new(outcome)))
    })
}

impl StressTest<'_> {
    /// None if it passes. A pass that a person would have to look at is none.
    fn failure_on(&self, input: &[u8], worker: &mut Worker<'_>) -> Result<Option<Verdict>> {
        let answer = self.source.answer(input, worker)?;
        let (case, _files) = self.source.case(input, answer.as_deref())?;
        if answer.is_none() && matches!(case.judging.checker, Checker::Compare(_)) {
            bail!(
                "there is nothing to compare with: set `reference` in autograde.toml to a right solution"
            );
        }
        let attempt = Attempt::solo(&self.program);
        let judged = self.batch.judge.judge_case(&case, &attempt, worker)?;
        if judged.verdict == Verdict::JudgeError {
            bail!("on a generated case, {}", judged.told_to_staff());
        }
        let judged = judged.weighed_for(&case);
        let has_passed = judged.verdict.passed() && judged.is_final();
        Ok((!has_passed).then_some(judged.verdict))
    }

    fn first_failure(
        &self,
        series: Series,
        folder: &Path,
        worker: &mut Worker<'_>,
    ) -> Result<Option<Counterexample>> {
        let failure = series.find(self.batch, worker, |draw, worker| {
            // Most cases are small, where most mistakes show and are easiest to see.
            let along = f64::from(draw.number + 1) / f64::from(series.count);
            let size = (f64::from(series.size).powf(along).round() as u32).clamp(1, series.size);
            let input = self.source.input(draw.seed, size, worker)?;
            let failure = self.failure_on(&input, worker)?;
            ensure!(
                draw.is_alone || failure != Some(Verdict::TimeLimit),
                "other work may have slowed it down"
            );
            Ok(failure.map(|verdict| (draw.seed, size, input, verdict)))
        })?;
        let Some((seed, size, first, verdict)) = failure else {
            return Ok(None);
        };
        let input = self.shrink(&first, verdict, worker)?;
        Ok(Some(Counterexample {
            seed,
            size,
            was_shrunk: input != first,
            input,
            path: folder.join(format!("seed-{seed}.in")),
        }))
    }

    /// Takes any simpler input that fails in the same way, until there is none.
    fn shrink(&self, input: &[u8], verdict: Verdict, worker: &mut Worker<'_>) -> Result<Vec<u8>> {
        let mut input = input.to_vec();
        let Some(problem) = self.source.problem else {
            return Ok(input);
        };
        let started = Instant::now();
        'simpler: loop {
            for candidate in problem
                .smaller(&input)
                .take_while(|_| started.elapsed() < MAX_SHRINKING)
            {
                if self.failure_on(&candidate, worker)? == Some(verdict) {
                    input = candidate;
                    continue 'simpler;
                }
            }
            return Ok(input);
        }
    }

    fn save_and_report(
        &self,
        found: &Counterexample,
        mut submission: Submission,
        mut rerun: RunOptions,
        folder: &Path,
        worker: &mut Worker<'_>,
    ) -> Result<RunOutcome> {
        let name = format!("seed-{}", found.seed);
        let saved = OutputFolder::begin(folder)?;
        let answer = self
            .source
            .answer(&found.input, worker)?
            .unwrap_or_default();
        saved.write(&format!("{name}.in"), |out| out.write_all(&found.input))?;
        saved.write(&format!("{name}.out"), |out| out.write_all(&answer))?;
        saved.commit(Stale::Keep)?;
        let expected = found.path.with_extension("out");
        let case = self.source.case_at(found.path.clone(), Some(expected))?;

        let flags = &mut rerun.options.overrides;
        flags.testcases = Some(shown(folder).into());
        flags.expected = None;
        flags.problem = case.judging.problem;
        if self.source.has_own_settings {
            flags.time_limit = Some(case.limits.time);
            flags.memory_limit = Some(case.limits.memory);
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
            files.as_ref().map(|files| &*files.root),
            &auto.unmarked.submissions[0],
        );
        auto.unmarked.submissions[0].max_score = cases[0].max_score;
        auto.unmarked.submissions[0].max_extra_credit = Default::default();
        RunFormats::default().publish(auto, &sources, OutputFolder::begin(folder)?)
    }
}
