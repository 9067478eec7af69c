//! A class: who handed in what.

mod blackboard;
mod brightspace;
mod canvas;
mod claim;
mod moodle;
#[cfg(test)]
mod tests;

use std::collections::{HashMap, HashSet};
use std::fs::{self, File};
use std::path::Path;

use anyhow::{Context, bail, ensure};

use self::claim::{Claim, nobodys};
use super::archive::Format;
use super::item::{Content, Item};
use super::{IsPrivate, Unpack, UnpackLimits, Upload, kinds, names};
use crate::languages::is_code;
use crate::languages::names::has_ending;
use crate::languages::of_header;
use crate::model::Lms;
use crate::text::natural_order;

const MOST_WRAPPER_FOLDERS: usize = 8;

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
    let (depth, claims) = loop {
        let depth = levels.len() - 1;
        if let Some(claims) = recognise(&levels[depth].entries) {
            break (depth, Some(claims));
        }
        match levels[depth].inner(&is_private) {
            Some(inner) if depth < MOST_WRAPPER_FOLDERS => levels.push(inner),
            _ => break (plain_depth(&levels, is_archive), None),
        }
    };
    levels.truncate(depth + 1);
    let mut entries = Vec::new();
    for level in levels {
        notes.extend(level.notes);
        entries = level.entries;
    }

    let (lms, mut uploads) = match claims {
        Some((lms, claims)) => (lms, claim::uploads(lms, entries, claims, &mut notes)),
        None => (Lms::Folder, plain_uploads(entries, &mut notes)),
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

/// One folder on the way down to the students.
struct Level {
    name: String,
    /// What may be a student's.
    entries: Vec<Item>,
    notes: Vec<String>,
    is_repository: bool,
}

impl Level {
    fn of(name: &str, folder: &Content, is_private: &IsPrivate) -> anyhow::Result<Self> {
        let children = folder.children()?;
        let is_repository = children.iter().any(|child| child.name == ".git");
        let (mut entries, mut notes, mut litter) = (Vec::new(), Vec::new(), Vec::new());
        for child in children {
            if kinds::litter_in(&child.name).is_some() {
                litter.push(child.name);
            } else if child.content.disk_path().is_some_and(is_private) || is_for_staff(&child) {
                notes.push(nobodys(&child));
            } else {
                entries.push(child);
            }
        }
        notes.extend(names::note("Left out:", &litter));
        Ok(Self {
            name: name.to_owned(),
            entries,
            notes,
            is_repository,
        })
    }

    /// The level below, where this one holds a single folder or zip.
    fn inner(&self, is_private: &IsPrivate) -> Option<Self> {
        let [only] = self.entries.as_slice() else {
            return None;
        };
        // What cannot be opened stays one student's upload, and its review gives the reason.
        if only.content.is_folder() {
            return Self::of(&only.name, &only.content, is_private).ok();
        }
        let file = File::open(only.content.disk_path()?).ok()?;
        let (zip, notes) = Content::of_zip(file).ok()?;
        let mut level = Self::of(&only.name, &zip, is_private).ok()?;
        level.notes.extend(notes);
        recognise(&level.entries).map(|_| level)
    }

    fn looks_like_one_program(&self) -> bool {
        let gives_it_away = |entry: &Item| {
            let stem = names::stem(&entry.name).to_ascii_lowercase();
            ["main", "src", "makefile", "cmakelists", "cargo"].contains(&stem.as_str())
                || of_header(&entry.name).is_some()
        };
        let is_file = |entry: &Item| matches!(entry.content, Content::File(_));
        self.is_repository
            || self.entries.iter().any(gives_it_away)
            || (self.entries.len() <= 1 && self.entries.iter().all(is_file))
    }
}

/// Hidden files, a README, a roster and the like, unless an LMS's prefix makes them a student's.
fn is_for_staff(entry: &Item) -> bool {
    let name = entry.name.to_ascii_lowercase();
    let is_paperwork = names::stem(&name) == "readme"
        || ["index.html", "autograde.toml"].contains(&name.as_str())
        || has_ending(&name, ["csv", "tsv", "xlsx"]);
    (name.starts_with('.') || (is_paperwork && !entry.content.is_folder()))
        && recognise(std::slice::from_ref(entry)).is_none()
}

/// The LMS whose names account for at least half of the work, and what each name says.
fn recognise(entries: &[Item]) -> Option<(Lms, Vec<Option<Claim>>)> {
    type Reader = fn(&[Item]) -> Vec<Option<Claim>>;
    // Canvas comes last, as its names are the least distinctive.
    const READERS: [(Lms, Reader); 4] = [
        (Lms::Moodle, moodle::claims),
        (Lms::Blackboard, blackboard::claims),
        (Lms::Brightspace, brightspace::claims),
        (Lms::Canvas, canvas::claims),
    ];
    let may_be_work = |entry: &Item| {
        entry.content.is_folder()
            || is_code(&entry.name)
            || kinds::is_named_like_archive(&entry.name)
    };
    READERS.into_iter().find_map(|(lms, read)| {
        let claims = read(entries);
        let claimed = claims.iter().flatten().count();
        let unclaimed = (entries.iter().zip(&claims))
            .filter(|(entry, claim)| claim.is_none() && may_be_work(entry))
            .count();
        (claimed > 0 && claimed >= unclaimed).then_some((lms, claims))
    })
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

fn plain_uploads(entries: Vec<Item>, notes: &mut Vec<String>) -> Vec<Upload> {
    let full_names: Vec<_> = entries.iter().map(|entry| entry.name.clone()).collect();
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
