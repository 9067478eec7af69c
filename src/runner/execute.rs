//! Judges a batch of submissions: the order of the work, and its results.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use parking_lot::Mutex;

use super::batch::Batch;
use super::chains::Skipping;
use super::events::Stage;
use super::finish::{is_failed_by_any, nobody_passes};
use super::pool::Turn;
use super::raw::RawResults;
use super::session::{Open, Session, pace_key};
use super::submission::Submission;
use crate::assignment::Case;
use crate::judge::{Files, Fingerprint, units_of};
use crate::model::{CaseInfo, REPORT_SCHEMA, Report, ReportKind, SubmissionReport, digest_of};
use crate::sandbox::Bench;
use crate::text::excerpt_of;

/// Inputs below this size take no time worth planning for.
const LARGE_INPUT_BYTES: u64 = 64 << 10;

enum Task {
    Open(usize),
    /// With the index of the program.
    Run(Arc<Open>, usize, Vec<usize>),
}

/// The results, and each submission's files where it got that far.
pub fn execute(
    batch: Batch<'_>,
    submissions: &[Submission],
    kind: ReportKind,
) -> Result<(RawResults, Vec<Option<Files>>)> {
    let Batch {
        judge,
        workers,
        cases,
        store,
        ..
    } = batch;
    let stage = Stage::begin(batch.listener, submissions.len() * cases.len(), "cases");
    let units = units_in_order(&batch);
    let fingerprinted = store.map_or(&[][..], |_| cases);
    let session = Session {
        batch,
        submissions,
        links: batch.skipping.links(cases, units.iter().flatten().copied()),
        fingerprints: workers.map(fingerprinted, |case, bench| {
            Fingerprint::of(case, &judge.staff, bench).map(digest_of)
        })?,
        details: Mutex::default(),
    };
    let mut order: Vec<usize> = (0..submissions.len()).collect();
    let last_time = |index: usize| store?.get(&pace_key(&submissions[index]));
    order.sort_by_cached_key(|&index| Reverse(last_time(index).unwrap_or(Duration::MAX)));

    let (closed, put_off) = (Mutex::new(BTreeMap::new()), Mutex::new(Vec::new()));
    let work = |task, bench: &mut Bench<'_>, turn: &Turn<'_, Task>, is_alone: bool| {
        let open = match task {
            Task::Open(index) => {
                let open = Arc::new(session.open(index, bench)?);
                let due = session.due(&open, &units);
                stage.advance(cases.len() - due.iter().map(|(_, unit)| unit.len()).sum::<usize>());
                let runs = due
                    .into_iter()
                    .map(|(part, unit)| Task::Run(open.clone(), part, unit));
                turn.follow_with(runs);
                open
            }
            Task::Run(open, part, unit) => {
                let need_core = &|needed| turn.need_core(needed);
                let step = session.run(&open, (part, &unit), is_alone, need_core, bench)?;
                if step.is_put_off {
                    put_off.lock().push(Task::Run(open, part, unit));
                    return Ok(());
                }
                stage.advance(unit.len() - step.again.iter().map(Vec::len).sum::<usize>());
                let again = step.again.into_iter();
                turn.follow_with(again.map(|unit| Task::Run(open.clone(), part, unit)));
                open
            }
        };
        // Each of a submission's tasks holds it, and the last one closes it.
        if let Some(open) = Arc::into_inner(open) {
            let (index, results) = (open.index, session.close(open, bench)?);
            closed.lock().insert(index, results);
        }
        Ok(())
    };
    let seeds = order.into_iter().map(Task::Open).collect();
    let together = workers.at_most(submissions.len() * cases.len());
    together.work_through(seeds, &|task, bench, turn| work(task, bench, turn, false))?;
    // The runs that other work may have slowed down come last, so that nothing waits for them.
    let again = std::mem::take(&mut *put_off.lock());
    let apart = workers.apart().at_most(again.len());
    apart.work_through(again, &|task, bench, turn| work(task, bench, turn, true))?;
    let (reports, evidence, files) = closed.into_inner().into_values().collect();
    let unscored = report_of(&batch, kind, reports)?;
    if let Some(store) = store.filter(|_| nobody_passes(&unscored, cases)) {
        store.forget_new();
    }
    Ok((RawResults { unscored, evidence }, files))
}

/// Large inputs start early, unless case order decides what is skipped.
fn units_in_order(batch: &Batch<'_>) -> Vec<Vec<usize>> {
    let first: HashSet<&String> = batch.first.iter().collect();
    let (mut units, jobs) = (units_of(batch.cases), batch.workers.jobs);
    let may_reorder =
        batch.skipping != Skipping::Everything && (jobs + 1..jobs * 100).contains(&units.len());
    units.sort_by_cached_key(|unit| {
        let case = &batch.cases[unit[0]];
        let input = (may_reorder && case.chain.is_none()).then(|| case.input.size());
        let size = input.and_then(Result::ok).unwrap_or(0);
        (
            !first.contains(&case.name),
            Reverse(size / LARGE_INPUT_BYTES),
        )
    });
    units
}

fn report_of(
    batch: &Batch<'_>,
    kind: ReportKind,
    submissions: Vec<SubmissionReport>,
) -> Result<Report> {
    let info = |(index, case): (usize, &Case)| {
        // An interactor's input holds what the program is to find out.
        let is_shown = case.judging.interactor.is_none()
            && case.test().is_none()
            && is_failed_by_any(index, &submissions);
        Ok(CaseInfo {
            name: case.name.clone(),
            group: case.group.clone(),
            hidden: case.hidden,
            max_score: case.max_score,
            limits: Some(case.limits),
            input: is_shown
                .then(|| excerpt_of(&case.input, 30, 1500))
                .transpose()?,
        })
    };
    let assignment = batch.judge.assignment;
    Ok(Report {
        schema: REPORT_SCHEMA,
        kind,
        title: assignment.title.clone(),
        protection: batch.judge.sandbox.protection(),
        filter: assignment.filter.clone(),
        shard: None,
        lms: None,
        notes: Vec::new(),
        cases: batch
            .cases
            .iter()
            .enumerate()
            .map(info)
            .collect::<Result<_>>()?,
        submissions,
    })
}
