//! One folder on the way down to the students.

use std::fs::File;

use model::names::has_ending;

use super::claim::nobodys;
use super::gradescope;
use super::layout::recognise;
use crate::intake::item::{Content, Data, Item};
use crate::intake::{IsPrivate, kinds, names};
use crate::languages::of_header;

pub struct Level {
    pub name: String,
    /// What may be a student's.
    pub entries: Vec<Item>,
    pub notes: Vec<String>,
    /// Where it is an export of Gradescope's, the list of whose each entry is.
    pub submitters: Option<Data>,
    is_repository: bool,
}

impl Level {
    pub fn of(name: &str, folder: &Content, is_private: &IsPrivate) -> anyhow::Result<Self> {
        let children = folder.children()?;
        let is_repository = children.iter().any(|child| child.name == ".git");
        let (mut entries, mut notes, mut litter) = (Vec::new(), Vec::new(), Vec::new());
        let is_export = children.iter().any(gradescope::is_submission);
        let mut submitters = None;
        for child in children {
            if let (gradescope::METADATA_FILE, Content::File(data), true) =
                (&*child.name, &child.content, is_export)
            {
                submitters = Some(data.clone());
            } else if kinds::litter_in(&child.name).is_some() {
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
            submitters,
            is_repository,
        })
    }

    /// What a folder or zip holds. What cannot be opened stays one student's upload, and its review
    /// gives the reason.
    pub fn inside(entry: &Item, is_private: &IsPrivate) -> Option<Self> {
        if entry.content.is_folder() {
            return Self::of(&entry.name, &entry.content, is_private).ok();
        }
        let file = File::open(entry.content.disk_path()?).ok()?;
        let (zip, notes) = Content::of_zip(file).ok()?;
        let mut level = Self::of(&entry.name, &zip, is_private).ok()?;
        level.notes.extend(notes);
        Some(level)
    }

    /// The level below, where this one holds a single folder or an LMS's zip.
    pub fn inner(&self, is_private: &IsPrivate) -> Option<Self> {
        let [only] = self.entries.as_slice() else {
            return None;
        };
        let level = Self::inside(only, is_private)?;
        (only.content.is_folder() || level.is_download()).then_some(level)
    }

    pub fn is_download(&self) -> bool {
        self.submitters.is_some() || recognise(&self.entries).is_some()
    }

    pub fn has_project_files(&self) -> bool {
        let gives_it_away = |entry: &Item| {
            let stem = names::stem(&entry.name).to_ascii_lowercase();
            ["main", "src", "makefile", "cmakelists", "cargo"].contains(&stem.as_str())
                || of_header(&entry.name).is_some()
        };
        self.is_repository || self.entries.iter().any(gives_it_away)
    }

    pub fn looks_like_one_program(&self) -> bool {
        let is_file = |entry: &Item| matches!(entry.content, Content::File(_));
        self.has_project_files() || (self.entries.len() <= 1 && self.entries.iter().all(is_file))
    }
}

/// Hidden files, a README, a roster and the like, unless an LMS's prefix makes them a student's.
fn is_for_staff(entry: &Item) -> bool {
    let name = entry.name.to_ascii_lowercase();
    let is_paperwork = names::stem(&name) == "readme"
        || ["index.html", "autograde.toml", gradescope::METADATA_FILE].contains(&name.as_str())
        || has_ending(&name, ["csv", "tsv", "xlsx"]);
    (name.starts_with('.') || (is_paperwork && !entry.content.is_folder()))
        && recognise(std::slice::from_ref(entry)).is_none()
}
