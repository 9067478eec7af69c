//! Gets a plan's program: from the cache, or by running its commands on a copy of the files.

use std::path::Path;
use std::{fs, io};

use anyhow::{Context, Result};

use super::executable::is_binary;
use super::files::{BUILD_FOLDER, OUTPUT, create, files_below};
use super::make;
use super::outcome::{BuildOutcome, NO_LANGUAGE};
use super::plan::{Compilation, Plan};
use super::prebuilt::Prebuilder;
use super::program::Program;
use super::workshop::{Compiled, Workshop, run_compiler};
use crate::languages::names::as_argument;
use crate::languages::{self, Recipe, SourceFile, Values, expand, memory_values};
use crate::model::BuildReport;
use crate::sandbox::{Launcher, Scratch, open_left_file};
use crate::text::shell_line;

pub struct Builder<'a> {
    pub workshop: Workshop<'a>,
    pub prebuilder: Prebuilder,
    pub builds: Builds,
}

/// What a job expects of its builds.
#[derive(Clone, Copy, Default)]
pub struct Builds {
    /// About how many there will be.
    pub count: usize,
    /// Whether to build even what the cache holds.
    pub are_fresh: bool,
}

pub struct Built {
    pub outcome: BuildOutcome,
    /// None if the build failed.
    pub program: Option<Program>,
}

impl Builder<'_> {
    pub fn build(&self, plan: &Plan, launcher: &mut Launcher) -> Result<Built> {
        let (cache, folder) = (&self.workshop.cache, self.workshop.sandbox.new_folder()?);
        let key = self.workshop.key(("build", plan));
        let cached = || cache.get(&key, Some(&folder));
        let outcome = match plan.compilation() {
            None => BuildOutcome::built(
                report(NO_LANGUAGE, vec![plan.main.clone()], &[]),
                Vec::new(),
            ),
            Some(_)
                if !self.builds.are_fresh
                    && let Some((outcome, _)) = cached() =>
            {
                outcome
            }
            Some(compilation) => {
                let outcome = self.compile(plan, compilation, &folder, launcher)?;
                // A failure counts only while the toolchain is known to work.
                if !outcome.has_failed() {
                    cache.put(&key, &outcome, &folder, &files_below(&folder, BUILD_FOLDER));
                }
                outcome
            }
        };
        let program =
            (!outcome.has_failed()).then(|| Program::install(plan, &outcome.report.files, folder));
        let program = program.transpose().context("cannot copy the program")?;
        Ok(Built { outcome, program })
    }

    /// Tries each way to build, and puts the products below `into`.
    fn compile(
        &self,
        plan: &Plan,
        compilation: &Compilation,
        into: &Path,
        launcher: &mut Launcher,
    ) -> Result<BuildOutcome> {
        let Compilation {
            toolchain,
            makefile,
            arranged,
        } = compilation;
        let language = &toolchain.language;
        let (mut notes, mut failures) = (arranged.notes.clone(), Vec::new());
        if let Some(makefile) = makefile {
            let mut sources = plan.file_names();
            sources.retain(|name| {
                language.owns(name)
                    || languages::of_source(name).is_some_and(|it| it.takes_makefile)
            });
            let sources = sources.into_iter().map(str::to_owned).collect();
            let report = report(&language.name, sources, &make::command(makefile));
            let place = (&*self.copy_of(plan)?, self.workshop.bounds);
            let compiled = make::make(makefile, toolchain, place, into, launcher)?;
            if compiled.succeeded {
                return Ok(BuildOutcome::built(report, Vec::new()));
            }
            // A Makefile written for another machine is no reason for a zero. One that pries is.
            let is_final = compiled.stopped.is_some() || make::was_denied_reading(&compiled.output);
            failures.push((report, compiled));
            if is_final {
                return Ok(BuildOutcome::failed(plan, compilation, failures));
            }
            notes.push(format!(
                "{makefile} did not make one program, so the sources were compiled without it"
            ));
        }
        for recipe in &arranged.recipes {
            let command = expand(&language.build, &self.values(plan, recipe));
            let report = report(&language.name, recipe.files.clone(), &command);
            let compiled = (!command.is_empty())
                .then(|| self.follow(recipe, plan, compilation, into, launcher));
            let Some(compiled) = compiled.transpose()?.filter(|it| !it.succeeded) else {
                notes.extend(recipe.note.clone());
                return Ok(BuildOutcome::built(report, notes));
            };
            let is_final = compiled.stopped.is_some();
            failures.push((report, compiled));
            if is_final {
                break;
            }
        }
        Ok(BuildOutcome::failed(plan, compilation, failures))
    }

    fn follow(
        &self,
        recipe: &Recipe,
        plan: &Plan,
        compilation: &Compilation,
        into: &Path,
        launcher: &mut Launcher,
    ) -> Result<Compiled> {
        let (toolchain, folder) = (&compilation.toolchain, self.copy_of(plan)?);
        let (language, values) = (&toolchain.language, self.values(plan, recipe));
        let mut job = toolchain.job(&language.build, &values, &folder, self.workshop.bounds);
        // Go ignores a `go.mod` that lies in the temporary folder itself.
        job.env
            .push(("TMPDIR".to_owned(), folder.join(BUILD_FOLDER).into()));
        let mut quick = job.clone();
        if language.is_stock {
            let shortcut =
                (language.definition.shortcut)(language, recipe, &plan.files, job.argv[0].as_ref());
            quick.argv.extend(shortcut.flags.iter().map(Into::into));
            if let Some(prebuilt) = &shortcut.prebuilt {
                (self.prebuilder).supply(prebuilt, &mut quick, toolchain, &self.workshop, launcher);
            }
        }
        let mut compiled = run_compiler(&quick, launcher)?;
        if quick.argv != job.argv && !compiled.succeeded && compiled.stopped.is_none() {
            compiled = run_compiler(&job, launcher)?;
        }
        for name in files_below(&folder, BUILD_FOLDER)
            .iter()
            .filter(|_| compiled.succeeded)
        {
            if let Some(mut file) = open_left_file(&folder, name) {
                io::copy(&mut file, &mut create(&into.join(name))?)?;
            }
        }
        Ok(compiled)
    }

    fn copy_of(&self, plan: &Plan) -> Result<Scratch> {
        let folder = self.workshop.sandbox.new_folder()?;
        // Old products would pass for new ones.
        let is_product = |SourceFile { name, path, .. }: &SourceFile| {
            name.starts_with(BUILD_FOLDER)
                || name.ends_with(".o")
                || name.ends_with(".class")
                || is_binary(path)
        };
        plan.copy_files(&folder, &|file| file.supplied || !is_product(file))
            .and_then(|()| fs::create_dir_all(folder.join(BUILD_FOLDER)))
            .context("cannot copy the sources")?;
        Ok(folder)
    }

    fn values(&self, plan: &Plan, recipe: &Recipe) -> Values {
        let mut values = memory_values(self.workshop.bounds.memory);
        values.extend([
            (
                "flags",
                plan.language().map_or(Vec::new(), |it| it.flags.clone()),
            ),
            ("sources", recipe.arguments.clone()),
            ("main", vec![as_argument(&plan.main)]),
            ("class", vec![plan.class()]),
            ("output", vec![OUTPUT.to_owned()]),
            ("build", vec![BUILD_FOLDER.to_owned()]),
        ]);
        values
    }
}

fn report(language: &str, files: Vec<String>, command: &[String]) -> BuildReport {
    BuildReport {
        language: language.to_owned(),
        files,
        command: (!command.is_empty()).then(|| shell_line(command)),
        ..BuildReport::default()
    }
}
