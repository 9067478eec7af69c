//! Which column of the worksheet is which. English headings name the columns. In any other
//! language, their order and their contents tell them apart.

use std::collections::HashSet;
use std::ops::Range;

use anyhow::{Context, Result, bail, ensure};
use model::text::listed;

use super::status;
use crate::dates;
use crate::table::{Row, number};

pub(super) struct Columns {
    pub id: usize,
    pub grade: usize,
    pub maximum: Option<usize>,
    pub status: Option<usize>,
    /// The columns that may be "Grade can be changed".
    pub editable: Range<usize>,
    pub name: Option<usize>,
    pub submitted_at: Option<usize>,
    pub graded_at: Option<usize>,
    pub due_at: Option<usize>,
    pub comment: Option<usize>,
    pub other_ids: Vec<usize>,
    /// The columns that may name the student's group.
    pub groups: Vec<usize>,
}

impl Columns {
    /// `students` are the participants' rows, and `chosen` is the heading that `--column` gives.
    pub fn find(header: &Row, students: &[&Row], chosen: Option<&str>) -> Result<Self> {
        let finder = Finder { header, students };
        let id = id_column(header);
        let grade = finder.grade(chosen)?;
        let maximum = finder.maximum(grade);
        ensure!(
            maximum.is_some() || header.column("Scale").is_none(),
            "the assignment is graded on a scale; set its grade type to points in Moodle"
        );
        let editable = match header.column("Grade can be changed") {
            Some(column) => column..column + 1,
            // It follows the maximum, or the state of the marking workflow after that.
            None => grade + 2..grade + 4,
        };
        let by_heading = Self {
            id,
            grade,
            maximum,
            status: header.column("Status").or_else(|| finder.status(grade)),
            editable,
            name: header.column("Full name"),
            submitted_at: header.column("Last modified (submission)"),
            graded_at: header.column("Last modified (grade)"),
            due_at: header.column("Due date"),
            comment: header.column("Feedback comments"),
            other_ids: header.columns(&["Email address", "Username", "ID number"]),
            groups: header.columns(&["Group"]),
        };
        let is_english = header.column("Identifier").is_some() && header.column("Grade").is_some();
        if is_english {
            return Ok(by_heading);
        }

        let (submitted_at, graded_at) = finder.times(grade).unzip();
        let after_name = id + 2..grade;
        Ok(Self {
            // Under blind marking the status follows the identifier, and there is no name.
            name: finder.holds_names(id + 1).then_some(id + 1),
            submitted_at,
            graded_at,
            due_at: finder.due_date(grade),
            comment: graded_at
                .map(|column| column + 1)
                .filter(|&column| !header.cell(column).is_empty()),
            other_ids: after_name
                .clone()
                .filter(|&column| finder.holds_identifiers(column))
                .collect(),
            groups: after_name.collect(),
            ..by_heading
        })
    }

    /// The status column, or all that it could be.
    pub(crate) fn possible_statuses(&self) -> Range<usize> {
        match self.status {
            Some(column) => column..column + 1,
            None => self.id + 1..self.grade,
        }
    }
}

pub(super) fn id_column(header: &Row) -> usize {
    header
        .column("Identifier")
        .unwrap_or_else(|| header.leading_blanks())
}

/// Finds columns by their contents.
struct Finder<'t> {
    header: &'t Row,
    students: &'t [&'t Row],
}

impl Finder<'_> {
    fn cells(&self, column: usize) -> impl Iterator<Item = &str> {
        self.students.iter().map(move |row| row.cell(column))
    }

    fn holds_one_number(&self, column: usize) -> bool {
        let mut numbers = self.cells(column).map(number);
        match numbers.next() {
            Some(first @ Some(_)) => numbers.all(|other| other == first),
            _ => false,
        }
    }

    fn holds_names(&self, column: usize) -> bool {
        let distinct: HashSet<_> = self.cells(column).collect();
        distinct.len() * 2 > self.students.len()
    }

    fn holds_identifiers(&self, column: usize) -> bool {
        self.holds_names(column) && self.cells(column).all(|cell| !cell.contains(' '))
    }

    /// The grade comes right before the maximum, which is one number for all, and then a word.
    fn grade(&self, chosen: Option<&str>) -> Result<usize> {
        let headings = || listed(&self.header.cells);
        if let Some(chosen) = chosen {
            return self.header.column(chosen).with_context(|| {
                format!(
                    "no column is headed {chosen:?}; give --column one of {}",
                    headings()
                )
            });
        }
        if let Some(column) = self.header.column("Grade") {
            return Ok(column);
        }
        let may_be_grade = |cell: &str| cell.is_empty() || number(cell).is_some();
        let fits = |&column: &usize| {
            self.cells(column).all(may_be_grade)
                && self.holds_one_number(column + 1)
                && self.cells(column + 2).all(|cell| number(cell).is_none())
        };
        let candidates: Vec<_> = (0..self.header.cells.len()).filter(fits).collect();
        let [column] = candidates[..] else {
            bail!(
                "it is not clear which column takes the grades; give --column one of {}",
                headings()
            );
        };
        Ok(column)
    }

    fn maximum(&self, grade: usize) -> Option<usize> {
        self.header
            .column("Maximum grade")
            .or_else(|| self.holds_one_number(grade + 1).then_some(grade + 1))
    }

    /// The column in which most cells have several parts, like a status.
    fn status(&self, grade: usize) -> Option<usize> {
        (1..grade).find(|&column| {
            let cells = self.cells(column);
            let joined = cells.filter(|cell| cell.contains(status::SEPARATOR));
            joined.count() * 2 > self.students.len()
        })
    }

    /// If some student has dates of their own, three columns before the grade give everybody's:
    /// the opening, the due date and the cut-off.
    fn due_date(&self, grade: usize) -> Option<usize> {
        let may_be_date = |cell| {
            dates::looks_like_time(cell) && status::extension_in_unknown_cell(cell).is_none()
        };
        let takes_dates = |column| self.cells(column).all(may_be_date);
        let dated: Vec<_> = (1..grade)
            .filter(|&column| takes_dates(column) && !self.cells(column).all(dates::is_blank))
            .collect();
        let middle = dated
            .iter()
            .find(|&&column| takes_dates(column - 1) && takes_dates(column + 1));
        middle.or(dated.last()).copied()
    }

    /// After the grade come two columns of times: the submission's, then the grade's.
    fn times(&self, grade: usize) -> Option<(usize, usize)> {
        let mut columns = (grade + 1..self.header.cells.len()).filter(|&column| {
            self.cells(column).all(dates::looks_like_time)
                && self.cells(column).any(|cell| !cell.is_empty())
        });
        columns.next().zip(columns.next())
    }
}
