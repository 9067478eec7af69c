//! A folder in which the grader replaces only its own files.
//!
//! Files are staged in a hidden folder. A commit first lists them in the manifest, beside the
//! contents that they replace, and then renames them into place. So whenever the grader dies,
//! every file is whole and the manifest vouches for it.

mod manifest;
mod staged;
#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::fs::{self, File};
use std::io::{self, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Error, Result, anyhow, ensure};
use manifest::{Found, MANIFEST, Manifest, STATE, file_type, is_inside};
use model::log::OrLog;
use model::text::printable;
use parking_lot::Mutex;
use rayon::prelude::*;
use rustix::fs::OFlags;
use staged::{STAGED_PREFIX, Staged};
use walkdir::WalkDir;

/// What a commit does with the grader's earlier files that were not written again.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stale {
    /// Those that somebody has edited stay.
    Remove,
    Keep,
}

/// Dropping it without a commit leaves the folder's files as they were.
pub struct OutputFolder {
    dir: PathBuf,
    staged: Mutex<BTreeMap<String, Staged>>,
    /// Held shared, to tell other graders that the staged files are not leftovers.
    _staging_lock: File,
}

impl OutputFolder {
    /// Fails if writing these files or folders would replace somebody's work. Changes nothing.
    pub fn check(dir: &Path, names: &[&str]) -> Result<()> {
        ensure!(
            dir.is_dir() || file_type(dir)?.is_none(),
            "{} is not a folder; name another",
            dir.display()
        );
        let manifest = Manifest::read(dir)?;
        let check_file = |name: &str| match manifest.find(dir, name)? {
            Found::Nothing | Found::Ours(_) => Ok(()),
            found => Err(clash(dir, name, &found)),
        };
        for name in names {
            if !matches!(manifest.find(dir, name)?, Found::Folder) {
                check_file(name)?;
            } else if manifest.below(name).next().is_some() {
                each(manifest.below(name), check_file)?;
            } else if holds_files(&dir.join(name)) {
                return Err(clash(dir, name, &Found::Folder));
            }
        }
        Ok(())
    }

    /// The hidden folder in it that is the grader's own.
    pub fn state_of(dir: &Path) -> PathBuf {
        dir.join(STATE)
    }

    /// Whether the grader has written into this folder.
    pub fn is_ours(dir: &Path) -> bool {
        matches!(file_type(&dir.join(STATE).join(MANIFEST)), Ok(Some(kind)) if kind.is_file())
    }

    /// Whether a file or folder that the grader wrote is still there.
    pub(super) fn holds(dir: &Path, relative: &str) -> bool {
        dir.join(relative).exists()
            && Manifest::read(dir).is_ok_and(|manifest| {
                manifest.files.contains_key(relative) || manifest.below(relative).next().is_some()
            })
    }

    /// The files and folders at its top that the grader has written, with its own hidden folder.
    pub(super) fn written(dir: &Path) -> BTreeSet<String> {
        let files = Manifest::read(dir)
            .or_log("read the list of reports")
            .unwrap_or_default()
            .files;
        let tops = files.keys().filter_map(|path| with_parents(path).last());
        tops.chain([STATE]).map(str::to_owned).collect()
    }

    /// Creates the folder if need be, and clears away what a killed grader had staged.
    pub fn begin(dir: &Path) -> Result<Self> {
        let state = dir.join(STATE);
        match file_type(&state)? {
            None => fs::create_dir_all(&state).with_context(|| cannot_write(dir))?,
            Some(kind) if kind.is_dir() => {}
            Some(_) => return Err(clash(dir, STATE, &Found::Foreign)),
        }
        let staging_lock = open_lock(&state.join("staging.lock"))?;
        if staging_lock.try_lock().is_ok() {
            for entry in fs::read_dir(&state).into_iter().flatten().flatten() {
                let name = entry.file_name();
                if name.to_string_lossy().starts_with(STAGED_PREFIX) {
                    fs::remove_file(entry.path()).or_log("remove a stale staged file");
                }
            }
        }
        // Some cluster file systems have no locks. One grader at a time still works there.
        staging_lock.lock_shared().or_log("lock the staged files");
        Ok(Self {
            dir: dir.to_owned(),
            staged: Mutex::default(),
            _staging_lock: staging_lock,
        })
    }

    pub fn path(&self) -> &Path {
        &self.dir
    }

    /// Stages a file, with `/` between the parts of its path.
    pub fn write(
        &self,
        relative: &str,
        content: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> Result<()> {
        ensure!(
            is_inside(relative),
            "\"{}\" cannot name a file in {}",
            printable(relative),
            self.dir.display()
        );
        let target = self.dir.join(relative);
        let staged = Staged::write(&self.dir.join(STATE), &target, content)
            .with_context(|| cannot_write(&target))?;
        self.staged.lock().insert(relative.to_owned(), staged);
        Ok(())
    }

    /// Stages a `.gitignore` for what is staged, unless somebody has one of their own there. It
    /// names each entry, since the folder may hold other files too, even the assignment.
    pub fn keep_out_of_git(&self) -> Result<()> {
        const NAME: &str = ".gitignore";
        if Self::check(&self.dir, &[NAME]).is_err() {
            return Ok(());
        }
        let mut text =
            "# Written by autograde: students' work and grades stay out of git.\n".to_owned();
        let paths = Vec::from_iter(self.staged.lock().keys().cloned());
        let tops = paths.iter().filter_map(|it| it.split('/').next());
        for name in BTreeSet::from_iter(tops.chain([NAME, STATE])) {
            text.push('/');
            for letter in name.chars() {
                text.extend("\\*?[ ".contains(letter).then_some('\\'));
                text.push(if letter.is_control() { '?' } else { letter });
            }
            text.push('\n');
        }
        self.write(NAME, |out| out.write_all(text.as_bytes()))
    }

    /// Puts every staged file in place, or none if one would replace somebody's work.
    pub fn commit(mut self, stale: Stale) -> Result<()> {
        let staged = std::mem::take(self.staged.get_mut());
        let state = self.dir.join(STATE);
        let commit_lock = open_lock(&state.join("commit.lock"))?;
        commit_lock.lock().or_log("lock the reports");

        let (manifest, to_remove) = self.plan(&staged, stale)?;
        // Folders take room, so they are made before any file changes. One that waits for a
        // stale file to go is made afterwards.
        let mut waiting = Vec::new();
        let folders = staged.keys().filter_map(|path| with_parents(path).nth(1));
        for folder in folders.collect::<BTreeSet<_>>() {
            if with_parents(folder).any(|path| to_remove.contains(path)) {
                waiting.push(self.dir.join(folder));
            } else {
                make_folder(&self.dir.join(folder))?;
            }
        }
        let path = state.join(MANIFEST);
        Staged::write(&state, &path, |out| {
            Ok(serde_json::to_writer(out, &manifest)?)
        })
        .and_then(|staged| staged.swap_with(&path))
        .with_context(|| cannot_write(&path))?;

        let needed: BTreeSet<&str> = (staged.keys())
            .flat_map(|path| with_parents(path).skip(1))
            .collect();
        for relative in &to_remove {
            let path = self.dir.join(relative);
            fs::remove_file(&path).with_context(|| cannot_write(&path))?;
            for parent in with_parents(relative).skip(1) {
                if needed.contains(parent) || fs::remove_dir(self.dir.join(parent)).is_err() {
                    break;
                }
            }
        }
        waiting.iter().try_for_each(|folder| make_folder(folder))?;
        staged.into_iter().try_for_each(|(relative, new)| {
            let path = self.dir.join(relative);
            new.swap_with(&path).with_context(|| cannot_write(&path))
        })
    }

    /// The manifest that is true throughout the commit, and the stale files to remove.
    fn plan(
        &self,
        staged: &BTreeMap<String, Staged>,
        stale: Stale,
    ) -> Result<(Manifest, BTreeSet<String>)> {
        let earlier = Manifest::read(&self.dir)?;
        let mut manifest = Manifest::default();
        let mut to_remove = BTreeSet::new();
        for (relative, written) in &earlier.files {
            if staged.contains_key(relative) {
                continue;
            }
            match earlier.find(&self.dir, relative)? {
                Found::Ours(_) if stale == Stale::Remove => {
                    to_remove.insert(relative.clone());
                }
                Found::Ours(_) | Found::Edited => {}
                _ => continue,
            }
            manifest.files.insert(relative.clone(), written.clone());
        }
        let found = each(staged.keys(), |relative| earlier.find(&self.dir, relative))?;
        for ((relative, new), found) in staged.iter().zip(found) {
            let mut digests = vec![new.digest.clone()];
            match found {
                Found::Nothing => {}
                Found::Ours(present) => digests.push(present),
                Found::Behind(file) if to_remove.contains(file) => {}
                Found::Folder if self.will_vanish(relative, &to_remove) => {}
                found => return Err(clash(&self.dir, relative, &found)),
            }
            manifest.files.insert(relative.clone(), digests);
        }
        Ok((manifest, to_remove))
    }

    /// Whether a folder holds nothing but stale files.
    fn will_vanish(&self, folder: &str, to_remove: &BTreeSet<String>) -> bool {
        let prefix = format!("{folder}/");
        let stale: HashSet<PathBuf> = (to_remove.iter())
            .filter(|path| path.starts_with(&prefix))
            .flat_map(|path| with_parents(path))
            .map(|path| self.dir.join(path))
            .collect();
        let mut entries = WalkDir::new(self.dir.join(folder)).into_iter();
        entries.all(|entry| entry.is_ok_and(|entry| stale.contains(entry.path())))
    }
}

/// In parallel, where that repays the threads. The error is that of the first item to fail.
fn each<T: Send, U: Send>(
    items: impl Iterator<Item = T>,
    work: impl Fn(T) -> Result<U> + Send + Sync,
) -> Result<Vec<U>> {
    const FILES_WORTH_A_THREAD: usize = 32;
    let items = Vec::from_iter(items);
    if items.len() < FILES_WORTH_A_THREAD {
        return items.into_iter().map(work).collect();
    }
    let results: Vec<_> = items.into_par_iter().map(work).collect();
    results.into_iter().collect()
}

/// `a/b/c`, `a/b`, `a`.
fn with_parents(relative: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(relative), |path| Some(path.rsplit_once('/')?.0))
}

fn holds_files(folder: &Path) -> bool {
    let mut entries = WalkDir::new(folder).into_iter();
    entries.any(|entry| !entry.is_ok_and(|entry| entry.file_type().is_dir()))
}

fn make_folder(path: &Path) -> Result<()> {
    fs::create_dir_all(path).with_context(|| cannot_write(path))
}

fn open_lock(path: &Path) -> Result<File> {
    let mut options = File::options();
    options.read(true).write(true).create(true);
    options.custom_flags(OFlags::NOFOLLOW.bits() as i32);
    options.open(path).with_context(|| cannot_write(path))
}

fn shown(path: &Path) -> String {
    printable(path.as_os_str().as_encoded_bytes())
}

fn cannot_write(path: &Path) -> String {
    format!("cannot write {}", shown(path))
}

fn clash(dir: &Path, relative: &str, found: &Found) -> Error {
    let (relative, cause) = match found {
        Found::Edited => (relative, "was changed after autograde wrote it"),
        Found::Behind(part) => (*part, "is a file or a link where autograde needs a folder"),
        _ => (relative, "was not written by autograde"),
    };
    anyhow!(
        "{} {cause}, so it will not be replaced; move or delete it, or name another folder",
        shown(&dir.join(relative))
    )
}
