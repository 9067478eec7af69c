//! `bindings.toml`: which work each decision and typed mark was made for.
//!
//! Nobody types a digest. The file holds the work that the last report showed, and a value that
//! turns up later was made for that.

use std::cmp::Ordering;
use std::collections::{BTreeMap, HashSet};
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};
use std::{env, fs};

use anyhow::{Context, Result};
use engine::toolchain::cache_folder;
use jiff::Timestamp;
use model::{Cause, Points, Status, SubmissionReport};
use serde::{Deserialize, Serialize};

use super::staff_file::{read_if_present, update};
use super::{Decision, ManualItem};

const FILE_NAME: &str = "bindings.toml";
const HEAD: &str = "\
# Written by autograde: the work that each decision and mark was made for.
# Keep it with decisions.toml and marks.csv. Without it, they pass for any work that comes next.

";
/// In place of a digest.
const NO_WORK: &str = "nothing";

/// By id.
type Entries = BTreeMap<String, Entry>;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
struct Entry {
    /// The work in the last report.
    seen: String,
    /// How many of the student's `accept = "new-work"` have had their effect.
    #[serde(default, skip_serializing_if = "is_zero")]
    confirmations: usize,
    /// The work, and Moodle's time for it, when the download and the worksheet last agreed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    dated: Option<(String, Timestamp)>,
    /// The work of each value, under the key that the value had when it was first seen.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    made_for: BTreeMap<String, String>,
}

fn is_zero(count: &usize) -> bool {
    *count == 0
}

#[derive(Debug)]
pub struct Bindings {
    path: PathBuf,
    known: Entries,
    changed: Entries,
    /// Whether a student with no entry was absent from an earlier report of this class.
    knows_class: bool,
}

/// How a student's work relates to what the TA has seen and settled.
pub(super) struct Standing {
    pub is_changed: bool,
    /// The values that were made for other work.
    pub outdated: Vec<Outdated>,
}

pub(super) struct Outdated {
    /// A confirmation from the desk names it by this.
    pub key: String,
    /// Students read them.
    pub words: String,
}

/// Moodle's work and its time come in two files. Only one of them has changed.
#[derive(Clone, Copy)]
pub(super) enum Mismatch {
    NewWorkAtOldTime,
    OldWorkAtNewTime { first: Timestamp },
}

/// What a person gave or decided for one upload.
pub(super) enum Value<'a> {
    Main(&'a str),
    Folder(&'a str),
    Score(Points),
    Grade(Points),
    DaysLate(u16),
    Accept(Cause),
    /// In `marks.csv`, with the name of its `[[manual]]`.
    Mark(Points, &'a str),
    /// A record of the desk's, which names its work itself.
    Desk {
        id: &'a str,
        work: &'a str,
    },
}

impl<'a> Value<'a> {
    pub fn all_of(decision: &'a Decision) -> Vec<Self> {
        let mut values = Vec::from_iter(decision.main.as_deref().map(Self::Main));
        values.extend(decision.typed_folder.as_deref().map(Self::Folder));
        values.extend(decision.score.map(Self::Score));
        values.extend(decision.grade.map(Self::Grade));
        values.extend(decision.days_late.map(Self::DaysLate));
        let accepted = decision
            .accept
            .iter()
            .filter(|cause| **cause != Cause::NewWork);
        values.extend(accepted.copied().map(Self::Accept));
        values
    }

    /// Users' files hold these texts, so they never change.
    fn key(&self) -> String {
        match self {
            Self::Main(file) => format!("main {file}"),
            Self::Folder(path) => format!("folder {path}"),
            Self::Score(points) => format!("score {}", points.0),
            Self::Grade(points) => format!("grade {}", points.0),
            Self::DaysLate(days) => format!("days_late {days}"),
            Self::Accept(cause) => format!("accept {cause}"),
            Self::Mark(points, item) => format!("mark {} for {item}", points.0),
            Self::Desk { id, .. } => format!("desk {id}"),
        }
    }

    fn in_words(&self) -> String {
        match self {
            // The path is the staff's.
            Self::Folder(_) => "a mended folder".to_owned(),
            Self::Desk { .. } => "marks or comments from the desk".to_owned(),
            _ => self.key(),
        }
    }

    /// Whether a stored key is this value's, from before its item was renamed or its path respelled.
    fn had_key(&self, key: &str, manual: &[ManualItem]) -> bool {
        match self {
            Self::Mark(points, _) => mark_of_former_item(key, manual) == Some(*points),
            Self::Folder(path) => key
                .strip_prefix("folder ")
                .is_some_and(|old| Path::new(".").join(old) == Path::new(".").join(path)),
            _ => false,
        }
    }
}

/// The mark in a stored key, if no `[[manual]]` has the name of its item any more.
fn mark_of_former_item(key: &str, manual: &[ManualItem]) -> Option<Points> {
    let (points, name) = key.strip_prefix("mark ")?.split_once(" for ")?;
    if manual.iter().any(|item| item.name == name) {
        return None;
    }
    points.parse().ok().map(Points)
}

impl Bindings {
    pub(super) fn load(root: &Path, students: &[SubmissionReport]) -> Result<Self> {
        let read = |path: &Path| parse(path, read_if_present(path)?.as_deref());
        let mut path = root.join(FILE_NAME);
        let mut known = read(&path)?;
        if let Some(own) = stand_in(root) {
            path = own;
            for (id, mut own) in read(&path)? {
                let shared = known.remove(&id).unwrap_or_default();
                // Whoever may write the folder saw the work that its values were made for.
                if shared.confirmations >= own.confirmations {
                    own.confirmations = shared.confirmations;
                    own.made_for.extend(shared.made_for);
                }
                known.insert(id, own);
            }
        }
        Ok(Self {
            path,
            knows_class: students.iter().any(|it| known.contains_key(&it.id)),
            known,
            changed: Entries::new(),
        })
    }

    /// The digest of all work that the file names.
    pub fn all_work(root: &Path) -> Result<HashSet<String>> {
        let mut all = HashSet::new();
        for entry in Self::load(root, &[])?.known.into_values() {
            all.insert(entry.seen);
            all.extend(entry.made_for.into_values());
        }
        Ok(all)
    }

    /// Binds those of `values` that are new, or all after one more confirmation.
    pub(super) fn bind(
        &mut self,
        student: &SubmissionReport,
        values: &[Value],
        manual: &[ManualItem],
        confirmations: usize,
    ) -> Standing {
        let work = student.upload_digest.as_deref().unwrap_or(NO_WORK);
        let old = self.known.get(&student.id);
        let seen = match old {
            Some(old) => &old.seen,
            None if self.knows_class => NO_WORK,
            None => work,
        };
        let mut new = Entry {
            seen: work.to_owned(),
            confirmations,
            dated: old.and_then(|old| old.dated.clone()),
            made_for: BTreeMap::new(),
        };
        let is_confirmed = confirmations > old.map_or(0, |old| old.confirmations);
        let mut stored = old.map(|old| old.made_for.clone()).unwrap_or_default();
        let mut outdated = Vec::new();
        for value in values {
            let mut key = value.key();
            if !stored.contains_key(&key)
                && let Some(former) = stored.keys().find(|key| value.had_key(key, manual))
            {
                key = former.clone();
            }
            let made_for = match (stored.remove(&key), value) {
                _ if is_confirmed => seen.to_owned(),
                (Some(made_for), _) => made_for,
                (None, Value::Desk { work, .. }) => (*work).to_owned(),
                (None, _) => seen.to_owned(),
            };
            let made_for = match value {
                // Lateness that is stated before any work came is for the first that comes.
                Value::DaysLate(_) if made_for == NO_WORK => work.to_owned(),
                _ => made_for,
            };
            if made_for != work {
                outdated.push(Outdated {
                    key: key.clone(),
                    words: value.in_words(),
                });
            }
            new.made_for.insert(key, made_for);
        }
        // These marks are not read now, but may still stand in the sheet.
        stored.retain(|key, _| {
            student.status == Status::Missing || mark_of_former_item(key, manual).is_some()
        });
        new.made_for.extend(stored);
        if old != Some(&new) {
            self.changed.insert(student.id.clone(), new);
        }
        Standing {
            is_changed: ![work, NO_WORK].contains(&seen),
            outdated,
        }
    }

    /// Notes the time that a worksheet gives for work that has just been bound.
    pub(super) fn date(&mut self, student: &SubmissionReport, time: Timestamp) -> Option<Mismatch> {
        let entry = self
            .changed
            .get(&student.id)
            .or(self.known.get(&student.id))?;
        if let Some((work, first)) = &entry.dated {
            match (*work == entry.seen, time.cmp(first)) {
                (true, Ordering::Equal) => return None,
                (false, Ordering::Equal) => return Some(Mismatch::NewWorkAtOldTime),
                (true, Ordering::Greater) => {
                    return Some(Mismatch::OldWorkAtNewTime { first: *first });
                }
                _ => {}
            }
        }
        let dated = Entry {
            dated: Some((entry.seen.clone(), time)),
            ..entry.clone()
        };
        self.changed.insert(student.id.clone(), dated);
        None
    }

    /// Call it once the TA can see the report.
    pub fn save(&self) -> Result<()> {
        if self.changed.is_empty() {
            return Ok(());
        }
        update(&self.path, |bytes| {
            let mut entries = parse(&self.path, bytes)?;
            entries.extend(self.changed.clone());
            let text = format!("{HEAD}{}", toml::to_string(&entries)?);
            Ok((Some(text.into_bytes()), ()))
        })
    }
}

fn parse(path: &Path, bytes: Option<&[u8]>) -> Result<Entries> {
    toml::from_slice(bytes.unwrap_or_default()).with_context(|| {
        format!(
            "{} is damaged; restore it, or delete it if all decisions and marks are for the present work",
            path.display()
        )
    })
}

/// Where a course's shared folder is read-only, a file of the user's own. The cache is a last resort.
pub fn stand_in(root: &Path) -> Option<PathBuf> {
    let is_writable = |it: &Path| rustix::fs::access(it, rustix::fs::Access::WRITE_OK).is_ok();
    if is_writable(root) {
        return None;
    }
    let named = env::var_os("XDG_STATE_HOME").map(PathBuf::from);
    let state = (named.filter(|it| it.is_absolute()))
        .or_else(|| Some(env::home_dir()?.join(".local/state")));
    let cache = cache_folder().and_then(|it| Some(it.parent()?.to_owned()));
    let mut folders = (state.into_iter().chain(cache)).map(|it| it.join("autograde-bindings"));
    let mut builder = fs::DirBuilder::new();
    builder.recursive(true).mode(0o700);
    let folder = folders.find(|it| builder.create(it).is_ok() && is_writable(it))?;
    let name = blake3::hash(root.as_os_str().as_encoded_bytes()).to_hex();
    Some(folder.join(format!("{}.toml", &name[..16])))
}
