//! Runs a build's commands in the sandbox, on a copy of the files.

use std::io;
use std::path::Path;

use anyhow::{Context, Result, bail};
use walkdir::WalkDir;

use super::build::{BUILD_FOLDER, BuildOutcome, Builder, OUTPUT};
use super::language::{Layout, expand};
use super::names::as_argument;
use super::plan::{Plan, Project, Recipe, create};
use super::program::memory_values;
use super::{compiler_errors, executable, make};
use crate::model::{BuildReport, Bytes, Excerpt};
use crate::sandbox::{Ending, Job, Launcher, Stop, no_input, open_left_file, remove_tree};
use crate::text::{printable, shell_line};

/// One run of a compiler.
pub(super) struct Attempt {
    pub output: Vec<u8>,
    pub succeeded: bool,
    pub stopped: Option<String>,
}

impl Builder<'_> {
    /// Tries each way to build. Returns the outcome, and the files that it put in `into`.
    pub(super) fn compile(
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
                    self.languages()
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
            let is_final = attempt.stopped.is_some() || make::was_denied_reading(&attempt.output);
            failures.push((outcome.report.clone(), attempt));
            if is_final {
                return Ok((failed(plan, project, outcome, failures), Vec::new()));
            }
            outcome.notes.push(format!(
                "{makefile} did not make one program, so the sources were compiled without it"
            ));
        }
        for recipe in &project.recipes {
            let values = build_values(plan, project, recipe, self.bounds.memory);
            outcome.report.files.clone_from(&recipe.files);
            outcome.report.command =
                (!language.build.is_empty()).then(|| shell_line(&expand(&language.build, &values)));
            if language.build.is_empty() {
                return Ok((outcome, Vec::new()));
            }
            let (attempt, made) = self.in_copy(plan, |folder| {
                self.warm_up(&project.toolchain, folder, launcher);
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

    pub(super) fn in_copy<T>(
        &self,
        plan: &Plan,
        work: impl FnOnce(&Path) -> Result<T>,
    ) -> Result<T> {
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
    memory: Bytes,
) -> Vec<(&'static str, Vec<String>)> {
    let mut values = vec![
        ("flags", project.toolchain.language.flags.clone()),
        ("sources", recipe.arguments.clone()),
        ("main", vec![as_argument(&plan.main)]),
        ("class", vec![project.class.clone()]),
        ("output", vec![OUTPUT.to_owned()]),
        ("build", vec![BUILD_FOLDER.to_owned()]),
    ];
    values.extend(memory_values(memory));
    values
}

/// The plain files below `inner`, named from `folder`.
pub(super) fn files_below(folder: &Path, inner: &str) -> Vec<String> {
    let files = WalkDir::new(folder.join(inner))
        .into_iter()
        .flatten()
        .filter(|entry| entry.file_type().is_file());
    files
        .filter_map(|file| Some(file.path().strip_prefix(folder).ok()?.to_str()?.to_owned()))
        .collect()
}

/// Copies the files of the build folder, and returns their names.
fn keep_built(folder: &Path, into: &Path) -> io::Result<Vec<String>> {
    let mut made = Vec::new();
    for name in files_below(folder, BUILD_FOLDER) {
        if let Some(mut file) = open_left_file(folder, &name) {
            io::copy(&mut file, &mut create(&into.join(&name))?)?;
            made.push(name);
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
    outcome.notes.clone_from(&plan.notes);
    outcome.review = match project.toolchain.language.traits.layout {
        _ if project.recipes.is_empty() || is_link_failure(&attempt) && project.doubt.is_some() => {
            project.doubt.clone()
        }
        _ if compiler_errors::defines_twice(&output) && report.files.len() > 1 => Some(
            "two files define the same thing, and it is not clear which belongs to the program"
                .to_owned(),
        ),
        Layout::C => compiler_errors::doubt_about_c(&output),
        Layout::Java => compiler_errors::doubt_about_java(&output),
        _ => None,
    };
    outcome.repeatable = attempt.stopped.is_none() && outcome.review.is_none();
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
