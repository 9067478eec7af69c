//! `--accept`: writes what the reviews propose into `decisions.toml`.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use anyhow::{Result, bail, ensure};
use engine::assignment::Decisions;
use model::text::{folded, listed};
use model::{Cause, Status, SubmissionReport};
use toml_edit::{Array, DocumentMut, Item, Key, Table, TableLike, Value};

use super::class::MarkedClass;
use super::remarks::Remarks;
use super::staff_file;

/// A line of `decisions.toml` that accepts a proposal.
#[derive(Clone, Copy)]
pub(super) enum Line<'a> {
    Main(&'a str),
    Accept(Cause),
}

/// The lines to write for one student.
struct Acceptance<'a> {
    student: &'a SubmissionReport,
    lines: Vec<Line<'a>>,
}

/// By a student's index in the report, which causes of their review are meant.
type Selection = BTreeMap<usize, BTreeSet<Cause>>;

/// Accepts the proposals that `wanted` names, each by a cause or a student. The class must then be
/// marked again. Returns notes for the TA.
pub fn accept(root: &Path, marked: &MarkedClass, wanted: &[String]) -> Result<Vec<String>> {
    ensure!(
        marked.report.filter.is_empty(),
        "a filtered run proposes no whole score; use --accept without --filter"
    );
    let students = &marked.report.submissions;
    let mut notes = Vec::new();
    let mut selection = Selection::new();
    for argument in wanted {
        if !select(argument, students, &mut selection)? {
            notes.push(format!(
                "--accept {argument} has no effect, as no review has that cause"
            ));
        }
    }

    let mut acceptances = Vec::new();
    let mut remarks = Remarks::default();
    for (index, causes) in selection {
        let student = &students[index];
        let lines = causes.iter().filter_map(|&cause| Line::of(student, cause));
        let lines: Vec<Line> = lines.collect();
        remarks.add(outcome_in_words(student, &causes, &lines), student);
        if !lines.is_empty() {
            acceptances.push(Acceptance { student, lines });
        }
    }
    // The bindings come first, so that the new lines count for the work in this report.
    marked.update.save_bindings()?;
    if !acceptances.is_empty() {
        let path = root.join(Decisions::FILE_NAME);
        staff_file::update(&path, |old| edited(root, old, &acceptances).map(Some))?;
    }
    notes.extend(remarks.into_notes());
    Ok(notes)
}

fn outcome_in_words(
    student: &SubmissionReport,
    causes: &BTreeSet<Cause>,
    lines: &[Line],
) -> &'static str {
    if student.status != Status::Review {
        "Not accepted, as there is no review"
    } else if lines.is_empty() {
        "Not accepted, as the review proposes nothing"
    } else if causes.len() < student.review_causes().len() {
        "Accepted for that cause, but still for review with another"
    } else {
        "Accepted, and written into decisions.toml"
    }
}

/// Adds what one argument of `--accept` means to `selection`. Returns whether it means anybody.
fn select(
    argument: &str,
    students: &[SubmissionReport],
    selection: &mut Selection,
) -> Result<bool> {
    let name = folded(argument);
    let Some(cause) = Cause::ALL.into_iter().find(|cause| cause.name() == name) else {
        let index = student_named(argument, students)?;
        let causes = students[index].review_causes();
        selection.entry(index).or_default().extend(causes);
        return Ok(true);
    };
    ensure!(
        cause != Cause::Grader,
        "--accept {argument}: the grader's own fault is never a score; fix it and run again"
    );
    let mut means_anybody = false;
    for (index, student) in students.iter().enumerate() {
        if student.review_causes().contains(&cause) {
            selection.entry(index).or_default().insert(cause);
            means_anybody = true;
        }
    }
    Ok(means_anybody)
}

fn student_named(argument: &str, students: &[SubmissionReport]) -> Result<usize> {
    let mut fitting = (0..students.len()).filter(|&at| Decisions::fits(argument, &students[at]));
    match (fitting.next(), fitting.next()) {
        (Some(index), None) => Ok(index),
        (Some(first), Some(second)) => bail!(
            "--accept {argument} fits several students; write {} or {}",
            Decisions::key_of(&students[first].id),
            Decisions::key_of(&students[second].id)
        ),
        (None, _) => bail!(
            "--accept {argument} is neither a cause nor a student; {}",
            possible_arguments(students)
        ),
    }
}

/// Says what `--accept` could be given.
fn possible_arguments(students: &[SubmissionReport]) -> String {
    let mut ids = Vec::new();
    let mut causes = BTreeSet::new();
    for student in students {
        if let Some(cause) = student.review_cause
            && Line::of(student, cause).is_some()
        {
            ids.push(student.id.as_str());
            causes.extend(student.review_causes());
        }
    }
    if ids.is_empty() {
        return "no review proposes anything".to_owned();
    }
    let causes: Vec<_> = causes.into_iter().map(Cause::name).collect();
    let (causes, ids) = (causes.join(", "), listed(&ids));
    format!("name a cause ({causes}) or a student ({ids})")
}

impl<'a> Line<'a> {
    /// The line that accepts one cause of a student's review, if it can be accepted.
    fn of(student: &'a SubmissionReport, cause: Cause) -> Option<Self> {
        match cause {
            // Marks can be confirmed even where the new work has no score.
            Cause::NewWork => Some(Self::Accept(cause)),
            Cause::Grader => None,
            _ => match &student.proposal.as_ref()?.main {
                Some(main) => Some(Self::Main(main)),
                None => Some(Self::Accept(cause)),
            },
        }
    }

    fn key(self) -> &'static str {
        match self {
            Self::Main(_) => "main",
            Self::Accept(_) => "accept",
        }
    }

    /// A main file replaces an earlier one, and a cause joins the earlier ones.
    fn write_into(self, table: &mut dyn TableLike) {
        let text = match self {
            Self::Main(file) => file,
            Self::Accept(cause) => cause.name(),
        };
        let Some(old) = table.get_mut(self.key()).and_then(Item::as_value_mut) else {
            table.insert(self.key(), toml_edit::value(text));
            return;
        };
        if let Some(list) = old.as_array_mut() {
            list.push(text);
            return;
        }
        let mut new = match (self, old.as_str()) {
            (Self::Accept(_), Some(earlier)) => Array::from_iter([earlier, text]).into(),
            _ => Value::from(text),
        };
        *new.decor_mut() = old.decor().clone();
        *old = new;
    }
}

/// The file with the new lines. It keeps its comments, layout, line ends and BOM.
fn edited(root: &Path, old: &[u8], acceptances: &[Acceptance]) -> Result<Vec<u8>> {
    let text = Decisions::text_of(root, old)?;
    let documents = Decisions::documents_in(&text).into_iter().map(str::parse);
    let mut documents: Vec<DocumentMut> = documents.collect::<Result<_, _>>()?;
    let mut new_tables = Vec::new();
    for acceptance in acceptances {
        let Some(table) = existing_table(&mut documents, acceptance) else {
            new_tables.push(table_of(acceptance.student, &acceptance.lines));
            continue;
        };
        for line in &acceptance.lines {
            line.write_into(table);
        }
    }

    let mut new: String = documents.iter().map(DocumentMut::to_string).collect();
    for table in new_tables {
        while !new.is_empty() && !new.ends_with("\n\n") {
            new.push('\n');
        }
        new.push_str(&table);
    }
    if text.contains("\r\n") {
        new = new.replace("\r\n", "\n").replace('\n', "\r\n");
    }
    // Never leave the TA with a file that cannot be read.
    Decisions::parse(root, &new)?;
    if encoding_rs::Encoding::for_bom(old).is_some() {
        new.insert(0, '\u{feff}');
    }
    Ok(new.into_bytes())
}

/// Of the student's tables, the first that has one of the keys already, or else the first.
fn existing_table<'d>(
    documents: &'d mut [DocumentMut],
    acceptance: &Acceptance,
) -> Option<&'d mut dyn TableLike> {
    let Acceptance { student, lines } = acceptance;
    documents
        .iter_mut()
        .flat_map(|document| document.iter_mut())
        .filter(|(heading, _)| Decisions::fits(heading.get(), student))
        .filter_map(|(_, table)| table.as_table_like_mut())
        .min_by_key(|table| !lines.iter().any(|line| table.contains_key(line.key())))
}

/// The text of a table with `lines`. It may be pasted at the end of `decisions.toml`, whether or
/// not the student has a table there.
pub(super) fn table_of(student: &SubmissionReport, lines: &[Line]) -> String {
    let mut table = Table::new();
    for line in lines {
        line.write_into(&mut table);
    }
    format!("[{}]\n{table}", Key::new(Decisions::key_of(&student.id)))
}
