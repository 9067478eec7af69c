//! Building with a student's Makefile.

use std::path::Path;
use std::{fs, io};

use anyhow::{Result, anyhow};

use super::executable::{has_run_bit, is_binary};
use super::files::{OUTPUT, create, files_below};
use super::locate::Toolchain;
use super::workshop::{Compiled, run_compiler};
use crate::languages::SourceFile;
use crate::languages::names::{base_name, folder_of, is_leftover};
use crate::sandbox::{Bounds, Launcher, open_left_file};
use crate::text::pattern;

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

pub fn command(makefile: &str) -> Vec<String> {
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

/// Whether it tried to read what is not its own. Writing elsewhere is only a path gone wrong.
pub fn was_denied_reading(output: &[u8]) -> bool {
    let writing = pattern!(r"(?i)creat|output|dependency file|writ|remov|mkdir");
    String::from_utf8_lossy(output)
        .lines()
        .any(|line| line.contains("Permission denied") && !writing.is_match(line))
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

/// Runs `makefile` in `folder`, and puts the program that it makes below `into`.
pub fn make(
    makefile: &str,
    toolchain: &Toolchain,
    (folder, bounds): (&Path, Bounds),
    into: &Path,
    launcher: &mut Launcher,
) -> Result<Compiled> {
    let make = which::which("make").map_err(|_| {
        anyhow!("`make` is not on the PATH. Install it, for example with `sudo apt install make`")
    })?;
    restore_output_folders(folder, makefile)?;
    let mut job = toolchain.job(&command(makefile), &[], folder, bounds);
    job.argv[0] = make.clone().into();
    job.read.push(make);
    let mut compiled = run_compiler(&job, launcher)?;
    let program = built_program(folder).filter(|_| compiled.succeeded);
    match program.and_then(|name| open_left_file(folder, &name)) {
        Some(mut program) => drop(io::copy(&mut program, &mut create(&into.join(OUTPUT))?)?),
        None => compiled.succeeded = false,
    }
    Ok(compiled)
}
