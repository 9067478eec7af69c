//! `course.toml`: what a term's assignments share. It lies in the folder above them.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail, ensure};
use jiff::Span;
use serde::Deserialize;

use super::deadline::{Deadline, DeadlineKeys};
use super::decisions::Extension;
use super::document::{read_text, read_toml};
use super::layout::SETTINGS_FILE;
use super::marks::ManualItem;
use super::paths::resolve_path;

pub const COURSE_FILE: &str = "course.toml";
pub const GRADEBOOK_FILE: &str = "gradebook.csv";
/// Other tools have a `course.toml` too. One with none of these keys is theirs.
const KEYS: [&str; 5] = ["assignments", "roster", "slip_days", "deadline", "student"];

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Course {
    /// Canonical.
    #[serde(skip)]
    pub folder: PathBuf,
    /// The names of their folders.
    pub assignments: Vec<String>,
    pub roster: Option<PathBuf>,
    #[serde(default)]
    pub slip_days: u16,
    #[serde(default)]
    deadline: DeadlineKeys,
    /// By an id or a name.
    #[serde(default, rename = "student")]
    pub accommodations: BTreeMap<String, Accommodation>,
}

/// What one student has in every assignment.
#[derive(Clone, Copy, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Accommodation {
    #[serde(default, deserialize_with = "standing_extension")]
    pub extension: Option<Span>,
    /// In place of the course's.
    pub slip_days: Option<u16>,
}

/// The settings of an assignment that turn its scores into grades.
pub struct MarkingKeys {
    pub manual: Vec<ManualItem>,
    pub deadline: Option<Deadline>,
}

fn standing_extension<'de, D: serde::Deserializer<'de>>(
    input: D,
) -> Result<Option<Span>, D::Error> {
    match Extension::deserialize(input) {
        Ok(Extension::By(span)) => Ok(Some(span)),
        _ => Err(serde::de::Error::custom(
            "write a length of time, like \"2 days\" or \"36 hours\"",
        )),
    }
}

impl Course {
    /// The course whose file is in this folder, if there is one.
    pub fn read(folder: &Path) -> Result<Option<Self>> {
        let folder = resolve_path(folder)?;
        let path = folder.join(COURSE_FILE);
        if !path.exists() {
            return Ok(None);
        }
        if let Ok(keys) = read_text(&path)?.parse::<toml::Table>()
            && !KEYS.iter().any(|key| keys.contains_key(*key))
        {
            return Ok(None);
        }
        let mut course: Self = read_toml(&path)?;
        course.folder = folder;
        course.tidy().with_context(|| path.display().to_string())?;
        Ok(Some(course))
    }

    /// The course in the folder above an assignment, even if it does not list that.
    pub fn above(root: &Path) -> Result<Option<Self>> {
        root.parent().map_or(Ok(None), Self::read)
    }

    /// The course that lists the assignment. Students who run its cases may lack the right to read
    /// that file, and need nothing from it.
    pub(super) fn if_readable_of(root: &Path) -> Result<Option<Self>> {
        let opened = File::open(root.with_file_name(COURSE_FILE));
        if opened.is_err_and(|error| error.kind() == ErrorKind::PermissionDenied) {
            return Ok(None);
        }
        Ok(Self::above(root)?.filter(|course| course.name_of(root).is_some()))
    }

    fn tidy(&mut self) -> Result<()> {
        ensure!(
            self.deadline.due.is_none(),
            "`due` differs between assignments; move it to each {SETTINGS_FILE}"
        );
        let mut names: Vec<String> = Vec::new();
        for typed in &self.assignments {
            let name = typed.trim().trim_start_matches("./").trim_end_matches('/');
            if ["", ".", ".."].contains(&name) || name.contains('/') {
                bail!("`assignments` has {typed:?}; name a folder that lies beside this file");
            }
            ensure!(
                !names.iter().any(|earlier| earlier == name),
                "`assignments` has {typed:?} twice; delete one"
            );
            names.push(name.to_owned());
        }
        self.assignments = names;
        if let Some(roster) = &mut self.roster {
            *roster = resolve_path(&self.folder.join(&*roster))?;
        }
        Ok(())
    }

    /// Its name for the assignment in this canonical folder.
    pub fn name_of(&self, root: &Path) -> Option<&str> {
        let mut names = self.assignments.iter().map(String::as_str);
        names.find(|name| self.folder.join(name) == root)
    }

    pub(super) fn assignment_folders(&self) -> Vec<PathBuf> {
        let names = self.assignments.iter();
        names.map(|name| self.folder.join(name)).collect()
    }

    pub(super) fn private_files(&self) -> Vec<PathBuf> {
        let mut files = Vec::from([COURSE_FILE, GRADEBOOK_FILE].map(|it| self.folder.join(it)));
        files.extend(self.roster.clone());
        files
    }

    /// Reads no more of an assignment than that, so its cases may be unfinished.
    pub fn marking_keys_of(&self, name: &str) -> Result<MarkingKeys> {
        #[derive(Default, Deserialize)]
        struct Keys {
            #[serde(default)]
            manual: Vec<ManualItem>,
            deadline: Option<DeadlineKeys>,
        }

        let root = self.folder.join(name);
        let path = root.join(SETTINGS_FILE);
        let keys = if path.exists() {
            read_toml(&path)?
        } else {
            Keys::default()
        };
        Ok(MarkingKeys {
            manual: keys.manual,
            deadline: deadline_of(&root, keys.deadline, Some(self))?,
        })
    }
}

/// An assignment's own keys, over the defaults of its course.
pub(super) fn deadline_of(
    root: &Path,
    keys: Option<DeadlineKeys>,
    course: Option<&Course>,
) -> Result<Option<Deadline>> {
    let Some(mut keys) = keys else {
        return Ok(None);
    };
    if let Some(course) = course {
        keys = keys.or(&course.deadline);
    }
    match Deadline::try_from(keys) {
        Ok(deadline) => Ok(Some(deadline)),
        Err(problem) => Err(anyhow!("{}: {problem}", root.join(SETTINGS_FILE).display())),
    }
}
