//! Reads one sheet of marks, in any form that a spreadsheet saves, and finds the students' rows.

use std::collections::{HashMap, HashSet};
use std::fmt;

use anyhow::{Context, Result, bail, ensure};
use engine::assignment::marks::ManualItem;
use lms::table::{self, Row, Table, bare_id};
use model::Points;
use model::text::{folded, spreadsheet_text};

const FEEDBACK: &str = "feedback to student";
/// The BOM makes Excel read the names as UTF-8.
const EMPTY_SHEET: &str = "\u{feff}id,name\n";

pub(super) struct MarksTable {
    table: Table,
    id_column: usize,
    /// The headings of the columns that the sheet should have and lacks.
    lacking_headings: Vec<String>,
    rows: Vec<MarksRow>,
}

pub(super) struct MarksRow {
    id: String,
    line: usize,
    /// One for each manual part, unless its cell is blank.
    pub marks: Vec<Option<Points>>,
    pub feedback: String,
}

/// A student who should have a row.
#[derive(Debug)]
pub(super) struct SheetStudent {
    pub id: String,
    pub name: String,
}

impl MarksTable {
    /// A blank file is a sheet without rows.
    pub fn parse(bytes: &[u8], manual: &[ManualItem]) -> Result<Self> {
        let is_new = bytes.trim_ascii().is_empty();
        let bytes = if is_new {
            EMPTY_SHEET.as_bytes()
        } else {
            bytes
        };
        let table = Table::parse(bytes, |row, _| row.column("id").is_some())?.context(
            "it has no header with an `id` column; restore that row, or move the file away to get a new sheet",
        )?;
        let columns = Columns::find(&table.header, manual)?;
        check_decimal_commas(&table, &columns)?;
        let rows = table.rows.iter().map(|row| columns.read(row, manual));
        let rows = rows.collect::<Result<Vec<_>>>()?;
        check_repeated_rows(&rows)?;

        let mut lacking_headings = Vec::new();
        for (part, column) in manual.iter().zip(&columns.parts) {
            if column.is_none() {
                lacking_headings.push(spreadsheet_text(&part.name));
            }
        }
        // Only a new sheet gets this column, so that the TA can delete it.
        if is_new && !has_part_named_feedback(manual) {
            lacking_headings.push(FEEDBACK.to_owned());
        }
        Ok(Self {
            table,
            id_column: columns.id,
            lacking_headings,
            rows,
        })
    }

    /// The row of each of the students with these ids. Of several rows, one with marks counts.
    pub fn rows_of(&self, ids: &[&str]) -> Vec<Option<&MarksRow>> {
        let ids: Vec<String> = ids.iter().map(|id| as_read_back(id)).collect();
        // A spreadsheet turns 007 into 7. Where both are students, only the exact id will do.
        let mut counts: HashMap<&str, usize> = HashMap::new();
        for id in &ids {
            *counts.entry(bare_id(id)).or_default() += 1;
        }
        let key = |id: &str| match counts.get(bare_id(id)) {
            Some(1) => bare_id(id).to_owned(),
            _ => id.to_owned(),
        };
        let mut by_key = HashMap::new();
        for row in &self.rows {
            let chosen = by_key.entry(key(&row.id)).or_insert(row);
            if !chosen.has_marks() {
                *chosen = row;
            }
        }
        ids.iter().map(|id| by_key.get(&key(id)).copied()).collect()
    }

    /// Names the rows that hold marks under another id than any of `claimed`.
    pub fn other_rows_with_marks(&self, claimed: &[Option<&MarksRow>]) -> Vec<String> {
        let claimed: HashSet<&String> = claimed.iter().flatten().map(|row| &row.id).collect();
        self.rows
            .iter()
            .filter(|row| row.has_marks() && !claimed.contains(&row.id))
            .map(MarksRow::to_string)
            .collect()
    }

    /// The rows that hold feedback, each with the index in `ids` of its student.
    pub fn feedback_rows(&self, ids: &[&str]) -> Vec<(&MarksRow, Option<usize>)> {
        let mut student_by_id = HashMap::new();
        for (index, row) in self.rows_of(ids).into_iter().enumerate() {
            if let Some(row) = row {
                student_by_id.insert(&row.id, index);
            }
        }
        self.rows
            .iter()
            .filter(|row| !row.feedback.is_empty())
            .map(|row| (row, student_by_id.get(&row.id).copied()))
            .collect()
    }

    /// The file with the rows and columns that it lacks. It is `None` if it lacks none.
    pub fn extended(&self, students: &[SheetStudent]) -> Option<Vec<u8>> {
        let header = &self.table.header;
        let width = header.cells.len() + self.lacking_headings.len();
        let name_column = header.column("name");
        let ids: Vec<&str> = students.iter().map(|student| &*student.id).collect();
        let mut new_rows = Vec::new();
        for (student, row) in students.iter().zip(self.rows_of(&ids)) {
            if row.is_some() {
                continue;
            }
            let mut cells = vec![String::new(); width];
            cells[self.id_column] = spreadsheet_text(&student.id);
            if let Some(column) = name_column {
                cells[column] = spreadsheet_text(&student.name);
            }
            new_rows.push(cells);
        }
        if new_rows.is_empty() && self.lacking_headings.is_empty() {
            return None;
        }
        let headings: Vec<&str> = self.lacking_headings.iter().map(String::as_str).collect();
        Some(self.table.extended(&headings, &new_rows))
    }
}

impl MarksRow {
    fn has_marks(&self) -> bool {
        self.marks.iter().any(Option::is_some)
    }
}

impl fmt::Display for MarksRow {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?} on line {}", self.id, self.line)
    }
}

/// Where a sheet has what.
struct Columns {
    id: usize,
    /// One for each manual part, unless the sheet lacks it.
    parts: Vec<Option<usize>>,
    feedback: Option<usize>,
}

impl Columns {
    fn find(header: &Row, manual: &[ManualItem]) -> Result<Self> {
        let parts = manual.iter().map(|part| column_of(part, header));
        let feedback = if has_part_named_feedback(manual) {
            None
        } else {
            header.column(FEEDBACK)
        };
        Ok(Self {
            id: header.column("id").unwrap_or_default(),
            parts: parts.collect::<Result<_>>()?,
            feedback,
        })
    }

    fn read(&self, row: &Row, manual: &[ManualItem]) -> Result<MarksRow> {
        let mut marks = Vec::new();
        for (part, column) in manual.iter().zip(&self.parts) {
            let cell = column.map_or("", |column| row.cell(column));
            let mark = parse_mark(cell, part.points)
                .with_context(|| format!("line {}, column {:?}", row.line, part.name))?;
            marks.push(mark);
        }
        Ok(MarksRow {
            id: unguarded(row.cell(self.id)),
            line: row.line,
            marks,
            feedback: self.feedback_in(row),
        })
    }

    fn feedback_in(&self, row: &Row) -> String {
        match self.feedback {
            Some(column) => unguarded(row.cell(column)),
            None => String::new(),
        }
    }
}

fn column_of(part: &ManualItem, header: &Row) -> Result<Option<usize>> {
    let wanted = folded(&as_read_back(&part.name));
    let fits = |&column: &usize| folded(&unguarded(header.cell(column))) == wanted;
    let mut columns = (0..header.cells.len()).filter(fits);
    let first = columns.next();
    ensure!(
        columns.next().is_none(),
        "two columns are headed {:?}; rename one",
        part.name
    );
    Ok(first)
}

fn has_part_named_feedback(manual: &[ManualItem]) -> bool {
    manual.iter().any(|part| folded(&part.name) == FEEDBACK)
}

/// It is also true of a damaged file that names the column, so that the damage is reported.
pub(super) fn has_feedback_column(bytes: &[u8]) -> bool {
    match Table::parse(bytes, |row, _| row.column(FEEDBACK).is_some()) {
        Ok(table) => table.is_some(),
        Err(_) => folded(&String::from_utf8_lossy(bytes)).contains(FEEDBACK),
    }
}

/// `12,5` typed into a comma-separated file would otherwise be read as 12.
fn check_decimal_commas(table: &Table, columns: &Columns) -> Result<()> {
    for row in &table.rows {
        ensure!(
            row.cells.len() <= table.header.cells.len(),
            "line {} has more cells than the header; write 12.5 for 12,5, put a text with commas in quotes, or give the extra column a heading",
            row.line
        );
    }
    for row in &table.rows {
        ensure!(
            table::number(&columns.feedback_in(row)).is_none(),
            "line {} has just a number as its {FEEDBACK}; write 12.5 for 12,5, or move the mark to its column",
            row.line
        );
    }
    Ok(())
}

fn check_repeated_rows(rows: &[MarksRow]) -> Result<()> {
    let mut by_id = HashMap::new();
    for row in rows {
        if row.id.is_empty() || !row.has_marks() {
            continue;
        }
        if let Some(earlier) = by_id.insert(&row.id, row) {
            ensure!(
                earlier.marks == row.marks,
                "lines {} and {} give one student different marks; keep one",
                earlier.line,
                row.line
            );
        }
    }
    Ok(())
}

fn parse_mark(cell: &str, maximum: Points) -> Result<Option<Points>> {
    if cell.is_empty() {
        return Ok(None);
    }
    match table::number(cell).map(Points) {
        Some(points) if points <= maximum => Ok(Some(points)),
        _ => bail!(
            "{cell:?} is not a mark; write a number from 0 to {maximum}, or leave the cell blank"
        ),
    }
}

/// What reading a cell gives after `text` was written into it.
fn as_read_back(text: &str) -> String {
    unguarded(&spreadsheet_text(text))
}

/// A cell's text, whether or not the spreadsheet kept the `'` that guards against a formula.
fn unguarded(cell: &str) -> String {
    let text = match cell.strip_prefix('\'') {
        Some(rest) if spreadsheet_text(rest).starts_with('\'') => rest,
        _ => cell,
    };
    text.trim().to_owned()
}
