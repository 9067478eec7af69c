//! The kernel's resource limits. The hard ones of the grader's own shell cannot be lifted.

use std::io;

use anyhow::{Context, Result};
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};

use crate::Job;

pub const MAX_OPEN_FILES: u64 = 4096;
pub const UNLIMITED: u64 = u64::MAX;

pub struct ResourceLimit {
    pub resource: Resource,
    pub soft: u64,
    pub hard: u64,
}

impl ResourceLimit {
    /// As near to the wanted values as this process may go.
    fn nearest(resource: Resource, soft: u64, hard: u64) -> Self {
        Self {
            resource,
            soft: within_hard_limit(resource, soft),
            hard: within_hard_limit(resource, hard),
        }
    }

    /// Sets it for this process.
    pub fn apply(&self) -> io::Result<()> {
        let finite = |value| (value != UNLIMITED).then_some(value);
        let limit = Rlimit {
            current: finite(self.soft),
            maximum: finite(self.hard),
        };
        Ok(setrlimit(self.resource, limit)?)
    }
}

/// A program may raise the limit on its stack, as the limit on its memory still holds.
pub fn for_job(job: &Job) -> [ResourceLimit; 2] {
    let file_size = job.bounds.disk.0.saturating_add(1);
    [
        ResourceLimit::nearest(Resource::Stack, job.bounds.stack.0, UNLIMITED),
        ResourceLimit::nearest(Resource::Fsize, file_size, file_size),
    ]
}

pub fn within_hard_limit(resource: Resource, wanted: u64) -> u64 {
    getrlimit(resource)
        .maximum
        .map_or(wanted, |hard| hard.min(wanted))
}

/// Sets both the soft and the hard limit, as near to `wanted` as it may.
pub fn set(resource: Resource, wanted: u64) -> Result<()> {
    ResourceLimit::nearest(resource, wanted, wanted)
        .apply()
        .context("setrlimit")
}
