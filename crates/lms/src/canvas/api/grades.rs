//! Reads and writes a student's grade, and the comment that carries their feedback page.

use std::collections::HashMap;

use anyhow::{Context, Result};
use ureq::http::Method;

use super::Canvas;
use super::replies::{Comment, Submission};
use crate::api::class::{Delivery, Entry, LmsLateness, Standing, page_digest, page_name};
use crate::api::http::field;
use crate::api::in_parallel;
use crate::worksheet::comment::has_generated_part;

const WITH_COMMENTS: &str = "include[]=submission_comments";
/// For more students, the whole list takes fewer requests.
const MAX_READ_SINGLY: usize = 40;

pub(super) fn read(canvas: &Canvas, users: &[u64]) -> Result<Vec<Standing>> {
    let (calls, path) = (&canvas.calls, &canvas.path);
    let submissions: Vec<Submission> = if users.len() > MAX_READ_SINGLY {
        calls.list(&format!("{path}/submissions?{WITH_COMMENTS}"))?
    } else {
        in_parallel(users, |user| {
            calls.get(&format!("{path}/submissions/{user}?{WITH_COMMENTS}"))
        })?
    };
    let by_user: HashMap<_, _> = submissions.iter().map(|it| (it.user_id, it)).collect();
    let standings = users.iter().map(|user| {
        let submission = by_user.get(user);
        let submission = submission.context("the class has just changed in Canvas; try again")?;
        Ok(standing(canvas, submission))
    });
    standings.collect()
}

fn standing(canvas: &Canvas, submission: &Submission) -> Standing {
    // All other comments are a conversation, which is neither read nor touched.
    let is_generated = |comment: &&Comment| {
        let is_staffs = (comment.author_id).is_some_and(|id| !canvas.users.contains_key(&id));
        is_staffs && comment.comment.as_deref().is_some_and(has_generated_part)
    };
    let mut generated = Vec::from_iter(submission.submission_comments.iter().filter(is_generated));
    generated.sort_by_key(|comment| comment.id);

    let mut entry = Entry::default();
    // A score with no grader is the policy for missing work, which ends when work comes in.
    if submission.grader_id.is_some() {
        entry.grade = submission.entered_score.or(submission.score);
    }
    if let Some(newest) = generated.last() {
        let mut files = newest.attachments.iter().flatten();
        entry.comment = newest.comment.clone().unwrap_or_default();
        entry.page = files.find_map(|file| page_digest(&file.display_name));
    }
    Standing {
        stamp: submission.stamp(),
        entry,
        frozen: (submission.is_excused()).then(|| "is excused in Canvas".to_owned()),
        is_for_earlier_work: submission.grade_matches_current_submission == Some(false),
        lateness: lateness(submission),
        attempt: submission.current.attempt,
        comment_ids: generated.iter().map(|comment| comment.id).collect(),
        ..Standing::default()
    }
}

fn lateness(submission: &Submission) -> LmsLateness {
    let is_positive = |number: Option<f64>| number.is_some_and(|number| number > 0.0);
    let is_late = submission.late == Some(true) && is_positive(submission.seconds_late);
    if is_late && submission.late_policy_status.is_some() {
        LmsLateness::SetByHand
    } else if is_late || is_positive(submission.points_deducted) {
        LmsLateness::ByTheClock
    } else {
        LmsLateness::None
    }
}

pub(super) fn send(
    canvas: &Canvas,
    user: u64,
    before: &Standing,
    delivery: &Delivery,
) -> Result<()> {
    let (calls, entry) = (&canvas.calls, delivery.entry);
    let path = format!("{}/submissions/{user}", canvas.path);
    let mut fields = vec![
        field("submission[posted_grade]", entry.grade.unwrap_or_default()),
        field("prefer_points_over_scheme", true),
    ];
    if delivery.waives_late_policy {
        // The status "none" would do too, but the next pull would take it for a teacher's pardon.
        fields.push(field("submission[late_policy_status]", "late"));
        fields.push(field("submission[seconds_late_override]", 0));
    }

    if (&entry.comment, &entry.page) != (&before.entry.comment, &before.entry.page) {
        fields.push(field("comment[text_comment]", &entry.comment));
        fields.extend((before.attempt).map(|number| field("comment[attempt]", number)));
        if let Some(digest) = &entry.page {
            let files = format!("{path}/comments/files");
            let file = calls.upload(&files, &page_name(digest), delivery.page)?;
            fields.push(field("comment[file_ids][]", file));
        }
        // The old comment goes first, so that no interruption can leave two.
        for id in &before.comment_ids {
            let comment = format!("{path}/comments/{id}");
            let deleted = calls.change(Method::DELETE, &comment, Vec::new());
            deleted.context("cannot remove the earlier feedback")?;
        }
    }
    calls.change(Method::PUT, &path, fields)
}
