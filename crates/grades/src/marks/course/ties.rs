//! Ties each submission of a class to the people of its course.

use std::collections::{HashMap, HashSet};
use std::fmt;

use engine::intake::Class;
use lms::roster::{CourseRoster, Misfit, without_class_prefix};
use lms::{Enrolment, Lms};
use model::{Member, Points, Status, SubmissionReport};

use super::{CourseContext, Person};

pub(in crate::marks) type Tie = Result<Vec<Person>, Untied>;

/// Why it is not known whose a submission is.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Untied {
    Roster(Misfit),
    /// With the name of a group's member.
    Member(String, Misfit),
    Anonymous,
    SharesStudent,
}

impl fmt::Display for Untied {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Roster(misfit) => misfit.fmt(f),
            Self::Member(name, misfit) => write!(f, "is also that of {name}, who {misfit}"),
            Self::Anonymous => f.write_str("is anonymous"),
            Self::SharesStudent => f.write_str("fits the same student as another submission"),
        }
    }
}

impl CourseContext {
    /// Gives the folders of a plain class the names and the ids that the roster has.
    pub fn name_students(&self, class: &mut Class) {
        let Some(roster) = &self.rules.roster else {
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

    /// Whose each submission is. The first `folder_count` are named after a plain class's folders.
    /// `sheet` is the LMS of the worksheet, which has their `rows`.
    pub(in crate::marks) fn ties(
        &self,
        students: &[SubmissionReport],
        folder_count: usize,
        rows: &[Option<Vec<&Enrolment>>],
        (source, sheet): (&Lms, Option<&Lms>),
    ) -> Vec<Tie> {
        let has_work = |student: &&SubmissionReport| student.status != Status::Missing;
        let folders = students[..folder_count].iter().map(|student| &*student.id);
        let mut ties = self.tie_folders(&Vec::from_iter(folders));
        for (student, rows) in students.iter().zip(rows).skip(ties.len()) {
            ties.push(self.tie(&authors_of(student, rows.as_deref(), source, sheet)));
        }

        let mut counts: HashMap<String, usize> = HashMap::new();
        for (_, tie) in students.iter().zip(&ties).filter(|(it, _)| has_work(it)) {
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

    fn tie_folders(&self, folders: &[&str]) -> Vec<Tie> {
        let Some(roster) = &self.rules.roster else {
            let names = without_class_prefix(folders, &self.assignment).into_iter();
            let tie = |name| {
                self.tie(&[Member {
                    name,
                    ids: Vec::new(),
                }])
            };
            return names.map(tie).collect();
        };
        let tie = |owners: Result<Vec<usize>, Misfit>| match owners {
            Ok(rows) => Ok(rows
                .into_iter()
                .map(|row| self.person(roster, row))
                .collect()),
            Err(misfit) => Err(Untied::Roster(misfit)),
        };
        let owners = roster.owners_of(folders, &self.assignment);
        owners.into_iter().map(tie).collect()
    }

    fn person(&self, roster: &CourseRoster, row: usize) -> Person {
        self.rules.on_roster(row, &roster.students()[row])
    }

    fn tie(&self, authors: &[Member]) -> Tie {
        let mut people: Vec<Person> = Vec::new();
        for author in authors {
            let person = match &self.rules.roster {
                Some(roster) => match roster.find(author) {
                    Ok(row) => self.person(roster, row),
                    Err(misfit) if authors.len() == 1 => return Err(Untied::Roster(misfit)),
                    Err(misfit) => return Err(Untied::Member(author.name.clone(), misfit)),
                },
                None if author.name.is_empty() => return Err(Untied::Anonymous),
                None => self.rules.by_name(author),
            };
            if people.iter().all(|other| other.key != person.key) {
                people.push(person);
            }
        }
        if people.is_empty() {
            return Err(Untied::Anonymous);
        }
        Ok(people)
    }

    /// A `missing` student for each row of the roster that no folder fits or may fit.
    pub(in crate::marks) fn absentees(
        &self,
        students: &[SubmissionReport],
        max_score: Points,
    ) -> Vec<SubmissionReport> {
        let Some(roster) = &self.rules.roster else {
            return Vec::new();
        };
        let folders = Vec::from_iter(students.iter().map(|student| &*student.id));
        let mut present = HashSet::new();
        for owners in roster.owners_of(&folders, &self.assignment) {
            if let Ok(rows) | Err(Misfit::SeveralRows(rows)) = owners {
                present.extend(rows);
            }
        }
        let mut taken: HashSet<String> = folders.into_iter().map(str::to_owned).collect();
        let mut absentees = Vec::new();
        for row in (0..roster.students().len()).filter(|row| !present.contains(row)) {
            let Person { mut id, name, .. } = self.person(roster, row);
            while !taken.insert(id.clone()) {
                id.push('+');
            }
            let mut student = SubmissionReport {
                name: if name.is_empty() { id.clone() } else { name },
                id,
                status: Status::Missing,
                max_score,
                ..SubmissionReport::default()
            };
            let member = &roster.students()[row];
            student.origin.aliases.clone_from(&member.ids);
            student.origin.members.push(member.clone());
            absentees.push(student);
        }
        absentees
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
    let (Some(mut rows), Some(sheet)) = (rows, sheet) else {
        let aliases = &student.origin.aliases;
        return vec![member(&student.name, &student.id, aliases, source)];
    };
    // Where each member has a copy of a group's work, their own row is first.
    if student.origin.group.is_some() {
        rows = &rows[..rows.len().min(1)];
    }
    rows.iter()
        .map(|row| member(&row.name, &row.id, &row.other_ids, sheet))
        .collect()
}
