//! Works out all that a push would do, before anything is sent.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use model::SubmissionReport;
use model::text::{listed, plural, shown};
use serde::Serialize;

use super::class::{Entry, LmsLateness, Standing, Student};
use super::decide::{
    Decision, Facts, decide, held_entry, is_same_comment, is_same_grade, waives_late_policy,
};
use super::grades::{FinalGrades, Roll, comment_for, digest_of_page, final_grade, scale_factor};
use super::sent::SentFile;
use super::{Connection, PulledFolder, short_digest};

/// What the user has allowed.
#[derive(Default)]
pub struct Choices {
    pub may_scale: bool,
    /// The ids or names of those for whom somebody else's grade and comment may be replaced.
    pub overwrite: Vec<String>,
}

/// What the user is shown and agrees to.
#[derive(Clone, Default, Serialize)]
pub struct Preview {
    pub title: String,
    pub address: String,
    pub changes: Vec<Change>,
    pub held: Vec<Held>,
    pub up_to_date: usize,
    pub notes: Vec<String>,
}

#[derive(Clone, Serialize)]
pub struct Change {
    pub who: String,
    /// Like `none → 9.5, comment, page`.
    pub what: String,
}

/// Somebody to whom nothing is sent.
#[derive(Clone, Debug, Serialize)]
pub struct Held {
    pub id: String,
    pub who: String,
    pub kind: HoldKind,
    /// Follows the name.
    pub why: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum HoldKind {
    /// Somebody else has been at work. The user may overwrite that.
    Conflict,
    /// The grade may not be for this work or this student.
    Unsure,
    /// No grade belongs in the LMS, and nothing is left to do.
    Frozen,
}

impl Held {
    pub(super) fn of(own: &SubmissionReport, kind: HoldKind, why: &str) -> Self {
        Self {
            id: own.id.clone(),
            who: own.who(),
            kind,
            why: why.to_owned(),
        }
    }
}

pub struct Plan<'a> {
    pub preview: Preview,
    pub(super) connection: &'a Connection,
    pub(super) sent: SentFile,
    pub(super) parcels: Vec<Parcel>,
    /// While it is open, no other command can pull or push here.
    folder: PulledFolder,
}

/// One submission's grade, and all who get it.
pub(super) struct Parcel {
    pub page: PathBuf,
    /// The digest of that file, which another `grade` could replace.
    pub page_bytes: String,
    pub rows: Vec<Row>,
}

pub(super) struct Row {
    pub student: Student,
    pub who: String,
    pub before: Standing,
    pub wanted: Entry,
    pub waives_late_policy: bool,
    pub decision: Decision,
}

/// A position in the report, and who gets that grade.
type Match<'a> = (usize, Vec<&'a Student>);

impl<'a> Plan<'a> {
    /// Nothing changes in the LMS. The folder must have been open while the class was graded.
    pub fn new(
        connection: &'a Connection,
        folder: PulledFolder,
        grades: &FinalGrades,
        choices: &Choices,
    ) -> Result<Self> {
        let assignment = &connection.assignment;
        if let Some(refusal) = &assignment.refusal {
            bail!("{refusal}");
        }
        let factor = scale_factor(assignment, grades.max_grade, choices.may_scale)?;
        let works = connection.class()?;
        let mut plan = Self {
            preview: Preview {
                title: assignment.title.clone(),
                address: connection.address.to_string(),
                notes: assignment.notes.clone(),
                ..Preview::default()
            },
            connection,
            sent: SentFile::read(&folder)?,
            parcels: Vec::new(),
            folder,
        };
        if factor != 1.0 {
            plan.preview.notes.push(format!(
                "The grades are scaled from {} to the LMS's maximum of {}.",
                grades.max_grade, assignment.maximum
            ));
        }

        let matches = plan.match_students(grades, &Roll::new(&works));
        let overwritten = overwritten_users(&choices.overwrite, grades, &matches)?;
        let students = matches.iter().flat_map(|(_, students)| students);
        let users: Vec<u64> = students.map(|student| student.user).collect();
        let mut standings = connection.client.read(&users)?.into_iter();
        for found in &matches {
            let standings = standings.by_ref().take(found.1.len()).collect();
            plan.add(grades, found, standings, factor, &overwritten)?;
        }
        Ok(plan)
    }

    /// Changes with anything that would be sent or replaced.
    pub fn fingerprint(&self) -> String {
        let rows = self.parcels.iter().flat_map(|parcel| &parcel.rows);
        let entries: Vec<_> = rows.map(|row| (&row.before.entry, &row.wanted)).collect();
        short_digest(serde_json::json!((&self.preview, entries)).to_string())
    }

    fn match_students<'w>(&mut self, grades: &FinalGrades, roll: &Roll<'w>) -> Vec<Match<'w>> {
        let assignment = &self.connection.assignment;
        let submissions = &grades.report.submissions;
        let mut matches = Vec::new();
        let mut claims = HashMap::<u64, usize>::new();
        let (mut unfinished, mut withdrawn) = (Vec::new(), Vec::new());
        for (index, own) in submissions.iter().enumerate() {
            let recipients = if grades.is_pulled {
                roll.by_id(own, &self.folder.state.works, assignment.due)
            } else {
                roll.by_members(own, assignment.grades_groups_whole)
            };
            let is_missing = own.status == model::Status::Missing;
            for student in recipients.iter().flatten().filter(|_| !is_missing) {
                *claims.entry(student.user).or_default() += 1;
            }
            let was_sent = |student: &&Student| self.sent.students.contains_key(&student.id);
            match (final_grade(own), recipients) {
                (Some(_), Ok(students)) => matches.push((index, students)),
                (Some(_), Err(held)) => self.preview.held.push(held),
                // They may have handed in since the pull.
                (None, Err(held)) if grades.is_pulled && held.kind == HoldKind::Unsure => {
                    self.preview.held.push(held);
                }
                (None, Ok(students)) if students.iter().any(was_sent) => withdrawn.push(own.who()),
                (None, _) if is_missing => {}
                (None, _) => unfinished.push(own.who()),
            }
        }
        matches.retain(|(index, students)| {
            let is_sure = students.iter().all(|it| claims.get(&it.user) == Some(&1));
            if !is_sure {
                let why = "has a student who is in another submission too";
                let held = Held::of(&submissions[*index], HoldKind::Unsure, why);
                self.preview.held.push(held);
            }
            is_sure
        });
        for (names, words) in [
            (unfinished, "No final grade yet"),
            (
                withdrawn,
                "No grade now, but an earlier one stays in the LMS",
            ),
        ] {
            if !names.is_empty() {
                let note = format!("{words}: {}.", listed(names));
                self.preview.notes.push(note);
            }
        }
        matches
    }

    fn add(
        &mut self,
        grades: &FinalGrades,
        (index, students): &Match,
        standings: Vec<Standing>,
        factor: f64,
        overwritten: &[u64],
    ) -> Result<()> {
        let assignment = &self.connection.assignment;
        let own = &grades.report.submissions[*index];
        if let Some(fault) = standings.iter().find_map(|it| it.fault.as_ref()) {
            let why = format!("cannot be looked up: {fault}");
            self.preview
                .held
                .push(Held::of(own, HoldKind::Unsure, &why));
            return Ok(());
        }
        let mut pairs = students.iter().zip(&standings);
        if pairs.any(|(student, standing)| student.stamp != standing.stamp) {
            let why = "has just handed in other work; pull again";
            self.preview.held.push(Held::of(own, HoldKind::Unsure, why));
            return Ok(());
        }

        let points = final_grade(own).context("the grade is not final")?.0;
        let mut grade = ((points * factor * 100.0).round() / 100.0).max(0.0);
        if grade > assignment.maximum && !assignment.takes_extra_credit {
            self.preview.notes.push(format!(
                "{} has {grade}, but the LMS takes no more than {}.",
                own.who(),
                assignment.maximum
            ));
            grade = assignment.maximum;
        }
        let page = grades.pages[*index].clone();
        let page_bytes = short_digest(read_page(&page)?);
        let redacted = grades.report.for_student(own);
        let page_digest = (assignment.takes_pages).then(|| digest_of_page(&redacted, own));
        let counts_lateness = grades.counts_lateness[*index];

        let mut rows = Vec::new();
        for (&student, before) in students.iter().zip(standings) {
            let sent = self.sent.students.get(&student.id);
            let old_comment = held_entry(&before, sent).comment;
            let wanted = Entry {
                grade: Some(grade),
                comment: comment_for(assignment, &redacted.submissions[0], &old_comment),
                page: page_digest.clone(),
            };
            let decision = decide(&Facts {
                assignment,
                standing: &before,
                sent,
                wanted: &wanted,
                counts_lateness,
                overwrites: overwritten.contains(&student.user),
            });
            let mut who = format!("{} ({})", student.name, student.id);
            if students.len() > 1 {
                who += &format!(" of {}", own.name);
            }
            rows.push(Row {
                student: student.clone(),
                who,
                waives_late_policy: waives_late_policy(&before, counts_lateness),
                before,
                wanted,
                decision,
            });
        }
        if assignment.grades_groups_whole
            && let Some(why) = why_group_waits(&rows)
        {
            rows.retain(|row| row.decision != Decision::Send);
            self.preview.held.push(Held::of(own, HoldKind::Unsure, why));
        }
        rows.iter().for_each(|row| self.show(row));
        self.parcels.push(Parcel {
            page,
            page_bytes,
            rows,
        });
        Ok(())
    }

    fn show(&mut self, row: &Row) {
        let (kind, why) = match &row.decision {
            Decision::UpToDate => return self.preview.up_to_date += 1,
            Decision::Send => {
                let held = held_entry(&row.before, self.sent.students.get(&row.student.id));
                return self.preview.changes.push(Change {
                    who: row.who.clone(),
                    what: difference(&held, row),
                });
            }
            Decision::Conflict(why) => (HoldKind::Conflict, why),
            Decision::Frozen(why) => (HoldKind::Frozen, why),
        };
        let mut why = why.clone();
        if let (HoldKind::Conflict, Some(grade)) = (kind, row.wanted.grade) {
            why += &format!("; yours is {grade}");
        }
        self.preview.held.push(Held {
            id: row.student.id.clone(),
            who: row.who.clone(),
            kind,
            why,
        });
    }
}

pub(super) fn read_page(path: &Path) -> Result<Vec<u8>> {
    fs::read(path).with_context(|| format!("cannot read {}", shown(path)))
}

/// Where the LMS changes all members at once, one member can stop the others.
fn why_group_waits(rows: &[Row]) -> Option<&'static str> {
    let mut to_send = rows.iter().filter(|row| row.decision == Decision::Send);
    to_send.clone().next()?;
    let mut decisions = rows.iter().map(|row| &row.decision);
    if (decisions.clone()).any(|it| matches!(it, Decision::Conflict(_))) {
        return Some("waits for that conflict, as the LMS gives all members one grade");
    }
    let has_frozen = decisions.any(|it| matches!(it, Decision::Frozen(_)));
    if has_frozen && to_send.any(|row| row.waives_late_policy) {
        return Some(
            "is late and has an excused member, whom a change of its lateness would affect; have the LMS grade its members individually",
        );
    }
    None
}

fn difference(held: &Entry, row: &Row) -> String {
    let words = |grade: Option<f64>| grade.map_or("none".to_owned(), |it| it.to_string());
    let wanted = &row.wanted;
    let mut text = if is_same_grade(held.grade, wanted.grade) {
        format!("{} as before", words(wanted.grade))
    } else {
        format!("{} → {}", words(held.grade), words(wanted.grade))
    };
    if !is_same_comment(&held.comment, &wanted.comment) {
        text += ", comment";
    }
    if wanted.page.is_some() && held.page != wanted.page {
        text += ", page";
    }
    if row.waives_late_policy {
        text += ", the LMS's late policy switched off";
    } else if row.before.lateness != LmsLateness::None {
        text += ", less any late penalty of the LMS";
    }
    text
}

/// The users whom these ids or names mean. A group's means all its members.
fn overwritten_users(typed: &[String], grades: &FinalGrades, all: &[Match]) -> Result<Vec<u64>> {
    let mut users = Vec::new();
    for word in typed {
        let fits = |id: &str, name: &str| id == word || name.to_lowercase() == word.to_lowercase();
        let mut meanings: Vec<Vec<u64>> = Vec::new();
        for (index, students) in all {
            let own = &grades.report.submissions[*index];
            if fits(&own.id, &own.name) {
                meanings.push(students.iter().map(|student| student.user).collect());
            } else {
                let named = students.iter().filter(|it| fits(&it.id, &it.name));
                meanings.extend(named.map(|student| vec![student.user]));
            }
        }
        ensure!(
            meanings.len() == 1,
            "--overwrite: {word:?} fits {} with a grade to send; give one id, as `push --dry-run` shows it",
            plural(meanings.len(), "student")
        );
        users.extend(meanings.concat());
    }
    Ok(users)
}
