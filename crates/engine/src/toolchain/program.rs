//! A program that is ready to run.

use std::any::Any;
use std::ffi::OsString;
use std::path::Path;
use std::sync::Arc;
use std::{env, io};

use anyhow::{Context, Result};
use model::names::base_name;
use sandbox::{Bounds, Job, Scratch};

use super::data::data_files;
use super::fallback::Origin;
use super::files::{BUILD_FOLDER, OUTPUT, copy};
use super::locate::Toolchain;
use super::memo::Memo;
use super::outcome::BuildOutcome;
use super::plan::{Kind, Plan};
use super::surroundings::HostEnvironment;
use super::unbuilt::Unbuilt;
use crate::languages::{Code, CrashMessages, Placeholders, Start, memory_values};

pub struct Program {
    command: Command,
    /// Holds its files.
    folder: Option<Scratch>,
    /// The student's files that the source names, each after its place in the working folder.
    data_files: Vec<(String, String)>,
    /// Whether its code may print what looks like an uncaught error.
    pub prints_errors: bool,
    /// None where nothing was planned.
    pub(super) origin: Option<Box<Origin>>,
    /// Keeps the files that a fallback would be built from.
    _sources: Option<Box<dyn Any + Send + Sync>>,
    /// Its outputs so far, by all that the run was given, where a checker needs them again.
    pub printed: Memo<blake3::Hash, Printed>,
}

#[derive(Clone, Debug)]
pub struct Printed {
    pub text: String,
    pub has_succeeded: bool,
    /// Then the end may have been lost in a buffer.
    pub was_cut_off: bool,
}

enum Command {
    Plain(Vec<OsString>, HostEnvironment),
    Toolchain(Arc<Toolchain>, Placeholders),
}

impl Program {
    /// This very executable, with `arguments`.
    pub fn own(arguments: &[&str]) -> Result<Self> {
        let executable = env::current_exe().context("cannot find the grader's own executable")?;
        let argv = [executable.into()]
            .into_iter()
            .chain(arguments.iter().map(Into::into));
        Ok(Self {
            command: Command::Plain(argv.collect(), HostEnvironment::default()),
            folder: None,
            data_files: Vec::new(),
            prints_errors: false,
            origin: None,
            _sources: None,
            printed: Memo::default(),
        })
    }

    /// Its command is the names of the sources, and all its files go to the working folder.
    pub fn of_files(unbuilt: &Unbuilt, folder: Scratch) -> io::Result<Self> {
        for file in &unbuilt.files {
            copy(&file.path, &folder.join(&file.name))?;
        }
        let names = unbuilt
            .files
            .iter()
            .map(|it| (it.name.clone(), it.name.clone()));
        let sources = unbuilt.sources.iter().map(Into::into).collect();
        Ok(Self {
            command: Command::Plain(sources, HostEnvironment::default()),
            folder: Some(folder),
            data_files: names.collect(),
            prints_errors: false,
            origin: None,
            _sources: None,
            printed: Memo::default(),
        })
    }

    /// Completes `folder`, which holds whatever the build made.
    pub(super) fn install(
        plan: &Plan,
        outcome: &BuildOutcome,
        folder: Scratch,
    ) -> io::Result<Self> {
        let (built_files, fixes) = (&outcome.report.files, &outcome.record.fixes);
        let path = |name: &str| folder.join(name).to_string_lossy().into_owned();
        let command = match &plan.kind {
            Kind::Executable(interpreter, surroundings) => {
                let words = interpreter.iter().cloned().chain([path(&plan.main)]);
                Command::Plain(words.map(Into::into).collect(), surroundings.clone())
            }
            Kind::Source(compilation) => {
                let sources = built_files.iter().map(|name| path(name)).collect();
                let mut main = compilation.arranged.starter.unwrap_or(&plan.main);
                let (mut class, mut encoding) = (plan.class(), "UTF-8");
                for start in fixes.iter().filter_map(|fix| fix.start.as_ref()) {
                    match start {
                        Start::Script(script) => main = script,
                        Start::Class(other) => class.clone_from(other),
                        Start::Encoding(other) => encoding = other,
                    }
                }
                let values = vec![
                    ("main", vec![path(main)]),
                    ("encoding", vec![encoding.to_owned()]),
                    ("sources", sources),
                    ("class", vec![class]),
                    ("output", vec![path(OUTPUT)]),
                    ("build", vec![path(BUILD_FOLDER)]),
                ];
                Command::Toolchain(Arc::clone(&compilation.toolchain), values)
            }
        };
        let data_files = data_files(plan, built_files);
        let imitations = plan.language().map_or(&[][..], |it| {
            it.definition.runtime.crash_messages.imitations
        });
        let imitates = |code: &Code| imitations.iter().any(|tokens| code.has_tokens(tokens));
        let needs_all = plan.language().is_none_or(|it| it.runs_source());
        plan.copy_files(&folder, &|file| {
            needs_all || data_files.iter().any(|it| it.1 == file.name)
        })?;
        Ok(Self {
            printed: Memo::default(),
            command,
            folder: Some(folder),
            data_files,
            prints_errors: !imitations.is_empty()
                && plan.code(&outcome.record.files, &[]).iter().any(imitates),
            origin: Some(Box::new(Origin::new(plan, outcome))),
            _sources: None,
        })
    }

    /// For a program that outlives whoever has planned it from `sources`.
    pub fn keeping(self, sources: impl Any + Send + Sync) -> Self {
        Self {
            _sources: Some(Box::new(sources)),
            ..self
        }
    }

    /// Whether it lacks those of a suite's tests that do not compile.
    pub fn is_partial(&self) -> bool {
        let suite = (self.origin.as_ref()).and_then(|origin| origin.plan.suite.as_ref());
        suite.is_some_and(|suite| suite.is_partial)
    }

    /// The student's files that it has in its working folder.
    pub fn file_names(&self) -> impl Iterator<Item = &str> {
        self.data_files.iter().map(|(place, _)| place.as_str())
    }

    /// Of the build that made it.
    pub fn outcome(&self) -> Option<&BuildOutcome> {
        Some(&self.origin.as_ref()?.outcome)
    }

    /// None for a binary or script, which does not say what it runs on.
    pub fn crash_messages(&self) -> Option<&'static CrashMessages> {
        let definition = self.toolchain()?.language.definition;
        (!definition.name.is_empty()).then_some(&definition.runtime.crash_messages)
    }

    /// None for a binary, a script or files that are not built.
    pub fn language_name(&self) -> Option<&str> {
        Some(&self.toolchain()?.language.name)
    }

    /// Whether it is files among which there is no source.
    pub fn lacks_sources(&self) -> bool {
        matches!(&self.command, Command::Plain(words, _) if words.is_empty())
    }

    /// Where a build has put its executable, whatever command starts that.
    pub fn executable(&self) -> String {
        let folder = self.folder.as_deref().unwrap_or(Path::new(""));
        folder.join(OUTPUT).to_string_lossy().into_owned()
    }

    pub(super) fn is_own(&self) -> bool {
        self.folder.is_none()
    }

    pub(super) fn toolchain(&self) -> Option<&Arc<Toolchain>> {
        match &self.command {
            Command::Toolchain(toolchain, _) => Some(toolchain),
            Command::Plain(..) => None,
        }
    }

    /// A runtime is told to keep within `bounds.stack`, which is the memory limit as stated.
    pub fn job(&self, folder: &Path, bounds: Bounds) -> Job {
        let mut job = match &self.command {
            Command::Plain(argv, surroundings) => {
                let mut job = Job::new(argv.clone(), folder, bounds);
                surroundings.add_to(&mut job);
                job
            }
            Command::Toolchain(toolchain, values) => {
                let values = [values.clone(), memory_values(bounds.stack)].concat();
                toolchain.job(&toolchain.language.run, &values, folder, bounds)
            }
        };
        let own = (self.folder.as_deref()).or(job.argv.first().map(AsRef::as_ref));
        job.read.extend(own.map(Path::to_owned));
        job.program_folder = self.folder.as_deref().map(Path::to_owned);
        job
    }

    /// Copies the program's data files into a working folder. Returns their sizes.
    pub fn place_data_files(&self, folder: &Path, reserved: &[&str]) -> io::Result<Vec<u64>> {
        let Some(own) = &self.folder else {
            return Ok(Vec::new());
        };
        // Under any spelling, an old copy of the case's own file must not stand in for it.
        let is_reserved = |(place, name): &&(String, String)| {
            let top = place.split('/').next().unwrap_or(place);
            let is_the_cases = |it: &str| reserved.iter().any(|own| own.eq_ignore_ascii_case(it));
            is_the_cases(top) || place != name && is_the_cases(base_name(name))
        };
        let names = self.data_files.iter().filter(|it| !is_reserved(it));
        names
            .map(|(place, name)| copy(&own.join(name), &folder.join(place)))
            .collect()
    }
}
