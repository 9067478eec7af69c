//! What Gradescope tells an autograder about a submission, as far as it is known here.

use std::fs;

use anyhow::Result;
use jiff::civil::{DateTime, datetime};
use jiff::tz::TimeZone;
use model::{Cause, Doubt, ReviewCondition, SubmissionReport};
use serde_json::json;

use crate::assignment::{Assignment, Deadline, ProgramChoice};

pub const FILE_NAME: &str = "submission_metadata.json";

/// With these, work whose time or deadline is not known is on time. The clock is never asked, so
/// that a regrade gives the same score.
const LONG_AGO: DateTime = datetime(2000, 1, 1, 0, 0, 0, 0);
const FAR_AHEAD: DateTime = datetime(2100, 1, 1, 0, 0, 0, 0);

pub fn of_submission(student: &SubmissionReport, assignment: &Assignment) -> Result<String> {
    let (due, zone) = match &assignment.deadline {
        // The last minute is on time to its end.
        Some(deadline) => (
            deadline.due.0.with().second(59).build()?,
            deadline.time_zone.clone(),
        ),
        None => (FAR_AHEAD, TimeZone::UTC),
    };
    let stamp = |time: DateTime| -> Result<String> {
        let zoned = zone.to_zoned_datetime(time)?;
        Ok(zoned.strftime("%Y-%m-%dT%H:%M:%S.000000%:z").to_string())
    };
    let origin = &student.origin;
    let user = |name: &str, ids: &[String]| {
        let email = ids.iter().find(|id| id.contains('@'));
        json!({ "id": 1, "name": name, "email": email.or(ids.first()), "sid": ids.last() })
    };
    let mut users: Vec<_> = origin
        .members
        .iter()
        .map(|member| user(&member.name, &member.ids))
        .collect();
    if users.is_empty() {
        users.push(user(&student.name, std::slice::from_ref(&student.id)));
    }
    // Where the deadline has a penalty, the grader must not take a second one.
    let is_told_time = !assignment
        .deadline
        .as_ref()
        .is_some_and(Deadline::penalises);
    let uploaded = origin.submitted_at.unwrap_or(LONG_AGO);
    let uploaded = if is_told_time {
        uploaded
    } else {
        uploaded.min(due)
    };
    let metadata = json!({
        "id": 1,
        "created_at": stamp(uploaded)?,
        "submission_method": "upload",
        "users": users,
        "previous_submissions": [],
        "assignment": {
            "id": 1,
            "course_id": 1,
            "title": assignment.title,
            "release_date": stamp(LONG_AGO)?,
            "due_date": stamp(due)?,
            "late_due_date": null,
            "group_size": null,
            "group_submission": origin.members.len() > 1,
            "total_points": format!("{:.1}", assignment.suites.iter().map(|suite| suite.max_total()).sum::<f64>()),
        },
    });
    Ok(metadata.to_string())
}

/// Where lateness is left to the grader, it needs the time of the upload, which only some downloads
/// state.
pub fn doubt_about_time(
    student: &SubmissionReport,
    choice: &ProgramChoice,
    assignment: &Assignment,
) -> Option<Doubt> {
    let is_in_class = student.upload_digest.is_some();
    if !is_in_class
        || student.origin.submitted_at.is_some()
        || assignment.deadline.as_ref()?.penalises()
    {
        return None;
    }
    let asks_for_time = choice.tool_files.iter().any(|(_, path)| {
        fs::read(path).is_ok_and(|text| memchr::memmem::find(&text, b"created_at").is_some())
    });
    let reason = "the course's grader reads the time of the upload, which the download does not state; give [deadline] a `penalty_per_day`, which then counts in place of the grader's";
    asks_for_time.then(|| Cause::Results.doubt(ReviewCondition::Always, reason))
}
