//! Gives a judged class its marks.

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::Result;
use engine::assignment::{Assignment, Decisions};
use grades::marks::{Ledger, MarkingScheme};
use grades::report::OutputFolder;
use lms::{SheetOptions, Worksheet};
use model::text::plural;
use model::{AutoReport, Obstacle, Report, Status};

use super::class_reports::{self, ClassReports};
use super::history::GradingHistory;
use super::options::Options;
use super::term::Term;
use super::unmarked::{SourceChoice, UnmarkedClass};

/// The TA's own files, read and checked before any long work.
pub struct StaffFiles {
    pub decisions: Decisions,
    pub scheme: MarkingScheme,
    pub worksheet: Option<Worksheet>,
    sheet: Option<SheetOptions>,
    /// By id, what was decided when each student was judged. The caller fills it in.
    pub judged_with: BTreeMap<String, SourceChoice>,
}

/// What grading a class has given and written.
pub struct ClassOutcome {
    pub report: Report,
    pub folder: PathBuf,
    /// The files for the LMS.
    pub uploads: Vec<PathBuf>,
    /// How to upload them.
    pub advice: Vec<String>,
    /// What the staff must fix.
    pub faults: Vec<String>,
    /// Whose grade is not as in the report that this one replaced, if it replaced one.
    pub changes: Option<Vec<String>>,
    /// What its slip days have changed in the course's later assignments.
    pub later_changes: Vec<String>,
    /// What the search for copies has found, in a sentence.
    pub copies: Option<String>,
    pub(super) unmarked: Box<UnmarkedClass>,
}

impl StaffFiles {
    /// Also fails if the marks cannot be read or the reports cannot be written.
    pub fn load(assignment: &Assignment, sheet: Option<&SheetOptions>) -> Result<Self> {
        let ledger = Ledger::read(&assignment.root, &assignment.manual)?;
        let scheme = MarkingScheme::of(assignment, Term::context_of(&assignment.root)?);
        let mut worksheet = None;
        // A filtered run gives no grades, and its maximum is not the sheet's.
        if let Some(sheet) = sheet
            && assignment.filter.is_empty()
        {
            worksheet = Some(Worksheet::load(sheet, scheme.max_grade())?);
        }
        class_reports::check_folder(&assignment.reports, worksheet.as_ref())?;
        Ok(Self {
            decisions: ledger.decisions().clone(),
            scheme,
            worksheet,
            sheet: sheet.cloned(),
            judged_with: BTreeMap::new(),
        })
    }

    /// Marks the class, unless it is a shard, and writes its reports.
    ///
    /// `accepted` are the arguments of `--accept`, and `sources` are the students' folders, in
    /// the order of the students.
    pub fn publish(
        self,
        auto: AutoReport,
        accepted: &[String],
        sources: &[Option<PathBuf>],
        (options, assignment): (&Options, &Assignment),
        output: OutputFolder,
    ) -> Result<ClassOutcome> {
        let class = UnmarkedClass {
            auto,
            root: assignment.root.clone(),
            scheme: self.scheme,
            worksheet: self.worksheet,
            judged_with: self.judged_with,
        };
        let (mut report, update) = class.report_to_publish(accepted)?;
        let faults = unsettled_faults(&report, &class.auto.obstacles);
        if report.shard.is_none() {
            report.notes.extend(faults.iter().cloned());
            report
                .notes
                .extend(Term::note_on_unlisted(&assignment.root)?);
        }

        let reports = ClassReports {
            report: &report,
            sources,
            worksheet: class.worksheet.as_ref(),
            options,
            assignment,
        };
        let written = reports.write(output)?;
        if let Some(update) = update {
            update.save_bindings()?;
        }
        GradingHistory::save_with_reports(&assignment.root, &written.folder)?;
        let mut later_changes = Vec::new();
        if report.shard.is_none() && report.filter.is_empty() {
            class.save(&written.folder, self.sheet)?;
            if let Some(context) = &class.scheme.course {
                later_changes = Term::later_changes(context)?;
            }
        }
        Ok(ClassOutcome {
            report,
            folder: written.folder,
            uploads: written.uploads,
            advice: written.advice,
            faults,
            changes: None,
            later_changes,
            copies: written.copies,
            unmarked: Box::new(class),
        })
    }
}

/// The faults of the grader or the staff that keep students from a grade, each named once.
fn unsettled_faults(report: &Report, obstacles: &[Option<Obstacle>]) -> Vec<String> {
    let mut names_by_fault: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
    for (student, obstacle) in report.submissions.iter().zip(obstacles) {
        if let (Status::Review, Some(Obstacle::Fault(fault))) = (student.status, obstacle) {
            names_by_fault.entry(fault).or_default().push(&student.name);
        }
    }
    let mut faults = Vec::new();
    for (fault, names) in names_by_fault {
        let count = plural(names.len(), "student");
        faults.push(format!("{fault} ({count}, such as {})", names[0]));
    }
    faults
}

#[cfg(test)]
mod tests {
    use model::Cause;

    use super::*;
    use crate::app::test_class::{class_of, student};

    #[test]
    fn a_fault_is_named_once_and_only_while_it_is_unsettled() {
        let mut students = ["ada", "bob", "cy"].map(|id| student(id, 0.0));
        for student in &mut students[1..] {
            student.set_aside(Cause::Grader, "no compiler");
        }
        let obstacles = vec![Some(Obstacle::Fault("no compiler".into())); 3];
        assert_eq!(
            unsettled_faults(&class_of(students), &obstacles),
            ["no compiler (2 students, such as bob)"]
        );
    }
}
