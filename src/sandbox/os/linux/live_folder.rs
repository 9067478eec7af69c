//! A folder that a running program can still change.

use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::{fs, io};

use rustix::fs::{Mode, OFlags};

use super::syscall::chmod;
use crate::model::Bytes;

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
