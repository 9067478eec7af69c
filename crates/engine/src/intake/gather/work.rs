//! One student's files as a list of names.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use model::{Bytes, Obstacle};

use crate::intake::item::{Content, Data, Item, hashed};
use crate::intake::source::Source;
use crate::intake::{IsPrivate, UnpackLimits, kinds, names, obstacle};
use crate::languages::is_code;

/// Build folders are listed before they are left out, so more may be listed than kept.
const LISTING: UnpackLimits = UnpackLimits {
    entries: 100_000,
    ..UnpackLimits::SUBMISSION
};

/// Sources by their names.
pub type Texts = BTreeMap<String, Source>;

#[derive(Default)]
pub struct Work {
    pub files: BTreeMap<String, Data>,
    /// Empty ones too: a Makefile may write to `bin/` without making it.
    pub folders: BTreeSet<String>,
    pub left_out: BTreeSet<String>,
    pub notes: Vec<String>,
    /// The size of all that was listed, build folders included.
    pub listed: Bytes,
}

impl Work {
    /// Lists all below `parts`, with links resolved.
    pub fn list(parts: &[Item], is_private: &IsPrivate) -> Result<Self, Obstacle> {
        let mut lister = Lister {
            work: Self::default(),
            links: BTreeMap::new(),
            entry_count: 0,
            is_private,
        };
        for part in parts {
            if part.content.disk_path().is_some_and(is_private) {
                return Err(Obstacle::upload(
                    "the upload is one of the assignment's own files or folders; keep submissions apart from them",
                ));
            }
            lister.visit(&part.name, &part.content, None)?;
        }
        let (mut work, links) = (lister.work, lister.links);
        for link in links.keys() {
            if kinds::environment_part(link, |path| work.files.contains_key(path)).is_some() {
                continue;
            }
            match names::follow(link, &links).and_then(|path| work.files.get(&path)) {
                Some(data) => work.add(link.clone(), data.clone())?,
                // Without it the build would fail, through no fault in the program.
                None if is_code(link) => return Err(obstacle::stray_link(link)),
                None => drop(work.left_out.insert(format!("{link} (a link)"))),
            }
        }
        work.listed = Bytes(work.bytes());
        Ok(work)
    }

    fn add(&mut self, name: String, data: Data) -> Result<(), Obstacle> {
        if self.clashes_with(&name, &data)? {
            return Err(Obstacle::upload(format!(
                "two different files are called {name}; keep the one that counts"
            )));
        }
        self.files.entry(name).or_insert(data);
        Ok(())
    }

    /// Whether a file with other content has this name.
    pub fn clashes_with(&self, name: &str, data: &Data) -> Result<bool, Obstacle> {
        match self.files.get(name) {
            Some(own) => Ok(!are_equal(own, data).map_err(|error| error.about(name))?),
            None => Ok(false),
        }
    }

    pub fn bytes(&self) -> u64 {
        let sizes = self.files.values().map(|data| data.size);
        sizes.fold(0, u64::saturating_add)
    }

    pub fn sources(&self) -> impl Iterator<Item = (&String, &Data)> {
        self.files.iter().filter(|(name, _)| is_code(name))
    }

    /// The sources and Makefiles, read.
    pub fn texts(&self) -> Result<BTreeMap<String, Source>, Obstacle> {
        const MOST_FILES: usize = 500;
        let is_text = |name: &str| {
            is_code(name)
                || name.to_ascii_lowercase().starts_with("makefile")
                || kinds::is_makefile(name)
        };
        let files = self.files.iter().filter(|(name, _)| is_text(name));
        let read = |(name, data): (&String, _)| Ok((name.clone(), Source::read(name, data)?));
        files.take(MOST_FILES).map(read).collect()
    }

    pub fn has_sources(&self) -> bool {
        self.sources().next().is_some()
    }

    /// The files and folders at the top.
    pub fn top_names(&self) -> Vec<String> {
        let tops = self.files.keys().filter_map(|n| names::prefixes(n).next());
        names::in_order(tops.collect())
    }

    pub fn lies_wholly_in(&self, folder: &str) -> bool {
        let ends = [self.files.first_key_value(), self.files.last_key_value()];
        let mut ends = ends.into_iter().flatten();
        ends.all(|(name, _)| names::below(folder, name).is_some())
    }

    /// Removes the folders that hold everything, and returns them.
    pub fn strip_wrapper(&mut self) -> String {
        let first = self.files.keys().next().map_or("", String::as_str);
        // A Python package's modules import each other by its name.
        let is_package = |folder| self.files.contains_key(&names::join(folder, "__init__.py"));
        let wrapper = names::prefixes(names::folder_of(first))
            .take_while(|folder| self.lies_wholly_in(folder) && !is_package(folder))
            .last()
            .unwrap_or_default()
            .to_owned();
        if !wrapper.is_empty() {
            let stripped = |name: &str| names::below(&wrapper, name).map(str::to_owned);
            self.folders = self.folders.iter().filter_map(|f| stripped(f)).collect();
            self.files = std::mem::take(&mut self.files)
                .into_iter()
                .filter_map(|(name, data)| Some((stripped(&name)?, data)))
                .collect();
        }
        wrapper
    }

    pub fn all_notes(&self) -> Vec<String> {
        let mut notes = self.notes.clone();
        notes.extend(names::note("Left out:", &self.left_out));
        notes
    }
}

pub fn are_equal(left: &Data, right: &Data) -> Result<bool, Obstacle> {
    let digest = |data: &Data| {
        UnpackLimits::SUBMISSION.check(data.size, 0)?;
        data.read(hashed)
    };
    Ok(left.size == right.size && digest(left)? == digest(right)?)
}

struct Lister<'a> {
    work: Work,
    links: BTreeMap<String, String>,
    entry_count: usize,
    is_private: &'a IsPrivate<'a>,
}

impl Lister<'_> {
    /// `top` is the folder on disk that the names are relative to.
    fn visit(&mut self, name: &str, content: &Content, top: Option<&Path>) -> Result<(), Obstacle> {
        self.entry_count += 1;
        let listed = LISTING.check(0, self.entry_count);
        listed.map_err(|error| error.about("the upload"))?;
        if let Some(litter) = kinds::litter_in(name) {
            self.work.left_out.insert(litter.to_owned());
            return Ok(());
        }
        let name = names::storable(name)?;
        match content {
            Content::File(data) => self.work.add(name, data.clone())?,
            Content::Link(target) => {
                let up = PathBuf::from("../".repeat(name.matches('/').count()));
                let inside = top.and_then(|top| target.strip_prefix(top).ok());
                let target = inside.map_or(target.clone(), |inside| up.join(inside));
                self.links.insert(name, target.to_string_lossy().into());
            }
            Content::Special => {
                let described = format!("{name} (a pipe or device)");
                self.work.left_out.insert(described);
            }
            Content::Folder(_) | Content::ZippedFolder(_) => {
                let (top, shown) = match name.as_str() {
                    "" => (content.disk_path(), "the upload"),
                    name => (top, name),
                };
                for child in content.children().map_err(|error| error.about(shown))? {
                    if !child.content.disk_path().is_some_and(self.is_private) {
                        self.visit(&names::join(&name, &child.name), &child.content, top)?;
                    }
                }
                if !name.is_empty() {
                    self.work.folders.insert(name);
                }
            }
        }
        Ok(())
    }
}
