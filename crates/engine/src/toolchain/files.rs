//! The files of a build's folder.

use std::fs::{self, File};
use std::io::{self, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;

use walkdir::WalkDir;

/// Holds all that a build makes.
pub const BUILD_FOLDER: &str = ".build";
/// The executable that a build makes.
pub const OUTPUT: &str = ".build/program";

/// Makes a file with the run bit, and the folders above it.
pub fn create(path: &Path) -> io::Result<File> {
    let mut options = File::options();
    options.write(true).create(true).truncate(true).mode(0o755);
    // The folder is nearly always there, so it is made only after a failure.
    if let Ok(file) = options.open(path) {
        return Ok(file);
    }
    if let Some(folder) = path.parent() {
        fs::create_dir_all(folder)?;
    }
    options.open(path)
}

pub fn write(path: &Path, bytes: impl AsRef<[u8]>) -> io::Result<()> {
    create(path)?.write_all(bytes.as_ref())
}

/// Returns the file's size.
pub fn copy(from: &Path, to: &Path) -> io::Result<u64> {
    io::copy(&mut File::open(from)?, &mut create(to)?)
}

/// The plain files below `folder/inner`, named relative to `folder`.
pub fn files_below(folder: &Path, inner: &str) -> Vec<String> {
    let mut names = Vec::new();
    for entry in WalkDir::new(folder.join(inner)).into_iter().flatten() {
        if entry.file_type().is_file()
            && let Ok(relative) = entry.path().strip_prefix(folder)
            && let Some(name) = relative.to_str()
        {
            names.push(name.to_owned());
        }
    }
    names
}
