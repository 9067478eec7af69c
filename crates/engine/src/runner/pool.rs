//! Keeps as many tasks computing as there are jobs.
//!
//! Rayon starts a worker thread per job, but this queue decides what they run: work stealing cannot
//! put one task before another, or let a task give up its core. A task whose program only waits
//! does give up its core, and a spare worker, which is a plain thread, takes it.

use std::cell::Cell;
use std::collections::{BTreeMap, VecDeque};
use std::thread;

use anyhow::{Context, Result, ensure};
use model::log::OrLog;
use parking_lot::{Condvar, Mutex};
use sandbox::{Sandbox, Worker, total_memory};

use crate::assignment::Case;

/// Each holds a launcher and a waiting program.
const MAX_SPARE_WORKERS: usize = 48;

type Work<'a, T> = dyn Fn(T, &mut Worker<'_>, &TaskContext<'_, T>) -> Result<()> + Sync + 'a;

#[derive(Clone, Copy)]
pub struct Workers<'a> {
    sandbox: &'a Sandbox,
    pub jobs: usize,
    max_spares: usize,
}

struct Pool<'a, T> {
    workers: Workers<'a>,
    work: &'a Work<'a, T>,
    state: Mutex<State<T>>,
    changed: Condvar,
}

struct State<T> {
    /// Tasks that other tasks made. They come first, so that few submissions are open at once.
    follow_ups: VecDeque<T>,
    initial_tasks: VecDeque<T>,
    running: usize,
    computing: usize,
    idle_workers: usize,
    spare_workers_left: usize,
    failure: Option<anyhow::Error>,
}

/// What a running task can ask of the pool.
pub struct TaskContext<'a, T> {
    pool: &'a Pool<'a, T>,
    add_worker: &'a dyn Fn(),
    is_computing: Cell<bool>,
}

impl<'a> Workers<'a> {
    pub fn new(sandbox: &'a Sandbox, jobs: usize, cases: &[Case]) -> Self {
        // So few that their programs together fit half of the machine's memory.
        let largest = cases.iter().map(|case| case.limits.memory.0).max();
        let fitting = total_memory().0 / 2 / largest.unwrap_or(1).max(1);
        Self {
            sandbox,
            jobs,
            max_spares: MAX_SPARE_WORKERS.min(fitting as usize),
        }
    }

    pub fn at_most(self, jobs: usize) -> Self {
        Self {
            jobs: self.jobs.min(jobs).max(1),
            ..self
        }
    }

    /// So few that each has a whole core, where two threads share one.
    pub(super) fn on_whole_cores(self) -> Self {
        let threads = thread::available_parallelism().map_or(1, usize::from);
        self.at_most(self.jobs.min(threads) / 2)
    }

    /// Works through `initial_tasks` and what they lead to. The first error ends it.
    pub(super) fn work_through<T: Send>(
        self,
        initial_tasks: Vec<T>,
        work: &Work<'_, T>,
    ) -> Result<()> {
        let state = State {
            follow_ups: VecDeque::new(),
            initial_tasks: initial_tasks.into(),
            running: 0,
            computing: 0,
            idle_workers: 0,
            spare_workers_left: self.max_spares,
            failure: None,
        };
        let pool = Pool {
            workers: self,
            work,
            state: Mutex::new(state),
            changed: Condvar::new(),
        };
        let serve = || thread::scope(|spares| pool.serve(spares));
        if self.jobs == 1 {
            serve();
        } else {
            let threads = rayon::ThreadPoolBuilder::new().num_threads(self.jobs - 1);
            let threads = threads
                .build()
                .context("cannot start the workers; lower -j")?;
            threads.in_place_scope(|scope| {
                scope.spawn_broadcast(|_, _| serve());
                serve();
            });
        }
        pool.state.into_inner().failure.map_or(Ok(()), Err)
    }

    /// `work` on each item. Of several errors, that of the first item is returned.
    pub fn map<I: Sync, O: Send>(
        self,
        items: &[I],
        work: impl Fn(&I, &mut Worker<'_>) -> Result<O> + Sync,
    ) -> Result<Vec<O>> {
        let results = Mutex::new(BTreeMap::new());
        let initial_tasks = (0..items.len()).collect();
        let ended =
            self.at_most(items.len())
                .work_through(initial_tasks, &|index: usize, worker, _| {
                    let result = work(&items[index], worker);
                    let is_ok = result.is_ok();
                    results.lock().insert(index, result);
                    ensure!(is_ok, "an item failed");
                    Ok(())
                });
        let results = results.into_inner().into_values().collect::<Result<_>>()?;
        ended.map(|()| results)
    }
}

impl<T: Send> Pool<'_, T> {
    fn serve<'scope>(&'scope self, spares: &'scope thread::Scope<'scope, '_>) {
        let mut worker = Worker::new(self.workers.sandbox);
        // Without a spare worker, the work only takes longer.
        let add_worker = || {
            let started = thread::Builder::new().spawn_scoped(spares, || self.serve(spares));
            started.or_log("start a spare worker");
        };
        while let Some(task) = self.next_task() {
            let context = TaskContext {
                pool: self,
                add_worker: &add_worker,
                is_computing: Cell::new(true),
            };
            if let Err(error) = (self.work)(task, &mut worker, &context) {
                worker.reset();
                self.state.lock().failure.get_or_insert(error);
            }
        }
    }

    fn next_task(&self) -> Option<T> {
        let mut state = self.state.lock();
        loop {
            let is_empty = state.follow_ups.is_empty() && state.initial_tasks.is_empty();
            if state.failure.is_some() || (is_empty && state.running == 0) {
                self.changed.notify_all();
                return None;
            }
            if !is_empty && state.computing < self.workers.jobs {
                state.running += 1;
                state.computing += 1;
                return state
                    .follow_ups
                    .pop_front()
                    .or_else(|| state.initial_tasks.pop_front());
            }
            state.idle_workers += 1;
            self.changed.wait(&mut state);
            state.idle_workers -= 1;
        }
    }
}

impl<T: Send> TaskContext<'_, T> {
    pub fn follow_with(&self, tasks: impl IntoIterator<Item = T>) {
        self.pool.state.lock().follow_ups.extend(tasks);
        self.pool.changed.notify_all();
    }

    /// Says whether the task computes, or only waits.
    pub fn need_core(&self, needed: bool) {
        if self.is_computing.replace(needed) == needed {
            return;
        }
        let mut state = self.pool.state.lock();
        if needed {
            // It cannot be held back, so new tasks wait until there is room again.
            state.computing += 1;
            return;
        }
        state.computing -= 1;
        let needs_worker = state.idle_workers == 0 && state.spare_workers_left > 0;
        state.spare_workers_left -= usize::from(needs_worker);
        drop(state);
        self.pool.changed.notify_all();
        if needs_worker {
            (self.add_worker)();
        }
    }
}

impl<T> Drop for TaskContext<'_, T> {
    fn drop(&mut self) {
        let mut state = self.pool.state.lock();
        state.running -= 1;
        state.computing -= usize::from(self.is_computing.get());
        // Otherwise this worker takes the next task itself, and nobody needs to wake.
        if thread::panicking() {
            self.pool.changed.notify_all();
        }
    }
}
