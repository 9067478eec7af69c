//! `autograde bless`.

use std::collections::BTreeSet;
use std::fs::{self, Permissions};
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::sync::{Mutex, PoisonError};

use anyhow::{Context, Result, bail};

use super::args::BlessArgs;
use super::run::refuse_unless_runnable;
use super::terminal::{self, BAD, Exit};
use super::workspace::{Workspace, judge_one};
use crate::assignment::{Case, Checker, Needs};
use crate::compare::{Comparison, compare};
use crate::judge::Checking;
use crate::model::{Bytes, SubmissionReport, Verdict};
use crate::problems::Check;
use crate::runner::{Batch, Entry, Origin, Skipping};
use crate::text::{Source, plural};

/// The default output limit follows from the expected file, which is not there yet.
const ROOM_FOR_AN_ANSWER: Bytes = Bytes::mib(512);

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
    cases
        .iter_mut()
        .for_each(|case| make_room(case, args.flags.output_limit));
    let judge = workspace.judge(false)?;
    refuse_unless_runnable(&judge, submission)?;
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

pub fn make_room(case: &mut Case, flag: Option<Bytes>) {
    case.limits.output = flag.unwrap_or(case.limits.output.max(ROOM_FOR_AN_ANSWER));
}

pub fn why_it_cannot_run(report: &SubmissionReport) -> Option<String> {
    let errors = report.builds.iter().find_map(|build| build.errors.as_ref());
    report
        .review_reason
        .clone()
        .or(errors.map(|errors| format!("it does not compile\n{}", errors.text.trim_end())))
}

/// Writes a file of the assignment's, which appears whole or not at all.
pub fn write_whole(path: &Path, content: &dyn Source, overwrite: bool) -> Result<()> {
    let write = || -> io::Result<()> {
        let folder = path.parent().unwrap_or(".".as_ref());
        fs::create_dir_all(folder)?;
        let mut file = tempfile::Builder::new()
            .permissions(Permissions::from_mode(0o666))
            .tempfile_in(folder)?;
        io::copy(&mut content.open()?, &mut file)?;
        if overwrite {
            file.persist(path)
        } else {
            file.persist_noclobber(path)
        }?;
        Ok(())
    };
    write().with_context(|| format!("cannot write {}", path.display()))
}
