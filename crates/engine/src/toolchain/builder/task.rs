//! Builds one recipe, first as it is and then with the fixes that its errors call for.

use std::path::Path;
use std::{fs, io};

use anyhow::{Context, Result};
use model::BuildReport;
use model::names::as_argument;
use model::text::{pattern, shell_line};
use sandbox::{Job, Launcher, Scratch, open_left_file};
use tracing::debug;

use super::compiler::CompilerRun;
use super::context::BuildContext;
use super::prebuilt::Prebuilder;
use super::warm::WarmCompilers;
use crate::languages::diagnostics::{is_error, is_link_failure};
use crate::languages::{
    Fix, FixKind, Language, MAX_FIXES, Placeholders, Prebuilt, Recipe, SourceFile, expand,
    memory_placeholders,
};
use crate::toolchain::file_type::is_binary;
use crate::toolchain::files::{BUILD_FOLDER, OUTPUT, create, files_below, write};
use crate::toolchain::host::Toolchain;
use crate::toolchain::outcome::BuildRecord;
use crate::toolchain::plan::{Compilation, Plan};

/// A plan to compile, with all that its builds need.
#[derive(Clone, Copy)]
pub struct BuildTask<'a> {
    pub plan: &'a Plan,
    pub compilation: &'a Compilation,
    pub context: &'a BuildContext<'a>,
    pub prebuilder: &'a Prebuilder,
    pub warm: &'a WarmCompilers,
}

/// One build of one recipe, with one set of fixes.
pub struct BuildAttempt {
    pub report: BuildReport,
    pub run: CompilerRun,
    pub record: BuildRecord,
    /// The names of the fixes that did not help.
    pub rejected_fixes: Vec<String>,
    pub folder: Scratch,
}

impl<'a> BuildTask<'a> {
    pub fn toolchain(&self) -> &'a Toolchain {
        &self.compilation.toolchain
    }

    pub fn language(&self) -> &'a Language {
        self.compilation.language()
    }

    /// The first attempt that builds, or else the one that came nearest.
    pub fn build_with_fallbacks(
        &self,
        recipe: &Recipe,
        launcher: &mut Launcher,
    ) -> Result<BuildAttempt> {
        let first_fixes = self.compilation.arrangement.fixes.clone();
        let mut best = self.attempt(recipe, first_fixes, launcher)?;
        let mut tried = Vec::new();
        while !best.run.succeeded
            && !best.run.was_stopped()
            && tried.len() < MAX_FIXES
            && let Some(fix) = self.next_fix(&best.record, &tried)
        {
            let mut next = self.attempt(recipe, best.record.fixes_and(&fix), launcher)?;
            let is_kept = has_helped(&fix, &best.run, &next.run);
            debug!(
                fix = fix.name,
                builds = next.run.succeeded,
                is_kept,
                "tried a fallback"
            );
            if is_kept {
                next.rejected_fixes = best.rejected_fixes;
                best = next;
            } else {
                best.rejected_fixes.push(fix.name.clone());
            }
            tried.push(fix);
        }
        Ok(best)
    }

    fn next_fix(&self, failed: &BuildRecord, tried: &[Fix]) -> Option<Fix> {
        let code = failed.code(self.plan);
        let evidence = failed.evidence(self.plan, self.compilation, &code, None);
        self.language().next_fix(&evidence, tried)
    }

    fn attempt(
        &self,
        recipe: &Recipe,
        fixes: Vec<Fix>,
        launcher: &mut Launcher,
    ) -> Result<BuildAttempt> {
        let language = self.language();
        let folder = self.copy_sources()?;
        write_files_of(&fixes, &folder)?;
        let placeholders = self.placeholders(recipe, &fixes);

        let mut run = CompilerRun::SKIPPED;
        if !recipe.library_command.is_empty() {
            run = CompilerRun::of(
                &self.job(&recipe.library_command, &placeholders, &folder)?,
                launcher,
            )?;
        }
        if run.succeeded && !language.build.is_empty() {
            let mut plain = self.job(&language.build, &placeholders, &folder)?;
            for prebuilt in &self.compilation.arrangement.prebuilt {
                self.supply(prebuilt, &mut plain, launcher);
            }
            let fast = if self.may_take_fast_path(recipe, &fixes) {
                self.fast_job(&plain, recipe, &placeholders, launcher)?
            } else {
                plain.clone()
            };
            run = self.compile(&fast, &plain, launcher)?;
        }
        let command = expand(
            &language.build,
            &self.toolchain().placeholders_with(&placeholders),
        );
        Ok(BuildAttempt {
            report: new_report(&language.name, recipe.files.clone(), &command),
            record: self.record(recipe.files.clone(), fixes, &run),
            run,
            rejected_fixes: Vec::new(),
            folder,
        })
    }

    /// A new folder with the plan's files, except old products, which would pass for new ones.
    pub fn copy_sources(&self) -> Result<Scratch> {
        let folder = self.context.sandbox.new_folder()?;
        self.plan
            .copy_files(&folder, &|file| file.is_staffs() || !is_product(file))
            .and_then(|()| fs::create_dir_all(folder.join(BUILD_FOLDER)))
            .context("cannot copy the sources")?;
        Ok(folder)
    }

    fn placeholders(&self, recipe: &Recipe, fixes: &[Fix]) -> Placeholders {
        let fix_arguments = fixes.iter().flat_map(|fix| &fix.arguments);
        let start_script = self.compilation.arrangement.start_script;
        let main = start_script.unwrap_or(&self.plan.main);
        let mut placeholders = memory_placeholders(self.context.bounds.memory);
        placeholders.extend([
            (
                "sources",
                fix_arguments.chain(&recipe.arguments).cloned().collect(),
            ),
            ("main", vec![as_argument(main)]),
            ("class", vec![self.plan.class().to_owned()]),
            ("output", vec![OUTPUT.to_owned()]),
            ("build", vec![BUILD_FOLDER.to_owned()]),
        ]);
        placeholders
    }

    fn job(
        &self,
        command: &[String],
        placeholders: &Placeholders,
        folder: &Path,
    ) -> io::Result<Job> {
        let mut job =
            self.toolchain()
                .build_job(command, placeholders, folder, self.context.bounds)?;
        // Go ignores a `go.mod` that lies in the temporary folder itself.
        job.env
            .push(("TMPDIR".to_owned(), folder.join(BUILD_FOLDER).into()));
        Ok(job)
    }

    fn supply(&self, prebuilt: &Prebuilt, job: &mut Job, launcher: &mut Launcher) {
        self.prebuilder
            .supply(prebuilt, job, self.toolchain(), self.context, launcher);
    }

    /// What a fast path has prepared holds only for the default command and the course's flags.
    fn may_take_fast_path(&self, recipe: &Recipe, fixes: &[Fix]) -> bool {
        let changes_headers =
            |argument: &String| argument.starts_with("-D") || argument.starts_with("-std");
        self.language().has_default_build
            && !self.plan.is_suite()
            && !self.toolchain().is_clang()
            && fixes.iter().all(|fix| fix.arguments.is_empty())
            && !recipe.arguments.iter().any(changes_headers)
    }

    /// The language's quicker way to do what `plain` does.
    fn fast_job(
        &self,
        plain: &Job,
        recipe: &Recipe,
        placeholders: &Placeholders,
        launcher: &mut Launcher,
    ) -> Result<Job> {
        let language = self.language();
        let find_fast_path = language.definition.compiler.fast_path;
        let fast_path = find_fast_path(language, recipe, &plain.folder, plain.argv[0].as_ref());
        let mut job = match &fast_path.command {
            Some(command) => self.job(command, placeholders, &plain.folder)?,
            None => plain.clone(),
        };
        job.argv.extend(fast_path.flags.iter().map(Into::into));
        if let Some(prebuilt) = &fast_path.prebuilt {
            self.supply(prebuilt, &mut job, launcher);
        }
        Ok(job)
    }

    /// A failure of the `fast` job counts only where the `plain` one would fail alike.
    fn compile(&self, fast: &Job, plain: &Job, launcher: &mut Launcher) -> Result<CompilerRun> {
        // A warm compiler goes on to build other students' code, so it never sees a hidden file.
        let warm_run = if self.plan.has_hidden_files() {
            None
        } else {
            self.warm.compile(fast, self.toolchain(), self.context)
        };
        let run = match warm_run {
            Some(run) => run,
            None => CompilerRun::of(fast, launcher)?,
        };
        if run.succeeded || run.was_stopped() || would_fail_alike(fast, plain, &run.text()) {
            return Ok(run);
        }
        debug!("the fast build has failed, so the plain command decides");
        CompilerRun::of(plain, launcher)
    }

    /// What later fallbacks need to know of a build.
    pub fn record(&self, files: Vec<String>, fixes: Vec<Fix>, run: &CompilerRun) -> BuildRecord {
        let mut output = self.toolchain().as_gcc(&run.text()).into_owned();
        if run.succeeded {
            output = output
                .split_inclusive('\n')
                .filter(|line| line.contains("warning: "))
                .collect();
        }
        BuildRecord {
            files,
            fixes,
            output,
        }
    }

    /// Puts below `into` what the build made, and any edited sources that a run will read.
    pub fn keep_products(&self, attempt: &BuildAttempt, into: &Path) -> io::Result<()> {
        for name in files_below(&attempt.folder, BUILD_FOLDER) {
            if let Some(mut file) = open_left_file(&attempt.folder, &name) {
                io::copy(&mut file, &mut create(&into.join(name))?)?;
            }
        }
        if self.language().runs_source() {
            write_files_of(&attempt.record.fixes, into)?;
        }
        Ok(())
    }
}

/// The report of a build that has no errors so far.
pub fn new_report(language: &str, files: Vec<String>, command: &[String]) -> BuildReport {
    BuildReport {
        language: language.to_owned(),
        files,
        command: (!command.is_empty()).then(|| shell_line(command)),
        ..BuildReport::default()
    }
}

fn is_product(file: &SourceFile) -> bool {
    let name = &file.name;
    name.starts_with(BUILD_FOLDER)
        || name.ends_with(".o")
        || name.ends_with(".class")
        || is_binary(&file.path)
}

fn write_files_of(fixes: &[Fix], folder: &Path) -> io::Result<()> {
    for (name, bytes) in fixes.iter().flat_map(|fix| &fix.files) {
        write(&folder.join(name), bytes)?;
    }
    Ok(())
}

/// Whether `plain` is sure to fail too, when `fast` has failed with `errors`.
fn would_fail_alike(fast: &Job, plain: &Job, errors: &str) -> bool {
    if fast.argv == plain.argv {
        return true;
    }
    let has_precompiled_header = fast.read != plain.read;
    if has_precompiled_header {
        // No header has a part in a syntax error, unless the message tells of one.
        errors.contains(": error: expected ") && !errors.contains("included from")
    } else {
        // Only the linker differs, and the compiler has stopped before it.
        fast.argv.starts_with(&plain.argv)
            && errors.contains(": error: ")
            && !errors.contains("ld returned")
    }
}

/// Whether to go on from `after`, the build with `fix`. Another dialect also refuses some code, so
/// it must bring the build nearer to its end.
fn has_helped(fix: &Fix, before: &CompilerRun, after: &CompilerRun) -> bool {
    if after.succeeded {
        return true;
    }
    !after.was_stopped()
        && (fix.kind != FixKind::Dialect || Distance::of(after) < Distance::of(before))
}

/// How far a failed build is from its end. The fields are compared in their order.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Distance {
    stops_at_compilers_start: bool,
    stops_before_linking: bool,
    error_count: usize,
}

impl Distance {
    fn of(run: &CompilerRun) -> Self {
        let text = run.text();
        Self {
            stops_at_compilers_start: pattern!(r"(?m)^cc1\w*: (?:fatal )?error").is_match(&text),
            stops_before_linking: !is_link_failure(&text),
            error_count: text.lines().filter(|line| is_error(line)).count(),
        }
    }
}
