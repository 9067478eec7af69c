//! Lets a suite's `command` find the libraries and dependencies that the staff have installed.

use std::ffi::OsString;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::{env, fs};

use anyhow::{Context, Result};
use sandbox::Job;

use crate::assignment::Case;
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
/// within the assignment is also at its path from `root`.
pub fn add_libraries(job: &mut Job, case: &Case, root: &Path) -> Result<()> {
    let libraries = &case.judging.program.library;
    add_to_search_paths(job, libraries)?;
    for library in libraries {
        job.read.push(library.clone());
        if let Ok(place) = library.strip_prefix(root) {
            link(library, &job.folder.join(place))?;
        }
    }
    for dependencies in BUILD_SYSTEMS.iter().flat_map(|system| &system.dependencies) {
        let mut folders = libraries.iter().chain(&case.judging.access.read);
        if let Some(folder) = folders.find(|folder| (dependencies.is_folder)(folder)) {
            link(folder, &job.folder.join(dependencies.place))?;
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

/// Does nothing where the place is taken.
fn link(library: &Path, place: &Path) -> Result<()> {
    if place.exists() {
        return Ok(());
    }
    place
        .parent()
        .map_or(Ok(()), fs::create_dir_all)
        .and_then(|()| symlink(library, place))
        .with_context(|| format!("cannot link {} into the working folder", library.display()))
}
