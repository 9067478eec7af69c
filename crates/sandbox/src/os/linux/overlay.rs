//! A launcher's folder for what its runs see in place of the machine's files.

use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{self, Read};
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use model::Bytes;

use super::unfiltered;
use crate::folder;
use crate::os::posix::disk_usage::{self, DiskUsage};

/// A substitute lasts for this many later ones, which bounds their room on the disk.
const MAX_SUBSTITUTES: usize = 64;
const MAX_COPY: Bytes = Bytes::mib(4);
const MAX_LINKS: usize = 1024;

/// What a run reads in place of a real file or folder.
pub enum Substitute {
    File(Vec<u8>),
    /// A folder of empty folders with these names.
    Listing(Vec<OsString>),
    /// A copy of a file, or of a folder with a link in place of each entry.
    Copy(PathBuf),
}

pub struct Overlay {
    top: PathBuf,
    /// Holds a run's own `/tmp` and the like. The run can write here, so the launcher never follows
    /// a path below it.
    pub writable: PathBuf,
    /// Holds the substitutes.
    pub read_only: PathBuf,
}

impl Overlay {
    pub fn new(top: &Path) -> io::Result<Self> {
        let overlay = Self {
            top: top.to_owned(),
            writable: top.join("own"),
            read_only: top.join("given"),
        };
        fs::create_dir(&overlay.writable)?;
        fs::create_dir(&overlay.read_only)?;
        Ok(overlay)
    }

    pub fn make_writable_folder(&self, name: &str) -> io::Result<()> {
        let path = self.writable.join(name);
        unfiltered::run(move || fs::create_dir(path))
    }

    /// Copies a folder to `name` below `writable`, and returns what the copy takes.
    pub fn make_writable_copy(&self, from: &Path, name: &str) -> io::Result<DiskUsage> {
        let from = from.to_owned();
        // The copy is made where the run cannot reach it, and then moved.
        let draft = self.top.join(name);
        let to = self.writable.join(name);
        unfiltered::run(move || {
            let copied = copy_tree(&from, &draft).and_then(|_| {
                let mut usage = disk_usage::measure(&draft, u32::MAX - 1);
                // The folder itself counts too.
                usage.files = usage.files.saturating_add(1);
                fs::rename(&draft, to)?;
                Ok(usage)
            });
            if copied.is_err() {
                let _ = folder::remove_tree(&draft);
            }
            copied
        })
    }

    /// Makes a run's substitute of this number, and returns its path.
    pub fn make_substitute(&self, number: usize, substitute: Substitute) -> io::Result<PathBuf> {
        let path = self.read_only.join((number % MAX_SUBSTITUTES).to_string());
        unfiltered::run(move || {
            if number >= MAX_SUBSTITUTES {
                let _ = fs::remove_file(&path).or_else(|_| fs::remove_dir_all(&path));
            }
            match substitute {
                Substitute::File(content) => fs::write(&path, content)?,
                Substitute::Listing(names) => {
                    fs::create_dir(&path)?;
                    for name in names {
                        fs::create_dir_all(path.join(name))?;
                    }
                }
                Substitute::Copy(real) => copy_entry(&real, &path)?,
            }
            Ok(path)
        })
    }

    /// Call this once the run is gone.
    pub fn empty(&self) -> io::Result<()> {
        for path in [&self.writable, &self.read_only] {
            if disk_usage::measure(path, 0).files > 0 {
                let path = path.clone();
                unfiltered::run(move || folder::empty(&path))?;
            }
        }
        Ok(())
    }
}

fn copy_entry(real: &Path, to: &Path) -> io::Result<()> {
    if real.is_dir() {
        fs::create_dir(to)?;
        for (count, name) in folder::list(real)?.enumerate() {
            if count == MAX_LINKS {
                return Err(io::ErrorKind::FileTooLarge.into());
            }
            symlink(real.join(&name), to.join(name))?;
        }
    } else if real.is_file() {
        let mut content = File::open(real)?.take(MAX_COPY.0);
        if io::copy(&mut content, &mut File::create(to)?)? == MAX_COPY.0 {
            return Err(io::ErrorKind::FileTooLarge.into());
        }
    } else {
        // A pipe or a device could hold up the launcher.
        return Err(io::ErrorKind::Unsupported.into());
    }
    Ok(())
}

/// `to` may exist. Returns the paths of the copies.
pub fn copy_tree(from: &Path, to: &Path) -> io::Result<Vec<PathBuf>> {
    let mut copies = Vec::new();
    for entry in walkdir::WalkDir::new(from) {
        let entry = entry?;
        let copy = to.join(entry.path().strip_prefix(from).map_err(io::Error::other)?);
        match entry.file_type() {
            kind if kind.is_dir() => fs::create_dir_all(&copy)?,
            kind if kind.is_symlink() => symlink(fs::read_link(entry.path())?, &copy)?,
            kind if kind.is_file() => drop(fs::copy(entry.path(), &copy)?),
            _ => continue,
        }
        copies.push(copy);
    }
    Ok(copies)
}
