//! Lets a suite's `command` find the libraries and dependencies that the staff have installed.

use std::ffi::OsString;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::{env, fs, io};

use anyhow::{Context, Result};
use sandbox::Job;

use crate::assignment::Case;
use crate::judge::Judge;
use crate::languages::BUILD_SYSTEMS;

/// Where tools look for a library, each with the folder within it.
const SEARCH_PATHS: [(&str, &str); 9] = [
    ("PATH", "bin"),
    ("PYTHONPATH", ""),
    ("NODE_PATH", ""),
    ("CLASSPATH", "*"),
    ("CMAKE_PREFIX_PATH", ""),
    ("CPATH", "include"),
    ("LIBRARY_PATH", "lib"),
    ("LD_LIBRARY_PATH", "lib"),
    ("PKG_CONFIG_PATH", "lib/pkgconfig"),
];

/// A library is on the usual search paths, and where its build system looks for dependencies. One
/// within the assignment is also at its path from there.
pub fn add_libraries(job: &mut Job, case: &Case, judge: &Judge<'_>) -> Result<()> {
    let libraries = &case.judging.program.library;
    add_to_search_paths(job, libraries)?;
    for library in libraries {
        job.read.push(library.clone());
        if let Ok(place) = library.strip_prefix(&judge.assignment.root)
            && !judge.tools.planner.asks_for_files_in(place)
        {
            link(library, place, case, &job.folder)?;
        }
    }
    for dependencies in BUILD_SYSTEMS.iter().flat_map(|system| &system.dependencies) {
        let mut folders = libraries.iter().chain(&case.judging.access.read);
        if let Some(folder) = folders.find(|folder| (dependencies.is_folder)(folder)) {
            link(folder, dependencies.place.as_ref(), case, &job.folder)?;
        }
    }
    Ok(())
}

fn add_to_search_paths(job: &mut Job, libraries: &[PathBuf]) -> Result<()> {
    if libraries.is_empty() {
        return Ok(());
    }
    for (variable, inner) in SEARCH_PATHS {
        let within = |path: &Path| match path.is_dir() {
            true => path.join(inner),
            false => path.to_owned(),
        };
        let mut folders: Vec<PathBuf> = libraries.iter().map(|path| within(path)).collect();
        let known = job.env.iter().rfind(|(name, _)| name == variable);
        // Java looks in the working folder only while it has no class path.
        let usual = OsString::from(if variable == "CLASSPATH" { "." } else { "" });
        let known = known.map_or(&usual, |(_, value)| value);
        folders.extend(env::split_paths(known).filter(|path| !path.as_os_str().is_empty()));
        job.env
            .push((variable.to_owned(), env::join_paths(folders)?));
    }
    Ok(())
}

/// Links `library` at `place` in the working folder, unless the staff's own files lie there.
fn link(library: &Path, place: &Path, case: &Case, folder: &Path) -> Result<()> {
    if place.as_os_str().is_empty() {
        return Ok(());
    }
    let has_staff_files = case
        .files
        .iter()
        .any(|(name, _)| Path::new(name).starts_with(place));
    // Only an earlier library is a link.
    let is_linked = place.ancestors().any(|step| folder.join(step).is_symlink());
    if has_staff_files || is_linked {
        return Ok(());
    }
    clear_way(place, folder)
        .and_then(|()| symlink(library, folder.join(place)))
        .with_context(|| format!("cannot link {} into the working folder", library.display()))
}

/// Removes the student's files that lie at `place` or in the way to it, and makes its parent.
fn clear_way(place: &Path, folder: &Path) -> io::Result<()> {
    for step in place.ancestors().map(|step| folder.join(step)) {
        if step.is_file() {
            fs::remove_file(step)?;
        }
    }
    let place = folder.join(place);
    if place.is_dir() {
        fs::remove_dir_all(&place)?;
    }
    place.parent().map_or(Ok(()), fs::create_dir_all)
}
