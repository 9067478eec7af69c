//! A page per student, a fuller one for the staff, and the zip that Moodle takes.

use std::io;
use std::path::{Path, PathBuf};

use anyhow::Result;
use rayon::prelude::*;
use zip::ZipWriter;
use zip::write::{PreparedZipFile, SimpleFileOptions};

use super::moodle::{has_moodle_zip, has_number, moodle_path};
use super::{FEEDBACK, MOODLE_ZIP, OutputFolder, STAFF, Sources, html, words};
use crate::model::{Report, Status, SubmissionReport};

/// Pages are rendered in parallel, and only this many wait in memory for the zip.
const BATCH: usize = 64;

pub fn write(
    report: &Report,
    stems: &[String],
    sources: &[Option<PathBuf>],
    folder: &OutputFolder,
) -> Result<()> {
    let students = Vec::from_iter(0..report.submissions.len());
    let write_one = |&index: &usize| {
        let files = sources.get(index).and_then(Option::as_deref);
        write_pages(
            report,
            &report.submissions[index],
            &stems[index],
            files,
            folder,
        )
    };
    let write_batch =
        |batch: &[usize]| -> Result<Vec<_>> { batch.par_iter().map(write_one).collect() };
    if !has_moodle_zip(report) {
        return write_batch(&students).map(drop);
    }
    folder.write(MOODLE_ZIP, |out| {
        let mut zip = ZipWriter::new_stream(out);
        for batch in students.chunks(BATCH) {
            let entries = write_batch(batch).map_err(io::Error::other)?;
            for entry in entries.into_iter().flatten() {
                zip.add_prepared_file(entry)?;
            }
        }
        zip.finish()?;
        Ok(())
    })
}

/// Returns the student's entry in Moodle's zip, if there is to be one.
fn write_pages(
    report: &Report,
    student: &SubmissionReport,
    stem: &str,
    files: Option<&Path>,
    folder: &OutputFolder,
) -> Result<Option<PreparedZipFile>> {
    let sources = &Sources::read(files, student);
    if words::has_staff_page(report, student) {
        folder.write(&format!("{STAFF}/{stem}.html"), |out| {
            html::write_staff(report, student, sources, (folder.path(), stem), out)
        })?;
    }
    let mut page = Vec::new();
    html::write_run(&report.for_student(student), sources, &mut page)?;
    let path = format!("{FEEDBACK}/{stem}.html");
    folder.write(&path, |out| out.write_all(&page))?;
    if !has_moodle_zip(report) || student.status == Status::Missing || !has_number(student) {
        return Ok(None);
    }
    let options = SimpleFileOptions::default();
    let entry = PreparedZipFile::from_data(moodle_path(student), options, &page)?;
    Ok(Some(entry))
}
