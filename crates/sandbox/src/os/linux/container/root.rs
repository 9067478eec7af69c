//! Builds a container's root, and makes it the only one. This runs in `init`.

use std::ffi::{CString, c_ulong};
use std::fs::{self, File};
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::symlink;
use std::path::Path;

use anyhow::{Context, Result, anyhow};
use libc::{MS_BIND, MS_NODEV, MS_NOEXEC, MS_NOSUID, MS_PRIVATE, MS_RDONLY, MS_REC};
use rustix::io::Errno;

use super::layout::{Entry, Layout};
use crate::folder;
use crate::os::linux::syscall::syscall;
use crate::policy::linux::container::{OPEN_IN_PROC, TERMINAL_OPTIONS};

// The attributes of a mount, from `linux/mount.h`.
const READ_ONLY: u64 = 1;
const NO_SET_UID: u64 = 2;
const NO_DEVICES: u64 = 4;

/// `top` is an empty folder.
pub fn enter(layout: &Layout, top: &Path) -> Result<()> {
    // A mount that the machine makes later must not show here.
    mount(Path::new(""), Path::new("/"), "", MS_REC | MS_PRIVATE, "").context("mount")?;
    mount_new("tmpfs", top, MS_NOSUID | MS_NODEV, "mode=755")?;
    for (path, entry) in &layout.entries {
        let place = top.join(path.strip_prefix("/")?);
        add(path, entry, &place).with_context(|| format!("mounting {}", path.display()))?;
    }
    let plain = MS_NOSUID | MS_NOEXEC;
    mount_new("devpts", &top.join("dev/pts"), plain, TERMINAL_OPTIONS)?;
    // Under root, the files in `/proc/sys` could be written without any capability.
    mount_new("proc", &top.join("proc"), plain | MS_NODEV | MS_RDONLY, "")?;
    restrict(top, READ_ONLY, 0)?;

    // This stacks the old root on the new one, from where it is taken off.
    std::env::set_current_dir(top)?;
    rustix::process::pivot_root(".", ".").context("pivot_root")?;
    let args = [c".".as_ptr() as usize, libc::MNT_DETACH as usize];
    // SAFETY: the path is a C string.
    unsafe { syscall(libc::SYS_umount2, args) }.context("umount")?;
    hide_machine_in_proc().context("hiding a part of /proc")
}

/// `place` is where `path` lies while the root is built.
fn add(path: &Path, entry: &Entry, place: &Path) -> Result<()> {
    place.parent().map_or(Ok(()), fs::create_dir_all)?;
    // A folder of the machine's that has been mounted may hold it already.
    let is_there = place.symlink_metadata().is_ok();
    let (source, attributes) = match entry {
        Entry::Link(_) | Entry::Text(_) if is_there => return Ok(()),
        Entry::Link(target) => return Ok(symlink(target, place)?),
        Entry::Text(text) => return ignore_read_only(fs::write(place, text)),
        // What the grader cannot reach, the program cannot either.
        Entry::ReadOnly | Entry::Device if !path.exists() => return Ok(()),
        Entry::ReadOnly => (path, READ_ONLY | NO_DEVICES),
        Entry::Device => (path, READ_ONLY),
        Entry::Writable(real) => (real.as_path(), NO_DEVICES),
    };
    if !is_there && source.is_dir() {
        fs::create_dir(place)?;
    } else if !is_there {
        File::create(place)?;
    }
    bind(source, place)?;
    restrict(place, attributes | NO_SET_UID, libc::AT_RECURSIVE)
}

/// Where a job reads all of `/etc`, it goes without the files that the machine lacks.
fn ignore_read_only(written: io::Result<()>) -> Result<()> {
    match written {
        Err(error) if error.kind() == io::ErrorKind::ReadOnlyFilesystem => Ok(()),
        other => Ok(other?),
    }
}

/// Covers each file with an empty one, and each folder with an empty folder.
fn hide_machine_in_proc() -> Result<()> {
    let proc = Path::new("/proc");
    for name in folder::list(proc)? {
        let text = name.to_string_lossy();
        if OPEN_IN_PROC.contains(&&*text) || text.parse::<u32>().is_ok() {
            continue;
        }
        let path = proc.join(&name);
        if path.is_dir() {
            mount_new("tmpfs", &path, MS_RDONLY, "")?;
        } else if path.exists() {
            bind(Path::new("/dev/null"), &path)?;
        }
    }
    Ok(())
}

fn bind(source: &Path, place: &Path) -> io::Result<()> {
    mount(source, place, "", MS_BIND | MS_REC, "")
}

fn mount_new(kind: &str, place: &Path, flags: c_ulong, options: &str) -> Result<()> {
    fs::create_dir_all(place)
        .and_then(|()| mount(Path::new(kind), place, kind, flags, options))
        .with_context(|| format!("mounting a new {kind}"))
}

fn mount(source: &Path, place: &Path, kind: &str, flags: c_ulong, options: &str) -> io::Result<()> {
    let (source, place) = (c_path(source)?, c_path(place)?);
    let (kind, options) = (CString::new(kind)?, CString::new(options)?);
    let args = [
        source.as_ptr() as usize,
        place.as_ptr() as usize,
        kind.as_ptr() as usize,
        flags as usize,
        options.as_ptr() as usize,
    ];
    // SAFETY: the pointers are to C strings that outlive the call.
    unsafe { syscall(libc::SYS_mount, args) }?;
    Ok(())
}

/// Adds attributes to a mount. Unlike a remount, this can reach the mounts below it.
fn restrict(place: &Path, attributes: u64, flags: i32) -> Result<()> {
    let place = c_path(place)?;
    // This is a `struct mount_attr`, whose first field holds the attributes to set.
    let change = [attributes, 0, 0, 0];
    let args = [
        libc::AT_FDCWD as usize,
        place.as_ptr() as usize,
        flags as usize,
        change.as_ptr() as usize,
        size_of_val(&change),
    ];
    // SAFETY: the path is a C string, and the structure has the size that is given.
    match unsafe { syscall(libc::SYS_mount_setattr, args) } {
        Ok(_) => Ok(()),
        Err(Errno::NOSYS) => Err(anyhow!("the kernel is older than Linux 5.12")),
        Err(error) => Err(error).context("mount_setattr"),
    }
}

fn c_path(path: &Path) -> io::Result<CString> {
    Ok(CString::new(path.as_os_str().as_bytes())?)
}
