//! All that the staff have recorded about a class, whichever file holds it.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Result;
use engine::assignment::marks::ManualItem;
use engine::assignment::{DESK_FOLDER, Decision, Decisions};
use model::text::listed;
use model::{Cause, Comment, Points, SubmissionReport};

use super::bindings::{Binding, Bindings, Entry};
use super::journal::Journal;
use super::record::{Record, Settlement};
use super::sheet::{self, SHEET_NAME, Sheets};
use super::sheet_table::SheetStudent;

/// The staff's files, as they were when they were read.
pub struct Ledger {
    root: PathBuf,
    manual: Vec<ManualItem>,
    decisions: Decisions,
    sheets: Sheets,
    journal: Arc<Journal>,
    bindings: Bindings,
}

/// What the ledger holds about one student.
#[derive(Debug)]
pub(super) struct StudentRecords<'a> {
    /// From `decisions.toml`.
    pub decision: Option<Decision>,
    /// From `marks.csv`: a mark for each manual part, unless its cell is blank.
    pub sheet_marks: Vec<Option<Points>>,
    /// From the feedback column of `marks.csv`.
    pub sheet_comments: Vec<Comment>,
    /// From the markers' journals, the oldest first.
    pub desk: &'a [Record],
    /// From `bindings.toml`: the work that each of the above was made for.
    pub binding: Binding,
}

/// The ledger, divided among the students of a class.
pub(super) struct ClassRecords<'a> {
    /// In the order of the students.
    pub students: Vec<StudentRecords<'a>>,
    pub unclaimed: Unclaimed,
    /// Who should have a row in `marks.csv`. It is `None` if the sheet lacks no row or column.
    pub sheet_students: Option<Vec<SheetStudent>>,
}

/// What the ledger holds for nobody in the class.
pub(super) struct Unclaimed {
    pub decision_keys: Vec<String>,
    sheet_marks: Vec<String>,
    /// Each with the name of its file.
    sheet_comments: Vec<(&'static str, Vec<String>)>,
    desk_records: Vec<String>,
}

/// What should be stored after a marking. Nothing is written until one of its methods is called.
#[derive(Debug)]
pub struct LedgerUpdate {
    root: PathBuf,
    manual: Vec<ManualItem>,
    sheet_students: Option<Vec<SheetStudent>>,
    changed_bindings: Bindings,
}

impl Ledger {
    /// Reads the files in the assignment folder. It fails if any of them is faulty, so that no
    /// grade is given without some of its marks.
    pub fn read(root: &Path, manual: &[ManualItem]) -> Result<Self> {
        Self::with_journal(root, manual, Arc::new(Journal::read(root)))
    }

    /// Like [`Self::read`], for a caller that needs the journal even if another file is faulty.
    pub fn with_journal(root: &Path, manual: &[ManualItem], journal: Arc<Journal>) -> Result<Self> {
        let decisions = Decisions::load(root)?;
        let sheets = Sheets::read(root, manual)?;
        journal.ensure_undamaged()?;
        Ok(Self {
            root: root.to_owned(),
            manual: manual.to_vec(),
            decisions,
            sheets,
            journal,
            bindings: Bindings::load(root)?,
        })
    }

    pub fn decisions(&self) -> &Decisions {
        &self.decisions
    }

    pub(super) fn journal(&self) -> &Journal {
        &self.journal
    }

    /// Fails if a record could belong to two students, or a student has records that conflict.
    pub(super) fn records_of(&self, students: &[SubmissionReport]) -> Result<ClassRecords<'_>> {
        let decision_keys = self.decisions.check_class(students)?;
        let marks = self.sheets.marks_of(students)?;
        let comments = self.sheets.comments_of(students);
        let is_known_class = self.bindings.has_any_of(students);

        let mut records = Vec::with_capacity(students.len());
        let cells = marks.by_student.into_iter().zip(comments.by_student);
        for (student, (sheet_marks, sheet_comments)) in students.iter().zip(cells) {
            records.push(StudentRecords {
                decision: self.decisions.of(student),
                sheet_marks,
                sheet_comments,
                desk: self.journal.of_student(&student.id),
                binding: self.bindings.of(student, is_known_class),
            });
        }
        Ok(ClassRecords {
            students: records,
            unclaimed: Unclaimed {
                decision_keys,
                sheet_marks: marks.unclaimed,
                sheet_comments: comments.unclaimed,
                desk_records: self.unclaimed_desk_records(students),
            },
            sheet_students: self.sheets.students_to_list(students),
        })
    }

    /// The student ids and manual parts that the journal names and the class does not have.
    fn unclaimed_desk_records(&self, students: &[SubmissionReport]) -> Vec<String> {
        let mut unknown_ids: BTreeSet<&str> = self.journal.student_ids().collect();
        let mut names = BTreeSet::new();
        for student in students {
            unknown_ids.remove(student.id.as_str());
            let records = self.journal.of_student(&student.id);
            for selection in records.iter().filter_map(Record::selection) {
                if self.manual.iter().all(|part| part.name != selection.part) {
                    names.insert(selection.part.as_str());
                }
            }
        }
        names.extend(unknown_ids);
        names.iter().map(|name| format!("{name:?}")).collect()
    }

    /// `bindings` are those that marking has given, by student id.
    pub(super) fn update(
        &self,
        sheet_students: Option<Vec<SheetStudent>>,
        bindings: BTreeMap<String, Binding>,
    ) -> LedgerUpdate {
        LedgerUpdate {
            root: self.root.clone(),
            manual: self.manual.clone(),
            sheet_students,
            changed_bindings: self.bindings.changed_among(bindings),
        }
    }
}

impl<'a> StudentRecords<'a> {
    /// The records that hold for one upload only, in one form. `work` is the digest of the present
    /// upload. An extension is not among them, as it holds for any upload.
    pub fn entries<'s>(&'s self, manual: &'s [ManualItem], work: Option<&str>) -> Vec<Entry<'s>> {
        let mut entries = Vec::new();
        if let Some(decision) = &self.decision {
            entries.extend(decision.main.as_deref().map(Entry::Main));
            entries.extend(decision.typed_folder.as_deref().map(Entry::Folder));
            entries.extend(decision.score.map(Entry::Score));
            entries.extend(decision.grade.map(Entry::Grade));
            entries.extend(decision.days_late.map(Entry::DaysLate));
            for &cause in &decision.accept {
                if cause != Cause::NewWork {
                    entries.push(Entry::Accept(cause));
                }
            }
        }
        for (part, mark) in manual.iter().zip(&self.sheet_marks) {
            if let Some(points) = *mark {
                let part = &part.name;
                entries.push(Entry::SheetMark { part, points });
            }
        }
        // A desk record names its upload, so it needs a binding only once that is not the present
        // one. The settlement of another upload's review simply has no effect.
        for record in self.desk {
            if let Some(made_for) = record.work.as_deref()
                && Some(made_for) != work
                && record.settlement().is_none()
            {
                let id = &record.id;
                entries.push(Entry::Desk { id, made_for });
            }
        }
        entries
    }

    /// The causes that `decisions.toml` accepts.
    pub fn accepted_causes(&self) -> &[Cause] {
        match &self.decision {
            Some(decision) => &decision.accept,
            None => &[],
        }
    }

    /// How the markers have settled reviews of the upload with this digest, the oldest first.
    pub fn settlements(&self, work: Option<&str>) -> Vec<&'a Settlement> {
        self.desk
            .iter()
            .filter(|record| record.work.as_deref() == work)
            .filter_map(Record::settlement)
            .collect()
    }
}

impl Unclaimed {
    pub fn into_notes(self) -> Vec<String> {
        let mut notes = Vec::new();
        let mut note = |file: &str, what: &str, names: &[String]| {
            if !names.is_empty() {
                notes.push(format!("{file} has {what}: {}", listed(names)));
            }
        };
        for (file, rows) in &self.sheet_comments {
            note(file, "feedback under ids that are no student's", rows);
        }
        let what = "keys that fit no student, and have no effect";
        note(Decisions::FILE_NAME, what, &self.decision_keys);
        let what = "marks under ids that are no graded student's";
        note(SHEET_NAME, what, &self.sheet_marks);
        let what = "marks for ids or [[manual]] items that are not in this class";
        note(DESK_FOLDER, what, &self.desk_records);
        notes
    }
}

impl LedgerUpdate {
    /// Gives `marks.csv` a row for each student and a column for each manual part.
    pub fn extend_sheet(&self) -> Result<()> {
        match &self.sheet_students {
            Some(students) => sheet::extend(&self.root, &self.manual, students),
            None => Ok(()),
        }
    }

    /// Records that the staff have seen the marked work, so that what they decide from now on is
    /// for that work. Call it only once they can see the report.
    pub fn save_bindings(&self) -> Result<()> {
        self.changed_bindings.save()
    }
}
