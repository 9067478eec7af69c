//! Results that outlive a run, so that an interrupted or repeated `grade` does only what is new.
//!
//! Each process appends to a log of its own, so graders never get in each other's way. A record
//! carries a checksum, and reading a log stops at the first one that was cut short. A record with
//! no value withdraws the older ones of its key.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Read, Write};
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use anyhow::{Context, Result};
use model::Bytes;
use model::log::OrLog;
use model::storage::{Kept, is_writable, private_substitute};
use parking_lot::Mutex;
use serde::Serialize;
use serde::de::DeserializeOwned;

/// Older logs past these are deleted, which costs only their reruns.
const MAX_BYTES: Bytes = Bytes::mib(512);
const MAX_LOGS: usize = 2000;
const MAX_RECORD_BYTES: u32 = 16 << 20;

/// A record starts with its key, the length of its value and a checksum.
const HEADER_BYTES: u64 = 16 + 4 + 8;

type Key = [u8; 16];

#[derive(Clone, Copy)]
struct Location {
    /// An index into the store's logs.
    log: u32,
    offset: u64,
    length: u32,
}

pub struct Store {
    folder: PathBuf,
    logs: Vec<PathBuf>,
    /// Where each value lies that was there at the start.
    index: HashMap<Key, Location>,
    /// How many of the logs have values that are withdrawn instead of found.
    stale_logs: usize,
    own_log: Mutex<Option<(File, PathBuf)>>,
    withdrawn: Mutex<Vec<Key>>,
}

impl Store {
    /// Where the grader keeps its own state, in an assignment folder.
    pub fn folder_in(root: &Path) -> PathBuf {
        root.join(".autograde")
    }

    /// With `fresh`, what is looked for is withdrawn instead of found. So it cannot come back
    /// where the new result is one that is not stored.
    pub fn open(root: &Path, fresh: bool) -> Result<Self> {
        let folder = writable_folder(root).join("results");
        let mut store = Self {
            folder,
            logs: Vec::new(),
            index: HashMap::new(),
            stale_logs: 0,
            own_log: Mutex::new(None),
            withdrawn: Mutex::default(),
        };
        for log in store.list_logs().with_context(|| store.cannot_write())? {
            // A log that another grader has just deleted is no loss.
            store.read_log(log).or_log("read stored results");
        }
        if fresh {
            store.stale_logs = store.logs.len();
        }
        tracing::debug!(folder = %store.folder.display(), records = store.index.len(), "opened the stored results");
        Ok(store)
    }

    /// From now on, it also finds what has been put since it was opened.
    pub fn recall_new(&mut self) {
        if let Some((_, path)) = self.own_log.get_mut() {
            let path = path.clone();
            self.read_log(path).or_log("read the new results");
        }
    }

    fn cannot_write(&self) -> String {
        format!(
            "cannot keep results in {}; free some space or make it writable, then repeat the command",
            self.folder.display()
        )
    }

    /// Oldest first.
    fn list_logs(&self) -> io::Result<Vec<PathBuf>> {
        if !self.folder.is_dir() {
            fs::create_dir_all(&self.folder)?;
            fs::write(self.folder.with_file_name(".gitignore"), "*\n")?;
        }
        let mut logs: Vec<PathBuf> = fs::read_dir(&self.folder)?
            .flatten()
            .map(|entry| entry.path())
            .collect();
        logs.retain(|log| log.extension().is_some_and(|ending| ending == "log"));
        logs.sort();
        let (mut kept, mut kept_size) = (Vec::new(), Bytes(0));
        for log in logs.into_iter().rev() {
            if kept.len() < MAX_LOGS && kept_size < MAX_BYTES {
                kept_size = kept_size + Bytes(log.metadata().map_or(0, |file| file.len()));
                kept.push(log);
            } else {
                fs::remove_file(log).or_log("delete old results");
            }
        }
        kept.reverse();
        Ok(kept)
    }

    fn read_log(&mut self, path: PathBuf) -> io::Result<()> {
        let mut file = BufReader::new(File::open(&path)?);
        let log = self.logs.len() as u32;
        self.logs.push(path);
        let (mut offset, mut value) = (0, Vec::new());
        while !file.fill_buf()?.is_empty() {
            let key = read_record(&mut file, &mut value)?;
            let length = value.len() as u32;
            offset += HEADER_BYTES;
            if value.is_empty() {
                self.index.remove(&key);
            } else {
                self.index.insert(
                    key,
                    Location {
                        log,
                        offset,
                        length,
                    },
                );
            }
            offset += u64::from(length);
        }
        Ok(())
    }

    pub fn get<T: DeserializeOwned>(&self, key: &blake3::Hash) -> Option<T> {
        let key = short(key);
        let location = *self.index.get(&key)?;
        if (location.log as usize) < self.stale_logs {
            self.withdrawn.lock().push(key);
            self.withdraw(key);
            return None;
        }
        self.read_value(location).or_log("read a stored result")
    }

    fn read_value<T: DeserializeOwned>(&self, location: Location) -> Result<T> {
        let mut value = vec![0; location.length as usize];
        let log = File::open(&self.logs[location.log as usize])?;
        log.read_exact_at(&mut value, location.offset)?;
        Ok(postcard::from_bytes(&value)?)
    }

    /// If the log cannot be written, the next `put` says so.
    fn withdraw(&self, key: Key) {
        self.append(key, &[]).or_log("withdraw a stored result");
    }

    /// Drops all that was put since it was opened.
    pub(crate) fn forget_new(&self) {
        if let Some((_, path)) = self.own_log.lock().take() {
            fs::remove_file(path).or_log("delete the new results");
        }
        for &key in self.withdrawn.lock().iter() {
            self.withdraw(key);
        }
    }

    pub fn put(&self, key: &blake3::Hash, value: &impl Serialize) -> Result<()> {
        self.append(short(key), &postcard::to_stdvec(value)?)
    }

    fn append(&self, key: Key, value: &[u8]) -> Result<()> {
        let record = [
            &key[..],
            &(value.len() as u32).to_le_bytes(),
            &checksum(&key, value),
            value,
        ]
        .concat();
        let mut own_log = self.own_log.lock();
        let (log, _) = match &mut *own_log {
            Some(log) => log,
            None => {
                let now = SystemTime::UNIX_EPOCH
                    .elapsed()
                    .unwrap_or_default()
                    .as_micros();
                let path = self
                    .folder
                    .join(format!("{now:020}-{:08x}.log", fastrand::u32(..)));
                let log = File::create_new(&path).with_context(|| self.cannot_write())?;
                own_log.insert((log, path))
            }
        };
        log.write_all(&record).with_context(|| self.cannot_write())
    }
}

/// A course's shared folder may be read-only.
fn writable_folder(root: &Path) -> PathBuf {
    let own = Store::folder_in(root);
    let results = own.join("results");
    let nearest = [&results, &own, root]
        .into_iter()
        .find(|path| path.exists());
    if nearest.is_some_and(is_writable) {
        return own;
    }
    private_substitute(root, Kept::Results).unwrap_or(own)
}

/// Reads the next record's value into `value`, and returns its key.
fn read_record(log: &mut impl Read, value: &mut Vec<u8>) -> io::Result<Key> {
    let (mut key, mut length, mut sum) = ([0; 16], [0; 4], [0; 8]);
    log.read_exact(&mut key)?;
    log.read_exact(&mut length)?;
    log.read_exact(&mut sum)?;
    let length = u32::from_le_bytes(length).min(MAX_RECORD_BYTES);
    value.resize(length as usize, 0);
    log.read_exact(value)?;
    if sum != checksum(&key, value) {
        return Err(io::Error::other("a record is damaged"));
    }
    Ok(key)
}

fn short(key: &blake3::Hash) -> Key {
    std::array::from_fn(|at| key.as_bytes()[at])
}

fn checksum(key: &Key, value: &[u8]) -> [u8; 8] {
    let sum = blake3::Hasher::new().update(key).update(value).finalize();
    std::array::from_fn(|at| sum.as_bytes()[at])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_a_fresh_run_looked_for_never_comes_back() {
        for forgets_new in [false, true] {
            let root = tempfile::tempdir().unwrap();
            let open = |fresh| Store::open(root.path(), fresh).unwrap();
            let keys = [b"doubted", b"changed", b"another"].map(|name| blake3::hash(name));
            let first = open(false);
            for key in &keys {
                first.put(key, &"old").unwrap();
            }
            let fresh = open(true);
            assert_eq!(fresh.get::<String>(&keys[0]), None);
            assert_eq!(fresh.get::<String>(&keys[1]), None);
            fresh.put(&keys[1], &"new").unwrap();
            if forgets_new {
                fresh.forget_new();
            }
            let found = keys.map(|key| open(false).get::<String>(&key).unwrap_or_default());
            assert_eq!(found, ["", if forgets_new { "" } else { "new" }, "old"]);
        }
    }

    #[test]
    fn a_log_that_was_cut_anywhere_gives_whole_values_or_none() {
        let root = tempfile::tempdir().unwrap();
        let keys = [blake3::hash(b"a"), blake3::hash(b"b")];
        let store = Store::open(root.path(), false).unwrap();
        keys.iter()
            .for_each(|key| store.put(key, &"value").unwrap());
        let log = store.list_logs().unwrap().remove(0);
        let whole = fs::read(&log).unwrap();
        for length in 0..=whole.len() {
            fs::write(&log, &whole[..length]).unwrap();
            let store = Store::open(root.path(), false).unwrap();
            let found: Vec<String> = keys.iter().filter_map(|key| store.get(key)).collect();
            assert_eq!(found, vec!["value"; length / (whole.len() / 2)]);
        }
    }
}
