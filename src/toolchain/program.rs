//! A program that is ready to run.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{env, fs, io};

use anyhow::{Context, Result};

use super::build::{BUILD_FOLDER, OUTPUT};
use super::locate::Toolchain;
use super::names::{base_name, is_header};
use super::plan::{Kind, Plan, create};
use crate::model::Bytes;
use crate::sandbox::{Bounds, Job, remove_tree};

const LARGEST_SEARCHED_FILE: Bytes = Bytes::mib(16);
const MOST_DATA_FILES: usize = 200;
/// Such files answer to a case, so a student's old ones must not stand in.
const CASE_ENDINGS: [&str; 3] = [".in", ".out", ".ans"];

#[derive(Debug)]
pub struct Program {
    command: Command,
    /// Holds its files, and goes with it.
    folder: Option<PathBuf>,
    /// The student's files that the source names, to lie in the working folder.
    data_files: Vec<String>,
}

#[derive(Debug)]
enum Command {
    Plain(Vec<OsString>),
    Toolchain(Arc<Toolchain>, Vec<(&'static str, Vec<String>)>),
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
        folder: PathBuf,
    ) -> io::Result<Self> {
        let path = |name: &str| folder.join(name).to_string_lossy().into_owned();
        let command = match &plan.kind {
            Kind::Binary => Command::Plain(vec![path(&plan.main).into()]),
            Kind::Script(words) => Command::Plain(
                words
                    .iter()
                    .cloned()
                    .chain([path(&plan.main)])
                    .map(Into::into)
                    .collect(),
            ),
            Kind::Source(project) => {
                let values = vec![
                    ("flags", project.toolchain.language.flags.clone()),
                    ("main", vec![path(&plan.main)]),
                    (
                        "sources",
                        built_files.iter().map(|name| path(name)).collect(),
                    ),
                    ("class", vec![project.class.clone()]),
                    ("output", vec![path(OUTPUT)]),
                    ("build", vec![path(BUILD_FOLDER)]),
                ];
                Command::Toolchain(Arc::clone(&project.toolchain), values)
            }
        };
        let data_files = data_files(plan, built_files);
        let needs_all = plan
            .project()
            .is_none_or(|project| project.toolchain.language.runs_source());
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
        job.read.push(
            self.folder
                .clone()
                .unwrap_or_else(|| job.argv[0].clone().into()),
        );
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

impl Drop for Program {
    fn drop(&mut self) {
        if let Some(folder) = &self.folder {
            let _ = remove_tree(folder);
        }
    }
}

pub(super) fn memory_values(limit: Bytes) -> Vec<(&'static str, Vec<String>)> {
    let memory_mb = limit.whole_mib().max(4);
    // New objects get room beside the limit, as the baseline pays for it.
    let young_mb = (memory_mb / 16).clamp(4, 32);
    // Java allows no more than 1 GB, and Node must notice before the kernel does.
    let stack_kb = memory_mb.min(1024) * 900;
    let values = [
        ("memory_mb", memory_mb),
        ("young_mb", young_mb),
        // Node keeps three of these.
        ("semi_mb", young_mb / 3),
        ("heap_mb", memory_mb + young_mb),
        ("stack_kb", stack_kb),
    ];
    values
        .map(|(name, value)| (name, vec![value.to_string()]))
        .into()
}

fn data_files(plan: &Plan, built_files: &[String]) -> Vec<String> {
    let is_code = |name: &String| *name == plan.main || built_files.contains(name);
    let is_data = |name: &&String| {
        !is_code(name)
            && !CASE_ENDINGS
                .iter()
                .any(|ending| name.to_lowercase().ends_with(ending))
    };
    let is_included = |name: &&String| plan.project().is_some() && is_header(name);
    let candidates = plan
        .files
        .iter()
        .map(|file| &file.name)
        .filter(is_data)
        .filter(|name| !is_included(name));
    let candidates: Vec<&String> = candidates.take(MOST_DATA_FILES).collect();
    if candidates.is_empty() {
        return Vec::new();
    }
    let code = plan
        .files
        .iter()
        .filter(|file| is_code(&file.name) || is_included(&&file.name));
    let code = code.filter(|file| {
        file.path
            .metadata()
            .is_ok_and(|file| Bytes(file.len()) <= LARGEST_SEARCHED_FILE)
    });
    let code: Vec<u8> = code
        .flat_map(|file| fs::read(&file.path).unwrap_or_default())
        .collect();
    let is_named =
        |name: &&String| memchr::memmem::find(&code, base_name(name).as_bytes()).is_some();
    candidates.into_iter().filter(is_named).cloned().collect()
}
