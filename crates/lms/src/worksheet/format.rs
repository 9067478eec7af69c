//! What each LMS's module says about its sheet.

use std::fmt::Debug;
use std::path::Path;

use anyhow::{Result, bail};
use model::SubmissionReport;
use model::text::{folded, listed};

use super::{Changes, Enrolment, Roster, RowMatch, comment};
use crate::table::{Row, Table};

/// The part of an [`Lms`](crate::Lms) that describes its sheet of grades. Only the first two
/// methods are required. The others are for quirks.
pub(crate) trait SheetFormat: Debug + Sync {
    /// Whether `row` is the header of this LMS's sheet. `next` is the row below it.
    fn is_header(&self, row: &Row, next: Option<&Row>) -> bool;

    /// Finds the students and the column for their grades. `chosen` is the value of `--column`.
    /// Rows that are no student's, such as those without an id, are left out.
    fn read(&self, table: &Table, chosen: Option<&str>) -> Result<SheetContents>;

    /// Whether [`Self::is_header`] may accept another LMS's sheet. If so, it is tried last.
    fn has_vague_header(&self) -> bool {
        false
    }

    /// What a message calls the sheet, if it is not the LMS's gradebook.
    fn special_name(&self) -> Option<&'static str> {
        None
    }

    /// Reads the file of `--groups`, if the sheet itself does not say who is in which group.
    fn group_list_reader(&self) -> Option<GroupListReader> {
        None
    }

    /// The rows of each student in this LMS's own download. Ids decide, so the same name with
    /// another id is another person.
    fn match_rows<'s>(
        &self,
        roster: &Roster<'s>,
        students: &[SubmissionReport],
    ) -> Vec<RowMatch<'s>> {
        students
            .iter()
            .map(|student| RowMatch::one_of(roster.with_id(student)))
            .collect()
    }

    /// Whether work that was matched to a single row seems to be a group's.
    fn is_named_like_group(&self, _student: &SubmissionReport, _row: &Enrolment) -> bool {
        false
    }

    /// Advice for a sheet that has no column for comments, if the LMS can give one that has.
    fn how_to_get_comment_column(&self) -> Option<&'static str> {
        None
    }

    /// Turns a comment that somebody typed into the LMS back into the HTML that an upload needs.
    fn comment_as_html(&self, downloaded: &str) -> String {
        comment::escaped(downloaded, "")
    }

    /// Whether to keep the rows that get no new grade out of the filled copy.
    fn upload_damages_unchanged_rows(&self) -> bool {
        false
    }

    /// What whoever uploads the filled copy must know.
    fn upload_advice(&self, _changes: &Changes) -> Vec<String> {
        Vec::new()
    }
}

/// Adds the groups that a file lists to [`Enrolment::groups`].
pub(crate) type GroupListReader = fn(&Path, &mut [Enrolment]) -> Result<()>;

/// What a sheet says, in the same terms for every LMS.
#[derive(Clone, Debug)]
pub(crate) struct SheetContents {
    pub enrolments: Vec<Enrolment>,
    pub grade_column: usize,
    /// The highest possible grade, as the sheet writes it. Without one, a note asks the TA to
    /// check the LMS's, and `--scale` is refused.
    pub maximum: Option<String>,
    /// It takes HTML.
    pub comment_column: Option<usize>,
    /// A column that must say `HTML` beside each comment.
    pub comment_format_column: Option<usize>,
}

impl SheetContents {
    /// A sheet with no maximum and no comments.
    pub fn new(grade_column: usize, enrolments: Vec<Enrolment>) -> Self {
        Self {
            enrolments,
            grade_column,
            maximum: None,
            comment_column: None,
            comment_format_column: None,
        }
    }
}

/// What the heading of an assignment's column says. `--column` may give either part.
pub(crate) struct AssignmentHeading<'h> {
    pub title: &'h str,
    pub id: &'h str,
}

/// Chooses the column for the grades, in a gradebook that has one for each assignment. `parse`
/// reads an assignment's heading, and `example` is one.
pub(crate) fn assignment_column(
    header: &Row,
    chosen: Option<&str>,
    parse: fn(&str) -> Option<AssignmentHeading<'_>>,
    example: &str,
) -> Result<usize> {
    if let Some(column) = chosen.and_then(|chosen| header.column(chosen)) {
        return Ok(column);
    }
    let (mut assignments, mut fitting) = (Vec::new(), Vec::new());
    for (column, heading) in header.cells.iter().enumerate() {
        let Some(AssignmentHeading { title, id }) = parse(heading) else {
            continue;
        };
        assignments.push(column);
        if chosen.is_none_or(|chosen| folded(title) == folded(chosen) || id == chosen) {
            fitting.push(column);
        }
    }
    if assignments.is_empty() {
        bail!(
            "it has no assignment's column, like {example:?}; name the column to fill in with --column"
        );
    }
    let headings = |columns: &[usize]| listed(columns.iter().map(|&column| header.cell(column)));
    match (&fitting[..], chosen) {
        ([column], _) => Ok(*column),
        ([], Some(chosen)) => bail!(
            "no column is headed {chosen:?}; give --column one of {}",
            headings(&assignments)
        ),
        _ => bail!(
            "it has several assignments; give --column one of {}",
            headings(&fitting)
        ),
    }
}
