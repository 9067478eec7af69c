//! `--accept`: writes what the reviews propose into `decisions.toml`.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use anyhow::{Result, bail, ensure};
use model::text::{folded, listed};
use model::{Cause, Report, Status, SubmissionReport};
use toml_edit::{Array, DocumentMut, Item, Key, Table, TableLike, Value};

use super::remarks::Remarks;
use super::staff_file::update;
use super::{Bindings, Decisions};

/// A key of `decisions.toml`, and its value.
type Line<'a> = (&'static str, &'a str);

/// The table that holds `lines`. It may be pasted at the end of `decisions.toml`, whether or not
/// the student has a table there.
pub(super) fn table_of(student: &SubmissionReport, lines: &[Line]) -> String {
    let mut table = Table::new();
    for (key, value) in lines {
        set(&mut table, key, value);
    }
    format!("[{}]\n{table}", Key::new(Decisions::key_of(&student.id)))
}

/// The line that accepts one cause of a student's review.
fn line_for(student: &SubmissionReport, cause: Cause) -> Option<Line<'_>> {
    match (cause, &student.proposal) {
        // Marks can be confirmed even where the new work has no score.
        (Cause::NewWork, _) => Some(("accept", cause.name())),
        (Cause::Grader, _) | (_, None) => None,
        (_, Some(proposal)) => match &proposal.main {
            Some(main) => Some(("main", main)),
            None => Some(("accept", cause.name())),
        },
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
    let (mut chosen, mut notes) = (BTreeMap::<_, BTreeSet<Cause>>::new(), Vec::new());
    for what in wanted {
        let meant = meant_by(what, &report.submissions)?;
        if meant.is_empty() {
            notes.push(format!(
                "--accept {what} has no effect, as no review has that cause"
            ));
        }
        for (index, causes) in meant {
            chosen.entry(index).or_default().extend(causes);
        }
    }
    let (mut accepted, mut remarks) = (Vec::new(), Remarks::default());
    for (index, causes) in chosen {
        let student = &report.submissions[index];
        let lines = Vec::from_iter(causes.iter().filter_map(|&cause| line_for(student, cause)));
        let remark = if student.status != Status::Review {
            "Not accepted, as there is no review"
        } else if lines.is_empty() {
            "Not accepted, as the review proposes nothing"
        } else if causes.len() < student.review_causes().len() {
            "Accepted for that cause, but still for review with another"
        } else {
            "Accepted, and written into decisions.toml"
        };
        remarks.add(remark, student);
        if !lines.is_empty() {
            accepted.push((student, lines));
        }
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

/// Each student's index, and which causes of their review are meant.
fn meant_by(what: &str, students: &[SubmissionReport]) -> Result<Vec<(usize, Vec<Cause>)>> {
    let those = |fits: &dyn Fn(&SubmissionReport) -> bool| {
        Vec::from_iter((0..students.len()).filter(|&index| fits(&students[index])))
    };
    if let Some(cause) = Cause::ALL.into_iter().find(|it| it.name() == folded(what)) {
        ensure!(
            cause != Cause::Grader,
            "--accept {what}: the grader's own fault is never a score; mend it and run again"
        );
        let doubted = those(&|student| student.review_causes().contains(&cause));
        return Ok(doubted
            .into_iter()
            .map(|index| (index, vec![cause]))
            .collect());
    }
    match those(&|it| is_named(what, it))[..] {
        [index] => Ok(vec![(index, students[index].review_causes())]),
        [first, second, ..] => bail!(
            "--accept {what} fits several students; write {} or {}",
            Decisions::key_of(&students[first].id),
            Decisions::key_of(&students[second].id)
        ),
        [] => {
            let open = students.iter().filter(|student| {
                student
                    .review_cause
                    .is_some_and(|cause| line_for(student, cause).is_some())
            });
            let causes =
                BTreeSet::from_iter(open.clone().flat_map(SubmissionReport::review_causes));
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

fn edited(root: &Path, old: &[u8], accepted: &[(&SubmissionReport, Vec<Line>)]) -> Result<Vec<u8>> {
    let text = Decisions::text_of(root, old)?;
    let documents = Decisions::documents_in(&text).into_iter().map(str::parse);
    let mut documents: Vec<DocumentMut> = documents.collect::<Result<_, _>>()?;
    let mut added = Vec::new();
    for (student, lines) in accepted {
        let tables = documents.iter_mut().flat_map(|it| it.iter_mut());
        let own = tables.filter(|(heading, _)| is_named(heading.get(), student));
        let own = own.filter_map(|(_, table)| table.as_table_like_mut());
        match own.min_by_key(|table| !lines.iter().any(|(key, _)| table.contains_key(key))) {
            Some(table) => lines.iter().for_each(|(key, value)| set(table, key, value)),
            None => added.push(table_of(student, lines)),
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
