//! Writes an autograder for Gradescope: the whole assignment, the executable and two scripts.

mod executable;
mod packages;

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipArchive, ZipWriter};

use self::packages::COURSE_SETUP;
use super::faithful::reload;
use super::privacy::data;
use crate::app::remembered::ADDED_FOLDER;
use crate::assignment::{Assignment, DESK_FOLDER, Decisions, Needs, Overrides, files_at, planned};
use crate::marks::{SHEET_NAME, WORKBOOK_NAME};
use crate::text::shown;
use crate::toolchain::{Planner, has_run_bit};

const RUN_SCRIPT: &str = "run_autograder";
/// What is private, and about students.
const RECORDS: [&str; 8] = [
    ".autograde",
    ADDED_FOLDER,
    "bindings.toml",
    Decisions::FILE_NAME,
    DESK_FOLDER,
    SHEET_NAME,
    WORKBOOK_NAME,
    "reports",
];

pub struct Autograder {
    /// What `setup.sh` installs.
    pub packages: Vec<&'static str>,
    pub warnings: Vec<String>,
}

/// `executable` is by default the running one.
pub fn gradescope(root: &Path, executable: Option<&Path>, file: &Path) -> Result<Autograder> {
    refuse_to_replace(file)?;
    let assignment = Assignment::load(root, &Overrides::default(), Needs::CasesAndExpected)?;
    let executable = executable::for_gradescope(executable)?;
    let mut warnings = Vec::new();
    let mut files = used_files(&assignment, &mut warnings)?;
    let itself = planned(file)?;
    files.retain(|it| it.1 != itself);
    refuse_unless_whole(&assignment, &files)?;

    // The folder's name is the default title.
    let name = assignment.root.file_name().unwrap_or("root".as_ref());
    let folder = format!("assignment/{}", name.to_string_lossy());
    let packages = packages::needed(&assignment, &mut warnings)?;
    let has_solution = assignment.reference.is_some()
        || (assignment.cases.iter()).all(|it| it.judging.problem.is_some());
    let quoted = shlex::try_quote(&folder)?;
    let script = |template: &str| {
        template
            .replace("@VERSION@", env!("CARGO_PKG_VERSION"))
            .replace("@PACKAGES@", &packages.join(" "))
            .replace("@COURSE_SETUP@", COURSE_SETUP)
            .replace("@HAS_SOLUTION@", &has_solution.to_string())
            .replace("@ASSIGNMENT@", &quoted)
    };
    let write = || -> Result<()> {
        let mut partial = tempfile::NamedTempFile::new_in(itself.with_file_name(""))?;
        let mut zip = ZipWriter::new(BufWriter::new(&mut partial));
        let program = SimpleFileOptions::default().unix_permissions(0o755);
        zip.start_file("setup.sh", program)?;
        zip.write_all(script(include_str!("setup.sh")).as_bytes())?;
        zip.start_file(RUN_SCRIPT, program)?;
        zip.write_all(script(include_str!("run_autograder")).as_bytes())?;
        let stored = program.compression_method(CompressionMethod::Stored);
        zip.start_file("autograde", stored)?;
        zip.write_all(&executable)?;
        for (name, path) in &files {
            let mut source = File::open(path)?;
            let options = program.unix_permissions(if has_run_bit(path) { 0o755 } else { 0o644 });
            zip.start_file(format!("{folder}/{name}"), options)?;
            io::copy(&mut source, &mut zip)?;
        }
        zip.finish()?.flush()?;
        Ok(partial.persist(&itself).map(drop)?)
    };
    write().with_context(|| format!("cannot write {}", file.display()))?;
    Ok(Autograder { packages, warnings })
}

/// A slip of the shell's completion must not cost the class's download.
fn refuse_to_replace(file: &Path) -> Result<()> {
    let archive = File::open(file)
        .ok()
        .and_then(|it| ZipArchive::new(it).ok());
    ensure!(
        !file.exists() || archive.is_some_and(|it| it.index_for_name(RUN_SCRIPT).is_some()),
        "{} exists and is no autograder; name another file",
        file.display()
    );
    Ok(())
}

/// What judging uses of the folder, which may also hold a class. Links become copies.
fn used_files(
    assignment: &Assignment,
    warnings: &mut Vec<String>,
) -> Result<Vec<(String, PathBuf)>> {
    let Assignment { root, .. } = assignment;
    let planner = Planner::new(assignment)?;
    let programs = packages::staff_programs(assignment);
    let included = HashSet::<_>::from_iter(
        programs
            .iter()
            .flat_map(|it| planner.companions(it, &[]))
            .map(|it| it.1),
    );
    let frameworks = assignment.program_choices().flat_map(|it| &it.framework);
    let libraries = (frameworks.flat_map(|it| &it.1))
        .chain(assignment.languages.values().flat_map(|it| &it.read));
    let mut folders = Vec::from_iter(libraries.cloned());
    folders.sort();
    folders.dedup();
    warnings.extend(folders.iter().filter(|it| !it.starts_with(root)).map(|it| {
        let folder = it.display();
        format!("the settings name {folder}; let {COURSE_SETUP} install it")
    }));
    folders.extend(assignment.starter()?);

    let of_cases = HashSet::<_>::from_iter(assignment.cases.iter().flat_map(data));
    let mut files = files_at(root)?;
    files.retain(|(name, path)| {
        // A class is often kept beside the known solutions.
        let may_be_students =
            name.starts_with("submissions/") && name != "submissions/submissions.yaml";
        let is_private = assignment.is_private(path) || assignment.is_private(&root.join(name));
        let is_in = |top: &Path| path.starts_with(top) || root.join(name).starts_with(top);
        let is_used = name == COURSE_SETUP
            || is_private && !may_be_students
            || of_cases.contains(path)
            || included.contains(path)
            || programs.iter().any(|it| is_in(it))
            || folders.iter().any(|it| is_in(it));
        is_used && !RECORDS.iter().any(|it| Path::new(name).starts_with(it))
    });
    match (included.iter()).find(|&path| !files.iter().any(|it| it.1 == *path)) {
        Some(path) => lies_outside(path),
        None => Ok(files),
    }
}

/// A copy of just these files must load alike, and reach for nothing else.
fn refuse_unless_whole(assignment: &Assignment, files: &[(String, PathBuf)]) -> Result<()> {
    let scratch = tempfile::tempdir()?;
    let root = scratch.path().canonicalize()?.join("copy");
    for (name, path) in files {
        let copy = root.join(name);
        fs::create_dir_all(copy.with_file_name(""))?;
        fs::copy(path, copy).with_context(|| format!("cannot read {}", shown(path)))?;
    }
    let copy = reload(&assignment.cases, &root).context(
        "the assignment needs something outside its folder, which Gradescope would lack; move that inside, or link to it from there",
    )?;
    match copy.private.iter().find(|it| !it.starts_with(&root)) {
        Some(path) => lies_outside(path),
        None => Ok(()),
    }
}

fn lies_outside<T>(path: &Path) -> Result<T> {
    bail!(
        "{} lies outside the assignment's folder, so Gradescope would lack it; move it inside, or link to it from there",
        path.display()
    )
}
