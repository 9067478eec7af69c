//! The build cache: folders that appear whole, by a rename, and never change.
//!
//! Only the grader writes here. Any failure is a miss, so a broken cache costs only time.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, SystemTime};

use anyhow::{Result, ensure};
use model::Bytes;
use model::log::OrLog;
use model::storage::create_private_folder;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use tracing::debug;

use super::files::{copy, create};

const MAX_BYTES: Bytes = Bytes::mib(1024);
const RECORD: &str = "record";
const FILES: &str = "files";
/// An unfinished entry this old was left by a grader that died.
const ABANDONED_AFTER: Duration = Duration::from_secs(3600);

pub struct Cache {
    folder: Option<PathBuf>,
    most: Bytes,
    added_bytes: AtomicU64,
}

/// What an entry holds besides its files.
#[derive(Serialize, Deserialize)]
struct Record<T> {
    /// What the entry takes on disk. It comes first, so that trimming need not know `T`.
    size: u64,
    /// The name and size of each file.
    files: Vec<(String, u64)>,
    value: T,
}

impl Cache {
    pub fn new(folder: Option<PathBuf>) -> Self {
        Self {
            folder,
            most: MAX_BYTES,
            added_bytes: AtomicU64::new(0),
        }
    }

    fn entry(&self, key: &blake3::Hash) -> Option<PathBuf> {
        Some(self.folder.as_ref()?.join(&key.to_hex()[..32]))
    }

    /// The value, and the folder of the entry's files. They are copied to `into` if that is given.
    pub fn get<T: DeserializeOwned>(
        &self,
        key: &blake3::Hash,
        into: Option<&Path>,
    ) -> Option<(T, PathBuf)> {
        let entry = self.entry(key)?;
        if !entry.exists() {
            return None;
        }
        let value = read_entry(&entry, into).or_log("read an entry of the cache")?;
        let touched = File::open(&entry).and_then(|entry| entry.set_modified(SystemTime::now()));
        touched.or_log("mark an entry of the cache as used");
        Some((value, entry.join(FILES)))
    }

    /// The value of an entry that has no files.
    pub(super) fn get_value<T: DeserializeOwned>(&self, key: &blake3::Hash) -> Option<T> {
        self.get(key, None).map(|(value, _)| value)
    }

    /// Keeps `value` with the `files` below `from`.
    pub fn put(&self, key: &blake3::Hash, value: &impl Serialize, from: &Path, files: &[String]) {
        let (Some(folder), Some(entry)) = (&self.folder, self.entry(key)) else {
            return;
        };
        let written = write_entry(folder, &entry, value, from, files);
        let size = written.or_log("write to the cache").unwrap_or(0);
        if self.added_bytes.fetch_add(size, Ordering::Relaxed) > self.most.0 / 8 {
            self.trim();
        }
    }

    pub(super) fn put_value(&self, key: &blake3::Hash, value: &impl Serialize) {
        self.put(key, value, Path::new(""), &[]);
    }

    /// Drops the entries that were used longest ago, until the rest fit.
    fn trim(&self) {
        if self.added_bytes.swap(0, Ordering::Relaxed) == 0 {
            return;
        }
        let Some(listing) = self
            .folder
            .as_ref()
            .and_then(|folder| folder.read_dir().or_log("list the cache"))
        else {
            return;
        };
        let mut entries = Vec::new();
        for entry in listing.flatten() {
            let last_used = entry.metadata().and_then(|metadata| metadata.modified());
            let age = last_used.ok().and_then(|time| time.elapsed().ok());
            let is_unfinished = entry.file_name().as_encoded_bytes().starts_with(b".");
            let record = fs::read(entry.path().join(RECORD)).unwrap_or_default();
            match postcard::take_from_bytes::<u64>(&record) {
                Ok((size, _)) if !is_unfinished => entries.push((age, size, entry.path())),
                _ if age > Some(ABANDONED_AFTER) => discard(&entry.path()),
                _ => {}
            }
        }
        entries.sort();
        let mut total = 0;
        for (_, size, path) in entries {
            total += size;
            if total > self.most.0 {
                discard(&path);
            }
        }
    }
}

fn read_entry<T: DeserializeOwned>(entry: &Path, into: Option<&Path>) -> Result<T> {
    let record: Record<T> = postcard::from_bytes(&fs::read(entry.join(RECORD))?)?;
    for (name, size) in record.files {
        let mut file = File::open(entry.join(FILES).join(&name))?;
        ensure!(
            file.metadata()?.len() == size,
            "a file has changed its size"
        );
        if let Some(into) = into {
            io::copy(&mut file, &mut create(&into.join(name))?)?;
        }
    }
    Ok(record.value)
}

/// Returns what the entry takes on disk.
fn write_entry(
    cache: &Path,
    entry: &Path,
    value: &impl Serialize,
    from: &Path,
    names: &[String],
) -> Result<u64> {
    // Folders and small files take whole blocks.
    const BLOCK: u64 = 4096;
    create_private_folder(cache)?;
    let unfinished = tempfile::tempdir_in(cache)?;
    let mut record = Record {
        size: 3 * BLOCK,
        files: Vec::new(),
        value,
    };
    for name in names {
        let size = copy(&from.join(name), &unfinished.path().join(FILES).join(name))?;
        record.size += size + BLOCK;
        record.files.push((name.clone(), size));
    }
    fs::write(
        unfinished.path().join(RECORD),
        postcard::to_stdvec(&record)?,
    )?;
    if entry.exists() {
        discard(entry);
    }
    fs::rename(unfinished.path(), entry)?;
    Ok(record.size)
}

/// Takes an entry away at once, before its files go.
fn discard(entry: &Path) {
    debug!(?entry, "dropping an entry of the cache");
    let aside = entry.with_file_name(format!(".old{:016x}", fastrand::u64(..)));
    let removed = fs::rename(entry, &aside).and_then(|()| fs::remove_dir_all(aside));
    removed.or_log("drop an entry of the cache");
}

impl Drop for Cache {
    fn drop(&mut self) {
        self.trim();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_cache_stays_within_its_size_and_misses_on_damage() {
        let folder = tempfile::tempdir().unwrap();
        fs::write(folder.path().join("program"), vec![1; 100 << 10]).unwrap();
        let mut cache = Cache::new(Some(folder.path().join("cache")));
        cache.most = Bytes::kib(500);
        let keys: Vec<_> = (0..20u8).map(|number| blake3::hash(&[number])).collect();
        for key in &keys {
            cache.put(key, &7u8, folder.path(), &["program".to_owned()]);
        }
        cache.trim();
        let kept: Vec<_> = keys
            .iter()
            .filter_map(|key| Some((key, cache.get::<u8>(key, None)?)))
            .collect();
        assert_eq!(kept.len(), 4);
        let (key, (_, files)) = &kept[0];
        fs::write(files.join("program"), "cut").unwrap();
        assert!(cache.get::<u8>(key, None).is_none());
    }
}
