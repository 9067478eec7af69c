//! What the grader itself asks of the system.

use std::fs::{self, Metadata};
use std::io;
use std::os::fd::OwnedFd;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use model::Bytes;
use rustix::fs::{CWD, Mode, OFlags, RenameFlags};
use rustix::{pty, termios};

/// The first argument that makes the executable call `serve`.
pub const LAUNCHER_ARGUMENT: &str = "__launcher";

fn own_path() -> io::Result<PathBuf> {
    if cfg!(target_os = "linux") {
        // It stays this very executable when an upgrade replaces the file.
        Ok("/proc/self/exe".into())
    } else {
        std::env::current_exe()
    }
}

pub fn own_executable() -> io::Result<Metadata> {
    fs::metadata(own_path()?)
}

/// Starts a launcher that serves `socket`. Ctrl-C misses a janitor from its first moment.
pub fn start_launcher(socket: OwnedFd, is_janitor: bool) -> io::Result<Child> {
    let mut command = Command::new(own_path()?);
    if is_janitor {
        command.process_group(0);
    }
    command
        .arg0("launcher")
        .arg(LAUNCHER_ARGUMENT)
        .env_clear()
        .stdin(socket)
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .spawn()
}

/// Both ends of a terminal that changes no byte. The second can only be written.
pub fn open_terminal() -> io::Result<(OwnedFd, OwnedFd)> {
    let flags = OFlags::NOCTTY | OFlags::CLOEXEC;
    let ours = rustix::fs::open("/dev/ptmx", flags | OFlags::RDWR, Mode::empty())?;
    pty::grantpt(&ours)?;
    pty::unlockpt(&ours)?;
    let name = pty::ptsname(&ours, Vec::new())?;
    let theirs = rustix::fs::open(name, flags | OFlags::WRONLY, Mode::empty())?;
    let mut settings = termios::tcgetattr(&theirs)?;
    settings.make_raw();
    termios::tcsetattr(&theirs, termios::OptionalActions::Now, &settings)?;
    Ok((ours, theirs))
}

pub fn total_memory() -> Bytes {
    // SAFETY: the call takes no pointers.
    let pages = unsafe { libc::sysconf(libc::_SC_PHYS_PAGES) };
    Bytes(pages.max(0) as u64 * rustix::param::page_size() as u64)
}

/// Gives two files each other's name, at once.
pub fn exchange(one: &Path, other: &Path) -> io::Result<()> {
    rustix::fs::renameat_with(CWD, one, CWD, other, RenameFlags::EXCHANGE)?;
    Ok(())
}
