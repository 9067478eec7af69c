//! `autograde run`.

use std::io;
use std::path::Path;

use anyhow::{Result, ensure};

use super::args::RunArgs;
use super::publish::{GRADESCOPE_FILE, assemble, publish_run};
use super::shard::{Call, Shard, work_digest};
use super::terminal::{self, Exit};
use super::workspace::{Workspace, judge_one};
use crate::assignment::{Assignment, Case, Needs};
use crate::model::{Report, ReportKind, Verdict};
use crate::report::{OutputFolder, Stale, file_names, folder_for};
use crate::runner::{Batch, Graded, Skipping};
use crate::text::Source;
use crate::toolchain::UNCLEAR_MAIN;

/// `failures` names the cases to run first, and is set to those that failed.
pub fn run(args: &RunArgs, failures: &mut Vec<String>) -> Result<Exit> {
    let submission = args.submission.as_deref();
    let secrets: Vec<&Path> = submission
        .into_iter()
        .chain(args.save_outputs.as_deref())
        .collect();
    let workspace = Workspace::new(
        &args.flags,
        args.flags.load(Needs::CasesAndExpected, None)?,
        &secrets,
    )?;
    let assignment = &workspace.assignment;
    let judge = workspace.judge(args.watch)?;
    let mut entry = workspace.entry(submission)?;
    entry.main.clone_from(&args.main);
    entry.report.rerun = rerun_command(args);

    let reports = folder_for(&assignment.reports, ReportKind::Run);
    let names: Vec<&str> = file_names(ReportKind::Run)
        .iter()
        .copied()
        .chain(args.gradescope.then_some(GRADESCOPE_FILE))
        .collect();
    OutputFolder::check(&reports, &names)?;
    let is_saved = |case: &Case| args.show_hidden || !case.hidden;
    let saved = args.save_outputs.as_deref().map(|folder| {
        refuse_answer_folder(folder, assignment)?;
        let names: Vec<String> = assignment
            .cases
            .iter()
            .filter(|case| is_saved(case))
            .map(output_name)
            .collect();
        OutputFolder::check(
            folder,
            &names.iter().map(String::as_str).collect::<Vec<_>>(),
        )?;
        OutputFolder::begin(folder)
    });
    let saved = saved.transpose()?;
    let save = |case: &Case, output: &dyn Source, _| match saved.as_ref().filter(|_| is_saved(case))
    {
        Some(folder) => folder.write(&output_name(case), |out| {
            io::copy(&mut output.open()?, out).map(drop)
        }),
        None => Ok(()),
    };
    let is_ours = |index: usize| args.shard.is_none_or(|shard| shard.holds(index));
    let skipping = match (args.fail_fast, &saved) {
        (true, _) => Skipping::Everything,
        // Every output is wanted.
        (false, Some(_)) => Skipping::Never,
        (false, None) => Skipping::WithinGroups,
    };
    let batch = Batch {
        is_ours: &is_ours,
        skipping,
        first: failures,
        on_output: &save,
        ..Batch::new(&judge, workspace.jobs)
    };
    batch.preflight(args.show_hidden)?;
    let Graded {
        report: mut result,
        partials,
        fault,
        files,
    } = judge_one(batch, entry)?;
    saved.map(|folder| folder.commit(Stale::Keep)).transpose()?;

    let failed = result
        .cases
        .iter()
        .filter(|case| !matches!(case.verdict, Verdict::Accepted | Verdict::Skipped));
    *failures = failed.map(|case| case.name.clone()).collect();
    let gathered = files.as_ref().map(|files| &files.gathered);
    if let (Some(path), Some(gathered)) = (
        submission,
        gathered.filter(|gathered| !gathered.from_archive),
    ) {
        let folder = if path.is_dir() {
            path.join(&gathered.wrapper)
        } else {
            path.with_file_name("")
        };
        result.source_folder = Some(terminal::shown(&folder));
    }
    let mut report = assemble(
        assignment,
        &assignment.cases,
        ReportKind::Run,
        workspace.sandbox.protection(),
        vec![result],
    )?;
    if let Some(shard) = args.shard {
        let work = format!(
            "{:?}",
            (
                gathered.map(|gathered| &gathered.digest),
                &args.main,
                args.show_hidden
            )
        );
        let call = Call {
            gradescope: args.gradescope,
            partials,
            ..Call::new(&args.flags, assignment)
        };
        report.shard = Some(shard.stamp(work_digest(&judge, workspace.jobs, &work)?, &call)?);
        keep_own_cases(shard, &mut report);
    }
    if !args.show_hidden {
        report.redact();
    }
    let exit = publish_run(&report, &reports, args.gradescope)?;
    let result = &report.submissions[0];
    if let Some(fault) = fault {
        let has_more = !args.show_hidden
            && result
                .verdicts()
                .any(|verdict| verdict == Verdict::JudgeError);
        terminal::error(
            &(fault
                + if has_more {
                    "; with --show-hidden, the staff see the checker's own words"
                } else {
                    ""
                }),
        );
    } else if result
        .review_reason
        .as_ref()
        .is_some_and(|reason| reason.starts_with(UNCLEAR_MAIN))
    {
        terminal::say(
            "Remove the others before you hand it in, or name the one to try with --main FILE.",
        )?;
    }
    Ok(exit)
}

/// There, a student's outputs would be taken for the expected ones from then on.
fn refuse_answer_folder(folder: &Path, assignment: &Assignment) -> Result<()> {
    let real = folder
        .canonicalize()
        .or_else(|_| std::path::absolute(folder))?;
    let answers = [
        &assignment.testcases,
        &assignment.expected,
        &assignment.root.join("expected"),
    ];
    ensure!(
        !answers.contains(&&real),
        "outputs saved in {} would be taken for the expected ones; name another folder, or use `autograde bless`",
        folder.display()
    );
    Ok(())
}

fn output_name(case: &Case) -> String {
    format!("{}.out", case.name)
}

fn rerun_command(args: &RunArgs) -> Vec<String> {
    let submission = args
        .submission
        .iter()
        .map(|path| path.to_string_lossy().into_owned());
    let main = args.main.iter().map(|main| format!("--main={main}"));
    ["autograde", "run"]
        .map(str::to_owned)
        .into_iter()
        .chain(submission)
        .chain(main)
        .chain(args.flags.judging_words())
        .collect()
}

fn keep_own_cases(shard: Shard, report: &mut Report) {
    report.cases = shard.part_of(std::mem::take(&mut report.cases));
    for submission in &mut report.submissions {
        submission.cases = shard.part_of(std::mem::take(&mut submission.cases));
    }
}
