//! The files that a process has open.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;

use model::Bytes;

use super::{list, read, word_after};
use crate::os::procinfo::FileId;

const ENDLESS_FILES: [&str; 3] = ["/dev/zero", "/dev/random", "/dev/urandom"];

fn open_files(task: i32) -> impl Iterator<Item = fs::Metadata> {
    let folder = PathBuf::from(format!("/proc/{task}/fd"));
    list(task, "fd")
        .into_iter()
        .filter_map(move |name| folder.join(name).metadata().ok())
}

fn path_of(task: i32, descriptor: i32) -> PathBuf {
    fs::read_link(format!("/proc/{task}/fd/{descriptor}")).unwrap_or_default()
}

pub fn has_open(process: i32, wanted: FileId) -> bool {
    open_files(process).any(|file| file.dev() == wanted.device && file.ino() == wanted.inode)
}

/// The inode and size of each open file on `device` that no longer has a name.
pub fn unlinked_files(task: i32, device: u64) -> impl Iterator<Item = (u64, Bytes)> {
    open_files(task)
        .filter(move |file| file.nlink() == 0 && file.dev() == device)
        .map(|file| (file.ino(), Bytes(file.size())))
}

/// Whether this descriptor of a thread's always has as much to read as is asked for.
pub fn is_endless_file(task: i32, descriptor: i32) -> bool {
    let path = path_of(task, descriptor);
    ENDLESS_FILES.iter().any(|file| path.as_os_str() == *file)
}

/// Whether this descriptor of a thread's is a folder like `/proc/self/fd`.
pub fn lists_descriptors(task: i32, descriptor: i32) -> bool {
    let path = path_of(task, descriptor);
    path.starts_with("/proc") && path.ends_with("fd")
}

/// The umask of a thread's process.
pub fn umask(task: i32) -> Option<u32> {
    u32::from_str_radix(word_after(&read(task, "status"), "Umask:")?, 8).ok()
}
