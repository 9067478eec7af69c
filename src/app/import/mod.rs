//! Starts an assignment from another grader's file.

mod gradescope;

use std::fs;
use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use engine::assignment::{Assignment, Needs, Overrides, SETTINGS_FILE};
use engine::import::{Activity, Imported, convert};
use model::Bytes;
use model::names::has_ending;
use model::text::{Source, TextFile, guess_encoding, plural};

use super::whole_file::write_whole;

const MAX_FILE: Bytes = Bytes::mib(64);

/// Returns the settings file that it wrote, too.
pub fn import(file: &Path, root: &Path, activity: &Activity) -> Result<(PathBuf, Imported)> {
    let settings = root.join(SETTINGS_FILE);
    ensure!(
        settings.symlink_metadata().is_err(),
        "{} is already there, and import overwrites nothing; move it, or name another folder with -C DIR",
        settings.display()
    );
    if has_ending(&file.to_string_lossy(), ["zip"]) {
        let imported = gradescope::import(file, root, activity)
            .with_context(|| format!("cannot import {}", file.display()))?;
        write_whole(&settings, &imported.settings.as_bytes(), false)?;
        return Ok((settings, imported));
    }
    ensure!(
        file.metadata()
            .is_ok_and(|found| found.is_file() && found.len() <= MAX_FILE.0),
        "{} is not a file of up to {MAX_FILE}; name an autograder.zip, a vpl_evaluate.cases, an autograding.json or a classroom.yml",
        file.display()
    );
    let mut bytes = Vec::new();
    (TextFile::new(file.to_owned(), false).open()?).read_to_end(&mut bytes)?;
    let in_file = || format!("cannot import {}", file.display());
    let text = guess_encoding(&bytes).decode(&bytes).0;
    let mut imported = convert(&text, root, activity).with_context(in_file)?;

    write_whole(&settings, &imported.settings.as_bytes(), false)?;
    let loaded = Assignment::load(root, &Overrides::default(), Needs::Cases);
    if loaded.is_err() {
        fs::remove_file(&settings)?;
    }
    let others = (loaded.with_context(in_file)?.cases.len())
        .saturating_sub(imported.cases.unwrap_or_default());
    if others > 0 {
        imported.notes.push(format!(
            "The folder's own *.in files make {} more. If they are only data, add an empty testcases/",
            plural(others, "case")
        ));
    }
    Ok((settings, imported))
}
