//! A file that stays the same one, however a running program renames things.

use std::fs;
use std::os::fd::{AsRawFd, OwnedFd};
use std::path::{Path, PathBuf};

use rustix::fs::{FileType, Mode, OFlags};
use rustix::io::Errno;

use super::syscall::chmod;

pub struct Pinned(OwnedFd);

impl Pinned {
    pub fn new(path: &Path, follow: bool) -> Result<Self, Errno> {
        let mut flags = OFlags::PATH | OFlags::CLOEXEC;
        flags.set(OFlags::NOFOLLOW, !follow);
        rustix::fs::open(path, flags, Mode::empty()).map(Self)
    }

    pub fn real_path(&self) -> Option<PathBuf> {
        fs::read_link(self.path()).ok()
    }

    pub fn is_below(&self, top: &Path) -> bool {
        (self.real_path()).is_some_and(|real| real.starts_with(top) && real != top)
    }

    pub fn kind(&self) -> Result<FileType, Errno> {
        Ok(FileType::from_raw_mode(rustix::fs::fstat(&self.0)?.st_mode))
    }

    pub fn descriptor(&self) -> i32 {
        self.0.as_raw_fd()
    }

    pub fn path(&self) -> PathBuf {
        format!("/proc/self/fd/{}", self.descriptor()).into()
    }
}

/// Lets the owner read, write and run a file, if it lies below `top`.
pub fn open_up(file: &Path, top: &Path) {
    if let Some(pinned) = Pinned::new(file, true).ok().filter(|it| it.is_below(top)) {
        let _ = chmod(&pinned.path(), 0o700);
    }
}
