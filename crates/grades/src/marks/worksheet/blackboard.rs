//! Blackboard's download of grades.

use anyhow::{Result, ensure};
use model::Lms;
use model::text::pattern;

use super::column::grade_column;
use super::enrolment::{Enrolment, Enrolments};
use crate::marks::table::{Row, Table};

const EXAMPLE: &str = "Lab 1 [Total Pts: 10 Score] |3301";

pub(super) fn is_header(row: &Row, _: Option<&Row>) -> bool {
    let has = |heading| row.column(heading).is_some();
    has("Username") && has("Last Access") && has("Availability")
        || row
            .cells
            .iter()
            .skip(1)
            .any(|it| !it.contains(['\t', ';']) && title_and_id(it).is_some())
}

/// Of a heading like [`EXAMPLE`]. A total, which is out of "up to" some points, is no assignment.
fn title_and_id(heading: &str) -> Option<(&str, &str)> {
    let found = pattern!(r"^(.*?)(?:\[[^\[]*\])? ?\|(\d+)$").captures(heading)?;
    (!heading.contains(": up to ")).then_some((found.get(1)?.as_str(), found.get(2)?.as_str()))
}

pub(super) fn enrolments(table: &Table, chosen: Option<&str>) -> Result<Enrolments> {
    let header = &table.header;
    let grade_column = grade_column(header, chosen, title_and_id, EXAMPLE)?;
    let heading = header.cell(grade_column);
    ensure!(
        !heading.contains("[Total Pts:") || pattern!(r"(?:\d|Score)\]").is_match(heading),
        "the column {heading:?} does not take points; set its primary display to Score in Blackboard, and download it again"
    );
    // In another language, the columns are known by their order.
    let is_english = header.column("Username").is_some();
    let start = header.cells.iter().take_while(|it| it.is_empty()).count();
    let [last, first, user, number] = [
        ("Last Name", 0),
        ("First Name", 1),
        ("Username", 2),
        ("Student ID", 3),
    ]
    .map(|(heading, place)| match is_english {
        true => header.column(heading),
        false => Some(start + place).filter(|&column| column < grade_column),
    });
    let entries = table.rows.iter().enumerate().filter_map(|(index, row)| {
        let texts = |columns: &[Option<usize>]| -> Vec<String> {
            let cells = columns.iter().flatten().map(|&column| row.cell(column));
            cells
                .filter(|it| !it.is_empty())
                .map(str::to_owned)
                .collect()
        };
        let is_exempt = row.cell(grade_column).eq_ignore_ascii_case("Exempt");
        Some(Enrolment {
            row: index,
            id: texts(&[user]).pop()?,
            name: texts(&[first, last]).join(" "),
            other_ids: texts(&[user, number]),
            frozen: is_exempt.then_some("they are exempt"),
            ..Enrolment::default()
        })
    });
    // A download of one column with its comments ends in the notes, the feedback and their formats.
    let after = header.cells.get(grade_column + 1..).unwrap_or_default();
    let has_comments = after.len() == 4 && after.iter().all(|it| !it.contains('|'));
    let comment_column = match is_english {
        true => Some(grade_column + 3).filter(|&it| {
            header.column("Feedback to Learner") == Some(it)
                && header.column("Feedback Format") == Some(it + 1)
        }),
        false => has_comments.then_some(grade_column + 3),
    };
    let maximum = pattern!(r"\[[^\[\d]*(\d[\d.,]*)[^\[]*$").captures(heading);
    Ok(Enrolments {
        lms: Lms::Blackboard,
        grade_column,
        comment_column,
        maximum: maximum.map(|found| found[1].to_owned()),
        entries: entries.collect(),
    })
}
