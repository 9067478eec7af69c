//! From what an LMS's file names say to one upload per student.

use std::collections::BTreeMap;

use jiff::civil::DateTime;
use model::text::plural;
use model::{Attachment, Lms};

use crate::intake::item::Item;
use crate::intake::{Upload, names};

/// What the name of one entry of a download says.
#[derive(Clone, Debug, Default)]
pub struct Claim {
    pub id: String,
    pub name: String,
    /// What tells students apart, which is more than the id where that may not be enough.
    pub key: String,
    pub alias: Option<String>,
    pub flagged_late: bool,
    /// The group of whose work this may be a member's copy.
    pub group: Option<String>,
    pub attachment: Option<Attachment>,
    pub folder: Option<String>,
    pub time: Time,
    pub role: Role,
}

/// When an attempt came in. The default stands for an LMS that hands out only the latest.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Time {
    /// None where it is unreadable; day first and month first where it could be either.
    pub meanings: Vec<DateTime>,
    pub written: String,
}

#[derive(Clone, Debug, Default)]
pub enum Role {
    /// A file under the student's own name for it; empty for the folder of the student's files.
    Work(String),
    /// Typed into the LMS instead of uploaded; says what it is.
    Typed(String),
    #[default]
    Receipt,
}

pub fn uploads(
    lms: Lms,
    entries: Vec<Item>,
    claims: Vec<Option<Claim>>,
    notes: &mut Vec<String>,
) -> Vec<Upload> {
    let mut students: BTreeMap<String, Vec<(Claim, Item)>> = BTreeMap::new();
    for (entry, claim) in entries.into_iter().zip(claims) {
        match claim {
            Some(mut claim) => {
                let key = std::mem::take(&mut claim.key);
                students.entry(key).or_default().push((claim, entry));
            }
            None => notes.push(nobodys(&entry)),
        }
    }
    let students = students.into_values();
    students.filter_map(|all| upload(lms, all)).collect()
}

fn upload(lms: Lms, mut all: Vec<(Claim, Item)>) -> Option<Upload> {
    all.sort_by(|a, b| a.0.time.cmp(&b.0.time));
    let mut upload = Upload::new(String::new(), String::new(), lms, Ok(Vec::new()));
    let mut last_time = all.last()?.0.time.clone();
    let (mut attempts, mut typed) = (BTreeMap::<Time, Vec<Item>>::new(), Vec::new());
    for (claim, entry) in all {
        (upload.id, upload.name) = (claim.id, claim.name);
        upload.origin.aliases = Vec::from_iter(claim.alias);
        upload.origin.flagged_late |= claim.flagged_late;
        upload.origin.group = claim.group;
        upload.origin.folder = claim.folder;
        // Feedback in an archive is a page, and so better than that in place of a source.
        let attachments = upload
            .origin
            .attachment
            .take()
            .into_iter()
            .chain(claim.attachment);
        upload.origin.attachment = attachments.max_by_key(|it| it.is_archive);
        let part = match claim.role {
            Role::Work(name) if name.is_empty() && !entry.content.is_folder() => entry,
            Role::Work(name) => Item {
                name: names::relative(&name),
                content: entry.content,
            },
            Role::Typed(what) => {
                typed.push(what);
                continue;
            }
            Role::Receipt => continue,
        };
        last_time.clone_from(&claim.time);
        attempts.entry(claim.time).or_default().push(part);
    }
    let (count, doubtful) = (
        attempts.len(),
        unordered(attempts.keys().collect()).cloned(),
    );
    let earlier_times = attempts.keys().rev().skip(1);
    upload.origin.earlier_attempts = earlier_times
        .map_while(|time| match time.meanings[..] {
            [time] => Some(time),
            _ => None,
        })
        .collect();
    let mut newest_first = attempts.into_values().rev();
    upload.parts = match (newest_first.next(), doubtful) {
        (None, _) => {
            let only_typed = names::note("no file was handed in, only", &typed);
            Err(only_typed.unwrap_or("no file was handed in".into()))
        }
        (_, Some(Time { written, .. })) => Err(format!(
            "the latest of {count} attempts is unknown, as the date \"{written}\" is not clear; remove the earlier ones, or download in English"
        )),
        (Some(parts), None) => {
            upload.notes.extend(names::note("Not graded:", &typed));
            Ok(parts)
        }
    };
    upload.earlier_parts = newest_first.collect();
    match last_time.meanings[..] {
        [time] => {
            upload.origin.submitted_at = Some(time);
            if count > 1 {
                upload.notes.push(format!(
                    "The attempt of {} is the latest, after {}",
                    time.strftime("%Y-%m-%d %H:%M"),
                    plural(count - 1, "earlier attempt")
                ));
            }
        }
        _ if last_time.written.is_empty() => {}
        _ => upload.notes.push(format!(
            "The date \"{}\" could not be read for certain, so the time of handing in is unknown",
            last_time.written
        )),
    }
    Some(upload)
}

/// One of the sorted `times` whose place among them is not certain.
fn unordered(times: Vec<&Time>) -> Option<&Time> {
    let is_doubtful = |[earlier, later]: &&[&Time; 2]| {
        earlier.meanings.is_empty() || earlier.meanings.last() > later.meanings.last()
    };
    Some(times.array_windows().find(is_doubtful)?[0])
}

pub fn nobodys(entry: &Item) -> String {
    format!("{} belongs to no student and was not graded", entry.name)
}
