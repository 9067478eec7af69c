//! Finds students' work in an assignment that has no `testcases/`, so that it is not searched for
//! cases.
//!
//! Work may lie there under any name. What tells it from cases is that it has a program, so a
//! folder is searched only if no program lies anywhere below it.

use std::collections::HashSet;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use model::names::{has_ending, is_leftover};
use model::text::shown;
use walkdir::{DirEntry, WalkDir};

use super::file_kinds::{CASE_ENDINGS, is_build_template, is_executable};
use crate::assignment::listing::{Visit, case_data};
use crate::assignment::request::Needs;
use crate::intake::{is_named_like_work, is_tool_folder, named_by_lms};
use crate::languages::is_code;

/// Like `testcases/`, it is the staff's by its name, whatever scripts it holds.
pub(super) const TESTS_FOLDER: &str = "tests";

/// The entries of `top` that may be students' work. `skipped` paths are not looked at.
/// With `is_class`, `top` is also the class that is being graded.
pub(super) fn find(
    top: &Path,
    skipped: &HashSet<PathBuf>,
    is_class: bool,
    needs: Needs,
) -> Result<Vec<PathBuf>> {
    let mut work = named_by_lms(top);
    for entry in entries_below(top, skipped, 1) {
        let path = entry.path();
        let is_folder = entry.file_type().is_dir() || (entry.path_is_symlink() && path.is_dir());
        let is_known = entry.file_name() == TESTS_FOLDER || work.iter().any(|known| known == path);
        if !is_folder || is_known {
            continue;
        }
        let is_work = match holds_program(path, skipped, is_class) {
            Err(_) if needs == Needs::Nothing => true,
            found => found?,
        };
        if is_work {
            work.push(path.to_owned());
        }
    }
    // These folders may be named after other students.
    let _hidden = model::log::hidden_work();
    for path in &work {
        tracing::debug!(
            "not looking for cases in {}: it may be a student's",
            path.display()
        );
    }
    Ok(work)
}

/// Fails if an input in the folder could be the staff's as well as a student's.
fn holds_program(folder: &Path, skipped: &HashSet<PathBuf>, is_class: bool) -> Result<bool> {
    let mut entries = entries_below(folder, skipped, usize::MAX);
    let name = folder.file_name().unwrap_or_default().to_string_lossy();
    if is_tool_folder(&name) || folder.join("pyvenv.cfg").exists() {
        return Ok(entries.any(|entry| is_program(&entry)));
    }

    let (mut programs, mut inputs) = (Vec::new(), Vec::new());
    for entry in entries {
        if is_input(&entry) {
            inputs.push(entry.into_path());
        } else if is_program(&entry) {
            programs.push(entry.into_path());
        }
    }
    match programs.first() {
        // In a class, a folder without a program could be a student's or one of cases.
        None if is_class => {
            if let Some(input) = inputs.first() {
                return refuse_unclear(input, "it lies in the class");
            }
        }
        Some(program) if !is_class => {
            if let Some(input) = input_without_owner(folder, &inputs, &programs) {
                let cause = format!("its folder also holds the program {}", shown(program));
                return refuse_unclear(input, &cause);
            }
        }
        _ => {}
    }
    Ok(!programs.is_empty())
}

/// An inner folder with a program of its own, such as `class/ada/`, is somebody's work, and so are
/// the inputs in it. Returns the first other input.
fn input_without_owner<'a>(
    folder: &Path,
    inputs: &'a [PathBuf],
    programs: &'a [PathBuf],
) -> Option<&'a PathBuf> {
    let inner_folder =
        |path: &'a PathBuf| -> Option<&'a OsStr> { path.strip_prefix(folder).ok()?.iter().next() };
    let with_programs: HashSet<_> = programs.iter().map(inner_folder).collect();
    let solutions = programs.iter().filter(|path| may_be_solution(path));
    let with_solutions: HashSet<_> = solutions.map(inner_folder).collect();
    inputs.iter().find(|&input| {
        // The staff too keep a generator or an archive beside their cases, so it takes a solution
        // to show that an input with an answer is a student's.
        let owners = if has_answer(input) {
            &with_solutions
        } else {
            &with_programs
        };
        !owners.contains(&inner_folder(input))
    })
}

fn refuse_unclear(input: &Path, cause: &str) -> Result<bool> {
    bail!(
        "it is not clear whether {} is a case or a student's file, as {cause}; move the \
         assignment's cases into a folder named testcases, or name theirs with --testcases",
        shown(input)
    )
}

/// In order, and without following links. What cannot be read is reported by the search for cases.
fn entries_below(
    folder: &Path,
    skipped: &HashSet<PathBuf>,
    levels: usize,
) -> impl Iterator<Item = DirEntry> {
    let is_searched = |entry: &DirEntry| {
        let (name, path) = (entry.file_name().to_string_lossy(), entry.path());
        case_data(&name, path, entry.file_type().is_dir()) == Visit::Enter
            && !skipped.contains(path)
    };
    WalkDir::new(folder)
        .min_depth(1)
        .max_depth(levels)
        .sort_by_file_name()
        .into_iter()
        .filter_entry(is_searched)
        .flatten()
}

fn is_input(entry: &DirEntry) -> bool {
    has_ending(&entry.file_name().to_string_lossy(), ["in", "run"])
        && !entry.file_type().is_dir()
        && !is_build_template(entry.path())
}

fn has_answer(input: &Path) -> bool {
    input.with_extension("out").exists() || input.with_extension("ans").exists()
}

/// Whether it is a source, an archive, a script or a binary.
fn is_program(entry: &DirEntry) -> bool {
    let name = entry.file_name().to_string_lossy();
    let is_named_like_case = has_ending(&name, CASE_ENDINGS) && name != "a.out";
    entry.file_type().is_file()
        && !is_named_like_case
        && (is_named_like_work(&name) || is_executable(entry.path()))
}

fn may_be_solution(program: &Path) -> bool {
    let name = program.file_name().unwrap_or_default().to_string_lossy();
    (is_code(&name) || is_executable(program)) && !is_leftover(&name)
}
