//! Reads and writes a student's grade, comment and feedback files.

use std::collections::HashMap;

use anyhow::{Context, Result};
use model::log::OrLog;
use serde_json::json;

use super::Moodle;
use super::replies::{Grade, Gradebook, Plugin, Status, files_in, text_in};
use crate::api::class::{Attempt, Delivery, Standing, page_digest, page_name};

const RELEASED: &str = "released";
/// Moodle calls it "Marking completed".
const MARKED: &str = "readyforreview";
const FORMAT_HTML: u8 = 1;
const LATEST_ATTEMPT: i8 = -1;

pub(super) fn read(moodle: &Moodle, users: &[u64]) -> Result<Vec<Standing>> {
    let statuses = moodle.statuses(users)?;
    let frozen = why_frozen(moodle, users)?;
    let grades = moodle.list::<Grade>("mod_assign_get_grades")?;
    let grades: HashMap<_, _> = grades.into_iter().map(|it| (it.userid, it)).collect();
    let has_workflow = moodle.settings.markingworkflow != 0;
    let mut flags = HashMap::new();
    if has_workflow {
        flags = moodle.flags()?;
    }

    let mut standings = Vec::new();
    for ((user, status), frozen) in users.iter().zip(&statuses).zip(frozen) {
        let status = match status {
            Ok(status) => status,
            Err(refusal) => {
                standings.push(Standing {
                    fault: Some(refusal.to_string()),
                    ..Standing::default()
                });
                continue;
            }
        };
        let state = flags.get(user).and_then(|it| it.workflowstate.clone());
        let mut standing = Standing {
            stamp: status.attempts().last().map(Attempt::stamp),
            workflow_state: state.unwrap_or_default(),
            frozen,
            ..Standing::default()
        };
        if let Some((grade, plugins)) = feedback_on_last_work(status, grades.get(user)) {
            standing.entry.grade = grade.points();
            if let Some(plugins) = plugins {
                add_feedback(plugins, &mut standing);
            } else if has_workflow && standing.workflow_state != RELEASED {
                standing.hidden_since = Some(grade.timemodified);
            }
        }
        standings.push(standing);
    }
    Ok(standings)
}

/// The newest grade since the last work came in, with its feedback if Moodle shows that. Saving a
/// grade can open a new attempt, which leaves the grade on the one before.
fn feedback_on_last_work<'a>(
    status: &'a Status,
    listed: Option<&'a Grade>,
) -> Option<(&'a Grade, Option<&'a [Plugin]>)> {
    if let Some(feedback) = &status.feedback
        && let Some(grade) = feedback.grade.as_ref().filter(|it| it.was_saved())
    {
        return Some((grade, Some(&feedback.plugins)));
    }
    if let Some(grade) = listed.filter(|grade| grade.was_saved()) {
        return Some((grade, None));
    }
    let last_work = status.attempts().last()?.number - 1;
    let previous = (status.previousattempts.iter())
        .filter(|it| it.attemptnumber >= last_work)
        .filter(|it| it.grade.as_ref().is_some_and(Grade::was_saved))
        .max_by_key(|it| it.attemptnumber)?;
    Some((previous.grade.as_ref()?, Some(&previous.feedbackplugins)))
}

fn add_feedback(plugins: &[Plugin], standing: &mut Standing) {
    standing.entry.comment = text_in(plugins, "comments");
    for file in files_in(plugins) {
        match page_digest(file.path.trim_start_matches('/')) {
            Some(digest) => standing.entry.page = Some(digest),
            None => standing.other_files.push(file),
        }
    }
}

/// Moodle would drop such a student's grade without a word, and yet replace their feedback.
fn why_frozen(moodle: &Moodle, users: &[u64]) -> Result<Vec<Option<String>>> {
    let arguments = |user| json!({ "courseid": moodle.settings.course, "userid": user });
    let arguments = Vec::from_iter(users.iter().map(arguments));
    let function = "gradereport_user_get_grade_items";
    let answers = moodle.calls.read_each::<Gradebook>(function, &arguments)?;
    let why = |gradebook: Gradebook| {
        let item = (gradebook.usergrades.into_iter())
            .flat_map(|row| row.gradeitems)
            .find(|it| it.cmid == Some(moodle.settings.cmid) && it.itemnumber == Some(0))?;
        if item.gradeisoverridden == Some(true) {
            return Some("has a grade that is overridden in Moodle's gradebook".to_owned());
        }
        let is_locked = [item.locked, item.gradeislocked].contains(&Some(true));
        is_locked.then(|| "has a grade that is locked in Moodle's gradebook".to_owned())
    };
    // For somebody who may not see the gradebook, the reading back finds these.
    let gradebooks = (answers.into_iter()).map(|answer| answer.or_log("read the gradebook"));
    Ok(gradebooks.map(|it| it.and_then(why)).collect())
}

pub(super) fn send(
    moodle: &Moodle,
    user: u64,
    before: &Standing,
    delivery: &Delivery,
) -> Result<()> {
    let (calls, entry) = (&moodle.calls, delivery.entry);
    let mut feedback = json!({});
    if moodle.settings.takes("comments") {
        feedback["assignfeedbackcomments_editor"] =
            json!({ "text": entry.comment, "format": FORMAT_HTML });
    }
    if let Some(digest) = &entry.page {
        // The draft area replaces all files, so other people's go into it too.
        let area = calls.upload(0, &page_name(digest), delivery.page)?;
        for file in &before.other_files {
            let content = calls.download(file);
            let content = content.with_context(|| format!("cannot keep {}", file.path))?;
            calls.upload(area, &file.path, &content)?;
        }
        feedback["files_filemanager"] = json!(area);
    }
    // Moodle sets whatever state it is given, and a blank one would withdraw a released grade.
    let state = match before.workflow_state.as_str() {
        "" | "notmarked" | "inmarking" if moodle.settings.markingworkflow != 0 => MARKED,
        state => state,
    };
    let arguments = json!({
        "assignmentid": moodle.settings.id,
        "userid": user,
        "grade": entry.grade,
        // The gradebook takes no other attempt's grade.
        "attemptnumber": LATEST_ATTEMPT,
        "addattempt": 0,
        "workflowstate": state,
        "applytoall": 0,
        "plugindata": feedback,
    });
    calls.write("mod_assign_save_grade", &arguments)
}
