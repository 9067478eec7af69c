//! What a cluster's modules set so that a compiler and its programs find their libraries, and what a
//! Mac has for that.

use std::env;
use std::path::{Path, PathBuf};

use sandbox::Job;

use super::xcode::Xcode;
use crate::assignment::Assignment;

const SEARCH_PATHS: [&str; 8] = [
    "LD_LIBRARY_PATH",
    "LD_RUN_PATH",
    "LIBRARY_PATH",
    "CPATH",
    "C_INCLUDE_PATH",
    "CPLUS_INCLUDE_PATH",
    "COMPILER_PATH",
    "GCC_EXEC_PREFIX",
];

/// The grader's own search paths, without the folders that a program must not read.
#[derive(Clone, Debug, Default, Hash)]
pub struct HostEnvironment {
    paths: Vec<(&'static str, Vec<PathBuf>)>,
    xcode: Option<Xcode>,
}

impl HostEnvironment {
    pub fn of(assignment: &Assignment) -> Self {
        let is_open = |folder: &PathBuf| {
            let real = folder.canonicalize().ok().filter(|_| folder.is_absolute());
            real.is_some_and(|real| {
                !is_shared_prefix(&real)
                    && !env::temp_dir().starts_with(&real)
                    && !real.starts_with(&assignment.root)
                    && !assignment.root.starts_with(&real)
                    && !assignment.is_private(&real)
            })
        };
        let paths = SEARCH_PATHS.into_iter().filter_map(|name| {
            let folders: Vec<_> = env::split_paths(&env::var_os(name)?)
                .filter(is_open)
                .collect();
            (!folders.is_empty()).then_some((name, folders))
        });
        Self {
            paths: paths.collect(),
            xcode: Xcode::find(),
        }
    }

    pub fn behind_shim(&self, path: PathBuf) -> PathBuf {
        self.xcode
            .as_ref()
            .and_then(|it| it.behind(&path))
            .unwrap_or(path)
    }

    pub fn add_to_build(&self, job: &mut Job) {
        self.xcode.iter().for_each(|it| it.add_to(job));
    }

    pub fn add_to(&self, job: &mut Job) {
        for (name, folders) in &self.paths {
            job.env
                .extend(env::join_paths(folders).map(|it| ((*name).to_owned(), it)));
            job.read.extend_from_slice(folders);
        }
    }
}

/// Whether a folder holds much besides a toolchain. The sandbox opens the system's own.
pub fn is_shared_prefix(prefix: &Path) -> bool {
    let is_home = |home: PathBuf| home.starts_with(prefix) || home.join(".local") == prefix;
    let homes = env::home_dir()
        .into_iter()
        .flat_map(|it| [it.canonicalize().ok(), Some(it)]);
    Path::new("/usr/local").starts_with(prefix) || homes.flatten().any(is_home)
}
