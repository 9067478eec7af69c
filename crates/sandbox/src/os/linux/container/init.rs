//! A container's first two processes. `init` builds the container, and then reaps orphans and
//! empties the terminal. When it ends, the kernel ends all else in the container. Its child leads
//! the terminal's session, and forks the program.
//!
//! Both hold a copy of the launcher's memory. They keep their capabilities, as a process with fewer
//! can neither read their memory nor follow their links in `/proc`. `init` has no handler and no
//! tracer, so no signal from inside reaches it.

use std::convert::Infallible;
use std::fs::{self, File};
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::path::Path;
use std::time::Duration;
use std::{io, mem, ptr, thread};

use anyhow::{Context, Result, bail};
use rustix::fs::{Mode, OFlags};
use rustix::io::Errno;
use rustix::process::{Pid, Signal};
use rustix::{pty, termios};
use serde::{Deserialize, Serialize};

use super::gauges::IPC_TABLES;
use super::layout::Layout;
use super::program::Program;
use super::{network, root};
use crate::os::linux::syscall::syscall;
use crate::os::posix::CANNOT_FORK;
use crate::os::procinfo;
use crate::policy::linux::container::{NAMESPACES, USER_ID};
use crate::wire;

const TERMINAL_SIZE: termios::Winsize = termios::Winsize {
    ws_row: 24,
    ws_col: 80,
    ws_xpixel: 0,
    ws_ypixel: 0,
};

pub struct Plan<'a> {
    pub layout: &'a Layout,
    pub mount_point: &'a Path,
    pub program: Program,
    /// Carries reports to the launcher, and its word that the program may start.
    pub channel: UnixStream,
    pub launchers_end: &'a UnixStream,
}

#[derive(Serialize, Deserialize)]
pub enum Report {
    /// The program waits to be traced. This comes with the open [`IPC_TABLES`].
    Ready,
    Failed(String),
    /// `execve` failed with this error number.
    NotStarted(i32),
}

/// Returns the id of the new process. The caller must have one thread.
pub fn start(plan: Plan<'_>) -> Result<i32> {
    let user = rustix::process::geteuid().as_raw();
    let group = rustix::process::getegid().as_raw();
    match fork(NAMESPACES) {
        Ok(Some(init)) => Ok(init.as_raw_pid()),
        Ok(None) => {
            let Err(error) = become_user(user, group).and_then(|()| run(&plan));
            exit_with(&plan.channel, &Report::Failed(format!("{error:#}")))
        }
        Err(Errno::AGAIN) => bail!(CANNOT_FORK),
        Err(error) => bail!("user namespaces are denied: {error}"),
    }
}

/// None in the child.
fn fork(namespaces: i32) -> Result<Option<Pid>, Errno> {
    // SAFETY: with no stack, the call is a `fork`. This process has one thread, so no lock is held.
    let child = unsafe { syscall(libc::SYS_clone, [(namespaces | libc::SIGCHLD) as usize]) }?;
    Ok(Pid::from_raw(child as i32))
}

fn exit_with(channel: &UnixStream, report: &Report) -> ! {
    // If the launcher is gone, nobody needs to know.
    let _ = wire::send(channel.as_fd(), report, &[]);
    // SAFETY: the call takes no pointers. It runs none of the launcher's destructors.
    unsafe { libc::_exit(127) }
}

fn become_user(user: u32, group: u32) -> Result<()> {
    fs::write("/proc/self/setgroups", "deny")
        .and_then(|()| fs::write("/proc/self/uid_map", format!("{USER_ID} {user} 1")))
        .and_then(|()| fs::write("/proc/self/gid_map", format!("{USER_ID} {group} 1")))
        .context("user namespaces are restricted")
}

fn run(plan: &Plan<'_>) -> Result<Infallible> {
    // If the launcher has died before this, the report below fails.
    // SAFETY: the owner of this copy is never dropped here.
    unsafe { libc::close(plan.launchers_end.as_raw_fd()) };
    rustix::process::set_parent_process_death_signal(Some(Signal::KILL))?;
    rustix::thread::set_name(c"init")?;
    network::set_up()?;
    root::enter(plan.layout, plan.mount_point)?;
    let (screen, terminal) = open_terminal().context("opening a terminal")?;
    if fork(0).context(CANNOT_FORK)?.is_none() {
        return lead_session(plan, &terminal);
    }
    reap_children();
    close_all_but(&[screen.as_fd(), terminal.as_fd()]);
    // Nobody sees the terminal, and a program must not wait for room on it.
    let _ = io::copy(&mut File::from(screen), &mut io::sink());
    sleep_forever()
}

/// Stands where a shell would, with the program as its job in the foreground. `init` cannot do
/// that: a stopped job that it adopts gets `SIGHUP` only if `init` is in another session.
fn lead_session(plan: &Plan<'_>, terminal: &OwnedFd) -> Result<Infallible> {
    rustix::thread::set_name(c"session")?;
    rustix::process::setsid()?;
    rustix::process::ioctl_tiocsctty(terminal)?;
    let tables: io::Result<Vec<File>> = IPC_TABLES.iter().map(File::open).collect();
    let tables = tables.context("the kernel lacks System V IPC")?;
    // SAFETY: this process has one thread, and the set is made before it is read. The program
    // unblocks them again.
    unsafe {
        let mut all = mem::zeroed();
        libc::sigfillset(&mut all);
        libc::sigprocmask(libc::SIG_SETMASK, &all, ptr::null_mut());
    }
    let Some(program) = fork(0).context(CANNOT_FORK)? else {
        let report = plan.program.start(&plan.channel);
        exit_with(&plan.channel, &report)
    };
    rustix::process::setpgid(Some(program), Some(program))?;
    termios::tcsetpgrp(terminal, program)?;
    reap_children();
    let tables = Vec::from_iter(tables.iter().map(AsFd::as_fd));
    wire::send(plan.channel.as_fd(), &Report::Ready, &tables)?;
    close_all_but(&[]);
    sleep_forever()
}

/// Has the kernel reap each child that ends. A later child would inherit this.
fn reap_children() {
    // SAFETY: no handler is involved.
    unsafe { libc::signal(libc::SIGCHLD, libc::SIG_IGN) };
}

fn sleep_forever() -> ! {
    loop {
        thread::sleep(Duration::MAX);
    }
}

/// Returns the side that shows a new terminal's output, and the terminal.
fn open_terminal() -> io::Result<(OwnedFd, OwnedFd)> {
    let flags = OFlags::RDWR | OFlags::NOCTTY | OFlags::CLOEXEC;
    let screen = rustix::fs::open("/dev/ptmx", flags, Mode::empty())?;
    pty::unlockpt(&screen)?;
    let terminal = rustix::fs::open(pty::ptsname(&screen, Vec::new())?, flags, Mode::empty())?;
    termios::tcsetwinsize(&terminal, TERMINAL_SIZE)?;
    Ok((screen, terminal))
}

/// A copy of the program's streams would hide from their other ends that it has closed them.
fn close_all_but(kept: &[BorrowedFd<'_>]) {
    let names = procinfo::list(rustix::process::getpid().as_raw_pid(), "fd");
    for number in names.iter().filter_map(|name| name.to_str()?.parse().ok()) {
        if !kept.iter().any(|file| file.as_raw_fd() == number) {
            // SAFETY: this process never uses or drops the owner of any of these again.
            unsafe { libc::close(number) };
        }
    }
}
