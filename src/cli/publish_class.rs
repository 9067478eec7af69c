//! Gives a class its marks, and writes all its outputs.

use std::collections::{BTreeMap, HashMap};
use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

use anyhow::Result;
use walkdir::WalkDir;

use super::args::SheetArgs;
use super::publish::print_summary;
use super::terminal::{self, Exit};
use crate::assignment::Assignment;
use crate::marks::{Decisions, Marking, Worksheet, WorksheetOptions};
use crate::model::{Report, ReportKind, Status};
use crate::report::{MOODLE_ZIP, OutputFolder, Stale, file_names, student_stems, write_all};
use crate::text::plural;
use crate::toolchain::is_binary;

pub const SOURCES: &str = "sources";

/// The TA's own files, read and checked before any long work.
pub struct Marks {
    pub decisions: Decisions,
    worksheet: Option<Worksheet>,
}

/// A class's report before its marks, with what else is to be written.
pub struct Results {
    pub report: Report,
    /// By student id, a folder whose files go to `sources/`.
    pub sources: HashMap<String, PathBuf>,
    /// Each student's id with what the staff must mend.
    pub faults: Vec<(String, String)>,
}

impl Marks {
    pub fn load(assignment: &Assignment, sheet: &SheetArgs) -> Result<Self> {
        let mut marks = Self {
            decisions: Decisions::load(&assignment.root)?,
            worksheet: None,
        };
        let options = WorksheetOptions {
            column: sheet.column.clone(),
            scale: sheet.scale,
        };
        let max_grade = marks.marking(assignment).max_grade();
        // A filtered run gives no grades, and its maximum is not the sheet's.
        let path = sheet
            .worksheet
            .as_deref()
            .filter(|_| assignment.filter.is_empty());
        marks.worksheet = path
            .map(|path| Worksheet::load(path, &options, max_grade))
            .transpose()?;
        marks.marking(assignment).preflight()?;
        let mut names = [file_names(ReportKind::Class), &[SOURCES]].concat();
        let filled = marks.worksheet.as_ref().map(filled_name);
        names.extend(filled.as_deref());
        OutputFolder::check(&assignment.reports, &names)?;
        Ok(marks)
    }

    fn marking<'a>(&'a self, assignment: &'a Assignment) -> Marking<'a> {
        Marking {
            root: &assignment.root,
            manual: &assignment.manual,
            deadline: assignment.deadline.as_ref(),
            decisions: &self.decisions,
            worksheet: self.worksheet.as_ref(),
            max_score: assignment.max_score(),
        }
    }

    /// Adds the marks, unless it is a shard, and writes every output.
    pub fn publish(&self, assignment: &Assignment, results: Results) -> Result<Exit> {
        let Results {
            mut report,
            sources,
            faults,
        } = results;
        let is_whole = report.shard.is_none();
        if is_whole {
            self.marking(assignment).apply(&mut report)?;
        }
        let unsettled: HashMap<&String, &String> = report
            .submissions
            .iter()
            .filter(|it| it.status == Status::Review)
            .map(|it| (&it.id, &it.name))
            .collect();
        let mut by_fault: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
        for (id, fault) in &faults {
            if let Some(name) = unsettled.get(id) {
                by_fault.entry(fault).or_default().push(name);
            }
        }
        let told = |(fault, names): (&&str, &Vec<&str>)| {
            format!(
                "{fault} ({}, such as {})",
                plural(names.len(), "student"),
                names[0]
            )
        };
        let faults: Vec<String> = by_fault.iter().map(told).collect();
        if is_whole {
            report.notes.extend(faults.iter().cloned());
        }

        let output = OutputFolder::begin(&assignment.reports)?;
        write_all(&report, &output)?;
        for (submission, stem) in report.submissions.iter().zip(student_stems(&report)) {
            if let Some(folder) = sources.get(&submission.id) {
                copy_sources(folder, &stem, &output)?;
            }
        }
        let worksheet = self.worksheet.as_ref().filter(|_| is_whole);
        let filled = worksheet
            .map(|worksheet| {
                worksheet
                    .filled(&report)
                    .map(|bytes| (filled_name(worksheet), bytes))
            })
            .transpose()?;
        if let Some((name, bytes)) = &filled {
            output.write(name, |out| out.write_all(bytes))?;
        }
        output.commit(Stale::Remove)?;
        print_summary(&report, &assignment.reports)?;
        let uploads = filled
            .iter()
            .map(|(name, _)| name.as_str())
            .chain([MOODLE_ZIP]);
        for path in uploads
            .map(|name| assignment.reports.join(name))
            .filter(|path| path.exists())
        {
            terminal::say(&format!("Upload: {}", terminal::shown(&path)))?;
        }
        faults
            .iter()
            .take(10)
            .for_each(|fault| terminal::error(fault));
        Ok(if faults.is_empty() {
            Exit::Passed
        } else {
            Exit::Fault
        })
    }
}

fn filled_name(worksheet: &Worksheet) -> String {
    let name = worksheet.file_name();
    let is_taken = file_names(ReportKind::Class)
        .iter()
        .any(|ours| ours.eq_ignore_ascii_case(name));
    format!("{}{name}", if is_taken { "filled-" } else { "" })
}

/// Binaries are not for reading.
fn copy_sources(folder: &Path, stem: &str, output: &OutputFolder) -> Result<()> {
    let files = WalkDir::new(folder)
        .into_iter()
        .flatten()
        .filter(|entry| entry.file_type().is_file());
    for file in files.filter(|file| !is_binary(file.path())) {
        let name = file.path().strip_prefix(folder)?.to_string_lossy();
        output.write(&format!("{SOURCES}/{stem}/{name}"), |out| {
            io::copy(&mut File::open(file.path())?, out).map(drop)
        })?;
    }
    Ok(())
}
