//! What the grader itself asks of the system in a way that only Linux knows.

use std::env;
use std::fs::File;
use std::io::{self, BufRead};
use std::os::fd::{AsRawFd, OwnedFd};
use std::os::unix::fs::FileExt;

use anyhow::{Context, Result};
use model::Protection;
use model::log::OrLog;
use rustix::fs::{MemfdFlags, SealFlags};

use super::landlock;
use crate::policy;

/// What to tell a user on whose machine no tier works.
pub const REQUIREMENTS: &str = "It takes seccomp, and either Landlock or a kernel.yama.ptrace_scope below 2: ask the \
    machine's administrator for that, or grade on another machine or in a virtual one";

/// Asks the kernel for no more than this Landlock ABI, to try what an older one does.
const ABI_VARIABLE: &str = "AUTOGRADE_LANDLOCK_ABI";

/// The protections to try, strongest first.
pub fn candidates() -> Result<Vec<Protection>> {
    let most = match env::var(ABI_VARIABLE) {
        Ok(text) => text
            .parse()
            .with_context(|| format!("{ABI_VARIABLE} must be a number"))?,
        Err(_) => u32::MAX,
    };
    Ok(policy::linux::candidates(landlock::highest_abi(most)))
}

/// Only speed depends on it.
pub fn widen_pipe(pipe: &OwnedFd, bytes: usize) {
    rustix::pipe::fcntl_setpipe_size(pipe, bytes).or_log("widen a pipe");
}

/// A copy for standard input that can be sought and mapped, has no path and cannot change.
pub fn sealed_input(content: &mut dyn BufRead) -> io::Result<OwnedFd> {
    let flags = MemfdFlags::CLOEXEC | MemfdFlags::ALLOW_SEALING;
    let file = File::from(rustix::fs::memfd_create("input", flags)?);
    let mut size = 0;
    while let chunk @ [_, ..] = content.fill_buf()? {
        file.write_all_at(chunk, size)?;
        let count = chunk.len();
        size += count as u64;
        content.consume(count);
    }
    rustix::fs::fcntl_add_seals(
        &file,
        SealFlags::WRITE | SealFlags::GROW | SealFlags::SHRINK,
    )?;
    Ok(file.into())
}

/// The same file, with a position of its own.
pub fn reopen(file: &OwnedFd) -> io::Result<OwnedFd> {
    let number = file.as_raw_fd();
    File::open(format!("/proc/self/fd/{number}")).map(Into::into)
}
