//! `autograde bless`.

use std::collections::BTreeSet;
use std::sync::{Mutex, PoisonError};

use anyhow::{Result, bail};

use super::args::BlessArgs;
use super::terminal::{self, BAD, Exit};
use super::whole_file::write_whole;
use super::workspace::{Workspace, judge_one, why_it_cannot_run};
use crate::assignment::{Case, Checker, Needs};
use crate::compare::{Comparison, compare};
use crate::judge::Checking;
use crate::model::Verdict;
use crate::problems::Check;
use crate::runner::{Batch, Entry, Origin, Skipping};
use crate::text::{Source, plural};

pub fn bless(args: &BlessArgs) -> Result<Exit> {
    let submission = args.submission.as_deref();
    let workspace = Workspace::new(&args.flags, args.flags.load(Needs::Cases, None)?, &[])?;
    let assignment = &workspace.assignment;
    let is_due = |case: &&Case| {
        case.judging.interactor.is_none() && (args.overwrite || case.expected.is_none())
    };
    let mut cases: Vec<Case> = assignment.cases.iter().filter(is_due).cloned().collect();
    if cases.is_empty() {
        terminal::say("Every case has its expected file. To write them again, pass --overwrite.")?;
        return Ok(Exit::Passed);
    }
    if args.flags.output_limit.is_none() {
        cases.iter_mut().for_each(Case::make_room_for_answer);
    }
    let judge = workspace.judge(false)?;
    let entry = match (submission, &assignment.reference) {
        (None, Some(reference)) => Entry::new(Origin::Staff(reference.clone()))?,
        _ => workspace.entry(submission)?,
    };

    let (written, rejected) = (Mutex::new(BTreeSet::new()), Mutex::new(BTreeSet::new()));
    let keep = |case: &Case, output: &dyn Source, verdict: Verdict| {
        if !verdict.passed() {
            return Ok(());
        }
        if let Checker::BuiltIn(problem, options) = case.judging.checker
            && let Check::Rejected {
                message: reason, ..
            }
            | Check::Undecided { reason } = problem.check(&case.input, output, options)?
        {
            rejected
                .lock()
                .unwrap_or_else(PoisonError::into_inner)
                .insert(format!("{}: {reason}", case.name));
        } else if case.expected.as_ref().map_or(Ok(true), |expected| {
            compare(&Comparison::Exact, expected, output).map(|it| it.is_some())
        })? {
            let path = assignment.expected_path(case);
            write_whole(&path, output, args.overwrite)?;
            written
                .lock()
                .unwrap_or_else(PoisonError::into_inner)
                .insert(path);
        }
        Ok(())
    };
    let batch = Batch {
        cases: &cases,
        skipping: Skipping::Never,
        checking: Checking::RunOnly,
        gives_feedback: false,
        on_output: &keep,
        ..Batch::new(&judge, workspace.jobs)
    };
    let graded = judge_one(batch, entry)?;
    if let Some(reason) = graded.fault.or(why_it_cannot_run(&graded.report)) {
        bail!("{} cannot be the reference: {reason}", graded.report.name);
    }

    let failed = graded
        .report
        .cases
        .iter()
        .filter(|case| !case.verdict.passed());
    let mut failures: Vec<String> = failed
        .map(|case| {
            format!(
                "{}: {} {}",
                case.name,
                case.verdict,
                case.message.as_deref().unwrap_or_default()
            )
        })
        .collect();
    failures.extend(
        rejected
            .into_inner()
            .unwrap_or_else(PoisonError::into_inner),
    );
    let written = written.into_inner().unwrap_or_else(PoisonError::into_inner);
    written
        .iter()
        .try_for_each(|path| terminal::say(&format!("wrote {}", terminal::shown(path))))?;
    failures
        .iter()
        .try_for_each(|failure| terminal::say_with(BAD, "not written", failure))?;
    let unchanged = cases.len() - written.len() - failures.len();
    terminal::say(&format!(
        "{} written, {unchanged} unchanged, {} failed.",
        plural(written.len(), "expected file"),
        failures.len()
    ))?;
    Ok(if failures.is_empty() {
        Exit::Passed
    } else {
        Exit::Failed
    })
}
