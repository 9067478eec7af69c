//! What compilers and their programs need from the grader's own environment: the search paths that
//! a cluster's modules set, and a Mac's SDK.

use std::env;
use std::path::{Path, PathBuf};

use model::log::OrLog;
use sandbox::Job;

use super::xcode::Xcode;
use crate::assignment::Assignment;

const SEARCH_PATH_VARIABLES: [&str; 8] = [
    "LD_LIBRARY_PATH",
    "LD_RUN_PATH",
    "LIBRARY_PATH",
    "CPATH",
    "C_INCLUDE_PATH",
    "CPLUS_INCLUDE_PATH",
    "COMPILER_PATH",
    "GCC_EXEC_PREFIX",
];

#[derive(Clone, Debug, Default, Hash)]
pub struct HostEnvironment {
    search_paths: Vec<SearchPath>,
    xcode: Option<Xcode>,
}

/// One of the grader's own search paths, without the folders that a program must not read.
#[derive(Clone, Debug, Hash)]
struct SearchPath {
    variable: &'static str,
    folders: Vec<PathBuf>,
}

impl HostEnvironment {
    pub fn of(assignment: &Assignment) -> Self {
        let mut search_paths = Vec::new();
        for variable in SEARCH_PATH_VARIABLES {
            let value = env::var_os(variable).unwrap_or_default();
            let mut folders: Vec<PathBuf> = env::split_paths(&value).collect();
            folders.retain(|folder| is_safe_to_read(folder, assignment));
            if !folders.is_empty() {
                search_paths.push(SearchPath { variable, folders });
            }
        }
        Self {
            search_paths,
            xcode: Xcode::find(),
        }
    }

    /// The program that `path` would start, if it is a shim of Apple's, and else `path`.
    pub fn resolve_shim(&self, path: PathBuf) -> PathBuf {
        let real = self
            .xcode
            .as_ref()
            .and_then(|xcode| xcode.program_behind(&path));
        real.unwrap_or(path)
    }

    /// Adds what any job needs.
    pub fn add_to(&self, job: &mut Job) {
        for SearchPath { variable, folders } in &self.search_paths {
            if let Some(value) = env::join_paths(folders).or_log("pass on a search path") {
                job.env.push(((*variable).to_owned(), value));
            }
            job.read.extend_from_slice(folders);
        }
    }

    /// Adds what only a build needs.
    pub fn add_to_build(&self, job: &mut Job) {
        if let Some(xcode) = &self.xcode {
            xcode.add_to(job);
        }
    }
}

/// Whether a folder holds nothing of the assignment's, of other runs or of the user's own.
fn is_safe_to_read(folder: &Path, assignment: &Assignment) -> bool {
    if !folder.is_absolute() {
        return false;
    }
    let Ok(real) = folder.canonicalize() else {
        return false;
    };
    !is_shared_prefix(&real)
        && !env::temp_dir().starts_with(&real)
        && !real.starts_with(&assignment.root)
        && !assignment.root.starts_with(&real)
        && !assignment.is_private(&real)
}

/// Whether a folder holds much besides a toolchain, as `/usr` and the home folder do. The sandbox
/// opens the system's own parts of those.
pub fn is_shared_prefix(prefix: &Path) -> bool {
    if Path::new("/usr/local").starts_with(prefix) {
        return true;
    }
    let Some(home) = env::home_dir() else {
        return false;
    };
    let is_shared_in = |home: &Path| home.starts_with(prefix) || home.join(".local") == prefix;
    is_shared_in(&home) || home.canonicalize().is_ok_and(|real| is_shared_in(&real))
}
