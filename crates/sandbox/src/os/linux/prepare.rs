//! The steps that Linux adds to turning a process into a launcher.

use std::os::fd::{FromRawFd, OwnedFd};
use std::{io, mem, ptr};

use anyhow::{Context, Result};
use rustix::thread::{CapabilitiesSecureBits, CapabilitySet, CapabilitySets};

use super::filter::Filter;
use super::syscall::syscall;
use super::tracee::Tracee;
use crate::os::posix::remote_log::log_failure;

pub fn become_launcher(is_traced: bool) -> Result<()> {
    rustix::thread::set_name(c"launcher").context("prctl(PR_SET_NAME)")?;
    let adopts_orphans = rustix::process::set_child_subreaper(Some(rustix::process::getpid()));
    // gVisor has lacked this, and a tracer follows orphans anyway.
    if !is_traced {
        adopts_orphans.context("prctl(PR_SET_CHILD_SUBREAPER)")?;
    }
    rustix::thread::set_no_new_privs(true).context("prctl(PR_SET_NO_NEW_PRIVS)")?;
    // With fixed addresses, a program that reads memory it never set tends to get the same verdict
    // each time. Docker denies this, and then they stay random.
    // SAFETY: the call takes no pointers.
    let fixed = unsafe { syscall(libc::SYS_personality, [libc::ADDR_NO_RANDOMIZE as usize]) };
    log_failure(fixed, "turn off address randomization");
    // With huge pages, one touched byte would count as 2 MB on some machines and not on others.
    let disabled = rustix::thread::disable_transparent_huge_pages(true);
    log_failure(disabled, "turn off huge pages");
    // SAFETY: no handler is involved. Programs inherit this.
    unsafe { libc::signal(libc::SIGPIPE, libc::SIG_DFL) };
    Ok(())
}

/// A descriptor that is readable when a child changes state.
pub fn child_signals() -> Result<OwnedFd> {
    // SAFETY: this process has one thread; the set is initialised before it is read; and the new
    // descriptor has no other owner.
    unsafe {
        let mut blocked = mem::zeroed();
        libc::sigemptyset(&mut blocked);
        libc::sigaddset(&mut blocked, libc::SIGCHLD);
        libc::sigprocmask(libc::SIG_SETMASK, &blocked, ptr::null_mut());
        match libc::signalfd(-1, &blocked, libc::SFD_CLOEXEC | libc::SFD_NONBLOCK) {
            -1 => Err(io::Error::last_os_error()).context("signalfd"),
            signals => Ok(OwnedFd::from_raw_fd(signals)),
        }
    }
}

/// Whether a child can be traced and filtered.
pub fn can_trace() -> bool {
    if Filter::watching(&[]).install().is_err() {
        return false;
    }
    // SAFETY: this process has one thread, and the child only waits for its end.
    let child = unsafe {
        let child = libc::fork();
        if child == 0 {
            libc::sleep(10);
            libc::_exit(0);
        }
        Tracee(child)
    };
    if child.0 <= 0 {
        return false;
    }
    let is_seized = child.seize(false).is_ok();
    child.kill_and_wait();
    is_seized
}

/// Drops all capabilities but `kept`. With no new privileges, not even root gets them back from
/// `execve`.
pub fn drop_privileges(kept: CapabilitySet) -> Result<()> {
    // Otherwise the kernel treats each of root's programs as set-uid, and randomises its addresses.
    let set = rustix::thread::set_capabilities_secure_bits(CapabilitiesSecureBits::NO_ROOT);
    if rustix::process::geteuid().is_root() {
        log_failure(set, "set SECBIT_NOROOT");
    }
    let held = rustix::thread::capabilities(None);
    let kept = held.map_or(CapabilitySet::empty(), |held| held.permitted & kept);
    let sets = CapabilitySets {
        effective: kept,
        permitted: kept,
        inheritable: CapabilitySet::empty(),
    };
    rustix::thread::set_capabilities(None, sets).context("capset")
}
