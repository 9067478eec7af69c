//! Turns a fresh process into a launcher, with nothing of the grader's for a program to inherit.

use std::path::Path;

use anyhow::{Result, ensure};
use rustix::process::Resource;

use super::remote_log::log_failure;
use super::rlimits::{self, MAX_OPEN_FILES, UNLIMITED};
use crate::folder::list;

/// Past the real-time signals of any system.
const SIGNALS: i32 = 64;

/// # Safety
/// Nothing in this process may own a descriptor above 2.
pub unsafe fn close_inherited() {
    let Ok(names) = list(Path::new("/proc/self/fd")).or_else(|_| list(Path::new("/dev/fd"))) else {
        return;
    };
    // The listing has a descriptor too, so it must end first.
    let numbers: Vec<i32> = names
        .filter_map(|name| name.to_str()?.parse().ok())
        .collect();
    for number in numbers.into_iter().filter(|&number| number > 2) {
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
        log_failure(rlimits::set(resource, UNLIMITED), "lift a resource limit");
    }
    // One byte, as Linux ignores a limit of 0 when it pipes cores to a crash reporter.
    rlimits::set(Resource::Core, 1)?;
    rlimits::set(Resource::Nofile, MAX_OPEN_FILES)?;
    // SAFETY: this process has one thread and relies on no handler, and the set is made before it
    // is read.
    unsafe {
        for signal in (1..=SIGNALS).filter(|&signal| signal != libc::SIGPIPE) {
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
