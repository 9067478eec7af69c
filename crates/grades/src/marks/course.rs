//! What a course adds to marking: who each student is across its assignments, their standing
//! accommodations, and the slip days that they have left.

use std::collections::{HashMap, HashSet};
use std::fmt;
use std::sync::Arc;

use anyhow::{Result, bail, ensure};
use engine::assignment::{Accommodation, COURSE_FILE, Course};
use engine::intake::Class;
use jiff::Span;
use lms::roster::{CourseRoster, Misfit, name_key};
use lms::{Enrolment, Lms};
use model::text::folded;
use model::{Member, Points, Status, SubmissionReport};

/// `course.toml`, with its roster.
#[derive(Debug)]
pub struct CourseRules {
    course: Course,
    roster: Option<CourseRoster>,
    /// By the row of the roster.
    accommodations: HashMap<usize, Accommodation>,
}

/// A student who is the same in every assignment.
#[derive(Clone, Debug)]
pub struct Person {
    /// The row of the roster or, in a course without one, the name.
    pub key: String,
    pub id: String,
    pub name: String,
    accommodation: Accommodation,
}

/// Why it is not known whose a submission is.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Untied {
    Roster(Misfit),
    Anonymous,
    SharesStudent,
}

/// The slip days that were spent on one assignment.
#[derive(Debug)]
pub struct Spending {
    pub assignment: String,
    /// By a person's key. It is `None` while their lateness is not known.
    pub by_person: HashMap<String, Option<u16>>,
    /// Whether everybody else has spent none.
    pub is_complete: bool,
}

/// The course, as one of its assignments sees it.
#[derive(Clone, Debug)]
pub struct CourseTerms {
    pub rules: Arc<CourseRules>,
    pub assignment: String,
    /// Of the assignments that are due earlier.
    pub earlier: Vec<Arc<Spending>>,
}

/// What the course grants the authors of one submission.
#[derive(Clone, Debug, Default)]
pub(super) struct Standing {
    pub people: Vec<Person>,
    pub untied: Option<Untied>,
    pub extensions: Vec<Span>,
    /// Set where the authors are unknown, and some student has slip days or an extension.
    pub is_unknown: bool,
    /// Only in a course that gives slip days. An error names the assignment that keeps them open.
    pub slip_days_left: Option<Result<u16, String>>,
}

impl fmt::Display for Untied {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Roster(misfit) => misfit.fmt(f),
            Self::Anonymous => f.write_str("is anonymous"),
            Self::SharesStudent => f.write_str("fits the same student as another submission"),
        }
    }
}

impl CourseRules {
    pub fn read(course: Course) -> Result<Self> {
        let mut rules = Self {
            roster: None,
            accommodations: HashMap::new(),
            course,
        };
        let Some(path) = &rules.course.roster else {
            return Ok(rules);
        };
        let roster = CourseRoster::read(path, &rules.course.assignments)?;
        for (key, accommodation) in &rules.course.accommodations {
            let row = match roster.find_typed(key) {
                Ok(row) => row,
                Err(misfit) => bail!(
                    "{COURSE_FILE}: [student.{key:?}] {misfit}; name the student by an id from there"
                ),
            };
            ensure!(
                rules.accommodations.insert(row, *accommodation).is_none(),
                "{COURSE_FILE}: [student.{key:?}] is a student who has another table; join the two"
            );
        }
        rules.roster = Some(roster);
        Ok(rules)
    }

    pub fn course(&self) -> &Course {
        &self.course
    }

    pub fn gives_slip_days(&self) -> bool {
        let mut accommodations = self.course.accommodations.values();
        self.course.slip_days > 0 || accommodations.any(|it| it.slip_days.is_some_and(|n| n > 0))
    }

    /// Everybody on the roster, in its order.
    pub fn enrolled(&self) -> Vec<Person> {
        let rows = self.roster.iter().flat_map(|roster| roster.students());
        let people = rows.enumerate().map(|(row, it)| self.on_roster(row, it));
        people.collect()
    }

    fn on_roster(&self, row: usize, member: &Member) -> Person {
        let accommodation = self.accommodations.get(&row).copied();
        Person::new(row.to_string(), member, accommodation)
    }

    fn by_name(&self, member: &Member) -> Person {
        let key = name_key(&member.name);
        let is_theirs = |typed: &String| {
            name_key(typed) == key || member.ids.iter().any(|id| folded(id) == folded(typed))
        };
        let mut tables = self.course.accommodations.iter();
        let accommodation = tables.find(|(typed, _)| is_theirs(typed));
        Person::new(key.clone(), member, accommodation.map(|(_, it)| *it))
    }

    /// An error names the assignment that keeps the number open.
    pub fn slip_days_left(&self, person: &Person, spent: &[Arc<Spending>]) -> Result<u16, String> {
        let own = person.accommodation.slip_days;
        let (mut left, mut open) = (own.unwrap_or(self.course.slip_days), None);
        for spending in spent {
            let others = spending.is_complete.then_some(0);
            match *spending.by_person.get(&person.key).unwrap_or(&others) {
                Some(days) => left = left.saturating_sub(days),
                None => open = open.or(Some(&spending.assignment)),
            }
        }
        match open {
            Some(assignment) if left > 0 => Err(assignment.clone()),
            _ => Ok(left),
        }
    }
}

impl Person {
    fn new(key: String, member: &Member, accommodation: Option<Accommodation>) -> Self {
        Self {
            key,
            id: member.ids.first().unwrap_or(&member.name).clone(),
            name: member.name.clone(),
            accommodation: accommodation.unwrap_or_default(),
        }
    }
}

type Tie = Result<Vec<Person>, Untied>;

impl CourseTerms {
    /// Gives the folders of a plain class the names and the ids that the roster has.
    pub fn name_students(&self, class: &mut Class) {
        let Some(roster) = self.rules.roster.as_ref() else {
            return;
        };
        if !class.lms.is_plain_folder() {
            return;
        }
        let folders = Vec::from_iter(class.uploads.iter().map(|upload| &*upload.id));
        let owners = roster.owners_of(&folders, &self.assignment);
        for (upload, rows) in class.uploads.iter_mut().zip(owners) {
            let rows = rows.unwrap_or_default().into_iter();
            let members = Vec::from_iter(rows.map(|row| roster.students()[row].clone()));
            if let [only] = &members[..]
                && !only.name.is_empty()
            {
                upload.name.clone_from(&only.name);
            }
            upload.set_members(members);
        }
    }

    /// Whose each submission is. `sheet` is the LMS of the worksheet, which has their `rows`.
    pub(super) fn ties(
        &self,
        students: &[SubmissionReport],
        rows: &[Option<Vec<&Enrolment>>],
        (source, sheet): (&Lms, Option<&Lms>),
    ) -> Vec<Tie> {
        let has_folder = |it: &SubmissionReport| it.status != Status::Missing;
        let folders = students.iter().filter(|it| has_folder(it));
        let mut folder_ties = self.tie_folders(folders, source).into_iter();
        let mut ties = Vec::new();
        for (student, rows) in students.iter().zip(rows) {
            let by_folder = has_folder(student).then(|| folder_ties.next()).flatten();
            let by_authors = || self.tie(&authors_of(student, rows.as_deref(), source, sheet));
            ties.push(by_folder.unwrap_or_else(by_authors));
        }

        let mut counts: HashMap<String, usize> = HashMap::new();
        for (_, tie) in students.iter().zip(&ties).filter(|(it, _)| has_folder(it)) {
            for person in tie.iter().flatten() {
                *counts.entry(person.key.clone()).or_default() += 1;
            }
        }
        let is_shared = |person: &Person| counts.get(&person.key).is_some_and(|&count| count > 1);
        for tie in &mut ties {
            if tie.iter().flatten().any(is_shared) {
                *tie = Err(Untied::SharesStudent);
            }
        }
        ties
    }

    /// It is empty unless the class is a plain one.
    fn tie_folders<'s>(
        &self,
        students: impl Iterator<Item = &'s SubmissionReport>,
        source: &Lms,
    ) -> Vec<Tie> {
        if !source.is_plain_folder() {
            return Vec::new();
        }
        let folders = Vec::from_iter(students.map(|student| &*student.id));
        let Some(roster) = &self.rules.roster else {
            let tie = |folder: &&str| {
                let rest = folder.strip_prefix(&self.assignment);
                let name = rest.and_then(|rest| rest.strip_prefix(['-', '_']));
                let (name, ids) = (name.unwrap_or(folder).to_owned(), Vec::new());
                self.tie(&[Member { name, ids }])
            };
            return folders.iter().map(tie).collect();
        };
        let person = |row: usize| self.rules.on_roster(row, &roster.students()[row]);
        let owners = roster.owners_of(&folders, &self.assignment).into_iter();
        owners
            .map(|rows| {
                Ok(rows
                    .map_err(Untied::Roster)?
                    .into_iter()
                    .map(person)
                    .collect())
            })
            .collect()
    }

    /// A group's member who is not on the roster has left the course.
    fn tie(&self, authors: &[Member]) -> Tie {
        let mut people: Vec<Person> = Vec::new();
        for author in authors {
            let person = match &self.rules.roster {
                Some(roster) => match roster.find(author) {
                    Ok(row) => self.rules.on_roster(row, &roster.students()[row]),
                    Err(Misfit::NoRow) => continue,
                    Err(misfit) => return Err(Untied::Roster(misfit)),
                },
                None if author.name.is_empty() => return Err(Untied::Anonymous),
                None => self.rules.by_name(author),
            };
            if people.iter().all(|other| other.key != person.key) {
                people.push(person);
            }
        }
        match (authors, &people[..]) {
            ([], _) => Err(Untied::Anonymous),
            (_, []) => Err(Untied::Roster(Misfit::NoRow)),
            _ => Ok(people),
        }
    }

    /// A `missing` student for each row of the roster that no submission fits or may fit.
    pub(super) fn absentees(
        &self,
        students: &[SubmissionReport],
        max_score: Points,
    ) -> Vec<SubmissionReport> {
        let Some(roster) = &self.rules.roster else {
            return Vec::new();
        };
        let folders = Vec::from_iter(students.iter().map(|student| &*student.id));
        let mut is_absent = vec![true; roster.students().len()];
        for owners in roster.owners_of(&folders, &self.assignment) {
            if let Ok(rows) | Err(Misfit::SeveralRows(rows)) = owners {
                rows.into_iter().for_each(|row| is_absent[row] = false);
            }
        }
        let mut taken: HashSet<String> = folders.into_iter().map(str::to_owned).collect();
        let mut absentees = Vec::new();
        for (member, _) in roster.students().iter().zip(is_absent).filter(|it| it.1) {
            let mut id = member.ids.first().unwrap_or(&member.name).clone();
            while !taken.insert(id.clone()) {
                id.push('+');
            }
            let mut student = SubmissionReport {
                name: if member.name.is_empty() {
                    &id
                } else {
                    &member.name
                }
                .clone(),
                id,
                status: Status::Missing,
                max_score,
                ..SubmissionReport::default()
            };
            student.origin.aliases.clone_from(&member.ids);
            student.origin.members.push(member.clone());
            absentees.push(student);
        }
        absentees
    }

    /// A group has as many slip days as the member who has the fewest.
    pub(super) fn standing_of(&self, tie: Tie) -> Standing {
        let rules = &self.rules;
        let people = match tie {
            Ok(people) => people,
            Err(cause) => {
                return Standing {
                    untied: Some(cause),
                    is_unknown: rules.gives_slip_days() || !rules.course.accommodations.is_empty(),
                    ..Standing::default()
                };
            }
        };
        let left = people
            .iter()
            .map(|it| rules.slip_days_left(it, &self.earlier));
        let left: Vec<_> = left.collect();
        let fewest = if left.contains(&Ok(0)) {
            Ok(0)
        } else {
            let known: Result<Vec<u16>, String> = left.into_iter().collect();
            known.map(|days| days.into_iter().min().unwrap_or(0))
        };
        let extensions = people.iter().filter_map(|it| it.accommodation.extension);
        Standing {
            extensions: extensions.collect(),
            untied: None,
            is_unknown: false,
            slip_days_left: rules.gives_slip_days().then_some(fewest),
            people,
        }
    }
}

/// Those whose work it is, as the download or the worksheet names them.
fn authors_of(
    student: &SubmissionReport,
    rows: Option<&[&Enrolment]>,
    source: &Lms,
    sheet: Option<&Lms>,
) -> Vec<Member> {
    let member = |name: &str, id: &String, others: &[String], lms: &Lms| {
        let mut ids = others.to_vec();
        ids.extend(lms.has_lasting_ids().then(|| id.clone()));
        let name = name.to_owned();
        Member { name, ids }
    };
    if !student.origin.members.is_empty() || source.lists_members() {
        return student.origin.members.clone();
    }
    let (Some(rows), Some(sheet)) = (rows, sheet) else {
        let aliases = &student.origin.aliases;
        return vec![member(&student.name, &student.id, aliases, source)];
    };
    // Where each member has a copy of a group's work, their own row is first.
    let count = if student.origin.group.is_some() {
        1
    } else {
        rows.len()
    };
    let rows = rows.iter().take(count);
    rows.map(|row| member(&row.name, &row.id, &row.other_ids, sheet))
        .collect()
}
