//! `pulled/`, and what it remembers besides the class.

use std::collections::BTreeMap;
use std::fs::{self, File, TryLockError};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use model::log::OrLog;
use model::storage::{Durability, Privacy, create_private_folder, write_atomically};
use model::text::shown;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::{Address, Connection};
use crate::pulled::{FOLDER, PulledClass};

const STATE: &str = ".state.json";
const LOCK: &str = ".lock";

#[derive(Default, Serialize, serde::Deserialize)]
pub(super) struct State {
    pub address: String,
    /// As the last pull left it. The manifest is unreadable while a pull is changing the files.
    pub class: PulledClass,
    /// By id, the stamp of each work when it was last pulled.
    pub works: BTreeMap<String, String>,
    /// By id and number, the stamp of the files in each attempt's folder.
    pub files: BTreeMap<String, BTreeMap<u32, String>>,
}

/// Only one command at a time has it open.
pub struct PulledFolder {
    pub(super) path: PathBuf,
    pub(super) state: State,
    _lock: File,
}

impl PulledFolder {
    /// The address of the last pull or push in this assignment folder.
    pub fn remembered_address(root: &Path) -> Result<Option<Address>> {
        let path = root.join(FOLDER).join(STATE);
        let Some(state) = read_json::<State>(&path)? else {
            return Ok(None);
        };
        let address = Address::parse(&state.address).with_context(|| shown(&path))?;
        Ok(Some(address))
    }

    /// Fails if the folder is in use for anything but this assignment. It changes nothing.
    pub fn check(root: &Path, address: &Address) -> Result<()> {
        let path = root.join(FOLDER);
        if let Some(known) = Self::remembered_address(root)? {
            ensure!(
                known.to_string() == address.to_string(),
                "{} belongs to {known}; use another assignment folder, or move that one away",
                shown(&path)
            );
        } else if let Ok(entries) = fs::read_dir(&path) {
            let mut names = entries.flatten().map(|entry| entry.file_name());
            ensure!(
                names.all(|name| name.as_encoded_bytes().starts_with(b".")),
                "{} holds files that `pull` did not put there; move it away",
                shown(&path)
            );
        }
        Ok(())
    }

    /// Makes the folder if need be, and ties it to the assignment.
    pub fn open(root: &Path, connection: &Connection) -> Result<Self> {
        let address = &connection.address;
        Self::check(root, address)?;
        let path = root.join(FOLDER);
        let cannot_write = || format!("cannot write to {}", shown(&path));
        create_private_folder(&path).with_context(cannot_write)?;
        let lock = File::create(path.join(LOCK)).with_context(cannot_write)?;
        match lock.try_lock() {
            Err(TryLockError::WouldBlock) => {
                bail!("another `pull` or `push` is at work here; wait until it has ended")
            }
            // Some network file systems have no locks.
            locked => locked.or_log("lock the pulled folder"),
        };
        write_file(&path.join(".gitignore"), b"*\n", Durability::Crash)?;

        let stored = read_json(&path.join(STATE))?;
        let is_new = stored.is_none();
        let mut folder = Self {
            state: stored.unwrap_or_default(),
            path,
            _lock: lock,
        };
        if is_new {
            folder.state.address = address.to_string();
            folder.save_state()?;
        }
        Ok(folder)
    }

    pub(super) fn save_state(&self) -> Result<()> {
        write_json(&self.path.join(STATE), &self.state)
    }
}

/// It is `None` if there is no such file.
pub(super) fn read_json<T: DeserializeOwned>(path: &Path) -> Result<Option<T>> {
    let bytes = match fs::read(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
        read => read.with_context(|| format!("cannot read {}", shown(path)))?,
    };
    serde_json::from_slice(&bytes).map(Some).with_context(|| {
        format!(
            "{} is damaged; move {FOLDER}/ away, and pull again",
            shown(path)
        )
    })
}

pub(super) fn write_json(path: &Path, value: &impl Serialize) -> Result<()> {
    let json = serde_json::to_vec_pretty(value)?;
    write_file(path, &json, Durability::PowerCut)
}

pub(super) fn write_file(path: &Path, content: &[u8], durability: Durability) -> Result<()> {
    write_atomically(path, content, Privacy::Owner, durability)
        .with_context(|| format!("cannot write {}", shown(path)))
}
