//! What the grader itself asks of the system in a way that only Linux knows.

use std::fs::{self, File, Metadata};
use std::io::{self, BufRead};
use std::os::fd::{AsRawFd, FromRawFd, OwnedFd};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command, Stdio};

use rustix::fs::{CWD, MemfdFlags, Mode, OFlags, RenameFlags, SealFlags};

use crate::model::Bytes;

/// It stays this very executable when an upgrade replaces the file.
const OWN_EXECUTABLE: &str = "/proc/self/exe";
/// The first argument that makes the executable call `serve`.
pub const LAUNCHER_ARGUMENT: &str = "__launcher";

pub fn own_executable() -> io::Result<Metadata> {
    fs::metadata(OWN_EXECUTABLE)
}

/// Starts a launcher that serves `socket`. Ctrl-C misses a janitor from its first moment.
pub fn start_launcher(socket: OwnedFd, is_janitor: bool) -> io::Result<Child> {
    let mut command = Command::new(OWN_EXECUTABLE);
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
    let check = |result: i32| match result {
        ..0 => Err(io::Error::last_os_error()),
        _ => Ok(result),
    };
    // SAFETY: zeroes are a valid `termios`, and the new descriptor has no other owner.
    unsafe {
        let (master, mut settings) = (ours.as_raw_fd(), std::mem::zeroed());
        check(libc::unlockpt(master))?;
        check(libc::tcgetattr(master, &mut settings))?;
        libc::cfmakeraw(&mut settings);
        check(libc::tcsetattr(master, libc::TCSANOW, &settings))?;
        let flags = (flags | OFlags::WRONLY).bits();
        let theirs = check(libc::ioctl(master, libc::TIOCGPTPEER, flags))?;
        Ok((ours, OwnedFd::from_raw_fd(theirs)))
    }
}

pub fn total_memory() -> Bytes {
    let machine = rustix::system::sysinfo();
    Bytes(machine.totalram * u64::from(machine.mem_unit))
}

/// Gives two files each other's name, at once.
pub fn exchange(one: &Path, other: &Path) -> io::Result<()> {
    Ok(rustix::fs::renameat_with(
        CWD,
        one,
        CWD,
        other,
        RenameFlags::EXCHANGE,
    )?)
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
