//! Judges a batch of submissions: the order of the work, and its results.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use model::text::excerpt_of;
use model::{CaseInfo, REPORT_SCHEMA, Report, ReportKind, SubmissionReport, digest_of};
use parking_lot::Mutex;
use sandbox::Worker;

use super::batch::Batch;
use super::chains::Skipping;
use super::denials::ReferenceDenials;
use super::events::Stage;
use super::finish::{is_failed_by_any, nobody_passes};
use super::pool::Turn;
use super::raw::RawResults;
use super::session::{Open, Session, pace_key};
use super::submission::Submission;
use crate::assignment::Case;
use crate::judge::{Files, Fingerprint, units_of};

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
        fingerprints: workers.map(fingerprinted, |case, worker| {
            Fingerprint::of(case, &judge.staff, worker).map(digest_of)
        })?,
        details: Mutex::default(),
        reference_denials: ReferenceDenials::default(),
    };
    let mut order: Vec<usize> = (0..submissions.len()).collect();
    let last_time = |index: usize| store?.get(&pace_key(&submissions[index]));
    order.sort_by_cached_key(|&index| Reverse(last_time(index).unwrap_or(Duration::MAX)));

    let (closed, put_off) = (Mutex::new(BTreeMap::new()), Mutex::new(Vec::new()));
    let work = |task, worker: &mut Worker<'_>, turn: &Turn<'_, Task>, is_alone: bool| {
        let mut open = match task {
            Task::Open(index) => {
                let mut open = session.open(index, worker)?;
                let due = session.due(&open, &units);
                stage.advance(cases.len() - due.iter().map(|(_, unit)| unit.len()).sum::<usize>());
                let (hidden, visible) = due
                    .into_iter()
                    .partition(|(_, unit)| cases[unit[0]].is_secret());
                open.held_back = hidden;
                let open = Arc::new(open);
                turn.follow_with(runs_of(&open, visible));
                open
            }
            Task::Run(open, part, unit) => {
                let need_core = &|needed| turn.need_core(needed);
                let step = session.run(&open, (part, &unit), is_alone, need_core, worker)?;
                if step.is_put_off {
                    put_off.lock().push(Task::Run(open, part, unit));
                    return Ok(());
                }
                stage.advance(unit.len());
                open
            }
        };
        // Each of a submission's tasks holds it. The last one starts its hidden units, or closes it.
        while let Some(mut idle) = Arc::into_inner(open) {
            let hidden = std::mem::take(&mut idle.held_back);
            if hidden.is_empty() {
                let (index, results) = (idle.index, session.close(idle, worker)?);
                closed.lock().insert(index, results);
                break;
            }
            open = Arc::new(idle);
            turn.follow_with(runs_of(&open, hidden));
        }
        Ok(())
    };
    let seeds = order.into_iter().map(Task::Open).collect();
    let together = workers.at_most(submissions.len() * cases.len());
    together.work_through(seeds, &|task, worker, turn| work(task, worker, turn, false))?;
    // The runs that other work may have slowed down come last, so that nothing waits for them.
    let again = std::mem::take(&mut *put_off.lock());
    let apart = workers.apart().at_most(again.len());
    apart.work_through(again, &|task, worker, turn| work(task, worker, turn, true))?;
    let (reports, evidence, files) = closed.into_inner().into_values().collect();
    let unscored = report_of(&batch, kind, reports)?;
    if let Some(store) = store.filter(|_| nobody_passes(&unscored, cases)) {
        store.forget_new();
    }
    Ok((RawResults { unscored, evidence }, files))
}

fn runs_of(open: &Arc<Open>, units: Vec<(usize, Vec<usize>)>) -> impl Iterator<Item = Task> {
    let units = units.into_iter();
    units.map(|(part, unit)| Task::Run(Arc::clone(open), part, unit))
}

/// Hidden units come last. Large inputs start early, unless case order decides what is skipped.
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
            case.is_secret(),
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
