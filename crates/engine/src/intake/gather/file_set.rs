//! One student's files as a list of names, which can be rearranged without touching the disk.

use std::collections::{BTreeMap, BTreeSet};

use model::text::folded;
use model::{Bytes, Obstacle};

use crate::intake::item::FileData;
use crate::intake::source_text::SourceText;
use crate::intake::{kinds, names};
use crate::languages::is_code;

/// How many sources [`FileSet::texts`] reads.
const MAX_TEXTS: usize = 500;

/// Sources by their names.
pub(super) type Texts = BTreeMap<String, SourceText>;

#[derive(Default)]
pub(super) struct FileSet {
    pub files: BTreeMap<String, FileData>,
    /// Empty ones too, as a Makefile may write to `bin/` without making it.
    pub folders: BTreeSet<String>,
    /// As the note lists them.
    pub left_out: BTreeSet<String>,
    /// The path of each file that was left out or unpacked, and that a program may look for.
    /// `*` stands for all that a cache folder held.
    pub removed: BTreeSet<String>,
    pub notes: Vec<String>,
}

/// The files of one attempt, or of several combined, with their archives opened. The other fields
/// are those of [`Gathered`](super::Gathered).
pub(super) struct OpenAttempt {
    pub work: FileSet,
    pub wrapper: String,
    pub upload_names: Vec<String>,
    pub archives: Vec<String>,
    pub from_archive: bool,
}

impl FileSet {
    pub fn add(&mut self, name: String, data: FileData) -> Result<(), Obstacle> {
        if self.clashes_with(&name, &data)? {
            return Err(Obstacle::upload(format!(
                "two different files are called {name}; keep the one that counts"
            )));
        }
        self.files.entry(name).or_insert(data);
        Ok(())
    }

    pub fn has(&self, name: &str) -> bool {
        self.files.contains_key(name)
    }

    /// Whether a file with other content has this name.
    pub fn clashes_with(&self, name: &str, data: &FileData) -> Result<bool, Obstacle> {
        let Some(own) = self.files.get(name) else {
            return Ok(false);
        };
        let is_same = own.has_same_content(data);
        Ok(!is_same.map_err(|error| error.about(name))?)
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.files.keys().map(String::as_str)
    }

    pub fn total_size(&self) -> Bytes {
        let sizes = self.files.values().map(|data| data.size);
        Bytes(sizes.fold(0, u64::saturating_add))
    }

    pub fn sources(&self) -> impl Iterator<Item = (&String, &FileData)> {
        self.files.iter().filter(|(name, _)| is_code(name))
    }

    pub fn has_sources(&self) -> bool {
        self.sources().next().is_some()
    }

    /// Reads the sources and the Makefiles.
    pub fn texts(&self) -> Result<Texts, Obstacle> {
        let is_text = |name: &str| {
            is_code(name)
                || name.to_ascii_lowercase().starts_with("makefile")
                || kinds::is_makefile(name)
        };
        let files = self.files.iter().filter(|(name, _)| is_text(name));
        let mut texts = Texts::new();
        for (name, data) in files.take(MAX_TEXTS) {
            texts.insert(name.clone(), SourceText::read(name, data)?);
        }
        Ok(texts)
    }

    /// The files and folders at the top.
    pub fn top_names(&self) -> Vec<String> {
        names::in_order(self.names().filter_map(|name| names::prefixes(name).next()))
    }

    pub fn lies_wholly_in(&self, folder: &str) -> bool {
        // The names are sorted, so it is enough to look at the first and the last.
        let ends = [self.files.first_key_value(), self.files.last_key_value()];
        let mut ends = ends.into_iter().flatten();
        ends.all(|(name, _)| names::below(folder, name).is_some())
    }

    /// Removes the folders that hold everything, and returns their path.
    pub fn strip_wrapper(&mut self) -> String {
        let first = self.names().next().unwrap_or_default();
        // A Python package stays, as its modules import each other by its name.
        let is_package = |folder| self.has(&names::join(folder, "__init__.py"));
        let wrapper = names::prefixes(names::parent(first))
            .take_while(|folder| self.lies_wholly_in(folder) && !is_package(folder))
            .last()
            .unwrap_or_default()
            .to_owned();
        if !wrapper.is_empty() {
            self.rename_all(|name| names::below(&wrapper, name).map(str::to_owned));
        }
        wrapper
    }

    /// Drops all that lies outside the topmost folder whose path ends in `subfolder`, if it has one.
    pub fn keep_only(&mut self, subfolder: &str) {
        let ending = format!("/{}", folded(subfolder));
        let folders = self
            .names()
            .flat_map(|name| names::prefixes(names::parent(name)));
        let fitting = folders.filter(|folder| format!("/{}", folded(folder)).ends_with(&ending));
        if let Some(folder) = fitting.min_by_key(|it| it.matches('/').count()) {
            let folder = folder.to_owned();
            self.rename_all(|name| names::below(&folder, name).map(|_| name.to_owned()));
        }
    }

    /// Moves everything into `folder`.
    pub fn move_into(&mut self, folder: &str) {
        self.rename_all(|name| Some(names::join(folder, name)));
    }

    /// Drops the files and folders that get no new name.
    fn rename_all(&mut self, new_name: impl Fn(&str) -> Option<String>) {
        self.folders = self
            .folders
            .iter()
            .filter_map(|folder| new_name(folder))
            .collect();
        self.removed = std::mem::take(&mut self.removed)
            .into_iter()
            .map(|name| new_name(&name).unwrap_or(name))
            .collect();
        self.files = std::mem::take(&mut self.files)
            .into_iter()
            .filter_map(|(name, data)| Some((new_name(&name)?, data)))
            .collect();
    }

    pub fn all_notes(&self) -> Vec<String> {
        let mut notes = self.notes.clone();
        notes.extend(names::note("Left out:", &self.left_out));
        notes
    }
}
