//! What is known of a submission while its cases run.

use std::collections::HashMap;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Instant;

use super::entry::Opened;
use crate::judge::Judged;
use crate::model::{Obstacle, Verdict};
use crate::toolchain::{BuildOutcome, Program};

pub struct OpenEntry {
    pub index: usize,
    pub opened: Opened,
    /// By part. None where it is not needed, or did not build.
    pub programs: Vec<Option<Program>>,
    pub builds: Vec<Option<BuildOutcome>>,
    pub started: Instant,
    pub progress: Mutex<Progress>,
}

#[derive(Default)]
pub struct Progress {
    /// By case. None for one that has not run.
    pub results: Vec<Option<Judged>>,
    pub outstanding: usize,
    /// For each chain, the earliest place in it of a case that failed.
    first_failures: HashMap<usize, usize>,
    pub obstacle: Option<Obstacle>,
}

/// A case's chain, and its place in it.
pub type Link = (usize, usize);

impl OpenEntry {
    pub fn progress(&self) -> MutexGuard<'_, Progress> {
        self.progress.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Progress {
    pub fn new(case_count: usize) -> Self {
        Self {
            results: vec![None; case_count],
            ..Self::default()
        }
    }

    pub fn record(&mut self, case: usize, link: Option<Link>, judged: Judged) {
        if let Some((chain, place)) = link.filter(|_| ends_chain(judged.verdict)) {
            self.first_failures
                .entry(chain)
                .and_modify(|first| *first = place.min(*first))
                .or_insert(place);
        }
        self.results[case] = Some(judged);
    }

    pub fn is_skipped(&self, link: Option<Link>) -> bool {
        link.is_some_and(|(chain, place)| {
            self.first_failures
                .get(&chain)
                .is_some_and(|&first| first < place)
        })
    }
}

/// A judge error decides nothing, and a compile error stands on every case.
pub fn ends_chain(verdict: Verdict) -> bool {
    !matches!(
        verdict,
        Verdict::Accepted | Verdict::JudgeError | Verdict::CompileError | Verdict::Skipped
    )
}
