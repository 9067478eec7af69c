//! A submission's files, as a language sees them.

use std::hash::{Hash, Hasher};
use std::io;
use std::path::PathBuf;

use model::names::{base_name, folder_of, is_leftover, stem};
use model::notebook::{CodeReader, Notebook, NotebookError};
use model::text::content_digest;
use model::{Bytes, Obstacle, Owner};
use source::syntax::Outline;

use super::commands::Commands;

const MAX_SOURCE: Bytes = Bytes::mib(16);

#[derive(Clone, Debug)]
pub struct SourceFile {
    /// Its place in the build.
    pub name: String,
    pub path: PathBuf,
    pub code: CodeReader,
    pub digest: blake3::Hash,
    pub owner: Owner,
    /// Whether it is for hidden cases alone.
    pub hidden: bool,
}

/// A source file or header, and what is in it.
pub struct SourceUnit<'a> {
    pub file: &'a SourceFile,
    /// None for a header.
    pub language: Option<&'a Commands>,
    /// Only units of one family make a program together.
    pub family: &'static str,
    pub outline: Outline,
}

/// A main file, and the files that may be built with it.
pub struct Project<'a> {
    pub main: &'a SourceUnit<'a>,
    /// The main file's language.
    pub language: &'a Commands,
    /// The units of the main file's family, itself included.
    pub units: Vec<&'a SourceUnit<'a>>,
    /// All files, code or not.
    pub files: &'a [SourceFile],
    /// The folders that were taken off the front of their names.
    pub wrapper: &'a str,
}

impl SourceFile {
    pub fn read(name: &str, path: PathBuf, owner: Owner) -> anyhow::Result<Self> {
        Ok(Self {
            name: name.to_owned(),
            digest: content_digest(&path)?,
            code: CodeReader::new(name, &path),
            path,
            owner,
            hidden: false,
        })
    }

    /// The same file, at another place in the build.
    pub fn renamed(&self, name: &str) -> Self {
        Self {
            name: name.to_owned(),
            ..self.clone()
        }
    }

    pub fn is_staffs(&self) -> bool {
        self.owner == Owner::Staff
    }

    /// How many folders it lies in.
    pub fn depth(&self) -> usize {
        self.name.matches('/').count()
    }

    /// Fails for one that cannot run, so call it only where the notebook is used.
    pub fn notebook(&self) -> Result<&Notebook, Obstacle> {
        let name = &self.name;
        let notebook = match self.code.notebook() {
            Some(Ok(notebook)) => notebook,
            Some(Err(NotebookError::Unreadable(error))) => {
                return Err(io::Error::new(error.kind(), error.to_string()).into());
            }
            Some(Err(damage)) => return Err(Obstacle::upload(format!("{name} {damage}"))),
            None => return Err(Obstacle::upload(format!("{name} is no notebook"))),
        };
        match notebook.other_language() {
            Some(language) => Err(Obstacle::upload(format!(
                "{name} is a notebook in {language}, and only those in Python can run"
            ))),
            None => Ok(notebook),
        }
    }

    /// Of a notebook, its listing.
    pub fn text(&self) -> Result<String, Obstacle> {
        if self.code.size()? > MAX_SOURCE {
            let reason = format!("{} is larger than {MAX_SOURCE}", self.name);
            return Err(Obstacle::upload(reason));
        }
        Ok(String::from_utf8_lossy(&self.code.read()?).into_owned())
    }
}

/// Covers all but the path, as it makes no difference to a build where the file comes from.
impl Hash for SourceFile {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        let Self {
            name,
            path: _,
            code: _,
            digest,
            owner,
            hidden,
        } = self;
        (name, digest, owner, hidden).hash(hasher);
    }
}

impl<'a> SourceUnit<'a> {
    pub fn name(&self) -> &'a str {
        &self.file.name
    }

    pub fn is_staffs(&self) -> bool {
        self.file.is_staffs()
    }

    /// Whether it is no header.
    pub fn is_source(&self) -> bool {
        self.language.is_some()
    }

    pub fn is_c(&self) -> bool {
        self.language.is_some_and(Commands::is_c)
    }

    /// None for a header.
    pub fn language_name(&self) -> Option<&'a str> {
        self.language.map(|language| language.name.as_str())
    }

    /// Whether a program can start in it.
    pub fn has_entry(&self) -> bool {
        self.outline.entry.is_some()
    }

    /// Whether `other` includes or imports this.
    pub fn is_needed_by(&self, other: &SourceUnit<'_>) -> bool {
        self.name() != other.name()
            && self.family == other.family
            && self
                .outline
                .offers
                .iter()
                .any(|name| other.outline.needs.contains(name))
    }

    /// Whether other files would use both by the same name.
    pub fn offers_same_as(&self, other: &SourceUnit<'_>) -> bool {
        self.outline
            .offers
            .iter()
            .any(|name| other.outline.offers.contains(name))
    }

    pub fn is_among(&self, units: &[&SourceUnit<'_>]) -> bool {
        units.iter().any(|unit| unit.name() == self.name())
    }

    /// It, and all of `units` that it needs, directly or not. A header brings along the source of
    /// its name. Of two units that offer the same, only the likelier is taken.
    pub fn reach<'b>(&'b self, units: impl IntoIterator<Item = &'b Self>) -> Vec<&'b Self> {
        let mut others: Vec<&Self> = units
            .into_iter()
            .filter(|unit| unit.family == self.family)
            .collect();
        others.sort_by_key(|unit| {
            let public_class = unit.outline.public_type.as_deref();
            let is_misnamed = public_class.is_some_and(|class| class != stem(unit.name()));
            let is_elsewhere = folder_of(unit.name()) != folder_of(self.name());
            (
                !unit.is_staffs(),
                is_leftover(unit.name()),
                is_misnamed,
                is_elsewhere,
            )
        });
        let mut reached = vec![self];
        let mut next = 0;
        while let Some(&current) = reached.get(next) {
            next += 1;
            others.retain(|&unit| {
                let implements_it =
                    !current.is_source() && stem(unit.name()) == stem(current.name());
                let joins = (implements_it || unit.is_needed_by(current))
                    && !reached.iter().any(|taken| unit.duplicates(taken));
                if joins {
                    reached.push(unit);
                }
                !joins
            });
        }
        reached
    }

    fn duplicates(&self, other: &Self) -> bool {
        base_name(self.name()) == base_name(other.name()) || self.offers_same_as(other)
    }
}

impl<'a> Project<'a> {
    pub(crate) fn units_that(
        &self,
        is_wanted: impl Fn(&SourceUnit<'_>) -> bool,
    ) -> Vec<&'a SourceUnit<'a>> {
        self.units
            .iter()
            .copied()
            .filter(|unit| is_wanted(unit))
            .collect()
    }

    /// The main file, and all that it needs.
    pub(crate) fn reached(&self) -> Vec<&'a SourceUnit<'a>> {
        self.main.reach(self.units.iter().copied())
    }

    /// The staff's sources.
    pub(crate) fn staff_sources(&self) -> Vec<&'a SourceUnit<'a>> {
        self.units_that(|unit| unit.is_staffs() && unit.is_source())
    }

    /// The student's sources, those likeliest to be meant first.
    pub(crate) fn own_sources(&self) -> Vec<&'a SourceUnit<'a>> {
        let mut own = self.units_that(|unit| !unit.is_staffs() && unit.is_source());
        own.sort_by_key(|unit| (is_leftover(unit.name()), unit.file.depth()));
        own
    }

    pub fn file(&self, name: &str) -> Option<&'a SourceFile> {
        self.files.iter().find(|file| file.name == name)
    }

    /// Whether the unit can be linked with the main one, as it has no `main` of its own.
    pub(crate) fn can_link(&self, unit: &SourceUnit<'_>) -> bool {
        let entry = unit.outline.entry.as_ref();
        unit.name() == self.main.name() || entry.is_none_or(|entry| entry.conditional)
    }
}
