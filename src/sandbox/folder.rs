//! Folders that an untrusted program has written in.

use std::fs::{self, File};
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use rustix::fs::{Mode, OFlags};

use super::syscall::chmod;
use crate::model::Bytes;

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

/// Removes a folder whatever its depth and modes.
pub fn remove_tree(folder: &Path) -> io::Result<()> {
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
                chmod(&path, 0o700)?;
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

/// The size and number of all that lies below `top`. Counting stops past `most_files`.
pub(super) fn measure(top: &Path, most_files: u32) -> (Bytes, u32) {
    let (mut size, mut files) = (Bytes(0), 0);
    let mut pending = vec![top.to_owned()];
    while let Some(folder) = pending.pop() {
        let entries = match fs::read_dir(&folder) {
            Ok(entries) => entries,
            Err(error) if error.raw_os_error() == Some(libc::ENAMETOOLONG) => {
                return (size, u32::MAX);
            }
            // A folder that cannot be listed could hold anything.
            Err(error) if error.kind() == io::ErrorKind::PermissionDenied => {
                open_up(&folder, top);
                continue;
            }
            Err(_) => continue,
        };
        for entry in entries.flatten() {
            files += 1;
            if files > most_files {
                return (size, files);
            }
            match entry.metadata() {
                Ok(metadata) if metadata.is_dir() => pending.push(entry.path()),
                Ok(metadata) => size = size + Bytes(metadata.size()),
                Err(_) => {}
            }
        }
    }
    (size, files)
}

fn open_up(folder: &Path, top: &Path) {
    if let Some(pinned) = Pinned::below(top, folder, true) {
        let _ = chmod(&pinned.path(), 0o700);
    }
}

/// A file that is known to lie below a folder, however a running program renames things.
pub(super) struct Pinned(std::os::fd::OwnedFd);

impl Pinned {
    pub fn below(top: &Path, path: &Path, follow: bool) -> Option<Self> {
        let last_link = if follow {
            OFlags::empty()
        } else {
            OFlags::NOFOLLOW
        };
        let flags = OFlags::PATH | OFlags::CLOEXEC | last_link;
        let pinned = Self(rustix::fs::open(path, flags, Mode::empty()).ok()?);
        let real = fs::read_link(pinned.path()).ok()?;
        (real.starts_with(top) && real != top).then_some(pinned)
    }

    pub fn path(&self) -> std::path::PathBuf {
        format!("/proc/self/fd/{}", std::os::fd::AsRawFd::as_raw_fd(&self.0)).into()
    }
}
