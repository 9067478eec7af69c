//! Builds with a student's Makefile.
//!
//! A Makefile that was written for another machine is no reason for a zero. If it makes no program,
//! a dry run tells what it would compile, and that is built without it.

use std::path::Path;
use std::{fs, io};

use anyhow::{Result, anyhow};
use model::log::OrLog;
use model::names::{as_argument, base_name, folder_of, is_leftover, joined};
use model::text::pattern;
use model::{Cause, Doubt, ReviewCondition};
use sandbox::{Launcher, open_left_file};
use tracing::debug;

use super::compiler::CompilerRun;
use super::explain::explain_failure;
use super::task::{BuildAttempt, BuildTask, new_report};
use crate::languages::{self, Language, Recipe};
use crate::toolchain::file_type::{has_run_bit, is_binary};
use crate::toolchain::files::{OUTPUT, create, files_below};
use crate::toolchain::outcome::BuildOutcome;

/// What the system says when the sandbox denies a path.
const DENIED: &str = if cfg!(target_os = "macos") {
    "Operation not permitted"
} else {
    "Permission denied"
};

pub enum MakeResult {
    /// It made the program, or it failed by trying to read what is not its own.
    Final(Box<BuildOutcome>),
    Unused(WithoutMake),
}

/// What a Makefile that was not used leaves to the build without it.
#[derive(Default)]
pub struct WithoutMake {
    /// Why it was not used.
    pub note: Option<String>,
    /// What it would have compiled.
    pub recipe: Option<Recipe>,
    /// Why a program that is built without it may fail, and still be right.
    pub doubt: Option<Doubt>,
}

/// Puts the program that `makefile` makes below `into`. Where the course says how to build, the
/// Makefile is only asked what it would compile.
pub fn try_makefile(
    makefile: &str,
    task: BuildTask<'_>,
    into: &Path,
    launcher: &mut Launcher,
) -> Result<MakeResult> {
    if !task.compilation.arrangement.fixes.is_empty() {
        let note = format!("a fallback needs the sources of {makefile} to be compiled without it");
        return dry_run(makefile, note, task, launcher);
    }
    if task.language().is_set_by_course() {
        let note = format!("the course's way to build was used, and not that of {makefile}");
        return dry_run(makefile, note, task, launcher);
    }

    let mut attempt = attempt_make(makefile, task, launcher)?;
    // Its default rule may go on to run the program, which then asks for input without end.
    if (attempt.run.succeeded || attempt.run.was_stopped())
        && let Some(name) = find_program(&attempt.folder)
        && let Some(mut program) = open_left_file(&attempt.folder, &name)
    {
        debug!(makefile, program = name, "the Makefile made a program");
        io::copy(&mut program, &mut create(&into.join(OUTPUT))?)?;
        let outcome = BuildOutcome {
            record: attempt.record,
            ..BuildOutcome::new(attempt.report)
        };
        return Ok(MakeResult::Final(Box::new(outcome)));
    }
    if was_denied_reading(&attempt.run.text()) {
        debug!(makefile, "the Makefile tried to read what is not its own");
        attempt.run.succeeded = false;
        return Ok(MakeResult::Final(Box::new(explain_failure(
            task,
            attempt,
            Vec::new(),
        ))));
    }
    let note =
        format!("{makefile} did not make one program, so the sources were compiled without it");
    if attempt.run.was_stopped() {
        return Ok(MakeResult::Unused(WithoutMake {
            note: Some(note),
            ..WithoutMake::default()
        }));
    }
    dry_run(makefile, note, task, launcher)
}

fn attempt_make(
    makefile: &str,
    task: BuildTask<'_>,
    launcher: &mut Launcher,
) -> Result<BuildAttempt> {
    let language = task.language();
    let mut sources: Vec<String> = task
        .plan
        .files
        .iter()
        .map(|file| file.name.clone())
        .collect();
    sources.retain(|name| is_source(name, language));
    let folder = task.copy_sources()?;
    let run = run_make(makefile, &[], task, &folder, launcher)?;
    Ok(BuildAttempt {
        report: new_report(&language.name, sources.clone(), &make_command(makefile)),
        record: task.record(sources, Vec::new(), &run),
        run,
        rejected_fixes: Vec::new(),
        folder,
    })
}

/// Asks the Makefile what it would compile. `note` says why it does not build the program itself.
fn dry_run(
    makefile: &str,
    note: String,
    task: BuildTask<'_>,
    launcher: &mut Launcher,
) -> Result<MakeResult> {
    let folder = task.copy_sources()?;
    let run = run_make(
        makefile,
        &["--dry-run", "--always-make"],
        task,
        &folder,
        launcher,
    )?;
    let commands = run.text();
    let mut found = WithoutMake {
        note: Some(note),
        ..WithoutMake::default()
    };
    if run.succeeded {
        found.recipe = recipe_of(&commands, folder_of(makefile), task);
    }
    let asks_for_32_bits = commands.split_whitespace().any(|word| word == "-m32");
    if asks_for_32_bits && !task.language().has_flag("-m32") {
        let reason = format!(
            "{makefile} asks for 32-bit code, but it was built as 64-bit; \
             32-bit code needs `container = true`, and -m32 in the language's `flags`"
        );
        found.doubt = Some(Cause::OtherSystem.doubt(ReviewCondition::UnlessAllPass, reason));
    }
    Ok(MakeResult::Unused(found))
}

fn run_make(
    makefile: &str,
    options: &[&str],
    task: BuildTask<'_>,
    folder: &Path,
    launcher: &mut Launcher,
) -> Result<CompilerRun> {
    let make = which::which("make").map_err(|_| {
        anyhow!("`make` is not on the PATH. Install it, for example with `sudo apt install make`")
    })?;
    let make = task.toolchain().resolve_shim(make);
    restore_output_folders(folder, makefile)?;
    let mut job =
        task.toolchain()
            .build_job(&make_command(makefile), &[], folder, task.context.bounds)?;
    job.argv[0] = make.clone().into();
    job.argv.extend(options.iter().map(Into::into));
    job.read.push(make);
    CompilerRun::of(&job, launcher)
}

fn make_command(makefile: &str) -> Vec<String> {
    let mut command = vec!["make".to_owned()];
    if folder_of(makefile) != "." {
        command.push(format!("--directory={}", folder_of(makefile)));
    }
    if !matches!(base_name(makefile), "Makefile" | "makefile" | "GNUmakefile") {
        command.push(format!("--file={}", base_name(makefile)));
    }
    command
}

/// Empty folders do not survive packing, but a Makefile may count on them.
fn restore_output_folders(folder: &Path, makefile: &str) -> io::Result<()> {
    let bytes = fs::read(folder.join(makefile))?;
    let text = String::from_utf8_lossy(&bytes);
    if text.contains("mkdir") {
        return Ok(());
    }
    let output_folder =
        pattern!(r"(?m)(?:\b(bin|obj|build|out)/|DIR\s*:?=\s*(?:\./)?(bin|obj|build|out)\s*$)");
    for found in output_folder.captures_iter(&text) {
        let Some(name) = found.get(1).or(found.get(2)) else {
            continue;
        };
        let path = folder.join(folder_of(makefile)).join(name.as_str());
        // A file of that name is for the Makefile to deal with.
        if !path.exists() {
            fs::create_dir(path).or_log("make a Makefile's output folder");
        }
    }
    Ok(())
}

/// Whether it tried to read what is not its own. Writing elsewhere is only a path gone wrong.
fn was_denied_reading(output: &str) -> bool {
    let writing = pattern!(r"(?i)creat|output|dependency file|writ|remov|mkdir");
    output
        .lines()
        .any(|line| line.contains(DENIED) && !writing.is_match(line))
}

/// The program that `make` built: the only one, or the only one with a usual name.
fn find_program(folder: &Path) -> Option<String> {
    let mut names = files_below(folder, "");
    names.retain(|name| {
        let path = folder.join(name);
        !name.ends_with(".so")
            && !is_leftover(base_name(name))
            && has_run_bit(&path)
            && is_binary(&path)
    });
    if names.len() > 1 {
        names.retain(|name| matches!(base_name(name), "main" | "a.out"));
    }
    if names.len() == 1 { names.pop() } else { None }
}

fn is_source(name: &str, language: &Language) -> bool {
    language.owns(name) || languages::of_source(name).is_some_and(|other| other.compiler.is_gcc)
}

/// One command of a Makefile.
#[derive(Default)]
struct Step {
    /// Other commands, such as `echo`, may name a source too.
    compiles: bool,
    files: Vec<String>,
    flags: Vec<String>,
}

impl Step {
    /// Whether `flag` defines a macro that another step compiles the same file without, as beside
    /// a target for debugging.
    fn is_variant_by(&self, flag: &str, steps: &[Self]) -> bool {
        let Some(name) = macro_of(flag) else {
            return false;
        };
        steps.iter().filter(|other| other.compiles).any(|other| {
            let mut macros = other.flags.iter().filter_map(|flag| macro_of(flag));
            other.files.iter().any(|file| self.files.contains(file))
                && !macros.any(|defined| defined == name)
        })
    }
}

fn macro_of(flag: &str) -> Option<&str> {
    flag.strip_prefix("-D")?.split('=').next()
}

/// The sources, macros, include folders and libraries of `commands`, which would run in `folder`.
/// None if they do not build the plan's main file, unless that was a mere guess.
fn recipe_of(commands: &str, folder: &str, task: BuildTask<'_>) -> Option<Recipe> {
    let (plan, language) = (task.plan, task.language());
    let names = plan.file_names();
    let mut steps = Vec::new();
    for words in commands.lines().filter_map(shlex::split) {
        let mut step = Step {
            compiles: words
                .iter()
                .any(|word| word == "-c" || word.starts_with("-o")),
            ..Step::default()
        };
        for word in words {
            let is_built =
                |file: &String| names.contains(&file.as_str()) && is_source(file, language);
            step.files.extend(joined(folder, &word).filter(is_built));
            if language.takes_flags() {
                step.flags.extend(kept_flag(word, folder, language));
            }
        }
        steps.push(step);
    }
    let mut files = Vec::new();
    let mut flags = Vec::new();
    for step in &steps {
        for file in &step.files {
            if !files.contains(file) {
                files.push(file.clone());
            }
        }
        let is_general = |flag: &&String| !step.is_variant_by(flag, &steps);
        flags.extend(step.flags.iter().filter(is_general).cloned());
    }
    let is_main_guessed = plan
        .main_doubt
        .as_ref()
        .is_some_and(|doubt| doubt.condition == ReviewCondition::Always);
    if files.is_empty() || !(is_main_guessed || files.contains(&plan.main)) {
        return None;
    }
    Some(Recipe {
        arguments: files
            .iter()
            .map(|name| as_argument(name))
            .chain(flags)
            .collect(),
        files,
        ..Recipe::default()
    })
}

/// What to pass on for one word of a Makefile's command. The course's macros and standard win.
fn kept_flag(word: String, folder: &str, language: &Language) -> Option<String> {
    if let Some(included) = word.strip_prefix("-I") {
        return joined(folder, included.trim_end_matches('/')).map(|path| format!("-I./{path}"));
    }
    let is_kept = if let Some(name) = macro_of(&word) {
        !name.is_empty()
            && !language.has_flag(&format!("-D{name}"))
            && !language.has_flag(&format!("-U{name}"))
    } else if word.starts_with("-std=") {
        !language.has_flag("-std") && !language.has_flag("-ansi")
    } else {
        pattern!(r"^-(?:l\w+|fopenmp)$").is_match(&word)
    };
    is_kept.then_some(word)
}
