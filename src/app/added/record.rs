//! `added-work/`: for each `--add`, a folder with a copy of the work, and a file that says whose
//! it is. Each addition has files of its own, so those of several clones merge.

use std::collections::BTreeMap;
use std::fs;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use engine::assignment::resolve_path;
use grades::marks::update_staff_file;
use jiff::Timestamp;
use jiff::civil::DateTime;
use serde::{Deserialize, Serialize};

use crate::app::relative_path::relative;

pub const ADDED_FOLDER: &str = "added-work";
const HEADER: &str = "\
# Written by autograde: whose work the folder of this name holds.
# To undo the --add, delete that folder and keep this file.

";

/// The file beside an addition's folder. Its paths are absolute, and relative only in the file.
#[derive(Serialize, Deserialize)]
pub struct StoredAddition {
    pub at: Timestamp,
    /// With `reports`, it says which class the work was added to.
    pub download: PathBuf,
    pub reports: PathBuf,
    pub work: Addition,
}

/// What one `--add` brought.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Addition {
    /// The copied file or folder, which is alone in a folder of `added-work/`.
    pub copy: PathBuf,
    /// The name of the one student whose work it is. Without it, the copy is part of a download.
    pub owner: Option<String>,
    /// By id.
    pub students: BTreeMap<String, EarlierWork>,
}

/// What a student had when the work was added.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct EarlierWork {
    /// The digest of their work in the download.
    #[serde(rename = "work")]
    pub downloaded: Option<String>,
    /// When their earlier work came in.
    pub time: Option<DateTime>,
    /// The digests of the work that had been added for them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub added: Vec<String>,
}

impl Addition {
    /// The folder that the TA deletes to undo it.
    pub fn folder(&self) -> &Path {
        self.copy.parent().unwrap_or(&self.copy)
    }

    /// The same in every clone.
    pub fn name(&self) -> String {
        let name = self.folder().file_name().unwrap_or_default();
        name.to_string_lossy().into_owned()
    }

    pub fn is_withdrawn(&self) -> bool {
        // A copy that this user may not read has not been withdrawn.
        matches!(self.copy.try_exists(), Ok(false))
    }
}

impl StoredAddition {
    /// `home` is the folder that holds `added-work/`.
    pub fn read_all(home: &Path) -> Result<Vec<Self>> {
        added_paths(home)?
            .iter()
            .filter(|path| path.extension().is_some_and(|it| it == "toml"))
            .map(|path| Self::read(path, home))
            .collect()
    }

    fn read(path: &Path, home: &Path) -> Result<Self> {
        let file = path.display();
        let bytes = fs::read(path).with_context(|| format!("cannot read {file}"))?;
        let mut stored: Self = toml::from_slice(&bytes).with_context(|| {
            format!("{file} is damaged; restore it, or delete it and repeat the --add with the copy beside it")
        })?;
        for path in stored.paths() {
            *path = resolve_path(&home.join(&path))?;
        }
        Ok(stored)
    }

    pub fn save(mut self, home: &Path) -> Result<()> {
        let file = self.work.folder().with_extension("toml");
        for path in self.paths() {
            *path = relative(path, home);
        }
        let text = format!("{HEADER}{}", toml::to_string(&self)?);
        update_staff_file(&file, |_| Ok(Some(text.clone().into_bytes())))
    }

    fn paths(&mut self) -> [&mut PathBuf; 3] {
        [&mut self.download, &mut self.reports, &mut self.work.copy]
    }
}

/// What `added-work/` in `home` holds, in order and without hidden files.
pub fn added_paths(home: &Path) -> Result<Vec<PathBuf>> {
    let folder = home.join(ADDED_FOLDER);
    let list = || -> io::Result<Vec<PathBuf>> {
        let mut paths = Vec::new();
        for entry in fs::read_dir(&folder)? {
            let entry = entry?;
            if !entry.file_name().as_encoded_bytes().starts_with(b".") {
                paths.push(entry.path());
            }
        }
        paths.sort();
        Ok(paths)
    };
    match list() {
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
            Ok(Vec::new())
        }
        listed => listed.with_context(|| {
            format!(
                "cannot read {}, which may hold students' late work; ask its owner for permission",
                folder.display()
            )
        }),
    }
}

/// The students of the additions that have been undone.
pub fn withdrawn_ids(additions: &[Addition]) -> impl Iterator<Item = &String> {
    additions
        .iter()
        .filter(|addition| addition.is_withdrawn())
        .flat_map(|addition| addition.students.keys())
}
