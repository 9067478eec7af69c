//! Copies work into `added-work/`.

use std::fs::{self, File};
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use engine::assignment::Assignment;
use model::text::shown;
use tempfile::TempDir;
use walkdir::WalkDir;

const MAX_PREFIX_CHARS: usize = 40;

/// Copies `path` into a new folder below `parent`. Returns the copy and that folder.
pub fn copy_into(
    path: &Path,
    parent: &Path,
    assignment: &Assignment,
) -> Result<(PathBuf, TempDir)> {
    let source = path.canonicalize()?;
    ensure!(
        !parent.starts_with(&source) && !assignment.root.starts_with(&source),
        "it holds the assignment; name the student's own file or folder"
    );
    let name = path.file_name().or(source.file_name()).unwrap_or_default();
    let name = name.to_string_lossy();
    // Late work is often kept in `submissions/`, which is private itself.
    let skips_private = !assignment.is_private(&source);
    let is_skipped =
        |path: &Path| path.ends_with(".git") || (skips_private && assignment.is_private(path));

    let copy_all = || -> Result<_> {
        fs::create_dir_all(parent)?;
        let folder = TempDir::with_prefix_in(folder_prefix(&name), parent)?;
        let copy = folder.path().join(&*name);
        copy_tree(&source, &copy, is_skipped)?;
        Ok((copy, folder))
    };
    copy_all().with_context(|| format!("cannot copy it into {}", shown(parent)))
}

/// The first two words of the name, by which the TA can recognise the folder.
fn folder_prefix(name: &str) -> String {
    let words: Vec<&str> = name.split(|c: char| !c.is_alphanumeric()).take(2).collect();
    let start: String = words.join("-").chars().take(MAX_PREFIX_CHARS).collect();
    format!("{start}-")
}

/// `source` is a file or a folder. Links stay links.
fn copy_tree(source: &Path, copy: &Path, is_skipped: impl Fn(&Path) -> bool) -> Result<()> {
    let entries = WalkDir::new(source).into_iter();
    for entry in entries.filter_entry(|entry| !is_skipped(entry.path())) {
        let entry = entry?;
        // `join` would add a slash where `source` is itself the file.
        let mut target = copy.to_owned();
        target.extend(entry.path().strip_prefix(source)?);
        if entry.file_type().is_dir() {
            fs::create_dir(target)?;
        } else if entry.file_type().is_symlink() {
            symlink(fs::read_link(entry.path())?, target)?;
        } else if entry.file_type().is_file() {
            fs::copy(entry.path(), &target)?;
            File::open(target)?.sync_all()?;
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_or_a_tree_is_copied_and_no_link_is_followed() {
        let folder = tempfile::tempdir().unwrap();
        let at = |name: &str| folder.path().join(name);
        fs::create_dir_all(at("ada/skipped")).unwrap();
        fs::write(at("ada/main.c"), "code").unwrap();
        symlink("../answers", at("ada/link")).unwrap();

        copy_tree(&at("ada"), &at("tree"), |path| path.ends_with("skipped")).unwrap();
        assert_eq!(
            fs::read_link(at("tree/link")).unwrap(),
            Path::new("../answers")
        );
        assert!(!at("tree/skipped").exists());
        copy_tree(&at("tree/main.c"), &at("file.c"), |_| false).unwrap();
        assert_eq!(fs::read_to_string(at("file.c")).unwrap(), "code");
    }
}
