//! Finds what a suite's `results` names in a working folder: a file, a folder's XML files, or a
//! glob's matches.

use std::fs;
use std::io::Read;
use std::path::Path;

use anyhow::Result;
use globset::GlobBuilder;
use model::log::OrLog;
use model::text::{decoded, printable};
use sandbox::open_left_file;
use walkdir::WalkDir;

use super::formats::read_results;
use super::results::Results;
use super::run::MAX_RESULTS;
use crate::assignment::Case;

pub struct ResultFile {
    pub name: String,
    pub text: String,
}

/// What was handed in is no result.
pub fn remove_handed_in(folder: &Path, results: &str, case: &Case) {
    for name in names_in(folder, results, case) {
        fs::remove_file(folder.join(name)).or_log("remove the results that were handed in");
    }
}

/// They are cut off where together they become too large.
pub fn read_files(folder: &Path, results: &str, case: &Case) -> Result<Vec<ResultFile>> {
    let mut files = Vec::new();
    let mut room = MAX_RESULTS.0;
    for name in names_in(folder, results, case) {
        let Some(file) = open_left_file(folder, &name) else {
            continue;
        };
        let mut bytes = Vec::new();
        decoded(file.take(room)).read_to_end(&mut bytes)?;
        room = room.saturating_sub(bytes.len() as u64);
        let text = String::from_utf8_lossy(&bytes).into_owned();
        files.push(ResultFile { name, text });
    }
    Ok(files)
}

/// The tests of all files. A run that `was_cut_short` may have left half of one, which costs only
/// the tests in it.
pub fn merge(files: &[ResultFile], was_cut_short: bool) -> Result<Results, String> {
    if let [file] = files {
        return read_results(&file.text);
    }
    let mut merged = Results::default();
    for file in files {
        match read_results(&file.text) {
            Ok(results) => {
                merged.missing = merged.missing.saturating_add(results.missing);
                results.tests.into_iter().for_each(|test| merged.add(test));
            }
            Err(_) if was_cut_short => {}
            Err(fault) => return Err(format!("in {}, {fault}", printable(&file.name))),
        }
    }
    Ok(merged)
}

/// Sorted. No link is followed, and a glob or a folder takes none of the staff's files.
fn names_in(folder: &Path, results: &str, case: &Case) -> Vec<String> {
    let glob = match folder.join(results).symlink_metadata() {
        Ok(found) if found.is_dir() => format!("{}/**/*.xml", globset::escape(results)),
        Ok(_) => return vec![results.to_owned()],
        Err(_) if results.contains(['*', '?', '[', '{']) => results.to_owned(),
        Err(_) => return Vec::new(),
    };
    let glob = GlobBuilder::new(&glob).literal_separator(true).build();
    let Some(glob) = glob.or_log("read `results` as a glob") else {
        return Vec::new();
    };
    let matcher = glob.compile_matcher();
    let mut names = Vec::new();
    for entry in WalkDir::new(folder).into_iter().flatten() {
        let name = entry.relative_path().to_string_lossy();
        if entry.file_type().is_file()
            && matcher.is_match(&*name)
            && !case.files.iter().any(|(given, _)| *given == name)
        {
            names.push(name.into_owned());
        }
    }
    names.sort();
    names
}
