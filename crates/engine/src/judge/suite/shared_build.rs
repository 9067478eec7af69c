//! Compiles once the part of a CMake project that no student changes, such as a test framework's
//! sources.
//!
//! The command first runs with empty files in place of a solution, and fills a cache of ccache's.
//! So the cache holds nobody's work, and students' runs can only read it. ccache takes an object
//! only for the same command and preprocessed text. Those hold the working folder's path, which only
//! a container makes the same in every run. Where any of this fails, a build only takes longer.

use std::io;
use std::path::{Path, PathBuf};

use anyhow::Result;
use model::log::OrLog;
use model::text::content_digest;
use sandbox::{Job, Launcher, no_input};

use crate::assignment::{AUTOGRADER_FOLDER, Case};
use crate::judge::Judge;
use crate::judge::shell::commands_of;
use crate::toolchain::Program;

/// Within the working folder of the run that fills it.
const CACHE_FOLDER: &str = ".ccache";

pub struct SharedBuild {
    ccache: PathBuf,
    cache: PathBuf,
}

impl SharedBuild {
    /// `job_for` lays out the launcher's folder for a run of the case's command.
    pub fn of(
        case: &Case,
        job_for: &dyn Fn(&Program, &Path) -> Result<Job>,
        judge: &Judge<'_>,
        launcher: &mut Launcher,
    ) -> Option<Self> {
        let (choice, line) = (&case.judging.program, commands_of(case)?);
        let has_project = |(name, _): &(String, _)| name == "CMakeLists.txt";
        if !case.judging.access.container || !choice.tool_files.iter().any(has_project) {
            return None;
        }
        let ccache = which::which("ccache").or_log("find ccache")?;
        let blank = judge.tools.planner.blank_solution()?;
        let mut digests = Vec::new();
        for (name, path) in &case.files {
            digests.push((name, content_digest(path).or_log("read a suite's file")?));
        }
        let tools = judge.tools.planner.tools_of(&line);
        let key = ("shared build", &line, &choice.library, tools, digests);

        let cache = judge.tools.cached_folder(key, || {
            let program = Program::of_files(&blank, judge.sandbox.new_folder()?)?;
            let mut job = job_for(&program, launcher.folder())?;
            use_ccache(
                &mut job,
                &ccache,
                &Path::new(AUTOGRADER_FOLDER).join(CACHE_FOLDER),
            );
            // What needs a solution fails, and the rest is still wanted.
            job.env.push(("MAKEFLAGS".to_owned(), "-k".into()));
            launcher.run(&job, no_input()?, &mut io::sink())?;
            Ok(job.folder.join(CACHE_FOLDER))
        });
        launcher.empty_folder().or_log("empty the working folder");
        let cache = cache.or_log("build what the class shares")?;
        Some(Self { ccache, cache })
    }

    pub fn add_to(&self, job: &mut Job) {
        use_ccache(job, &self.ccache, &self.cache);
        job.env.push(("CCACHE_READONLY".to_owned(), "1".into()));
        job.read.push(self.cache.clone());
    }
}

fn use_ccache(job: &mut Job, ccache: &Path, cache: &Path) {
    job.folder_alias = Some(AUTOGRADER_FOLDER.into());
    job.read.push(ccache.to_owned());
    for (name, value) in [
        ("CMAKE_C_COMPILER_LAUNCHER", ccache),
        ("CMAKE_CXX_COMPILER_LAUNCHER", ccache),
        ("CCACHE_DIR", cache),
        ("CCACHE_TEMPDIR", "/tmp".as_ref()),
        ("CCACHE_NODIRECT", "1".as_ref()),
        ("CCACHE_NOSTATS", "1".as_ref()),
    ] {
        job.env.push((name.to_owned(), value.into()));
    }
}
