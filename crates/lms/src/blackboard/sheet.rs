//! Blackboard's download of grades.

use anyhow::{Result, ensure};
use model::text::pattern;

use crate::table::{Row, Table};
use crate::worksheet::{
    AssignmentHeading, Enrolment, SheetContents, SheetFormat, assignment_column,
};

const EXAMPLE_HEADING: &str = "Lab 1 [Total Pts: 10 Score] |3301";

#[derive(Debug)]
pub(super) struct Gradebook;

impl SheetFormat for Gradebook {
    fn is_header(&self, row: &Row, _next: Option<&Row>) -> bool {
        // With the wrong separator, a whole line is one cell.
        let is_assignment =
            |cell: &String| !cell.contains(['\t', ';']) && assignment(cell).is_some();
        let has = |heading| row.column(heading).is_some();
        (has("Username") && has("Last Access") && has("Availability"))
            || row.cells.iter().skip(1).any(is_assignment)
    }

    fn read(&self, table: &Table, chosen: Option<&str>) -> Result<SheetContents> {
        let header = &table.header;
        let grade_column = assignment_column(header, chosen, assignment, EXAMPLE_HEADING)?;
        let heading = header.cell(grade_column);
        ensure!(
            !heading.contains("[Total Pts:") || pattern!(r"(?:\d|Score)\]").is_match(heading),
            "the column {heading:?} does not take points; set its primary display to Score in Blackboard, and download it again"
        );
        let comment_column = comment_column(header, grade_column);
        let maximum = pattern!(r"\[[^\[\d]*(\d[\d.,]*)[^\[]*$").captures(heading);
        Ok(SheetContents {
            maximum: maximum.map(|found| found[1].to_owned()),
            comment_column,
            comment_format_column: comment_column.map(|column| column + 1),
            ..SheetContents::new(grade_column, enrolments(table, grade_column))
        })
    }

    fn how_to_get_comment_column(&self) -> Option<&'static str> {
        Some("download just this assignment's column, with its comments")
    }
}

/// Reads a heading like [`EXAMPLE_HEADING`]. A total is out of "up to" some points.
fn assignment(heading: &str) -> Option<AssignmentHeading<'_>> {
    if heading.contains(": up to ") {
        return None;
    }
    let found = pattern!(r"^(.*?)(?:\[[^\[]*\])? ?\|(\d+)$").captures(heading)?;
    Some(AssignmentHeading {
        title: found.get(1)?.as_str(),
        id: found.get(2)?.as_str(),
    })
}

/// In any other language, the columns are known by their order.
fn is_english(header: &Row) -> bool {
    header.column("Username").is_some()
}

fn enrolments(table: &Table, grade_column: usize) -> Vec<Enrolment> {
    let header = &table.header;
    let find = |heading, position: usize| {
        if is_english(header) {
            return header.column(heading);
        }
        let column = header.leading_blanks() + position;
        (column < grade_column).then_some(column)
    };
    let (last_name, first_name) = (find("Last Name", 0), find("First Name", 1));
    let (user_name, student_number) = (find("Username", 2), find("Student ID", 3));
    let name_columns: Vec<_> = first_name.into_iter().chain(last_name).collect();
    let id_columns: Vec<_> = user_name.into_iter().chain(student_number).collect();

    let mut enrolments = Vec::new();
    for (index, row) in table.rows.iter().enumerate() {
        let id = row.cell_in(user_name);
        if id.is_empty() {
            continue;
        }
        let is_exempt = row.cell(grade_column).eq_ignore_ascii_case("Exempt");
        enrolments.push(Enrolment {
            row: index,
            id: id.to_owned(),
            name: row.filled_cells(&name_columns).join(" "),
            other_ids: row.filled_cells(&id_columns),
            frozen: is_exempt.then_some("they are exempt"),
            ..Enrolment::default()
        });
    }
    enrolments
}

/// A download of one assignment with its comments has four more columns after the grade: the
/// notes, their format, the feedback and its format.
fn comment_column(header: &Row, grade_column: usize) -> Option<usize> {
    let column = grade_column + 3;
    let is_there = if is_english(header) {
        header.column("Feedback to Learner") == Some(column)
            && header.column("Feedback Format") == Some(column + 1)
    } else {
        let rest = header.cells.get(grade_column + 1..).unwrap_or_default();
        rest.len() == 4 && rest.iter().all(|heading| !heading.contains('|'))
    };
    is_there.then_some(column)
}
