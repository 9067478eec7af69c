//! Canvas's gradebook export.

use anyhow::Result;
use model::Lms;

use super::column::grade_column;
use super::enrolment::{Enrolment, Enrolments};
use crate::marks::table::{Row, Table, bare_id, number};

const IDENTITY_HEADINGS: [&str; 3] = ["SIS User ID", "SIS Login ID", "Integration ID"];

pub(super) fn is_header(row: &Row, _: Option<&Row>) -> bool {
    let has_assignment = || row.cells.iter().any(|cell| title_and_id(cell).is_some());
    row.column("ID").is_some_and(|column| column > 0)
        && (row.column("Student").is_some() || row.column("Section").is_some() || has_assignment())
}

/// Of a heading like `Lab 1 (3301)`.
fn title_and_id(heading: &str) -> Option<(&str, &str)> {
    let (title, id) = heading.strip_suffix(')')?.rsplit_once('(')?;
    (!id.is_empty() && id.bytes().all(|byte| byte.is_ascii_digit())).then_some((title, id))
}

pub(super) fn enrolments(table: &Table, chosen: Option<&str>) -> Result<Enrolments> {
    let header = &table.header;
    let id_column = header.column("ID").unwrap_or_default();
    let grade_column = grade_column(header, chosen, title_and_id, "Lab 1 (3301)")?;
    let identity_columns: Vec<_> = IDENTITY_HEADINGS
        .iter()
        .filter_map(|it| header.column(it))
        .collect();

    // Rows without an id come first: the posting policy, and "Points Possible" in some language.
    let preamble = table
        .rows
        .iter()
        .take_while(|row| row.cell(id_column).is_empty());
    let maximum = preamble
        .map(|row| row.cell(grade_column))
        .find(|cell| number(cell).is_some());
    let students =
        (table.rows.iter().enumerate()).filter(|(_, row)| !row.cell(id_column).is_empty());
    let entries = students.map(|(index, row)| {
        let names: Vec<_> = (0..id_column)
            .map(|it| row.cell(it))
            .filter(|it| !it.is_empty())
            .collect();
        let other_ids = identity_columns.iter().map(|&column| row.cell(column));
        let is_excused = row.cell(grade_column).eq_ignore_ascii_case("EX");
        Enrolment {
            row: index,
            id: bare_id(row.cell(id_column)).to_owned(),
            name: names.join(", "),
            other_ids: other_ids
                .filter(|id| !id.is_empty())
                .map(str::to_owned)
                .collect(),
            frozen: is_excused.then_some("they are excused"),
            ..Enrolment::default()
        }
    });
    Ok(Enrolments {
        lms: Lms::Canvas,
        grade_column,
        comment_column: None,
        maximum: maximum.map(str::to_owned),
        entries: entries.collect(),
    })
}
