//! A class: who handed in what.
//!
//! Reading one takes three steps: open the folder or archive, go down through any wrapper folders
//! to the level that holds the students, and make one [`Upload`] of each student's entries. What an
//! LMS's names mean is known only to the `lms` crate.

mod claim;
mod layout;
mod level;
mod manifest;
mod pulled;
mod sections;
#[cfg(test)]
mod tests;
mod unpacked;

use std::collections::{HashMap, HashSet};
use std::fs::{self, File};
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use lms::Lms;
use model::text::natural_order;
use rayon::prelude::*;

use self::layout::{check_is_plain, generated_name, recognise};
use self::level::Level;
use self::sections::Placed;
pub(crate) use self::unpacked::named_by_lms;
use super::archive::ArchiveFormat;
use super::item::Content;
use super::{IsPrivate, Unpack, UnpackLimits, Upload, names};

const MAX_WRAPPER_FOLDERS: usize = 8;

#[derive(Debug)]
pub struct Class {
    pub lms: &'static Lms,
    /// Sorted by name, then by id.
    pub uploads: Vec<Upload>,
    /// For the staff: what belongs to no student.
    pub notes: Vec<String>,
}

impl Class {
    /// In a plain class, narrows each student's folder to `subfolder`, and gives repositories
    /// their commits as attempts.
    pub fn open_folders(&mut self, subfolder: Option<&str>) {
        if self.lms.is_plain_folder() {
            let uploads = self.uploads.par_iter_mut();
            uploads.for_each(|upload| upload.open_folder(subfolder));
        }
    }
}

/// Lists an LMS download, or a folder or archive with one entry per student.
///
/// The uploads read from `path` later. A rar, 7z or tar is first unpacked below `scratch`, which
/// must then outlive them.
pub fn read_class(
    path: &Path,
    scratch: &Path,
    unpack: &Unpack,
    is_private: &IsPrivate,
) -> Result<Class> {
    let class = read(path, scratch, unpack, is_private)
        .with_context(|| format!("cannot read the class {}", path.display()))?;
    let submissions = class.uploads.len();
    tracing::info!(lms = ?class.lms, submissions, "read the class {}", path.display());
    Ok(class)
}

fn read(path: &Path, scratch: &Path, unpack: &Unpack, is_private: &IsPrivate) -> Result<Class> {
    let path = fs::canonicalize(path)?;
    let is_archive = !path.is_dir();
    let (root, mut notes) = open(&path, scratch, unpack)?;
    let is_unpacked = is_archive && root.disk_path().is_some();
    let is_private = |path: &Path| !is_unpacked && is_private(path);

    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let top = Level::list(&name, &root, &is_private)?;
    drop(root);
    let mut level = level_of_students(top, is_archive, &is_private);
    notes.append(&mut level.notes);
    let (lms, mut uploads) = uploads_in(level, &mut notes, &is_private)?;
    ensure!(
        !uploads.is_empty(),
        "it holds no submission; name an LMS download, or a folder with one file, folder or archive per student"
    );
    uploads.sort_by(|a, b| natural_order(&a.name, &b.name).then(natural_order(&a.id, &b.id)));
    make_ids_unique(&mut uploads, &mut notes);
    for upload in &mut uploads {
        upload.is_unpacked = is_unpacked;
    }
    Ok(Class {
        lms,
        uploads,
        notes,
    })
}

/// Returns the content with notes for the staff.
fn open(path: &Path, scratch: &Path, unpack: &Unpack) -> Result<(Content, Vec<String>)> {
    const WRONG_KIND: &str = "it is neither a folder nor a zip, rar, 7z, tar or tar.gz archive; to judge one program, use `autograde run`";
    if path.is_dir() {
        return Ok((Content::Folder(path.to_owned()), Vec::new()));
    }
    ensure!(path.is_file(), WRONG_KIND);
    let file = File::open(path)?;
    match ArchiveFormat::of_file(&file)? {
        None => bail!(WRONG_KIND),
        Some(ArchiveFormat::Zip) => Ok(Content::of_zip(file)?),
        Some(_) => {
            let folder = fs::create_dir_all(scratch)
                .and_then(|()| tempfile::tempdir_in(scratch))
                .with_context(|| format!("cannot make a folder in {}", scratch.display()))?;
            let notes = unpack(path, folder.path(), UnpackLimits::CLASS)?;
            Ok((Content::Folder(folder.keep()), notes))
        }
    }
}

/// Goes down through the wrapper folders. The level that it returns has their notes too.
fn level_of_students(top: Level, is_archive: bool, is_private: &IsPrivate) -> Level {
    // Only the names inside tell whether a lone folder is a wrapper or a student.
    let mut levels = vec![top];
    let depth = loop {
        let depth = levels.len() - 1;
        let level = &levels[depth];
        if level.is_download() {
            break depth;
        }
        match level.only_child(is_private) {
            Some(child) if depth < MAX_WRAPPER_FOLDERS => levels.push(child),
            _ if depth > 0 && is_clearly_a_class(level, is_private) => break depth,
            _ => break plain_wrapper_count(&levels, is_archive),
        }
    };
    let mut level = levels.swap_remove(depth);
    tracing::debug!(wrappers = depth, "found the students in {}", level.name);
    let wrapper_notes = levels.drain(..depth).flat_map(|wrapper| wrapper.notes);
    level.notes.splice(..0, wrapper_notes);
    level
}

/// Whether it is an unknown system's download or a class in sections, and so not one student's.
fn is_clearly_a_class(level: &Level, is_private: &IsPrivate) -> bool {
    level.entries.len() > 1
        && !level.has_project_files()
        && (generated_name(&level.entries).is_some()
            || sections::find(&level.entries, is_private).is_some())
}

/// How many lone folders wrap a plain class. Packing a folder nearly always adds one, while a
/// lone folder on disk is as likely the first student.
fn plain_wrapper_count(levels: &[Level], is_archive: bool) -> usize {
    let is_wrapper = |[outer, inner]: &&[Level; 2]| {
        inner.name == outer.name
            || inner.name.to_lowercase().ends_with("submissions")
            || (is_archive && !inner.looks_like_one_program())
    };
    levels.array_windows().take_while(is_wrapper).count()
}

fn uploads_in(
    level: Level,
    notes: &mut Vec<String>,
    is_private: &IsPrivate,
) -> Result<(&'static Lms, Vec<Upload>)> {
    if let Some(manifest) = level.manifest {
        return Ok((manifest.lms, manifest.uploads(level.entries, notes)?));
    }
    let placed = sections::flatten(level.entries, notes, is_private);
    if let Some(download) = recognise(&placed.entries) {
        return Ok((
            download.lms,
            claim::uploads(download, placed.entries, notes),
        ));
    }
    check_is_plain(&placed.entries)?;
    Ok((&lms::PLAIN_FOLDER, plain_uploads(placed, notes)))
}

/// Each entry is a student. Namesakes get their whole paths as their ids.
fn plain_uploads(placed: Placed, notes: &mut Vec<String>) -> Vec<Upload> {
    let mut uploads = Vec::new();
    let mut paths = Vec::new();
    let mut counts: HashMap<String, usize> = HashMap::new();
    for (entry, section) in placed.entries.into_iter().zip(placed.sections) {
        paths.push(names::join(&section, &entry.name));
        let upload = Upload::of_item(entry);
        *counts.entry(upload.id.clone()).or_default() += 1;
        uploads.push(upload);
    }
    for (upload, path) in uploads.iter_mut().zip(paths) {
        if counts[&upload.id] > 1 {
            notes.push(format!(
                "{path} is one of several entries called {}, and has a row of its own; put one student's files in one folder",
                upload.id
            ));
            upload.id = path;
        }
    }
    uploads
}

/// The second `ada` becomes `ada-2`, or takes the next number that is free.
fn make_ids_unique(uploads: &mut [Upload], notes: &mut Vec<String>) {
    let mut taken: HashSet<_> = uploads.iter().map(|upload| upload.id.clone()).collect();
    let mut last_numbers: HashMap<String, usize> = HashMap::new();
    for upload in uploads {
        let number = last_numbers.entry(upload.id.clone()).or_default();
        *number += 1;
        if *number == 1 {
            continue;
        }
        while !taken.insert(format!("{}-{number}", upload.id)) {
            *number += 1;
        }
        let id = format!("{}-{number}", upload.id);
        notes.push(format!(
            "The id {} occurs more than once, so {} has the id {id}",
            upload.id, upload.name
        ));
        upload.id = id;
    }
}
