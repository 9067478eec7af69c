//! A file that stays the same one, however a running program renames things.

use std::fs;
use std::os::fd::{AsRawFd, OwnedFd};
use std::path::{Path, PathBuf};

use rustix::fs::{FileType, Mode, OFlags};
use rustix::io::Errno;

use super::syscall::chmod;

/// A descriptor opened with `O_PATH`, which gives no access.
pub struct Pinned(OwnedFd);

impl Pinned {
    pub fn new(path: &Path, follows_link: bool) -> Result<Self, Errno> {
        let mut flags = OFlags::PATH | OFlags::CLOEXEC;
        flags.set(OFlags::NOFOLLOW, !follows_link);
        rustix::fs::open(path, flags, Mode::empty()).map(Self)
    }

    /// Where the file lies now.
    pub fn real_path(&self) -> Option<PathBuf> {
        fs::read_link(self.path()).ok()
    }

    pub fn is_below(&self, top: &Path) -> bool {
        self.real_path()
            .is_some_and(|real| real.starts_with(top) && real != top)
    }

    pub fn kind(&self) -> Result<FileType, Errno> {
        Ok(FileType::from_raw_mode(rustix::fs::fstat(&self.0)?.st_mode))
    }

    pub fn descriptor(&self) -> i32 {
        self.0.as_raw_fd()
    }

    /// A path that leads the launcher to this very file.
    pub fn path(&self) -> PathBuf {
        format!("/proc/self/fd/{}", self.descriptor()).into()
    }
}

/// Lets the owner read, write and run a file, if it lies below `top`.
pub fn make_accessible(file: &Path, top: &Path) {
    if let Ok(pinned) = Pinned::new(file, true)
        && pinned.is_below(top)
    {
        let _ = chmod(&pinned.path(), 0o700);
    }
}
