//! The build cache: folders that appear whole, by a rename, and never change.
//!
//! Only the grader writes here. Any failure is a miss, so a broken cache costs only time.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, SystemTime};

use model::Bytes;
use model::storage::create_private_folder;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::files::{copy, create};

const MOST_BYTES: Bytes = Bytes::mib(1024);
const RECORD: &str = "record";
const FILES: &str = "files";
/// An unfinished entry this old was left by a grader that died.
const ABANDONED_AFTER: Duration = Duration::from_secs(3600);

pub struct Cache {
    folder: Option<PathBuf>,
    most: Bytes,
    added_bytes: AtomicU64,
}

/// An entry's size, its files with theirs, and its value.
type Record<T> = (u64, Vec<(String, u64)>, T);

impl Cache {
    pub fn new(folder: Option<PathBuf>) -> Self {
        Self {
            folder,
            most: MOST_BYTES,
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
        let (_, files, value): Record<T> =
            postcard::from_bytes(&fs::read(entry.join(RECORD)).ok()?).ok()?;
        for (name, size) in files {
            let mut file = File::open(entry.join(FILES).join(&name)).ok()?;
            (file.metadata().ok()?.len() == size).then_some(())?;
            if let Some(into) = into {
                io::copy(&mut file, &mut create(&into.join(name)).ok()?).ok()?;
            }
        }
        let _ = File::open(&entry).and_then(|entry| entry.set_modified(SystemTime::now()));
        Some((value, entry.join(FILES)))
    }

    /// Keeps `value` with the `files` below `from`.
    pub fn put(&self, key: &blake3::Hash, value: &impl Serialize, from: &Path, files: &[String]) {
        let (Some(folder), Some(entry)) = (&self.folder, self.entry(key)) else {
            return;
        };
        let write = || -> io::Result<u64> {
            create_private_folder(folder)?;
            let unfinished = tempfile::tempdir_in(folder)?;
            let keep = |name: &String| {
                let size = copy(&from.join(name), &unfinished.path().join(FILES).join(name))?;
                Ok((name.clone(), size))
            };
            let files = files.iter().map(keep).collect::<io::Result<Vec<_>>>()?;
            // Folders and small files take whole blocks.
            let size = files.iter().map(|(_, size)| size + 4096).sum::<u64>() + 12288;
            let record = postcard::to_stdvec(&(size, files, value)).map_err(io::Error::other)?;
            fs::write(unfinished.path().join(RECORD), record)?;
            discard(&entry);
            fs::rename(unfinished.path(), &entry)?;
            Ok(size)
        };
        let size = write().unwrap_or(0);
        if self.added_bytes.fetch_add(size, Ordering::Relaxed) > self.most.0 / 8 {
            self.trim();
        }
    }

    /// Drops the entries that were used longest ago, until the rest fit.
    fn trim(&self) {
        if self.added_bytes.swap(0, Ordering::Relaxed) == 0 {
            return;
        }
        let mut entries = Vec::new();
        for entry in self
            .folder
            .iter()
            .flat_map(fs::read_dir)
            .flatten()
            .flatten()
        {
            let age = entry
                .metadata()
                .and_then(|entry| entry.modified())
                .ok()
                .and_then(|used| used.elapsed().ok());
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

/// Takes an entry away at once, before its files go.
fn discard(entry: &Path) {
    let aside = entry.with_file_name(format!(".old{:016x}", fastrand::u64(..)));
    let _ = fs::rename(entry, &aside).and_then(|()| fs::remove_dir_all(aside));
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
