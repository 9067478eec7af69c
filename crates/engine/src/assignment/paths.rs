//! Turns the paths of settings and flags into canonical ones.

use std::env;
use std::path::{Component, Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail, ensure};
use globset::GlobBuilder;
use walkdir::{DirEntry, WalkDir};

use super::case::NamedFile;
use super::listing::{Listing, Visit, without_litter};

/// The file or folder that the setting `key` names, which must exist.
pub(super) fn existing_path(root: &Path, typed: &Path, key: &str) -> Result<PathBuf> {
    let path = root.join(expand_home(typed));
    let found = match path.canonicalize() {
        Ok(found) => found,
        Err(error) => {
            let typed_on_windows = root.join(typed.to_string_lossy().replace('\\', "/"));
            let Ok(found) = typed_on_windows.canonicalize() else {
                bail!(
                    "`{key}` names {}, which cannot be found ({error}); fix the path",
                    path.display()
                );
            };
            found
        }
    };
    ensure!(
        !root.starts_with(&found),
        "`{key}` names {typed:?}, which holds the whole assignment; name a file, or a folder of \
         its own"
    );
    Ok(found)
}

/// Replaces each glob by the files that it matches. The name of an existing file is never a glob.
pub(super) fn expand_globs(root: &Path, typed: &[String], key: &str) -> Result<Vec<String>> {
    let mut paths = Vec::new();
    for typed in typed {
        let path = typed.replace('\\', "/");
        match path.find(['*', '?', '[', '{']) {
            Some(special) if !root.join(expand_home(path.as_ref())).exists() => {
                let folder_end = path[..special].rfind('/').map_or(0, |slash| slash + 1);
                let (folder, glob) = path.split_at(folder_end);
                let names = match_glob(root, folder, glob)
                    .map_err(|problem| anyhow!("`{key}` has {typed:?}, which {problem}"))?;
                paths.extend(names.iter().map(|name| format!("{folder}{name}")));
            }
            _ => paths.push(typed.clone()),
        }
    }
    Ok(paths)
}

/// The sorted names below `folder` that match. An error completes "..., which".
fn match_glob(root: &Path, folder: &str, glob: &str) -> Result<Vec<String>> {
    let matcher = GlobBuilder::new(glob)
        .literal_separator(true)
        .build()
        .map_err(|error| anyhow!("is no glob ({}); fix it", error.kind()))?
        .compile_matcher();
    let folder = root.join(expand_home(folder.as_ref()));
    let is_deep = glob.contains('/');
    if is_deep && root.starts_with(resolve_path(&folder)?) {
        bail!(
            "searches the whole assignment; begin it with a folder of its own, as in \
             \"tests/**/*.py\""
        );
    }

    let is_searched = |entry: &DirEntry| {
        let name = entry.file_name().to_string_lossy();
        without_litter(&name, entry.path(), entry.file_type().is_dir()) != Visit::Skip
    };
    let has_dot_part = |path: &str| path.split('/').any(|part| part.starts_with('.'));
    let levels = if is_deep { usize::MAX } else { 1 };
    let walk = WalkDir::new(&folder).min_depth(1).max_depth(levels);
    let mut names = Vec::new();
    for entry in walk.into_iter().filter_entry(is_searched).flatten() {
        let name = entry.relative_path().to_string_lossy();
        // As in a shell, `*` skips names that begin with a dot.
        let is_skipped = has_dot_part(&name) && !has_dot_part(glob);
        if !is_skipped && matcher.is_match(&*name) && entry.path().is_file() {
            names.push(name.into_owned());
        }
    }
    ensure!(!names.is_empty(), "matches no file; fix it");
    names.sort();
    Ok(names)
}

/// Replaces a leading `~`.
pub(super) fn expand_home(typed: &Path) -> PathBuf {
    match (typed.strip_prefix("~"), env::home_dir()) {
        (Ok(rest), Some(home)) => home.join(rest),
        _ => typed.to_owned(),
    }
}

/// Like [`Path::canonicalize`], but the end of the path need not exist yet.
pub fn resolve_path(path: &Path) -> Result<PathBuf> {
    let path = std::path::absolute(path).with_context(|| format!("{path:?} is not a path"))?;
    for ancestor in path.ancestors() {
        let Ok(mut resolved) = ancestor.canonicalize() else {
            continue;
        };
        for part in path.strip_prefix(ancestor)?.components() {
            if part == Component::ParentDir {
                resolved.pop();
            } else {
                resolved.push(part);
            }
        }
        return Ok(resolved);
    }
    bail!("cannot reach {}", path.display())
}

/// The files that `key` names: a file by its own name, and a folder by what it holds.
/// Each file or folder that is named is added to `private`.
pub(super) fn named_files(
    root: &Path,
    typed: &[String],
    key: &str,
    private: &mut Vec<PathBuf>,
) -> Result<Vec<NamedFile>> {
    let mut files = Vec::new();
    for typed in &expand_globs(root, typed, key)? {
        let path = existing_path(root, typed.as_ref(), key)?;
        private.push(path.clone());
        if path.is_dir() {
            files.extend(Listing::contents(&path)?);
        } else if path.is_file() {
            files.push((model::names::base_name(typed).to_owned(), path));
        } else {
            bail!("`{key}` names {typed:?}, which is not a plain file; remove it");
        }
    }
    files.sort();
    files.dedup();
    for [(name, _), (next_name, _)] in files.array_windows() {
        ensure!(
            name != next_name,
            "`{key}` gives two files the name {name:?}; leave one out"
        );
    }
    Ok(files)
}

/// A file by its own name, or what a folder holds. Links are followed.
pub fn files_at(path: &Path) -> Result<Vec<NamedFile>> {
    if !path.is_file() {
        return Listing::contents(path);
    }
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    Ok(vec![(name.into_owned(), path.to_owned())])
}

/// The programs, and the files of those that are folders, since a link may lead out of a folder.
pub(super) fn with_contents<'a>(
    programs: impl Iterator<Item = &'a PathBuf>,
) -> Result<Vec<PathBuf>> {
    let mut paths = Vec::new();
    for program in outermost(programs.cloned().collect()) {
        let files = Listing::contents(&program)?;
        paths.push(program);
        paths.extend(files.into_iter().map(|(_, path)| path));
    }
    Ok(paths)
}

/// Sorts the paths, and drops those that lie below another.
pub(super) fn outermost(mut paths: Vec<PathBuf>) -> Vec<PathBuf> {
    paths.sort_unstable();
    paths.dedup_by(|later, earlier| later.starts_with(earlier));
    paths
}

/// Whether the path is, or lies below, one of `tops`, which must come from [`outermost`].
pub(super) fn is_within(tops: &[PathBuf], path: &Path) -> bool {
    let after = tops.partition_point(|top| top.as_path() <= path);
    tops[..after]
        .last()
        .is_some_and(|top| path.starts_with(top))
}
