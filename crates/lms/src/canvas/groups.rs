//! Group work. The download names a group's files after the group, with one member's id. The
//! gradebook knows no groups, so the members come from the roster of the group set, which has the
//! columns `name,canvas_user_id,user_id,login_id,sections,group_name,…`.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use model::SubmissionReport;
use model::text::folded;

use crate::table::{self, Row, Table, bare_id};
use crate::worksheet::{Enrolment, Roster, RowMatch};

const GROUP: &str = "group_name";
const CANVAS_ID: &str = "canvas_user_id";
/// A list that was made by hand may have these in place of Canvas's own id.
const OTHER_IDS: [&str; 2] = ["user_id", "login_id"];

/// Gives each student on the gradebook their groups.
pub(super) fn read_list(path: &Path, enrolments: &mut [Enrolment]) -> Result<()> {
    let is_header = |row: &Row, _next: Option<&Row>| {
        let has = |heading| row.column(heading).is_some();
        has(GROUP) && (has(CANVAS_ID) || OTHER_IDS.into_iter().any(has))
    };
    let list = Table::parse(&table::read_bytes(path)?, is_header)?.context(
        "it lacks the columns canvas_user_id and group_name; download the roster CSV of the assignment's group set",
    )?;
    let group_column = list.header.column(GROUP);
    let id_column = list.header.column(CANVAS_ID);
    let other_id_columns = list.header.columns(&OTHER_IDS);
    for row in &list.rows {
        let (group, id) = (row.cell_in(group_column), row.cell_in(id_column));
        if group.is_empty() {
            continue;
        }
        let other_ids = row.filled_cells(&other_id_columns);
        let other_ids: Vec<_> = other_ids.iter().map(|id| folded(id)).collect();
        let member = enrolments.iter_mut().find(|student| {
            if id.is_empty() {
                let mut ids = student.other_ids.iter();
                ids.any(|id| other_ids.contains(&folded(id)))
            } else {
                student.id == bare_id(id)
            }
        });
        if let Some(member) = member {
            member.groups.push(group.to_owned());
        }
    }
    ensure!(
        enrolments.iter().any(|student| !student.groups.is_empty()),
        "it puts none of the gradebook's students into a group; download the roster CSV of the assignment's group set"
    );
    Ok(())
}

pub(super) fn match_rows<'s>(
    roster: &Roster<'s>,
    students: &[SubmissionReport],
) -> Vec<RowMatch<'s>> {
    let list_fits = list_fits_download(roster, students);
    let match_student = |student| {
        if list_fits && let Some(members) = members(roster, student) {
            RowMatch::Group(members)
        } else {
            RowMatch::one_of(roster.with_id(student))
        }
    };
    students.iter().map(match_student).collect()
}

/// Whether the list has at least three in four of the download's groups. In another assignment's
/// list, some `Group 1` may have a member in common by chance.
fn list_fits_download(roster: &Roster, students: &[SubmissionReport]) -> bool {
    let (mut listed, mut unlisted) = (0, 0);
    for student in students {
        let Some(row) = roster.with_id(student).first() else {
            continue;
        };
        if is_named_after(student, &row.name) {
            continue;
        }
        match group_named(student, row) {
            Some(_) => listed += 1,
            None => unlisted += 1,
        }
    }
    unlisted * 3 <= listed
}

/// The members, if the work is a group's. Both its name and its id must agree with the list.
fn members<'s>(roster: &Roster<'s>, student: &SubmissionReport) -> Option<Vec<&'s Enrolment>> {
    let group = match roster.with_id(student) {
        [row] => group_named(student, row)?,
        // Work that was added by hand for a group has the group's name as its id.
        _ if student.name == student.id => &student.name,
        _ => return None,
    };
    let mut members = roster.in_group(group).to_vec();
    members.retain(|member| member.groups.contains(group));
    (!members.is_empty()).then_some(members)
}

/// That one of the row's groups which the work is named after.
fn group_named<'r>(student: &SubmissionReport, row: &'r Enrolment) -> Option<&'r String> {
    row.groups
        .iter()
        .find(|group| is_named_after(student, group))
}

/// Whether the download names the work after this person or group. Canvas keeps only letters and
/// digits, and has put the names of a person in either order.
pub(super) fn is_named_after(student: &SubmissionReport, name: &str) -> bool {
    sorted_letters(&student.name) == sorted_letters(name)
}

fn sorted_letters(name: &str) -> Vec<char> {
    let mut letters: Vec<_> = folded(name).chars().collect();
    letters.retain(|c| c.is_alphanumeric());
    letters.sort_unstable();
    letters
}
