//! `marks.csv`, in which the TA types manual marks. The grader only ever adds rows and columns.

use std::collections::HashSet;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use engine::assignment::marks::ManualItem;
use model::text::folded;
use model::{Comment, Points, Status, SubmissionReport};

use super::sheet_table::{MarksTable, SheetStudent, has_feedback_column};
use super::staff_file;

pub const SHEET_NAME: &str = "marks.csv";
/// A copy that a spreadsheet saved in its own format. It is read too, and never written.
pub const WORKBOOK_NAME: &str = "marks.xlsx";

/// The sheet and its workbook copy. A file that does not exist is an empty table.
pub(super) struct Sheets {
    manual: Vec<ManualItem>,
    csv: MarksTable,
    workbook: MarksTable,
}

pub(super) struct SheetMarks {
    /// For each student, the mark in each manual part.
    pub by_student: Vec<Vec<Option<Points>>>,
    /// The rows that hold marks and belong to nobody who has handed in work.
    pub unclaimed: Vec<String>,
}

pub(super) struct SheetComments {
    pub by_student: Vec<Vec<Comment>>,
    /// For each file, the rows that hold feedback and belong to nobody.
    pub unclaimed: Vec<(&'static str, Vec<String>)>,
}

impl Sheets {
    pub fn read(root: &Path, manual: &[ManualItem]) -> Result<Self> {
        let mut names = HashSet::new();
        if let Some(twin) = manual.iter().find(|part| !names.insert(folded(&part.name))) {
            bail!(
                "autograde.toml has two [[manual]] items named {:?}; rename one",
                twin.name
            );
        }
        let read = |name: &str| {
            let path = root.join(name);
            let mut bytes = staff_file::read(&path)?;
            // Without manual parts, a file of this name may be anything.
            if manual.is_empty() && !has_feedback_column(&bytes) {
                bytes.clear();
            }
            parse(&path, &bytes, manual)
        };
        Ok(Self {
            manual: manual.to_vec(),
            workbook: read(WORKBOOK_NAME)?,
            csv: read(SHEET_NAME)?,
        })
    }

    /// A student who has handed in nothing has no marks. Fails where the two files disagree.
    pub fn marks_of(&self, students: &[SubmissionReport]) -> Result<SheetMarks> {
        let mut by_student = vec![vec![None; self.manual.len()]; students.len()];
        let present: Vec<usize> = (0..students.len())
            .filter(|&index| students[index].status != Status::Missing)
            .collect();
        let ids: Vec<&str> = present.iter().map(|&index| &*students[index].id).collect();
        let csv_rows = self.csv.rows_of(&ids);
        let workbook_rows = self.workbook.rows_of(&ids);

        for (position, &index) in present.iter().enumerate() {
            for (part, mark) in by_student[index].iter_mut().enumerate() {
                let in_csv = csv_rows[position].and_then(|row| row.marks[part]);
                let in_workbook = workbook_rows[position].and_then(|row| row.marks[part]);
                if let (Some(first), Some(second)) = (in_csv, in_workbook)
                    && first != second
                {
                    bail!(
                        "{} has {first} for {:?} in {SHEET_NAME}, and {second} in {WORKBOOK_NAME}; clear one cell, or delete the file that is out of date",
                        students[index].who(),
                        self.manual[part].name
                    );
                }
                *mark = in_csv.or(in_workbook);
            }
        }

        let mut unclaimed = self.csv.other_rows_with_marks(&csv_rows);
        for row in self.workbook.other_rows_with_marks(&workbook_rows) {
            unclaimed.push(format!("{row} of {WORKBOOK_NAME}"));
        }
        Ok(SheetMarks {
            by_student,
            unclaimed,
        })
    }

    pub fn comments_of(&self, students: &[SubmissionReport]) -> SheetComments {
        let ids: Vec<&str> = students.iter().map(|student| &*student.id).collect();
        let mut comments = SheetComments {
            by_student: vec![Vec::new(); students.len()],
            unclaimed: Vec::new(),
        };
        for (file, table) in [(SHEET_NAME, &self.csv), (WORKBOOK_NAME, &self.workbook)] {
            let mut unclaimed = Vec::new();
            for (row, student) in table.feedback_rows(&ids) {
                match student {
                    Some(index) => comments.by_student[index].push(Comment {
                        file: None,
                        line: None,
                        text: row.feedback.clone(),
                    }),
                    None => unclaimed.push(row.to_string()),
                }
            }
            comments.unclaimed.push((file, unclaimed));
        }
        comments
    }

    /// All who should have a row in `marks.csv`, if it lacks any row or column.
    pub fn students_to_list(&self, students: &[SubmissionReport]) -> Option<Vec<SheetStudent>> {
        if self.manual.is_empty() {
            return None;
        }
        let mut listed = Vec::new();
        for student in students {
            if student.status != Status::Missing {
                let (id, name) = (student.id.clone(), student.name.clone());
                listed.push(SheetStudent { id, name });
            }
        }
        self.csv.extended(&listed).map(|_| listed)
    }
}

/// Adds the rows and columns that the sheet lacks. It is read anew, as the TA may have saved it.
pub(super) fn extend(root: &Path, manual: &[ManualItem], students: &[SheetStudent]) -> Result<()> {
    let path = root.join(SHEET_NAME);
    staff_file::update(&path, |bytes| {
        Ok(parse(&path, bytes, manual)?.extended(students))
    })
}

fn parse(path: &Path, bytes: &[u8], manual: &[ManualItem]) -> Result<MarksTable> {
    ensure!(
        path.ends_with(WORKBOOK_NAME) || !lms::table::is_workbook(bytes),
        "{} is a workbook; save the sheet as CSV, or rename it to {WORKBOOK_NAME}",
        path.display()
    );
    MarksTable::parse(bytes, manual).with_context(|| path.display().to_string())
}
