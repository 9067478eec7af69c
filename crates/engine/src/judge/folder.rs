//! Lays out a working folder.

use std::fs::{self, File, Permissions};
use std::io::{self, Read};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::time::{Duration, SystemTime};

use anyhow::Context;
use model::Bytes;
use model::text::{Source, TextFile};
use sandbox::{Bounds, Job};

use super::shell::{line_of, wrap};
use crate::assignment::Case;
use crate::toolchain::{Planner, Program, has_run_bit, is_compiled};

/// Lays out the working folder, and returns the job to run in it.
pub fn prepare(
    program: &Program,
    case: &Case,
    folder: &Path,
    bounds: Bounds,
    planner: &Planner,
) -> anyhow::Result<Job> {
    let mut job = program.job(folder, bounds);
    job.argv.extend(case.args.iter().map(Into::into));
    let judging = &case.judging;
    let input_file = judging
        .input_file
        .as_deref()
        .filter(|_| judging.interactor.is_none());
    let reserved: Vec<&str> = input_file
        .into_iter()
        .chain(judging.output_file.as_deref())
        // A student's old result must not stand in for a new one.
        .chain(case.extra_outputs.texts().filter_map(|(name, _)| name))
        .collect();
    // What the grader lays out is not charged to the program.
    let mut placed = program
        .place_data_files(folder, &reserved)
        .context("cannot copy the program's data files")?;
    let start = SystemTime::now();
    for (name, source) in &case.files {
        let copy = folder.join(name);
        if judging.program.asks_for(name) && copy.exists() {
            continue;
        }
        copy.parent().map_or(Ok(()), fs::create_dir_all)?;
        // A script that was saved on Windows has CRLF and no run bit.
        let is_script =
            line_of(&case.task).is_some_and(|line| line.contains(name)) && is_script(source);
        placed.push(place(&TextFile::new(source.clone(), !is_script), &copy)?);
        if is_script || has_run_bit(source) {
            fs::set_permissions(&copy, Permissions::from_mode(0o755))?;
        }
        if judging.program.is_unbuilt {
            backdate(&copy, start)?;
        }
    }
    if let Some(name) = input_file {
        placed.push(place(&case.input, &folder.join(name))?);
    }
    job.bounds.disk = job.bounds.disk + Bytes(placed.iter().sum());
    job.bounds.files = job.bounds.files.saturating_add(2 * placed.len() as u32);
    job.keeps_stderr = case.extra_outputs.stderr.is_some();
    // A driver may leave a server behind, and its own end is what counts.
    job.ends_with_main_process = judging.program.is_unbuilt;
    job.is_in_container = judging.access.container;
    job.read.extend_from_slice(&judging.access.read);
    wrap(&mut job, case, planner)?;
    Ok(job)
}

/// Makes one of the staff's files older than the student's, and a product of an earlier build older
/// than any source. Otherwise `make` could keep what was built from a solution.
fn backdate(path: &Path, start: SystemTime) -> io::Result<()> {
    let hours = if is_compiled(path) { 2 } else { 1 };
    File::open(path)?.set_modified(start - Duration::from_hours(hours))
}

fn is_script(path: &Path) -> bool {
    let (file, mut start) = (TextFile::new(path.to_owned(), false), [0; 2]);
    file.open()
        .and_then(|mut text| text.read_exact(&mut start))
        .is_ok()
        && start == *b"#!"
}

/// Writes a copy, and returns its size.
pub fn place(source: &dyn Source, path: &Path) -> anyhow::Result<u64> {
    let copied = source
        .open()
        .and_then(|mut content| io::copy(&mut content, &mut File::create(path)?));
    copied.with_context(|| format!("cannot write {}", path.display()))
}
