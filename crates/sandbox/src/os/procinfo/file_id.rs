//! Tells one file from all others, whether or not it has a name.

use std::os::fd::OwnedFd;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct FileId {
    pub device: u64,
    pub inode: u64,
}

impl FileId {
    /// After an error, this is the id of no file.
    #[allow(clippy::unnecessary_cast, reason = "their types differ among systems")]
    pub fn of(file: &OwnedFd) -> Self {
        match rustix::fs::fstat(file) {
            Ok(stat) => Self {
                device: stat.st_dev as u64,
                inode: stat.st_ino as u64,
            },
            Err(_) => Self::default(),
        }
    }
}
