//! The files that an assignment names. Only these may be copied into a handout.

use std::ops::Deref;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use model::text::shown;

use super::Assignment;
use super::case::NamedFile;
use super::listing::{Listing, Visit, without_litter};
use super::paths::{files_at, is_within};

/// A file that the assignment's layout or settings name, and so never a student's. Only this
/// module can make one.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct StaffFile(PathBuf);

impl Deref for StaffFile {
    type Target = Path;

    fn deref(&self) -> &Path {
        &self.0
    }
}

impl StaffFile {
    /// The files that this source includes or imports, as `find` gives them.
    pub fn companions(&self, find: impl FnOnce(&Path) -> Vec<NamedFile>) -> Vec<(String, Self)> {
        as_staff_files(find(self))
    }
}

fn as_staff_files(files: Vec<NamedFile>) -> Vec<(String, StaffFile)> {
    files
        .into_iter()
        .map(|(name, path)| (name, StaffFile(path)))
        .collect()
}

impl Assignment {
    /// `path` is canonical.
    pub fn staff_file(&self, path: &Path) -> Result<StaffFile> {
        ensure!(
            is_within(&self.named, path),
            "{} is not among the files that the assignment names, so it cannot be handed out",
            shown(path)
        );
        Ok(StaffFile(path.to_owned()))
    }

    /// A file by its own name, or what a folder holds.
    pub fn staff_files_at(&self, path: &Path) -> Result<Vec<(String, StaffFile)>> {
        Ok(as_staff_files(files_at(&self.staff_file(path)?)?))
    }

    /// Every file that it names, under each path from its folder that leads there. `more` are other
    /// files of the staff's to look for.
    pub fn staff_files(&self, more: &[StaffFile]) -> Result<Vec<(String, StaffFile)>> {
        let is_named =
            |path: &Path| is_within(&self.named, path) || more.iter().any(|file| **file == *path);
        let holds_named = |folder: &Path| {
            !self.root.starts_with(folder) && self.named.iter().any(|path| path.starts_with(folder))
        };
        let choose = |name: &str, path: &Path, is_folder: bool| {
            let is_wanted = if is_named(path) {
                true
            } else if path.is_symlink() {
                path.canonicalize()
                    .is_ok_and(|target| is_named(&target) || holds_named(&target))
            } else {
                is_folder
            };
            if is_wanted {
                without_litter(name, path, is_folder)
            } else {
                Visit::Skip
            }
        };
        Ok(as_staff_files(
            Listing::of(&self.root, &choose)?.into_sorted_files(),
        ))
    }
}
