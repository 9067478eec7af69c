//! Keeps as many tasks computing as there are jobs.
//!
//! Rayon runs a worker per job. A task whose program only waits gives up its core, and a spare
//! worker takes it. A task can also ask to compute alone.

use std::cell::Cell;
use std::collections::VecDeque;
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::thread;

use anyhow::{Context, Result};

use crate::judge::{Bench, Judge, Sharing};

/// Each holds a launcher and a waiting program.
const MOST_SPARE_WORKERS: usize = 48;

type Work<'a, T> = dyn Fn(T, &mut Bench<'_>, &Turn<'_, T>) -> Result<()> + Sync + 'a;

struct Pool<'a, T> {
    jobs: usize,
    judge: &'a Judge<'a>,
    work: &'a Work<'a, T>,
    state: Mutex<State<T>>,
    changed: Condvar,
}

struct State<T> {
    /// Tasks that other tasks made. They come first, so that few submissions are open at once.
    follow_ups: VecDeque<T>,
    seeds: VecDeque<T>,
    running: usize,
    computing: usize,
    wanting_solitude: usize,
    is_someone_alone: bool,
    idle_workers: usize,
    spare_workers_left: usize,
    failure: Option<anyhow::Error>,
}

/// A task's hold on the pool.
pub struct Turn<'a, T> {
    pool: &'a Pool<'a, T>,
    add_worker: &'a dyn Fn(),
    is_computing: Cell<bool>,
    is_alone: Cell<bool>,
}

/// Works through `seeds` and what they lead to. The first error ends it.
pub fn work_through<T: Send>(
    judge: &Judge<'_>,
    jobs: usize,
    seeds: Vec<T>,
    work: &Work<'_, T>,
) -> Result<()> {
    let state = State {
        follow_ups: VecDeque::new(),
        seeds: seeds.into(),
        running: 0,
        computing: 0,
        wanting_solitude: 0,
        is_someone_alone: false,
        idle_workers: 0,
        spare_workers_left: most_spare_workers(judge),
        failure: None,
    };
    let pool = Pool {
        jobs,
        judge,
        work,
        state: Mutex::new(state),
        changed: Condvar::new(),
    };
    let worker = || thread::scope(|spares| pool.serve(spares));
    if jobs == 1 {
        worker();
    } else {
        let threads = rayon::ThreadPoolBuilder::new()
            .num_threads(jobs - 1)
            .build();
        threads
            .context("cannot start the workers; lower -j")?
            .in_place_scope(|scope| {
                scope.spawn_broadcast(|_, _| worker());
                worker();
            });
    }
    pool.lock().failure.take().map_or(Ok(()), Err)
}

/// So few that their programs together fit half of the machine's memory.
fn most_spare_workers(judge: &Judge<'_>) -> usize {
    let machine = rustix::system::sysinfo();
    let half_bytes = machine.totalram * u64::from(machine.mem_unit) / 2;
    let limits = judge
        .assignment
        .cases
        .iter()
        .map(|case| case.limits.memory.0);
    MOST_SPARE_WORKERS.min((half_bytes / limits.max().unwrap_or(1).max(1)) as usize)
}

/// `work` on each item. Of several errors, that of the first item is returned.
pub fn map_in_parallel<I: Sync, O: Send>(
    judge: &Judge<'_>,
    jobs: usize,
    items: &[I],
    work: impl Fn(&I, &mut Bench<'_>) -> Result<O> + Sync,
) -> Result<Vec<O>> {
    let results = Mutex::new(Vec::with_capacity(items.len()));
    let each = |index: usize, bench: &mut Bench<'_>, _: &Turn<'_, usize>| {
        let result = work(&items[index], bench);
        let go_on = result
            .as_ref()
            .map(drop)
            .map_err(|_| anyhow::anyhow!("an item failed"));
        results
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .push((index, result));
        go_on
    };
    let ended = work_through(
        judge,
        jobs.min(items.len()).max(1),
        (0..items.len()).collect(),
        &each,
    );
    let mut results = results.into_inner().unwrap_or_else(PoisonError::into_inner);
    results.sort_by_key(|(index, _)| *index);
    let results = results
        .into_iter()
        .map(|(_, result)| result)
        .collect::<Result<_>>()?;
    ended.map(|()| results)
}

impl<T: Send> Pool<'_, T> {
    fn lock(&self) -> MutexGuard<'_, State<T>> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn serve<'scope>(&'scope self, spares: &'scope thread::Scope<'scope, '_>) {
        let mut bench = self.judge.bench();
        // Without a spare worker, the work only takes longer.
        let add_worker =
            || drop(thread::Builder::new().spawn_scoped(spares, || self.serve(spares)));
        while let Some(task) = self.next_task() {
            let turn = Turn {
                pool: self,
                add_worker: &add_worker,
                is_computing: Cell::new(true),
                is_alone: Cell::new(false),
            };
            if let Err(error) = (self.work)(task, &mut bench, &turn) {
                bench.reset();
                self.lock().failure.get_or_insert(error);
            }
        }
    }

    fn next_task(&self) -> Option<T> {
        let mut state = self.lock();
        loop {
            let is_empty = state.follow_ups.is_empty() && state.seeds.is_empty();
            if state.failure.is_some() || (is_empty && state.running == 0) {
                self.changed.notify_all();
                return None;
            }
            if !is_empty && state.computing < self.jobs && state.wanting_solitude == 0 {
                state.running += 1;
                state.computing += 1;
                return state
                    .follow_ups
                    .pop_front()
                    .or_else(|| state.seeds.pop_front());
            }
            state.idle_workers += 1;
            state = self
                .changed
                .wait(state)
                .unwrap_or_else(PoisonError::into_inner);
            state.idle_workers -= 1;
        }
    }
}

impl<T: Send> Turn<'_, T> {
    pub fn follow_with(&self, tasks: impl IntoIterator<Item = T>) {
        self.pool.lock().follow_ups.extend(tasks);
        self.pool.changed.notify_all();
    }
}

impl<T: Send> Sharing for Turn<'_, T> {
    fn need_core(&self, needed: bool) {
        if self.is_alone.get() || self.is_computing.replace(needed) == needed {
            return;
        }
        let mut state = self.pool.lock();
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

    fn run_alone(&self) {
        let mut state = self.pool.lock();
        state.computing -= usize::from(self.is_computing.replace(false));
        state.wanting_solitude += 1;
        self.pool.changed.notify_all();
        let must_wait = |state: &mut State<T>| state.computing > 0 || state.is_someone_alone;
        state = self
            .pool
            .changed
            .wait_while(state, must_wait)
            .unwrap_or_else(PoisonError::into_inner);
        state.is_someone_alone = true;
        self.is_alone.set(true);
    }
}

impl<T> Drop for Turn<'_, T> {
    fn drop(&mut self) {
        let mut state = self
            .pool
            .state
            .lock()
            .unwrap_or_else(PoisonError::into_inner);
        state.running -= 1;
        state.computing -= usize::from(self.is_computing.get());
        if self.is_alone.get() {
            state.wanting_solitude -= 1;
            state.is_someone_alone = false;
        }
        // This worker takes the next task itself, so others need to wake only for a change of rule.
        if self.is_alone.get() || state.wanting_solitude > 0 || thread::panicking() {
            self.pool.changed.notify_all();
        }
    }
}

/// For a run with no other work beside it.
pub struct Solo;

impl Sharing for Solo {
    fn need_core(&self, _: bool) {}
    fn run_alone(&self) {}
}
