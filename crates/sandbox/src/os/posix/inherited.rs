//! What a program inherits: the limits of the grader's own shell, as far as they cannot be lifted.

use std::time::Duration;

use anyhow::{Context, Result};
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};

use crate::Job;

pub const MOST_OPEN_FILES: u64 = 4096;
/// A descriptor that another worker's child inherited for a moment keeps a new executable busy.
pub const BUSY_RETRIES: u32 = 2000;
pub const BUSY_WAIT: Duration = Duration::from_micros(500);

/// The soft and hard limits of a job's program. It may raise its stack's; the memory limit holds.
pub fn limits_for(job: &Job) -> [(Resource, [u64; 2]); 2] {
    let stack = [job.bounds.stack.0, u64::MAX].map(|it| within_hard_limit(Resource::Stack, it));
    let file_size = within_hard_limit(Resource::Fsize, job.bounds.disk.0.saturating_add(1));
    [(Resource::Stack, stack), (Resource::Fsize, [file_size; 2])]
}

pub fn within_hard_limit(resource: Resource, wanted: u64) -> u64 {
    getrlimit(resource)
        .maximum
        .map_or(wanted, |hard| hard.min(wanted))
}

/// Sets both the soft and the hard limit, as near to `wanted` as it may.
pub fn set_limit(resource: Resource, wanted: u64) -> Result<()> {
    let current = Some(within_hard_limit(resource, wanted)).filter(|&it| it != u64::MAX);
    let maximum = current;
    setrlimit(resource, Rlimit { current, maximum }).context("setrlimit")
}
