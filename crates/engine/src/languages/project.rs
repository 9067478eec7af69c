//! A submission's files, as a language sees them.

use std::fs;
use std::hash::{Hash, Hasher};
use std::path::PathBuf;

use model::names::{as_argument, base_name, folder_of, is_leftover, stem};
use model::text::{content_digest, listed};
use model::{Bytes, Obstacle, Owner};
use source::syntax::Outline;

use super::commands::Commands;
use super::fallback::Fix;
use super::prebuilt::Prebuilt;

const LARGEST_SOURCE: Bytes = Bytes::mib(16);

#[derive(Clone, Debug)]
pub struct SourceFile {
    /// Its place in the build.
    pub name: String,
    pub path: PathBuf,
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

/// The program that a main file leads.
pub struct Project<'a> {
    pub main: &'a SourceUnit<'a>,
    /// The main file's.
    pub language: &'a Commands,
    /// Those of its family, itself included.
    pub units: Vec<&'a SourceUnit<'a>>,
    /// All files, code or not.
    pub files: &'a [SourceFile],
    /// The folders that were taken off the front of their names.
    pub wrapper: &'a str,
}

/// How a project is to be built.
#[derive(Clone, Debug, Default, Hash)]
pub struct Arrangement {
    /// The likeliest first.
    pub recipes: Vec<Recipe>,
    /// Another language whose toolchain must build it.
    pub built_as: Option<String>,
    /// What `{class}` stands for, if not the main file's stem.
    pub class: Option<String>,
    /// Further names for files, as includes and imports spell them, each with the file's own.
    pub aliases: Vec<(String, String)>,
    /// Files' own names, each with the one that the compiler wants.
    pub renames: Vec<(String, String)>,
    /// Files that the grader adds to the build, with their text or a placeholder for it.
    pub written: Vec<(String, String)>,
    /// What is built once for all programs that are arranged like this one.
    pub prebuilt: Vec<Prebuilt>,
    /// One of `written` that starts the program, in place of the main file.
    pub starter: Option<&'static str>,
    /// What earlier builds and runs of it have called for.
    pub fixes: Vec<Fix>,
    /// The files that the sources include.
    pub included: Vec<String>,
    pub notes: Vec<String>,
    /// Why a build that fails to link is for a person to look at.
    pub doubt: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Recipe {
    /// A command that builds a library for it first.
    pub before: Vec<String>,
    pub files: Vec<String>,
    /// What `{sources}` stands for: the files, and any flags that they need.
    pub arguments: Vec<String>,
    /// For the report, if this is the one that builds.
    pub note: Option<String>,
}

impl SourceFile {
    pub fn read(name: &str, path: PathBuf, owner: Owner) -> anyhow::Result<Self> {
        let (name, digest) = (name.to_owned(), content_digest(&path)?);
        Ok(Self {
            name,
            path,
            digest,
            owner,
            hidden: false,
        })
    }

    pub fn is_staffs(&self) -> bool {
        self.owner == Owner::Staff
    }

    pub fn text(&self) -> Result<String, Obstacle> {
        if Bytes(self.path.metadata()?.len()) > LARGEST_SOURCE {
            return Err(Obstacle::upload(format!(
                "{} is larger than {LARGEST_SOURCE}",
                self.name
            )));
        }
        Ok(String::from_utf8_lossy(&fs::read(&self.path)?).into_owned())
    }
}

/// Where it lies makes no difference.
impl Hash for SourceFile {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        (&self.name, self.digest, self.owner, self.hidden).hash(hasher);
    }
}

impl<'a> SourceUnit<'a> {
    pub fn name(&self) -> &'a str {
        &self.file.name
    }

    /// Whether `other` includes or imports this.
    pub fn is_needed_by(&self, other: &Self) -> bool {
        let is_named = |name: &String| other.outline.needs.contains(name);
        self.name() != other.name()
            && self.family == other.family
            && self.outline.offers.iter().any(is_named)
    }

    /// It and all that it needs, in turn. A header brings along the unit of its name.
    pub fn reach<'b>(&'b self, units: impl IntoIterator<Item = &'b Self>) -> Vec<&'b Self> {
        let mut reached = vec![self];
        // Of two files that offer the same, the staff's comes first, then the nearer and less like a leftover.
        let mut others: Vec<&Self> = units
            .into_iter()
            .filter(|unit| unit.family == self.family)
            .collect();
        others.sort_by_key(|unit| {
            (
                !unit.file.is_staffs(),
                is_leftover(unit.name()),
                (unit.outline.public_type.as_ref()).is_some_and(|class| class != stem(unit.name())),
                folder_of(unit.name()) != folder_of(self.name()),
            )
        });
        let mut next = 0;
        while let Some(&current) = reached.get(next) {
            next += 1;
            others.retain(|&unit| {
                let implements =
                    current.language.is_none() && stem(unit.name()) == stem(current.name());
                let is_twin = |other: &&Self| {
                    base_name(other.name()) == base_name(unit.name())
                        || (other.outline.offers.iter())
                            .any(|name| unit.outline.offers.contains(name))
                };
                let joins =
                    (implements || unit.is_needed_by(current)) && !reached.iter().any(is_twin);
                reached.extend(joins.then_some(unit));
                !joins
            });
        }
        reached
    }
}

impl<'a> Project<'a> {
    pub fn units_that(&self, wanted: impl Fn(&SourceUnit<'_>) -> bool) -> Vec<&'a SourceUnit<'a>> {
        self.units
            .iter()
            .copied()
            .filter(|unit| wanted(unit))
            .collect()
    }

    pub fn reached(&self) -> Vec<&'a SourceUnit<'a>> {
        self.main.reach(self.units.iter().copied())
    }

    /// Whether the unit can be linked with the main one, as it has no `main` of its own.
    pub fn can_link(&self, unit: &SourceUnit<'_>) -> bool {
        let entry = unit.outline.entry.as_ref();
        unit.name() == self.main.name() || entry.is_none_or(|entry| entry.conditional)
    }
}

impl Arrangement {
    /// The name that the compiler knows a file by.
    pub fn renamed<'a>(&'a self, name: &'a str) -> &'a str {
        let rename = self.renames.iter().find(|(old, _)| old == name);
        rename.map_or(name, |(_, new)| new)
    }

    /// Carries out `renames`.
    pub fn rename(&mut self, files: &mut [SourceFile]) {
        for (old, new) in &self.renames {
            let words = self.recipes.iter_mut().flat_map(|it| &mut it.arguments);
            (words.filter(|word| **word == as_argument(old)))
                .for_each(|word| *word = as_argument(new));
            (files.iter_mut().filter(|file| file.name == *old))
                .for_each(|file| file.name.clone_from(new));
        }
    }
}

impl Recipe {
    pub fn of(flags: &[String], units: &[&SourceUnit<'_>]) -> Self {
        let files: Vec<String> = units.iter().map(|unit| unit.name().to_owned()).collect();
        let arguments = (flags.iter().cloned())
            .chain(files.iter().map(|name| as_argument(name)))
            .collect();
        Self {
            files,
            arguments,
            ..Self::default()
        }
    }

    /// `all` the units, and should that fail, only those that are `needed`.
    pub fn wide_then_narrow(
        flags: &[String],
        all: &[&SourceUnit<'_>],
        needed: &[&SourceUnit<'_>],
    ) -> Vec<Self> {
        let mut narrow = Self::of(flags, needed);
        let names = all.iter().map(|unit| &unit.file.name);
        let left_out = listed(names.filter(|name| !narrow.files.contains(name)));
        narrow.note = (!left_out.is_empty())
            .then(|| format!("built without {left_out}, which the program does not use"));
        vec![Self::of(flags, all), narrow]
    }
}

impl From<Vec<Recipe>> for Arrangement {
    fn from(recipes: Vec<Recipe>) -> Self {
        Self {
            recipes,
            ..Self::default()
        }
    }
}
