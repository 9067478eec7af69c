//! Unpacks an archive in the sandbox, so that a bad one can harm only its own run.

use std::fs::File;
use std::io;
use std::os::fd::AsFd;
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result, anyhow};
use model::{Bytes, Obstacle};
use sandbox::{Bounds, Ending, Launcher};

use crate::intake::{UnpackLimits, extract};
use crate::toolchain::Program;

/// The first argument that makes the executable call [`unpack_standard_input`].
pub const UNPACK_ARGUMENT: &str = "__unpack";
const SLOWEST_MIB_PER_SECOND: u64 = 4;

/// Unpacks into the current folder, within `limits` as JSON, and prints a reply.
pub fn unpack_standard_input(limits: &str) -> Result<()> {
    let archive = File::from(io::stdin().as_fd().try_clone_to_owned()?);
    let limits = serde_json::from_str(limits)?;
    let reply = extract(archive, &std::env::current_dir()?, limits);
    Ok(serde_json::to_writer(io::stdout(), &reply)?)
}

pub fn unpack(
    archive: &Path,
    into: &Path,
    limits: UnpackLimits,
    launcher: &mut Launcher,
) -> Result<Vec<String>, Obstacle> {
    let time = Duration::from_secs(60.max(limits.bytes.whole_mib() / SLOWEST_MIB_PER_SECOND));
    let bounds = Bounds {
        stack: Bytes::mib(8),
        // The unpacker's own limits come first, with better words.
        disk: limits.bytes + Bytes::mib(64),
        files: u32::try_from(limits.entries.saturating_mul(8)).unwrap_or(u32::MAX),
        ..Bounds::new(time, Bytes::mib(768), Bytes::mib(8))
    };
    let limits = serde_json::to_string(&limits).context("cannot state the limits")?;
    let job = Program::own(&[UNPACK_ARGUMENT, &limits])?.job(into, bounds);
    let mut reply = Vec::new();
    let facts = launcher
        .run(&job, File::open(archive)?.into(), &mut reply)?
        .facts;
    match (serde_json::from_slice(&reply), facts.ending) {
        (Ok(reply), _) if facts.succeeded() => reply,
        (_, Ending::NotStarted(_)) => Err(anyhow!("the unpacker {}", facts.ending).into()),
        _ => Err(Obstacle::upload(format!(
            "it is damaged or too large: unpacking it {}",
            facts.describe(&bounds)
        ))),
    }
}
