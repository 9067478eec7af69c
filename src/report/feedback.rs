//! A page per student, a fuller one for the staff, and the zip that Moodle takes.

use std::io;

use anyhow::Result;
use rayon::prelude::*;
use zip::ZipWriter;
use zip::write::{PreparedZipFile, SimpleFileOptions};

use super::moodle::{has_moodle_zip, has_number, moodle_path};
use super::{FEEDBACK, MOODLE_ZIP, OutputFolder, STAFF, html, words};
use crate::model::{Report, Status, SubmissionReport};

/// Pages are rendered in parallel, and only this many wait in memory for the zip.
const BATCH: usize = 64;

pub fn write(report: &Report, stems: &[String], folder: &OutputFolder) -> Result<()> {
    let students: Vec<_> = report.submissions.iter().zip(stems).collect();
    let write_batch = |batch: &[(&SubmissionReport, &String)]| -> Result<Vec<_>> {
        let batch = batch.par_iter();
        (batch.map(|(student, stem)| write_pages(report, student, stem, folder))).collect()
    };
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
    folder: &OutputFolder,
) -> Result<Option<PreparedZipFile>> {
    if words::has_staff_page(report, student) {
        folder.write(&format!("{STAFF}/{stem}.html"), |out| {
            html::write_staff(report, student, stem, out)
        })?;
    }
    let mut page = Vec::new();
    html::write_run(&report.for_student(student), &mut page)?;
    let path = format!("{FEEDBACK}/{stem}.html");
    folder.write(&path, |out| out.write_all(&page))?;
    if !has_moodle_zip(report) || student.status == Status::Missing || !has_number(student) {
        return Ok(None);
    }
    let options = SimpleFileOptions::default();
    let entry = PreparedZipFile::from_data(moodle_path(student), options, &page)?;
    Ok(Some(entry))
}
