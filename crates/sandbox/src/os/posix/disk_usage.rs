//! Measures a folder that a running program can still change.

use std::os::unix::fs::MetadataExt;
use std::path::Path;

use model::Bytes;
use rustix::io::Errno;

use crate::folder::list;

#[derive(Clone, Copy, Default)]
pub struct DiskUsage {
    pub size: Bytes,
    /// Folders count too. A tree that is too deep to walk has `u32::MAX`.
    pub files: u32,
}

/// What [`walk`] shows its visitor.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Entry {
    File,
    /// A folder that cannot be listed, and so could hold anything.
    ClosedFolder,
}

impl DiskUsage {
    pub fn plus(self, other: Self) -> Self {
        Self {
            size: self.size + other.size,
            files: self.files.saturating_add(other.files),
        }
    }

    pub fn minus(self, other: Self) -> Self {
        Self {
            size: Bytes(self.size.0.saturating_sub(other.size.0)),
            files: self.files.saturating_sub(other.files),
        }
    }
}

/// Of all that lies below `top`. Counting stops past `max_files`.
pub fn measure(top: &Path, max_files: u32) -> DiskUsage {
    walk(top, max_files, &mut |_, _| {})
}

/// The same as [`measure`], with a visitor.
pub fn walk(top: &Path, max_files: u32, visit: &mut dyn FnMut(&Path, Entry)) -> DiskUsage {
    let mut usage = DiskUsage::default();
    let too_deep = |usage| DiskUsage {
        files: u32::MAX,
        ..usage
    };
    let mut pending = vec![top.to_owned()];
    while let Some(folder) = pending.pop() {
        let names = match list(&folder) {
            Ok(names) => names,
            Err(Errno::NAMETOOLONG) => return too_deep(usage),
            Err(Errno::ACCESS) => {
                visit(&folder, Entry::ClosedFolder);
                continue;
            }
            Err(_) => continue,
        };
        for path in names.map(|name| folder.join(name)) {
            usage.files += 1;
            if usage.files > max_files {
                return usage;
            }
            match path.symlink_metadata() {
                Ok(metadata) if metadata.is_dir() => pending.push(path),
                Ok(metadata) => {
                    usage.size = usage.size + Bytes(metadata.size());
                    visit(&path, Entry::File);
                }
                Err(error) if error.raw_os_error() == Some(libc::ENAMETOOLONG) => {
                    return too_deep(usage);
                }
                Err(_) => {}
            }
        }
    }
    usage
}
