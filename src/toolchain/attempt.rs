//! Builds one recipe, in one dialect after another.

use std::collections::BTreeMap;
use std::io::Write;
use std::path::Path;
use std::{fs, io};

use anyhow::{Context, Result};

use super::executable::is_binary;
use super::files::{BUILD_FOLDER, OUTPUT, create, files_below};
use super::plan::{Compilation, Plan};
use super::prebuilt::Prebuilder;
use super::warm::WarmCompilers;
use super::workshop::{Compiled, Workshop, run_compiler};
use crate::languages::diagnostics::{is_error, is_link_failure};
use crate::languages::names::as_argument;
use crate::languages::{
    Code, Prebuilt, Recipe, SourceFile, Step, Trial, Values, expand, memory_values,
};
use crate::model::BuildReport;
use crate::sandbox::{Job, Launcher, Scratch, open_left_file};
use crate::text::shell_line;

/// More than any real program has needed.
const MOST_STEPS: usize = 10;

/// A plan, and where it is built.
#[derive(Clone, Copy)]
pub struct Site<'a> {
    pub plan: &'a Plan,
    pub compilation: &'a Compilation,
    pub workshop: &'a Workshop<'a>,
    pub prebuilder: &'a Prebuilder,
    pub warm: &'a WarmCompilers,
}

/// One run of a build command.
pub struct Attempt {
    pub report: BuildReport,
    pub compiled: Compiled,
    pub steps: Vec<Step>,
    /// The names of the steps that did not help.
    pub dropped: Vec<String>,
    pub code: BTreeMap<String, Code>,
    pub folder: Scratch,
}

impl Site<'_> {
    /// The first dialect that builds, or else the one that came nearest.
    pub fn climb(&self, recipe: &Recipe, launcher: &mut Launcher) -> Result<Attempt> {
        let language = &self.compilation.toolchain.language;
        let mut best = self.attempt(recipe, Vec::new(), launcher)?;
        let mut tried: Vec<Step> = Vec::new();
        while tried.len() < MOST_STEPS && best.compiled.stopped.is_none() {
            let is_new = |step: &Step| {
                !tried.contains(step) && (step.flags.is_empty() || language.takes_flags())
            };
            let offered = self.examine(&best, |trial| {
                let mut steps = language.definition.steps.iter().filter_map(|it| it(trial));
                steps.find(is_new)
            });
            let Some(step) = offered else { break };
            let steps = [&best.steps[..], std::slice::from_ref(&step)].concat();
            let mut next = self.attempt(recipe, steps, launcher)?;
            let is_nearer = next.compiled.stopped.is_none()
                && (!step.is_trade || distance(&next.compiled) < distance(&best.compiled));
            if next.compiled.succeeded || !best.compiled.succeeded && is_nearer {
                next.dropped = best.dropped;
                best = next;
            } else {
                best.dropped.push(step.name.clone());
            }
            tried.push(step);
        }
        Ok(best)
    }

    /// Shows an attempt to its language.
    pub fn examine<T>(&self, attempt: &Attempt, look: impl FnOnce(&Trial<'_>) -> T) -> T {
        let toolchain = &self.compilation.toolchain;
        let renamed = self
            .compilation
            .arranged
            .renames
            .iter()
            .find(|it| it.0 == self.plan.main);
        look(&Trial {
            language: &toolchain.language,
            release: &|| toolchain.release(),
            main: renamed.map_or(&self.plan.main, |it| &it.1),
            files: &self.plan.files,
            code: &attempt.code,
            steps: &attempt.steps,
            is_built: attempt.compiled.succeeded,
            output: &toolchain.as_gcc(&attempt.compiled.text()),
        })
    }

    fn attempt(
        &self,
        recipe: &Recipe,
        steps: Vec<Step>,
        launcher: &mut Launcher,
    ) -> Result<Attempt> {
        let (toolchain, folder) = (&self.compilation.toolchain, self.copy()?);
        for (name, text) in steps.iter().flat_map(|it| &it.files) {
            create(&folder.join(name))?.write_all(text)?;
        }
        let code = self.code_of(recipe, &folder);
        let (language, values) = (&toolchain.language, self.values(recipe, &steps));
        let job_of = |command: &[String]| {
            let mut job = toolchain.build_job(command, &values, &folder, self.workshop.bounds)?;
            // Go ignores a `go.mod` that lies in the temporary folder itself.
            job.env
                .push(("TMPDIR".to_owned(), folder.join(BUILD_FOLDER).into()));
            io::Result::Ok(job)
        };
        let mut compiled = Compiled::NOTHING;
        if !recipe.before.is_empty() {
            compiled = run_compiler(&job_of(&recipe.before)?, launcher)?;
        }
        if compiled.succeeded && !language.build.is_empty() {
            let mut job = job_of(&language.build)?;
            self.supply(&self.compilation.arranged.prebuilt, &mut job, launcher);
            // What was prepared holds for the course's flags alone.
            let is_usual = steps.iter().all(|it| it.flags.is_empty())
                && !(recipe.arguments.iter())
                    .any(|it| it.starts_with("-D") || it.starts_with("-std"));
            let mut quick = job.clone();
            if language.is_stock && is_usual && !self.compilation.is_suite && !toolchain.is_clang {
                let compiler = job.argv[0].as_ref();
                let shortcut = (language.definition.shortcut)(language, recipe, &folder, compiler);
                if !shortcut.command.is_empty() {
                    quick = job_of(&shortcut.command)?;
                }
                quick.argv.extend(shortcut.flags.iter().map(Into::into));
                self.supply(&shortcut.prebuilt, &mut quick, launcher);
            }
            compiled = self.compile(&quick, &job, launcher)?;
        }
        let command = expand(&language.build, &toolchain.with_own(&values));
        Ok(Attempt {
            report: report(&language.name, recipe.files.clone(), &command),
            compiled,
            steps,
            dropped: Vec::new(),
            code,
            folder,
        })
    }

    fn supply<'a>(
        &self,
        wanted: impl IntoIterator<Item = &'a Prebuilt>,
        job: &mut Job,
        launcher: &mut Launcher,
    ) {
        for prebuilt in wanted {
            let toolchain = &self.compilation.toolchain;
            (self.prebuilder).supply(prebuilt, job, toolchain, self.workshop, launcher);
        }
    }

    /// A failure of the `quick` way counts only where the `plain` one would fail alike.
    fn compile(&self, quick: &Job, plain: &Job, launcher: &mut Launcher) -> Result<Compiled> {
        let warm = Some(self.warm).filter(|_| !self.plan.has_hidden_files());
        let warm =
            warm.and_then(|it| it.compile(quick, &self.compilation.toolchain, self.workshop));
        let compiled = warm.map_or_else(|| run_compiler(quick, launcher), Ok)?;
        let said = compiled.text();
        let is_sure = match quick.read == plain.read {
            // Only the linker differs, and the compiler has stopped before it.
            true => {
                quick.argv.starts_with(&plain.argv)
                    && said.contains(": error: ")
                    && !said.contains("ld returned")
            }
            // No header has a part in a syntax error, unless the message tells of one.
            false => said.contains(": error: expected ") && !said.contains("included from"),
        };
        match compiled.succeeded
            || compiled.stopped.is_some()
            || is_sure
            || quick.argv == plain.argv
        {
            true => Ok(compiled),
            false => run_compiler(plain, launcher),
        }
    }

    /// The student's files that are part of this build, as they lie in `folder`.
    fn code_of(&self, recipe: &Recipe, folder: &Path) -> BTreeMap<String, Code> {
        let arranged = &self.compilation.arranged;
        let renamed = |name: &'_ String| {
            arranged
                .renames
                .iter()
                .find(|it| it.0 == *name)
                .map_or(name.clone(), |it| it.1.clone())
        };
        let names = recipe.files.iter().chain(&arranged.included).map(renamed);
        let own = names.filter(|name| !self.plan.is_supplied(name));
        own.filter_map(|name| Some((fs::read(folder.join(&name)).ok()?, name)))
            .map(|(bytes, name)| (name, Code::new(bytes)))
            .collect()
    }

    pub fn copy(&self) -> Result<Scratch> {
        let folder = self.workshop.sandbox.new_folder()?;
        // Old products would pass for new ones.
        let is_product = |SourceFile { name, path, .. }: &SourceFile| {
            name.starts_with(BUILD_FOLDER)
                || name.ends_with(".o")
                || name.ends_with(".class")
                || is_binary(path)
        };
        (self
            .plan
            .copy_files(&folder, &|file| file.supplied || !is_product(file)))
        .and_then(|()| fs::create_dir_all(folder.join(BUILD_FOLDER)))
        .context("cannot copy the sources")?;
        Ok(folder)
    }

    fn values(&self, recipe: &Recipe, steps: &[Step]) -> Values {
        let flags = steps.iter().flat_map(|it| &it.flags);
        let mut values = memory_values(self.workshop.bounds.memory);
        values.extend([
            ("sources", flags.chain(&recipe.arguments).cloned().collect()),
            ("main", vec![as_argument(&self.plan.main)]),
            ("class", vec![self.plan.class()]),
            ("output", vec![OUTPUT.to_owned()]),
            ("build", vec![BUILD_FOLDER.to_owned()]),
        ]);
        values
    }

    /// Puts below `into` what the build made, and the sources that a run is to read in their new form.
    pub fn keep(&self, attempt: &Attempt, into: &Path) -> io::Result<()> {
        for name in files_below(&attempt.folder, BUILD_FOLDER) {
            if let Some(mut file) = open_left_file(&attempt.folder, &name) {
                io::copy(&mut file, &mut create(&into.join(name))?)?;
            }
        }
        let runs_source = self.compilation.toolchain.language.runs_source();
        let mut files = attempt
            .steps
            .iter()
            .flat_map(|it| &it.files)
            .filter(|_| runs_source);
        files.try_for_each(|(name, text)| create(&into.join(name))?.write_all(text))
    }
}

/// How far a build is from its end. The linker comes last.
fn distance(compiled: &Compiled) -> (bool, usize) {
    let text = compiled.text();
    (
        !is_link_failure(&text),
        text.lines().filter(|it| is_error(it)).count(),
    )
}

pub fn report(language: &str, files: Vec<String>, command: &[String]) -> BuildReport {
    BuildReport {
        language: language.to_owned(),
        files,
        command: (!command.is_empty()).then(|| shell_line(command)),
        ..BuildReport::default()
    }
}
