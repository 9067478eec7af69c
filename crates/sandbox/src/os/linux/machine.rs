//! What the grader itself asks of the system in a way that only Linux knows.

use std::env;
use std::fs::File;
use std::io::{self, BufRead};
use std::os::fd::OwnedFd;

use anyhow::{Context, Result};
use model::{Protection, Tier};
use rustix::fs::{MemfdFlags, SealFlags};

use super::landlock;

pub const NEEDS: &str = "It takes seccomp, and either Landlock or a kernel.yama.ptrace_scope below 2: ask the \
    machine's administrator for that, or grade on another machine or in a virtual one";

/// Asks the kernel for no more than this Landlock ABI, to try what an older one does.
const ABI_VARIABLE: &str = "AUTOGRADE_LANDLOCK_ABI";

/// The protections to try, strongest first.
pub fn candidates() -> Result<Vec<Protection>> {
    let most = env::var(ABI_VARIABLE).map_or(Ok(u32::MAX), |it| it.parse());
    let abi = landlock::abi(most.with_context(|| format!("{ABI_VARIABLE} must be a number"))?);
    let with_landlock = [Tier::Landlock, Tier::LandlockUntraced, Tier::LandlockBlind];
    let with_landlock = with_landlock
        .map(|it| Protection::by(it, abi))
        .into_iter()
        .filter(|_| abi.is_some());
    let without = [Tier::Launcher, Tier::LauncherUntraced].map(|it| Protection::by(it, None));
    Ok(with_landlock.chain(without).collect())
}

/// Only speed depends on it.
pub fn widen_pipe(pipe: &OwnedFd, bytes: usize) {
    let _ = rustix::pipe::fcntl_setpipe_size(pipe, bytes);
}

/// A copy for standard input that can be sought and mapped, has no path and cannot change.
pub fn sealed_input(content: &mut dyn BufRead) -> io::Result<OwnedFd> {
    let flags = MemfdFlags::CLOEXEC | MemfdFlags::ALLOW_SEALING;
    let file = File::from(rustix::fs::memfd_create("input", flags)?);
    let mut size = 0;
    while let chunk @ [_, ..] = content.fill_buf()? {
        std::os::unix::fs::FileExt::write_all_at(&file, chunk, size)?;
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
    let number = std::os::fd::AsRawFd::as_raw_fd(file);
    File::open(format!("/proc/self/fd/{number}")).map(Into::into)
}
