//! Gives a class its marks, and writes all its outputs.

use std::collections::BTreeMap;
use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use engine::assignment::marks::{Deadline, ManualItem};
use engine::assignment::{Assignment, Decisions};
use engine::toolchain::is_binary;
use grades::marks::{Bindings, Journal, Marked, Marking, accept};
use grades::report::{
    COPIES, OutputFolder, SOURCES, Stale, file_names, student_stems, write_class,
};
use lms::{FeedbackZip, SheetOptions, Worksheet};
use model::text::plural;
use model::{AutoReport, Obstacle, Points, Report, ReportKind, Status, SubmissionReport};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use walkdir::WalkDir;

use super::copies;
use super::history::GradingHistory;
use super::options::Options;

/// The TA's own files, read and checked before any long work.
pub struct StaffFiles {
    pub decisions: Decisions,
    pub worksheet: Option<Worksheet>,
    /// By id, what was decided when each student was judged.
    pub judged_with: BTreeMap<String, SourceChoice>,
}

/// The decisions that change which files are judged.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct SourceChoice {
    main: Option<String>,
    folder: Option<String>,
}

impl SourceChoice {
    pub fn of(student: &SubmissionReport, decisions: &Decisions) -> Self {
        let decision = decisions.for_student(&student.id, &student.name, &student.origin.aliases);
        decision.map_or_else(Self::default, |it| Self {
            main: it.main,
            folder: it.typed_folder,
        })
    }

    /// Whether a student who was judged with `earlier` needs no new judging.
    fn is_met_by(&self, earlier: &Self, student: &SubmissionReport) -> bool {
        let tried = student.proposal.as_ref().map(|it| &it.main);
        let is_tried = self.main.is_some() && tried == Some(&self.main);
        self.folder == earlier.folder && (self.main == earlier.main || is_tried)
    }
}

pub struct ClassOutcome {
    pub report: Report,
    pub folder: PathBuf,
    /// The files for the LMS.
    pub uploads: Vec<PathBuf>,
    /// How to upload them.
    pub advice: Vec<String>,
    /// What the staff must mend.
    pub faults: Vec<String>,
    /// Whose grade is not as in the report that this one replaced, if it replaced one.
    pub changes: Option<Vec<String>>,
    /// What the search for copies has found, in a sentence.
    pub copies: Option<String>,
    pub basis: Box<Basis>,
}

/// All that it takes to mark a class again without judging.
pub struct Basis {
    auto: AutoReport,
    files: StaffFiles,
    pub(super) root: PathBuf,
    pub(super) manual: Vec<ManualItem>,
    pub(super) deadline: Option<Deadline>,
    max_score: Points,
}

impl Basis {
    pub(super) fn unmarked(&self) -> &Report {
        &self.auto.unmarked
    }

    pub(super) fn mark(&mut self, journal: &Journal) -> Result<Marked> {
        self.files.reload_decisions(&self.auto, &self.root)?;
        let marking = Marking {
            root: &self.root,
            manual: &self.manual,
            deadline: self.deadline.as_ref(),
            decisions: &self.files.decisions,
            worksheet: self.files.worksheet.as_ref(),
            max_score: self.max_score,
        };
        marking.mark_with(&self.auto, journal)
    }
}

impl StaffFiles {
    pub fn load(assignment: &Assignment, sheet: Option<&SheetOptions>) -> Result<Self> {
        let mut files = Self {
            decisions: Decisions::load(&assignment.root)?,
            worksheet: None,
            judged_with: BTreeMap::new(),
        };
        // A filtered run gives no grades, and its maximum is not the sheet's.
        if let Some(sheet) = sheet.filter(|_| assignment.filter.is_empty()) {
            let most = files.marking(assignment).max_grade();
            files.worksheet = Some(Worksheet::load(sheet, most)?);
        }
        files.marking(assignment).preflight()?;
        let mut names = [&file_names(ReportKind::Class)[..], &[SOURCES], &COPIES].concat();
        let filled = files.worksheet.as_ref().map(filled_name);
        names.extend(filled.as_deref());
        OutputFolder::check(&assignment.reports, &names)?;
        Ok(files)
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

    fn reload_decisions(&mut self, auto: &AutoReport, root: &Path) -> Result<()> {
        // What was decided during a long run was decided for the work of the last report.
        self.decisions = Decisions::load(root)?;
        let students = &auto.unmarked.submissions;
        let identities = (students.iter()).map(|it| (&*it.id, &*it.name, &*it.origin.aliases));
        self.decisions.check_unambiguous(identities)?;
        for student in students {
            let now = SourceChoice::of(student, &self.decisions);
            ensure!(
                (self.judged_with.get(&student.id)).is_some_and(|it| now.is_met_by(it, student)),
                "{}: the `main` or `folder` of {} changed after the judging; run `grade` again, or its shards",
                Decisions::FILE_NAME,
                student.who()
            );
        }
        Ok(())
    }

    /// Writes down the proposals that `accepted` names, and marks the class.
    fn mark(
        &mut self,
        auto: &AutoReport,
        assignment: &Assignment,
        accepted: &[String],
    ) -> Result<(Report, Bindings)> {
        self.reload_decisions(auto, &assignment.root)?;
        let (report, bindings) = self.marking(assignment).mark(auto)?;
        if accepted.is_empty() {
            return Ok((report, bindings));
        }
        let notes = accept(&assignment.root, &report, accepted, &bindings)?;
        self.decisions = Decisions::load(&assignment.root)?;
        let (mut report, bindings) = self.marking(assignment).mark(auto)?;
        report.notes.extend(notes);
        Ok((report, bindings))
    }

    /// Adds the marks, unless it is a shard. `sources` are the students' folders, in their order.
    pub fn publish(
        mut self,
        auto: AutoReport,
        accepted: &[String],
        sources: &[Option<PathBuf>],
        (options, assignment): (&Options, &Assignment),
        output: OutputFolder,
    ) -> Result<ClassOutcome> {
        let is_whole = auto.unmarked.shard.is_none();
        let marked = is_whole.then(|| self.mark(&auto, assignment, accepted));
        let (report, bindings) = marked.transpose()?.unzip();
        let mut report = report.unwrap_or_else(|| auto.unmarked.clone());
        let faults = unsettled_faults(&report, &auto.obstacles);
        report
            .notes
            .extend(faults.iter().filter(|_| is_whole).cloned());

        write_class(&report, sources, &output)?;
        (sources.par_iter().zip(student_stems(&report))).try_for_each(|(folder, stem)| {
            (folder.iter()).try_for_each(|it| copy_sources(it, &stem, &output))
        })?;
        let is_compared =
            is_whole && report.filter.is_empty() && sources.iter().flatten().nth(1).is_some();
        let copies =
            is_compared.then(|| copies::renew(&report, sources, options, assignment, &output));
        let copies = copies.transpose()?;
        let (folder, mut uploads) = (output.path().to_owned(), Vec::new());
        let mut advice = Vec::new();
        if let Some(worksheet) = self.worksheet.as_ref().filter(|_| is_whole) {
            let (name, filled) = (filled_name(worksheet), worksheet.filled(&report)?);
            output.write(&name, |out| out.write_all(&filled.bytes))?;
            advice = filled.advice;
            uploads.push(folder.join(name));
        }
        output.keep_out_of_git()?;
        output.commit(Stale::Remove)?;
        bindings.iter().try_for_each(Bindings::save)?;
        GradingHistory::save_with_reports(&assignment.root, &folder)?;
        uploads.extend(FeedbackZip::of(&report).map(|zip| folder.join(zip.name)));
        Ok(ClassOutcome {
            report,
            folder,
            uploads,
            advice,
            faults,
            changes: None,
            copies,
            basis: Box::new(Basis {
                auto,
                files: self,
                root: assignment.root.clone(),
                manual: assignment.manual.clone(),
                deadline: assignment.deadline.clone(),
                max_score: assignment.max_score(),
            }),
        })
    }
}

/// Each once, with whom it keeps from a grade.
fn unsettled_faults(report: &Report, obstacles: &[Option<Obstacle>]) -> Vec<String> {
    let mut by_fault: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
    for (student, obstacle) in report.submissions.iter().zip(obstacles) {
        if let (Status::Review, Some(Obstacle::Fault(fault))) = (student.status, obstacle) {
            by_fault.entry(fault).or_default().push(&student.name);
        }
    }
    let told = |(fault, names): (&str, Vec<&str>)| {
        let count = plural(names.len(), "student");
        format!("{fault} ({count}, such as {})", names[0])
    };
    by_fault.into_iter().map(told).collect()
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
