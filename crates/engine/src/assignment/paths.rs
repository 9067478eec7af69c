//! Paths as settings and flags give them, made canonical.

use std::env;
use std::path::{Component, Path, PathBuf};

use anyhow::{Context, Result, anyhow, ensure};
use globset::GlobBuilder;
use walkdir::WalkDir;

use super::discover::{Listing, Visit, without_litter};

/// The file or folder that `key` names, which must exist.
pub(super) fn existing(root: &Path, typed: &Path, key: &str) -> Result<PathBuf> {
    let path = root.join(with_home(typed));
    let as_on_windows = || {
        root.join(typed.to_string_lossy().replace('\\', "/"))
            .canonicalize()
    };
    let found = (path.canonicalize())
        .or_else(|error| as_on_windows().map_err(|_| error))
        .map_err(|error| {
            anyhow!(
                "`{key}` names {}, which cannot be found ({error}); mend the path",
                path.display()
            )
        })?;
    ensure!(
        !root.starts_with(&found),
        "`{key}` names {typed:?}, which holds the whole assignment; name a file, or a folder of its own"
    );
    Ok(found)
}

/// With the files that each glob matches in its place. The name of a real file is no glob.
pub(super) fn expanded(root: &Path, typed: &[String], key: &str) -> Result<Vec<String>> {
    let mut all = Vec::new();
    for typed in typed {
        let plain = typed.replace('\\', "/");
        let special = plain.find(['*', '?', '[', '{']);
        let Some(special) = special.filter(|_| !root.join(with_home(plain.as_ref())).exists())
        else {
            all.push(typed.clone());
            continue;
        };
        let (start, rest) = plain.split_at(plain[..special].rfind('/').map_or(0, |at| at + 1));
        let glob = GlobBuilder::new(rest).literal_separator(true).build();
        let glob = glob.map_err(|it| {
            anyhow!(
                "`{key}` has {typed:?}, which is no glob ({}); mend it",
                it.kind()
            )
        })?;
        ensure!(
            !rest.contains('/')
                || !root.starts_with(resolve_path(&root.join(with_home(start.as_ref())))?),
            "`{key}` has {typed:?}, which searches the whole assignment; begin it with a folder of its own, as in \"tests/**/*.py\""
        );
        let (folder, glob) = (root.join(with_home(start.as_ref())), glob.compile_matcher());
        let levels = if rest.contains('/') { usize::MAX } else { 1 };
        let found = WalkDir::new(&folder)
            .min_depth(1)
            .max_depth(levels)
            .into_iter()
            .filter_entry(|entry| {
                let name = entry.file_name().to_string_lossy();
                without_litter(&name, entry.path(), entry.file_type().is_dir()) != Visit::Skip
            })
            .flatten();
        let found = found.filter(|it| it.path().is_file());
        let names = found.map(|it| it.relative_path().to_string_lossy().into_owned());
        // As in a shell, `*` passes over what begins with a dot.
        let is_dotted = |name: &str| name.split('/').any(|it| it.starts_with('.'));
        let mut names = Vec::from_iter(
            names.filter(|it| glob.is_match(it) && (!is_dotted(it) || is_dotted(rest))),
        );
        ensure!(
            !names.is_empty(),
            "`{key}` has {typed:?}, which matches no file; mend it"
        );
        names.sort();
        all.extend(names.iter().map(|it| format!("{start}{it}")));
    }
    Ok(all)
}

pub(super) fn with_home(typed: &Path) -> PathBuf {
    match (typed.strip_prefix("~"), env::home_dir()) {
        (Ok(rest), Some(home)) => home.join(rest),
        _ => typed.to_owned(),
    }
}

/// The canonical form of a path whose end may not exist yet.
pub fn resolve_path(path: &Path) -> Result<PathBuf> {
    let path = std::path::absolute(path).with_context(|| format!("{path:?} is not a path"))?;
    let found = path
        .ancestors()
        .find_map(|start| Some((start.canonicalize().ok()?, path.strip_prefix(start).ok()?)));
    let (mut real, rest) = found.with_context(|| format!("cannot reach {}", path.display()))?;
    for part in rest.components() {
        match part {
            Component::ParentDir => drop(real.pop()),
            part => real.push(part),
        }
    }
    Ok(real)
}

/// The files that `key` names. A file keeps its name, and a folder gives what it holds.
pub(super) fn named_files(
    root: &Path,
    typed: &[String],
    key: &str,
    private: &mut Vec<PathBuf>,
) -> Result<Vec<(String, PathBuf)>> {
    let mut files = Vec::new();
    for typed in &expanded(root, typed, key)? {
        let path = existing(root, typed.as_ref(), key)?;
        private.push(path.clone());
        if path.is_dir() {
            files.extend(Listing::contents(&path)?);
        } else {
            ensure!(
                path.is_file(),
                "`{key}` names {typed:?}, which is not a plain file; remove it"
            );
            files.push((
                typed.rsplit(['/', '\\']).next().unwrap_or(typed).to_owned(),
                path,
            ));
        }
    }
    files.sort();
    files.dedup();
    for pair in files.windows(2) {
        let name = &pair[0].0;
        ensure!(
            *name != pair[1].0,
            "`{key}` gives two files the name {name:?}; leave one out"
        );
    }
    Ok(files)
}

/// The programs and the files of those that are folders, since a link may lead out of one.
pub(super) fn with_contents<'a>(
    programs: impl Iterator<Item = &'a PathBuf>,
) -> Result<Vec<PathBuf>> {
    let mut paths = outermost(programs.cloned().collect());
    for program in paths.clone() {
        paths.extend(
            Listing::contents(&program)?
                .into_iter()
                .map(|(_, path)| path),
        );
    }
    Ok(paths)
}

/// Sorts the paths, and drops those that lie below another.
pub(super) fn outermost(mut paths: Vec<PathBuf>) -> Vec<PathBuf> {
    paths.sort_unstable();
    paths.dedup_by(|later, earlier| later.starts_with(earlier));
    paths
}

/// Whether the path is, or lies below, one of `tops`, which [`outermost`] has given.
pub(super) fn is_within(tops: &[PathBuf], path: &Path) -> bool {
    let after = tops.partition_point(|top| top.as_path() <= path);
    tops[..after]
        .last()
        .is_some_and(|top| path.starts_with(top))
}
