//! Folders that an untrusted program has written in.

use std::ffi::OsString;
use std::fs::{self, File, Permissions};
use std::io;
use std::ops::Deref;
use std::os::unix::ffi::OsStringExt;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use rustix::fs::{Mode, OFlags};

use crate::model::Bytes;

/// With less room than this, a program's failure may be the disk's.
const LEAST_FREE_SPACE: Bytes = Bytes::mib(1);

/// A folder that goes when this is dropped.
#[derive(Debug)]
pub struct Scratch(pub(super) PathBuf);

impl Deref for Scratch {
    type Target = Path;
    fn deref(&self) -> &Path {
        &self.0
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        let _ = remove_tree(self);
    }
}

pub fn is_full(folder: &Path) -> bool {
    has_less_room(folder, LEAST_FREE_SPACE)
}

/// A disk that can take no more files has no room.
pub(super) fn has_less_room(folder: &Path, wanted: Bytes) -> bool {
    rustix::fs::statvfs(folder).is_ok_and(|disk| {
        disk.f_blocks > 0 && Bytes(disk.f_bavail.saturating_mul(disk.f_frsize)) < wanted
            || disk.f_files > 0 && disk.f_favail == 0
    })
}

/// Opens a plain file that a finished program left below `folder`. No link is followed.
pub fn open_left_file(folder: &Path, relative: &str) -> Option<File> {
    let flags = OFlags::RDONLY | OFlags::NOFOLLOW | OFlags::NONBLOCK | OFlags::CLOEXEC;
    let mut file = File::open(folder).ok()?;
    for name in relative.split('/') {
        file = rustix::fs::openat(&file, name, flags, Mode::empty())
            .ok()?
            .into();
    }
    file.metadata().ok()?.is_file().then_some(file)
}

/// The names in a folder. A launcher's own filter would stop the library's way to open one.
pub(super) fn list(path: &Path) -> rustix::io::Result<impl Iterator<Item = OsString> + use<>> {
    let folder = rustix::fs::open(
        path.join("."),
        OFlags::RDONLY | OFlags::CLOEXEC,
        Mode::empty(),
    )?;
    let entries = rustix::fs::Dir::new(folder)?.map_while(Result::ok);
    let names = entries.map(|entry| OsString::from_vec(entry.file_name().to_bytes().to_vec()));
    Ok(names.filter(|name| name != "." && name != ".."))
}

/// Removes a folder whatever its depth and modes.
pub(super) fn remove_tree(folder: &Path) -> io::Result<()> {
    empty(folder)?;
    fs::remove_dir(folder)
}

/// Lifts inner folders to the top before it opens them, so that depth costs nothing.
pub(super) fn empty(top: &Path) -> io::Result<()> {
    let mut pending = vec![top.to_owned()];
    while let Some(folder) = pending.pop() {
        for entry in fs::read_dir(&folder)?.collect::<io::Result<Vec<_>>>()? {
            let path = entry.path();
            if entry.file_type()?.is_dir() {
                let lifted = top.join(format!("{:032x}", fastrand::u128(..)));
                fs::set_permissions(&path, Permissions::from_mode(0o700))?;
                fs::rename(&path, &lifted)?;
                pending.push(lifted);
            } else {
                fs::remove_file(path)?;
            }
        }
        if folder != top {
            fs::remove_dir(folder)?;
        }
    }
    Ok(())
}
