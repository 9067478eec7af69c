//! The list of what the grader wrote, and what stands at each path now.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::ErrorKind::{NotADirectory, NotFound};
use std::path::Path;

use anyhow::{Context, Result, ensure};

/// The hidden folder that holds the manifest, the locks and the staged files.
pub const STATE: &str = engine::assignment::GRADERS_MARK;
pub const MANIFEST: &str = "manifest.json";

pub type Digest = String;

pub fn digest(hasher: &blake3::Hasher) -> Digest {
    hasher.finalize().to_hex()[..32].to_owned()
}

/// Each path, with the contents that the grader may have left there: the last, and the one before.
#[derive(Default, serde::Serialize, serde::Deserialize)]
pub struct Manifest {
    pub files: BTreeMap<String, Vec<Digest>>,
}

/// What stands at a path.
pub enum Found<'a> {
    Nothing,
    /// A file as the grader wrote it.
    Ours(Digest),
    /// A file that the grader wrote and somebody changed.
    Edited,
    Folder,
    /// Somebody else's file, or a link.
    Foreign,
    /// This leading part of the path is a file or a link.
    Behind(&'a str),
}

impl Manifest {
    pub fn read(dir: &Path) -> Result<Self> {
        let state = dir.join(STATE);
        let path = state.join(MANIFEST);
        let damaged = || {
            format!(
                "{} is not a list of files that autograde wrote; move that folder away, or name another",
                state.display()
            )
        };
        let Some(kind) = file_type(&state)? else {
            return Ok(Self::default());
        };
        ensure!(kind.is_dir(), damaged());
        let Some(kind) = file_type(&path)? else {
            return Ok(Self::default());
        };
        ensure!(kind.is_file(), damaged());
        let bytes = fs::read(&path).with_context(|| format!("cannot read {}", path.display()))?;
        let manifest: Self = serde_json::from_slice(&bytes).with_context(damaged)?;
        ensure!(manifest.files.keys().all(|path| is_inside(path)), damaged());
        Ok(manifest)
    }

    /// The listed paths below a folder.
    pub fn below(&self, folder: &str) -> impl Iterator<Item = &str> {
        // `0` is the character after `/`.
        let range = format!("{folder}/")..format!("{folder}0");
        self.files.range(range).map(|(path, _)| path.as_str())
    }

    /// Looks at a path without following any link in it.
    pub fn find<'a>(&self, dir: &Path, relative: &'a str) -> Result<Found<'a>> {
        for (end, _) in relative.match_indices('/') {
            match file_type(&dir.join(&relative[..end]))? {
                None => return Ok(Found::Nothing),
                Some(kind) if kind.is_dir() => {}
                Some(_) => return Ok(Found::Behind(&relative[..end])),
            }
        }
        let path = dir.join(relative);
        Ok(match (file_type(&path)?, self.files.get(relative)) {
            (None, _) => Found::Nothing,
            (Some(kind), _) if kind.is_dir() => Found::Folder,
            (Some(kind), Some(written)) if kind.is_file() => {
                let mut hasher = blake3::Hasher::new();
                File::open(&path)
                    .and_then(|file| hasher.update_reader(file).map(drop))
                    .with_context(|| format!("cannot read {}", path.display()))?;
                let present = digest(&hasher);
                // A power cut can leave a file empty, and an empty file holds nobody's work.
                if written.contains(&present) || hasher.count() == 0 {
                    Found::Ours(present)
                } else {
                    Found::Edited
                }
            }
            _ => Found::Foreign,
        })
    }
}

/// Whether a path stays in the folder and out of the grader's own state.
pub fn is_inside(relative: &str) -> bool {
    let is_odd = |part: &str| matches!(part, "" | "." | "..") || part.contains('\0');
    relative.split('/').next() != Some(STATE) && !relative.split('/').any(is_odd)
}

pub fn file_type(path: &Path) -> Result<Option<fs::FileType>> {
    match fs::symlink_metadata(path) {
        Ok(metadata) => Ok(Some(metadata.file_type())),
        Err(error) if matches!(error.kind(), NotFound | NotADirectory) => Ok(None),
        Err(error) => Err(error).with_context(|| format!("cannot look at {}", path.display())),
    }
}
