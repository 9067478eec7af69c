//! Canvas's gradebook export.

use anyhow::Result;
use model::SubmissionReport;

use super::groups;
use crate::is_number;
use crate::table::{Row, Table, bare_id, number};
use crate::worksheet::{
    AssignmentHeading, Enrolment, GroupListReader, Roster, RowMatch, SheetContents, SheetFormat,
    assignment_column,
};

const EXAMPLE_HEADING: &str = "Lab 1 (3301)";

#[derive(Debug)]
pub(super) struct Gradebook;

impl SheetFormat for Gradebook {
    fn is_header(&self, row: &Row, _next: Option<&Row>) -> bool {
        let has = |heading| row.column(heading).is_some();
        let has_assignment = || row.cells.iter().any(|cell| assignment(cell).is_some());
        row.column("ID").is_some_and(|column| column > 0)
            && (has("Student") || has("Section") || has_assignment())
    }

    fn read(&self, table: &Table, chosen: Option<&str>) -> Result<SheetContents> {
        let header = &table.header;
        let grade_column = assignment_column(header, chosen, assignment, EXAMPLE_HEADING)?;
        let id_column = header.column("ID").unwrap_or_default();
        let name_columns: Vec<_> = (0..id_column).collect();
        let other_id_columns = header.columns(&["SIS User ID", "SIS Login ID", "Integration ID"]);

        let mut enrolments = Vec::new();
        for (index, row) in table.rows.iter().enumerate() {
            if row.cell(id_column).is_empty() {
                continue;
            }
            let is_excused = row.cell(grade_column).eq_ignore_ascii_case("EX");
            enrolments.push(Enrolment {
                row: index,
                id: bare_id(row.cell(id_column)).to_owned(),
                name: row.filled_cells(&name_columns).join(", "),
                other_ids: row.filled_cells(&other_id_columns),
                frozen: is_excused.then_some("they are excused"),
                ..Enrolment::default()
            });
        }
        // Rows with no id come first: the posting policy, and "Points Possible" in some language.
        let maximum = table
            .rows
            .iter()
            .take_while(|row| row.cell(id_column).is_empty())
            .map(|row| row.cell(grade_column))
            .find(|cell| number(cell).is_some());
        Ok(SheetContents {
            maximum: maximum.map(str::to_owned),
            ..SheetContents::new(grade_column, enrolments)
        })
    }

    fn group_list_reader(&self) -> Option<GroupListReader> {
        Some(groups::read_list)
    }

    fn match_rows<'s>(
        &self,
        roster: &Roster<'s>,
        students: &[SubmissionReport],
    ) -> Vec<RowMatch<'s>> {
        groups::match_rows(roster, students)
    }

    fn is_named_like_group(&self, student: &SubmissionReport, row: &Enrolment) -> bool {
        !groups::is_named_after(student, &row.name)
    }
}

/// Reads a heading like [`EXAMPLE_HEADING`].
fn assignment(heading: &str) -> Option<AssignmentHeading<'_>> {
    let (title, id) = heading.strip_suffix(')')?.rsplit_once('(')?;
    is_number(id).then_some(AssignmentHeading { title, id })
}
