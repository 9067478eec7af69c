//! What the reference solution shows of the files that the assignment asks for.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::Result;
use model::Owner;
use model::log::{OrLog, hidden_work};
use model::names::{base_name, folder_of};

use super::dependencies::find_dependencies;
use crate::languages::{Language, SourceFile, language_of, of_header};
use crate::toolchain::files::files_below;

pub struct ReferenceLayout {
    /// The names of its files, relative to its top.
    pub files: Vec<String>,
    /// All the names by which other code can use its files and packages.
    pub offers: BTreeSet<String>,
}

impl ReferenceLayout {
    /// None for an archive, or where a file cannot be read.
    pub fn read(reference: &Path, languages: &[Language]) -> Option<Self> {
        let _hidden = hidden_work();
        let mut layout = Self {
            files: Vec::new(),
            offers: BTreeSet::new(),
        };
        for (name, path) in files_of(reference, languages)? {
            layout
                .add(name, path, languages)
                .or_log("read the reference solution")?;
        }
        layout.files.sort();
        Some(layout)
    }

    fn add(&mut self, name: String, path: PathBuf, languages: &[Language]) -> Result<()> {
        let of_source = language_of(languages, &name).map(|language| language.definition);
        if let Some(definition) = of_source.or_else(|| of_header(&name)) {
            let text = SourceFile::read(&name, path, Owner::Staff)?.text()?;
            self.offers
                .extend((definition.sources.outline)(&name, &text).offers);
            self.offers
                .extend(folder_of(&name).split('/').map(str::to_owned));
        }
        self.files.push(name);
        Ok(())
    }

    /// Whether it has a file with the same base name, in any folder and letter case.
    pub fn has_file_named(&self, name: &str) -> bool {
        self.files
            .iter()
            .any(|file| base_name(file).eq_ignore_ascii_case(base_name(name)))
    }
}

/// The name and path of each file of a folder, or of a source file and those that it needs.
fn files_of(reference: &Path, languages: &[Language]) -> Option<Vec<(String, PathBuf)>> {
    if reference.is_dir() {
        let names = files_below(reference, "").into_iter();
        return Some(
            names
                .map(|name| (name.clone(), reference.join(name)))
                .collect(),
        );
    }
    let name = reference.file_name()?.to_str()?;
    language_of(languages, name)?;
    let real_path = reference
        .canonicalize()
        .or_log("find the reference solution")?;
    let mut files = find_dependencies(languages, &real_path, &[]);
    files.push((name.to_owned(), reference.to_owned()));
    Some(files)
}
