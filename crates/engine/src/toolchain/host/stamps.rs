//! Notices that installed files have changed, without reading them.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use walkdir::WalkDir;

/// Enough for a project's dependencies. A whole compiler changes together with its program.
const MAX_FILES_OF_A_TREE: usize = 50_000;

/// The size and time of some files. A file that is missing has none.
#[derive(Clone, Debug, Default, Hash)]
pub struct Stamps(BTreeMap<PathBuf, Option<Stamp>>);

#[derive(Clone, Debug, Hash)]
struct Stamp {
    bytes: u64,
    modified: Option<SystemTime>,
}

impl Stamps {
    pub fn add(&mut self, path: &Path) {
        let stamp = fs::metadata(path).ok().map(|file| Stamp {
            bytes: file.len(),
            modified: file.modified().ok(),
        });
        self.0.insert(path.to_owned(), stamp);
    }

    pub fn add_tree(&mut self, folder: &Path) {
        for entry in WalkDir::new(folder)
            .into_iter()
            .flatten()
            .take(MAX_FILES_OF_A_TREE)
        {
            self.add(entry.path());
        }
    }

    /// Adds the files that an installer replaces in a folder of Python packages. A package's folder
    /// itself would not do, as it also changes when Python caches what it has compiled.
    pub fn add_packages(&mut self, folder: &Path) {
        for package in entries_of(folder, |name| name != "__pycache__") {
            if package.is_dir() {
                self.add(&package.join("__init__.py"));
                self.add(&package.join("RECORD"));
            } else {
                self.add(&package);
            }
        }
    }
}

/// The paths in `folder` whose names are wanted. A folder that cannot be read has none.
pub fn entries_of(folder: &Path, is_wanted: impl Fn(&str) -> bool) -> Vec<PathBuf> {
    let Ok(entries) = fs::read_dir(folder) else {
        return Vec::new();
    };
    entries
        .flatten()
        .filter(|entry| is_wanted(&entry.file_name().to_string_lossy()))
        .map(|entry| entry.path())
        .collect()
}
