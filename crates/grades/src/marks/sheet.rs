//! `marks.csv`, in which the TA types manual marks. The grader only ever adds rows and columns.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use lms::table::{self, Row, Table, bare_id};
use model::text::{folded, listed, spreadsheet_text};
use model::{Comment, Points, SubmissionReport};

use super::ManualItem;
use super::staff_file::{read_if_present, update};

pub const SHEET_NAME: &str = "marks.csv";
/// A copy that a spreadsheet saved in its own format. It is read too, and never written.
pub const WORKBOOK_NAME: &str = "marks.xlsx";
const FEEDBACK: &str = "feedback to student";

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
    /// Whether there is no file yet.
    is_new: bool,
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
    let mut typed = update(&root.join(SHEET_NAME), |bytes| {
        let sheet = Sheet::of(&root.join(SHEET_NAME), bytes, items)?;
        let rows = sheet.rows_of(students);
        Ok((sheet.extended(students, &rows), sheet.typed(&rows)))
    })?;
    let workbook = Sheet::at(&root.join(WORKBOOK_NAME), items)?;
    let Typed { marks, unclaimed } = workbook.typed(&workbook.rows_of(students));
    let unclaimed = unclaimed
        .iter()
        .map(|it| format!("{it} of {WORKBOOK_NAME}"));
    typed.unclaimed.extend(unclaimed);
    for ((student, all), others) in students.iter().zip(&mut typed.marks).zip(marks) {
        for ((item, mark), other) in items.iter().zip(all).zip(others) {
            if let Some((first, second)) = mark.zip(other).filter(|(a, b)| a != b) {
                bail!(
                    "{} has {first} for {:?} in {SHEET_NAME}, and {second} in {WORKBOOK_NAME}; clear one cell, or delete the file that is out of date",
                    student.who(),
                    item.name
                );
            }
            *mark = mark.or(other);
        }
    }
    Ok(typed)
}

/// Adds the cells of the feedback column to the students' marks. Gives a note on those of nobody.
pub(super) fn add_feedback(
    root: &Path,
    items: &[ManualItem],
    students: &mut [SubmissionReport],
) -> Result<Vec<String>> {
    let mut notes = Vec::new();
    for name in [SHEET_NAME, WORKBOOK_NAME] {
        let (path, has_column) = (root.join(name), |row: &Row, _: Option<&Row>| {
            row.column(FEEDBACK).is_some()
        });
        let bytes = read_if_present(&path)?.unwrap_or_default();
        // Without manual items, a file of that name may be anything.
        let is_named = || folded(&String::from_utf8_lossy(&bytes)).contains(FEEDBACK);
        if !Table::parse(&bytes, has_column).map_or_else(|_| is_named(), |it| it.is_some()) {
            continue;
        }
        let sheet = Sheet::of(&path, Some(&bytes), items)?;
        let rows = sheet.rows_of(&Vec::from_iter(&*students));
        let id_of = |row: Option<usize>| Some(sheet.id(&sheet.table.rows[row?]));
        let owners = (rows.into_iter().zip(0..)).filter_map(|(row, at)| Some((id_of(row)?, at)));
        let owners: HashMap<String, usize> = owners.collect();
        let mut strays = Vec::new();
        for row in &sheet.table.rows {
            let (text, student) = (sheet.feedback(row), owners.get(&sheet.id(row)).copied());
            let comment = Comment {
                file: None,
                line: None,
                text,
            };
            match student.and_then(|it| students[it].mark.as_mut()) {
                _ if comment.text.is_empty() => {}
                Some(mark) if mark.comments.contains(&comment) => {}
                Some(mark) => mark.comments.push(comment),
                None => strays.push(format!("{:?} on line {}", sheet.id(row), row.line)),
            }
        }
        if !strays.is_empty() {
            notes.push(format!(
                "{name} has feedback under ids that are no student's: {}",
                listed(&strays)
            ));
        }
    }
    Ok(notes)
}

impl<'a> Sheet<'a> {
    pub fn check(root: &Path, items: &'a [ManualItem]) -> Result<()> {
        Self::at(&root.join(WORKBOOK_NAME), items)?;
        Self::at(&root.join(SHEET_NAME), items).map(drop)
    }

    fn at(path: &Path, items: &'a [ManualItem]) -> Result<Self> {
        Self::of(path, read_if_present(path)?.as_deref(), items)
    }

    fn of(path: &Path, bytes: Option<&[u8]>, items: &'a [ManualItem]) -> Result<Self> {
        ensure!(
            path.ends_with(WORKBOOK_NAME) || !bytes.is_some_and(table::is_workbook),
            "{} is a workbook; save the sheet as CSV, or rename it to {WORKBOOK_NAME}",
            path.display()
        );
        let mut names = HashSet::new();
        if let Some(twin) = items.iter().find(|item| !names.insert(folded(&item.name))) {
            bail!(
                "autograde.toml has two [[manual]] items named {:?}; rename one",
                twin.name
            );
        }
        Self::parse(bytes, items).with_context(|| path.display().to_string())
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
            is_new: content.is_none(),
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
                "line {} has more cells than the header; write 12.5 for 12,5, put a text with commas in quotes, or give the extra column a heading",
                row.line
            );
        }
        if let Some(row) = rows
            .iter()
            .find(|row| table::number(&self.feedback(row)).is_some())
        {
            bail!(
                "line {} has just a number as its {FEEDBACK}; write 12.5 for 12,5, or move the mark to its column",
                row.line
            );
        }
        Ok(())
    }

    fn feedback(&self, row: &Row) -> String {
        let column = self
            .table
            .header
            .column(FEEDBACK)
            .filter(|_| !self.has_item(FEEDBACK));
        column.map(|it| plain(row.cell(it))).unwrap_or_default()
    }

    fn has_item(&self, name: &str) -> bool {
        self.items.iter().any(|it| folded(&it.name) == name)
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
        let mut headings: Vec<_> = absent.map(|item| spreadsheet_text(&item.name)).collect();
        headings.extend((self.is_new && !self.has_item(FEEDBACK)).then(|| FEEDBACK.to_owned()));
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
