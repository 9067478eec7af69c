//! Adds files to an assignment.

use std::path::Path;
use std::{fs, io};

use anyhow::{Context, Result};
use model::storage::{AtomicFile, Durability, Privacy, folder_of};
use model::text::Source;

/// The file appears whole or not at all.
pub fn write_whole(path: &Path, content: &dyn Source, overwrite: bool) -> Result<()> {
    let write = || -> io::Result<()> {
        fs::create_dir_all(folder_of(path))?;
        let mut file = AtomicFile::create(path, Privacy::Usual)?;
        file.write(Durability::Crash, |out| {
            io::copy(&mut content.open()?, out).map(drop)
        })?;
        if overwrite {
            file.commit()
        } else {
            file.commit_as_new()
        }
    };
    write().with_context(|| format!("cannot write {}", path.display()))
}
