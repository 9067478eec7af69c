//! Gives a judged class its marks.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Result, ensure};
use engine::assignment::{Assignment, Decisions};
use grades::marks::{
    Journal, Ledger, LedgerUpdate, MarkedClass, MarkingScheme, accept, mark_class,
};
use grades::report::OutputFolder;
use lms::{SheetOptions, Worksheet};
use model::text::plural;
use model::{AutoReport, Obstacle, Report, Status, SubmissionReport};
use serde::{Deserialize, Serialize};

use super::class_reports::{self, ClassReports};
use super::history::GradingHistory;
use super::options::Options;

/// The TA's own files, read and checked before any long work.
pub struct StaffFiles {
    pub decisions: Decisions,
    pub worksheet: Option<Worksheet>,
    /// By id, what was decided when each student was judged. The caller fills it in.
    pub judged_with: BTreeMap<String, SourceChoice>,
}

/// The decisions that change which of a student's files are judged.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct SourceChoice {
    main: Option<String>,
    folder: Option<String>,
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
    /// What the search for copies has found, in a sentence.
    pub copies: Option<String>,
    pub(super) unmarked: Box<UnmarkedClass>,
}

/// A judged class, with all that it takes to mark it again and again.
pub(super) struct UnmarkedClass {
    pub auto: AutoReport,
    /// The assignment folder.
    pub root: PathBuf,
    pub scheme: MarkingScheme,
    worksheet: Option<Worksheet>,
    judged_with: BTreeMap<String, SourceChoice>,
}

impl StaffFiles {
    /// Also fails if the marks cannot be read or the reports cannot be written.
    pub fn load(assignment: &Assignment, sheet: Option<&SheetOptions>) -> Result<Self> {
        let ledger = Ledger::read(&assignment.root, &assignment.manual)?;
        let mut worksheet = None;
        // A filtered run gives no grades, and its maximum is not the sheet's.
        if let Some(sheet) = sheet
            && assignment.filter.is_empty()
        {
            let max_grade = MarkingScheme::of(assignment).max_grade();
            worksheet = Some(Worksheet::load(sheet, max_grade)?);
        }
        class_reports::check_folder(&assignment.reports, worksheet.as_ref())?;
        Ok(Self {
            decisions: ledger.decisions().clone(),
            worksheet,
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
            scheme: MarkingScheme::of(assignment),
            worksheet: self.worksheet,
            judged_with: self.judged_with,
        };
        let (mut report, update) = class.report_to_publish(accepted)?;
        let faults = unsettled_faults(&report, &class.auto.obstacles);
        if report.shard.is_none() {
            report.notes.extend(faults.iter().cloned());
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
        Ok(ClassOutcome {
            report,
            folder: written.folder,
            uploads: written.uploads,
            advice: written.advice,
            faults,
            changes: None,
            copies: written.copies,
            unmarked: Box::new(class),
        })
    }
}

impl UnmarkedClass {
    /// Marks the class from the staff's files as they are now. It writes nothing.
    pub fn mark(&self, journal: Arc<Journal>) -> Result<MarkedClass> {
        let ledger = Ledger::with_journal(&self.root, &self.scheme.manual, journal)?;
        self.ensure_judged_as_decided(ledger.decisions())?;
        mark_class(&self.auto, &self.scheme, &ledger, self.worksheet.as_ref())
    }

    /// Also extends `marks.csv`, and writes what is `accepted` into `decisions.toml`. The bindings
    /// of the update are left to be saved with the report. A shard gets no marks and no update.
    fn report_to_publish(&self, accepted: &[String]) -> Result<(Report, Option<LedgerUpdate>)> {
        if self.auto.unmarked.shard.is_some() {
            return Ok((self.auto.unmarked.clone(), None));
        }
        let journal = Arc::new(Journal::read(&self.root));
        let mut marked = self.mark(Arc::clone(&journal))?;
        marked.update.extend_sheet()?;
        if !accepted.is_empty() {
            let notes = accept(&self.root, &marked, accepted)?;
            marked = self.mark(journal)?;
            marked.report.notes.extend(notes);
        }
        tracing::info!(
            students = marked.report.submissions.len(),
            "marked the class"
        );
        Ok((marked.report, Some(marked.update)))
    }

    /// The TA may have changed `decisions.toml` during a long run, or while the desk is open.
    fn ensure_judged_as_decided(&self, decisions: &Decisions) -> Result<()> {
        let students = &self.auto.unmarked.submissions;
        decisions.check_class(students)?;
        for student in students {
            let wanted = SourceChoice::of(student, decisions);
            let judged_with = self.judged_with.get(&student.id);
            ensure!(
                judged_with.is_some_and(|earlier| wanted.is_met_by(earlier, student)),
                "{}: the `main` or `folder` of {} changed after the judging; run `grade` again, or its shards",
                Decisions::FILE_NAME,
                student.who()
            );
        }
        Ok(())
    }
}

impl SourceChoice {
    pub fn of(student: &SubmissionReport, decisions: &Decisions) -> Self {
        match decisions.of(student) {
            Some(decision) => Self {
                main: decision.main,
                folder: decision.typed_folder,
            },
            None => Self::default(),
        }
    }

    /// Whether a student who was judged with `earlier` needs no new judging.
    fn is_met_by(&self, earlier: &Self, student: &SubmissionReport) -> bool {
        // A review that proposes a main file has judged that file.
        let proposed = student.proposal.as_ref().map(|proposal| &proposal.main);
        let is_proposed = self.main.is_some() && proposed == Some(&self.main);
        self.folder == earlier.folder && (self.main == earlier.main || is_proposed)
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
    use std::fs;

    use model::{Cause, Points};
    use tempfile::TempDir;

    use super::*;
    use crate::app::test_class::{class_of, student};

    /// Ada was judged with no decision. Her review proposes `b.c` as the main file.
    fn judged() -> (TempDir, UnmarkedClass) {
        let folder = tempfile::tempdir().unwrap();
        let mut ada = student("ada", 7.0);
        let reasons = [(Cause::Main, "two programs".to_owned())];
        ada.propose(reasons.into(), Some("b.c".to_owned()));
        let class = UnmarkedClass {
            auto: AutoReport {
                unmarked: class_of([ada]),
                obstacles: vec![None],
            },
            root: folder.path().to_owned(),
            scheme: MarkingScheme {
                max_score: Points(10.0),
                manual: Vec::new(),
                deadline: None,
            },
            worksheet: None,
            judged_with: [("ada".to_owned(), SourceChoice::default())].into(),
        };
        (folder, class)
    }

    fn grade_in(report: &Report) -> Option<Points> {
        report.submissions[0].mark.as_ref().unwrap().grade
    }

    #[test]
    fn only_the_main_file_that_was_judged_can_be_chosen_afterwards() {
        let (folder, class) = judged();
        fs::create_dir(folder.path().join("fixed")).unwrap();
        let mark_with = |line: &str| {
            let path = folder.path().join("decisions.toml");
            fs::write(path, format!("[ada]\n{line}")).unwrap();
            class.mark(Arc::default()).map(|it| grade_in(&it.report))
        };
        assert_eq!(mark_with("").unwrap(), None);
        assert_eq!(mark_with("main = 'b.c'").unwrap(), Some(Points(7.0)));
        for line in ["main = 'a.c'", "folder = 'fixed'"] {
            let error = mark_with(line).unwrap_err().to_string();
            assert!(error.contains("changed after the judging"), "{error}");
        }
    }

    #[test]
    fn what_is_accepted_counts_in_the_same_run() {
        let (folder, class) = judged();
        let (report, _) = class.report_to_publish(&["main".to_owned()]).unwrap();
        assert_eq!(grade_in(&report), Some(Points(7.0)));
        let written = fs::read_to_string(folder.path().join("decisions.toml")).unwrap();
        assert_eq!(written, "[\"id:ada\"]\nmain = \"b.c\"\n");
    }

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
