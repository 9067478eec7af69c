//! Turns a fresh process into a launcher, with nothing of the grader's for a program to inherit.

use std::os::fd::{FromRawFd, OwnedFd};
use std::{io, mem, ptr};

use anyhow::{Context, Result};
use rustix::process::Resource;
use rustix::thread::{CapabilitiesSecureBits, CapabilitySet, CapabilitySets};

use super::inherited::{MOST_OPEN_FILES, set_limit};
use super::syscall::syscall;

/// Returns a descriptor that is readable when a child changes state.
pub fn become_launcher() -> Result<OwnedFd> {
    // SAFETY: nothing in this process owns a descriptor above 2 yet. Before Linux 5.9 this fails,
    // and there is no sandbox either.
    let _ = unsafe { syscall(libc::SYS_close_range, [3, u32::MAX as usize, 0]) };
    // With no terminal, Ctrl-C reaches the grader alone, and the launcher stays to tidy up.
    rustix::process::setsid().context("setsid")?;
    rustix::thread::set_name(c"launcher").context("prctl(PR_SET_NAME)")?;
    rustix::process::set_child_subreaper(Some(rustix::process::getpid()))
        .context("prctl(PR_SET_CHILD_SUBREAPER)")?;
    rustix::process::umask(rustix::fs::Mode::from_raw_mode(0o022));
    // SAFETY: the call takes no pointers. With fixed addresses, a program that reads memory it never
    // set tends to get the same verdict each time. Docker denies this, and then they stay random.
    let _ = unsafe { syscall(libc::SYS_personality, [libc::ADDR_NO_RANDOMIZE as usize]) };
    // With huge pages, one touched byte would count as 2 MB on some machines and not on others.
    let _ = rustix::thread::disable_transparent_huge_pages(true);
    for resource in [Resource::Cpu, Resource::As, Resource::Data, Resource::Nproc] {
        set_limit(resource, u64::MAX)?;
    }
    // One byte, as the kernel ignores a limit of 0 when it pipes cores to a crash reporter.
    set_limit(Resource::Core, 1)?;
    set_limit(Resource::Nofile, MOST_OPEN_FILES)?;
    // SAFETY: this process has one thread and relies on no handler; the set is initialised before
    // it is read; and the new descriptor has no other owner.
    unsafe {
        for signal in 1..=libc::SIGRTMAX() {
            libc::signal(signal, libc::SIG_DFL);
        }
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

/// A signal to the grader's whole job must leave somebody to tidy up.
pub fn become_janitor() {
    for signal in [libc::SIGHUP, libc::SIGINT, libc::SIGTERM] {
        // SAFETY: no handler is involved.
        unsafe { libc::signal(signal, libc::SIG_IGN) };
    }
}

/// With no new privileges, not even root gets its capabilities back from `execve`.
pub fn drop_privileges() -> Result<()> {
    rustix::thread::set_no_new_privs(true).context("prctl(PR_SET_NO_NEW_PRIVS)")?;
    // Otherwise the kernel treats each of root's programs as set-uid, and randomises its addresses.
    let _ = rustix::thread::set_capabilities_secure_bits(CapabilitiesSecureBits::NO_ROOT);
    let none = CapabilitySet::empty();
    let sets = CapabilitySets {
        effective: none,
        permitted: none,
        inheritable: none,
    };
    rustix::thread::set_capabilities(None, sets).context("capset")
}
