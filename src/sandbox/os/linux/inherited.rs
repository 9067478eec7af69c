//! Limits that the grader itself was started under, as by `ulimit`, and cannot lift.

use anyhow::{Context, Result, bail};
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};

use crate::model::Bytes;
use crate::sandbox::{Bounds, Ending, Facts, Stop};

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

/// Fails where such a limit, and not the program, may have ended the run.
pub fn refuse_blame(facts: &Facts, bounds: &Bounds) -> Result<()> {
    if facts.succeeded() {
        return Ok(());
    }
    let is_killed = matches!(
        facts.ending,
        Ending::Signalled(libc::SIGKILL | libc::SIGXCPU)
    );
    let has_crashed = facts.stop.is_none();
    let address_space = bounds.memory + Bytes::mib(64);
    for (flag, resource, wanted, matters) in [
        (
            's',
            Resource::Stack,
            bounds.stack.0,
            facts.stack_overflow && has_crashed,
        ),
        (
            'f',
            Resource::Fsize,
            bounds.disk.0,
            facts.stop == Some(Stop::Disk),
        ),
        (
            't',
            Resource::Cpu,
            bounds.cpu.as_secs() + 1,
            is_killed && has_crashed,
        ),
        ('v', Resource::As, address_space.0, has_crashed),
        ('d', Resource::Data, address_space.0, has_crashed),
    ] {
        if matters && within_hard_limit(resource, wanted) < wanted {
            bail!(
                "the hard limit of `ulimit -{flag}` is below what a program may use; start autograde from a shell without it"
            );
        }
    }
    Ok(())
}
