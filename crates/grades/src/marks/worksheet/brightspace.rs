//! Brightspace's export of grades. Each id starts with `#`, and each row ends with one.

use anyhow::Result;
use model::Lms;
use model::text::pattern;

use super::column::grade_column;
use super::enrolment::{Enrolment, Enrolments};
use crate::marks::table::{Row, Table};

const EXAMPLE: &str = "Lab 1 Points Grade";

pub(super) fn is_header(row: &Row, next: Option<&Row>) -> bool {
    let filled = |row: &Row| row.cells.iter().filter(|cell| !cell.is_empty()).count();
    let is_student = |row: &Row| {
        row.cells
            .iter()
            .rfind(|it| !it.is_empty())
            .is_some_and(|it| it == "#")
    };
    let is_english = ["OrgDefinedId", "End-of-Line Indicator"]
        .iter()
        .any(|it| row.column(it).is_some());
    is_english
        || filled(row) >= 3
            && !is_student(row)
            && next.is_some_and(|it| filled(it) >= 2 && is_student(it))
}

/// Of a heading like `Lab 1 Points Grade <Numeric MaxPoints:10>`, which has no id.
fn title_and_id(heading: &str) -> Option<(&str, &str)> {
    let title = (heading.rsplit_once(" Points Grade"))
        .or_else(|| maximum(heading).and(heading.rsplit_once('<')));
    Some((title?.0, ""))
}

fn maximum(heading: &str) -> Option<&str> {
    let found = pattern!(r"<[^<:]*: ?(\d[\d.,]*)[^<]*>$").captures(heading)?;
    Some(found.get(1)?.as_str())
}

pub(super) fn enrolments(table: &Table, chosen: Option<&str>) -> Result<Enrolments> {
    let header = &table.header;
    let grade_column = grade_column(header, chosen, title_and_id, EXAMPLE)?;
    let cells = |column| table.rows.iter().map(move |row| row.cell(column));
    let first_grade = (0..grade_column).find(|&it| title_and_id(header.cell(it)).is_some());
    // In any language the ids come first, then the last and first name, then the e-mail address.
    let is_leading = |&column: &usize| column < first_grade.unwrap_or(grade_column);
    let (id_columns, others): (Vec<_>, Vec<_>) = (0..header.cells.len()).partition(|column| {
        ["OrgDefinedId", "Username", "Email"]
            .iter()
            .any(|it| header.column(it) == Some(*column))
            || is_leading(column)
                && cells(*column).any(|cell| cell.len() > 1 && cell.contains(['#', '@']))
    });
    let name_columns = match (header.column("Last Name"), header.column("First Name")) {
        (Some(last), Some(first)) => vec![first, last],
        _ => others
            .into_iter()
            .take(2)
            .rev()
            .filter(is_leading)
            .collect(),
    };
    // A total or a remark that somebody added below has no `#`.
    let is_marked = |row: &Row| row.cells.iter().any(|cell| cell.starts_with('#'));
    let has_marks = table.rows.iter().any(is_marked);
    let students = (table.rows.iter().enumerate()).filter(|(_, row)| !has_marks || is_marked(row));
    let entries = students.filter_map(|(index, row)| {
        let texts = |columns: &[usize]| -> Vec<String> {
            let cells = columns
                .iter()
                .map(|&it| row.cell(it).trim_start_matches('#'));
            cells
                .filter(|it| !it.is_empty())
                .map(str::to_owned)
                .collect()
        };
        let other_ids = texts(&id_columns);
        Some(Enrolment {
            row: index,
            id: other_ids.first()?.clone(),
            name: texts(&name_columns).join(" "),
            other_ids,
            ..Enrolment::default()
        })
    });
    Ok(Enrolments {
        lms: Lms::Brightspace,
        grade_column,
        comment_column: None,
        maximum: maximum(header.cell(grade_column)).map(str::to_owned),
        entries: entries.collect(),
    })
}
