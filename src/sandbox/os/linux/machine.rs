//! What the grader itself asks of the system in a way that only Linux knows.

use std::fs::{self, File, Metadata};
use std::io::{self, BufRead};
use std::os::fd::OwnedFd;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command, Stdio};

use rustix::fs::{CWD, MemfdFlags, RenameFlags, SealFlags};

use crate::model::Bytes;

/// It stays this very executable when an upgrade replaces the file.
const OWN_EXECUTABLE: &str = "/proc/self/exe";
/// The first argument that makes the executable call `serve`.
pub const LAUNCHER_ARGUMENT: &str = "__launcher";

pub fn own_executable() -> io::Result<Metadata> {
    fs::metadata(OWN_EXECUTABLE)
}

/// Starts a launcher that serves `socket`.
pub fn start_launcher(socket: OwnedFd) -> io::Result<Child> {
    Command::new(OWN_EXECUTABLE)
        .arg0("launcher")
        .arg(LAUNCHER_ARGUMENT)
        .env_clear()
        .stdin(socket)
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .spawn()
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
