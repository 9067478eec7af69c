//! The files of a handout, before they are written.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use engine::assignment::{Assignment, StaffFile, files_at};
use grades::report::{OutputFolder, Stale};
use model::text::{TextFile, shown};

/// Holds what the cases bring besides their own texts.
const GIVEN_FOLDER: &str = "given";

#[derive(Clone, PartialEq)]
pub enum Content {
    File(StaffFile),
    Text(String),
}

/// What a file is for, which tells what it may rightly be equal to.
#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    /// The input, an answer or the settings of a visible case.
    Case,
    /// For the working folder or the build of a visible case.
    Data,
    Code,
}

/// By their names in the handout.
pub type Paths = BTreeMap<String, (PathBuf, Role)>;

#[derive(Default)]
pub struct Bundle {
    pub files: BTreeMap<String, (Content, Role)>,
    pub warnings: Vec<String>,
    /// The folder of each set of files that has one.
    folders: BTreeMap<Vec<(String, StaffFile)>, String>,
}

impl From<StaffFile> for Content {
    fn from(file: StaffFile) -> Self {
        Self::File(file)
    }
}

impl Content {
    pub fn of(text: &TextFile, assignment: &Assignment) -> Result<Self> {
        Ok(match &text.inline {
            Some(text) => Self::Text(text.to_string()),
            None => Self::File(assignment.staff_file(&text.path)?),
        })
    }
}

impl Bundle {
    pub fn add(&mut self, name: String, content: Content, role: Role) -> Result<()> {
        let known = self
            .files
            .entry(name.clone())
            .or_insert((content.clone(), role));
        ensure!(
            known.0 == content,
            "two files would be {name} in the handout; rename one"
        );
        Ok(())
    }

    pub fn holds(&self, path: &Path) -> bool {
        (self.files.values()).any(|it| matches!(&it.0, Content::File(known) if **known == *path))
    }

    pub fn warn(&mut self, warning: String) {
        if !self.warnings.contains(&warning) {
            self.warnings.push(warning);
        }
    }

    /// Adds a folder that holds just these files, unless there is one, and returns its path.
    pub fn folder_of(&mut self, files: &[(String, StaffFile)], role: Role) -> Result<String> {
        if let Some(folder) = self.folders.get(files) {
            return Ok(folder.clone());
        }
        let folder = format!("{GIVEN_FOLDER}/{}", self.folders.len() + 1);
        for (name, path) in files {
            self.add(
                format!("{folder}/{name}"),
                Content::File(path.clone()),
                role,
            )?;
        }
        self.folders.insert(files.to_owned(), folder.clone());
        Ok(folder)
    }

    /// Adds a file or folder of the assignment's at the same place, and returns its path there.
    pub fn library(&mut self, path: &Path, assignment: &Assignment) -> Result<String> {
        let root = &assignment.root;
        let inside = path.strip_prefix(root).ok().filter(|_| path != root);
        let Some(place) = inside.map(Path::to_string_lossy) else {
            self.warn(format!(
                "the settings name {}, which students need too",
                path.display()
            ));
            return Ok(path.to_string_lossy().into_owned());
        };
        for (name, file) in assignment.staff_files_at(path)? {
            let name = if path.is_dir() {
                format!("{place}/{name}")
            } else {
                place.to_string()
            };
            self.add(name, Content::File(file), Role::Code)?;
        }
        Ok(place.into_owned())
    }

    /// An earlier handout's files go, unless somebody has edited them.
    pub fn write(&self, folder: &Path) -> Result<()> {
        OutputFolder::check(
            folder,
            &Vec::from_iter(self.files.keys().map(String::as_str)),
        )?;
        let out = OutputFolder::begin(folder)?;
        for (name, (content, _)) in &self.files {
            out.write(name, |out| match content {
                Content::File(path) => io::copy(&mut File::open(&**path)?, out).map(drop),
                Content::Text(text) => out.write_all(text.as_bytes()),
            })?;
        }
        out.commit(Stale::Remove)?;
        // Until the next commit, the folder's manifest still names the files that went.
        OutputFolder::begin(folder)?.commit(Stale::Keep)?;
        for (name, (content, _)) in &self.files {
            let Content::File(source) = content else {
                continue;
            };
            let (run_bits, copy) = (
                source.metadata()?.permissions().mode() & 0o111,
                folder.join(name),
            );
            if run_bits != 0 {
                let mode = copy.metadata()?.permissions().mode() | run_bits;
                fs::set_permissions(&copy, fs::Permissions::from_mode(mode))
                    .with_context(|| format!("cannot write {}", shown(&copy)))?;
            }
        }
        Ok(())
    }

    /// The files that it copies.
    pub fn copied(&self) -> Paths {
        let mut paths = Paths::new();
        for (name, (content, role)) in &self.files {
            if let Content::File(file) = content {
                paths.insert(name.clone(), (file.to_path_buf(), *role));
            }
        }
        paths
    }

    /// What else lies in the written folder.
    pub fn others_in(&self, folder: &Path) -> Result<Paths> {
        let mut others = files_at(folder)?;
        others.retain(|(name, _)| !self.files.contains_key(name));
        let as_code = |(name, path)| (name, (path, Role::Code));
        Ok(others.into_iter().map(as_code).collect())
    }
}
