//! Folders that an untrusted program has written in.

use std::ffi::OsString;
use std::fs::{self, File};
use std::io;
use std::ops::Deref;
use std::os::unix::ffi::OsStringExt;
use std::path::{Path, PathBuf};

use anyhow::anyhow;
use model::Bytes;
use model::log::OrLog;
use rustix::fs::{
    AtFlags, Dir, FileType, Mode, OFlags, chmodat, openat, renameat, statat, unlinkat,
};

/// With less room than this, a program's failure may be the disk's.
const MIN_FREE_SPACE: Bytes = Bytes::mib(1);

/// Landlock lets a program read a link whose path it knows, so no name may be guessed.
pub(crate) fn new_path_in(scratch: &Path) -> anyhow::Result<PathBuf> {
    let name = getrandom::u64().map_err(|error| anyhow!("no random numbers: {error}"))?;
    Ok(scratch.join(format!("{name:016x}")))
}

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
        remove_tree(self).or_log("remove a scratch folder");
    }
}

pub fn is_full(folder: &Path) -> bool {
    has_less_room(folder, MIN_FREE_SPACE)
}

/// A disk that can take no more files has no room.
pub(super) fn has_less_room(folder: &Path, wanted: Bytes) -> bool {
    rustix::fs::statvfs(folder).is_ok_and(|disk| {
        let free = Bytes(disk.f_bavail.saturating_mul(disk.f_frsize));
        let lacks_space = disk.f_blocks > 0 && free < wanted;
        let lacks_inodes = disk.f_files > 0 && disk.f_favail == 0;
        lacks_space || lacks_inodes
    })
}

/// Opens a plain file that a finished program left below `folder`. No link is followed.
pub fn open_left_file(folder: &Path, relative: &str) -> Option<File> {
    let flags = OFlags::RDONLY | OFlags::NOFOLLOW | OFlags::NONBLOCK | OFlags::CLOEXEC;
    let mut file = File::open(folder).ok()?;
    for name in relative.split('/') {
        file = openat(&file, name, flags, Mode::empty()).ok()?.into();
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
    let entries = Dir::new(folder)?.map_while(Result::ok);
    let names = entries.map(|entry| OsString::from_vec(entry.file_name().to_bytes().to_vec()));
    Ok(names.filter(|name| name != "." && name != ".."))
}

/// Removes a folder whatever its depth and modes.
pub(super) fn remove_tree(folder: &Path) -> io::Result<()> {
    empty(folder)?;
    fs::remove_dir(folder)
}

/// Lifts inner folders to the top before it opens them, so that depth costs nothing. It follows no
/// link, even if a program that was lost from sight changes the folder meanwhile.
pub(super) fn empty(top: &Path) -> io::Result<()> {
    let flags = OFlags::RDONLY | OFlags::DIRECTORY | OFlags::NOFOLLOW | OFlags::CLOEXEC;
    let top = rustix::fs::open(top, flags, Mode::empty())?;
    let mut pending = vec![".".to_owned()];
    while let Some(name) = pending.pop() {
        let folder = openat(&top, &name, flags, Mode::empty())?;
        for entry in Dir::read_from(&folder)?.collect::<Result<Vec<_>, _>>()? {
            let inner = entry.file_name();
            if [c".", c".."].contains(&inner) || unlinkat(&folder, inner, AtFlags::empty()).is_ok()
            {
                continue;
            }
            let lifted = format!("{:032x}", fastrand::u128(..));
            // Linux has no such flag, and loses sight of no program.
            let no_link = if cfg!(target_os = "linux") {
                AtFlags::empty()
            } else {
                AtFlags::SYMLINK_NOFOLLOW
            };
            let mode = statat(&folder, inner, AtFlags::SYMLINK_NOFOLLOW)?.st_mode;
            if FileType::from_raw_mode(mode).is_dir() {
                chmodat(&folder, inner, Mode::RWXU, no_link)?;
            }
            renameat(&folder, inner, &top, &lifted)?;
            pending.push(lifted);
        }
        if name != "." {
            unlinkat(&top, &name, AtFlags::REMOVEDIR)?;
        }
    }
    Ok(())
}
