//! A class: who handed in what.

mod blackboard;
mod brightspace;
mod canvas;
mod claim;
mod gradescope;
mod layout;
mod level;
mod moodle;
mod sections;
#[cfg(test)]
mod tests;
mod unpacked;

use std::collections::{HashMap, HashSet};
use std::fs::{self, File};
use std::path::Path;

use anyhow::{Context, bail, ensure};
use model::Lms;
use model::text::natural_order;

use self::layout::{check_is_plain, recognise};
use self::level::Level;
pub use self::unpacked::named_by_lms;
use super::archive::Format;
use super::item::{Content, Item};
use super::{IsPrivate, Unpack, UnpackLimits, Upload, names};

const MOST_WRAPPER_FOLDERS: usize = 8;
const MOST_SECTION_LEVELS: usize = 2;

#[derive(Debug)]
pub struct Class {
    pub lms: Lms,
    /// Sorted by name, then by id.
    pub uploads: Vec<Upload>,
    /// For the staff: what belongs to no student.
    pub notes: Vec<String>,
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
) -> anyhow::Result<Class> {
    read(path, scratch, unpack, is_private)
        .with_context(|| format!("cannot read the class {}", path.display()))
}

fn read(
    path: &Path,
    scratch: &Path,
    unpack: &Unpack,
    is_private: &IsPrivate,
) -> anyhow::Result<Class> {
    let path = fs::canonicalize(path)?;
    let is_archive = !path.is_dir();
    let (root, mut notes) = open(&path, scratch, unpack)?;
    let is_unpacked = is_archive && root.disk_path().is_some();
    let is_private = |path: &Path| !is_unpacked && is_private(path);

    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let mut levels = vec![Level::of(&name, &root, &is_private)?];
    drop(root);
    // Only the names inside tell whether a lone folder is a wrapper or a student.
    let depth = loop {
        let depth = levels.len() - 1;
        if levels[depth].is_download() {
            break depth;
        }
        match levels[depth].inner(&is_private) {
            Some(inner) if depth < MOST_WRAPPER_FOLDERS => levels.push(inner),
            _ => {
                let Level { entries, .. } = &levels[depth];
                let is_class = depth > 0
                    && entries.len() > 1
                    && !levels[depth].has_project_files()
                    && (check_is_plain(entries).is_err()
                        || sections::find(entries, &is_private).is_some());
                break if is_class {
                    depth
                } else {
                    plain_depth(&levels, is_archive)
                };
            }
        }
    };
    levels.truncate(depth + 1);
    let (mut entries, mut submitters) = (Vec::new(), None);
    for level in levels {
        notes.extend(level.notes);
        (entries, submitters) = (level.entries, level.submitters);
    }

    let (lms, mut uploads) = if let Some(submitters) = submitters {
        (
            Lms::Gradescope,
            gradescope::uploads(entries, &submitters, &mut notes)?,
        )
    } else {
        let places = flatten(&mut entries, &mut notes, &is_private);
        match recognise(&entries) {
            Some((lms, claims)) => (lms, claim::uploads(lms, entries, claims, &mut notes)),
            None => {
                check_is_plain(&entries)?;
                (Lms::Folder, plain_uploads(entries, &places, &mut notes))
            }
        }
    };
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

fn open(path: &Path, scratch: &Path, unpack: &Unpack) -> anyhow::Result<(Content, Vec<String>)> {
    const WANTED: &str = "it is neither a folder nor a zip, rar, 7z, tar or tar.gz archive; to judge one program, use `autograde run`";
    if path.is_dir() {
        return Ok((Content::Folder(path.to_owned()), Vec::new()));
    }
    ensure!(path.is_file(), WANTED);
    let file = File::open(path)?;
    match Format::of_file(&file)? {
        None => bail!(WANTED),
        Some(Format::Zip) => Ok(Content::of_zip(file)?),
        Some(_) => {
            let folder = fs::create_dir_all(scratch)
                .and_then(|()| tempfile::tempdir_in(scratch))
                .with_context(|| format!("cannot make a folder in {}", scratch.display()))?;
            let notes = unpack(path, folder.path(), UnpackLimits::CLASS)?;
            Ok((Content::Folder(folder.keep()), notes))
        }
    }
}

/// Puts the students of each section in its place, and returns where each entry lay.
fn flatten(
    entries: &mut Vec<Item>,
    notes: &mut Vec<String>,
    is_private: &IsPrivate,
) -> Vec<String> {
    let mut places = vec![String::new(); entries.len()];
    for _ in 0..MOST_SECTION_LEVELS {
        let found = recognise(entries)
            .is_none()
            .then(|| sections::find(entries, is_private));
        let Some(sections) = found.flatten() else {
            break;
        };
        let (mut flat, mut titles) = (Vec::new(), Vec::new());
        for ((entry, place), section) in entries.drain(..).zip(places).zip(sections) {
            let Some(section) = section else {
                flat.push((entry, place));
                continue;
            };
            let place = names::join(&place, &entry.name);
            notes.extend(section.notes.iter().map(|note| format!("{place}: {note}")));
            flat.extend(section.entries.into_iter().map(|it| (it, place.clone())));
            titles.push(place);
        }
        notes.extend(names::note(
            "Read as sections of the class, each with its students:",
            &titles,
        ));
        (*entries, places) = flat.into_iter().unzip();
    }
    places
}

/// How many lone folders wrap a plain class. Packing a folder nearly always adds one, while a
/// lone folder on disk is as likely the first student.
fn plain_depth(levels: &[Level], is_archive: bool) -> usize {
    let wraps = |pair: &&[Level]| {
        let (outer, inner) = (&pair[0], &pair[1]);
        let is_named_so =
            inner.name == outer.name || inner.name.to_lowercase().ends_with("submissions");
        is_named_so || (is_archive && !inner.looks_like_one_program())
    };
    levels.windows(2).take_while(wraps).count()
}

fn plain_uploads(entries: Vec<Item>, places: &[String], notes: &mut Vec<String>) -> Vec<Upload> {
    let full_names: Vec<_> = (places.iter().zip(&entries))
        .map(|(place, entry)| names::join(place, &entry.name))
        .collect();
    let mut uploads: Vec<_> = entries.into_iter().map(Upload::of_item).collect();
    let mut counts: HashMap<String, usize> = HashMap::new();
    for upload in &uploads {
        *counts.entry(upload.id.clone()).or_default() += 1;
    }
    for (upload, full_name) in uploads.iter_mut().zip(full_names) {
        if counts[&upload.id] > 1 {
            notes.push(format!(
                "{full_name} is one of several entries called {}, and has a row of its own; put one student's files in one folder",
                upload.id
            ));
            upload.id = full_name;
        }
    }
    uploads
}

fn make_ids_unique(uploads: &mut [Upload], notes: &mut Vec<String>) {
    let mut taken: HashSet<_> = uploads.iter().map(|upload| upload.id.clone()).collect();
    let mut last_numbers: HashMap<String, usize> = HashMap::new();
    for upload in uploads {
        let number = last_numbers.entry(upload.id.clone()).or_default();
        *number += 1;
        if *number > 1 {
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
}
