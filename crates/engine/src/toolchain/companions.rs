//! The files that a source file needs from its own folder, when only that file was named.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Component, Path, PathBuf};

use super::planner::Planner;
use crate::languages::of_header;

const MOST_COMPANIONS: usize = 200;

impl Planner {
    /// Each file's name relative to `source`'s folder, and its path. Headers are also looked for
    /// in `include_folders`. No link is followed, and only code is taken.
    pub fn local_dependencies(
        &self,
        source: &Path,
        include_folders: &[&Path],
    ) -> Vec<(String, PathBuf)> {
        let (Some(home), Some(name)) = (
            source.parent(),
            source.file_name().and_then(|name| name.to_str()),
        ) else {
            return Vec::new();
        };
        let Some(language) = self.language_of(name) else {
            return Vec::new();
        };
        let has_headers = !language.definition.sources.headers.is_empty();
        let mut seen = BTreeSet::from([name.to_owned()]);
        let mut found = vec![(name.to_owned(), source.to_owned())];
        let mut next = 0;
        while let Some((name, path)) = found.get(next).filter(|_| next < MOST_COMPANIONS).cloned() {
            next += 1;
            let text = fs::read(path).unwrap_or_default();
            let outline =
                (language.definition.sources.outline)(&name, &String::from_utf8_lossy(&text));
            let needs = if has_headers {
                outline.includes
            } else {
                outline.needs
            };
            let beside = Path::new(&name).parent().unwrap_or(Path::new(""));
            for need in needs.iter().map(|need| beside.join(need)) {
                let need = as_spelt_in(home, need);
                let sources = language
                    .endings
                    .iter()
                    .map(|ending| need.with_extension(ending));
                let is_own_file = !has_headers || home.join(&need).is_file();
                for candidate in sources.filter(|_| is_own_file).chain([need.clone()]) {
                    let is_plain = candidate
                        .components()
                        .all(|part| matches!(part, Component::Normal(_)));
                    let Some(name) = candidate
                        .to_str()
                        .filter(|name| is_plain && language.reads(name))
                    else {
                        continue;
                    };
                    let folders = [home].into_iter().chain(
                        include_folders
                            .iter()
                            .copied()
                            .filter(|_| of_header(name).is_some()),
                    );
                    let is_there = |path: &PathBuf| {
                        path.is_file() && path.canonicalize().is_ok_and(|real| real == *path)
                    };
                    if seen.insert(name.to_owned()) {
                        found.extend(
                            folders
                                .map(|folder| folder.join(name))
                                .find(is_there)
                                .map(|path| (name.to_owned(), path)),
                        );
                    }
                }
            }
        }
        found.split_off(1)
    }
}

/// The file that Windows would take `name` for.
fn as_spelt_in(home: &Path, name: PathBuf) -> PathBuf {
    let (inner, base) = (
        name.parent().unwrap_or(Path::new("")),
        name.file_name().unwrap_or_default(),
    );
    if name.extension().is_none() {
        return name;
    }
    // Only a listing tells the spelling, where the disk ignores letter case.
    let there = fs::read_dir(home.join(inner))
        .into_iter()
        .flatten()
        .flatten()
        .map(|it| it.file_name());
    there
        .filter(|it| it.eq_ignore_ascii_case(base))
        .min_by_key(|it| it != base)
        .map_or(name.clone(), |it| inner.join(it))
}
