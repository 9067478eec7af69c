//! Limits that the grader itself was started under, as by `ulimit`, and cannot lift.

use anyhow::{Context, Result};
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};

pub const MOST_OPEN_FILES: u64 = 4096;

pub fn within_hard_limit(resource: Resource, wanted: u64) -> u64 {
    getrlimit(resource)
        .maximum
        .map_or(wanted, |hard| hard.min(wanted))
}

/// Sets both the soft and the hard limit, as near to `wanted` as it may.
pub fn set_limit(resource: Resource, wanted: u64) -> Result<()> {
    let current = Some(within_hard_limit(resource, wanted));
    let maximum = current;
    setrlimit(resource, Rlimit { current, maximum }).context("setrlimit")
}
