//! Judges a batch of submissions: the order of the work, and its results.
//!
//! The submissions that were slowest last time start first, as do large inputs. A submission's
//! hidden units wait until its visible ones are over. Runs that other work may have slowed down
//! are repeated last, so that nothing waits for them.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashSet};
use std::mem;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use model::log::hidden_work_if;
use model::text::excerpt_of;
use model::{CaseInfo, REPORT_SCHEMA, Report, ReportKind, SubmissionReport, digest_of};
use parking_lot::Mutex;
use sandbox::Worker;

use super::batch::Batch;
use super::chains::Skipping;
use super::close::ClosedSubmission;
use super::denials::ReferenceDenials;
use super::events::Stage;
use super::finish::{is_failed_by_any, nobody_passes};
use super::pool::TaskContext;
use super::raw::RawResults;
use super::session::{DueUnit, OpenSubmission, Session, duration_key};
use super::submission::Submission;
use crate::judge::{Files, Fingerprint, units_of};

/// Inputs below this size take no time worth planning for.
const LARGE_INPUT_BYTES: u64 = 64 << 10;

enum Task {
    /// With the index of a submission.
    Open(usize),
    Run(Arc<OpenSubmission>, DueUnit),
}

struct Execution<'a> {
    session: Session<'a>,
    /// The indices of each unit's cases, in the order in which the units start.
    units: Vec<Vec<usize>>,
    stage: Stage<'a>,
    /// The runs that must be repeated with no other work beside them.
    postponed: Mutex<Vec<Task>>,
    /// By the index of the submission.
    closed: Mutex<BTreeMap<usize, ClosedSubmission>>,
}

/// The results, and each submission's files where it got that far.
pub fn execute(
    batch: Batch<'_>,
    submissions: &[Submission],
    kind: ReportKind,
) -> Result<(RawResults, Vec<Option<Files>>)> {
    let case_count = submissions.len() * batch.cases.len();
    tracing::info!(
        submissions = submissions.len(),
        cases = batch.cases.len(),
        "judging"
    );
    let stage = Stage::begin(batch.listener, case_count, "cases");
    let units = units_in_order(&batch);
    let case_order = units.iter().flatten().copied();
    let execution = Execution {
        session: Session {
            batch,
            submissions,
            chain_positions: batch.skipping.chain_positions(batch.cases, case_order),
            fingerprints: fingerprints(&batch)?,
            details: Mutex::default(),
            reference_denials: ReferenceDenials::default(),
        },
        units,
        stage,
        postponed: Mutex::default(),
        closed: Mutex::default(),
    };

    let opening = slowest_first(&batch, submissions);
    let together = batch.workers.at_most(case_count);
    together.work_through(opening, &|task, worker, context| {
        execution.perform(task, false, worker, context)
    })?;
    let postponed = mem::take(&mut *execution.postponed.lock());
    let apart = batch.workers.on_whole_cores().at_most(postponed.len());
    apart.work_through(postponed, &|task, worker, context| {
        execution.perform(task, true, worker, context)
    })?;

    let closed = execution.closed.into_inner().into_values();
    let (reports, evidence, files) = closed
        .map(|closed| (closed.report, closed.evidence, closed.files))
        .collect();
    let unscored = report_of(&batch, kind, reports)?;
    if let Some(store) = batch.store
        && nobody_passes(&unscored, batch.cases)
    {
        store.forget_new();
    }
    Ok((RawResults { unscored, evidence }, files))
}

impl Execution<'_> {
    fn perform(
        &self,
        task: Task,
        is_alone: bool,
        worker: &mut Worker<'_>,
        context: &TaskContext<'_, Task>,
    ) -> Result<()> {
        let index = match &task {
            Task::Open(index) => *index,
            Task::Run(open, _) => open.index,
        };
        let id = &self.session.submissions[index].known.id;
        let _span = tracing::info_span!("submission", id).entered();
        let open = match task {
            Task::Open(index) => self.open(index, worker, context)?,
            Task::Run(open, unit) => {
                let need_core = &|is_needed| context.need_core(is_needed);
                let is_done = self
                    .session
                    .run(&open, &unit, is_alone, need_core, worker)?;
                if !is_done {
                    self.postponed.lock().push(Task::Run(open, unit));
                    return Ok(());
                }
                self.stage.advance(unit.cases.len());
                open
            }
        };
        self.release(open, worker, context)
    }

    /// Opens a submission, and queues its visible units.
    fn open(
        &self,
        index: usize,
        worker: &mut Worker<'_>,
        context: &TaskContext<'_, Task>,
    ) -> Result<Arc<OpenSubmission>> {
        let cases = self.session.batch.cases;
        let mut open = self.session.open(index, worker)?;
        let due = self.session.due_units(&open, &self.units);
        let due_cases: usize = due.iter().map(|unit| unit.cases.len()).sum();
        self.stage.advance(cases.len() - due_cases);

        let (hidden, visible) = due
            .into_iter()
            .partition(|unit| cases[unit.cases[0]].is_secret());
        open.held_back = hidden;
        let open = Arc::new(open);
        queue_runs(&open, visible, context);
        Ok(open)
    }

    /// Each of a submission's tasks holds it. The last to let go starts its hidden units, or
    /// closes it.
    fn release(
        &self,
        mut open: Arc<OpenSubmission>,
        worker: &mut Worker<'_>,
        context: &TaskContext<'_, Task>,
    ) -> Result<()> {
        while let Some(mut idle) = Arc::into_inner(open) {
            let hidden = mem::take(&mut idle.held_back);
            if hidden.is_empty() {
                let index = idle.index;
                let closed = self.session.close(idle, worker)?;
                self.closed.lock().insert(index, closed);
                break;
            }
            open = Arc::new(idle);
            queue_runs(&open, hidden, context);
        }
        Ok(())
    }
}

fn queue_runs(open: &Arc<OpenSubmission>, units: Vec<DueUnit>, context: &TaskContext<'_, Task>) {
    let units = units.into_iter();
    context.follow_with(units.map(|unit| Task::Run(Arc::clone(open), unit)));
}

/// By case. Only a store needs them.
fn fingerprints(batch: &Batch<'_>) -> Result<Vec<blake3::Hash>> {
    if batch.store.is_none() {
        return Ok(Vec::new());
    }
    batch.workers.map(batch.cases, |case, worker| {
        let _hidden = hidden_work_if(case.is_secret());
        Fingerprint::of(case, &batch.judge.staff, worker).map(digest_of)
    })
}

/// The tasks that open `submissions`. One that has never been judged counts as slow.
fn slowest_first(batch: &Batch<'_>, submissions: &[Submission]) -> Vec<Task> {
    let last_duration = |index: usize| batch.store?.get(&duration_key(&submissions[index]));
    let mut order: Vec<usize> = (0..submissions.len()).collect();
    order.sort_by_cached_key(|&index| Reverse(last_duration(index).unwrap_or(Duration::MAX)));
    order.into_iter().map(Task::Open).collect()
}

/// Hidden units come last. Large inputs start early, unless case order decides what is skipped.
fn units_in_order(batch: &Batch<'_>) -> Vec<Vec<usize>> {
    let first: HashSet<&String> = batch.first.iter().collect();
    let mut units = units_of(batch.cases);
    let jobs = batch.workers.jobs;
    // With few units all start at once, and with very many no single one holds up the end.
    let order_matters = (jobs + 1..jobs * 100).contains(&units.len());
    let may_reorder = order_matters && batch.skipping != Skipping::Everything;
    units.sort_by_cached_key(|unit| {
        let case = &batch.cases[unit[0]];
        let input_bytes = if may_reorder && case.chain.is_none() {
            case.input.size().unwrap_or(0)
        } else {
            0
        };
        (
            case.is_secret(),
            !first.contains(&case.name),
            Reverse(input_bytes / LARGE_INPUT_BYTES),
        )
    });
    units
}

fn report_of(
    batch: &Batch<'_>,
    kind: ReportKind,
    submissions: Vec<SubmissionReport>,
) -> Result<Report> {
    let mut cases = Vec::new();
    for (index, case) in batch.cases.iter().enumerate() {
        // An interactor's input holds what the program is to find out.
        let shows_input = case.judging.interactor.is_none()
            && case.test().is_none()
            && is_failed_by_any(index, &submissions);
        let hidden_test = case
            .test()
            .filter(|test| case.hidden && !test.name.is_empty());
        cases.push(CaseInfo {
            name: case.name.clone(),
            full_name: hidden_test.map(|test| format!("{} ({})", case.name, test.name)),
            group: case.group.clone(),
            hidden: case.hidden,
            released: false,
            visibility: case.visibility,
            max_score: case.max_score,
            extra_credit: case.is_extra_credit,
            limits: Some(case.limits),
            input: shows_input
                .then(|| excerpt_of(&case.input, 30, 1500))
                .transpose()?,
        });
    }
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
        cases,
        submissions,
    })
}
