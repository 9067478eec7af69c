//! Grades a class twice, by autograde and by the plain tools, and prints where the two disagree.
//!
//! `cargo bench --bench agreement -- ASSIGNMENT CLASS`; `docs/agreement.md` has the rest.

#[path = "../common/mod.rs"]
mod common;
mod program;
mod results;
mod scratch;
mod suite;
mod tally;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result};
use engine::assignment::{Assignment, Needs, Overrides, SETTINGS_FILE};
use rayon::prelude::*;
use scratch::{copy_files, files_below};
use serde::{Deserialize, Serialize};
use tally::{Report, Student, Tally};

/// What the plain tools make of one case.
#[derive(Clone, Deserialize, Serialize)]
pub enum Plain {
    Passes,
    /// With the cause.
    Fails(String),
}

/// By the cases' names. A case that the plain tools cannot judge is absent.
pub type Verdicts = BTreeMap<String, Plain>;

/// An assignment, with the settings as they were typed.
pub struct Course {
    pub assignment: Assignment,
    pub settings: toml::Table,
    /// The names of all cases, those of the suites included.
    pub case_names: Vec<String>,
    pub python: String,
}

impl Course {
    pub fn flags(&self, language: &str, default: &str) -> String {
        let table = self.settings.get("language");
        match table.and_then(|table| table.get(language)?.get("flags")) {
            Some(toml::Value::String(line)) => line.clone(),
            Some(list) => shell_words(&strings(Some(list))),
            None => default.to_owned(),
        }
    }
}

/// A setting that is one string or a list of them.
pub fn strings(value: Option<&toml::Value>) -> Vec<String> {
    match value {
        Some(toml::Value::String(one)) => vec![one.clone()],
        Some(list) => list.clone().try_into().unwrap_or_default(),
        None => Vec::new(),
    }
}

pub fn shell_words(words: &[String]) -> String {
    let quoted: Vec<String> = words.iter().map(|word| common::quoted(word)).collect();
    quoted.join(" ")
}

fn main() -> Result<()> {
    let arguments = env::args().skip(1).filter(|word| !word.starts_with('-'));
    let folders: Vec<PathBuf> = arguments.map(PathBuf::from).collect();
    if folders.is_empty() || !folders.len().is_multiple_of(2) {
        println!("usage: cargo bench --bench agreement -- ASSIGNMENT CLASS [ASSIGNMENT CLASS]...");
        return Ok(());
    }
    let mut rows = Vec::new();
    for pair in folders.chunks(2) {
        let title = pair[1].display().to_string();
        println!("## {title}");
        let tally = compare(&pair[0].canonicalize()?, &pair[1].canonicalize()?);
        rows.push((title.clone(), tally.context(title)?));
    }
    tally::print_table(&rows);
    Ok(())
}

/// Works on a copy of the assignment, so both folders stay as they are.
fn compare(assignment: &Path, class: &Path) -> Result<Tally> {
    let copy = tempfile::tempdir()?;
    let root = copy.path();
    let mut files = files_below(assignment);
    files.retain(|(name, path)| {
        let is_written = name.starts_with("reports/") || name.starts_with(".autograde/");
        !is_written && !path.starts_with(class)
    });
    copy_files(&files, root)?;
    let settings = reveal_hidden_cases(&root.join(SETTINGS_FILE))?;
    let loaded = Assignment::load(root, &Overrides::default(), Needs::CasesAndExpected)?;

    let graded = Command::new(common::executable())
        .arg("grade")
        .arg(class)
        .current_dir(root)
        .env_remove("LD_LIBRARY_PATH")
        .output()?;
    let json = fs::read(root.join("reports/report.json"))
        .with_context(|| String::from_utf8_lossy(&graded.stderr).into_owned())?;
    let report: Report = serde_json::from_slice(&json)?;

    let course = Course {
        assignment: loaded,
        settings,
        case_names: report.cases.iter().map(|case| case.name.clone()).collect(),
        python: common::python(),
    };
    let assignment_digest = digest(&files)?;
    let plain = report.submissions.par_iter().map(|student| {
        let Some(folder) = work_of(student, class, root) else {
            return Ok(Verdicts::new());
        };
        let work = files_below(&folder);
        let key = blake3::keyed_hash(assignment_digest.as_bytes(), digest(&work)?.as_bytes());
        remembered(key, || {
            let mut verdicts = program::judge(&course, &work)?;
            verdicts.extend(suite::judge(&course, &work)?);
            Ok(verdicts)
        })
    });
    let plain: Vec<Verdicts> = plain.collect::<Result<_>>()?;
    Ok(Tally::of(&report, &plain))
}

/// A hidden test has a number for a name, by which no framework knows it.
fn reveal_hidden_cases(file: &Path) -> Result<toml::Table> {
    let Ok(text) = fs::read_to_string(file) else {
        return Ok(toml::Table::new());
    };
    let mut settings: toml::Table = text.parse()?;
    settings.remove("hidden");
    for (_, value) in &mut settings {
        for entry in value.as_array_mut().into_iter().flatten() {
            if let Some(table) = entry.as_table_mut() {
                table.remove("hidden");
            }
        }
    }
    fs::write(file, settings.to_string())?;
    Ok(settings)
}

/// The student's own folder. Only a loose file, an archive or an LMS's entry is taken as autograde
/// unpacked it.
fn work_of(student: &Student, class: &Path, root: &Path) -> Option<PathBuf> {
    let own = class.join(&student.id);
    if own.is_dir() {
        return Some(own);
    }
    let sources = root.join("reports/sources");
    if sources.join(&student.id).is_dir() {
        return Some(sources.join(&student.id));
    }
    // In a download, the student's name comes before the id.
    let ending = format!("-{}", student.id);
    let mut folders = fs::read_dir(sources).ok()?.flatten();
    let named = folders.find(|folder| folder.file_name().to_string_lossy().ends_with(&ending))?;
    Some(named.path())
}

fn digest(files: &[(String, PathBuf)]) -> Result<blake3::Hash> {
    let mut hasher = blake3::Hasher::new();
    for (name, path) in files {
        hasher.update(name.as_bytes());
        hasher.update(blake3::hash(&fs::read(path)?).as_bytes());
    }
    Ok(hasher.finalize())
}

/// Keeps the verdicts in the folder that `PLAIN_RESULTS` names, if any.
fn remembered(key: blake3::Hash, judge: impl Fn() -> Result<Verdicts>) -> Result<Verdicts> {
    let Some(folder) = env::var_os("PLAIN_RESULTS") else {
        return judge();
    };
    let file = Path::new(&folder).join(format!("{key}.json"));
    if let Ok(json) = fs::read(&file) {
        return Ok(serde_json::from_slice(&json)?);
    }
    let verdicts = judge()?;
    fs::create_dir_all(folder)?;
    fs::write(file, serde_json::to_vec(&verdicts)?)?;
    Ok(verdicts)
}
