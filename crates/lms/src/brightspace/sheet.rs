//! Brightspace's export of grades. Each id starts with `#`, and each row ends with one.

use anyhow::Result;
use model::text::pattern;

use crate::table::{Row, Table};
use crate::worksheet::{
    AssignmentHeading, Enrolment, SheetContents, SheetFormat, assignment_column,
};

const EXAMPLE_HEADING: &str = "Lab 1 Points Grade";

#[derive(Debug)]
pub(super) struct Gradebook;

impl SheetFormat for Gradebook {
    fn is_header(&self, row: &Row, next: Option<&Row>) -> bool {
        if row.column("OrgDefinedId").is_some() || row.column("End-of-Line Indicator").is_some() {
            return true;
        }
        // In another language, the header is the row above the first student.
        row.filled_count() >= 3
            && !has_end_mark(row)
            && next.is_some_and(|next| next.filled_count() >= 2 && has_end_mark(next))
    }

    fn read(&self, table: &Table, chosen: Option<&str>) -> Result<SheetContents> {
        let header = &table.header;
        let grade_column = assignment_column(header, chosen, assignment, EXAMPLE_HEADING)?;
        let first_grade_column = (0..grade_column)
            .find(|&column| assignment(header.cell(column)).is_some())
            .unwrap_or(grade_column);
        let id_columns = id_columns(table, first_grade_column);
        let name_columns = name_columns(header, &id_columns, first_grade_column);

        // A total or a remark that somebody added below has no `#`.
        let has_hash = |row: &Row| row.cells.iter().any(|cell| cell.starts_with('#'));
        let needs_hash = table.rows.iter().any(has_hash);
        let mut enrolments = Vec::new();
        for (index, row) in table.rows.iter().enumerate() {
            let ids = cells_without_hash(row, &id_columns);
            if ids.is_empty() || (needs_hash && !has_hash(row)) {
                continue;
            }
            enrolments.push(Enrolment {
                row: index,
                id: ids[0].clone(),
                name: cells_without_hash(row, &name_columns).join(" "),
                other_ids: ids,
                ..Enrolment::default()
            });
        }
        Ok(SheetContents {
            maximum: maximum(header.cell(grade_column)).map(str::to_owned),
            ..SheetContents::new(grade_column, enrolments)
        })
    }
}

fn has_end_mark(row: &Row) -> bool {
    let last = row.cells.iter().rfind(|cell| !cell.is_empty());
    last.is_some_and(|cell| cell == "#")
}

/// Reads a heading like `Lab 1 Points Grade <Numeric MaxPoints:10>`, which has no id.
fn assignment(heading: &str) -> Option<AssignmentHeading<'_>> {
    let (title, _) = match heading.rsplit_once(" Points Grade") {
        Some(parts) => parts,
        None if maximum(heading).is_some() => heading.rsplit_once('<')?,
        None => return None,
    };
    Some(AssignmentHeading { title, id: "" })
}

fn maximum(heading: &str) -> Option<&str> {
    let found = pattern!(r"<[^<:]*: ?(\d[\d.,]*)[^<]*>$").captures(heading)?;
    Some(found.get(1)?.as_str())
}

/// In any language, the ids and the e-mail address come before the grades.
fn id_columns(table: &Table, first_grade_column: usize) -> Vec<usize> {
    let by_heading = table.header.columns(&["OrgDefinedId", "Username", "Email"]);
    let is_id = |cell: &str| cell.len() > 1 && cell.contains(['#', '@']);
    let holds_ids = |column| table.rows.iter().any(|row| is_id(row.cell(column)));
    (0..table.header.cells.len())
        .filter(|&column| {
            by_heading.contains(&column) || (column < first_grade_column && holds_ids(column))
        })
        .collect()
}

/// The first name, then the last. In any language, the sheet has them the other way round.
fn name_columns(header: &Row, id_columns: &[usize], first_grade_column: usize) -> Vec<usize> {
    if let (Some(first), Some(last)) = (header.column("First Name"), header.column("Last Name")) {
        return vec![first, last];
    }
    let others = (0..first_grade_column).filter(|column| !id_columns.contains(column));
    let mut columns: Vec<_> = others.take(2).collect();
    columns.reverse();
    columns
}

fn cells_without_hash(row: &Row, columns: &[usize]) -> Vec<String> {
    columns
        .iter()
        .map(|&column| row.cell(column).trim_start_matches('#').to_owned())
        .filter(|cell| !cell.is_empty())
        .collect()
}
