//! A program that is ready to run.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{env, fs, io};

use anyhow::{Context, Result};

use super::files::{BUILD_FOLDER, OUTPUT, create};
use super::locate::Toolchain;
use super::plan::{Kind, Plan};
use crate::languages::names::{base_name, has_ending};
use crate::languages::{SourceFile, Values, memory_values, of_header};
use crate::model::Bytes;
use crate::sandbox::{Bounds, Job, Scratch};

const LARGEST_SEARCHED_FILE: Bytes = Bytes::mib(16);
const MOST_DATA_FILES: usize = 200;
/// Such files answer to a case, so a student's old ones must not stand in.
const CASE_ENDINGS: [&str; 3] = ["in", "out", "ans"];

#[derive(Debug)]
pub struct Program {
    command: Command,
    /// Holds its files.
    folder: Option<Scratch>,
    /// The student's files that the source names, to lie in the working folder.
    data_files: Vec<String>,
}

#[derive(Debug)]
enum Command {
    Plain(Vec<OsString>),
    Toolchain(Arc<Toolchain>, Values),
}

impl Program {
    /// This very executable, with `arguments`.
    pub fn own(arguments: &[&str]) -> Result<Self> {
        let executable = env::current_exe().context("cannot find the grader's own executable")?;
        let argv = [executable.into()]
            .into_iter()
            .chain(arguments.iter().map(Into::into));
        Ok(Self {
            command: Command::Plain(argv.collect()),
            folder: None,
            data_files: Vec::new(),
        })
    }

    /// Completes `folder`, which holds whatever the build made.
    pub(super) fn install(
        plan: &Plan,
        built_files: &[String],
        folder: Scratch,
    ) -> io::Result<Self> {
        let path = |name: &str| folder.join(name).to_string_lossy().into_owned();
        let command = match &plan.kind {
            Kind::Executable(interpreter) => {
                let words = interpreter.iter().cloned().chain([path(&plan.main)]);
                Command::Plain(words.map(Into::into).collect())
            }
            Kind::Source(compilation) => {
                let sources = built_files.iter().map(|name| path(name)).collect();
                let values = vec![
                    ("main", vec![path(&plan.main)]),
                    ("sources", sources),
                    ("class", vec![plan.class()]),
                    ("output", vec![path(OUTPUT)]),
                    ("build", vec![path(BUILD_FOLDER)]),
                ];
                Command::Toolchain(Arc::clone(&compilation.toolchain), values)
            }
        };
        let data_files = data_files(plan, built_files);
        let needs_all = plan.language().is_none_or(|it| it.runs_source());
        plan.copy_files(&folder, &|file| {
            needs_all || data_files.contains(&file.name)
        })?;
        Ok(Self {
            command,
            folder: Some(folder),
            data_files,
        })
    }

    pub(super) fn is_own(&self) -> bool {
        self.folder.is_none()
    }

    pub(super) fn toolchain(&self) -> Option<&Arc<Toolchain>> {
        match &self.command {
            Command::Toolchain(toolchain, _) => Some(toolchain),
            Command::Plain(_) => None,
        }
    }

    /// A runtime is told to keep within `bounds.stack`, which is the memory limit as stated.
    pub fn job(&self, folder: &Path, bounds: Bounds) -> Job {
        let mut job = match &self.command {
            Command::Plain(argv) => Job::new(argv.clone(), folder, bounds),
            Command::Toolchain(toolchain, values) => {
                let values = [values.clone(), memory_values(bounds.stack)].concat();
                toolchain.job(&toolchain.language.run, &values, folder, bounds)
            }
        };
        let own = self.folder.as_deref().unwrap_or(job.argv[0].as_ref());
        job.read.push(own.to_owned());
        job.program_folder = self.folder.as_deref().map(Path::to_owned);
        job
    }

    /// Copies the program's data files into a working folder. Returns their sizes.
    pub fn place_data_files(&self, folder: &Path, reserved: &[&str]) -> io::Result<Vec<u64>> {
        let Some(own) = &self.folder else {
            return Ok(Vec::new());
        };
        let names = self
            .data_files
            .iter()
            .filter(|name| !reserved.contains(&name.as_str()));
        names
            .map(|name| {
                io::copy(
                    &mut fs::File::open(own.join(name))?,
                    &mut create(&folder.join(name))?,
                )
            })
            .collect()
    }
}

fn data_files(plan: &Plan, built_files: &[String]) -> Vec<String> {
    let (code, mut data): (Vec<&SourceFile>, Vec<_>) = plan.files.iter().partition(|file| {
        let is_included = plan.language().and(of_header(&file.name)).is_some();
        file.name == plan.main || built_files.contains(&file.name) || is_included
    });
    data.retain(|file| !has_ending(&file.name, CASE_ENDINGS));
    data.truncate(MOST_DATA_FILES);
    let is_small = |path: &&PathBuf| {
        path.metadata()
            .is_ok_and(|it| Bytes(it.len()) <= LARGEST_SEARCHED_FILE)
    };
    let searched = code.iter().filter(|_| !data.is_empty()).map(|it| &it.path);
    let code: Vec<u8> = searched
        .filter(is_small)
        .flat_map(fs::read)
        .flatten()
        .collect();
    data.retain(|file| memchr::memmem::find(&code, base_name(&file.name).as_bytes()).is_some());
    data.into_iter().map(|file| file.name.clone()).collect()
}
