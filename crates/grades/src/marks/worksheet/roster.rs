//! Which rows of the sheet are whose.

use std::collections::HashMap;

use model::text::{composed, folded};
use model::{Added, Lms, Member, SubmissionReport};

use super::enrolment::{Enrolment, Enrolments};

/// Goes before the id of a `missing` student where somebody else has that id.
pub(super) const ROW_PREFIX: &str = "row-";

pub(super) enum Placement<'e> {
    /// The student's row, and the rows of any others whose copy of a group's work is the same.
    Own(&'e Enrolment, Vec<&'e Enrolment>),
    /// The rows of a group's members.
    Group(Vec<&'e Enrolment>),
    /// The rows that may be the student's; none for one who is not on the sheet.
    Unsure(Vec<&'e Enrolment>),
}

impl<'e> Placement<'e> {
    /// The rows that take the grade.
    pub fn sure_rows(&self) -> &[&'e Enrolment] {
        match self {
            Self::Own(row, _) => std::slice::from_ref(row),
            Self::Group(rows) => rows,
            Self::Unsure(_) => &[],
        }
    }
}

/// Whose the folders of a Moodle download are. A group's has the very shape of a student's and may
/// have any name, so only the class as a whole tells.
#[derive(Clone, Copy, PartialEq)]
enum MoodleFolders {
    Groups,
    People,
    /// No name bears out either, as under blind marking.
    Unknown,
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

/// One placement for each of the students, whose download is from `lms`.
pub(super) fn place<'e>(
    enrolments: &'e Enrolments,
    lms: Option<Lms>,
    students: &[SubmissionReport],
) -> Vec<Placement<'e>> {
    let roster = Roster::of(enrolments);
    let has_groups = roster.fits_canvas_groups(students);
    let moodle_folders = roster.moodle_folders(students);
    let place = |student: &SubmissionReport| match lms {
        Some(Lms::Moodle) if enrolments.lms == Lms::Moodle => {
            roster.by_moodle_folder(student, moodle_folders)
        }
        Some(Lms::Canvas) if enrolments.lms == Lms::Canvas && has_groups => {
            roster.by_canvas_id(student)
        }
        // Brightspace's sheet lacks the number that its download has.
        Some(lms) if lms == enrolments.lms && lms != Lms::Brightspace => {
            one_of(roster.by_id(student))
        }
        _ if !student.origin.members.is_empty() => roster.by_members(&student.origin.members),
        lms => roster.by_any_name(student, lms == Some(Lms::Brightspace)),
    };
    let placements: Vec<_> = students.iter().map(place).collect();

    let mut claims: HashMap<usize, usize> = HashMap::new();
    for entry in placements.iter().flat_map(Placement::sure_rows) {
        *claims.entry(entry.row).or_default() += 1;
    }
    let uncontested = |placement: Placement<'e>| match placement.sure_rows() {
        rows if rows.iter().any(|entry| claims[&entry.row] > 1) => Placement::Unsure(rows.to_vec()),
        _ => placement,
    };
    placements.into_iter().map(uncontested).collect()
}

/// The rows that the TA may mean by an id, a name, a login or an address.
pub(super) fn named<'e>(enrolments: &'e Enrolments, typed: &str) -> Vec<&'e Enrolment> {
    let roster = Roster::of(enrolments);
    let rows = match typed.strip_prefix("id:") {
        Some(id) => roster.ids.get(id),
        None => (roster.ids.get(typed))
            .or_else(|| roster.other_ids.get(&folded(typed)))
            .or_else(|| roster.names.get(&name_key(typed))),
    };
    rows.unwrap_or_default().to_vec()
}

/// Whether a Canvas download calls the work what it would call that of this person or group. It
/// leaves out all but letters and digits, and has put the names of a person in either order.
pub(super) fn is_canvas_name_of(student: &SubmissionReport, name: &str) -> bool {
    let letters = |name: &str| {
        let mut letters = Vec::from_iter(folded(name).chars().filter(|c| c.is_alphanumeric()));
        letters.sort_unstable();
        letters
    };
    letters(&student.name) == letters(name)
}

fn one_of<'e>(entries: Option<&[&'e Enrolment]>) -> Placement<'e> {
    match entries.unwrap_or_default() {
        [entry] => Placement::Own(entry, Vec::new()),
        entries => Placement::Unsure(entries.to_vec()),
    }
}

impl<'e> Roster<'e> {
    fn of(enrolments: &'e Enrolments) -> Self {
        let mut roster = Self::default();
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
        roster
    }

    /// In another assignment's list, some `Group 1` may have a member in common by chance.
    fn fits_canvas_groups(&self, students: &[SubmissionReport]) -> bool {
        let rows = (students.iter()).filter_map(|it| Some((it, *self.by_id(it)?.first()?)));
        let groups = rows.filter(|(student, row)| !is_canvas_name_of(student, &row.name));
        let (fitting, others): (Vec<_>, Vec<_>) = groups
            .partition(|(student, row)| row.groups.iter().any(|it| is_canvas_name_of(student, it)));
        others.len() * 3 <= fitting.len()
    }

    /// A group's files bear its name and one member's id. Both must agree with the list of groups.
    fn by_canvas_id(&self, student: &SubmissionReport) -> Placement<'e> {
        let rows = self.by_id(student);
        let group = match rows {
            Some([entry]) => entry
                .groups
                .iter()
                .find(|it| is_canvas_name_of(student, it)),
            _ => Some(&student.name).filter(|it| **it == student.id),
        };
        let Some(group) = group else {
            return one_of(rows);
        };
        let all = self.groups.get(&group_key(group)).unwrap_or_default();
        match Vec::from_iter(all.iter().copied().filter(|it| it.groups.contains(group))) {
            members if members.is_empty() => one_of(rows),
            members => Placement::Group(members),
        }
    }

    /// The rows of those members who are on the sheet.
    fn by_members(&self, members: &[Member]) -> Placement<'e> {
        let rows_of = |member: &Member| {
            let by_id = member
                .ids
                .iter()
                .find_map(|id| self.other_ids.get(&folded(id)));
            by_id.or_else(|| self.names.get(&name_key(&member.name)))
        };
        let found = Vec::from_iter(members.iter().filter_map(rows_of));
        match found.concat() {
            rows if rows.len() > 1 && rows.len() == found.len() => Placement::Group(rows),
            rows => one_of(Some(&rows)),
        }
    }

    /// Where the ids are the same LMS's, an equal name with another id is another person.
    fn by_id(&self, student: &SubmissionReport) -> Option<&[&'e Enrolment]> {
        self.ids.get(student.id.trim_start_matches(ROW_PREFIX))
    }

    fn by_id_and_name(&self, student: &SubmissionReport) -> Option<&[&'e Enrolment]> {
        let name = name_key(&student.name);
        (self.by_id(student)).filter(|entries| entries.iter().any(|it| name_key(&it.name) == name))
    }

    fn moodle_folders(&self, students: &[SubmissionReport]) -> MoodleFolders {
        let (mut groups, mut people) = (0, 0);
        let is_downloaded = |student: &&SubmissionReport| {
            student.upload_digest.is_some() && student.origin.added != Some(Added::ByHand)
        };
        for student in students.iter().filter(is_downloaded) {
            groups += usize::from(self.groups.get(&group_key(&student.name)).is_some());
            people += usize::from(self.by_id_and_name(student).is_some());
        }
        match (groups, people) {
            (0, 0) => MoodleFolders::Unknown,
            _ if groups >= people => MoodleFolders::Groups,
            _ => MoodleFolders::People,
        }
    }

    /// A group's folder bears the group's number, which may be some participant's too.
    fn by_moodle_folder(
        &self,
        student: &SubmissionReport,
        folders: MoodleFolders,
    ) -> Placement<'e> {
        let key = group_key(&student.name);
        if folders != MoodleFolders::People
            && let Some(members) = self.groups.get(&key)
        {
            // Another group may have the same name, and have handed in nothing.
            let has_time = members.iter().any(|member| member.states_time);
            let members = members
                .iter()
                .filter(|member| member.states_time == has_time);
            return Placement::Group(members.copied().collect());
        }
        let Some(&[entry]) = self.by_id(student) else {
            return Placement::Unsure(Vec::new());
        };
        // Older releases give each member a copy, named like `Team Red-Ada Example`.
        let is_named = |group: &String| {
            key.strip_prefix(group)
                .is_some_and(|it| it.starts_with('-'))
        };
        let group = entry.groups.iter().map(|it| group_key(it)).find(is_named);
        if let Some(members) = group.and_then(|group| self.groups.get(&group)) {
            return Placement::Own(entry, members.to_vec());
        }
        let is_theirs = match folders {
            MoodleFolders::Groups => {
                student.upload_digest.is_none() || self.by_id_and_name(student).is_some()
            }
            MoodleFolders::People => true,
            MoodleFolders::Unknown => !are_strangers(&entry.name, &student.name),
        };
        if is_theirs {
            Placement::Own(entry, Vec::new())
        } else {
            Placement::Unsure(vec![entry])
        }
    }

    /// `has_private_id` is for a number of the download's that nobody knows the student by.
    fn by_any_name(&self, student: &SubmissionReport, has_private_id: bool) -> Placement<'e> {
        let ids = std::iter::once(&student.id).chain(&student.origin.aliases);
        let mut ids = ids.skip(has_private_id.into());
        let is_only_an_id = student.name == student.id || student.id.starts_with(ROW_PREFIX);
        one_of(
            (self.by_id_and_name(student))
                .or_else(|| ids.find_map(|id| self.other_ids.get(&folded(id))))
                .or(self.by_id(student).filter(|_| is_only_an_id))
                .or_else(|| self.names.get(&name_key(&student.name))),
        )
    }
}

/// The same for `Example, Ada` and `ada_example`.
fn name_key(name: &str) -> String {
    let name = folded(name).replace(['\'', '’'], "");
    let mut words: Vec<_> = name.split(|c: char| !c.is_alphanumeric()).collect();
    words.sort_unstable();
    words.concat()
}

/// Whether the sheet's name, which blind marking leaves out, speaks against the student's.
fn are_strangers(on_sheet: &str, in_download: &str) -> bool {
    let (on_sheet, other) = (folded(on_sheet), folded(in_download));
    let words = on_sheet.split(|c: char| !c.is_alphanumeric());
    let mut words = words.filter(|word| !word.is_empty()).peekable();
    words.peek().is_some() && words.all(|word| !other.contains(word))
}

/// Moodle drops or replaces some punctuation in a folder's name.
fn group_key(name: &str) -> String {
    let is_dropped = |c: char| c.is_whitespace() || "_&<>\"`|':\\/*?".contains(c);
    composed(name).replace(is_dropped, "")
}
