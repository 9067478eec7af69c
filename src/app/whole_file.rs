//! Adds files to an assignment.

use std::fs::{self, Permissions};
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use anyhow::{Context, Result};
use model::text::Source;

/// The file appears whole or not at all.
pub fn write_whole(path: &Path, content: &dyn Source, overwrite: bool) -> Result<()> {
    let write = || -> io::Result<()> {
        let folder = path.parent().unwrap_or(".".as_ref());
        fs::create_dir_all(folder)?;
        let mut file = tempfile::Builder::new()
            .permissions(Permissions::from_mode(0o666))
            .tempfile_in(folder)?;
        io::copy(&mut content.open()?, &mut file)?;
        if overwrite {
            file.persist(path)
        } else {
            file.persist_noclobber(path)
        }?;
        Ok(())
    };
    write().with_context(|| format!("cannot write {}", path.display()))
}
