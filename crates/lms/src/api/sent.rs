//! What `push` has sent from this folder, by which it tells its own grades from other people's.

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::PulledFolder;
use super::class::{Entry, Standing};
use super::folder::{read_json, write_json};

const FILE_NAME: &str = ".sent.json";

/// What was last sent to one student. It is saved before the sending, and again after it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Sent {
    pub entry: Entry,
    /// Until the entry has been read back: what it was to replace. Any mix of both is ours.
    pub replacing: Option<Entry>,
    /// These two are as the LMS last had them.
    pub stamp: Option<String>,
    pub hidden_since: Option<i64>,
}

impl Sent {
    pub fn new(entry: &Entry, replacing: Option<Entry>, standing: &Standing) -> Self {
        Self {
            entry: entry.clone(),
            replacing,
            stamp: standing.stamp.clone(),
            hidden_since: standing.hidden_since,
        }
    }
}

pub(super) struct SentFile {
    path: PathBuf,
    /// By the student's id.
    pub students: BTreeMap<String, Sent>,
}

impl SentFile {
    pub fn read(folder: &PulledFolder) -> Result<Self> {
        let path = folder.path.join(FILE_NAME);
        let students = read_json(&path)?.unwrap_or_default();
        Ok(Self { path, students })
    }

    pub fn save(&self) -> Result<()> {
        write_json(&self.path, &self.students)
    }
}
