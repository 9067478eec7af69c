//! Moodle's grading worksheet.

use anyhow::Result;
use model::SubmissionReport;
use model::text::pattern;

use super::columns::{Columns, id_column};
use super::{matching, status};
use crate::table::{Row, Table, number};
use crate::worksheet::comment::escaped;
use crate::worksheet::{Changes, Enrolment, Roster, RowMatch, SheetContents, SheetFormat};
use crate::{dates, is_number};

/// What the column "Grade can be changed" says of a locked grade, in the most used languages.
#[rustfmt::skip]
const NO: &[&str] = &[
    "No", "Non", "Nein", "Nee", "Não", "Nie", "Ne", "Nej", "Nei", "Ei", "Ez", "Nem", "Nu", "Nē",
    "Hayır", "Tidak", "Không", "Όχι", "Нет", "Ні", "Не", "Жоқ", "否", "いいえ", "아니오", "아니요",
    "ไม่", "ไม่ใช่", "नहीं", "لا", "خیر", "לא",
];

#[derive(Debug)]
pub(super) struct GradingWorksheet;

impl SheetFormat for GradingWorksheet {
    fn is_header(&self, row: &Row, next: Option<&Row>) -> bool {
        if row.column("Identifier").is_some() {
            return true;
        }
        // In another language, the header is the row above the first participant.
        let first = row.leading_blanks();
        let is_wide = |row: &Row| row.filled_count() >= 3;
        let is_participant = |row: &Row| {
            let cell = row.cell(first);
            participant_number(cell).is_some() && !is_number(cell)
        };
        is_wide(row)
            && !is_participant(row)
            && next.is_some_and(|next| is_wide(next) && is_participant(next))
    }

    fn read(&self, table: &Table, chosen: Option<&str>) -> Result<SheetContents> {
        let id_column = id_column(&table.header);
        let (indices, rows): (Vec<usize>, Vec<&Row>) = table
            .rows
            .iter()
            .enumerate()
            .filter(|(_, row)| participant_number(row.cell(id_column)).is_some())
            .unzip();
        let columns = Columns::find(&table.header, &rows, chosen)?;
        let cells = |column| -> Vec<_> { rows.iter().map(|row| row.cell_in(column)).collect() };

        // A whole column is read at once, as one date may show whether another has the day first.
        let mut submission_times = dates::read_column(&cells(columns.submitted_at)).into_iter();
        let mut due_dates = dates::read_column(&cells(columns.due_at)).into_iter();
        let mut enrolments = Vec::new();
        for index in indices {
            enrolments.push(Enrolment {
                row: index,
                submitted_at: submission_times.next().unwrap_or_default(),
                due_at: due_dates.next().unwrap_or_default(),
                ..enrolment(&table.rows[index], &columns)
            });
        }
        let mut maximums = cells(columns.maximum).into_iter();
        Ok(SheetContents {
            maximum: maximums.find(|cell| !cell.is_empty()).map(str::to_owned),
            comment_column: columns.comment,
            ..SheetContents::new(columns.grade, enrolments)
        })
    }

    fn has_vague_header(&self) -> bool {
        true
    }

    fn special_name(&self) -> Option<&'static str> {
        Some("a Moodle grading worksheet (with a column like \"Participant 4711\")")
    }

    fn match_rows<'s>(
        &self,
        roster: &Roster<'s>,
        students: &[SubmissionReport],
    ) -> Vec<RowMatch<'s>> {
        matching::match_rows(roster, students)
    }

    /// Moodle gives plain text, and takes it back as HTML. Only its older releases give the tags.
    fn comment_as_html(&self, downloaded: &str) -> String {
        if pattern!(r"(?s)^<(?:p|div)[ >].*>$").is_match(downloaded) {
            return escaped(downloaded, "");
        }
        // Its plain text still has `&#39;` for an apostrophe.
        escaped(downloaded, "&<>").replace("&#38;#", "&#")
    }

    /// Moodle stores the comment cell of every row that it gets, and a download has lost the markup.
    fn upload_damages_unchanged_rows(&self) -> bool {
        true
    }

    fn upload_advice(&self, changes: &Changes) -> Vec<String> {
        if changes.is_empty() {
            return vec!["The worksheet has no new grade or comment for Moodle.".to_owned()];
        }
        let mut advice = vec![
            "Upload the worksheet first, and any feedback zip after it, or Moodle skips the grades.".to_owned(),
            "For each later upload, grade with a newly downloaded worksheet, and tick “Allow updating records that have been modified more recently”.".to_owned(),
        ];
        if !changes.new_zeros.is_empty() {
            advice.push(format!(
                "Moodle may ignore a 0 where an assignment has several markers, so check these there: {}",
                changes.new_zeros.join(", ")
            ));
        }
        advice
    }
}

/// The number in `Participant 4711`, `Teilnehmer/in4711` and the like.
fn participant_number(cell: &str) -> Option<&str> {
    let (word, number) = cell.split_at(cell.find(|c: char| c.is_ascii_digit())?);
    // With the wrong separator, a whole line is one cell.
    (is_number(number) && !word.contains([',', ';', '\t'])).then_some(number)
}

/// All that a row says without the help of the other rows.
fn enrolment(row: &Row, columns: &Columns) -> Enrolment {
    let statuses = || columns.possible_statuses().map(|column| row.cell(column));
    let extension = match columns.status {
        Some(column) => status::extension(row.cell(column)),
        None => statuses().find_map(status::extension_in_unknown_cell),
    };
    let mut editable = columns.editable.clone();
    let is_locked = editable.any(|column| NO.contains(&row.cell(column)));
    let is_graded = !dates::is_blank(row.cell_in(columns.graded_at));
    let id = participant_number(row.cell(columns.id));
    Enrolment {
        id: id.unwrap_or_default().to_owned(),
        name: row.cell_in(columns.name).to_owned(),
        other_ids: row.filled_cells(&columns.other_ids),
        groups: row.filled_cells(&columns.groups),
        frozen: is_locked.then_some("Moodle has locked their grade"),
        is_draft: statuses().any(status::is_draft),
        states_time: !dates::is_blank(row.cell_in(columns.submitted_at)),
        extended_to: extension.map(dates::read_one),
        punctuality: status::punctuality(row.cell_in(columns.status)),
        recorded_grade: number(row.cell(columns.grade)).filter(|_| is_graded),
        ..Enrolment::default()
    }
}
