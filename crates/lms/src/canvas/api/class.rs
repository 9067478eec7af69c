//! Reads who is in the class, and what they have handed in.

use std::collections::BTreeMap;

use anyhow::Result;
use model::Member;

use super::Canvas;
use super::replies::{Group, GroupMember, Submission};
use crate::api::class::{Due, Student, Work, blind_id};
use crate::api::in_parallel;

pub(super) fn read(canvas: &Canvas) -> Result<Vec<Work>> {
    // There is one for each student who has the assignment, with or without work.
    let listed: Vec<Submission> = canvas.calls.list(&format!(
        "{}/submissions?include[]=submission_history&include[]=group",
        canvas.path
    ))?;
    let mut submissions = BTreeMap::new();
    for submission in listed {
        if canvas.users.contains_key(&submission.user_id) {
            submissions.insert(submission.user_id, submission);
        }
    }

    let mut works = Vec::new();
    for (group, members) in canvas.groups()? {
        let members = members.iter();
        let own = Vec::from_iter(members.filter_map(|member| submissions.remove(&member.id)));
        if !own.is_empty() {
            works.push(canvas.work(&own, Some(&group)));
        }
    }
    for submission in submissions.into_values() {
        works.push(canvas.work(&[submission], None));
    }
    Ok(works)
}

impl Canvas {
    /// As they are now, which is how Canvas hands a group's grade on.
    fn groups(&self) -> Result<Vec<(Group, Vec<GroupMember>)>> {
        #[derive(serde::Deserialize)]
        struct Listed {
            #[serde(flatten)]
            group: Group,
            group_category_id: Option<u64>,
        }
        let category = self.settings.group_category_id;
        if category.is_none() {
            return Ok(Vec::new());
        }
        let mut groups: Vec<Listed> = self.calls.list(&format!("{}/groups", self.course_path))?;
        groups.retain(|listed| listed.group_category_id == category);
        let members = in_parallel(&groups, |listed| {
            self.calls
                .list(&format!("groups/{}/users", listed.group.id))
        })?;
        let groups = groups.into_iter().map(|listed| listed.group);
        Ok(groups.zip(members).collect())
    }

    fn is_blind(&self) -> bool {
        let settings = &self.settings;
        settings.anonymize_students.or(settings.anonymous_grading) == Some(true)
    }

    fn id(&self, plain_id: String) -> String {
        match self.settings.anonymous_grading {
            Some(true) => blind_id(&self.path, &plain_id),
            _ => plain_id,
        }
    }

    /// `submissions` are those of its one student, or of the group's members.
    fn work(&self, submissions: &[Submission], group: Option<&Group>) -> Work {
        let students = Vec::from_iter(submissions.iter().map(|it| self.student(it)));
        let (id, name) = match group {
            None => (students[0].id.clone(), students[0].name.clone()),
            Some(group) => {
                let name = if self.is_blind() {
                    "Group"
                } else {
                    &group.name
                };
                (self.id(format!("group-{}", group.id)), name.to_owned())
            }
        };
        let mut work = Work {
            id,
            name,
            students,
            ..Work::default()
        };

        // Each member has a copy, but one who has changed groups still has the old group's.
        let is_for_this_group = |submission: &Submission| {
            let handed_in_for = submission.group.as_ref().and_then(|stub| stub.id);
            group.is_none_or(|group| handed_in_for.is_none_or(|id| id == group.id))
        };
        let (own, foreign): (Vec<_>, Vec<_>) =
            submissions.iter().partition(|it| is_for_this_group(it));
        let newest = (own.iter()).max_by_key(|it| (it.current.submitted_at, it.current.attempt));
        if submissions.iter().all(Submission::is_excused) {
            work.remarks.push("Excused in Canvas".to_owned());
        } else if let Some(newest) = newest {
            work.attempts = newest.attempts();
        }
        if foreign.iter().any(|it| it.current.submitted_at.is_some()) {
            let remark = "A member has handed in with another group";
            work.remarks.push(remark.to_owned());
        }
        work
    }

    fn student(&self, submission: &Submission) -> Student {
        let is_waived = matches!(
            submission.late_policy_status.as_deref(),
            Some("none" | "extended")
        );
        let mut student = Student {
            user: submission.user_id,
            id: self.id(submission.user_id.to_string()),
            name: "Student".to_owned(),
            member: None,
            due: match submission.cached_due_date {
                Some(due) if !is_waived => Due::At(due),
                _ => Due::Never,
            },
            stamp: submission.stamp(),
        };
        if !self.is_blind()
            && let Some(user) = self.users.get(&submission.user_id)
        {
            let ids = [&user.email, &user.sis_user_id, &user.login_id];
            let ids = ids.into_iter().flatten().filter(|id| !id.is_empty());
            student.name.clone_from(&user.name);
            student.member = Some(Member {
                name: user.name.clone(),
                ids: ids.cloned().collect(),
            });
        }
        student
    }
}
