//! Reads and changes a file of the TA's, which an editor or another grader may have open.

use std::fs::File;
use std::io::{ErrorKind, Write};
use std::path::Path;

use anyhow::{Context, Result, bail};
use lms::table;
use model::log::OrLog;
use model::storage::{AtomicFile, Durability, Privacy, folder_of};

const MAX_ATTEMPTS: usize = 10;

/// A file that does not exist is empty.
pub(super) fn read(path: &Path) -> Result<Vec<u8>> {
    match table::read_bytes(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(Vec::new()),
        read => read.with_context(|| format!("cannot read {}", path.display())),
    }
}

/// Changes the file whole or not at all.
///
/// `change` takes the file's bytes and gives the new ones, or `None` to leave the file alone. It is
/// called again if somebody saves the file meanwhile.
pub fn update(path: &Path, change: impl Fn(&[u8]) -> Result<Option<Vec<u8>>>) -> Result<()> {
    // Some network file systems cannot lock a folder. The file stays whole there too.
    let _lock = File::open(folder_of(path))
        .and_then(|folder| folder.lock().map(|()| folder))
        .or_log("lock the folder of a staff file");
    let shown = path.display();
    for _ in 0..MAX_ATTEMPTS {
        let old = read(path)?;
        let Some(new) = change(&old)? else {
            return Ok(());
        };
        let is_replaced = replace(path, &old, &new).with_context(|| {
            format!("cannot add to {shown}; close it in other programs and check that its folder is writable")
        })?;
        if is_replaced {
            tracing::debug!(path = %shown, "updated a staff file");
            return Ok(());
        }
    }
    bail!("{shown} keeps changing; run again when it is saved")
}

/// Returns false, and writes nothing, if the file no longer holds `old`.
fn replace(path: &Path, old: &[u8], new: &[u8]) -> Result<bool> {
    let target = path.canonicalize().unwrap_or_else(|_| path.to_owned());
    let mut copy = AtomicFile::create(&target, Privacy::AsBefore)?;
    copy.write(Durability::PowerCut, |file| file.write_all(new))?;
    if read(&target)? != old {
        return Ok(false);
    }
    copy.commit()?;
    Ok(true)
}
