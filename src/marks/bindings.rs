//! `bindings.toml`: which work each decision and typed mark was made for.
//!
//! Nobody types a digest. The file holds the work that the last report showed, and a value that
//! turns up later was made for that.

use std::collections::BTreeMap;
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};
use std::{env, fs};

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use super::staff_file::{read_if_present, update};
use crate::model::{Status, SubmissionReport};
use crate::toolchain::cache_folder;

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
    /// The work of each value, like `score 12`.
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
    pub outdated: Vec<String>,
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

    /// Binds those of `values` that are new, or all after one more confirmation. The desk's
    /// records name their work themselves, which `marked_work` has by their ids.
    pub(super) fn bind(
        &mut self,
        student: &SubmissionReport,
        values: Vec<String>,
        marked_work: BTreeMap<&str, &str>,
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
            made_for: BTreeMap::new(),
        };
        // The marks of somebody who is missing are not read, but still stand in the sheet.
        if let Some(old) = old.filter(|_| student.status == Status::Missing) {
            new.made_for.clone_from(&old.made_for);
        }
        let standing = old.filter(|old| confirmations <= old.confirmations);
        let mut outdated = Vec::new();
        let is_confirmed = confirmations > old.map_or(0, |old| old.confirmations);
        let marked = marked_work.into_iter().filter(|it| it.1 != work);
        let marked =
            marked.map(|(id, it)| (format!("desk {id}"), if is_confirmed { seen } else { it }));
        for (value, first) in values.into_iter().map(|it| (it, seen)).chain(marked) {
            let bound = standing.and_then(|old| old.made_for.get(&value));
            let bound = match bound.map_or(first, String::as_str) {
                // Lateness that is stated before any work came is for the first that comes.
                NO_WORK if value.starts_with("days_late ") => work,
                bound => bound,
            };
            if bound != work {
                outdated.push(value.clone());
            }
            new.made_for.insert(value, bound.to_owned());
        }
        if old != Some(&new) {
            self.changed.insert(student.id.clone(), new);
        }
        Standing {
            is_changed: ![work, NO_WORK].contains(&seen),
            outdated,
        }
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
