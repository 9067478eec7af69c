//! Writes all that goes into a class's reports folder.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

use anyhow::Result;
use engine::assignment::Assignment;
use engine::toolchain::is_binary;
use grades::report::{
    COPIES_JSON, COPIES_PAGE, Copies, OutputFolder, SOURCES, Stale, file_names, student_stems,
    write_class,
};
use lms::{FeedbackZip, Worksheet};
use model::log::OrLog;
use model::{Report, ReportKind};
use rayon::prelude::*;
use walkdir::WalkDir;

use super::copies;
use super::options::Options;

pub struct ClassReports<'a> {
    pub report: &'a Report,
    /// Each student's folder, if their upload could be opened.
    pub sources: &'a [Option<PathBuf>],
    pub worksheet: Option<&'a Worksheet>,
    pub options: &'a Options,
    pub assignment: &'a Assignment,
}

pub struct WrittenReports {
    pub folder: PathBuf,
    /// The files for the LMS.
    pub uploads: Vec<PathBuf>,
    /// How to upload them.
    pub advice: Vec<String>,
    /// What the search for copies has found, in a sentence.
    pub copies: Option<String>,
}

/// Fails if the reports could not be written into `folder`.
pub fn check_folder(folder: &Path, worksheet: Option<&Worksheet>) -> Result<()> {
    let mut names = file_names(ReportKind::Class);
    names.extend([SOURCES, COPIES_PAGE, COPIES_JSON]);
    let filled = worksheet.map(name_of_filled_copy);
    names.extend(filled.as_deref());
    OutputFolder::check(folder, &names)
}

impl ClassReports<'_> {
    pub fn write(&self, output: OutputFolder) -> Result<WrittenReports> {
        let report = self.report;
        let (conclusion, copies) = self.search_for_copies(&output)?.unzip();
        write_class(report, self.sources, copies.flatten().as_ref(), &output)?;
        self.sources
            .par_iter()
            .zip(student_stems(report))
            .try_for_each(|(folder, stem)| match folder {
                Some(folder) => copy_sources(folder, &stem, &output),
                None => Ok(()),
            })?;

        let mut written = WrittenReports {
            folder: output.path().to_owned(),
            uploads: Vec::new(),
            advice: Vec::new(),
            copies: conclusion,
        };
        if let Some(worksheet) = self.worksheet
            && report.shard.is_none()
        {
            let name = name_of_filled_copy(worksheet);
            let filled = worksheet.filled(report)?;
            output.write(&name, |out| out.write_all(&filled.bytes))?;
            written.advice = filled.advice;
            written.uploads.push(written.folder.join(name));
        }
        if let Some(zip) = FeedbackZip::of(report) {
            written.uploads.push(written.folder.join(zip.name));
        }
        output.keep_out_of_git()?;
        output.commit(Stale::Remove)?;
        Ok(written)
    }

    /// Only a whole class of two or more is searched.
    fn search_for_copies(&self, output: &OutputFolder) -> Result<Option<(String, Option<Copies>)>> {
        let is_whole = self.report.shard.is_none() && self.report.filter.is_empty();
        if !is_whole || self.sources.iter().flatten().count() < 2 {
            return Ok(None);
        }
        let (options, assignment) = (self.options, self.assignment);
        copies::renew(self.report, self.sources, options, assignment, output).map(Some)
    }
}

/// The worksheet's own name, unless a report has it.
fn name_of_filled_copy(worksheet: &Worksheet) -> String {
    let name = worksheet.file_name();
    let reports = file_names(ReportKind::Class);
    if reports.iter().any(|taken| taken.eq_ignore_ascii_case(name)) {
        format!("filled-{name}")
    } else {
        name.to_owned()
    }
}

/// Copies a student's files for the staff to read, which leaves out binaries.
fn copy_sources(folder: &Path, stem: &str, output: &OutputFolder) -> Result<()> {
    for entry in WalkDir::new(folder) {
        let Some(file) = entry.or_log("list a student's files") else {
            continue;
        };
        if !file.file_type().is_file() || is_binary(file.path()) {
            continue;
        }
        let name = file.path().strip_prefix(folder)?.to_string_lossy();
        output.write(&format!("{SOURCES}/{stem}/{name}"), |out| {
            io::copy(&mut File::open(file.path())?, out).map(drop)
        })?;
    }
    Ok(())
}
