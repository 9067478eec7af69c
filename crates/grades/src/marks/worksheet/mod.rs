//! The LMS's own sheet: the roster, when work came in, and the cells that the grades go into.

mod blackboard;
mod brightspace;
mod canvas;
mod column;
mod comment;
mod enrolment;
mod fill;
mod groups;
mod moodle;
mod roster;

use std::collections::HashSet;
use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};
use enrolment::Enrolments;
pub(super) use enrolment::{Enrolment, Punctuality};
use model::{Lms, Origin, Points, Report, Status, SubmissionReport};
use roster::Placement;
use serde::{Deserialize, Serialize};

use super::remarks::Remarks;
use super::table::{self, Row, Table};

/// The LMS shows a maximum to two decimals.
const SAME_MAXIMUM_WITHIN: f64 = 0.005;

/// Whether a row, given the next, is the header of an LMS's sheet; and how to read that sheet.
type Layout = (
    fn(&Row, Option<&Row>) -> bool,
    fn(&Table, Option<&str>) -> Result<Enrolments>,
);

/// Moodle comes last, as its shape is the least distinctive.
const LAYOUTS: [Layout; 4] = [
    (brightspace::is_header, brightspace::enrolments),
    (blackboard::is_header, blackboard::enrolments),
    (canvas::is_header, canvas::enrolments),
    (moodle::is_header, moodle::enrolments),
];

/// The LMS's sheet that is to be filled in.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct SheetOptions {
    pub path: PathBuf,
    /// The heading of the column to fill in.
    pub column: Option<String>,
    /// Whether to scale the grades to the sheet's maximum.
    pub scale: bool,
    /// Canvas's list of who is in which group.
    pub groups: Option<PathBuf>,
}

impl SheetOptions {
    pub fn paths(&mut self) -> impl Iterator<Item = &mut PathBuf> {
        std::iter::once(&mut self.path).chain(&mut self.groups)
    }
}

/// A Moodle grading worksheet, or another LMS's gradebook.
#[derive(Clone, Debug)]
pub struct Worksheet {
    file_name: String,
    table: Table,
    enrolments: Enrolments,
    /// What a grade is multiplied by.
    factor: f64,
}

impl Worksheet {
    pub fn load(options: &SheetOptions, max_grade: Points) -> Result<Self> {
        let path = &options.path;
        let bytes = table::read_bytes(path)
            .with_context(|| format!("cannot read the worksheet {}", path.display()))?;
        // No LMS takes a workbook.
        let copy = match super::workbook::is_one(&bytes) {
            true => path.with_extension("csv"),
            false => path.clone(),
        };
        let file_name = copy.file_name().unwrap_or_default().to_string_lossy();
        let mut sheet = Self::parse(file_name.into_owned(), &bytes, options, max_grade)
            .with_context(|| path.display().to_string())?;
        if let Some(path) = &options.groups {
            groups::read_into(&mut sheet.enrolments, path)
                .with_context(|| format!("cannot use the list of groups {}", path.display()))?;
        }
        Ok(sheet)
    }

    fn parse(
        file_name: String,
        bytes: &[u8],
        options: &SheetOptions,
        max_grade: Points,
    ) -> Result<Self> {
        const UNKNOWN: &str = "it is neither a Moodle grading worksheet (with a column like \"Participant 4711\") nor a gradebook of Canvas, Brightspace or Blackboard; download one from the LMS";
        let layout =
            |row: &Row, next: Option<&Row>| LAYOUTS.into_iter().find(|(fits, _)| fits(row, next));
        let table =
            Table::parse(bytes, |row, next| layout(row, next).is_some())?.context(UNKNOWN)?;
        let (_, read) = layout(&table.header, table.rows.first()).context(UNKNOWN)?;
        let enrolments = read(&table, options.column.as_deref())?;
        ensure!(
            !enrolments.entries.is_empty(),
            "it lists no students; clear the LMS's filters and download it again"
        );
        let mut ids = HashSet::new();
        if let Some(twin) = enrolments
            .entries
            .iter()
            .find(|entry| !ids.insert(&entry.id))
        {
            bail!(
                "line {} repeats the student {}; delete one of the rows",
                table.rows[twin.row].line,
                twin.id
            );
        }
        Ok(Self {
            file_name,
            factor: factor(enrolments.maximum.as_deref(), max_grade, options.scale)?,
            table,
            enrolments,
        })
    }

    pub(super) fn lms(&self) -> Lms {
        self.enrolments.lms
    }

    pub(super) fn rows(&self) -> &[Enrolment] {
        &self.enrolments.entries
    }

    pub fn file_name(&self) -> &str {
        &self.file_name
    }

    /// Whom the TA may mean by `typed`: those of `students` who have such a row, and else the
    /// person or group that has handed in nothing.
    pub fn find(
        &self,
        typed: &str,
        lms: Lms,
        students: &[SubmissionReport],
    ) -> Vec<SubmissionReport> {
        let placements = roster::place(&self.enrolments, Some(lms), students);
        let owner = |entry: &Enrolment| {
            let is_theirs = |it: &Placement| it.sure_rows().iter().any(|it| it.row == entry.row);
            Some(students[placements.iter().position(is_theirs)?].clone())
        };
        let mut ids = students.iter().map(|it| it.id.clone()).collect();
        let rows = roster::named(&self.enrolments, typed).into_iter();
        let mut found = Vec::from_iter(
            rows.map(|it| owner(it).unwrap_or_else(|| missing(it, Points::ZERO, &mut ids))),
        );
        let mut entries = self.enrolments.entries.iter();
        if found.is_empty()
            && let Some(member) = entries.find(|it| it.groups.iter().any(|it| it == typed))
        {
            found.push(owner(member).unwrap_or_else(|| SubmissionReport {
                id: typed.to_owned(),
                name: typed.to_owned(),
                ..SubmissionReport::default()
            }));
        }
        found
    }

    /// Adds the `missing` students, and returns for every student the rows of all whose work it is.
    pub(super) fn enrol(
        &self,
        report: &mut Report,
        max_score: Points,
        remarks: &mut Remarks,
    ) -> Result<Vec<Option<Vec<&Enrolment>>>> {
        let file = &self.file_name;
        let mut entries = Vec::new();
        let mut claimed = HashSet::new();
        let placements = roster::place(&self.enrolments, report.lms, &report.submissions);
        let is_moodle = report.lms == Some(Lms::Moodle) && self.enrolments.lms == Lms::Moodle;
        let has_groups = placements
            .iter()
            .any(|it| matches!(it, Placement::Group(_)));
        let numbers: HashSet<_> = self.rows().iter().map(|row| &row.id).collect();
        let placed: usize = placements.iter().map(|it| it.sure_rows().len()).sum();
        let has_absentees = placed < self.enrolments.entries.len();
        for (student, placement) in report.submissions.iter_mut().zip(placements) {
            let (rows, remark) = match &placement {
                Placement::Unsure(rows) if rows.is_empty() => {
                    (&rows[..], Some("it has no row for them"))
                }
                Placement::Unsure(rows) => (&rows[..], Some("it is not clear which row is theirs")),
                sure => (
                    sure.sure_rows(),
                    sure.sure_rows().iter().find_map(|it| it.frozen),
                ),
            };
            claimed.extend(rows.iter().map(|entry| entry.row));
            if let Some(cause) = remark {
                remarks.add(format!("No grade goes into {file}, as {cause}"), student);
            }
            if rows.iter().any(|it| it.is_draft) && student.origin.added.is_none() {
                let remark = "Still a draft in Moodle, never submitted, and graded as it stands";
                remarks.add(remark, student);
                student.staff_notes.push(remark.to_owned());
            }
            if let (Some(Lms::Canvas), Placement::Own(own, _)) = (report.lms, &placement)
                && self.enrolments.lms == Lms::Canvas
                && has_absentees
                && !roster::is_canvas_name_of(student, &own.name)
            {
                let remark = "Named like a group, but only one student gets the grade; give --groups the list of this assignment's groups";
                remarks.add(remark, student);
            }
            if is_moodle {
                // Some releases read a group's number as a participant's, and others the reverse.
                student.origin.is_worksheet_group = matches!(placement, Placement::Group(_));
                student.origin.has_ambiguous_id = match placement {
                    Placement::Group(_) => numbers.contains(&student.id),
                    Placement::Own(..) => has_groups,
                    Placement::Unsure(_) => true,
                };
            }
            entries.push(match placement {
                Placement::Own(own, members) => Some([vec![own], members].concat()),
                Placement::Group(members) => Some(members),
                Placement::Unsure(_) => None,
            });
        }
        ensure!(
            !claimed.is_empty() || report.submissions.is_empty(),
            "{file} lists none of the students who handed in work; download the sheet of this very assignment, with the students' names"
        );

        let mut ids: HashSet<_> = report.submissions.iter().map(|it| it.id.clone()).collect();
        for entry in self
            .enrolments
            .entries
            .iter()
            .filter(|entry| !claimed.contains(&entry.row))
        {
            let mut student = missing(entry, max_score, &mut ids);
            student.origin.has_ambiguous_id = is_moodle && has_groups;
            if entry.states_time {
                let remark =
                    format!("Not in the download, although {file} gives a time of submission");
                remarks.add(remark, &student);
            }
            report.submissions.push(student);
            entries.push(Some(vec![entry]));
        }
        if self.enrolments.maximum.is_none() {
            report.notes.push(format!(
                "{file} states no maximum; check that the LMS's is this assignment's"
            ));
        }
        if self.enrolments.lms == Lms::Blackboard && self.enrolments.comment_column.is_none() {
            report.notes.push(format!(
                "{file} has no column for feedback; to upload that too, download just this assignment's column, with its comments"
            ));
        }
        if let Some(format) = self.table.unusual_format() {
            report.notes.push(format!(
                "{file} and its filled copy are {format}; choose that on upload, or save the copy as CSV UTF-8"
            ));
        }
        Ok(entries)
    }
}

fn missing(entry: &Enrolment, max_score: Points, ids: &mut HashSet<String>) -> SubmissionReport {
    // A group's number may equal a participant's.
    let mut id = entry.id.clone();
    while !ids.insert(id.clone()) {
        id.insert_str(0, roster::ROW_PREFIX);
    }
    SubmissionReport {
        name: if entry.name.is_empty() {
            &id
        } else {
            &entry.name
        }
        .clone(),
        id,
        status: Status::Missing,
        max_score,
        origin: Origin {
            aliases: entry.other_ids.clone(),
            ..Origin::default()
        },
        ..SubmissionReport::default()
    }
}

fn factor(maximum: Option<&str>, max_grade: Points, scale: bool) -> Result<f64> {
    let Some(cell) = maximum else {
        ensure!(
            !scale,
            "it states no maximum to scale to; download it again, or leave out --scale"
        );
        return Ok(1.0);
    };
    let most = (table::number(cell).filter(|most| most.is_finite())).with_context(|| {
        format!(
            "its maximum {cell:?} is not a number; make the assignment one that is graded in points"
        )
    })?;
    if (most - max_grade.0).abs() <= SAME_MAXIMUM_WITHIN {
        return Ok(1.0);
    }
    ensure!(
        scale,
        "its maximum is {cell}, but this assignment's is {max_grade}; change one of them, or scale the grades with --scale"
    );
    ensure!(
        cell.split_once(['.', ','])
            .is_none_or(|(_, rest)| rest.len() != 3),
        "its maximum {cell} could have decimals or thousands; write it without the separator"
    );
    ensure!(
        most > 0.0 && max_grade.0 > 0.0,
        "grades out of {max_grade} cannot be scaled to a maximum of {cell}; give both some points"
    );
    Ok(most / max_grade.0)
}
