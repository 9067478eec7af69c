//! One folder on the way down to the students.

use std::fs::File;

use lms::download::manifests;
use model::Obstacle;
use model::log::OrLog;
use model::names::has_ending;

use super::claim::unowned_note;
use super::layout::recognise;
use super::manifest::ManifestFile;
use crate::intake::item::{Content, Item};
use crate::intake::{IsPrivate, kinds, names};
use crate::languages::of_header;

/// Without their endings, the names that show a folder to be a project rather than a class.
const PROJECT_STEMS: [&str; 5] = ["main", "src", "makefile", "cmakelists", "cargo"];

pub(super) struct Level {
    pub name: String,
    /// What may be a student's.
    pub entries: Vec<Item>,
    pub notes: Vec<String>,
    pub manifest: Option<ManifestFile>,
    is_repository: bool,
}

impl Level {
    pub fn list(name: &str, folder: &Content, is_private: &IsPrivate) -> Result<Self, Obstacle> {
        let mut children = folder.children()?;
        let is_repository = children.iter().any(|child| child.name == ".git");
        let manifest = ManifestFile::take_from(&mut children);
        // `pull` keeps its own records beside the manifest.
        children.retain(|child| manifest.is_none() || !child.name.starts_with('.'));
        let (mut entries, mut notes, mut litter) = (Vec::new(), Vec::new(), Vec::new());
        for child in children {
            if kinds::litter_in(&child.name).is_some() {
                litter.push(child.name);
            } else if child.content.disk_path().is_some_and(is_private) || is_for_staff(&child) {
                notes.push(unowned_note(&child));
            } else {
                entries.push(child);
            }
        }
        notes.extend(names::note("Left out:", &litter));
        Ok(Self {
            name: name.to_owned(),
            entries,
            notes,
            manifest,
            is_repository,
        })
    }

    /// What a folder or a zip holds. An entry that cannot be opened stays one student's upload,
    /// whose review gives the reason.
    pub fn inside(entry: &Item, is_private: &IsPrivate) -> Option<Self> {
        if entry.content.is_folder() {
            return Self::list(&entry.name, &entry.content, is_private).or_log("list a folder");
        }
        let file = File::open(entry.content.disk_path()?).or_log("open an upload")?;
        // Most files are not zips, which is no error.
        let (zip, notes) = Content::of_zip(file).ok()?;
        let mut level = Self::list(&entry.name, &zip, is_private).or_log("list a zip")?;
        level.notes.extend(notes);
        Some(level)
    }

    /// The level below, if this one holds a single folder or an LMS's zip.
    pub(crate) fn only_child(&self, is_private: &IsPrivate) -> Option<Self> {
        let [only] = self.entries.as_slice() else {
            return None;
        };
        let level = Self::inside(only, is_private)?;
        (only.content.is_folder() || level.is_download()).then_some(level)
    }

    pub(crate) fn is_download(&self) -> bool {
        self.manifest.is_some() || recognise(&self.entries).is_some()
    }

    pub(crate) fn has_project_files(&self) -> bool {
        let is_project_file = |entry: &Item| {
            let stem = names::without_ending(&entry.name).to_ascii_lowercase();
            PROJECT_STEMS.contains(&stem.as_str()) || of_header(&entry.name).is_some()
        };
        self.is_repository || self.entries.iter().any(is_project_file)
    }

    pub(crate) fn looks_like_one_program(&self) -> bool {
        let is_file = |entry: &Item| matches!(entry.content, Content::File(_));
        self.has_project_files() || (self.entries.len() <= 1 && self.entries.iter().all(is_file))
    }
}

/// Hidden files, a README, a roster and the like, unless an LMS's prefix makes them a student's.
fn is_for_staff(entry: &Item) -> bool {
    let name = entry.name.to_ascii_lowercase();
    let is_paperwork = names::without_ending(&name) == "readme"
        || ["index.html", "autograde.toml"].contains(&name.as_str())
        || manifests().any(|(_, manifest)| manifest.file_name == name)
        || has_ending(&name, ["csv", "tsv", "xlsx"]);
    (name.starts_with('.') || (is_paperwork && !entry.content.is_folder()))
        && recognise(std::slice::from_ref(entry)).is_none()
}
