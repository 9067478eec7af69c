//! Changes a file of the TA's, which an editor or another grader may have open.

use std::fs::{self, File, Permissions};
use std::io::{ErrorKind, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use anyhow::{Context, Result, bail};
use lms::table;

const MOST_ATTEMPTS: usize = 10;

/// `change` takes the file's bytes, if it exists, and gives new ones, if any are due, and a
/// result. It is called again if somebody saves meanwhile. The file changes whole or not at all.
pub fn update<T>(
    path: &Path,
    mut change: impl FnMut(Option<&[u8]>) -> Result<(Option<Vec<u8>>, T)>,
) -> Result<T> {
    // Some network file systems cannot lock a folder. The file stays whole there too.
    let _lock = File::open(folder_of(path)).and_then(|folder| folder.lock().map(|()| folder));
    for _ in 0..MOST_ATTEMPTS {
        let old = read_if_present(path)?;
        let (new, result) = change(old.as_deref())?;
        let is_done = new.map_or(Ok(true), |new| replace(path, old.as_deref(), &new));
        if is_done.with_context(|| {
            format!("cannot add to {}; close it in other programs and check that its folder is writable", path.display())
        })? {
            return Ok(result);
        }
    }
    bail!(
        "{} keeps changing; run again when it is saved",
        path.display()
    )
}

/// Returns false, and writes nothing, if the file no longer holds `old`.
fn replace(path: &Path, old: Option<&[u8]>, new: &[u8]) -> Result<bool> {
    let target = path.canonicalize().unwrap_or_else(|_| path.to_owned());
    let mut copy = tempfile::Builder::new()
        .permissions(Permissions::from_mode(0o666))
        .tempfile_in(folder_of(&target))?;
    if let Ok(metadata) = fs::metadata(&target) {
        copy.as_file().set_permissions(metadata.permissions())?;
    }
    copy.write_all(new)?;
    copy.as_file().sync_all()?;
    if read_if_present(&target)?.as_deref() != old {
        return Ok(false);
    }
    copy.persist(target)?;
    Ok(true)
}

fn folder_of(path: &Path) -> &Path {
    path.parent().unwrap_or(Path::new("."))
}

pub(super) fn read_if_present(path: &Path) -> Result<Option<Vec<u8>>> {
    match table::read_bytes(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        read => read
            .map(Some)
            .with_context(|| format!("cannot read {}", path.display())),
    }
}
