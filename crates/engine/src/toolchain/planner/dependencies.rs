//! The files that a source file needs from its own folder, when only that file was named.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Component, Path, PathBuf};

use model::log::OrLog;
use model::notebook::CodeReader;

use crate::languages::{Language, language_of, of_header};

const MAX_FILES_READ: usize = 200;

/// Each file's name relative to `source`'s folder, and its path. Headers are also looked for in
/// `include_folders`. No link is followed, and only code is taken.
pub fn find_dependencies(
    languages: &[Language],
    source: &Path,
    include_folders: &[&Path],
) -> Vec<(String, PathBuf)> {
    if let Some(home) = source.parent()
        && let Some(name) = source.file_name().and_then(|name| name.to_str())
        && let Some(language) = language_of(languages, name)
    {
        DependencySearch {
            language,
            home,
            include_folders,
        }
        .run(name, source)
    } else {
        Vec::new()
    }
}

struct DependencySearch<'a> {
    language: &'a Language,
    /// The folder of the file that was named.
    home: &'a Path,
    include_folders: &'a [&'a Path],
}

impl DependencySearch<'_> {
    fn run(&self, name: &str, source: &Path) -> Vec<(String, PathBuf)> {
        let mut seen = BTreeSet::from([name.to_owned()]);
        let mut found = vec![(name.to_owned(), source.to_owned())];
        for index in 0..MAX_FILES_READ {
            let Some((name, path)) = found.get(index) else {
                break;
            };
            for candidate in self.candidates_for(name, path) {
                if seen.insert(candidate.clone())
                    && let Some(path) = self.locate(&candidate)
                {
                    found.push((candidate, path));
                }
            }
        }
        found.split_off(1)
    }

    /// The names of the files that could satisfy the includes or imports of one file.
    fn candidates_for(&self, name: &str, path: &Path) -> Vec<String> {
        let definition = self.language.definition;
        let code = CodeReader::new(name, path).read();
        let bytes = code.or_log("read a source file").unwrap_or_default();
        let outline = (definition.sources.outline)(name, &String::from_utf8_lossy(&bytes));
        let needs = if definition.has_headers() {
            outline.includes
        } else {
            outline.needs
        };
        let folder = Path::new(name).parent().unwrap_or(Path::new(""));

        let mut candidates = Vec::new();
        for need in needs {
            let need = as_spelt_on_disk(self.home, folder.join(need));
            // A header of the system's does not bring along a source that has its name.
            if !definition.has_headers() || self.home.join(&need).is_file() {
                candidates.extend(
                    self.language
                        .endings
                        .iter()
                        .map(|ending| need.with_extension(ending)),
                );
            }
            candidates.push(need);
        }
        let stays_inside = |path: &&PathBuf| {
            path.components()
                .all(|part| matches!(part, Component::Normal(_)))
        };
        candidates
            .iter()
            .filter(stays_inside)
            .filter_map(|path| path.to_str())
            .filter(|name| self.language.reads(name))
            .map(str::to_owned)
            .collect()
    }

    fn locate(&self, name: &str) -> Option<PathBuf> {
        let mut folders = vec![self.home];
        if of_header(name).is_some() {
            folders.extend(self.include_folders);
        }
        let is_plain_file =
            |path: &PathBuf| path.is_file() && path.canonicalize().is_ok_and(|real| real == *path);
        folders
            .iter()
            .map(|folder| folder.join(name))
            .find(is_plain_file)
    }
}

/// The file below `home` that Windows would take `name` for, or else `name`.
fn as_spelt_on_disk(home: &Path, name: PathBuf) -> PathBuf {
    if name.extension().is_none() {
        return name;
    }
    let folder = name.parent().unwrap_or(Path::new(""));
    let wanted = name.file_name().unwrap_or_default();
    // Only a listing tells the spelling, where the disk ignores letter case.
    let Ok(entries) = fs::read_dir(home.join(folder)) else {
        return name;
    };
    let spelling = entries
        .flatten()
        .map(|entry| entry.file_name())
        .filter(|spelling| spelling.eq_ignore_ascii_case(wanted))
        .min_by_key(|spelling| spelling != wanted);
    match spelling {
        Some(spelling) => folder.join(spelling),
        None => name,
    }
}
