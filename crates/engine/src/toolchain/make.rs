//! Building with a student's Makefile.

use std::path::Path;
use std::{fs, io};

use anyhow::{Result, anyhow};
use model::names::{as_argument, base_name, folder_of, is_leftover, joined};
use model::text::pattern;
use model::{BuildReport, Cause, Doubt, Stands};
use sandbox::{Launcher, open_left_file};

use super::attempt::{Attempt, Site, report};
use super::executable::{has_run_bit, is_binary};
use super::files::{OUTPUT, create, files_below};
use super::outcome::Record;
use super::workshop::{Compiled, run_compiler};
use crate::languages::{self, Recipe, SourceFile};

pub enum Made {
    Program(BuildReport, Record),
    /// A Makefile written for another machine is no reason for a zero. One that pries is.
    Trespass(Box<Attempt>),
    Nothing {
        note: String,
        /// What it would have compiled.
        recipe: Option<Recipe>,
        /// Why a program that is built without it may fail, and still be right.
        doubt: Option<Doubt>,
    },
}

/// The topmost Makefile that a person wrote.
pub fn find_makefile(files: &[SourceFile]) -> Option<String> {
    let is_makefile = |file: &&SourceFile| {
        matches!(
            base_name(&file.name).to_lowercase().as_str(),
            "makefile" | "gnumakefile"
        ) && file
            .text()
            .is_ok_and(|text| !text.contains("CMAKE generated file"))
    };
    let makefiles = files.iter().filter(is_makefile);
    makefiles
        .min_by_key(|file| file.name.matches('/').count())
        .map(|file| file.name.clone())
}

fn command(makefile: &str) -> Vec<String> {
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
    let text = fs::read(folder.join(makefile))?;
    let text = String::from_utf8_lossy(&text);
    let named =
        pattern!(r"(?m)(?:\b(bin|obj|build|out)/|DIR\s*:?=\s*(?:\./)?(bin|obj|build|out)\s*$)")
            .captures_iter(&text);
    for name in named
        .filter_map(|found| found.get(1).or(found.get(2)))
        .filter(|_| !text.contains("mkdir"))
    {
        // A file of that name is for the Makefile to deal with.
        let _ = fs::create_dir(folder.join(folder_of(makefile)).join(name.as_str()));
    }
    Ok(())
}

const DENIED: &str = match cfg!(target_os = "macos") {
    true => "Operation not permitted",
    false => "Permission denied",
};

/// Whether it tried to read what is not its own. Writing elsewhere is only a path gone wrong.
fn was_denied_reading(output: &[u8]) -> bool {
    let writing = pattern!(r"(?i)creat|output|dependency file|writ|remov|mkdir");
    String::from_utf8_lossy(output)
        .lines()
        .any(|line| line.contains(DENIED) && !writing.is_match(line))
}

/// The program that `make` built: the only one, or the only one with a usual name.
fn built_program(folder: &Path) -> Option<String> {
    let is_program =
        |name: &String| has_run_bit(&folder.join(name)) && is_binary(&folder.join(name));
    let mut names = files_below(folder, "");
    names
        .retain(|name| !name.ends_with(".so") && !is_leftover(base_name(name)) && is_program(name));
    if names.len() > 1 {
        names.retain(|name| matches!(base_name(name), "main" | "a.out"));
    }
    names.pop().filter(|_| names.is_empty())
}

/// Puts the program that `makefile` makes below `into`. Where the course says how to build, the
/// Makefile is only asked what it would compile.
pub fn make(makefile: &str, site: Site<'_>, into: &Path, launcher: &mut Launcher) -> Result<Made> {
    let language = &site.compilation.toolchain.language;
    let mut note = format!("the course's way to build was used, and not that of {makefile}");
    if !site.compilation.arranged.fixes.is_empty() {
        note = format!("a fallback needs the sources of {makefile} to be compiled without it");
    } else if !language.is_prescribed() {
        let mut sources = site.plan.file_names();
        sources.retain(|name| is_source(name, site));
        let sources = sources.into_iter().map(str::to_owned).collect();
        let (report, folder) = (
            report(&language.name, sources, &command(makefile)),
            site.copy()?,
        );
        let compiled = run(makefile, &[], site, &folder, launcher)?;
        // Its default rule may go on to run the program, which then asks for input without end.
        let program =
            built_program(&folder).filter(|_| compiled.succeeded || compiled.stopped.is_some());
        let record = site.record(report.files.clone(), Vec::new(), &compiled);
        if let Some(mut program) = program.and_then(|name| open_left_file(&folder, &name)) {
            io::copy(&mut program, &mut create(&into.join(OUTPUT))?)?;
            return Ok(Made::Program(report, record));
        }
        if was_denied_reading(&compiled.output) {
            let compiled = Compiled {
                succeeded: false,
                ..compiled
            };
            return Ok(Made::Trespass(Box::new(Attempt {
                report,
                compiled,
                record,
                dropped: Vec::new(),
                folder,
            })));
        }
        note =
            format!("{makefile} did not make one program, so the sources were compiled without it");
        if compiled.stopped.is_some() {
            return Ok(Made::Nothing {
                note,
                recipe: None,
                doubt: None,
            });
        }
    }
    let told = run(
        makefile,
        &["--dry-run", "--always-make"],
        site,
        &site.copy()?,
        launcher,
    )?;
    let recipe = recipe_of(&told.text(), folder_of(makefile), site).filter(|_| told.succeeded);
    let is_32_bit = told.text().split_whitespace().any(|word| word == "-m32");
    let doubt = is_32_bit.then(|| {
        let reason = format!(
            "{makefile} asks for 32-bit code, which the sandbox does not run, so it was built as 64-bit"
        );
        Cause::OtherSystem.doubt(Stands::UnlessAllPass, reason)
    });
    Ok(Made::Nothing {
        note,
        recipe,
        doubt,
    })
}

fn is_source(name: &str, site: Site<'_>) -> bool {
    site.compilation.toolchain.language.owns(name)
        || languages::of_source(name).is_some_and(|it| it.compiler.is_gcc)
}

fn run(
    makefile: &str,
    more: &[&str],
    site: Site<'_>,
    folder: &Path,
    launcher: &mut Launcher,
) -> Result<Compiled> {
    let make = which::which("make").map_err(|_| {
        anyhow!("`make` is not on the PATH. Install it, for example with `sudo apt install make`")
    })?;
    let toolchain = &site.compilation.toolchain;
    let make = toolchain.behind_shim(make);
    restore_output_folders(folder, makefile)?;
    let mut job = toolchain.build_job(&command(makefile), &[], folder, site.workshop.bounds)?;
    job.argv[0] = make.clone().into();
    job.argv.extend(more.iter().map(Into::into));
    job.read.push(make);
    run_compiler(&job, launcher)
}

/// The sources, macros, include folders and libraries in the commands that run in `folder`.
fn recipe_of(commands: &str, folder: &str, site: Site<'_>) -> Option<Recipe> {
    let (language, names) = (&site.compilation.toolchain.language, site.plan.file_names());
    let (mut recipe, mut flags) = (Recipe::default(), Vec::new());
    for word in commands.lines().filter_map(shlex::split).flatten() {
        let file =
            joined(folder, &word).filter(|it| names.contains(&it.as_str()) && is_source(it, site));
        let macro_name = word.strip_prefix("-D").and_then(|it| it.split('=').next());
        // The course's own macros and standard stay as they are.
        let is_free = macro_name.is_some_and(|it| {
            !it.is_empty()
                && !language.has_flag(&format!("-D{it}"))
                && !language.has_flag(&format!("-U{it}"))
        }) || word.starts_with("-std=")
            && !language.has_flag("-std")
            && !language.has_flag("-ansi")
            || pattern!(r"^-(?:l\w+|fopenmp)$").is_match(&word);
        let included = word
            .strip_prefix("-I")
            .and_then(|it| joined(folder, it.trim_end_matches('/')));
        recipe
            .files
            .extend(file.filter(|it| !recipe.files.contains(it)));
        flags.extend(
            included
                .map(|it| format!("-I./{it}"))
                .or(is_free.then_some(word)),
        );
    }
    let is_guess = site
        .plan
        .main_doubt
        .as_ref()
        .is_some_and(|it| it.stands == Stands::Always);
    let flags = flags.into_iter().filter(|_| language.takes_flags());
    recipe.arguments = recipe
        .files
        .iter()
        .map(|it| as_argument(it))
        .chain(flags)
        .collect();
    (recipe.files.contains(&site.plan.main) || is_guess && !recipe.files.is_empty())
        .then_some(recipe)
}
