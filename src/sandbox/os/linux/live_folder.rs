//! A folder that a running program can still change.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use rustix::fs::{Mode, OFlags};
use rustix::io::Errno;

use super::syscall::{chmod, list};
use crate::model::Bytes;

/// The size and number of all that lies below `top`. Counting stops past `most_files`.
pub(super) fn measure(top: &Path, most_files: u32) -> (Bytes, u32) {
    let (mut size, mut files) = (Bytes(0), 0);
    let mut pending = vec![top.to_owned()];
    while let Some(folder) = pending.pop() {
        let entries = match list(&folder) {
            Ok(entries) => entries,
            Err(Errno::NAMETOOLONG) => {
                return (size, u32::MAX);
            }
            // A folder that cannot be listed could hold anything.
            Err(Errno::ACCESS) => {
                open_up(&folder, top);
                continue;
            }
            Err(_) => continue,
        };
        for path in entries.map(|name| folder.join(name)) {
            files += 1;
            if files > most_files {
                return (size, files);
            }
            match path.symlink_metadata() {
                Ok(metadata) if metadata.is_dir() => pending.push(path),
                Ok(metadata) => size = size + Bytes(metadata.size()),
                Err(error) if error.raw_os_error() == Some(libc::ENAMETOOLONG) => {
                    return (size, u32::MAX);
                }
                Err(_) => {}
            }
        }
    }
    (size, files)
}

fn open_up(folder: &Path, top: &Path) {
    if let Some(pinned) = Pinned::new(folder, true).filter(|it| it.is_below(top)) {
        let _ = chmod(&pinned.path(), 0o700);
    }
}

/// A file that stays the same one, however a running program renames things.
pub(super) struct Pinned(std::os::fd::OwnedFd);

impl Pinned {
    pub fn new(path: &Path, follow: bool) -> Option<Self> {
        let last_link = if follow {
            OFlags::empty()
        } else {
            OFlags::NOFOLLOW
        };
        let flags = OFlags::PATH | OFlags::CLOEXEC | last_link;
        rustix::fs::open(path, flags, Mode::empty()).ok().map(Self)
    }

    pub fn real_path(&self) -> Option<PathBuf> {
        fs::read_link(self.path()).ok()
    }

    pub fn is_below(&self, top: &Path) -> bool {
        (self.real_path()).is_some_and(|real| real.starts_with(top) && real != top)
    }

    pub fn path(&self) -> PathBuf {
        format!("/proc/self/fd/{}", std::os::fd::AsRawFd::as_raw_fd(&self.0)).into()
    }
}
