//! Runs a plan's build in the sandbox, on a copy, or takes it from the cache.

use std::io;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail};
use serde::{Deserialize, Serialize};
use walkdir::WalkDir;

use super::cache::{Cache, cache_folder};
use super::language::{Language, Layout, expand};
use super::locate::Toolchain;
use super::memo::Memo;
use super::plan::{Plan, Project, create};
use super::precompiled::Headers;
use super::program::{Program, memory_values};
use super::recipes::{Recipe, as_argument};
use super::{compiler_errors, executable, make};
use crate::assignment::Assignment;
use crate::model::{BuildReport, Bytes, Excerpt};
use crate::sandbox::{
    Bounds, Ending, Job, Launcher, Sandbox, Stop, no_input, open_left_file, remove_tree,
};
use crate::text::{printable, shell_line};

pub(super) const BUILD_FOLDER: &str = ".build";
pub(super) const OUTPUT: &str = ".build/program";
const DEFAULT_BUILD_TIME: Duration = Duration::from_secs(60);
const BUILD_MEMORY: Bytes = Bytes::mib(2048);

/// What a build means for its submission.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct BuildOutcome {
    pub report: BuildReport,
    pub notes: Vec<String>,
    /// Why a person must look at a failed build.
    pub review: Option<String>,
    /// False where a limit stopped the compiler, which another day it might not.
    pub repeatable: bool,
}

pub struct Built {
    pub outcome: BuildOutcome,
    /// None if the build failed.
    pub program: Option<Program>,
}

pub struct Builder<'a> {
    pub(super) sandbox: &'a Sandbox,
    languages: Vec<Language>,
    pub(super) bounds: Bounds,
    pub(super) cache: Cache,
    /// Changes with the grader and its protection.
    context: blake3::Hash,
    toolchains: Memo<String, Arc<Toolchain>>,
    pub(super) baselines: Memo<(String, Bytes), Bytes>,
    pub(super) headers: Headers,
}

/// One run of a compiler.
pub(super) struct Attempt {
    pub output: Vec<u8>,
    pub succeeded: bool,
    pub stopped: Option<String>,
}

impl<'a> Builder<'a> {
    /// `many` says that a class is to be built, so that preparing for it pays at once.
    pub fn new(sandbox: &'a Sandbox, assignment: &Assignment, many: bool) -> Result<Self> {
        let time = assignment.build_time_limit.unwrap_or(DEFAULT_BUILD_TIME);
        let bounds = Bounds::new(
            time,
            assignment.build_memory_limit.unwrap_or(BUILD_MEMORY),
            Bytes::mib(8),
        );
        let grader = std::fs::metadata("/proc/self/exe")
            .and_then(|file| Ok((file.len(), file.modified()?)))?;
        let context = (
            env!("CARGO_PKG_VERSION"),
            grader,
            sandbox.protection(),
            time,
            bounds.memory,
        );
        Ok(Self {
            sandbox,
            languages: Language::all(&assignment.languages)?,
            bounds: Bounds {
                stack: Bytes::mib(64),
                disk: Bytes::mib(512),
                files: 20_000,
                ..bounds
            },
            cache: Cache::new(cache_folder()),
            context: blake3::hash(format!("{context:?}").as_bytes()),
            toolchains: Memo::default(),
            baselines: Memo::default(),
            headers: Headers::new(many),
        })
    }

    pub fn languages(&self) -> &[Language] {
        &self.languages
    }

    pub fn toolchain(&self, language: &Language) -> Result<Arc<Toolchain>> {
        self.toolchains.get(language.name.clone(), || {
            Toolchain::locate(language).map(Arc::new)
        })
    }

    /// A key for `parts` that also changes with the grader's version and protection.
    pub fn key(&self, parts: &[&[u8]]) -> blake3::Hash {
        let mut hasher = blake3::Hasher::new_keyed(self.context.as_bytes());
        for part in parts {
            hasher.update(&part.len().to_le_bytes()).update(part);
        }
        hasher.finalize()
    }

    pub fn build(&self, plan: &Plan, launcher: &mut Launcher) -> Result<Built> {
        let built = self.build_unchecked(plan, launcher)?;
        if let Some(project) = plan.project().filter(|_| built.program.is_none()) {
            // A toolchain that builds nothing is not the student's fault.
            self.self_test(&project.toolchain, launcher)?;
        }
        Ok(built)
    }

    pub(super) fn build_unchecked(&self, plan: &Plan, launcher: &mut Launcher) -> Result<Built> {
        let folder = self.sandbox.new_folder()?;
        let outcome = match plan.project() {
            None => BuildOutcome {
                report: BuildReport {
                    language: "executable".to_owned(),
                    files: vec![plan.main.clone()],
                    ..BuildReport::default()
                },
                repeatable: true,
                ..BuildOutcome::default()
            },
            Some(project) => {
                let key = self.key(&[b"build", plan.digest.as_bytes()]);
                match self.cache.get(&key, Some(&folder)) {
                    Some((outcome, _)) => outcome,
                    None => {
                        let (outcome, made) = self.compile(plan, project, &folder, launcher)?;
                        // A failure counts only while the toolchain is known to work.
                        if outcome.report.errors.is_none() {
                            self.cache.put(&key, &outcome, &folder, &made);
                        }
                        outcome
                    }
                }
            }
        };
        if outcome.report.errors.is_some() {
            remove_tree(&folder)?;
            return Ok(Built {
                outcome,
                program: None,
            });
        }
        let program = Program::install(plan, &outcome.report.files, folder)
            .context("cannot copy the program")?;
        Ok(Built {
            outcome,
            program: Some(program),
        })
    }

    /// Tries each way to build. Returns the outcome, and the files that it put in `into`.
    fn compile(
        &self,
        plan: &Plan,
        project: &Project,
        into: &Path,
        launcher: &mut Launcher,
    ) -> Result<(BuildOutcome, Vec<String>)> {
        let language = &project.toolchain.language;
        let mut outcome = BuildOutcome {
            notes: plan.notes.clone(),
            repeatable: true,
            ..BuildOutcome::default()
        };
        outcome.report.language.clone_from(&language.name);
        let mut failures: Vec<(BuildReport, Attempt)> = Vec::new();
        if let Some(makefile) = &project.makefile {
            let sources = plan
                .files
                .iter()
                .map(|file| file.name.clone())
                .filter(|name| {
                    self.languages
                        .iter()
                        .any(|it| it.traits.layout == Layout::C && it.owns(name))
                });
            outcome.report.files = sources.collect();
            outcome.report.command = Some(shell_line(&make::command(makefile)));
            let attempt = self.make(plan, project, makefile, into, launcher)?;
            if attempt.succeeded {
                outcome.notes.clear();
                return Ok((outcome, vec![OUTPUT.to_owned()]));
            }
            // A Makefile written for another machine is no reason for a zero. One that pries is.
            let is_final = attempt.stopped.is_some()
                || memchr::memmem::find(&attempt.output, b"Permission denied").is_some();
            failures.push((outcome.report.clone(), attempt));
            if is_final {
                return Ok((failed(plan, project, outcome, failures), Vec::new()));
            }
            outcome.notes.push(format!(
                "{makefile} did not make one program, so the sources were compiled without it"
            ));
        }
        for recipe in &project.recipes {
            let values = build_values(plan, project, recipe);
            outcome.report.files.clone_from(&recipe.files);
            outcome.report.command =
                (!language.build.is_empty()).then(|| shell_line(&expand(&language.build, &values)));
            if language.build.is_empty() {
                return Ok((outcome, Vec::new()));
            }
            let (attempt, made) = self.in_copy(plan, |folder| {
                let mut job = project
                    .toolchain
                    .job(&language.build, &values, folder, self.bounds);
                // Go ignores a `go.mod` that lies in the temporary folder itself.
                job.env
                    .push(("TMPDIR".to_owned(), folder.join(BUILD_FOLDER).into()));
                let quick = self.quicken(&job, plan, project, recipe, launcher);
                let mut attempt = self.attempt(quick.as_ref().unwrap_or(&job), launcher)?;
                if quick.is_some() && !attempt.succeeded && attempt.stopped.is_none() {
                    attempt = self.attempt(&job, launcher)?;
                }
                let made = if attempt.succeeded {
                    keep_built(folder, into)?
                } else {
                    Vec::new()
                };
                Ok((attempt, made))
            })?;
            if attempt.succeeded {
                outcome.notes.extend(recipe.note.clone());
                return Ok((outcome, made));
            }
            let is_final = attempt.stopped.is_some();
            failures.push((outcome.report.clone(), attempt));
            if is_final {
                break;
            }
        }
        Ok((failed(plan, project, outcome, failures), Vec::new()))
    }

    fn make(
        &self,
        plan: &Plan,
        project: &Project,
        makefile: &str,
        into: &Path,
        launcher: &mut Launcher,
    ) -> Result<Attempt> {
        let make = which::which("make").map_err(|_| {
            anyhow!(
                "`make` is not on the PATH. Install it, for example with `sudo apt install make`"
            )
        })?;
        self.in_copy(plan, |folder| {
            make::restore_output_folders(folder, makefile)?;
            let mut job = project
                .toolchain
                .job(&make::command(makefile), &[], folder, self.bounds);
            job.argv[0] = make.clone().into();
            job.read.push(make.clone());
            let mut attempt = self.attempt(&job, launcher)?;
            let program = make::built_program(folder).filter(|_| attempt.succeeded);
            match program.and_then(|name| open_left_file(folder, &name)) {
                Some(mut program) => {
                    io::copy(&mut program, &mut create(&into.join(OUTPUT))?).map(drop)?
                }
                None => attempt.succeeded = false,
            }
            Ok(attempt)
        })
    }

    fn in_copy<T>(&self, plan: &Plan, work: impl FnOnce(&Path) -> Result<T>) -> Result<T> {
        let folder = self.sandbox.new_folder()?;
        // Old products would pass for new ones.
        let is_product = |name: &str| {
            name.starts_with(BUILD_FOLDER) || name.ends_with(".o") || name.ends_with(".class")
        };
        plan.copy_files(&folder, &|file| {
            file.supplied || !(is_product(&file.name) || executable::is_binary(&file.path))
        })
        .and_then(|()| std::fs::create_dir_all(folder.join(BUILD_FOLDER)))
        .context("cannot copy the sources")?;
        let result = work(&folder);
        let _ = remove_tree(&folder);
        result
    }

    pub(super) fn attempt(&self, job: &Job, launcher: &mut Launcher) -> Result<Attempt> {
        let mut stdout = Vec::new();
        let run = launcher.run(job, no_input()?, &mut stdout)?;
        let mut output = run.stderr.head;
        if run.stderr.size.0 > output.len() as u64 {
            output.extend(run.stderr.tail);
        } else if output.is_empty() {
            output = stdout;
        }
        let folder = format!("{}/", job.folder.display());
        let text = String::from_utf8_lossy(&output).into_owned();
        if text.contains(&folder) {
            output = text.replace(&folder, "").into_bytes();
        }
        let compiler = printable(job.argv[0].as_encoded_bytes());
        let fault = compiler_errors::machine_fault(&text)
            .filter(|_| !run.facts.succeeded() && run.facts.stop.is_none());
        match (fault, run.facts.ending, run.facts.stop) {
            (Some(line), ..) => bail!(
                "{compiler} failed through no fault of the source: {}",
                printable(line)
            ),
            (_, Ending::NotStarted(_), _)
            | (_, _, Some(Stop::Starved | Stop::Cancelled))
            | (_, Ending::Signalled(libc::SIGKILL), None) => {
                bail!("{compiler} {}", run.facts.describe(&job.bounds))
            }
            _ => {}
        }
        let stopped = run
            .facts
            .stop
            .map(|_| format!("the build {}", run.facts.describe(&job.bounds)));
        Ok(Attempt {
            output,
            succeeded: run.facts.succeeded(),
            stopped,
        })
    }
}

fn build_values(
    plan: &Plan,
    project: &Project,
    recipe: &Recipe,
) -> Vec<(&'static str, Vec<String>)> {
    let mut values = vec![
        ("flags", project.toolchain.language.flags.clone()),
        ("sources", recipe.arguments.clone()),
        ("main", vec![as_argument(&plan.main)]),
        ("class", vec![project.class.clone()]),
        ("output", vec![OUTPUT.to_owned()]),
        ("build", vec![BUILD_FOLDER.to_owned()]),
    ];
    values.extend(memory_values(BUILD_MEMORY));
    values
}

/// Copies the plain files of the build folder, and returns their names.
fn keep_built(folder: &Path, into: &Path) -> io::Result<Vec<String>> {
    let mut made = Vec::new();
    for entry in WalkDir::new(folder.join(BUILD_FOLDER))
        .into_iter()
        .flatten()
    {
        let name = entry
            .path()
            .strip_prefix(folder)
            .ok()
            .and_then(Path::to_str)
            .unwrap_or_default();
        if let Some(mut file) = open_left_file(folder, name) {
            io::copy(&mut file, &mut create(&into.join(name))?)?;
            made.push(name.to_owned());
        }
    }
    Ok(made)
}

/// The outcome once every way has failed.
fn failed(
    plan: &Plan,
    project: &Project,
    mut outcome: BuildOutcome,
    mut failures: Vec<(BuildReport, Attempt)>,
) -> BuildOutcome {
    let text = |attempt: &Attempt| String::from_utf8_lossy(&attempt.output).into_owned();
    let is_link_failure = |attempt: &Attempt| compiler_errors::is_link_failure(&text(attempt));
    let files: Vec<&str> = plan.files.iter().map(|file| file.name.as_str()).collect();
    // A narrower attempt leaves out leftovers' errors, but fails to link if it leaves out too much.
    let shown = failures
        .iter()
        .rposition(|(_, attempt)| !is_link_failure(attempt))
        .unwrap_or(0);
    let (report, attempt) = failures.swap_remove(shown);
    let output = text(&attempt);
    let errors = compiler_errors::first_errors(&attempt.output);
    outcome.repeatable = attempt.stopped.is_none();
    outcome.notes.clone_from(&plan.notes);
    outcome.review = match project.toolchain.language.traits.layout {
        _ if project.recipes.is_empty() || is_link_failure(&attempt) && project.doubt.is_some() => {
            project.doubt.clone()
        }
        _ if compiler_errors::defines_twice(&output)
            && failures
                .iter()
                .any(|(other, _)| other.files != report.files) =>
        {
            Some(
                "two files define the same thing, and it is not clear which belongs to the program"
                    .to_owned(),
            )
        }
        Layout::C => compiler_errors::doubt_about_c(&output),
        _ => None,
    };
    outcome.report = BuildReport {
        diagnostics: compiler_errors::diagnostics(&output, &files),
        errors: Some(match attempt.stopped {
            Some(reason) => Excerpt {
                text: format!("{reason}\n{}", errors.text),
                ..errors
            },
            None => errors,
        }),
        ..report
    };
    outcome
}
