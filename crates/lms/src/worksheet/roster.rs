//! Which rows of the sheet are whose.

use std::collections::HashMap;

use model::text::{composed, folded};
use model::{Member, SubmissionReport};

use super::{Enrolment, Worksheet};
use crate::Lms;

/// Goes before the id of a `missing` student if somebody else has that id.
pub(super) const ROW_PREFIX: &str = "row-";

/// The rows that go with one submission.
pub(crate) enum RowMatch<'s> {
    Own {
        own: &'s Enrolment,
        /// The whole group, if each member has their own copy of its work.
        teammates: Vec<&'s Enrolment>,
    },
    /// The rows of a group's members.
    Group(Vec<&'s Enrolment>),
    /// The rows that may be the student's. There are none for a student who is not on the sheet.
    Unsure(Vec<&'s Enrolment>),
}

impl<'s> RowMatch<'s> {
    pub fn alone(own: &'s Enrolment) -> Self {
        Self::Own {
            own,
            teammates: Vec::new(),
        }
    }

    /// The match is sure only if there is just one candidate.
    pub fn one_of(candidates: &[&'s Enrolment]) -> Self {
        match candidates {
            [own] => Self::alone(own),
            _ => Self::Unsure(candidates.to_vec()),
        }
    }

    /// The rows that take the grade.
    pub fn sure_rows(&self) -> &[&'s Enrolment] {
        match self {
            Self::Own { own, .. } => std::slice::from_ref(own),
            Self::Group(members) => members,
            Self::Unsure(_) => &[],
        }
    }
}

impl Worksheet {
    /// One match for each of the students, whose download is from `source`.
    pub(super) fn match_rows(
        &self,
        source: &Lms,
        students: &[SubmissionReport],
    ) -> Vec<RowMatch<'_>> {
        let roster = Roster::new(self.rows());
        let has_private_ids = source.download.has_private_ids;
        let mut matches = if source == self.lms && !has_private_ids {
            self.format.match_rows(&roster, students)
        } else {
            students
                .iter()
                .map(|student| match &student.origin.members[..] {
                    [] => roster.match_loosely(student, has_private_ids),
                    members => roster.match_members(members, self.lms.has_lasting_ids()),
                })
                .collect()
        };

        // A row that several submissions match takes the grade of none of them.
        let mut claims: HashMap<usize, usize> = HashMap::new();
        for enrolment in matches.iter().flat_map(RowMatch::sure_rows) {
            *claims.entry(enrolment.row).or_default() += 1;
        }
        for found in &mut matches {
            let rows = found.sure_rows();
            if rows.iter().any(|enrolment| claims[&enrolment.row] > 1) {
                *found = RowMatch::Unsure(rows.to_vec());
            }
        }
        matches
    }
}

/// Looks up a sheet's rows. Each lookup returns all rows that fit.
#[derive(Default)]
pub(crate) struct Roster<'s> {
    ids: Index<'s>,
    other_ids: Index<'s>,
    names: Index<'s>,
    groups: Index<'s>,
}

impl<'s> Roster<'s> {
    pub(super) fn new(enrolments: &'s [Enrolment]) -> Self {
        let mut roster = Self::default();
        for enrolment in enrolments {
            roster.ids.add(enrolment.id.clone(), enrolment);
            roster.names.add(name_key(&enrolment.name), enrolment);
            for id in &enrolment.other_ids {
                roster.other_ids.add(folded(id), enrolment);
                if let Some((user, _)) = id.split_once('@') {
                    roster.other_ids.add(folded(user), enrolment);
                }
            }
            for group in &enrolment.groups {
                roster.groups.add(group_key(group), enrolment);
            }
        }
        roster
    }

    pub fn with_id(&self, student: &SubmissionReport) -> &[&'s Enrolment] {
        self.ids.get(student.id.trim_start_matches(ROW_PREFIX))
    }

    pub fn with_id_and_name(&self, student: &SubmissionReport) -> &[&'s Enrolment] {
        let (rows, name) = (self.with_id(student), name_key(&student.name));
        if rows.iter().any(|row| name_key(&row.name) == name) {
            rows
        } else {
            &[]
        }
    }

    pub fn in_group(&self, group: &str) -> &[&'s Enrolment] {
        self.groups.get(&group_key(group))
    }

    fn with_name(&self, name: &str) -> &[&'s Enrolment] {
        self.names.get(&name_key(name))
    }

    /// Goes by the first of `ids` that is some row's login, address or student number.
    fn with_other_id(&self, ids: impl IntoIterator<Item: AsRef<str>>) -> &[&'s Enrolment] {
        let lookups = ids
            .into_iter()
            .map(|id| self.other_ids.get(&folded(id.as_ref())));
        first_found(lookups)
    }

    /// The rows that the TA may mean by an id, a name, a login or an address.
    pub(super) fn meant_by(&self, typed: &str) -> &[&'s Enrolment] {
        if let Some(id) = typed.strip_prefix("id:") {
            return self.ids.get(id);
        }
        first_found([
            self.ids.get(typed),
            self.with_other_id([typed]),
            self.with_name(typed),
        ])
    }

    /// Matches a student whose id need not be on the sheet. A private id would fit only by chance.
    fn match_loosely(&self, student: &SubmissionReport, has_private_id: bool) -> RowMatch<'s> {
        let public_id = (!has_private_id).then_some(&student.id);
        let has_no_name = student.name == student.id || student.id.starts_with(ROW_PREFIX);
        RowMatch::one_of(first_found([
            self.with_id_and_name(student),
            self.with_other_id(public_id.into_iter().chain(&student.origin.aliases)),
            if has_no_name {
                self.with_id(student)
            } else {
                &[]
            },
            self.with_name(&student.name),
        ]))
    }

    /// The row with one of the member's ids. An id may fit by chance, so a name must agree.
    fn with_id_of(&self, member: &Member, has_lasting_ids: bool) -> &[&'s Enrolment] {
        let rows = first_found(member.ids.iter().map(|id| self.ids.get(id)));
        let name = name_key(&member.name);
        let agrees = |row: &&Enrolment| name.is_empty() || name == name_key(&row.name);
        if has_lasting_ids && rows.iter().all(agrees) {
            rows
        } else {
            &[]
        }
    }

    /// Matches those of the members who are on the sheet.
    fn match_members(&self, members: &[Member], has_lasting_ids: bool) -> RowMatch<'s> {
        let mut rows = Vec::new();
        let mut is_sure = true;
        for member in members {
            let found = first_found([
                self.with_other_id(member.ids.iter().filter(|id| {
                    let rows = self.with_other_id([id]);
                    rows.iter().any(|row| is_same_person(id, member, &row.name))
                })),
                self.with_id_of(member, has_lasting_ids),
                self.with_name(&member.name),
            ]);
            is_sure &= found.len() <= 1;
            rows.extend(found);
        }
        if is_sure && rows.len() > 1 {
            RowMatch::Group(rows)
        } else {
            RowMatch::one_of(&rows)
        }
    }
}

/// Whether a member is the person of this name who shares `id` with them. An address or a number
/// settles that. A login may be one person's on GitHub and another's in the LMS.
pub(crate) fn is_same_person(id: &str, member: &Member, name: &str) -> bool {
    let [own, other] = [&*member.name, name].map(folded);
    let words = |name: &str| {
        let words = name.split(|c: char| !c.is_alphanumeric());
        Vec::from_iter(words.filter(|word| !word.is_empty()).map(str::to_owned))
    };
    let abbreviates = |short: &str, long: &str| {
        let long = words(long);
        words(short)
            .iter()
            .all(|word| long.iter().any(|it| it.starts_with(word)))
    };
    let is_login = !id.contains('@') && id.contains(char::is_alphabetic);
    !is_login || abbreviates(&own, &other) || abbreviates(&other, &own)
}

/// The first lookup that found anything.
fn first_found<'a, T>(lookups: impl IntoIterator<Item = &'a [T]>) -> &'a [T] {
    let found = lookups.into_iter().find(|rows| !rows.is_empty());
    found.unwrap_or_default()
}

#[derive(Default)]
struct Index<'s>(HashMap<String, Vec<&'s Enrolment>>);

impl<'s> Index<'s> {
    fn add(&mut self, key: String, enrolment: &'s Enrolment) {
        if key.is_empty() {
            return;
        }
        let rows = self.0.entry(key).or_default();
        if rows.last().is_none_or(|last| last.row != enrolment.row) {
            rows.push(enrolment);
        }
    }

    fn get(&self, key: &str) -> &[&'s Enrolment] {
        self.0.get(key).map_or(&[], Vec::as_slice)
    }
}

/// The same for `Example, Ada` and `ada_example`.
pub fn name_key(name: &str) -> String {
    let name = folded(name).replace(['\'', '’'], "");
    let mut words: Vec<_> = name.split(|c: char| !c.is_alphanumeric()).collect();
    words.sort_unstable();
    words.concat()
}

/// A group's name without the characters that an LMS may drop or replace in a folder's name.
pub(crate) fn group_key(name: &str) -> String {
    let is_dropped = |c: char| c.is_whitespace() || "_&<>\"`|':\\/*?".contains(c);
    composed(name).replace(is_dropped, "")
}
