//! A page per student, a fuller one for the staff, and the zip that the LMS takes.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::Result;
use lms::{FeedbackFormat, FeedbackZip};
use model::{Report, SubmissionReport};
use rayon::prelude::*;
use zip::ZipWriter;
use zip::write::{PreparedZipFile, SimpleFileOptions};

use super::{FEEDBACK, OutputFolder, STAFF, Sources, html, plain, words};

/// Pages are rendered in parallel, and only this many wait in memory for the zip.
const BATCH: usize = 64;

pub fn write(
    report: &Report,
    stems: &[String],
    sources: &[Option<PathBuf>],
    folder: &OutputFolder,
) -> Result<()> {
    let students = Vec::from_iter(0..report.submissions.len());
    let zip = FeedbackZip::of(report);
    let write_one = |&index: &usize| {
        let files = sources.get(index).and_then(Option::as_deref);
        write_pages(
            report,
            &report.submissions[index],
            &stems[index],
            files,
            zip,
            folder,
        )
    };
    let write_batch =
        |batch: &[usize]| -> Result<Vec<_>> { batch.par_iter().map(write_one).collect() };
    let Some(zip) = zip else {
        return write_batch(&students).map(drop);
    };
    folder.write(zip.name, |out| {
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

/// Returns the student's entry in the zip, if there is to be one.
fn write_pages(
    report: &Report,
    student: &SubmissionReport,
    stem: &str,
    files: Option<&Path>,
    zip: Option<FeedbackZip>,
    folder: &OutputFolder,
) -> Result<Option<PreparedZipFile>> {
    let sources = &Sources::read(files, student);
    if words::has_staff_page(report, student) {
        folder.write(&format!("{STAFF}/{stem}.html"), |out| {
            html::write_staff(report, student, sources, (folder.path(), stem), out)
        })?;
    }
    let mut page = Vec::new();
    let own = report.for_student(student);
    html::write_run(&own, sources, &mut page)?;
    let path = format!("{FEEDBACK}/{stem}.html");
    folder.write(&path, |out| out.write_all(&page))?;
    let Some(entry) = zip.and_then(|it| it.entry(student)) else {
        return Ok(None);
    };
    // The usual level takes longer than all else that a page needs.
    let options = SimpleFileOptions::default().compression_level(Some(2));
    let mut content = Vec::new();
    match entry.format {
        FeedbackFormat::Page => content = page,
        FeedbackFormat::Text => plain::write_full(&own, &mut content)?,
        FeedbackFormat::PackedPage => {
            let mut inner = ZipWriter::new(io::Cursor::new(&mut content));
            inner.start_file("feedback.html", options)?;
            inner.write_all(&page)?;
            inner.finish()?;
        }
    }
    Ok(Some(PreparedZipFile::from_data(
        entry.path, options, &content,
    )?))
}
