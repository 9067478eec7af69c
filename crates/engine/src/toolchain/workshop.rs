//! Where builds take place: the sandbox, their limits and the cache.

use std::borrow::Cow;
use std::hash::Hash;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use model::storage::cache_folder;
use model::text::printable;
use model::{Bytes, digest_of};
use sandbox::{Bounds, Ending, Job, Launcher, Sandbox, Stop, no_input};

use super::cache::Cache;
use crate::assignment::Assignment;
use crate::languages::diagnostics;

const DEFAULT_BUILD_TIME: Duration = Duration::from_secs(60);
const BUILD_MEMORY: Bytes = Bytes::mib(2048);

pub struct BuildContext<'a> {
    pub sandbox: &'a Sandbox,
    pub(super) bounds: Bounds,
    pub(super) cache: Cache,
    /// Changes with the grader and its protection.
    context: blake3::Hash,
}

/// One run of a compiler.
pub struct Compiled {
    pub output: Vec<u8>,
    pub succeeded: bool,
    /// The limit that it broke, in words.
    pub stopped: Option<String>,
}

impl Compiled {
    /// Where there is nothing to build.
    pub const NOTHING: Self = Self {
        output: Vec::new(),
        succeeded: true,
        stopped: None,
    };

    pub fn text(&self) -> Cow<'_, str> {
        String::from_utf8_lossy(&self.output)
    }
}

impl<'a> BuildContext<'a> {
    pub fn new(sandbox: &'a Sandbox, assignment: &Assignment) -> Result<Self> {
        let time = assignment.build_time_limit.unwrap_or(DEFAULT_BUILD_TIME);
        let memory = assignment.build_memory_limit.unwrap_or(BUILD_MEMORY);
        let grader =
            sandbox::own_executable().context("cannot find the grader's own executable")?;
        let grader = (env!("CARGO_PKG_VERSION"), grader.len(), grader.modified()?);
        Ok(Self {
            sandbox,
            bounds: Bounds {
                stack: Bytes::mib(64),
                disk: Bytes::mib(512),
                files: 20_000,
                ..Bounds::new(time, memory, Bytes::mib(8))
            },
            cache: Cache::new(cache_folder()),
            context: digest_of((grader, sandbox.protection(), time, memory)),
        })
    }

    /// For what the grader builds for itself, which no assignment's limit should cut short.
    pub(super) fn roomy_bounds(&self) -> Bounds {
        let cpu = DEFAULT_BUILD_TIME * 5;
        Bounds {
            cpu,
            wall: cpu,
            memory: BUILD_MEMORY,
            ..self.bounds
        }
    }

    /// A key for `what` that also changes with the grader's version and protection.
    pub fn key(&self, what: impl Hash) -> blake3::Hash {
        digest_of((self.context, what))
    }
}

/// Fails where the machine, and not the source, is at fault.
pub fn run_compiler(job: &Job, launcher: &mut Launcher) -> Result<Compiled> {
    let mut stdout = Vec::new();
    let run = launcher.run(job, no_input()?, &mut stdout)?;
    let mut output = run.stderr.head;
    if run.stderr.size.0 > output.len() as u64 {
        output.extend(run.stderr.tail);
    } else if output.is_empty() {
        output = stdout;
    }
    let folder = format!("{}/", job.folder.display());
    let text = String::from_utf8_lossy(&output).into_owned();
    if text.contains(&folder) {
        output = text.replace(&folder, "").into_bytes();
    }
    let compiler = printable(job.argv[0].as_encoded_bytes());
    let fault = diagnostics::machine_fault(&text).filter(|_| run.facts.stop.is_none());
    let fault = (fault.or(run.facts.machine_limit.as_deref())).filter(|_| !run.facts.succeeded());
    match (fault, run.facts.ending, run.facts.stop) {
        (Some(line), ..) => bail!(
            "{compiler} failed through no fault of the source: {}",
            printable(line)
        ),
        (_, Ending::NotStarted(_), _)
        | (_, _, Some(Stop::Starved | Stop::Cancelled))
        | (_, Ending::KILLED, None) => {
            bail!("{compiler} {}", run.facts.describe(&job.bounds))
        }
        _ => {}
    }
    let stopped = run
        .facts
        .stop
        .map(|_| format!("the build {}", run.facts.describe(&job.bounds)));
    Ok(Compiled {
        output,
        succeeded: run.facts.succeeded(),
        stopped,
    })
}
