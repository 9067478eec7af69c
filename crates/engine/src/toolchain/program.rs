//! A program that is ready to run.

use std::any::Any;
use std::ffi::OsString;
use std::path::Path;
use std::sync::{Arc, OnceLock};
use std::{env, io};

use anyhow::{Context, Result};
use model::Doubt;
use model::names::base_name;
use sandbox::{Bounds, Job, Scratch, WarmStart};

use super::files::{BUILD_FOLDER, OUTPUT, copy, write};
use super::host::{HostEnvironment, Toolchain};
use super::memo::Memo;
use super::outcome::BuildOutcome;
use super::plan::{Compilation, DataFile, Plan, PlanKind};
use super::planner::Unbuilt;
use crate::languages::stacks::CallsByAddress;
use crate::languages::{
    Code, CrashMessages, Definition, Fix, Placeholders, RunSummary, StartWith, memory_placeholders,
};

/// If it is set, each run starts a fresh interpreter.
const COLD_START_VARIABLE: &str = "AUTOGRADE_COLD_START";

pub struct Program {
    command: RunCommand,
    /// Holds its files. None for the grader's own executable.
    folder: Option<Scratch>,
    data_files: Vec<DataFile>,
    /// Of files that a tool looks at, those that are the student's work.
    pub(crate) work: Vec<String>,
    /// Whether its code may print what looks like an uncaught error.
    pub(crate) prints_errors: bool,
    warm_start: Option<WarmStart>,
    /// None where nothing was planned.
    pub(super) origin: Option<Box<Origin>>,
    /// Keeps the files that a fallback would be built from.
    _sources: Option<Box<dyn Any + Send + Sync>>,
    /// Its outputs so far, by the digest of all that the run was given, for checkers that need them.
    pub(crate) printed: Memo<blake3::Hash, Printed>,
    /// The calls at the addresses of its failures so far. Most programs fail alike on many cases.
    pub(crate) calls: Memo<blake3::Hash, Arc<CallsByAddress>>,
}

#[derive(Clone, Debug)]
pub struct Printed {
    pub text: String,
    pub has_succeeded: bool,
    /// If so, the end of its output may have been lost in a buffer.
    pub was_cut_off: bool,
}

enum RunCommand {
    Fixed(Vec<OsString>, HostEnvironment),
    /// The language's `run` command, whose placeholders for memory are filled in for each case.
    OfLanguage(Arc<Toolchain>, Placeholders),
}

/// Where a program came from, and what its failures have led to so far.
pub(super) struct Origin {
    pub plan: Plan,
    pub outcome: BuildOutcome,
    code: OnceLock<Vec<Code>>,
    pub next_fallbacks: Memo<RunSummary, NextFallback>,
    /// The same program with one more fix, or None if that does not build.
    pub fixed_programs: Memo<Fix, Option<Arc<Program>>>,
    /// The same program with the lines of its addresses, or None if that does not build.
    pub with_line_table: Memo<(), Option<Arc<Program>>>,
}

/// What follows a failed run.
#[derive(Clone)]
pub enum NextFallback {
    Try(Arc<Program>),
    /// No fallback is left. The doubt says why the failure may still not be the student's.
    Stop(Option<Doubt>),
}

impl Origin {
    fn new(plan: &Plan, outcome: &BuildOutcome) -> Self {
        Self {
            plan: plan.clone(),
            outcome: outcome.clone(),
            code: OnceLock::new(),
            next_fallbacks: Memo::default(),
            fixed_programs: Memo::default(),
            with_line_table: Memo::default(),
        }
    }

    /// The student's code as it was compiled. It is read on first use.
    pub fn code(&self) -> &[Code] {
        self.code
            .get_or_init(|| self.outcome.record.code(&self.plan))
    }
}

impl Program {
    fn new(command: RunCommand, folder: Option<Scratch>, data_files: Vec<DataFile>) -> Self {
        Self {
            command,
            folder,
            data_files,
            work: Vec::new(),
            prints_errors: false,
            warm_start: None,
            origin: None,
            _sources: None,
            printed: Memo::default(),
            calls: Memo::default(),
        }
    }

    /// The grader's own executable, with `arguments`.
    pub fn own(arguments: &[&str]) -> Result<Self> {
        let executable = env::current_exe().context("cannot find the grader's own executable")?;
        let mut argv = vec![executable.into_os_string()];
        argv.extend(arguments.iter().map(OsString::from));
        let command = RunCommand::Fixed(argv, HostEnvironment::default());
        Ok(Self::new(command, None, Vec::new()))
    }

    /// Files that a tool of the staff's looks at. Its command is the names of the sources, and all
    /// its files go to the working folder.
    pub(crate) fn of_files(unbuilt: &Unbuilt, folder: Scratch) -> io::Result<Self> {
        let mut data_files = Vec::new();
        for file in &unbuilt.files {
            copy(&file.path, &folder.join(&file.name))?;
            data_files.push(DataFile::in_place(&file.name));
        }
        for (name, text) in &unbuilt.generated {
            write(&folder.join(name), text)?;
            data_files.push(DataFile::in_place(name));
        }
        let sources = unbuilt.sources.iter().map(OsString::from).collect();
        let command = RunCommand::Fixed(sources, HostEnvironment::default());
        Ok(Self {
            work: unbuilt.work.clone(),
            ..Self::new(command, Some(folder), data_files)
        })
    }

    /// Adds to `folder`, which holds what the build made, the files that a run needs.
    pub(super) fn install(
        plan: &Plan,
        outcome: &BuildOutcome,
        folder: Scratch,
    ) -> io::Result<Self> {
        let command = match &plan.kind {
            PlanKind::Executable {
                interpreter,
                environment,
            } => {
                let mut argv: Vec<OsString> = interpreter.iter().map(OsString::from).collect();
                argv.push(path_in(&folder, &plan.main).into());
                RunCommand::Fixed(argv, environment.clone())
            }
            PlanKind::Source(compilation) => {
                let placeholders = run_placeholders(plan, compilation, outcome, &folder);
                RunCommand::OfLanguage(Arc::clone(&compilation.toolchain), placeholders)
            }
        };
        let data_files = plan.data_files(&outcome.report.files);
        let needs_all_files = plan
            .language()
            .is_none_or(|language| language.runs_source());
        plan.copy_files(&folder, &|file| {
            needs_all_files || data_files.iter().any(|data| data.name == file.name)
        })?;
        Ok(Self {
            prints_errors: prints_caught_errors(plan, outcome),
            warm_start: warm_start(plan),
            origin: Some(Box::new(Origin::new(plan, outcome))),
            ..Self::new(command, Some(folder), data_files)
        })
    }

    /// Keeps `sources` alive, for a program that outlives whoever has planned it from them.
    pub(crate) fn keeping(self, sources: impl Any + Send + Sync) -> Self {
        Self {
            _sources: Some(Box::new(sources)),
            ..self
        }
    }

    /// Whether it lacks those of a suite's tests that do not compile.
    pub(crate) fn is_partial(&self) -> bool {
        let Some(origin) = &self.origin else {
            return false;
        };
        origin
            .plan
            .suite
            .as_ref()
            .is_some_and(|suite| suite.is_partial)
    }

    /// The student's files that it has in its working folder.
    pub(crate) fn file_names(&self) -> impl Iterator<Item = &str> {
        self.data_files.iter().map(|file| file.place.as_str())
    }

    /// The outcome of the build that made it.
    pub(crate) fn outcome(&self) -> Option<&BuildOutcome> {
        Some(&self.origin.as_ref()?.outcome)
    }

    pub(crate) fn plan(&self) -> Option<&Plan> {
        Some(&self.origin.as_ref()?.plan)
    }

    /// The student's code as it was compiled.
    pub(crate) fn code(&self) -> &[Code] {
        self.origin.as_ref().map_or(&[], |origin| origin.code())
    }

    /// None for a binary or a script.
    pub(crate) fn definition(&self) -> Option<&'static Definition> {
        Some(self.toolchain()?.language.definition)
    }

    /// None for a binary, a script or an added language, whose runtime is not known.
    pub(crate) fn crash_messages(&self) -> Option<&'static CrashMessages> {
        let language = &self.toolchain()?.language;
        language
            .is_built_in()
            .then_some(&language.definition.runtime.crash_messages)
    }

    /// Whether it came from [`Self::of_files`], with no source among them.
    pub(crate) fn lacks_sources(&self) -> bool {
        matches!(&self.command, RunCommand::Fixed(argv, _) if argv.is_empty())
    }

    /// Where a build has put its executable, whatever command starts that.
    pub(crate) fn executable(&self) -> String {
        path_in(self.folder.as_deref().unwrap_or(Path::new("")), OUTPUT)
    }

    /// Whether it came from [`Self::own`].
    pub(super) fn is_own(&self) -> bool {
        self.folder.is_none()
    }

    pub(super) fn toolchain(&self) -> Option<&Toolchain> {
        match &self.command {
            RunCommand::OfLanguage(toolchain, _) => Some(toolchain),
            RunCommand::Fixed(..) => None,
        }
    }

    /// A job that runs it in `folder`. A runtime is told to keep within `bounds.stack`, which is the
    /// memory limit as the case states it.
    pub(crate) fn job(&self, folder: &Path, bounds: Bounds) -> Job {
        let mut job = match &self.command {
            RunCommand::Fixed(argv, environment) => {
                let mut job = Job::new(argv.clone(), folder, bounds);
                environment.add_to(&mut job);
                job
            }
            RunCommand::OfLanguage(toolchain, placeholders) => {
                let mut placeholders = placeholders.clone();
                placeholders.extend(memory_placeholders(bounds.stack));
                toolchain.job(&toolchain.language.run, &placeholders, folder, bounds)
            }
        };
        if let Some(own_folder) = self.folder.as_deref() {
            job.read.push(own_folder.to_owned());
            job.program_folder = Some(own_folder.to_owned());
            job.warm_start.clone_from(&self.warm_start);
        } else if let Some(executable) = job.argv.first() {
            job.read.push(executable.into());
        }
        job
    }

    /// Copies its data files into a working folder, and returns their sizes. `reserved` are the
    /// names of the case's own files.
    pub(crate) fn place_data_files(
        &self,
        folder: &Path,
        reserved: &[&str],
    ) -> io::Result<Vec<u64>> {
        let mut sizes = Vec::new();
        let Some(own_folder) = &self.folder else {
            return Ok(sizes);
        };
        let is_reserved = |name: &str| {
            reserved
                .iter()
                .any(|taken| taken.eq_ignore_ascii_case(name))
        };
        for DataFile { place, name } in &self.data_files {
            // An old copy of the case's file must not take its place, under any spelling.
            let top = place.split('/').next().unwrap_or(place);
            if is_reserved(top) || (place != name && is_reserved(base_name(name))) {
                continue;
            }
            sizes.push(copy(&own_folder.join(name), &folder.join(place))?);
        }
        Ok(sizes)
    }
}

fn path_in(folder: &Path, name: &str) -> String {
    folder.join(name).to_string_lossy().into_owned()
}

/// What the placeholders of the `run` command stand for, when the program lies in `folder`.
fn run_placeholders(
    plan: &Plan,
    compilation: &Compilation,
    outcome: &BuildOutcome,
    folder: &Path,
) -> Placeholders {
    let mut main = compilation.arrangement.start_script.unwrap_or(&plan.main);
    let mut class = plan.class();
    let mut encoding = "UTF-8";
    for fix in &outcome.record.fixes {
        match &fix.start {
            Some(StartWith::Script(script)) => main = script,
            Some(StartWith::Class(other)) => class = other,
            Some(StartWith::Encoding(other)) => encoding = other,
            None => {}
        }
    }
    let sources = outcome
        .report
        .files
        .iter()
        .map(|name| path_in(folder, name));
    vec![
        ("main", vec![path_in(folder, main)]),
        ("encoding", vec![encoding.to_owned()]),
        ("sources", sources.collect()),
        ("class", vec![class.to_owned()]),
        ("output", vec![path_in(folder, OUTPUT)]),
        ("build", vec![path_in(folder, BUILD_FOLDER)]),
    ]
}

fn warm_start(plan: &Plan) -> Option<WarmStart> {
    let compilation = plan.compilation()?;
    let make = compilation.language().definition.runtime.warm_start?;
    if env::var_os(COLD_START_VARIABLE).is_some() {
        return None;
    }
    Some(make(&compilation.arrangement.preloads))
}

/// Whether the student's code may catch an error, print it as the runtime would, and go on.
fn prints_caught_errors(plan: &Plan, outcome: &BuildOutcome) -> bool {
    let Some(language) = plan.language() else {
        return false;
    };
    let signs = language.definition.runtime.crash_messages.printed_by;
    let has_sign = |code: &Code| signs.iter().any(|tokens| code.has_tokens(tokens));
    !signs.is_empty() && plan.code(&outcome.record.files, &[]).iter().any(has_sign)
}
