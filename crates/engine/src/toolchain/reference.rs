//! What the reference solution shows of the files that the assignment asks for.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use model::Owner;
use model::names::{base_name, folder_of};

use super::files::files_below;
use super::planner::Planner;
use crate::languages::{SourceFile, of_header};

pub struct Layout {
    /// The names of its files, from its top.
    pub files: Vec<String>,
    /// All that other code can call its files and packages by.
    pub offers: BTreeSet<String>,
}

impl Layout {
    pub fn has_file_named(&self, name: &str) -> bool {
        (self.files.iter()).any(|file| base_name(file).eq_ignore_ascii_case(base_name(name)))
    }
}

impl Planner {
    /// None where there is no reference, or it is an archive.
    pub(super) fn reference_layout(&self) -> Option<&Layout> {
        let read = || self.layout_of(self.reference.as_deref()?);
        self.reference_layout.get_or_init(read).as_ref()
    }

    fn layout_of(&self, reference: &Path) -> Option<Layout> {
        let files: Vec<(String, PathBuf)> = if reference.is_dir() {
            let with_path = |name: String| (name.clone(), reference.join(name));
            files_below(reference, "")
                .into_iter()
                .map(with_path)
                .collect()
        } else {
            let name = reference.file_name()?.to_str()?;
            self.language_of(name)?;
            let mut files = self.local_dependencies(&reference.canonicalize().ok()?, &[]);
            files.push((name.to_owned(), reference.to_owned()));
            files
        };
        let mut offers = BTreeSet::new();
        for (name, path) in &files {
            let definition = self.language_of(name).map(|language| language.definition);
            if let Some(definition) = definition.or_else(|| of_header(name)) {
                let text = SourceFile::read(name, path.clone(), Owner::Staff)
                    .ok()?
                    .text()
                    .ok()?;
                offers.extend((definition.sources.outline)(name, &text).offers);
                offers.extend(folder_of(name).split('/').map(str::to_owned));
            }
        }
        let mut files: Vec<String> = files.into_iter().map(|(name, _)| name).collect();
        files.sort();
        Some(Layout { files, offers })
    }
}
