//! Canvas's list of a group set: `name,canvas_user_id,user_id,login_id,sections,group_name,…`.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use model::Lms;
use model::text::folded;

use super::enrolment::Enrolments;
use crate::marks::table::{self, Row, Table, bare_id};

const GROUP: &str = "group_name";
/// Canvas's own id, then the others that a list made by hand may have in its place.
const IDS: [&str; 3] = ["canvas_user_id", "user_id", "login_id"];

/// Gives each student on the gradebook their groups.
pub(super) fn read_into(enrolments: &mut Enrolments, path: &Path) -> Result<()> {
    ensure!(
        enrolments.lms == Lms::Canvas,
        "a list of groups goes with a Canvas gradebook; leave out --groups"
    );
    let is_header = |row: &Row, _: Option<&Row>| {
        row.column(GROUP).is_some() && IDS.iter().any(|it| row.column(it).is_some())
    };
    let Table { header, rows, .. } = Table::parse(&table::read_bytes(path)?, is_header)?.context(
        "it lacks the columns canvas_user_id and group_name; download the roster CSV of the assignment's group set",
    )?;
    let [id, others @ ..] = IDS.map(|it| header.column(it));
    let group = header.column(GROUP);
    for row in &rows {
        let cell = |column: Option<usize>| Some(row.cell(column?)).filter(|it| !it.is_empty());
        let others = Vec::from_iter(others.into_iter().filter_map(cell).map(folded));
        let entry = enrolments.entries.iter_mut().find(|it| match cell(id) {
            Some(id) => it.id == bare_id(id),
            None => it.other_ids.iter().any(|id| others.contains(&folded(id))),
        });
        if let (Some(entry), Some(group)) = (entry, cell(group)) {
            entry.groups.push(group.to_owned());
        }
    }
    ensure!(
        enrolments.entries.iter().any(|it| !it.groups.is_empty()),
        "it puts none of the gradebook's students into a group; download the roster CSV of the assignment's group set"
    );
    Ok(())
}
