//! `bindings.toml`: which upload each decision and typed mark was made for.
//!
//! Nobody types a digest. The file holds the digest of the work that the last report showed, and a
//! decision or mark that turns up later is taken to be for that work.

use std::cmp::Ordering;
use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use engine::assignment::marks::ManualItem;
use jiff::Timestamp;
use model::storage::{Kept, is_writable, private_substitute};
use model::{Cause, Points, Status, SubmissionReport};
use serde::{Deserialize, Serialize};

use super::staff_file;

const FILE_NAME: &str = "bindings.toml";
const HEADER: &str = "\
# Written by autograde: the work that each decision and mark was made for.
# Keep it with decisions.toml and marks.csv. Without it, they pass for any work that comes next.

";
/// In place of a digest, for a student who has handed in nothing.
const NO_WORK: &str = "nothing";

/// The bindings of a class, and the file that changes to them go into.
#[derive(Debug)]
pub struct Bindings {
    path: PathBuf,
    by_id: BTreeMap<String, Binding>,
}

/// One student's table in the file. Work is named by the digest of its upload.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Binding {
    /// The work in the last report.
    seen: String,
    /// How many of the student's `accept = "new-work"` have had their effect.
    #[serde(default, skip_serializing_if = "is_zero")]
    confirmations: usize,
    /// The work, and the worksheet's time for it, when the download and the worksheet last agreed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    dated: Option<(String, Timestamp)>,
    /// The work of each [`Entry`], under the key that the entry had when it was first seen.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    made_for: BTreeMap<String, String>,
}

fn is_zero(count: &usize) -> bool {
    *count == 0
}

/// Something that a person gave or decided for one upload.
pub(super) enum Entry<'a> {
    Main(&'a str),
    Folder(&'a str),
    Score(Points),
    Grade(Points),
    DaysLate(u16),
    Accept(Cause),
    SheetMark { part: &'a str, points: Points },
    Desk { id: &'a str, made_for: &'a str },
}

/// An entry that was made for other work than the present.
pub(super) struct Outdated {
    /// A confirmation from the desk names the entry by this.
    pub key: String,
    /// What the student reads about it.
    pub words: String,
}

/// The work and its time come in two files, the download and the worksheet. Only one has changed.
#[derive(Clone, Copy)]
pub(super) enum Mismatch {
    NewWorkAtOldTime,
    OldWorkAtNewTime { first: Timestamp },
}

impl Entry<'_> {
    /// Users' files hold these keys, so they never change.
    fn key(&self) -> String {
        match self {
            Self::Main(file) => format!("main {file}"),
            Self::Folder(path) => format!("folder {path}"),
            Self::Score(points) => format!("score {}", points.0),
            Self::Grade(points) => format!("grade {}", points.0),
            Self::DaysLate(days) => format!("days_late {days}"),
            Self::Accept(cause) => format!("accept {cause}"),
            Self::SheetMark { part, points } => format!("mark {} for {part}", points.0),
            Self::Desk { id, .. } => format!("desk {id}"),
        }
    }

    fn in_words(&self) -> String {
        match self {
            // The path is private to the staff.
            Self::Folder(_) => "a corrected folder".to_owned(),
            Self::Desk { .. } => "marks or comments from the desk".to_owned(),
            _ => self.key(),
        }
    }

    /// The key under which `stored` has this entry, or else the key to store it under.
    fn key_in(&self, stored: &BTreeMap<String, String>, manual: &[ManualItem]) -> String {
        let key = self.key();
        if stored.contains_key(&key) {
            return key;
        }
        let former = stored.keys().find(|former| self.had_key(former, manual));
        former.cloned().unwrap_or(key)
    }

    /// Whether it had this key before its part was renamed or its path was spelled another way.
    fn had_key(&self, key: &str, manual: &[ManualItem]) -> bool {
        match self {
            Self::SheetMark { points, .. } => mark_of_former_part(key, manual) == Some(*points),
            Self::Folder(path) => key
                .strip_prefix("folder ")
                .is_some_and(|former| Path::new(".").join(former) == Path::new(".").join(path)),
            _ => false,
        }
    }
}

/// The mark in a stored key, if no manual part has the name in that key any more.
fn mark_of_former_part(key: &str, manual: &[ManualItem]) -> Option<Points> {
    let (points, name) = key.strip_prefix("mark ")?.split_once(" for ")?;
    if manual.iter().any(|part| part.name == name) {
        return None;
    }
    points.parse().ok().map(Points)
}

fn work_of(student: &SubmissionReport) -> &str {
    student.upload_digest.as_deref().unwrap_or(NO_WORK)
}

impl Binding {
    /// For a student of whom nothing is stored but that the staff have seen this work.
    pub fn having_seen(work: &str) -> Self {
        Self {
            seen: work.to_owned(),
            ..Self::default()
        }
    }

    /// Whether the last report showed an upload of the student's other than the present one.
    pub fn saw_other_work(&self, student: &SubmissionReport) -> bool {
        self.seen != NO_WORK && self.seen != work_of(student)
    }

    /// The binding for a new report, and those of `entries` that were made for other work.
    ///
    /// A new entry is bound to the work in the last report. So are all entries, if there are more
    /// `confirmations` than before.
    pub fn renewed(
        &self,
        student: &SubmissionReport,
        entries: &[Entry<'_>],
        manual: &[ManualItem],
        confirmations: usize,
    ) -> (Self, Vec<Outdated>) {
        let work = work_of(student);
        let is_confirmed = confirmations > self.confirmations;
        let mut stored = self.made_for.clone();
        let mut made_for = BTreeMap::new();
        let mut outdated = Vec::new();
        for entry in entries {
            let key = entry.key_in(&stored, manual);
            let mut bound_to = match (stored.remove(&key), entry) {
                _ if is_confirmed => self.seen.clone(),
                (Some(stored_work), _) => stored_work,
                (None, Entry::Desk { made_for, .. }) => (*made_for).to_owned(),
                (None, _) => self.seen.clone(),
            };
            // Lateness that is stated before any work has come is for the first work that comes.
            if matches!(entry, Entry::DaysLate(_)) && bound_to == NO_WORK {
                bound_to = work.to_owned();
            }
            if bound_to != work {
                let (key, words) = (key.clone(), entry.in_words());
                outdated.push(Outdated { key, words });
            }
            made_for.insert(key, bound_to);
        }

        // The marks of a missing student or a renamed part are not read, but may still be in the sheet.
        let is_missing = student.status == Status::Missing;
        stored.retain(|key, _| is_missing || mark_of_former_part(key, manual).is_some());
        made_for.extend(stored);
        let binding = Self {
            seen: work.to_owned(),
            confirmations,
            dated: self.dated.clone(),
            made_for,
        };
        (binding, outdated)
    }

    /// Notes the time that a worksheet gives for the present work, unless that is a mismatch.
    pub fn record_time(&mut self, time: Timestamp) -> Option<Mismatch> {
        if let Some((work, first)) = &self.dated {
            let is_same_work = *work == self.seen;
            match time.cmp(first) {
                Ordering::Equal if !is_same_work => return Some(Mismatch::NewWorkAtOldTime),
                Ordering::Greater if is_same_work => {
                    return Some(Mismatch::OldWorkAtNewTime { first: *first });
                }
                _ => {}
            }
        }
        self.dated = Some((self.seen.clone(), time));
        None
    }
}

impl Bindings {
    /// Where the assignment folder is read-only, a file of the user's own adds to the shared one.
    pub(super) fn load(root: &Path) -> Result<Self> {
        let path = root.join(FILE_NAME);
        let mut by_id = read(&path)?;
        let Some(own_path) = own_file(root) else {
            return Ok(Self { path, by_id });
        };
        tracing::debug!(path = %own_path.display(), "bindings go into a file of the user's own");
        for (id, mut own) in read(&own_path)? {
            let shared = by_id.remove(&id).unwrap_or_default();
            // Whoever may write the shared folder saw the work that its entries were made for.
            if shared.confirmations >= own.confirmations {
                own.confirmations = shared.confirmations;
                own.made_for.extend(shared.made_for);
            }
            by_id.insert(id, own);
        }
        Ok(Self {
            path: own_path,
            by_id,
        })
    }

    /// The digests of all work that the assignment's bindings name.
    pub fn all_work(root: &Path) -> Result<HashSet<String>> {
        let mut digests = HashSet::new();
        for binding in Self::load(root)?.by_id.into_values() {
            digests.insert(binding.seen);
            digests.extend(binding.made_for.into_values());
        }
        Ok(digests)
    }

    pub(super) fn has_any_of(&self, students: &[SubmissionReport]) -> bool {
        students.iter().any(|it| self.by_id.contains_key(&it.id))
    }

    /// `is_known_class` says that the class has had a report. A student without a binding was
    /// then absent from it. Otherwise the staff can have seen no work but the present.
    pub(super) fn of(&self, student: &SubmissionReport, is_known_class: bool) -> Binding {
        match self.by_id.get(&student.id) {
            Some(binding) => binding.clone(),
            None if is_known_class => Binding::having_seen(NO_WORK),
            None => Binding::having_seen(work_of(student)),
        }
    }

    /// Those of `by_id` that differ from what is stored.
    pub(super) fn changed_among(&self, mut by_id: BTreeMap<String, Binding>) -> Self {
        by_id.retain(|id, binding| self.by_id.get(id) != Some(binding));
        let path = self.path.clone();
        Self { path, by_id }
    }

    /// Writes them into the file, and keeps those of other students.
    pub(super) fn save(&self) -> Result<()> {
        if self.by_id.is_empty() {
            return Ok(());
        }
        staff_file::update(&self.path, |bytes| {
            let mut by_id = parse(&self.path, bytes)?;
            by_id.extend(self.by_id.clone());
            let text = format!("{HEADER}{}", toml::to_string(&by_id)?);
            Ok(Some(text.into_bytes()))
        })
    }
}

fn own_file(root: &Path) -> Option<PathBuf> {
    if is_writable(root) {
        return None;
    }
    Some(private_substitute(root, Kept::Records)?.with_extension("toml"))
}

fn read(path: &Path) -> Result<BTreeMap<String, Binding>> {
    parse(path, &staff_file::read(path)?)
}

fn parse(path: &Path, bytes: &[u8]) -> Result<BTreeMap<String, Binding>> {
    toml::from_slice(bytes).with_context(|| {
        format!(
            "{} is damaged; restore it, or delete it if all decisions and marks are for the present work",
            path.display()
        )
    })
}
