//! Which parts of the assignment's own folder may hold cases, where it has no `testcases/`.
//!
//! Students' work may lie there too, under any name. What tells it from cases is that it has a
//! program. So a folder is searched only if no program lies anywhere below it.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use model::names::{has_ending, is_leftover};
use model::text::{head_of, shown};
use walkdir::{DirEntry, WalkDir};

use crate::assignment::discover::{CASE_ENDINGS, Visit, case_data};
use crate::intake::{is_named_like_work, is_tool_folder, named_by_lms};
use crate::languages::is_code;

/// The staff's by its name, as `testcases/` is, whatever scripts it holds.
pub const TESTS_FOLDER: &str = "tests";

/// Templates of build tools that end in `.in`.
const BUILD_TEMPLATES: [&str; 6] = [
    "MANIFEST.in",
    "Makefile.in",
    "config.h.in",
    "configure.in",
    "requirements.in",
    "CMakeLists.txt.in",
];

/// The entries of `top` that must not be searched. `skipped` are those that are known not to be.
/// With `is_class`, `top` is also the class that is being graded.
pub fn work_in(top: &Path, skipped: &HashSet<PathBuf>, is_class: bool) -> Result<Vec<PathBuf>> {
    let mut work = named_by_lms(top);
    for entry in entries_below(top, skipped, 1) {
        let folder = entry.path();
        let is_folder = entry.file_type().is_dir() || entry.path_is_symlink() && folder.is_dir();
        if !is_folder || entry.file_name() == TESTS_FOLDER || work.iter().any(|it| it == folder) {
            continue;
        }
        let name = entry.file_name().to_string_lossy();
        let has_work = if is_tool_folder(&name) || folder.join("pyvenv.cfg").exists() {
            entries_below(folder, skipped, usize::MAX).any(|file| is_program(&file))
        } else {
            holds_work(folder, skipped, is_class)?
        };
        if has_work {
            work.push(folder.to_owned());
        }
    }
    Ok(work)
}

/// Fails where an input in the folder could be the staff's as well as a student's.
fn holds_work(folder: &Path, skipped: &HashSet<PathBuf>, is_class: bool) -> Result<bool> {
    let (mut programs, mut inputs) = (Vec::new(), Vec::new());
    for entry in entries_below(folder, skipped, usize::MAX) {
        if is_input(&entry) {
            inputs.push(entry.into_path());
        } else if is_program(&entry) {
            programs.push(entry.into_path());
        }
    }
    let unclear = if is_class {
        // Each folder is a student's, or else one of cases.
        inputs.first().filter(|_| programs.is_empty())
    } else if programs.is_empty() {
        None
    } else {
        // As in `class/ada/`, an inner folder with a program of its own is somebody's work.
        let inner = |path: &Path| {
            path.strip_prefix(folder)
                .ok()?
                .iter()
                .next()
                .map(PathBuf::from)
        };
        // The staff too keep a generator or an archive beside their cases.
        let is_solution = |path: &&PathBuf| {
            let name = path.file_name().unwrap_or_default().to_string_lossy();
            (is_code(&name) || is_executable(path)) && !is_leftover(&name)
        };
        let with_programs: HashSet<_> = programs.iter().map(|path| inner(path)).collect();
        let solutions = programs.iter().filter(is_solution);
        let with_solutions: HashSet<_> = solutions.map(|path| inner(path)).collect();
        inputs.iter().find(|input| {
            let has_answer = ["out", "ans"]
                .iter()
                .any(|ending| input.with_extension(ending).exists());
            let owned = if has_answer {
                &with_solutions
            } else {
                &with_programs
            };
            !owned.contains(&inner(input))
        })
    };
    if let Some(input) = unclear {
        let cause = match programs.first() {
            Some(program) => format!("its folder also holds the program {}", shown(program)),
            None => "it lies in the class".to_owned(),
        };
        bail!(
            "it is not clear whether {} is a case or a student's file, as {cause}; move the \
             assignment's cases into a folder named testcases, or name theirs with --testcases",
            shown(input)
        );
    }
    Ok(!programs.is_empty())
}

/// In order, and without following links. The search for cases names what cannot be read.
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
    let walk = WalkDir::new(folder).min_depth(1).max_depth(levels);
    let entries = walk.sort_by_file_name().into_iter();
    entries.filter_entry(is_searched).flatten()
}

pub fn is_build_template(path: &Path) -> bool {
    BUILD_TEMPLATES.iter().any(|name| path.ends_with(name))
}

fn is_input(entry: &DirEntry) -> bool {
    has_ending(&entry.file_name().to_string_lossy(), ["in", "run"])
        && !entry.file_type().is_dir()
        && !is_build_template(entry.path())
}

/// A source, an archive, a script or a binary.
fn is_program(entry: &DirEntry) -> bool {
    let name = entry.file_name().to_string_lossy();
    if !entry.file_type().is_file() || has_ending(&name, CASE_ENDINGS) && name != "a.out" {
        return false;
    }
    is_named_like_work(&name) || is_executable(entry.path())
}

pub fn is_executable(path: &Path) -> bool {
    const STARTS: [&[u8]; 4] = [b"#!/", b"\x7fELF", b"\xcf\xfa\xed\xfe", b"MZ\x90"];
    head_of(path, 4).is_ok_and(|head| STARTS.iter().any(|start| head.starts_with(start)))
}
