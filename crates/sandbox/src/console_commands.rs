//! Commands that tidy a console. Programs written for one call them, and some check the result.

use std::io::Write;
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};
use std::{fs, io};

use model::log::OrLog;

/// Windows takes any spelling, and these are the ones that people use.
#[rustfmt::skip]
const NAMES: &[&str] = &[
    "CLS", "Cls", "pause", "PAUSE", "Pause", "clear", "color", "COLOR", "Color", "title", "TITLE",
    "Title", "chcp", "CHCP", "mode", "MODE", "reset",
];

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
    options.open(&first)?.write_all(b"#!/bin/sh\n")?;
    for name in NAMES {
        // Some file systems have no links, and some take two spellings for one.
        fs::hard_link(&first, folder.join(name)).or_log("make a console command");
    }
    Ok(())
}
