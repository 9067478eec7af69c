//! `autograde merge`.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use clap::Parser;

use super::args::{MergeArgs, SheetArgs};
use super::flags::Flags;
use super::publish::{failed_cases, publish_run};
use super::publish_class::{Marks, Results, SOURCES};
use super::shard::{Call, deal_back, marking_digest};
use super::terminal::Exit;
use crate::assignment::{Assignment, Needs};
use crate::model::{Report, ReportKind, ShardStamp, Status, SubmissionReport, Verdict};
use crate::report::{folder_for, read_json};
use crate::runner::{HANDED_IN_RULE, score_cases, skip_after_failures};

struct Part {
    folder: PathBuf,
    stamp: ShardStamp,
    call: Call,
    report: Report,
}

#[derive(Parser)]
struct Recorded {
    #[command(flatten)]
    flags: Flags,
}

pub fn merge(args: &MergeArgs) -> Result<Exit> {
    let parts = read_parts(&args.shards)?;
    let call = &parts[0].call;
    let assignment = load_assignment(args, call)?;
    ensure!(
        marking_digest(&assignment) == call.marking_digest,
        "the shards in {} come from other cases or settings than {}; name their assignment with -C, or run them again",
        parts[0].folder.display(),
        assignment.root.display()
    );
    if parts[0].report.kind == ReportKind::Run {
        let gradescope = args.gradescope || call.gradescope;
        let report = join_run(parts, &assignment)?;
        return publish_run(
            &report,
            &folder_for(&assignment.reports, ReportKind::Run),
            gradescope,
        );
    }
    let recorded = SheetArgs {
        worksheet: call.worksheet.as_deref().map(|path| found(path, call)),
        column: call.column.clone(),
        scale: call.scale,
    };
    let sheet = if args.sheet.worksheet.is_some() {
        &args.sheet
    } else {
        &recorded
    };
    Marks::load(&assignment, sheet)?.publish(&assignment, join_class(parts))
}

/// A path as the shard's command typed it: from that command's folder where that is still there,
/// as on a shared disk, and else from this one, as in another CI job's checkout.
fn found(path: &Path, call: &Call) -> PathBuf {
    Some(call.folder.join(path))
        .filter(|there| there.exists())
        .unwrap_or_else(|| path.to_owned())
}

fn load_assignment(args: &MergeArgs, call: &Call) -> Result<Assignment> {
    let words = ["autograde"]
        .into_iter()
        .chain(call.words.iter().map(String::as_str));
    let mut flags = Recorded::try_parse_from(words)
        .context("the shards' flags are not understood")?
        .flags;
    let root = flags.root.take().unwrap_or_else(|| ".".into());
    let is_here = root.join("autograde.toml").exists()
        || root.join("testcases").exists()
        || root.join("problem.yaml").exists();
    flags.root = Some(args.root.clone().unwrap_or_else(|| {
        if is_here {
            root.clone()
        } else {
            found(&root, call)
        }
    }));
    for folder in [&mut flags.testcases, &mut flags.expected]
        .into_iter()
        .flatten()
    {
        *folder = found(folder, call);
    }
    flags.reports.clone_from(&args.reports);
    flags.load(
        Needs::Cases,
        call.class
            .as_deref()
            .map(|class| found(class, call))
            .filter(|class| class.exists()),
    )
}

/// All shards of one piece of work, in order.
fn read_parts(folders: &[PathBuf]) -> Result<Vec<Part>> {
    let read = |folder: &PathBuf| {
        let mut report = read_json(&folder.join("report.json"))?;
        let stamp = report.shard.take().with_context(|| {
            format!(
                "{} is not a shard; it was made without --shard",
                folder.display()
            )
        })?;
        let call = serde_json::from_value(stamp.call.clone()).with_context(|| {
            format!("{} is from another version; run it again", folder.display())
        })?;
        Ok(Part {
            folder: folder.clone(),
            stamp,
            call,
            report,
        })
    };
    let mut parts = folders.iter().map(read).collect::<Result<Vec<Part>>>()?;
    let work = |part: &Part| {
        (
            part.stamp.work_digest.clone(),
            part.stamp.count,
            part.report.kind == ReportKind::Run,
        )
    };
    let named = |part: &Part| {
        format!(
            "shard {}/{} in {}",
            part.stamp.index,
            part.stamp.count,
            part.folder.display()
        )
    };
    let usual = parts.iter().rev().max_by_key(|part| {
        parts
            .iter()
            .filter(|other| work(other) == work(part))
            .count()
    });
    let usual = usual.context("name the shards' report folders")?;
    if let Some(foreign) = parts.iter().find(|part| work(part) != work(usual)) {
        bail!(
            "{} is foreign: it comes from other cases, settings or submissions than {}; run it again",
            named(foreign),
            named(usual)
        );
    }
    let count = usual.stamp.count;
    parts.sort_by_key(|part| part.stamp.index);
    if let Some([first, second]) = parts
        .array_windows()
        .find(|[first, second]| first.stamp.index == second.stamp.index)
    {
        bail!(
            "{} is repeated in {}; name each shard once",
            named(first),
            second.folder.display()
        );
    }
    let missing = (1..=count).filter(|index| {
        parts
            .binary_search_by_key(index, |part| part.stamp.index)
            .is_err()
    });
    let missing: Vec<String> = missing
        .take(20)
        .map(|index| format!("{index}/{count}"))
        .collect();
    ensure!(
        missing.is_empty(),
        "shard {} is missing; run it, and name its report folder too",
        missing.join(", ")
    );
    let weakest = parts
        .iter()
        .map(|part| part.report.protection)
        .min_by_key(|protection| protection.landlock_abi);
    parts[0].report.protection = weakest.unwrap_or(parts[0].report.protection);
    Ok(parts)
}

fn join_class(mut parts: Vec<Part>) -> Results {
    let mut sources = HashMap::new();
    let mut faults = Vec::new();
    for part in &mut parts {
        let folders = part
            .call
            .stems
            .iter()
            .map(|stem| part.folder.join(SOURCES).join(stem));
        sources.extend(
            part.report
                .submissions
                .iter()
                .map(|student| student.id.clone())
                .zip(folders),
        );
        faults.append(&mut part.call.faults);
    }
    let submissions = deal_back(
        parts
            .iter_mut()
            .map(|part| std::mem::take(&mut part.report.submissions))
            .collect(),
    );
    let place: HashMap<&String, usize> = submissions
        .iter()
        .map(|student| &student.id)
        .zip(0..)
        .collect();
    faults.sort_by_key(|(id, _)| place.get(id).copied());
    let mut report = parts.swap_remove(0).report;
    for part in parts {
        for (case, other) in report.cases.iter_mut().zip(part.report.cases) {
            case.input = case.input.take().or(other.input);
        }
    }
    report.submissions = submissions;
    Results {
        report,
        sources,
        faults,
    }
}

fn join_run(mut parts: Vec<Part>, assignment: &Assignment) -> Result<Report> {
    let mut cases = deal_back(
        parts
            .iter_mut()
            .map(|part| std::mem::take(&mut part.report.cases))
            .collect(),
    );
    let pieces: Option<Vec<SubmissionReport>> = parts
        .iter_mut()
        .map(|part| part.report.submissions.pop())
        .collect();
    let mut pieces = pieces.context("a shard holds no submission")?;
    let results = deal_back(
        pieces
            .iter_mut()
            .map(|piece| std::mem::take(&mut piece.cases))
            .collect(),
    );
    let mut differing: Vec<_> = pieces
        .iter()
        .flat_map(|piece| &piece.findings)
        .filter(|it| it.rule == HANDED_IN_RULE)
        .cloned()
        .collect();
    let mut whole = pieces.swap_remove(
        pieces
            .iter()
            .position(|piece| piece.status != Status::Graded)
            .unwrap_or(0),
    );
    differing.sort_by_key(|finding| {
        whole
            .handed_in_outputs
            .iter()
            .position(|output| output.file == finding.file)
    });
    whole
        .findings
        .retain(|finding| finding.rule != HANDED_IN_RULE);
    whole.findings.extend(differing);
    if results.len() == cases.len() {
        whole.cases = results;
        skip_after_failures(&assignment.cases, &mut whole.cases);
        keep_first_explanation(&mut whole, assignment);
    }
    if whole.status == Status::Graded {
        let partials: Vec<_> = (0..cases.len())
            .map(|case| parts.iter().find_map(|part| *part.call.partials.get(case)?))
            .collect();
        score_cases(assignment, &mut whole.cases, &partials).map_err(anyhow::Error::msg)?;
        whole.score = Some(whole.total());
    }
    let submissions = vec![whole];
    for (failed, case) in failed_cases(cases.len(), &submissions)
        .into_iter()
        .zip(&mut cases)
    {
        case.input.take_if(|_| !failed);
    }
    Ok(Report {
        cases,
        submissions,
        ..parts.swap_remove(0).report
    })
}

/// Each shard explains its own first crash, and one run would have explained only one.
fn keep_first_explanation(whole: &mut SubmissionReport, assignment: &Assignment) {
    let crashes = whole
        .cases
        .iter_mut()
        .zip(&assignment.cases)
        .filter(|(result, _)| result.verdict == Verdict::RuntimeError);
    let mut crashes: Vec<_> = crashes.collect();
    crashes.sort_by_key(|(_, case)| case.hidden);
    for detail in crashes
        .into_iter()
        .skip(1)
        .filter_map(|(result, _)| result.detail.as_mut())
    {
        std::sync::Arc::make_mut(detail).explanation = None;
    }
}
