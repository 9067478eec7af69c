//! Turns a fresh process into a launcher, with nothing of the grader's for a program to inherit.

use std::path::Path;

use anyhow::{Result, ensure};
use rustix::process::Resource;

use super::inherited::{MOST_OPEN_FILES, set_limit};
use crate::folder::list;

/// Past the real-time signals of any system.
const SIGNALS: i32 = 64;

/// # Safety
/// Nothing in this process may own a descriptor above 2.
pub unsafe fn close_inherited() {
    let folder = ["/proc/self/fd", "/dev/fd"].map(Path::new);
    let names = folder.into_iter().find_map(|it| list(it).ok());
    let numbers = names
        .into_iter()
        .flatten()
        .filter_map(|it| it.to_str()?.parse().ok());
    for number in Vec::<i32>::from_iter(numbers)
        .into_iter()
        .filter(|&it| it > 2)
    {
        // SAFETY: the caller vouches for that.
        unsafe { libc::close(number) };
    }
}

pub fn become_launcher() -> Result<()> {
    // With no terminal, Ctrl-C reaches the grader alone, and the launcher stays to tidy up.
    // SAFETY: the call takes no pointers. gVisor answers 0, which rustix takes for impossible.
    let session = unsafe { libc::setsid() };
    ensure!(session >= 0, "cannot leave the terminal's session");
    rustix::process::umask(rustix::fs::Mode::from_raw_mode(0o022));
    // macOS refuses some of these, and then they stay as they are.
    for resource in [Resource::Cpu, Resource::As, Resource::Data, Resource::Nproc] {
        let _ = set_limit(resource, u64::MAX);
    }
    // One byte, as Linux ignores a limit of 0 when it pipes cores to a crash reporter.
    set_limit(Resource::Core, 1)?;
    set_limit(Resource::Nofile, MOST_OPEN_FILES)?;
    // SAFETY: this process has one thread and relies on no handler, and the set is made before it
    // is read.
    unsafe {
        for signal in (1..=SIGNALS).filter(|&it| it != libc::SIGPIPE) {
            libc::signal(signal, libc::SIG_DFL);
        }
        let mut none = std::mem::zeroed();
        libc::sigemptyset(&mut none);
        libc::sigprocmask(libc::SIG_SETMASK, &none, std::ptr::null_mut());
    }
    Ok(())
}

/// A signal to the grader's whole job must leave somebody to tidy up.
pub fn become_janitor() {
    for signal in [libc::SIGHUP, libc::SIGINT, libc::SIGTERM] {
        // SAFETY: no handler is involved.
        unsafe { libc::signal(signal, libc::SIG_IGN) };
    }
}
