//! What all of a job's builds share: the sandbox, their limits and the cache.

use std::hash::Hash;
use std::time::Duration;

use anyhow::{Context, Result};
use model::storage::cache_folder;
use model::{Bytes, digest_of};
use sandbox::{Bounds, Sandbox};

use crate::assignment::Assignment;
use crate::toolchain::cache::Cache;

const DEFAULT_TIME_LIMIT: Duration = Duration::from_secs(60);
const DEFAULT_MEMORY_LIMIT: Bytes = Bytes::mib(2048);

pub struct BuildContext<'a> {
    pub sandbox: &'a Sandbox,
    pub bounds: Bounds,
    pub cache: Cache,
    /// Changes with the grader's executable, its protection and the limits of a build.
    digest: blake3::Hash,
}

/// The limits that an assignment can set.
#[derive(Hash)]
struct BuildLimits {
    time: Duration,
    memory: Bytes,
}

impl BuildLimits {
    fn bounds(&self) -> Bounds {
        Bounds {
            stack: Bytes::mib(64),
            disk: Bytes::mib(512),
            files: 20_000,
            ..Bounds::new(self.time, self.memory, Bytes::mib(8))
        }
    }
}

impl<'a> BuildContext<'a> {
    pub fn new(sandbox: &'a Sandbox, assignment: &Assignment) -> Result<Self> {
        let limits = BuildLimits {
            time: assignment.build_time_limit.unwrap_or(DEFAULT_TIME_LIMIT),
            memory: assignment
                .build_memory_limit
                .unwrap_or(DEFAULT_MEMORY_LIMIT),
        };
        let executable =
            sandbox::own_executable().context("cannot find the grader's own executable")?;
        let grader = (
            env!("CARGO_PKG_VERSION"),
            executable.len(),
            executable.modified()?,
        );
        Ok(Self {
            sandbox,
            bounds: limits.bounds(),
            cache: Cache::new(cache_folder()),
            digest: digest_of((grader, sandbox.protection(), limits)),
        })
    }

    /// For what the grader builds for itself, which no assignment's limit should cut short.
    pub fn generous_bounds(&self) -> Bounds {
        let time = DEFAULT_TIME_LIMIT * 5;
        Bounds {
            cpu: time,
            wall: time,
            memory: DEFAULT_MEMORY_LIMIT,
            ..self.bounds
        }
    }

    /// A key for `what` that also changes with the grader's version and protection.
    pub fn key(&self, what: impl Hash) -> blake3::Hash {
        digest_of((self.digest, what))
    }
}
