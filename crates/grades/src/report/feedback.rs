//! A page per student, a fuller one for the staff, and the zip that the LMS takes.

use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::Result;
use lms::{FeedbackFile, FeedbackFormat, FeedbackZip};
use model::{Report, StudentReport};
use rayon::prelude::*;
use zip::ZipWriter;
use zip::write::{PreparedZipFile, SimpleFileOptions};

use super::html::{self, StudentPages};
use super::view::ReportView;
use super::{OutputFolder, Sources, plain};

/// Pages are rendered in parallel, and only this many wait in memory for the zip.
const BATCH: usize = 64;

/// Students are positions in `Report::submissions`.
pub(super) struct Feedback<'a> {
    pub report: &'a Report,
    /// It withholds nothing, so it is only for the staff's pages.
    pub view: &'a ReportView<'a>,
    pub pages: &'a StudentPages<'a>,
    pub source_folders: &'a [Option<PathBuf>],
    pub folder: &'a OutputFolder,
}

impl Feedback<'_> {
    pub(super) fn write(&self) -> Result<()> {
        let students = Vec::from_iter(0..self.report.submissions.len());
        let Some(zip) = FeedbackZip::of(self.report) else {
            self.write_batch(&students, None)?;
            return Ok(());
        };
        self.folder.write(zip.name, |out| {
            let mut writer = ZipWriter::new_stream(out);
            for batch in students.chunks(BATCH) {
                let entries = self.write_batch(batch, Some(zip));
                for entry in entries.map_err(io::Error::other)? {
                    writer.add_prepared_file(entry)?;
                }
            }
            writer.finish()?;
            Ok(())
        })
    }

    /// Writes these students' pages, and returns their entries in the zip.
    fn write_batch(
        &self,
        students: &[usize],
        zip: Option<FeedbackZip>,
    ) -> Result<Vec<PreparedZipFile>> {
        students
            .par_iter()
            .filter_map(|&student| self.write_student(student, zip).transpose())
            .collect()
    }

    fn write_student(
        &self,
        student: usize,
        zip: Option<FeedbackZip>,
    ) -> Result<Option<PreparedZipFile>> {
        let submission = &self.report.submissions[student];
        let source_folder = self.source_folders.get(student).and_then(Option::as_deref);
        let sources = &Sources::read(source_folder, submission);
        if let Some(path) = self.pages.staff_page(student) {
            self.folder.write(&path, |out| {
                html::write_staff(self.view, student, sources, self.pages, out)
            })?;
        }

        let redacted = self.report.for_student(submission);
        let mut page = Vec::new();
        html::write_run(&redacted, sources, &mut page)?;
        let path = self.pages.feedback_page(student);
        self.folder.write(&path, |out| out.write_all(&page))?;

        match zip.and_then(|zip| zip.entry(submission)) {
            Some(file) => zip_entry(file, &redacted, page).map(Some),
            None => Ok(None),
        }
    }
}

fn zip_entry(file: FeedbackFile, report: &StudentReport, page: Vec<u8>) -> Result<PreparedZipFile> {
    // The default level takes longer than all else that a page needs.
    let options = SimpleFileOptions::default().compression_level(Some(2));
    let mut content = Vec::new();
    match file.format {
        FeedbackFormat::Page => content = page,
        FeedbackFormat::Text => plain::write_full(&ReportView::new(report), &mut content)?,
        FeedbackFormat::PackedPage => {
            let mut inner = ZipWriter::new(io::Cursor::new(&mut content));
            inner.start_file("feedback.html", options)?;
            inner.write_all(&page)?;
            inner.finish()?;
        }
    }
    Ok(PreparedZipFile::from_data(file.path, options, &content)?)
}
