//! `autograde stress`.

use std::time::{Duration, Instant};

use anyhow::{Result, bail};

use super::args::StressArgs;
use super::publish::{assemble, publish_run};
use super::source_of_cases::SourceOfCases;
use super::terminal::{self, BAD, Exit, GOOD, Progress};
use super::workspace::{Workspace, judge_one};
use crate::assignment::{Case, Checker, Needs, STRESS_FOLDER};
use crate::judge::{Attempt, Bench, Checking, Judge};
use crate::model::{ReportKind, TimeSpan, Verdict};
use crate::report::{OutputFolder, Stale};
use crate::runner::{Batch, Event, Solo};
use crate::text::{excerpt, plural};
use crate::toolchain::Program;

const LONGEST_SHRINKING: Duration = Duration::from_secs(20);

struct Trial<'a> {
    judge: &'a Judge<'a>,
    source: SourceOfCases<'a>,
    program: Program,
    bench: Bench<'a>,
}

struct Failure {
    seed: u64,
    size: u32,
    input: Vec<u8>,
    verdict: Verdict,
}

pub fn stress(args: &StressArgs) -> Result<Exit> {
    let workspace = Workspace::new(
        &args.flags,
        args.flags.load(Needs::Nothing, None)?,
        &[&args.submission],
    )?;
    let judge = workspace.judge(false)?;
    let mut entry = workspace.entry(Some(&args.submission))?;
    let mut bench = judge.bench();
    let source = SourceOfCases::new(&judge, None, &mut bench)?;
    let program = match entry.program_for(&judge, &source.case(b"", None)?, &mut bench)? {
        Ok(program) => program,
        Err(errors) => {
            return terminal::say_with(BAD, "CE", &format!("it does not compile\n{errors}"))
                .map(|()| Exit::Failed);
        }
    };
    let mut trial = Trial {
        judge: &judge,
        source,
        program,
        bench,
    };
    let Some(Failure {
        seed,
        size,
        input,
        verdict,
    }) = trial.first_failure(args)?
    else {
        terminal::say_with(
            GOOD,
            "passed",
            &format!(
                "{}, of sizes up to {}",
                plural(args.count as usize, "generated case"),
                args.size
            ),
        )?;
        return Ok(Exit::Passed);
    };
    let shrunk = trial.shrink(&input, verdict)?;

    let name = format!("seed-{seed}");
    let folder = args
        .flags
        .reports
        .clone()
        .unwrap_or_else(|| workspace.assignment.root.join(STRESS_FOLDER));
    let answer = trial.source.answer(&shrunk, &mut trial.bench)?;
    let (input_name, answer_name) = (format!("{name}.in"), format!("{name}.out"));
    let saved = OutputFolder::begin(&folder)?;
    saved.write(&input_name, |out| out.write_all(&shrunk))?;
    saved.write(&answer_name, |out| {
        out.write_all(answer.as_deref().unwrap_or_default())
    })?;
    saved.commit(Stale::Keep)?;
    let how = if shrunk == input { "" } else { ", then shrunk" };
    terminal::say_with(
        BAD,
        "failed",
        &format!(
            "on seed {seed} at size {size}{how}. Saved as {}:",
            terminal::shown(&folder.join(&input_name))
        ),
    )?;
    let shown = excerpt(&shrunk, 30, 2000);
    terminal::say(&format!(
        "\n{}{}",
        shown.text,
        if shown.cut { "…\n" } else { "" }
    ))?;

    let cases = [Case {
        name,
        ..trial
            .source
            .case_at(folder.join(input_name), Some(folder.join(answer_name)))?
    }];
    let mut flags = args.flags.clone();
    (flags.testcases, flags.expected, flags.problem) = (
        Some(terminal::shown(&folder).into()),
        None,
        cases[0].judging.problem,
    );
    if trial.source.has_own_settings() {
        flags.time_limit = Some(TimeSpan(cases[0].limits.time));
        flags.memory_limit = Some(cases[0].limits.memory);
    }
    entry.report.rerun = [
        "autograde".to_owned(),
        "run".to_owned(),
        args.submission.to_string_lossy().into_owned(),
    ]
    .into();
    entry.report.rerun.extend(flags.judging_words());
    let mut result = judge_one(
        Batch {
            cases: &cases,
            ..Batch::new(&judge, 1)
        },
        entry,
    )?
    .report;
    result.max_score = cases[0].max_score;
    let mut report = assemble(
        &workspace.assignment,
        &cases,
        ReportKind::Run,
        workspace.sandbox.protection(),
        vec![result],
    )?;
    report.redact();
    publish_run(&report, &folder, false)?;
    Ok(Exit::Failed)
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
        let attempt = Attempt {
            program: &self.program,
            case: &case,
            checking: Checking::Output,
            sharing: &Solo,
            on_output: &|_, _| Ok(()),
        };
        let judged = self.judge.judge(&attempt, &mut self.bench)?;
        if judged.verdict == Verdict::JudgeError {
            bail!("on a generated case, {}", judged.told_to_staff());
        }
        Ok(judged.weighed_for(&case).verdict)
    }

    fn first_failure(&mut self, args: &StressArgs) -> Result<Option<Failure>> {
        let progress = Progress::new(args.count as usize, "cases");
        for step in 0..args.count {
            // Most cases are small, where most mistakes show and are easiest to see.
            let along = f64::from(step + 1) / f64::from(args.count);
            let size = (f64::from(args.size).powf(along).round() as u32).clamp(1, args.size);
            let seed = args.seed.wrapping_add(step.into());
            let input = self.source.input(seed, size, &mut self.bench)?;
            match self.verdict_on(&input)? {
                Verdict::Accepted => progress.note(Event::Advanced(1)),
                verdict => {
                    return Ok(Some(Failure {
                        seed,
                        size,
                        input,
                        verdict,
                    }));
                }
            }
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
}
