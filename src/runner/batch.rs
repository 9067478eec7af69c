//! Builds and judges a batch of submissions.

use std::cmp::Reverse;
use std::collections::HashSet;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use anyhow::Result;

use super::entry::{Entry, Opened, Part};
use super::pool::{Turn, map_in_parallel, work_through};
use super::progress::{Link, OpenEntry, Progress};
use super::store::Store;
use crate::assignment::{Case, Partial};
use crate::judge::{Attempt, Bench, Checking, Files, Judge, Judged};
use crate::model::{Detail, Obstacle, SubmissionReport, Verdict};
use crate::text::Source;
use crate::toolchain::BuildOutcome;

/// Inputs below this size take no time worth planning for.
const LARGE_INPUT_BYTES: u64 = 64 << 10;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Skipping {
    Never,
    /// The rest of an all-or-nothing group, after its first failure.
    WithinGroups,
    /// All that comes after the first failure.
    Everything,
}

pub enum Event<'a> {
    /// This many more cases need no more work.
    Advanced(usize),
    /// A program has just run on a case.
    Ran(&'a Judged),
}

type OnOutput<'a> = dyn Fn(&Case, &dyn Source, Verdict) -> Result<()> + Sync + 'a;

pub struct Batch<'a> {
    pub judge: &'a Judge<'a>,
    /// All of the assignment's, or some of them in order.
    pub cases: &'a [Case],
    /// Whether the case at an index is to run here. The others come out as skipped.
    pub is_ours: &'a (dyn Fn(usize) -> bool + Sync),
    pub jobs: usize,
    pub store: Option<&'a Store>,
    pub skipping: Skipping,
    pub checking: Checking,
    /// Whether to check the rules and handed-in outputs, and to explain crashes.
    pub gives_feedback: bool,
    /// The names of cases to run before the others.
    pub first: &'a [String],
    pub on_event: &'a (dyn Fn(Event<'_>) + Sync),
    pub on_output: &'a OnOutput<'a>,
}

pub struct Graded {
    pub report: SubmissionReport,
    /// By case, a checker's score.
    pub partials: Vec<Option<Partial>>,
    /// What the staff must mend, where the grader, a checker or a toolchain failed.
    pub fault: Option<String>,
    pub files: Option<Arc<Files>>,
}

enum Task {
    Open(usize),
    Run(Arc<OpenEntry>, usize),
}

/// One call of [`Batch::judge`].
pub(super) struct Session<'a> {
    pub batch: &'a Batch<'a>,
    pub entries: &'a [Entry],
    /// Case indices, in the order to run them.
    order: Vec<usize>,
    pub links: Vec<Option<Link>>,
    /// Empty without a store.
    case_digests: Vec<blake3::Hash>,
    /// Many students fail alike, and share one copy of the details.
    details: Mutex<HashSet<Arc<Detail>>>,
    graded: Mutex<Vec<(usize, Graded)>>,
}

impl<'a> Batch<'a> {
    pub fn new(judge: &'a Judge<'a>, jobs: usize) -> Self {
        Self {
            judge,
            cases: &judge.assignment.cases,
            is_ours: &|_| true,
            jobs,
            store: None,
            skipping: Skipping::WithinGroups,
            checking: Checking::Output,
            gives_feedback: true,
            first: &[],
            on_event: &|_| {},
            on_output: &|_, _, _| Ok(()),
        }
    }

    /// Fails on the first case that is faulty in itself.
    pub fn preflight(&self, reveal_hidden: bool) -> Result<()> {
        let cases: Vec<&Case> = self
            .cases
            .iter()
            .filter(|case| Judge::needs_preflight(case))
            .collect();
        map_in_parallel(self.judge, self.jobs, &cases, |case, bench| {
            self.judge.preflight(case, reveal_hidden, bench)
        })
        .map(drop)
    }

    /// One result per entry, in order.
    pub fn judge(&self, entries: &[Entry]) -> Result<Vec<Graded>> {
        let digested = if self.store.is_some() {
            self.cases
        } else {
            &[]
        };
        let order = self.order();
        let session = Session {
            batch: self,
            entries,
            links: self.links(&order),
            order,
            case_digests: map_in_parallel(self.judge, self.jobs, digested, |case, bench| {
                self.judge.case_digest(case, bench)
            })?,
            details: Mutex::default(),
            graded: Mutex::default(),
        };
        let mut indices: Vec<usize> = (0..entries.len()).collect();
        let last_time = |&index: &usize| {
            self.store
                .and_then(|store| store.get(&pace_key(&entries[index])))
        };
        indices.sort_by_cached_key(|index| Reverse(last_time(index).unwrap_or(Duration::MAX)));
        let jobs = self.jobs.min(entries.len() * self.cases.len()).max(1);
        work_through(
            self.judge,
            jobs,
            indices.into_iter().map(Task::Open).collect(),
            &|task, bench, turn| match task {
                Task::Open(index) => session.open(index, bench, turn),
                Task::Run(entry, case) => session.run(&entry, case, bench, turn),
            },
        )?;
        let mut graded = session
            .graded
            .into_inner()
            .unwrap_or_else(PoisonError::into_inner);
        graded.sort_by_key(|(index, _)| *index);
        Ok(graded.into_iter().map(|(_, graded)| graded).collect())
    }

    /// Large inputs start early, unless case order decides what is skipped.
    fn order(&self) -> Vec<usize> {
        let first: HashSet<&String> = self.first.iter().collect();
        let mut order: Vec<usize> = (0..self.cases.len()).collect();
        let may_reorder = self.skipping != Skipping::Everything
            && (self.jobs + 1..self.jobs * 100).contains(&order.len());
        order.sort_by_cached_key(|&index| {
            let case = &self.cases[index];
            let size = (may_reorder && case.chain.is_none())
                .then(|| case.input.path.metadata().map_or(0, |file| file.len()));
            (
                !first.contains(&case.name),
                Reverse(size.unwrap_or(0) / LARGE_INPUT_BYTES),
            )
        });
        order
    }

    fn links(&self, order: &[usize]) -> Vec<Option<Link>> {
        let mut links = vec![None; order.len()];
        for (place, &index) in order.iter().enumerate() {
            links[index] = match self.skipping {
                Skipping::Never => None,
                Skipping::WithinGroups => self.cases[index].chain.map(|chain| (chain, index)),
                Skipping::Everything => Some((0, place)),
            };
        }
        links
    }
}

/// Keys how long an entry took, to start slow ones first. It outlives any change.
fn pace_key(entry: &Entry) -> blake3::Hash {
    blake3::hash(format!("pace {}", entry.report.id).as_bytes())
}

impl Session<'_> {
    /// The store's key for `what` of a part, or of a part on a case.
    pub fn key(&self, what: &str, part: &Part, case: Option<usize>) -> blake3::Hash {
        let case = case
            .and_then(|case| self.case_digests.get(case))
            .map_or(&[][..], |digest| digest.as_bytes());
        self.batch.judge.builder.key(&[
            what.as_bytes(),
            part.digest().as_bytes(),
            case,
            &[self.batch.checking as u8],
        ])
    }

    fn open(&self, index: usize, bench: &mut Bench<'_>, turn: &Turn<'_, Task>) -> Result<()> {
        let Batch {
            judge,
            cases,
            store,
            on_event,
            ..
        } = *self.batch;
        let started = Instant::now();
        let mut progress = Progress::new(cases.len());
        let opened = self.entries[index]
            .open(judge, cases, bench)
            .unwrap_or_else(|(obstacle, files)| {
                progress.obstacle = Some(obstacle);
                Opened {
                    files,
                    parts: Vec::new(),
                    part_of_case: Vec::new(),
                }
            });
        for (case, &part) in opened.part_of_case.iter().enumerate() {
            if let Some(judged) = store
                .and_then(|store| store.get(&self.key("result", &opened.parts[part], Some(case))))
            {
                progress.record(
                    case,
                    self.links[case],
                    self.share_detail(Judged::weighed_for(judged, &cases[case])),
                );
            }
        }
        let is_due = |progress: &Progress, case: usize| {
            (self.batch.is_ours)(case)
                && progress.results[case].is_none()
                && !progress.is_skipped(self.links[case])
        };
        let (mut programs, mut builds) = (Vec::new(), Vec::new());
        for (number, part) in opened.parts.iter().enumerate() {
            let own_cases = || (0..cases.len()).filter(|&case| opened.part_of_case[case] == number);
            let key = self.key("build", part, None);
            let stored: Option<BuildOutcome> = store.and_then(|store| store.get(&key));
            let (build, program) = match stored {
                Some(build)
                    if build.report.errors.is_some()
                        || !own_cases().any(|case| is_due(&progress, case)) =>
                {
                    (Some(build), None)
                }
                _ => match part.build(judge, bench) {
                    Ok((build, program)) => {
                        if let (Some(store), Some(build)) =
                            (store, build.as_ref().filter(|build| build.repeatable))
                        {
                            store.put(&key, build)?;
                        }
                        (build, program)
                    }
                    Err(fault) => {
                        progress.obstacle = Some(fault.into());
                        (None, None)
                    }
                },
            };
            if let Some(build) = build.as_ref().filter(|build| build.report.errors.is_some()) {
                own_cases().for_each(|case| {
                    progress.results[case] = Some(Judged::new(Verdict::CompileError))
                });
                progress.obstacle = progress
                    .obstacle
                    .or(build.review.clone().map(Obstacle::Review));
            }
            programs.push(program);
            builds.push(build);
        }
        if matches!(progress.obstacle, Some(Obstacle::Fault(_))) {
            bench.reset();
        }
        let due: Vec<usize> = self
            .order
            .iter()
            .copied()
            .filter(|&case| progress.obstacle.is_none() && is_due(&progress, case))
            .collect();
        progress.outstanding = due.len();
        on_event(Event::Advanced(cases.len() - due.len()));
        let entry = Arc::new(OpenEntry {
            index,
            opened,
            programs,
            builds,
            started,
            progress: Mutex::new(progress),
        });
        if due.is_empty() {
            return self.close(&entry, bench);
        }
        turn.follow_with(
            due.into_iter()
                .map(|case| Task::Run(Arc::clone(&entry), case)),
        );
        Ok(())
    }

    fn run(
        &self,
        entry: &OpenEntry,
        index: usize,
        bench: &mut Bench<'_>,
        turn: &Turn<'_, Task>,
    ) -> Result<()> {
        let Batch {
            judge,
            cases,
            store,
            checking,
            on_event,
            on_output,
            ..
        } = *self.batch;
        let (case, part) = (&cases[index], entry.opened.part_of_case[index]);
        let is_wanted = {
            let progress = entry.progress();
            progress.obstacle.is_none() && !progress.is_skipped(self.links[index])
        };
        if let Some(program) = entry.programs[part].as_ref().filter(|_| is_wanted) {
            let on_output = &|output: &dyn Source, verdict| on_output(case, output, verdict);
            match judge.judge(
                &Attempt {
                    program,
                    case,
                    checking,
                    sharing: turn,
                    on_output,
                },
                bench,
            ) {
                Ok(judged) => {
                    if let Some(store) = store.filter(|_| judged.verdict != Verdict::JudgeError) {
                        store.put(
                            &self.key("result", &entry.opened.parts[part], Some(index)),
                            &judged,
                        )?;
                    }
                    let judged = self.share_detail(judged.weighed_for(case));
                    on_event(Event::Ran(&judged));
                    entry.progress().record(index, self.links[index], judged);
                }
                Err(obstacle) => {
                    bench.reset();
                    entry.progress().obstacle.get_or_insert(obstacle);
                }
            }
        }
        on_event(Event::Advanced(1));
        let is_last = {
            let mut progress = entry.progress();
            progress.outstanding -= 1;
            progress.outstanding == 0
        };
        if let Some(store) = store.filter(|_| is_last) {
            store.put(
                &pace_key(&self.entries[entry.index]),
                &entry.started.elapsed(),
            )?;
        }
        if is_last {
            self.close(entry, bench)
        } else {
            Ok(())
        }
    }

    fn close(&self, entry: &OpenEntry, bench: &mut Bench<'_>) -> Result<()> {
        let graded = self.finish(entry, bench)?;
        self.graded
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .push((entry.index, graded));
        Ok(())
    }

    fn share_detail(&self, mut judged: Judged) -> Judged {
        if let Some(detail) = &mut judged.detail {
            let mut details = self.details.lock().unwrap_or_else(PoisonError::into_inner);
            match details.get(detail) {
                Some(known) => *detail = Arc::clone(known),
                None => drop(details.insert(Arc::clone(detail))),
            }
        }
        judged
    }
}
