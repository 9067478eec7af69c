//! Reads who is in the class, and what they have handed in.

use std::collections::{BTreeMap, HashMap};

use anyhow::{Context, Result, bail};
use model::Member;
use serde_json::{Value, json};

use super::Moodle;
use super::calls::Refusal;
use super::replies::{Dates, Flags, Groups, Listing, Participant, Status, Submission, time};
use crate::api::class::{Attempt, Due, Student, Work, blind_id};

/// Whose work it is, as a submission's `userid` and `groupid`.
type Owner = (u64, u64);

pub(super) fn read(moodle: &Moodle) -> Result<Vec<Work>> {
    let participants = moodle.participants()?;
    let mut latest = HashMap::new();
    for submission in moodle.list::<Submission>("mod_assign_get_submissions")? {
        latest.insert((submission.userid, submission.groupid), submission);
    }

    let mut by_owner = BTreeMap::<Owner, Work>::new();
    for participant in &participants {
        let student = moodle.student(participant);
        let owner = moodle.owner(participant);
        let work = by_owner.entry(owner).or_insert_with(|| match owner {
            (0, group) => moodle.group(group, participant),
            _ => Work {
                id: student.id.clone(),
                name: student.name.clone(),
                ..Work::default()
            },
        });
        work.students.push(student);
    }

    let mut reopened = Vec::new();
    for (owner, work) in &mut by_owner {
        let Some(submission) = latest.get(owner) else {
            continue;
        };
        work.attempts.extend(submission.attempt());
        if submission.status == "draft" && !work.attempts.is_empty() {
            let remark = "Still a draft in Moodle, and graded as it stands";
            work.remarks.push(remark.to_owned());
        }
        if submission.attemptnumber > 0 {
            reopened.push(work);
        }
    }
    let users = reopened.iter().map(|work| work.students[0].user);
    let statuses = moodle.statuses(&Vec::from_iter(users))?;
    for (work, status) in reopened.into_iter().zip(statuses) {
        let status = status.with_context(|| format!("cannot read the attempts of {}", work.who()));
        work.attempts = status?.attempts();
    }

    let mut works = Vec::from_iter(by_owner.into_values());
    let mut with_work = Vec::new();
    for work in works.iter_mut().filter(|work| !work.attempts.is_empty()) {
        for student in &mut work.students {
            student.stamp = work.attempts.last().map(Attempt::stamp);
            with_work.push(student);
        }
    }
    moodle.add_due_dates(with_work)?;
    Ok(works)
}

impl Moodle {
    /// Somebody who may see only their own groups gets nobody unless they name those.
    fn participants(&self) -> Result<Vec<Participant>> {
        let of_group = |group: u64| {
            let arguments = json!({
                "assignid": self.settings.id, "groupid": group, "filter": "", "includeenrolments": 0,
            });
            self.calls.read("mod_assign_list_participants", &arguments)
        };
        let mut all: Vec<Participant> = of_group(0)?;
        if all.is_empty() {
            let arguments = json!({ "cmid": self.settings.cmid });
            let function = "core_group_get_activity_allowed_groups";
            let Groups { groups } = self.calls.read(function, &arguments)?;
            for group in groups {
                all.extend(of_group(group.id)?);
            }
            all.sort_by_key(|participant| participant.id);
            all.dedup_by_key(|participant| participant.id);
        }
        Ok(all)
    }

    pub(super) fn list<T: serde::de::DeserializeOwned>(&self, function: &str) -> Result<Vec<T>> {
        let arguments = json!({ "assignmentids": [self.settings.id] });
        self.calls.read::<Listing<T>>(function, &arguments)?.rows()
    }

    pub(super) fn flags(&self) -> Result<HashMap<u64, Flags>> {
        let flags = self.list::<Flags>("mod_assign_get_user_flags")?;
        Ok(flags.into_iter().map(|it| (it.userid, it)).collect())
    }

    pub(super) fn statuses(&self, users: &[u64]) -> Result<Vec<Result<Status, Refusal>>> {
        let arguments = |user| json!({ "assignid": self.settings.id, "userid": user });
        let arguments = Vec::from_iter(users.iter().map(arguments));
        let function = "mod_assign_get_submission_status";
        self.calls.read_each(function, &arguments)
    }

    /// Those who are in no group, or in several, share Moodle's default group.
    fn owner(&self, participant: &Participant) -> Owner {
        let group = participant.groupid.unwrap_or(0);
        let may_hand_in = group != 0 || self.settings.preventsubmissionnotingroup == 0;
        if self.settings.teamsubmission != 0 && may_hand_in {
            (0, group)
        } else {
            (participant.id, 0)
        }
    }

    fn id(&self, plain_id: String) -> String {
        match self.settings.blindmarking {
            0 => plain_id,
            _ => blind_id(&self.settings.id.to_string(), &plain_id),
        }
    }

    fn student(&self, participant: &Participant) -> Student {
        let mut student = Student {
            user: participant.id,
            // A bare number could be taken for a participant's number in a download.
            id: self.id(format!("user-{}", participant.id)),
            ..Student::default()
        };
        if self.settings.is_blind() {
            student.name = match participant.recordid {
                Some(number) if number > 0 => format!("Participant {number}"),
                _ => "Participant".to_owned(),
            };
            return student;
        }
        let Participant {
            email,
            idnumber,
            username,
            ..
        } = participant;
        let ids = [email, idnumber, username].into_iter().flatten();
        student.name.clone_from(&participant.fullname);
        student.member = Some(Member {
            name: participant.fullname.clone(),
            ids: ids.filter(|id| !id.is_empty()).cloned().collect(),
        });
        student
    }

    fn group(&self, group: u64, member: &Participant) -> Work {
        let name = match &member.groupname {
            _ if self.settings.is_blind() => "Group".to_owned(),
            // Moodle gives it as HTML.
            Some(name) if group != 0 => name.replace("&amp;", "&"),
            _ => "Default group".to_owned(),
        };
        Work {
            id: self.id(format!("group-{group}")),
            name,
            ..Work::default()
        }
    }

    /// An extension counts before an override, which Moodle tells only for one student at a time.
    fn add_due_dates(&self, students: Vec<&mut Student>) -> Result<()> {
        let flags = self.flags()?;
        let arguments: Vec<Value> = (students.iter())
            .map(|it| json!({ "assignid": self.settings.id, "userid": it.user, "embeduser": 0 }))
            .collect();
        let function = "mod_assign_get_participant";
        let answers = self.calls.read_each::<Dates>(function, &arguments)?;
        for (student, answer) in students.into_iter().zip(answers) {
            let dates = match answer {
                Err(refusal) if refusal.errorcode == "userisfilteredout" => bail!(
                    "Moodle hides the due dates of those whom your filters hide; open the assignment's submissions in Moodle, and clear the filters for status, marker and initials"
                ),
                answer => answer.context("cannot read a student's due date")?,
            };
            let own_flags = flags.get(&student.user);
            let extension = own_flags.and_then(|flags| time(flags.extensionduedate));
            student.due = extension
                .or(time(dates.duedate))
                .map_or(Due::Never, Due::At);
        }
        Ok(())
    }
}
