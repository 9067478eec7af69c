//! Moodle's grading worksheet. English headings name the columns; in any other language, their
//! order and contents do.

use anyhow::{Context, Result, bail, ensure};
use model::Lms;
use model::text::{dates, listed, pattern};

use super::enrolment::{Enrolment, Enrolments, Punctuality};
use crate::marks::table::{Row, Table, number};

/// In the column "Grade can be changed", in Moodle's most used languages.
#[rustfmt::skip]
const NO: &[&str] = &[
    "No", "Non", "Nein", "Nee", "Não", "Nie", "Ne", "Nej", "Nei", "Ei", "Ez", "Nem", "Nu", "Nē",
    "Hayır", "Tidak", "Không", "Όχι", "Нет", "Ні", "Не", "Жоқ", "否", "いいえ", "아니오", "아니요",
    "ไม่", "ไม่ใช่", "नहीं", "لا", "خیر", "לא",
];

pub(super) fn is_header(row: &Row, next: Option<&Row>) -> bool {
    let is_wide = |row: &Row| row.cells.iter().filter(|cell| !cell.is_empty()).count() >= 3;
    let first = first_column(row);
    let starts_with_participant = |row: &Row| {
        let cell = row.cell(first);
        participant(cell).is_some_and(|number| number != cell)
    };
    row.column("Identifier").is_some()
        || is_wide(row)
            && !starts_with_participant(row)
            && next.is_some_and(|next| is_wide(next) && starts_with_participant(next))
}

fn first_column(row: &Row) -> usize {
    row.cells.iter().take_while(|cell| cell.is_empty()).count()
}

/// The number of `Participant 4711`, `Teilnehmer/in4711` and the like.
fn participant(cell: &str) -> Option<&str> {
    let (word, number) = cell.split_at(cell.find(|c: char| c.is_ascii_digit())?);
    let is_number = number.bytes().all(|byte| byte.is_ascii_digit());
    (is_number && !word.contains([',', ';', '\t'])).then_some(number)
}

struct Students<'t> {
    header: &'t Row,
    rows: Vec<&'t Row>,
}

pub(super) fn enrolments(table: &Table, chosen: Option<&str>) -> Result<Enrolments> {
    let header = &table.header;
    let id_column = header
        .column("Identifier")
        .unwrap_or_else(|| first_column(header));
    let (indices, rows): (Vec<_>, Vec<_>) = (table.rows.iter().enumerate())
        .filter(|(_, row)| participant(row.cell(id_column)).is_some())
        .unzip();
    let students = Students { header, rows };
    let grade_column = students.grade_column(chosen)?;
    let maximum_column = (header.column("Maximum grade"))
        .or_else(|| Some(grade_column + 1).filter(|&column| students.is_one_number(column)));
    ensure!(
        maximum_column.is_some() || header.column("Scale").is_none(),
        "the assignment is graded on a scale; set its grade type to points in Moodle"
    );

    let is_english = header.column("Identifier").is_some() && header.column("Grade").is_some();
    let (
        name_column,
        time_column,
        graded_column,
        due_column,
        comment_column,
        identity_columns,
        group_columns,
    );
    if is_english {
        let named =
            |headings: &[&str]| headings.iter().filter_map(|it| header.column(it)).collect();
        name_column = header.column("Full name");
        time_column = header.column("Last modified (submission)");
        graded_column = header.column("Last modified (grade)");
        comment_column = header.column("Feedback comments");
        due_column = header.column("Due date");
        identity_columns = named(&["Email address", "Username", "ID number"]);
        group_columns = named(&["Group"]);
    } else {
        // Under blind marking the status follows the identifier, and no name does.
        name_column = Some(id_column + 1).filter(|&column| students.holds_names(column));
        let time_columns = students.time_columns(grade_column);
        time_column = time_columns.map(|it| it.0);
        graded_column = time_columns.map(|it| it.1);
        comment_column = time_columns
            .map(|it| it.1 + 1)
            .filter(|it| !header.cell(*it).is_empty());
        due_column = students.due_column(grade_column);
        identity_columns = (id_column + 2..grade_column).collect::<Vec<_>>();
        group_columns = (id_column + 2..grade_column).collect::<Vec<_>>();
    }
    let identity_columns: Vec<_> = (identity_columns.into_iter())
        .filter(|&column| is_english || students.holds_identifiers(column))
        .collect();

    let times = |column| dates::read_column(&students.cells(column).collect::<Vec<_>>());
    let status_column = (header.column("Status")).or_else(|| students.status_column(grade_column));
    let status_columns =
        status_column.map_or(id_column + 1..grade_column, |column| column..column + 1);
    // It follows the maximum, or the state of the marking workflow after that.
    let lock_columns = match header.column("Grade can be changed") {
        Some(column) => column..=column,
        None => grade_column + 2..=grade_column + 3,
    };
    let all_times = times(time_column).into_iter().zip(times(due_column));
    let rows = indices.into_iter().zip(&students.rows).zip(all_times);
    let entries = rows.map(|((index, row), (submitted_at, due_at))| {
        let cell = |column: Option<usize>| column.map_or("", |column| row.cell(column));
        let cells = |columns: &[usize]| {
            let cells = columns.iter().map(|&column| row.cell(column));
            cells
                .filter(|cell| !cell.is_empty())
                .map(str::to_owned)
                .collect()
        };
        Enrolment {
            row: index,
            id: participant(row.cell(id_column))
                .unwrap_or_default()
                .to_owned(),
            name: cell(name_column).to_owned(),
            other_ids: cells(&identity_columns),
            groups: cells(&group_columns),
            frozen: (lock_columns
                .clone()
                .any(|column| NO.contains(&row.cell(column))))
            .then_some("Moodle has locked their grade"),
            is_draft: status_columns
                .clone()
                .any(|column| is_draft(row.cell(column))),
            states_time: !dates::is_blank(cell(time_column)),
            submitted_at,
            due_at,
            extended_to: status_columns
                .clone()
                .find_map(|column| extension(row.cell(column), status_column.is_some()))
                .map(|end| dates::read_column(&[end]).concat()),
            punctuality: punctuality(cell(status_column)),
            recorded_grade: number(row.cell(grade_column))
                .filter(|_| !dates::is_blank(cell(graded_column))),
        }
    });
    Ok(Enrolments {
        lms: Lms::Moodle,
        grade_column,
        comment_column,
        maximum: (students.cells(maximum_column).find(|cell| !cell.is_empty())).map(str::to_owned),
        entries: entries.collect(),
    })
}

/// Of a status like `Draft (not submitted) - Graded`.
fn is_draft(cell: &str) -> bool {
    let start = pattern!(
        r"^(?:Draft|Borrador|Bozza|Brouillon|Concept|Entwurf|Esborrany|Rascunho|Taslak|Utkast|Черновик|مسودة|草稿|下書き) ?[(（]"
    );
    start.is_match(cell)
}

/// Moodle joins the parts of a status with dashes, and since 4.5 ends it with some empty ones.
const STATUS_JOINT: &str = " - ";

/// The part of a status that tells of an extension. In every language it alone has a date.
fn extension(cell: &str, is_status: bool) -> Option<&str> {
    let is_labelled = cell.contains(STATUS_JOINT) || pattern!(r"^\D+(?:: |：)").is_match(cell);
    cell.rsplit(STATUS_JOINT).find(|part| {
        (is_status || is_labelled) && dates::has_clock(part)
            || is_status && pattern!(r"\d{4}|Extension granted").is_match(part)
    })
}

/// Where work is late, the second part of its status says by how much.
fn punctuality(status: &str) -> Punctuality {
    let Some(part) = status.split(STATUS_JOINT).nth(1) else {
        return Punctuality::Unstated;
    };
    let digits = part.split(|letter: char| !letter.is_ascii_digit());
    let numbers = Vec::from_iter(digits.filter_map(|digits| digits.parse().ok()));
    if numbers.is_empty() {
        Punctuality::OnTime
    } else {
        Punctuality::Late(numbers)
    }
}

impl<'t> Students<'t> {
    fn cells(&self, column: Option<usize>) -> impl Iterator<Item = &'t str> {
        (self.rows.iter()).map(move |row| column.map_or("", |column| row.cell(column)))
    }

    fn is_one_number(&self, column: usize) -> bool {
        let mut numbers = self.cells(Some(column)).map(number);
        (numbers.next().flatten()).is_some_and(|first| numbers.all(|it| it == Some(first)))
    }

    fn distinct_cells(&self, column: usize) -> usize {
        let cells: std::collections::HashSet<_> = self.cells(Some(column)).collect();
        cells.len()
    }

    fn holds_names(&self, column: usize) -> bool {
        self.distinct_cells(column) * 2 > self.rows.len()
    }

    fn holds_identifiers(&self, column: usize) -> bool {
        let is_one_word = |cell: &str| !cell.contains(' ');
        self.holds_names(column) && self.cells(Some(column)).all(is_one_word)
    }

    /// The one whose cells are joined like a status, in most rows.
    fn status_column(&self, grade_column: usize) -> Option<usize> {
        (1..grade_column).find(|&column| {
            let joined = self
                .cells(Some(column))
                .filter(|cell| cell.contains(STATUS_JOINT));
            joined.count() * 2 > self.rows.len()
        })
    }

    /// The grade comes right before the maximum, which is one number for all, before a word.
    fn grade_column(&self, chosen: Option<&str>) -> Result<usize> {
        let headings = || listed(&self.header.cells);
        if let Some(chosen) = chosen {
            return (self.header.column(chosen)).with_context(|| {
                format!(
                    "no column is headed {chosen:?}; give --column one of {}",
                    headings()
                )
            });
        }
        if let Some(column) = self.header.column("Grade") {
            return Ok(column);
        }
        let holds_grades =
            |column| (self.cells(Some(column))).all(|it| it.is_empty() || number(it).is_some());
        let holds_no_number = |column| self.cells(Some(column)).all(|it| number(it).is_none());
        let candidates: Vec<_> = (0..self.header.cells.len())
            .filter(|&at| holds_grades(at) && self.is_one_number(at + 1) && holds_no_number(at + 2))
            .collect();
        let [column] = candidates[..] else {
            bail!(
                "it is not clear which column takes the grades; give --column one of {}",
                headings()
            );
        };
        Ok(column)
    }

    /// Where a student has dates of their own, three columns before the grade give everybody's:
    /// the opening, the due date and the cut-off.
    fn due_column(&self, grade_column: usize) -> Option<usize> {
        let is_date = |cell| dates::looks_like_time(cell) && extension(cell, false).is_none();
        let takes_dates = |column| self.cells(Some(column)).all(is_date);
        let has_dates =
            |&column: &usize| takes_dates(column) && !self.cells(Some(column)).all(dates::is_blank);
        let mut dated = (1..grade_column).filter(has_dates);
        let middle = dated
            .clone()
            .find(|&it| takes_dates(it - 1) && takes_dates(it + 1));
        middle.or_else(|| dated.next_back())
    }

    /// After the grade come two columns of times: the submission's, then the grade's.
    fn time_columns(&self, grade_column: usize) -> Option<(usize, usize)> {
        let mut columns = (grade_column + 1..self.header.cells.len()).filter(|&column| {
            self.cells(Some(column)).all(dates::looks_like_time)
                && self.cells(Some(column)).any(|cell| !cell.is_empty())
        });
        columns.next().zip(columns.next())
    }
}
