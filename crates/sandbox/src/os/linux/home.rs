//! A launcher's folder for what its runs see in place of the machine's files.
//!
//! A run can write in `own`, so the launcher never follows a path below it. It can only read `given`.

use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{self, Read};
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use model::Bytes;

use super::unfiltered;
use crate::folder;
use crate::os::posix::live_folder::measure;

/// A gift lasts for this many later ones, which bounds their room on the disk.
const MOST_GIFTS: usize = 64;
const LARGEST_COPY: Bytes = Bytes::mib(4);
const MOST_LINKS: usize = 1024;

pub enum Gift {
    File(Vec<u8>),
    /// A folder of empty folders.
    Listing(Vec<OsString>),
    /// Of a file, or of a folder with a link in place of each entry.
    Copy(PathBuf),
}

#[derive(Clone)]
pub struct Home {
    top: PathBuf,
    pub own: PathBuf,
    pub given: PathBuf,
}

impl Home {
    pub fn new(top: &Path) -> io::Result<Self> {
        let [own, given] = ["own", "given"].map(|name| top.join(name));
        fs::create_dir(&own)?;
        fs::create_dir(&given)?;
        let top = top.to_owned();
        Ok(Self { top, own, given })
    }

    pub fn make_own(&self, name: &str) -> io::Result<()> {
        let path = self.own.join(name);
        unfiltered::run(move || fs::create_dir(path))
    }

    /// Returns the size and number of the copy's files.
    pub fn copy_to_own(&self, from: &Path, name: &str) -> io::Result<(Bytes, u32)> {
        let (from, draft, to) = (from.to_owned(), self.top.join(name), self.own.join(name));
        unfiltered::run(move || {
            let copied = copy_tree(&from, &draft).and_then(|()| {
                let (size, files) = measure(&draft, u32::MAX - 1, &mut |_, _| {});
                fs::rename(&draft, to).map(|()| (size, files + 1))
            });
            copied.inspect_err(|_| drop(folder::remove_tree(&draft)))
        })
    }

    /// Makes a run's gift of this number, and returns its path.
    pub fn give(&self, number: usize, gift: Gift) -> io::Result<PathBuf> {
        let path = self.given.join((number % MOST_GIFTS).to_string());
        unfiltered::run(move || {
            if number >= MOST_GIFTS {
                let _ = fs::remove_file(&path).or_else(|_| fs::remove_dir_all(&path));
            }
            match gift {
                Gift::File(content) => fs::write(&path, content)?,
                Gift::Listing(names) => {
                    fs::create_dir(&path)?;
                    (names.iter()).try_for_each(|name| fs::create_dir_all(path.join(name)))?;
                }
                Gift::Copy(real) => copy_entry(&real, &path)?,
            }
            Ok(path)
        })
    }

    /// Call it once the run is gone.
    pub fn empty(&self) -> io::Result<()> {
        for path in [&self.own, &self.given] {
            if measure(path, 0, &mut |_, _| {}).1 > 0 {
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
            if count == MOST_LINKS {
                return Err(io::ErrorKind::FileTooLarge.into());
            }
            symlink(real.join(&name), to.join(name))?;
        }
    } else if real.is_file() {
        let mut content = File::open(real)?.take(LARGEST_COPY.0);
        if io::copy(&mut content, &mut File::create(to)?)? == LARGEST_COPY.0 {
            return Err(io::ErrorKind::FileTooLarge.into());
        }
    } else {
        // A pipe or a device could hold up the launcher.
        return Err(io::ErrorKind::Unsupported.into());
    }
    Ok(())
}

fn copy_tree(from: &Path, to: &Path) -> io::Result<()> {
    for entry in walkdir::WalkDir::new(from) {
        let entry = entry?;
        let copy = to.join(entry.path().strip_prefix(from).map_err(io::Error::other)?);
        match entry.file_type() {
            kind if kind.is_dir() => fs::create_dir(copy)?,
            kind if kind.is_symlink() => symlink(fs::read_link(entry.path())?, copy)?,
            kind if kind.is_file() => drop(fs::copy(entry.path(), copy)?),
            _ => {}
        }
    }
    Ok(())
}
