//! Writes an autograder for Gradescope: the whole assignment, the executable and two scripts.

mod executable;
mod packages;

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use engine::assignment::{
    AUTOGRADER_SCRIPT, Assignment, GRADESCOPE_SETUP, Needs, Overrides, StaffFile, resolve_path,
};
use engine::toolchain::{Planner, has_run_bit};
use grades::report::reports_in;
use model::storage::{AtomicFile, Durability, Privacy};
use model::text::shown;
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipArchive, ZipWriter};

use super::faithful::reload;

pub struct Autograder {
    /// What `setup.sh` installs.
    pub packages: Vec<&'static str>,
    pub warnings: Vec<String>,
}

/// `executable` is by default the running one.
pub fn gradescope(root: &Path, executable: Option<&Path>, file: &Path) -> Result<Autograder> {
    refuse_to_replace(file)?;
    let assignment = Assignment::load(root, &Overrides::default(), Needs::CasesAndExpected)?;
    refuse_unknown_visibility(&assignment)?;
    let executable = executable::for_gradescope(executable)?;
    let mut warnings = Vec::new();
    let mut files = used_files(&assignment, &mut warnings)?;
    let itself = resolve_path(file)?;
    files.retain(|it| *it.1 != itself);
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
            .replace("@COURSE_SETUP@", GRADESCOPE_SETUP)
            .replace("@HAS_SOLUTION@", &has_solution.to_string())
            .replace("@ASSIGNMENT@", &quoted)
    };
    let pack = |out: &mut File| -> io::Result<()> {
        let mut zip = ZipWriter::new(BufWriter::new(out));
        let program = SimpleFileOptions::default().unix_permissions(0o755);
        zip.start_file("setup.sh", program)?;
        zip.write_all(script(include_str!("setup.sh")).as_bytes())?;
        zip.start_file(AUTOGRADER_SCRIPT, program)?;
        zip.write_all(script(include_str!("run_autograder")).as_bytes())?;
        let stored = program.compression_method(CompressionMethod::Stored);
        zip.start_file("autograde", stored)?;
        zip.write_all(&executable)?;
        for (name, path) in &files {
            let mut source = File::open(&**path)?;
            let options = program.unix_permissions(if has_run_bit(path) { 0o755 } else { 0o644 });
            zip.start_file(format!("{folder}/{name}"), options)?;
            io::copy(&mut source, &mut zip)?;
        }
        zip.finish()?.flush()
    };
    let write = || -> io::Result<()> {
        let mut archive = AtomicFile::create(&itself, Privacy::Owner)?;
        archive.write(Durability::Crash, pack)?;
        archive.commit()
    };
    write().with_context(|| format!("cannot write {}", file.display()))?;
    Ok(Autograder { packages, warnings })
}

/// Without a reference solution, a grader's hidden tests would count in a case that students see.
fn refuse_unknown_visibility(assignment: &Assignment) -> Result<()> {
    for test in assignment.cases.iter().filter_map(|case| case.test()) {
        ensure!(
            assignment.reference.is_some() || !test.harness.gives_scores(),
            "it is not known which tests of the suite {:?} are hidden; set `reference` to a right solution",
            test.suite
        );
    }
    Ok(())
}

/// A slip of the shell's completion must not cost the class's download.
fn refuse_to_replace(file: &Path) -> Result<()> {
    let archive = File::open(file)
        .ok()
        .and_then(|it| ZipArchive::new(it).ok());
    ensure!(
        !file.exists() || archive.is_some_and(|it| it.index_for_name(AUTOGRADER_SCRIPT).is_some()),
        "{} exists and is no autograder; name another file",
        file.display()
    );
    Ok(())
}

/// What judging uses of the folder, which may also hold a class. Links become copies.
fn used_files(
    assignment: &Assignment,
    warnings: &mut Vec<String>,
) -> Result<Vec<(String, StaffFile)>> {
    for folder in assignment.libraries() {
        if !folder.starts_with(&assignment.root) {
            let folder = folder.display();
            warnings.push(format!(
                "the settings name {folder}; let {GRADESCOPE_SETUP} install it"
            ));
        }
    }
    let planner = Planner::new(assignment)?;
    let mut included = Vec::new();
    for program in packages::staff_programs(assignment) {
        let program = assignment.staff_file(program)?;
        let companions = program.companions(|source| planner.local_dependencies(source, &[]));
        included.extend(companions.into_iter().map(|(_, file)| file));
    }
    let mut files = assignment.staff_files(&included)?;
    // `--reports` may have named a place among the cases.
    let folders: HashSet<_> = files.iter().filter_map(|(_, file)| file.parent()).collect();
    let reports: Vec<_> = folders.into_iter().flat_map(reports_in).collect();
    files.retain(|(_, file)| !reports.iter().any(|report| file.starts_with(report)));
    let is_packed = |wanted: &StaffFile| files.iter().any(|(_, file)| file == wanted);
    match included.iter().find(|file| !is_packed(file)) {
        Some(file) => lies_outside(file),
        None => Ok(files),
    }
}

/// A copy of just these files must load alike, and reach for nothing else.
fn refuse_unless_whole(assignment: &Assignment, files: &[(String, StaffFile)]) -> Result<()> {
    let scratch = tempfile::tempdir()?;
    let root = scratch.path().canonicalize()?.join("copy");
    for (name, path) in files {
        let copy = root.join(name);
        fs::create_dir_all(copy.with_file_name(""))?;
        fs::copy(&**path, copy).with_context(|| format!("cannot read {}", shown(path)))?;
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
