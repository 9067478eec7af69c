//! A page per student, a fuller one for the staff, and the zip that Moodle takes.

use std::io;

use anyhow::Result;
use rayon::prelude::*;
use zip::ZipWriter;
use zip::write::{PreparedZipFile, SimpleFileOptions};

use super::{FEEDBACK, MOODLE_ZIP, OutputFolder, STAFF, html, words};
use crate::model::{Lms, Report, Status, SubmissionReport};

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
    if has_staff_page(report, student) {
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

/// Whether the student's own page withholds something about a failure.
pub fn has_staff_page(report: &Report, student: &SubmissionReport) -> bool {
    let mut outputs = student.handed_in_outputs.iter();
    let is_hidden = |name: &str| (report.cases.iter()).any(|case| case.hidden && case.name == name);
    words::judged(report, student).any(|it| {
        (it.case.hidden && words::is_failure(it.result.verdict))
            || (it.result.detail.as_ref()).is_some_and(|detail| detail.judge_message.is_some())
    }) || outputs.any(|output| !output.verdict.passed() && is_hidden(&output.case))
}

fn has_moodle_zip(report: &Report) -> bool {
    report.lms == Some(Lms::Moodle) && report.filter.is_empty() && report.shard.is_none()
}

/// Moodle's default group has none.
fn has_number(student: &SubmissionReport) -> bool {
    !student.id.is_empty() && student.id.bytes().all(|byte| byte.is_ascii_digit())
}

/// Names the students whom Moodle's upload cannot reach.
pub fn left_out_note(report: &Report) -> Option<String> {
    let students = report.submissions.iter();
    let left_out: Vec<String> = students
        .filter(|it| has_moodle_zip(report) && it.status != Status::Missing && !has_number(it))
        .map(SubmissionReport::who)
        .collect();
    (!left_out.is_empty()).then(|| {
        format!(
            "{MOODLE_ZIP} leaves out {}, for want of a Moodle participant number; upload their pages from {FEEDBACK}/ by hand",
            left_out.join(", ")
        )
    })
}

/// Moodle splits the folder's name at `_` and reads the number. Releases before 4.1 need the last `_`.
fn moodle_path(student: &SubmissionReport) -> String {
    let words = student.name.split(|c: char| !c.is_alphanumeric());
    let words: Vec<&str> = words.filter(|word| !word.is_empty()).collect();
    let name = words.join(" ");
    let name = match name[..name.floor_char_boundary(100)].trim_end() {
        "" => "Participant",
        name => name,
    };
    format!("{name}_{}_assignsubmission_file_/feedback.html", student.id)
}
