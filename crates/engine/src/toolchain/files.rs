//! The files of a build's folder.

use std::fs::{self, File};
use std::io;
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;

use walkdir::WalkDir;

pub const BUILD_FOLDER: &str = ".build";
pub const OUTPUT: &str = ".build/program";

/// Makes a file with the run bit, and the folders above it.
pub fn create(path: &Path) -> io::Result<File> {
    let open = || {
        File::options()
            .write(true)
            .create(true)
            .truncate(true)
            .mode(0o755)
            .open(path)
    };
    open().or_else(|_| {
        path.parent()
            .map_or(Ok(()), fs::create_dir_all)
            .and_then(|()| open())
    })
}

pub fn copy(from: &Path, to: &Path) -> io::Result<u64> {
    io::copy(&mut File::open(from)?, &mut create(to)?)
}

/// The plain files below `inner`, named from `folder`.
pub fn files_below(folder: &Path, inner: &str) -> Vec<String> {
    let files = WalkDir::new(folder.join(inner))
        .into_iter()
        .flatten()
        .filter(|entry| entry.file_type().is_file());
    files
        .filter_map(|file| Some(file.path().strip_prefix(folder).ok()?.to_str()?.to_owned()))
        .collect()
}
