//! Builds one recipe, first as it is and then with the fixes that its errors call for.

use std::io::Write;
use std::path::Path;
use std::{fs, io};

use anyhow::{Context, Result};
use model::BuildReport;
use model::names::as_argument;
use model::text::{pattern, shell_line};
use sandbox::{Job, Launcher, Scratch, open_left_file};

use super::executable::is_binary;
use super::fallback::MOST_FIXES;
use super::files::{BUILD_FOLDER, OUTPUT, create, files_below};
use super::outcome::Record;
use super::plan::{Compilation, Plan};
use super::prebuilt::Prebuilder;
use super::warm::WarmCompilers;
use super::workshop::{BuildContext, Compiled, run_compiler};
use crate::languages::diagnostics::{is_error, is_link_failure};
use crate::languages::{
    Evidence, Fix, FixKind, Placeholders, Prebuilt, Recipe, SourceFile, expand, memory_values,
};

/// A plan, and where it is built.
#[derive(Clone, Copy)]
pub struct Site<'a> {
    pub plan: &'a Plan,
    pub compilation: &'a Compilation,
    pub workshop: &'a BuildContext<'a>,
    pub prebuilder: &'a Prebuilder,
    pub warm: &'a WarmCompilers,
}

/// One run of a build command.
pub struct Attempt {
    pub report: BuildReport,
    pub compiled: Compiled,
    pub record: Record,
    /// The names of the fixes that did not help.
    pub dropped: Vec<String>,
    pub folder: Scratch,
}

impl Site<'_> {
    /// The first attempt that builds, or else the one that came nearest.
    pub fn build_with_fallbacks(
        &self,
        recipe: &Recipe,
        launcher: &mut Launcher,
    ) -> Result<Attempt> {
        let language = &self.compilation.toolchain.language;
        let mut best = self.attempt(recipe, self.compilation.arranged.fixes.clone(), launcher)?;
        let mut tried: Vec<Fix> = Vec::new();
        while !best.compiled.succeeded
            && best.compiled.stopped.is_none()
            && tried.len() < MOST_FIXES
            && let Some(fix) = self.examine(&best, |evidence| language.next_fix(evidence, &tried))
        {
            let fixes = [&best.record.fixes[..], std::slice::from_ref(&fix)].concat();
            let mut next = self.attempt(recipe, fixes, launcher)?;
            let is_nearer = next.compiled.stopped.is_none()
                && (fix.trust != FixKind::Dialect
                    || distance(&next.compiled) < distance(&best.compiled));
            if next.compiled.succeeded || is_nearer {
                next.dropped = best.dropped;
                best = next;
            } else {
                best.dropped.push(fix.name.clone());
            }
            tried.push(fix);
        }
        Ok(best)
    }

    /// Shows a failed attempt to its language.
    pub fn examine<T>(&self, attempt: &Attempt, look: impl FnOnce(&Evidence<'_>) -> T) -> T {
        let record = &attempt.record;
        let code = self.plan.code(&record.files, &record.fixes);
        (self.compilation).examine(self.plan, (record, &code), None, look)
    }

    /// What later fallbacks need to know of a build.
    pub fn record(&self, files: Vec<String>, fixes: Vec<Fix>, compiled: &Compiled) -> Record {
        let said = compiled.text();
        let mut output = self.compilation.toolchain.as_gcc(&said).into_owned();
        if compiled.succeeded {
            let warnings = output.split_inclusive('\n');
            output = warnings.filter(|line| line.contains("warning: ")).collect();
        }
        Record {
            files,
            fixes,
            output,
        }
    }

    fn attempt(
        &self,
        recipe: &Recipe,
        fixes: Vec<Fix>,
        launcher: &mut Launcher,
    ) -> Result<Attempt> {
        let (toolchain, folder) = (&self.compilation.toolchain, self.copy()?);
        write_files(&fixes, &folder)?;
        let (language, values) = (&toolchain.language, self.values(recipe, &fixes));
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
            let is_usual = fixes.iter().all(|fix| fix.arguments.is_empty())
                && !(recipe.arguments.iter())
                    .any(|it| it.starts_with("-D") || it.starts_with("-std"));
            let mut quick = job.clone();
            if language.has_default_build
                && is_usual
                && !self.plan.is_suite()
                && !toolchain.is_clang
            {
                let compiler = job.argv[0].as_ref();
                let shortcut =
                    (language.definition.compiler.shortcut)(language, recipe, &folder, compiler);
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
            record: self.record(recipe.files.clone(), fixes, &compiled),
            compiled,
            dropped: Vec::new(),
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
            .copy_files(&folder, &|file| file.is_staffs() || !is_product(file)))
        .and_then(|()| fs::create_dir_all(folder.join(BUILD_FOLDER)))
        .context("cannot copy the sources")?;
        Ok(folder)
    }

    fn values(&self, recipe: &Recipe, fixes: &[Fix]) -> Placeholders {
        let flags = fixes.iter().flat_map(|fix| &fix.arguments);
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
        if self.compilation.toolchain.language.runs_source() {
            write_files(&attempt.record.fixes, into)?;
        }
        Ok(())
    }
}

fn write_files(fixes: &[Fix], folder: &Path) -> io::Result<()> {
    let mut files = fixes.iter().flat_map(|fix| &fix.files);
    files.try_for_each(|(name, text)| create(&folder.join(name))?.write_all(text))
}

/// How far a build is from its end. The compiler's own start comes first, and the linker last.
fn distance(compiled: &Compiled) -> (bool, bool, usize) {
    let text = compiled.text();
    (
        pattern!(r"(?m)^cc1\w*: (?:fatal )?error").is_match(&text),
        !is_link_failure(&text),
        text.lines().filter(|line| is_error(line)).count(),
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
