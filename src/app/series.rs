//! A series of generated cases, worked through on all cores.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};

use anyhow::Result;
use engine::runner::{Batch, Stage};
use sandbox::Worker;

/// Which cases to make.
#[derive(Clone, Copy, Debug)]
pub struct Series {
    pub count: u32,
    /// The first case's. Each further case takes the next.
    pub seed: u64,
    pub size: u32,
}

/// One case's turn.
#[derive(Clone, Copy)]
pub struct Step {
    /// From 0.
    pub number: u32,
    pub seed: u64,
    /// Whether no other work can slow it down.
    pub is_alone: bool,
}

impl Series {
    /// What `work` finds at the earliest step, however many jobs there are. Other work may be the
    /// cause of an error, so that step is repeated alone, and later ones may be too.
    pub(super) fn find<T: Send>(
        self,
        batch: Batch<'_>,
        worker: &mut Worker<'_>,
        work: impl Fn(Step, &mut Worker<'_>) -> Result<Option<T>> + Sync,
    ) -> Result<Option<T>> {
        let stage = Stage::begin(batch.listener, self.count as usize, "cases");
        let step = |number: u32, is_alone| Step {
            number,
            seed: self.seed.wrapping_add(number.into()),
            is_alone,
        };
        let jobs = vec![(); batch.workers.at_most(self.count as usize).jobs];
        let mut first = 0;
        loop {
            let (next, has_ended) = (AtomicU64::new(first), AtomicBool::new(false));
            // Steps are taken in order, and each that is taken is finished.
            let ends = batch.workers.map(&jobs, |(), worker| {
                while !has_ended.load(Relaxed)
                    && let Ok(number) = u32::try_from(next.fetch_add(1, Relaxed))
                    && number < self.count
                {
                    if let Some(end) = work(step(number, false), worker).transpose() {
                        has_ended.store(true, Relaxed);
                        return Ok(Some((number, end)));
                    }
                    stage.advance(1);
                }
                Ok(None)
            })?;
            let Some((number, end)) = ends.into_iter().flatten().min_by_key(|it| it.0) else {
                return Ok(None);
            };
            if let Some(found) = end
                .map(Some)
                .or_else(|_| work(step(number, true), worker))?
            {
                return Ok(Some(found));
            }
            first = u64::from(number) + 1;
        }
    }
}
