//! From what an LMS's file names say to one upload per student.

use std::collections::BTreeMap;

use lms::Lms;
use lms::download::{AttemptTime, Claim, Role};
use model::text::plural;
use model::{Attachment, Origin};

use super::layout::Recognised;
use crate::intake::attempt::{Attempt, AttemptFiles, Moment};
use crate::intake::item::Item;
use crate::intake::{Upload, kinds, names};
use crate::languages::is_code;

/// The files of each of a student's attempts, the oldest first.
type Attempts = BTreeMap<AttemptTime, Vec<Item>>;

pub(super) fn uploads(
    download: Recognised,
    entries: Vec<Item>,
    notes: &mut Vec<String>,
) -> Vec<Upload> {
    let mut students: BTreeMap<String, Vec<(Claim, Item)>> = BTreeMap::new();
    for (entry, claim) in entries.into_iter().zip(download.claims) {
        match claim {
            Some(claim) => {
                let own = students.entry(claim.key.clone()).or_default();
                own.push((claim, entry));
            }
            None => notes.push(unowned_note(&entry)),
        }
    }
    students
        .into_values()
        .filter_map(|entries| upload(download.lms, entries))
        .collect()
}

pub(super) fn unowned_note(entry: &Item) -> String {
    format!("{} belongs to no student and was not graded", entry.name)
}

/// Joins one student's entries.
fn upload(lms: &'static Lms, mut entries: Vec<(Claim, Item)>) -> Option<Upload> {
    entries.sort_by(|(a, _), (b, _)| a.time.cmp(&b.time));
    let newest = entries.last()?.0.clone();
    let mut upload = Upload::new(newest.id, newest.name, lms, Ok(Vec::new()));
    upload.origin = Origin {
        aliases: Vec::from_iter(newest.alias),
        group: newest.group,
        folder: newest.feedback_folder,
        flagged_late: entries.iter().any(|(claim, _)| claim.flagged_late),
        // Feedback in place of an archive can be a page, which is better than plain text.
        attachment: entries
            .iter()
            .filter_map(|(claim, _)| attachment(claim))
            .max_by_key(|attachment| attachment.is_archive),
        ..Origin::default()
    };

    let (mut attempts, mut typed) = (Attempts::new(), Vec::new());
    for (claim, mut entry) in entries {
        match claim.role {
            Role::Work(name) => {
                // A file for which the LMS gives no name keeps the one that it has.
                if !name.is_empty() || entry.content.is_folder() {
                    entry.name = names::relative(&name);
                }
                attempts.entry(claim.time).or_default().push(entry);
            }
            Role::Typed(what) => typed.push(what.to_owned()),
            Role::Receipt => {}
        }
    }
    let problem = why_nothing_to_grade(&attempts, &typed);
    if problem.is_none() {
        upload.notes.extend(names::note("Not graded:", &typed));
    }
    set_times(&mut upload, &attempts, &newest.time);

    if problem.is_none() {
        upload.attempts = dated_attempts(&attempts);
    }
    let mut newest_first = attempts.into_values().rev();
    let latest = newest_first.next().unwrap_or_default();
    upload.parts = problem.map_or(Ok(latest), Err);
    upload.earlier_parts = newest_first.collect();
    Some(upload)
}

/// The entry as a file that feedback can take the place of. Only a source or an archive will do.
fn attachment(claim: &Claim) -> Option<Attachment> {
    let (Some(id), Role::Work(name)) = (&claim.attachment_id, &claim.role) else {
        return None;
    };
    let is_archive = kinds::is_named_like_archive(name);
    (is_archive || is_code(name)).then(|| Attachment {
        id: id.clone(),
        is_archive,
    })
}

pub(super) fn why_no_file(typed: &[String]) -> String {
    let only_typed = names::note("no file was handed in, only", typed);
    only_typed.unwrap_or_else(|| "no file was handed in".to_owned())
}

/// The last attempts, as far back as their times are certain.
fn dated_attempts(attempts: &Attempts) -> Vec<Attempt> {
    let times = attempts.keys().rev().map_while(AttemptTime::certain);
    Attempt::series(times.enumerate().map(|(age, time)| {
        let time = Some(Moment::WallClock(time));
        (attempts.len() - age, time, AttemptFiles::WithoutLast(age))
    }))
}

fn why_nothing_to_grade(attempts: &Attempts, typed: &[String]) -> Option<String> {
    if attempts.is_empty() {
        return Some(why_no_file(typed));
    }
    // The attempts are sorted by the first meaning of their times. The other must agree.
    for (earlier, later) in attempts.keys().zip(attempts.keys().skip(1)) {
        if earlier.meanings.is_empty() || earlier.meanings.last() > later.meanings.last() {
            return Some(format!(
                "the latest of {} attempts is unknown, as the date \"{}\" is not clear; remove the earlier ones, or download in English",
                attempts.len(),
                earlier.written
            ));
        }
    }
    None
}

/// `newest_entry` gives the time if no attempt has a file.
fn set_times(upload: &mut Upload, attempts: &Attempts, newest_entry: &AttemptTime) {
    let latest = attempts.keys().next_back().unwrap_or(newest_entry);
    upload.origin.submitted_at = latest.certain();
    match latest.certain() {
        Some(time) if attempts.len() > 1 => upload.notes.push(format!(
            "The attempt of {} is the latest, after {}",
            time.strftime("%Y-%m-%d %H:%M"),
            plural(attempts.len() - 1, "earlier attempt")
        )),
        None if !latest.written.is_empty() => upload.notes.push(format!(
            "The date \"{}\" could not be read for certain, so the time of handing in is unknown",
            latest.written
        )),
        _ => {}
    }
}
