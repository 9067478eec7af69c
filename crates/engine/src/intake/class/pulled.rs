//! A class that `autograde pull` has fetched.

use std::collections::HashMap;

use lms::pulled::{PulledClass, PulledSubmission};
use model::{Cause, LmsDue, Obstacle, ReviewCondition};

use crate::intake::attempt::{Attempt, AttemptFiles, Moment};
use crate::intake::item::Item;
use crate::intake::{Upload, names};

/// Only what the manifest lists counts, so that a pull that was cut short adds nothing.
pub(super) fn uploads(class: PulledClass, entries: Vec<Item>) -> Result<Vec<Upload>, Obstacle> {
    let mut folders = by_name(entries);
    let mut uploads = Vec::new();
    for submission in class.submissions {
        let attempt_folders = match folders.remove(&submission.id) {
            Some(folder) => folder.content.children()?,
            None => Vec::new(),
        };
        let own_due = submission.own_due;
        let mut upload = upload_of(submission, by_name(attempt_folders));
        upload.origin.lms_due = own_due.or(class.due).map(|at| LmsDue {
            at,
            is_own: own_due.is_some(),
            is_extension: class.due.is_some_and(|usual| at > usual),
        });
        uploads.push(upload);
    }
    Ok(uploads)
}

fn by_name(items: Vec<Item>) -> HashMap<String, Item> {
    let named = items.into_iter().map(|item| (item.name.clone(), item));
    named.collect()
}

fn upload_of(submission: PulledSubmission, mut folders: HashMap<String, Item>) -> Upload {
    let mut attempts = Vec::new();
    let mut last_parts = None;
    for attempt in submission.attempts.iter().rev() {
        let parts = match folders.remove(&attempt.number.to_string()) {
            Some(Item { content, .. }) if content.children().is_ok_and(|it| !it.is_empty()) => {
                let name = String::new();
                Ok(vec![Item { name, content }])
            }
            _ => Err(super::claim::why_no_file(&attempt.typed)),
        };
        last_parts.get_or_insert_with(|| parts.clone());
        let time = attempt.at.map(Moment::Exact);
        attempts.push((attempt.number as usize, time, AttemptFiles::Whole(parts)));
    }

    let is_missing = last_parts.is_none();
    let parts = last_parts.unwrap_or_else(|| Err("nothing was handed in".to_owned()));
    let mut upload = Upload::new(submission.id, submission.name, &lms::PLAIN_FOLDER, parts);
    upload.is_missing = is_missing;
    upload.attempts = Attempt::series(attempts);
    if let Some(last) = submission.attempts.last()
        && upload.parts.is_ok()
    {
        upload.notes.extend(names::note("Not graded:", &last.typed));
    }
    for remark in &submission.remarks {
        upload.remark(remark, None);
    }
    upload.origin.aliases = submission.former_names;
    let doubt = |reason| Cause::Upload.doubt(ReviewCondition::Always, reason);
    upload.doubt = submission.doubt.map(doubt);
    upload.set_members(submission.members);
    upload
}
