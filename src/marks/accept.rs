//! `--accept`: writes what the reviews propose into `decisions.toml`.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::{Result, bail, ensure};
use toml_edit::{Array, DocumentMut, Item, Key, TableLike, Value};

use super::remarks::Remarks;
use super::staff_file::update;
use super::{Bindings, Decisions};
use crate::model::{Cause, Report, Status, SubmissionReport};
use crate::text::{folded, listed};

/// The table that settles a student's review as proposed. It may be pasted at the end of
/// `decisions.toml`, whether or not the student has a table there.
pub(super) fn proposed_lines(student: &SubmissionReport) -> Option<String> {
    let (key, value) = proposed(student)?;
    let heading = Key::new(Decisions::key_of(&student.id));
    Some(format!("[{heading}]\n{key} = {}\n", Value::from(value)))
}

fn proposed(student: &SubmissionReport) -> Option<(&'static str, &str)> {
    match student.review_cause? {
        _ if student.status != Status::Review => None,
        Cause::Grader => None,
        // Marks can be confirmed even where the new work has no score.
        Cause::NewWork => Some(("accept", Cause::NewWork.name())),
        _ => student.proposed_decision(),
    }
}

/// Each of `wanted` is a cause or a student, and `bindings` came with `report`. Returns notes for the TA.
pub fn accept(
    root: &Path,
    report: &Report,
    wanted: &[String],
    bindings: &Bindings,
) -> Result<Vec<String>> {
    ensure!(
        report.filter.is_empty(),
        "a filtered run proposes no whole score; use --accept without --filter"
    );
    let (mut chosen, mut notes) = (BTreeSet::new(), Vec::new());
    for what in wanted {
        let meant = meant_by(what, &report.submissions)?;
        if meant.is_empty() {
            notes.push(format!(
                "--accept {what} has no effect, as no review has that cause"
            ));
        }
        chosen.extend(meant);
    }
    let (mut accepted, mut remarks) = (Vec::new(), Remarks::default());
    for student in chosen.into_iter().map(|index| &report.submissions[index]) {
        let remark = match (proposed(student), student.status) {
            (Some(_), _) => "Accepted, and written into decisions.toml",
            (None, Status::Review) => "Not accepted, as the review proposes nothing",
            (None, _) => "Not accepted, as there is no review",
        };
        remarks.add(remark, student);
        accepted.extend(proposed(student).map(|_| student));
    }
    // What is written now is for the work in this report.
    bindings.save()?;
    let path = root.join(Decisions::FILE_NAME);
    update(&path, |old| {
        let new = (!accepted.is_empty()).then(|| edited(root, old.unwrap_or_default(), &accepted));
        Ok((new.transpose()?, ()))
    })?;
    notes.extend(remarks.into_notes());
    Ok(notes)
}

/// As indices.
fn meant_by(what: &str, students: &[SubmissionReport]) -> Result<Vec<usize>> {
    let those = |fits: &dyn Fn(&SubmissionReport) -> bool| {
        Vec::from_iter((0..students.len()).filter(|&index| fits(&students[index])))
    };
    if let Some(cause) = Cause::ALL.into_iter().find(|it| it.name() == folded(what)) {
        ensure!(
            cause != Cause::Grader,
            "--accept {what}: the grader's own fault is never a score; mend it and run again"
        );
        return Ok(those(&|it| it.review_cause == Some(cause)));
    }
    match those(&|it| is_named(what, it))[..] {
        [index] => Ok(vec![index]),
        [first, second, ..] => bail!(
            "--accept {what} fits several students; write {} or {}",
            Decisions::key_of(&students[first].id),
            Decisions::key_of(&students[second].id)
        ),
        [] => {
            let open = students.iter().filter(|it| proposed(it).is_some());
            let causes: BTreeSet<_> = open.clone().filter_map(|it| it.review_cause).collect();
            let causes = Vec::from_iter(causes.into_iter().map(Cause::name));
            let ids = Vec::from_iter(open.map(|it| it.id.as_str()));
            let fitting = match ids.is_empty() {
                true => "no review proposes anything".to_owned(),
                false => format!(
                    "name a cause ({}) or a student ({})",
                    causes.join(", "),
                    listed(&ids)
                ),
            };
            bail!("--accept {what} is neither a cause nor a student; {fitting}")
        }
    }
}

fn is_named(key: &str, student: &SubmissionReport) -> bool {
    Decisions::fits(key, &student.id, &student.name, &student.origin.aliases)
}

fn edited(root: &Path, old: &[u8], students: &[&SubmissionReport]) -> Result<Vec<u8>> {
    let text = Decisions::text_of(root, old)?;
    let documents = Decisions::documents_in(&text).into_iter().map(str::parse);
    let mut documents: Vec<DocumentMut> = documents.collect::<Result<_, _>>()?;
    let mut added = Vec::new();
    for student in students {
        let Some((key, value)) = proposed(student) else {
            continue;
        };
        let tables = documents.iter_mut().flat_map(|it| it.iter_mut());
        let own = tables.filter(|(heading, _)| is_named(heading.get(), student));
        let own = own.filter_map(|(_, table)| table.as_table_like_mut());
        match own.min_by_key(|table| !table.contains_key(key)) {
            Some(table) => set(table, key, value),
            None => added.extend(proposed_lines(student)),
        }
    }
    let mut new: String = documents.iter().map(DocumentMut::to_string).collect();
    for table in added {
        while !new.is_empty() && !new.ends_with("\n\n") {
            new.push('\n');
        }
        new.push_str(&table);
    }
    if text.contains("\r\n") {
        new = new.replace("\r\n", "\n").replace('\n', "\r\n");
    }
    Decisions::parse(root, &new)?;
    let bom = encoding_rs::Encoding::for_bom(old).map_or("", |_| "\u{feff}");
    Ok(format!("{bom}{new}").into_bytes())
}

/// A further `accept` joins the earlier ones.
fn set(table: &mut dyn TableLike, key: &str, text: &str) {
    let Some(old) = table.get_mut(key).and_then(Item::as_value_mut) else {
        table.insert(key, toml_edit::value(text));
        return;
    };
    if let Some(list) = old.as_array_mut() {
        return list.push(text);
    }
    let mut new = match old.as_str().filter(|_| key == "accept") {
        Some(earlier) => Array::from_iter([earlier, text]).into(),
        None => Value::from(text),
    };
    *new.decor_mut() = old.decor().clone();
    *old = new;
}
