//! From what an LMS's file names say to one upload per student.

use std::collections::{BTreeMap, HashSet};

use jiff::civil::DateTime;

use crate::intake::item::Item;
use crate::intake::{Upload, names};
use crate::model::Lms;
use crate::text::plural;

/// What the name of one entry of a download says.
#[derive(Clone, Debug, Default)]
pub struct Claim {
    pub id: String,
    pub name: String,
    /// What tells students apart, which is more than the id where that may not be enough.
    pub key: String,
    pub alias: Option<String>,
    pub flagged_late: bool,
    pub attempt: Attempt,
    pub role: Role,
}

/// The default stands for an LMS that hands out only the latest attempt.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Attempt {
    #[default]
    Only,
    At(DateTime),
    /// A date that could not be read, as written.
    Unclear(String),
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
    students.filter_map(|all| latest(lms, all)).collect()
}

fn latest(lms: Lms, all: Vec<(Claim, Item)>) -> Option<Upload> {
    let attempts: HashSet<_> = all.iter().map(|(claim, _)| claim.attempt.clone()).collect();
    let last = attempts.iter().max()?;
    let mut upload = Upload::new(String::new(), String::new(), lms, Ok(Vec::new()));
    let (mut parts, mut typed) = (Vec::new(), Vec::new());
    for (claim, entry) in all.into_iter().filter(|(claim, _)| claim.attempt == *last) {
        (upload.id, upload.name) = (claim.id, claim.name);
        upload.origin.aliases = Vec::from_iter(claim.alias);
        upload.origin.flagged_late |= claim.flagged_late;
        match claim.role {
            Role::Work(name) if name.is_empty() && !entry.content.is_folder() => parts.push(entry),
            Role::Work(name) => parts.push(Item {
                name: names::relative(&name),
                content: entry.content,
            }),
            Role::Typed(what) => typed.push(what),
            Role::Receipt => {}
        }
    }
    upload.parts = if parts.is_empty() {
        let only_typed = names::note("no file was handed in, only", &typed);
        Err(only_typed.unwrap_or("no file was handed in".into()))
    } else {
        upload.notes.extend(names::note("Not graded:", &typed));
        Ok(parts)
    };
    date(&mut upload, last, attempts.len());
    Some(upload)
}

fn date(upload: &mut Upload, last: &Attempt, attempt_count: usize) {
    match last {
        Attempt::Only => {}
        Attempt::At(time) => {
            upload.origin.submitted_at = Some(*time);
            if attempt_count > 1 {
                upload.notes.push(format!(
                    "The attempt of {} counts; {} left out",
                    time.strftime("%Y-%m-%d %H:%M"),
                    plural(attempt_count - 1, "earlier attempt")
                ));
            }
        }
        Attempt::Unclear(date) if attempt_count == 1 => upload.notes.push(format!(
            "The date \"{date}\" could not be read, so the time of handing in is unknown"
        )),
        Attempt::Unclear(date) => {
            upload.parts = Err(format!(
                "the latest of {attempt_count} attempts is unknown, as the date \"{date}\" could not be read; remove the earlier ones, or download in English"
            ));
        }
    }
}

pub fn nobodys(entry: &Item) -> String {
    format!("{} belongs to no student and was not graded", entry.name)
}
