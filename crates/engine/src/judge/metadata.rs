//! What Gradescope tells an autograder about a submission, as far as it is known here.

use anyhow::Result;
use jiff::civil::{DateTime, datetime};
use jiff::tz::TimeZone;
use model::SubmissionReport;
use serde_json::json;

use crate::assignment::Assignment;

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
    let metadata = json!({
        "id": 1,
        "created_at": stamp(origin.submitted_at.unwrap_or(LONG_AGO))?,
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
