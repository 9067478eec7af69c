//! Joins shards, and finishes them as one run would have.

mod stored;

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use engine::assignment::{Assignment, Needs, SETTINGS_FILE};
use engine::runner::{RawResults, finish};
use grades::report::{OutputFolder, folder_for_run};
use lms::SheetOptions;
use model::ReportKind;
use model::text::shown;

use self::stored::StoredShard;
use super::added::{Addition, withdrawn_ids};
use super::history::{GradingHistory, Invocation};
use super::last_report::LastReport;
use super::marking::{ClassOutcome, StaffFiles};
use super::options::Options;
use super::publish::RunOutcome;
use super::shard::{ShardCall, marking_digest};

/// A folder with any of these is an assignment's.
const SIGNS_OF_ASSIGNMENT: [&str; 3] = [SETTINGS_FILE, "testcases", "problem.yaml"];

/// What is not given is as the shards' commands had it.
#[derive(Clone, Debug, Default)]
pub struct MergeOptions {
    pub shards: Vec<PathBuf>,
    pub root: Option<PathBuf>,
    pub reports: Option<PathBuf>,
    pub sheet: Option<SheetOptions>,
    pub gradescope: bool,
    /// Whether a class's feedback shows hidden cases, even if its shards were not asked to.
    pub show_hidden: bool,
    /// The causes and students whose reviews are settled as proposed.
    pub accepted: Vec<String>,
    /// Whether the reports may lose students.
    pub may_replace: bool,
}

pub enum Merged {
    Run(RunOutcome),
    Class(ClassOutcome),
}

pub fn merge(request: &MergeOptions) -> Result<Merged> {
    let shards = stored::read_all(&request.shards)?;
    let first = &shards[0];
    let options = request.options(&first.call);
    let assignment = options.load(Needs::Cases)?;
    let case_count = assignment.cases.len();
    ensure!(
        marking_digest(&assignment) == first.call.marking_digest
            && shards.iter().all(|shard| shard.raw.fits(case_count)),
        "the shards in {} come from other cases or settings than {}; name their assignment with -C, or run them again",
        first.folder.display(),
        assignment.root.display()
    );
    if first.raw.unscored.kind == ReportKind::Run {
        merge_run(request, shards, &assignment).map(Merged::Run)
    } else {
        merge_class(request, shards, &options, assignment).map(Merged::Class)
    }
}

/// Each shard has judged some of the cases of one submission.
fn merge_run(
    request: &MergeOptions,
    shards: Vec<StoredShard>,
    assignment: &Assignment,
) -> Result<RunOutcome> {
    ensure!(
        request.accepted.is_empty(),
        "--accept is for the shards of a class, and these are of a run"
    );
    let mut formats = shards[0].call.formats;
    formats.gradescope |= request.gradescope;
    let sources = shards[0].call.sources.clone();

    let raw = RawResults::join_cases(results_of(shards), &assignment.cases);
    let output = OutputFolder::begin(&folder_for_run(&assignment.reports))?;
    formats.publish(finish(raw, assignment), &sources, output)
}

/// Each shard has judged some of the students.
fn merge_class(
    request: &MergeOptions,
    shards: Vec<StoredShard>,
    options: &Options,
    mut assignment: Assignment,
) -> Result<ClassOutcome> {
    let last_report = LastReport::read_or_redirect(&mut assignment, None);
    let history = GradingHistory::load(&assignment.root, Some(&assignment.reports))?;
    let mut sheet = request.sheet(&shards[0].call);

    // As with `grade`, only a call for the whole class is remembered.
    let mut invocation = None;
    let mut recall_note = None;
    if let Some(class) = &options.overrides.class
        && assignment.filter.is_empty()
    {
        let reports = &assignment.reports;
        let mut call = Invocation::new(class, reports, sheet.as_ref(), &options.overrides)?;
        recall_note = history.recall_worksheet(&mut call, request.may_replace)?;
        sheet = sheet.or(call.worksheet.clone());
        invocation = Some(call);
    }

    let additions = match &invocation {
        Some(call) => history.additions(call, true),
        None => Vec::new(),
    };
    ensure_has_additions(&shards[0], &additions)?;

    let mut staff_files = StaffFiles::load(&assignment, sheet.as_ref())?;
    staff_files.show_hidden =
        request.show_hidden || shards.iter().all(|shard| shard.call.formats.show_hidden);
    let mut source_folders = HashMap::new();
    for shard in &shards {
        staff_files
            .judged_with
            .extend(shard.call.judged_with.clone());
        source_folders.extend(shard.source_folders());
    }
    let raw = RawResults::join_submissions(results_of(shards));
    let mut auto = finish(raw, &assignment);
    auto.unmarked.notes.extend(recall_note);
    let students = &auto.unmarked.submissions;

    if let Some(last_report) = &last_report
        && !request.may_replace
    {
        let ids = students
            .iter()
            .flat_map(|student| student.origin.aliases.iter().chain([&student.id]))
            .chain(withdrawn_ids(&additions));
        last_report.ensure_nobody_is_lost(ids, &assignment.reports)?;
    }
    if let Some(call) = &invocation {
        history.save(call)?;
    }

    let sources: Vec<Option<PathBuf>> = students
        .iter()
        .map(|student| source_folders.remove(&student.id))
        .collect();
    let output = OutputFolder::begin(&assignment.reports)?;
    let mut outcome = staff_files.publish(
        auto,
        &request.accepted,
        &sources,
        (options, &assignment),
        output,
    )?;
    if let Some(last_report) = last_report {
        outcome.changes = Some(last_report.changes(&outcome.report));
    }
    Ok(outcome)
}

/// All shards have judged the same work, so one stands for them.
fn ensure_has_additions(shard: &StoredShard, additions: &[Addition]) -> Result<()> {
    for addition in additions {
        ensure!(
            shard.call.additions.contains(&addition.name()) != addition.is_withdrawn(),
            "the work in {} was added or withdrawn after the shards ran; run them again",
            shown(addition.folder())
        );
    }
    Ok(())
}

/// The joined report claims only the weakest protection that any shard had.
fn results_of(shards: Vec<StoredShard>) -> Vec<RawResults> {
    let mut results: Vec<RawResults> = shards.into_iter().map(|shard| shard.raw).collect();
    let protections = results.iter().map(|raw| raw.unscored.protection);
    if let Some(weakest) = protections.min_by_key(|protection| protection.strength()) {
        for raw in &mut results {
            raw.unscored.protection = weakest;
        }
    }
    results
}

impl MergeOptions {
    fn options(&self, call: &ShardCall) -> Options {
        let mut options = call.options.with(|flags| {
            let paths = [&mut flags.testcases, &mut flags.expected, &mut flags.class];
            for path in paths.into_iter().flatten() {
                *path = locate(path, call);
            }
            flags.class.take_if(|class| !class.exists());
            flags.reports.clone_from(&self.reports);
        });
        let typed_root = options.root();
        let is_here = SIGNS_OF_ASSIGNMENT
            .iter()
            .any(|name| typed_root.join(name).exists());
        options.root = Some(match &self.root {
            Some(root) => root.clone(),
            None if is_here => typed_root.to_owned(),
            None => locate(typed_root, call),
        });
        options
    }

    fn sheet(&self, call: &ShardCall) -> Option<SheetOptions> {
        if self.sheet.is_some() {
            return self.sheet.clone();
        }
        let mut sheet = call.sheet.clone()?;
        for path in sheet.paths() {
            *path = locate(path, call);
        }
        Some(sheet)
    }
}

/// A path as the shard's command typed it: from that command's folder where that is still there,
/// as on a shared disk, and else from this one, as in another CI job's checkout.
fn locate(path: &Path, call: &ShardCall) -> PathBuf {
    let there = call.folder.join(path);
    if there.exists() {
        there
    } else {
        path.to_owned()
    }
}
