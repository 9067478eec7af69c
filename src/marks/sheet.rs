//! `marks.csv`, in which the TA types manual marks. The grader only ever adds rows and columns.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};

use super::staff_file::{read_if_present, update};
use super::table::{self, Row, Table, bare_id};
use super::{ManualItem, folded};
use crate::model::{Points, SubmissionReport};
use crate::text::spreadsheet_text;

pub const SHEET_NAME: &str = "marks.csv";

/// The BOM makes Excel read the names as UTF-8.
const EMPTY_SHEET: &str = "\u{feff}id,name\n";

/// One per manual item.
pub(super) type Marks = Vec<Option<Points>>;

pub(super) struct Sheet<'a> {
    items: &'a [ManualItem],
    table: Table,
    id_column: usize,
    /// One per row of the table.
    marks: Vec<Marks>,
}

pub(super) struct Typed {
    /// One per student.
    pub marks: Vec<Marks>,
    /// The rows that hold marks and belong to none of the students.
    pub unclaimed: Vec<String>,
}

/// Reads the students' marks, and gives the sheet a row for each student and a column for each item.
pub(super) fn read_and_extend(
    root: &Path,
    items: &[ManualItem],
    students: &[&SubmissionReport],
) -> Result<Typed> {
    update(&root.join(SHEET_NAME), |bytes| {
        let sheet = Sheet::of(root, bytes, items)?;
        let rows = sheet.rows_of(students);
        Ok((sheet.extended(students, &rows), sheet.typed(&rows)))
    })
}

impl<'a> Sheet<'a> {
    pub fn read(root: &Path, items: &'a [ManualItem]) -> Result<Self> {
        Self::of(
            root,
            read_if_present(&root.join(SHEET_NAME))?.as_deref(),
            items,
        )
    }

    fn of(root: &Path, bytes: Option<&[u8]>, items: &'a [ManualItem]) -> Result<Self> {
        let mut names = HashSet::new();
        if let Some(twin) = items.iter().find(|item| !names.insert(folded(&item.name))) {
            bail!(
                "autograde.toml has two [[manual]] items named {:?}; rename one",
                twin.name
            );
        }
        Self::parse(bytes, items).with_context(|| root.join(SHEET_NAME).display().to_string())
    }

    fn parse(bytes: Option<&[u8]>, items: &'a [ManualItem]) -> Result<Self> {
        let content = bytes.filter(|it| !it.trim_ascii().is_empty());
        let table = Table::parse(content.unwrap_or(EMPTY_SHEET.as_bytes()), |row, _| {
            row.column("id").is_some()
        })?
        .context("it has no header with an `id` column; restore that row, or move the file away to get a new sheet")?;
        let mut sheet = Self {
            items,
            id_column: table.header.column("id").unwrap_or_default(),
            table,
            marks: Vec::new(),
        };
        let columns = items.iter().map(|item| sheet.column_of(item));
        let columns = columns.collect::<Result<Vec<_>>>()?;
        sheet.check_widths()?;
        for row in &sheet.table.rows {
            let marks = items.iter().zip(&columns).map(|(item, column)| {
                mark(column.map_or("", |column| row.cell(column)), item)
                    .with_context(|| format!("line {}, column {:?}", row.line, item.name))
            });
            sheet.marks.push(marks.collect::<Result<_>>()?);
        }
        sheet.check_twins()?;
        Ok(sheet)
    }

    fn column_of(&self, item: &ManualItem) -> Result<Option<usize>> {
        let wanted = folded(&plain(&spreadsheet_text(&item.name)));
        let headings = self.table.header.cells.iter().enumerate();
        let mut columns = headings.filter(|(_, heading)| folded(&plain(heading)) == wanted);
        let first = columns.next().map(|(column, _)| column);
        ensure!(
            columns.next().is_none(),
            "two columns are headed {:?}; rename one",
            item.name
        );
        Ok(first)
    }

    /// `12,5` typed into a comma-separated file would otherwise be read as 12.
    fn check_widths(&self) -> Result<()> {
        let Table { header, rows, .. } = &self.table;
        if let Some(row) = rows.iter().find(|row| row.cells.len() > header.cells.len()) {
            bail!(
                "line {} has more cells than the header; write 12.5 for 12,5, or give the extra column a heading",
                row.line
            );
        }
        Ok(())
    }

    fn check_twins(&self) -> Result<()> {
        let mut lines = HashMap::new();
        for (row, marks) in self.table.rows.iter().zip(&self.marks) {
            let id = self.id(row);
            if !id.is_empty()
                && marks.iter().any(Option::is_some)
                && let Some((line, earlier)) = lines.insert(id, (row.line, marks))
                && earlier != marks
            {
                bail!(
                    "lines {line} and {} give one student different marks; keep one",
                    row.line
                );
            }
        }
        Ok(())
    }

    fn id(&self, row: &Row) -> String {
        plain(row.cell(self.id_column))
    }

    /// Each student's row, as an index.
    fn rows_of(&self, students: &[&SubmissionReport]) -> Vec<Option<usize>> {
        let ids: Vec<_> = students
            .iter()
            .map(|it| plain(&spreadsheet_text(&it.id)))
            .collect();
        let mut sharers: HashMap<&str, usize> = HashMap::new();
        for id in &ids {
            *sharers.entry(bare_id(id)).or_default() += 1;
        }
        // Where both 007 and 7 are students, only the exact id will do.
        let key = |id: &str| match sharers.get(bare_id(id)) {
            Some(1) => bare_id(id).to_owned(),
            _ => id.to_owned(),
        };
        let mut rows = HashMap::new();
        for (index, row) in self.table.rows.iter().enumerate() {
            let kept = rows.entry(key(&self.id(row))).or_insert(index);
            if self.marks[*kept].iter().all(Option::is_none) {
                *kept = index;
            }
        }
        ids.iter().map(|id| rows.get(&key(id)).copied()).collect()
    }

    /// None where no row or column is lacking.
    fn extended(&self, students: &[&SubmissionReport], rows: &[Option<usize>]) -> Option<Vec<u8>> {
        let header = &self.table.header;
        let absent = self
            .items
            .iter()
            .filter(|item| matches!(self.column_of(item), Ok(None)));
        let headings: Vec<_> = absent.map(|item| spreadsheet_text(&item.name)).collect();
        let new_students = students.iter().zip(rows).filter(|(_, row)| row.is_none());
        let new_row = |(student, _): (&&SubmissionReport, _)| {
            let mut cells = vec![String::new(); header.cells.len() + headings.len()];
            cells[self.id_column] = spreadsheet_text(&student.id);
            if let Some(column) = header.column("name") {
                cells[column] = spreadsheet_text(&student.name);
            }
            cells
        };
        let new_rows: Vec<_> = new_students.map(new_row).collect();
        let headings: Vec<_> = headings.iter().map(String::as_str).collect();
        let is_whole = headings.is_empty() && new_rows.is_empty();
        (!is_whole).then(|| self.table.extended(&headings, &new_rows))
    }

    fn typed(&self, rows: &[Option<usize>]) -> Typed {
        let blank = || vec![None; self.items.len()];
        let marks_in = |row: &Option<usize>| row.map_or_else(blank, |it| self.marks[it].clone());
        let claimed: HashSet<_> = (rows.iter().flatten())
            .map(|&index| self.id(&self.table.rows[index]))
            .collect();
        let unclaimed = (self.table.rows.iter().zip(&self.marks))
            .filter(|(row, marks)| {
                marks.iter().any(Option::is_some) && !claimed.contains(&self.id(row))
            })
            .map(|(row, _)| format!("{:?} on line {}", self.id(row), row.line));
        Typed {
            marks: rows.iter().map(marks_in).collect(),
            unclaimed: unclaimed.collect(),
        }
    }
}

fn mark(cell: &str, item: &ManualItem) -> Result<Option<Points>> {
    let most = item.points;
    match table::number(cell).map(Points) {
        _ if cell.is_empty() => Ok(None),
        Some(points) if points <= most => Ok(Some(points)),
        _ => bail!(
            "{cell:?} is not a mark; write a number from 0 to {most}, or leave the cell blank"
        ),
    }
}

/// A cell's text, whether or not the spreadsheet kept the `'` that guards a formula.
fn plain(cell: &str) -> String {
    let bare = cell
        .strip_prefix('\'')
        .filter(|bare| spreadsheet_text(bare).starts_with('\''));
    bare.unwrap_or(cell).trim().to_owned()
}
