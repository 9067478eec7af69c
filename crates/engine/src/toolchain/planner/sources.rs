//! The files that a plan is made from.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::{Context, Result};
use globset::{GlobBuilder, GlobSet, GlobSetBuilder};
use model::Owner;
use model::text::listed;

use crate::assignment::{ProgramChoice, SuppliedFile};
use crate::languages::SourceFile;
use crate::toolchain::Memo;

/// A private copy of somebody's files.
#[derive(Clone, Copy)]
pub struct Sources<'a> {
    pub root: &'a Path,
    /// Relative to `root`.
    pub files: &'a [String],
    /// The folders that were taken off the front of `files`, which a glob may still name.
    pub wrapper: &'a str,
    /// The main file, where a person has named it.
    pub main: Option<&'a str>,
    /// Of programs in several languages, one in these is taken.
    pub preferred_languages: &'a [String],
    /// The files that were read so far, by name, if several plans are made from them.
    pub known: Option<&'a Memo<String, SourceFile>>,
}

impl<'a> Sources<'a> {
    pub(crate) fn none() -> Self {
        Self {
            root: Path::new(""),
            files: &[],
            wrapper: "",
            main: None,
            preferred_languages: &[],
            known: None,
        }
    }

    /// The files that `globs` select, by any end of their path. No globs select all.
    pub fn matching(&self, globs: &[String]) -> Result<Vec<&'a String>> {
        if globs.is_empty() {
            return Ok(self.files.iter().collect());
        }
        let set = glob_set(globs).context("autograde.toml: `sources`")?;
        let matches = |name: &&String| {
            let path = format!("/{}/{name}", self.wrapper);
            path.match_indices('/')
                .any(|(slash, _)| set.is_match(&path[slash + 1..]))
        };
        Ok(self.files.iter().filter(matches).collect())
    }

    /// Like [`Self::matching`], as a set.
    pub(super) fn selected(&self, globs: &[String]) -> Result<BTreeSet<String>> {
        Ok(self.matching(globs)?.into_iter().cloned().collect())
    }

    pub(crate) fn no_match_message(&self, globs: &[String]) -> String {
        format!(
            "no file matches {}; there are {}",
            globs.join(", "),
            listed(self.files)
        )
    }

    pub(crate) fn read(&self, name: &str) -> Result<SourceFile> {
        let read = || SourceFile::read(name, self.root.join(name), Owner::Student);
        match self.known {
            Some(known) => known.get(name.to_owned(), read),
            None => read(),
        }
    }

    pub(super) fn read_all(&self) -> Result<Vec<SourceFile>> {
        self.files.iter().map(|name| self.read(name)).collect()
    }
}

fn glob_set(globs: &[String]) -> Result<GlobSet, globset::Error> {
    let mut set = GlobSetBuilder::new();
    for glob in globs {
        set.add(GlobBuilder::new(glob).case_insensitive(true).build()?);
    }
    set.build()
}

/// One of the files that the assignment adds to each build.
pub fn read_supplied(file: &SuppliedFile, choice: &ProgramChoice) -> Result<SourceFile> {
    Ok(SourceFile {
        hidden: choice.hidden.contains(&file.name),
        ..SourceFile::read(&file.name, file.path.clone(), Owner::Staff)?
    })
}
