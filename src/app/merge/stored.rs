//! Reads the shards' report folders, and checks that they make one whole.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use engine::runner::RawResults;
use grades::report::{SOURCES, read_json, student_stems};
use model::ShardStamp;
use model::log::OrLog;

use crate::app::shard::{SHARD_FILE, ShardCall};

const MAX_MISSING_NAMED: usize = 20;

pub struct StoredShard {
    pub folder: PathBuf,
    stamp: ShardStamp,
    pub call: ShardCall,
    pub raw: RawResults,
}

/// All shards of one piece of work, in order. There is at least one.
pub fn read_all(folders: &[PathBuf]) -> Result<Vec<StoredShard>> {
    let mut shards = Vec::new();
    for folder in folders {
        shards.push(StoredShard::read(folder)?);
    }
    let count = ensure_same_work(&shards)?.count;
    shards.sort_by_key(|shard| shard.stamp.index);
    ensure_each_once(&shards, count)?;
    Ok(shards)
}

/// Blames a shard that differs from the majority. Returns the majority's stamp.
fn ensure_same_work(shards: &[StoredShard]) -> Result<&ShardStamp> {
    let peers_of = |shard: &&StoredShard| {
        let peers = shards.iter().filter(|other| other.has_same_work(shard));
        peers.count()
    };
    let usual = shards
        .iter()
        .rev()
        .max_by_key(peers_of)
        .context("name the shards' report folders")?;
    if let Some(foreign) = shards.iter().find(|shard| !shard.has_same_work(usual)) {
        bail!(
            "{} is foreign: it comes from other cases, settings or submissions than {}; run it again",
            foreign.name(),
            usual.name()
        );
    }
    Ok(&usual.stamp)
}

fn ensure_each_once(sorted: &[StoredShard], count: u32) -> Result<()> {
    for [first, second] in sorted.array_windows() {
        ensure!(
            first.stamp.index != second.stamp.index,
            "{} is repeated in {}; name each shard once",
            first.name(),
            second.folder.display()
        );
    }
    let missing: Vec<String> = (1..=count)
        .filter(|&index| sorted.iter().all(|shard| shard.stamp.index != index))
        .take(MAX_MISSING_NAMED)
        .map(|index| format!("{index}/{count}"))
        .collect();
    ensure!(
        missing.is_empty(),
        "shard {} is missing; run it, and name its report folder too",
        missing.join(", ")
    );
    Ok(())
}

impl StoredShard {
    fn read(folder: &Path) -> Result<Self> {
        let name = folder.display();
        let stamp = read_json(&folder.join("report.json"))?
            .shard
            .with_context(|| format!("{name} is not a shard; it was made without --shard"))?;
        let (call, mut raw) = read_shard_file(folder)
            .or_log("read a shard")
            .filter(|(_, raw)| raw.unscored.shard.as_ref() == Some(&stamp))
            .with_context(|| {
                format!("{name} lacks its {SHARD_FILE}, or is from another version; run it again")
            })?;
        raw.unscored.shard = None;
        Ok(Self {
            folder: folder.to_owned(),
            stamp,
            call,
            raw,
        })
    }

    /// By id, the folder that holds a copy of each student's source.
    pub fn source_folders(&self) -> impl Iterator<Item = (String, PathBuf)> {
        let report = &self.raw.unscored;
        let students = report.submissions.iter().zip(student_stems(report));
        students.map(|(student, stem)| (student.id.clone(), self.folder.join(SOURCES).join(stem)))
    }

    fn has_same_work(&self, other: &Self) -> bool {
        self.stamp.work_digest == other.stamp.work_digest && self.stamp.count == other.stamp.count
    }

    fn name(&self) -> String {
        let ShardStamp { index, count, .. } = self.stamp;
        format!("shard {index}/{count} in {}", self.folder.display())
    }
}

fn read_shard_file(folder: &Path) -> Result<(ShardCall, RawResults)> {
    Ok(serde_json::from_slice(&fs::read(folder.join(SHARD_FILE))?)?)
}
