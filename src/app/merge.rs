//! Joins shards, and finishes them as one run would have.

use std::collections::{BTreeMap, HashMap};
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use engine::assignment::Needs;
use engine::runner::{RawResults, finish};
use grades::report::{OutputFolder, SOURCES, folder_for_run, read_json, student_stems};
use lms::SheetOptions;
use model::{ReportKind, ShardStamp};

use super::added::withdrawn_ids;
use super::history::{GradingHistory, Invocation};
use super::last_report::LastReport;
use super::marking::{ClassOutcome, StaffFiles};
use super::options::Options;
use super::publish::RunOutcome;
use super::shard::{Call, SHARD_FILE, marking_digest};

/// What is not given is as the shards' commands had it.
#[derive(Clone, Debug, Default)]
pub struct MergeOptions {
    pub shards: Vec<PathBuf>,
    pub root: Option<PathBuf>,
    pub reports: Option<PathBuf>,
    pub sheet: Option<SheetOptions>,
    pub gradescope: bool,
    /// The causes and students whose reviews are settled as proposed.
    pub accepted: Vec<String>,
    /// Whether the reports may lose students.
    pub may_replace: bool,
}

pub enum Merged {
    Run(RunOutcome),
    Class(ClassOutcome),
}

struct StoredShard {
    folder: PathBuf,
    stamp: ShardStamp,
    call: Call,
    raw: RawResults,
}

pub fn merge(merge: &MergeOptions) -> Result<Merged> {
    let shards = read_all(&merge.shards)?;
    let (call, kind) = (&shards[0].call, shards[0].raw.unscored.kind);
    let options = merge.options(call);
    let mut assignment = options.load(Needs::Cases)?;
    ensure!(
        marking_digest(&assignment) == call.marking_digest
            && shards.iter().all(|it| it.raw.fits(assignment.cases.len())),
        "the shards in {} come from other cases or settings than {}; name their assignment with -C, or run them again",
        shards[0].folder.display(),
        assignment.root.display()
    );
    let (mut formats, mut sheet) = (call.formats, call.sheet.clone());
    formats.gradescope |= merge.gradescope;
    (sheet.iter_mut().flat_map(SheetOptions::paths)).for_each(|it| *it = found(it, call));

    let shown = call.sources.clone();
    let (mut raws, mut sources) = (Vec::new(), HashMap::new());
    let mut judged_with = BTreeMap::new();
    let weakest = shards
        .iter()
        .map(|it| it.raw.unscored.protection)
        .min_by_key(|it| it.strength());
    for StoredShard {
        folder,
        mut raw,
        call,
        ..
    } in shards
    {
        judged_with.extend(call.judged_with);
        let ids = raw.unscored.submissions.iter().map(|it| it.id.clone());
        let stems = student_stems(&raw.unscored).into_iter();
        sources.extend(ids.zip(stems.map(|stem| folder.join(SOURCES).join(stem))));
        raw.unscored.protection = weakest.unwrap_or(raw.unscored.protection);
        raws.push(raw);
    }
    if kind == ReportKind::Run {
        ensure!(
            merge.accepted.is_empty(),
            "--accept is for the shards of a class, and these are of a run"
        );
        let auto = finish(RawResults::join_cases(raws, &assignment.cases), &assignment);
        let output = OutputFolder::begin(&folder_for_run(&assignment.reports))?;
        return formats.publish(auto, &shown, output).map(Merged::Run);
    }
    let last = LastReport::read_or_redirect(&mut assignment, None);
    let sheet = merge.sheet.as_ref().or(sheet.as_ref());
    let history = GradingHistory::load(&assignment.root, Some(&assignment.reports))?;
    let class = options
        .overrides
        .class
        .as_ref()
        .filter(|_| assignment.filter.is_empty());
    let invocation =
        class.map(|it| Invocation::new(it, &assignment.reports, sheet, &options.overrides));
    let mut invocation = invocation.transpose()?;
    let recalled = invocation
        .as_mut()
        .map(|it| history.recall_worksheet(it, merge.may_replace))
        .transpose()?;
    let sheet = sheet.or(invocation.as_ref().and_then(|it| it.worksheet.as_ref()));
    let mut staff_files = StaffFiles::load(&assignment, sheet)?;
    staff_files.judged_with = judged_with;
    let mut auto = finish(RawResults::join_submissions(raws), &assignment);
    auto.unmarked.notes.extend(recalled.flatten());
    if let Some(last) = last.as_ref().filter(|_| !merge.may_replace) {
        let students = auto.unmarked.submissions.iter();
        let ids = students.flat_map(|it| it.origin.aliases.iter().chain([&it.id]));
        let additions =
            Vec::from_iter(invocation.iter().flat_map(|it| history.additions(it, true)));
        last.ensure_nobody_is_lost(ids.chain(withdrawn_ids(&additions)), &assignment.reports)?;
    }
    invocation.iter().try_for_each(|it| history.save(it))?;
    let sources: Vec<_> = auto
        .unmarked
        .submissions
        .iter()
        .map(|it| sources.remove(&it.id))
        .collect();
    let output = OutputFolder::begin(&assignment.reports)?;
    let mut outcome = staff_files.publish(
        auto,
        &merge.accepted,
        &sources,
        (&options, &assignment),
        output,
    )?;
    outcome.changes = last.map(|it| it.changes(&outcome.report));
    Ok(Merged::Class(outcome))
}

/// A path as the shard's command typed it: from that command's folder where that is still there,
/// as on a shared disk, and else from this one, as in another CI job's checkout.
fn found(path: &Path, call: &Call) -> PathBuf {
    Some(call.folder.join(path))
        .filter(|there| there.exists())
        .unwrap_or_else(|| path.to_owned())
}

impl MergeOptions {
    fn options(&self, call: &Call) -> Options {
        let mut options = call.options.with(|it| {
            for path in [&mut it.testcases, &mut it.expected, &mut it.class]
                .into_iter()
                .flatten()
            {
                *path = found(path, call);
            }
            it.class.take_if(|class| !class.exists());
            it.reports.clone_from(&self.reports);
        });
        let root = options.root.take().unwrap_or_else(|| ".".into());
        let is_here = ["autograde.toml", "testcases", "problem.yaml"]
            .iter()
            .any(|it| root.join(it).exists());
        options.root =
            (self.root.clone()).or(Some(if is_here { root } else { found(&root, call) }));
        options
    }
}

impl StoredShard {
    fn read(folder: &Path) -> Result<Self> {
        let name = folder.display();
        let stamp = read_json(&folder.join("report.json"))?.shard;
        let stamp =
            stamp.with_context(|| format!("{name} is not a shard; it was made without --shard"))?;
        let bytes = fs::read(folder.join(SHARD_FILE)).unwrap_or_default();
        let stored = serde_json::from_slice::<(Call, RawResults)>(&bytes).ok();
        let stored = stored.filter(|(_, raw)| raw.unscored.shard.as_ref() == Some(&stamp));
        let (call, mut raw) = stored.with_context(|| {
            format!("{name} lacks its {SHARD_FILE}, or is from another version; run it again")
        })?;
        raw.unscored.shard = None;
        Ok(Self {
            folder: folder.to_owned(),
            stamp,
            call,
            raw,
        })
    }

    fn is_like(&self, other: &Self) -> bool {
        (&self.stamp.work_digest, self.stamp.count) == (&other.stamp.work_digest, other.stamp.count)
    }

    fn name(&self) -> String {
        let ShardStamp { index, count, .. } = self.stamp;
        format!("shard {index}/{count} in {}", self.folder.display())
    }
}

/// All shards of one piece of work, in order.
fn read_all(folders: &[PathBuf]) -> Result<Vec<StoredShard>> {
    let mut shards = folders
        .iter()
        .map(|it| StoredShard::read(it))
        .collect::<Result<Vec<_>>>()?;
    let likes = |shard: &&StoredShard| shards.iter().filter(|it| it.is_like(shard)).count();
    let usual = shards.iter().rev().max_by_key(likes);
    let usual = usual.context("name the shards' report folders")?;
    if let Some(foreign) = shards.iter().find(|it| !it.is_like(usual)) {
        let (foreign, usual) = (foreign.name(), usual.name());
        bail!(
            "{foreign} is foreign: it comes from other cases, settings or submissions than {usual}; run it again"
        );
    }
    let count = usual.stamp.count;
    shards.sort_by_key(|it| it.stamp.index);
    if let Some([first, second]) = shards
        .array_windows()
        .find(|[a, b]| a.stamp.index == b.stamp.index)
    {
        let (first, second) = (first.name(), second.folder.display());
        bail!("{first} is repeated in {second}; name each shard once");
    }
    let missing = (1..=count).filter(|index| !shards.iter().any(|it| it.stamp.index == *index));
    let missing: Vec<String> = missing.take(20).map(|it| format!("{it}/{count}")).collect();
    ensure!(
        missing.is_empty(),
        "shard {} is missing; run it, and name its report folder too",
        missing.join(", ")
    );
    Ok(shards)
}
