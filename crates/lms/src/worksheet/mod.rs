//! The LMS's own sheet: the roster, when work came in, and the cells that the grades go into.
//!
//! This is the part that is the same for every LMS. What differs is behind [`SheetFormat`].

pub(crate) mod comment;
mod enrol;
mod enrolment;
mod fill;
mod format;
mod roster;

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use model::Points;
use serde::{Deserialize, Serialize};

pub use self::enrolment::{Enrolment, Punctuality};
pub(crate) use self::fill::Changes;
pub(crate) use self::format::{
    AssignmentHeading, GroupListReader, SheetContents, SheetFormat, assignment_column,
};
pub use self::roster::name_key;
pub(crate) use self::roster::{Roster, RowMatch, group_key};
use crate::table::{self, Row, Table};
use crate::{ALL, Lms};

/// An LMS shows a maximum to two decimals.
pub(crate) const SAME_MAXIMUM_WITHIN: f64 = 0.005;

/// Which sheet to fill in, and how.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct SheetOptions {
    pub path: PathBuf,
    /// The heading of the column to fill in.
    pub column: Option<String>,
    /// Whether to scale the grades to the sheet's maximum.
    pub scale: bool,
    /// The LMS's list of who is in which group.
    pub groups: Option<PathBuf>,
}

impl SheetOptions {
    pub fn paths(&mut self) -> impl Iterator<Item = &mut PathBuf> {
        std::iter::once(&mut self.path).chain(&mut self.groups)
    }
}

/// A grading worksheet or a gradebook, of any LMS.
#[derive(Clone, Debug)]
pub struct Worksheet {
    lms: &'static Lms,
    format: &'static dyn SheetFormat,
    file_name: String,
    table: Table,
    contents: SheetContents,
    /// What a grade is multiplied by to fit the sheet's maximum.
    scale_factor: f64,
}

impl Worksheet {
    pub fn load(options: &SheetOptions, max_grade: Points) -> Result<Self> {
        let path = &options.path;
        let bytes = table::read_bytes(path)
            .with_context(|| format!("cannot read the worksheet {}", path.display()))?;
        let mut sheet =
            Self::parse(&bytes, options, max_grade).with_context(|| path.display().to_string())?;
        if let Some(path) = &options.groups {
            sheet
                .read_groups(path)
                .with_context(|| format!("cannot use the list of groups {}", path.display()))?;
        }
        tracing::info!(
            lms = ?sheet.lms,
            students = sheet.rows().len(),
            grade_column = sheet.table.header.cell(sheet.contents.grade_column),
            "read the worksheet {}",
            path.display()
        );
        Ok(sheet)
    }

    fn parse(bytes: &[u8], options: &SheetOptions, max_grade: Points) -> Result<Self> {
        let table = Table::parse(bytes, |row, next| recognise(row, next).is_some())?
            .with_context(unknown_sheet)?;
        let (lms, format) =
            recognise(&table.header, table.rows.first()).with_context(unknown_sheet)?;
        let contents = format.read(&table, options.column.as_deref())?;
        check_students(&contents.enrolments, &table)?;

        let mut copy = options.path.clone();
        // No LMS takes a workbook.
        if table::is_workbook(bytes) {
            copy.set_extension("csv");
        }
        let file_name = copy.file_name().unwrap_or_default().to_string_lossy();
        Ok(Self {
            lms,
            format,
            file_name: file_name.into_owned(),
            scale_factor: scale_factor(contents.maximum.as_deref(), max_grade, options.scale)?,
            table,
            contents,
        })
    }

    fn read_groups(&mut self, path: &Path) -> Result<()> {
        let Some(read) = self.format.group_list_reader() else {
            let names: Vec<_> = formats()
                .filter(|(_, format)| format.group_list_reader().is_some())
                .map(|(lms, _)| lms.name)
                .collect();
            bail!(
                "a list of groups goes with a {} gradebook; leave out --groups",
                alternatives(&names)
            );
        };
        read(path, &mut self.contents.enrolments)
    }

    pub fn lms(&self) -> &'static Lms {
        self.lms
    }

    pub fn rows(&self) -> &[Enrolment] {
        &self.contents.enrolments
    }

    /// The name for its filled copy.
    pub fn file_name(&self) -> &str {
        &self.file_name
    }
}

type KnownFormat = (&'static Lms, &'static dyn SheetFormat);

fn formats() -> impl Iterator<Item = KnownFormat> {
    ALL.iter().filter_map(|&lms| Some((lms, lms.sheet?)))
}

fn recognise(header: &Row, next: Option<&Row>) -> Option<KnownFormat> {
    formats()
        .filter(|(_, format)| format.is_header(header, next))
        .min_by_key(|(_, format)| format.has_vague_header())
}

fn unknown_sheet() -> String {
    let (mut special, mut with_gradebook) = (Vec::new(), Vec::new());
    for (lms, format) in formats() {
        match format.special_name() {
            Some(name) => special.push(name),
            None => with_gradebook.push(lms.name),
        }
    }
    format!(
        "it is neither {} nor a gradebook of {}; download one from the LMS",
        special.join(" nor "),
        alternatives(&with_gradebook)
    )
}

/// Joins names as in `A, B or C`.
fn alternatives(names: &[&str]) -> String {
    match names {
        [first @ .., last] if !first.is_empty() => format!("{} or {last}", first.join(", ")),
        _ => names.concat(),
    }
}

fn check_students(enrolments: &[Enrolment], table: &Table) -> Result<()> {
    ensure!(
        !enrolments.is_empty(),
        "it lists no students; clear the LMS's filters and download it again"
    );
    let mut ids = HashSet::new();
    for enrolment in enrolments {
        ensure!(
            ids.insert(&enrolment.id),
            "line {} repeats the student {}; delete one of the rows",
            table.rows[enrolment.row].line,
            enrolment.id
        );
    }
    Ok(())
}

fn scale_factor(sheet_maximum: Option<&str>, max_grade: Points, may_scale: bool) -> Result<f64> {
    let Some(cell) = sheet_maximum else {
        ensure!(
            !may_scale,
            "it states no maximum to scale to; leave out --scale, or export a sheet that has the maximum"
        );
        return Ok(1.0);
    };
    let Some(maximum) = table::number(cell).filter(|number| number.is_finite()) else {
        bail!(
            "its maximum {cell:?} is not a number; make the assignment one that is graded in points"
        );
    };
    if (maximum - max_grade.0).abs() <= SAME_MAXIMUM_WITHIN {
        return Ok(1.0);
    }
    ensure!(
        may_scale,
        "its maximum is {cell}, but this assignment's is {max_grade}; change one of them, or scale the grades with --scale"
    );
    let decimals = cell.split_once(['.', ',']).map(|(_, decimals)| decimals);
    ensure!(
        decimals.is_none_or(|decimals| decimals.len() != 3),
        "its maximum {cell} could have decimals or thousands; write it without the separator"
    );
    ensure!(
        maximum > 0.0 && max_grade.0 > 0.0,
        "grades out of {max_grade} cannot be scaled to a maximum of {cell}; give both some points"
    );
    Ok(maximum / max_grade.0)
}
