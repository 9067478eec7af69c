//! Commands that tidy a console. Programs written for one call them, and some check the result.

use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};
use std::{fs, io};

/// Windows takes any spelling, and these are the ones that people use.
const NAMES: &str = "CLS Cls pause PAUSE Pause clear color COLOR Color title TITLE Title \
    chcp CHCP mode MODE reset";

/// It comes first in each job's `PATH`.
pub fn folder_in(scratch: &Path) -> PathBuf {
    scratch.join("commands")
}

/// Each succeeds and prints nothing.
pub fn make(scratch: &Path) -> io::Result<()> {
    let folder = folder_in(scratch);
    fs::create_dir(&folder)?;
    let first = folder.join("cls");
    let mut options = fs::File::options();
    let options = options.write(true).create_new(true).mode(0o755);
    io::Write::write_all(&mut options.open(&first)?, b"#!/bin/sh\n")?;
    for name in NAMES.split(' ') {
        // Some file systems have no links, and some take two spellings for one.
        let _ = fs::hard_link(&first, folder.join(name));
    }
    Ok(())
}
