//! What a submission's program is made of, and how to build it.

use std::fs::{self, File};
use std::io::{self, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Context;

use super::locate::Toolchain;
use super::mend::mended;
use super::names::{folder_of, is_header};
use crate::model::{Bytes, Obstacle};

const LARGEST_SOURCE: Bytes = Bytes::mib(16);

#[derive(Clone, Debug)]
pub struct SourceFile {
    /// Its place in the build.
    pub name: String,
    pub path: PathBuf,
    pub digest: blake3::Hash,
    /// Whether it is the assignment's.
    pub supplied: bool,
}

#[derive(Clone, Debug)]
pub struct Plan {
    pub(super) files: Vec<SourceFile>,
    pub(super) main: String,
    /// Other files that could have been the main one.
    pub(super) rivals: Vec<String>,
    pub(super) kind: Kind,
    /// Further names for files, as includes and imports spell them.
    pub(super) aliases: Vec<(String, String)>,
    pub(super) notes: Vec<String>,
    /// Covers all that could change the program.
    pub digest: blake3::Hash,
}

#[derive(Clone, Debug)]
pub(super) enum Kind {
    Binary,
    Script(Vec<String>),
    Source(Project),
}

#[derive(Clone, Debug)]
pub(super) struct Project {
    pub toolchain: Arc<Toolchain>,
    pub class: String,
    pub makefile: Option<String>,
    /// Empty where only the Makefile can tell.
    pub recipes: Vec<Recipe>,
    /// Why a failed build is for a person to look at.
    pub doubt: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Recipe {
    pub files: Vec<String>,
    /// What `{sources}` stands for: the files, and any flags that they need.
    pub arguments: Vec<String>,
    /// For the report, if this is the one that builds.
    pub note: Option<String>,
}

pub fn content_digest(path: &Path) -> anyhow::Result<blake3::Hash> {
    let digest =
        File::open(path).and_then(|file| Ok(blake3::Hasher::new().update_reader(file)?.finalize()));
    digest.with_context(|| format!("cannot read {}", path.display()))
}

impl SourceFile {
    pub(super) fn read(name: &str, path: PathBuf, supplied: bool) -> anyhow::Result<Self> {
        let digest = content_digest(&path)?;
        Ok(Self {
            name: name.to_owned(),
            path,
            digest,
            supplied,
        })
    }

    pub(super) fn text(&self) -> Result<String, Obstacle> {
        if Bytes(self.path.metadata()?.len()) > LARGEST_SOURCE {
            return Err(Obstacle::Review(format!(
                "{} is larger than {LARGEST_SOURCE}",
                self.name
            )));
        }
        Ok(String::from_utf8_lossy(&fs::read(&self.path)?).into_owned())
    }
}

impl Plan {
    pub(super) fn new(files: &[SourceFile], main: &str, kind: Kind) -> Self {
        let (aliases, notes, digest) = (Vec::new(), Vec::new(), blake3::hash(b""));
        Self {
            files: files.to_vec(),
            main: main.to_owned(),
            rivals: Vec::new(),
            kind,
            aliases,
            notes,
            digest,
        }
    }

    pub(super) fn project(&self) -> Option<&Project> {
        match &self.kind {
            Kind::Source(project) => Some(project),
            _ => None,
        }
    }

    /// Equal for equal code of the student's own, whatever the files are called.
    pub fn source_digests(&self) -> impl Iterator<Item = blake3::Hash> {
        let is_code = |name: &str| {
            self.project()
                .is_some_and(|it| it.toolchain.language.owns(name) || is_header(name))
        };
        let own = self
            .files
            .iter()
            .filter(move |file| !file.supplied && (file.name == self.main || is_code(&file.name)));
        own.map(|file| file.digest)
    }

    pub fn is_supplied(&self, name: &str) -> bool {
        self.files
            .iter()
            .any(|file| file.supplied && file.name == name)
    }

    pub(super) fn seal(&mut self) {
        let files: Vec<_> = self
            .files
            .iter()
            .map(|file| (&file.name, file.digest))
            .collect();
        let kind = match &self.kind {
            Kind::Source(it) => format!(
                "{:?}",
                (
                    it.toolchain.identity,
                    &it.class,
                    &it.makefile,
                    &it.recipes,
                    &it.doubt
                )
            ),
            other => format!("{other:?}"),
        };
        self.digest = blake3::hash(
            format!(
                "{:?}",
                (files, &self.main, kind, &self.notes, &self.aliases)
            )
            .as_bytes(),
        );
    }

    /// Copies the files that `wanted` accepts into `folder`.
    pub(super) fn copy_files(
        &self,
        folder: &Path,
        wanted: &dyn Fn(&SourceFile) -> bool,
    ) -> io::Result<()> {
        let language = self.project().map(|project| &project.toolchain.language);
        for file in self.files.iter().filter(|file| wanted(file)) {
            let mut copy = create(&folder.join(&file.name))?;
            match language.filter(|language| language.owns(&file.name) || is_header(&file.name)) {
                Some(language) => {
                    copy.write_all(&mended(fs::read(&file.path)?, language.traits.layout))?
                }
                None => drop(io::copy(&mut File::open(&file.path)?, &mut copy)?),
            }
        }
        for (alias, name) in &self.aliases {
            // Without the alias, the compiler names the file that it misses.
            let _ = fs::create_dir_all(folder.join(folder_of(alias)))
                .and_then(|()| fs::hard_link(folder.join(name), folder.join(alias)));
        }
        Ok(())
    }
}

/// Makes a file with the run bit, and the folders above it.
pub(super) fn create(path: &Path) -> io::Result<File> {
    let open = || {
        File::options()
            .write(true)
            .create(true)
            .truncate(true)
            .mode(0o755)
            .open(path)
    };
    open().or_else(|_| {
        path.parent()
            .map_or(Ok(()), fs::create_dir_all)
            .and_then(|()| open())
    })
}
