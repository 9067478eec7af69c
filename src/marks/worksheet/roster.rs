//! Which rows of the sheet are whose.

use std::collections::HashMap;

use super::enrolment::{Enrolment, Enrolments};
use crate::marks::folded;
use crate::model::{Lms, Report, SubmissionReport};

/// Goes before the id of a `missing` student where somebody else has that id.
pub(super) const ROW_PREFIX: &str = "row-";

pub(super) enum Placement<'e> {
    /// The student's row, or the rows of a group.
    Sure(Vec<&'e Enrolment>),
    /// The rows that may be the student's; none for one who is not on the sheet.
    Unsure(Vec<&'e Enrolment>),
}

#[derive(Default)]
struct Index<'e>(HashMap<String, Vec<&'e Enrolment>>);

impl<'e> Index<'e> {
    fn add(&mut self, key: String, entry: &'e Enrolment) {
        let entries = self.0.entry(key).or_default();
        if entries.last().is_none_or(|last| last.row != entry.row) {
            entries.push(entry);
        }
    }

    fn get(&self, key: &str) -> Option<&[&'e Enrolment]> {
        self.0
            .get(key)
            .filter(|_| !key.is_empty())
            .map(Vec::as_slice)
    }
}

#[derive(Default)]
struct Roster<'e> {
    ids: Index<'e>,
    other_ids: Index<'e>,
    names: Index<'e>,
    groups: Index<'e>,
}

/// One placement for each student of the report.
pub(super) fn place<'e>(enrolments: &'e Enrolments, report: &Report) -> Vec<Placement<'e>> {
    let mut roster = Roster::default();
    for entry in &enrolments.entries {
        roster.ids.add(entry.id.clone(), entry);
        roster.names.add(name_key(&entry.name), entry);
        for other in &entry.other_ids {
            roster.other_ids.add(folded(other), entry);
            if let Some((user, _)) = other.split_once('@') {
                roster.other_ids.add(folded(user), entry);
            }
        }
        for group in &entry.groups {
            roster.groups.add(group_key(group), entry);
        }
    }
    let shares_ids = report.lms == Some(enrolments.lms);
    let place = |student| roster.place(student, shares_ids, enrolments.lms);
    let placements: Vec<_> = report.submissions.iter().map(place).collect();

    let mut claims: HashMap<usize, usize> = HashMap::new();
    for placement in &placements {
        if let Placement::Sure(entries) = placement {
            entries
                .iter()
                .for_each(|entry| *claims.entry(entry.row).or_default() += 1);
        }
    }
    let uncontested = |placement| match placement {
        Placement::Sure(entries) if entries.iter().any(|entry| claims[&entry.row] > 1) => {
            Placement::Unsure(entries)
        }
        placement => placement,
    };
    placements.into_iter().map(uncontested).collect()
}

impl<'e> Roster<'e> {
    fn place(&self, student: &SubmissionReport, shares_ids: bool, lms: Lms) -> Placement<'e> {
        let name = name_key(&student.name);
        let by_id = self.ids.get(student.id.trim_start_matches(ROW_PREFIX));
        let confirmed = by_id.filter(|entries| entries.iter().any(|it| name_key(&it.name) == name));
        // A group's folder bears the group's number, which may be some participant's too.
        if shares_ids && lms == Lms::Moodle && confirmed.is_none() {
            if let Some(members) = self.groups.get(&group_key(&student.name)) {
                return Placement::Sure(members.to_vec());
            }
            if let Some([entry]) = by_id
                && !entry.groups.is_empty()
                && are_strangers(&entry.name, &student.name)
            {
                return Placement::Unsure(vec![entry]);
            }
        }
        // Where the ids are the same LMS's, an equal name with another id is another person.
        let entries = if shares_ids {
            by_id
        } else {
            let ids = || std::iter::once(&student.id).chain(&student.origin.aliases);
            confirmed
                .or_else(|| ids().find_map(|id| self.other_ids.get(&folded(id))))
                .or(by_id
                    .filter(|_| student.name == student.id || student.id.starts_with(ROW_PREFIX)))
                .or_else(|| self.names.get(&name))
        };
        match entries.unwrap_or_default() {
            [entry] => Placement::Sure(vec![entry]),
            entries => Placement::Unsure(entries.to_vec()),
        }
    }
}

/// The same for `Example, Ada` and `ada_example`.
fn name_key(name: &str) -> String {
    let name = name.to_lowercase().replace(['\'', '’'], "");
    let mut words: Vec<_> = name.split(|c: char| !c.is_alphanumeric()).collect();
    words.sort_unstable();
    words.concat()
}

/// Whether the sheet gives a name, and no word of it is in the other.
fn are_strangers(on_sheet: &str, other: &str) -> bool {
    let (on_sheet, other) = (on_sheet.to_lowercase(), other.to_lowercase());
    let words = on_sheet.split(|c: char| !c.is_alphanumeric());
    let mut words = words.filter(|word| !word.is_empty()).peekable();
    words.peek().is_some() && words.all(|word| !other.contains(word))
}

/// Moodle drops or replaces some punctuation in a folder's name.
fn group_key(name: &str) -> String {
    let is_dropped = |c: char| c.is_whitespace() || "_&<>\"`|':\\/*?".contains(c);
    name.replace(is_dropped, "")
}
