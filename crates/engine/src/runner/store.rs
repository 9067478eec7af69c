//! Results that outlive a run, so that an interrupted or repeated `grade` does only what is new.
//!
//! Each process appends to a log of its own, so graders never get in each other's way. A record
//! carries a checksum, and reading a log stops at the first one that was cut short. A record with
//! no value withdraws the older ones of its key.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::{self, BufReader, Read, Write};
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use anyhow::{Context, Result};
use model::Bytes;
use model::storage::{Kept, is_writable, private_substitute};
use parking_lot::Mutex;
use serde::Serialize;
use serde::de::DeserializeOwned;

/// Older logs past these are deleted, which costs only their reruns.
const MOST_BYTES: Bytes = Bytes::mib(512);
const MOST_LOGS: usize = 2000;
const LARGEST_RECORD_BYTES: u32 = 16 << 20;

type Key = [u8; 16];

pub struct Store {
    folder: PathBuf,
    logs: Vec<PathBuf>,
    /// The log, offset and length of each value that was there at the start.
    index: HashMap<Key, (u32, u64, u32)>,
    is_fresh: bool,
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
        let own = Self::folder_in(root);
        let nearest = [&own.join("results"), &own, root]
            .into_iter()
            .find(|it| it.exists())
            .map(Path::to_owned);
        // A course's shared folder may be read-only.
        let base = if nearest.is_some_and(|path| is_writable(&path)) {
            own
        } else {
            private_substitute(root, Kept::Results).unwrap_or(own)
        };
        let folder = base.join("results");
        let mut store = Self {
            folder,
            logs: Vec::new(),
            index: HashMap::new(),
            is_fresh: fresh,
            own_log: Mutex::new(None),
            withdrawn: Mutex::default(),
        };
        for log in store.list_logs().with_context(|| store.cannot_write())? {
            // A log that another grader has just deleted is no loss.
            let _ = store.read_log(log);
        }
        Ok(store)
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
        let mut total = 0;
        let fits = |log: &&PathBuf| {
            let newer = total;
            total += log.metadata().map_or(0, |log| log.len());
            Bytes(newer) < MOST_BYTES
        };
        let kept = logs.iter().rev().take(MOST_LOGS).take_while(fits).count();
        logs.drain(..logs.len() - kept)
            .for_each(|log| drop(fs::remove_file(log)));
        Ok(logs)
    }

    fn read_log(&mut self, path: PathBuf) -> io::Result<()> {
        let mut log = BufReader::new(File::open(&path)?);
        let number = self.logs.len() as u32;
        self.logs.push(path);
        let (mut offset, mut value) = (0, Vec::new());
        loop {
            let (mut key, mut length, mut sum) = ([0; 16], [0; 4], [0; 8]);
            log.read_exact(&mut key)?;
            log.read_exact(&mut length)?;
            log.read_exact(&mut sum)?;
            let length = u32::from_le_bytes(length).min(LARGEST_RECORD_BYTES);
            value.resize(length as usize, 0);
            log.read_exact(&mut value)?;
            if sum != checksum(&key, &value) {
                return Ok(());
            }
            offset += 28;
            if length == 0 {
                self.index.remove(&key);
            } else {
                self.index.insert(key, (number, offset, length));
            }
            offset += u64::from(length);
        }
    }

    pub fn get<T: DeserializeOwned>(&self, key: &blake3::Hash) -> Option<T> {
        let &(log, offset, length) = self.index.get(&short(key))?;
        if self.is_fresh {
            self.withdrawn.lock().push(short(key));
            // If the log cannot be written, the next `put` says so.
            let _ = self.append(short(key), &[]);
            return None;
        }
        let mut value = vec![0; length as usize];
        File::open(&self.logs[log as usize])
            .ok()?
            .read_exact_at(&mut value, offset)
            .ok()?;
        postcard::from_bytes(&value).ok()
    }

    /// Drops all that was put since it was opened.
    pub fn forget_new(&self) {
        if let Some((_, path)) = self.own_log.lock().take() {
            let _ = fs::remove_file(path);
        }
        for &key in self.withdrawn.lock().iter() {
            let _ = self.append(key, &[]);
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
