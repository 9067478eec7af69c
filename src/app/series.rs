//! A series of generated cases, worked through on all cores.

use anyhow::Result;
use engine::runner::{Batch, Stage};
use parking_lot::Mutex;
use sandbox::Worker;

/// Which cases to make.
#[derive(Clone, Copy, Debug)]
pub struct Series {
    pub count: u32,
    /// The first case's. Each further case takes the next.
    pub seed: u64,
    pub size: u32,
}

/// One case of a series.
#[derive(Clone, Copy)]
pub struct Draw {
    /// From 0.
    pub number: u32,
    pub seed: u64,
    /// Whether no other work can slow it down.
    pub is_alone: bool,
}

/// The first case of a parallel pass for which the work found something, or failed.
struct Stop<T> {
    number: u32,
    outcome: Result<T>,
}

impl Series {
    /// What `work` finds at the earliest case, however many jobs there are. Other work may be the
    /// cause of an error, so that case is repeated alone, and later ones may be repeated too.
    pub(super) fn find<T: Send>(
        self,
        batch: Batch<'_>,
        worker: &mut Worker<'_>,
        work: impl Fn(Draw, &mut Worker<'_>) -> Result<Option<T>> + Sync,
    ) -> Result<Option<T>> {
        let stage = Stage::begin(batch.listener, self.count as usize, "cases");
        let mut first = 0;
        while let Some(stop) = self.run_in_parallel(first, batch, &stage, &work)? {
            let found = match stop.outcome {
                Ok(found) => Some(found),
                Err(_) => work(self.draw(stop.number, true), worker)?,
            };
            if found.is_some() {
                return Ok(found);
            }
            first = stop.number + 1;
        }
        Ok(None)
    }

    /// Cases are taken in order from `first`, and each that is taken is finished.
    fn run_in_parallel<T: Send>(
        self,
        first: u32,
        batch: Batch<'_>,
        stage: &Stage<'_>,
        work: &(impl Fn(Draw, &mut Worker<'_>) -> Result<Option<T>> + Sync),
    ) -> Result<Option<Stop<T>>> {
        let remaining = Mutex::new(first..self.count);
        let take_next = || remaining.lock().next();
        let jobs = vec![(); batch.workers.at_most(self.count as usize).jobs];
        let stops = batch.workers.map(&jobs, |(), worker| {
            while let Some(number) = take_next() {
                if let Some(outcome) = work(self.draw(number, false), worker).transpose() {
                    *remaining.lock() = 0..0;
                    return Ok(Some(Stop { number, outcome }));
                }
                stage.advance(1);
            }
            Ok(None)
        })?;
        Ok(stops.into_iter().flatten().min_by_key(|stop| stop.number))
    }

    fn draw(self, number: u32, is_alone: bool) -> Draw {
        Draw {
            number,
            seed: self.seed.wrapping_add(number.into()),
            is_alone,
        }
    }
}
