//! Writes files whole or not at all, and finds the user's own folders.

use std::fs::{self, DirBuilder, File, Permissions};
use std::os::unix::fs::{DirBuilderExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::{env, io};

use rustix::fs::Access;
use tempfile::NamedTempFile;

/// Who may read a new file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Privacy {
    /// Only its owner, as it may reveal hidden cases.
    Owner,
    /// Whoever the user's umask allows.
    Usual,
    /// Whoever could read the file that it replaces. Without one, as [`Self::Usual`].
    AsBefore,
}

/// What a file must survive.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Durability {
    /// The end of the grader. It is enough for what a command can make again.
    Crash,
    /// A power cut too. It is for what a person has typed.
    PowerCut,
}

/// A file that is written under a temporary name, and removed unless it is committed.
pub struct AtomicFile {
    draft: NamedTempFile,
    target: PathBuf,
}

impl AtomicFile {
    pub fn create(target: &Path, privacy: Privacy) -> io::Result<Self> {
        let mode = match privacy {
            Privacy::Owner => 0o600,
            Privacy::Usual | Privacy::AsBefore => 0o666,
        };
        let draft = tempfile::Builder::new()
            .permissions(Permissions::from_mode(mode))
            .tempfile_in(folder_of(target))?;
        if privacy == Privacy::AsBefore
            && let Ok(old) = fs::metadata(target)
        {
            draft.as_file().set_permissions(old.permissions())?;
        }
        let target = target.to_owned();
        Ok(Self { draft, target })
    }

    /// Has `content` write the file, and waits for the disk if `durability` needs that.
    pub fn write(
        &mut self,
        durability: Durability,
        content: impl FnOnce(&mut File) -> io::Result<()>,
    ) -> io::Result<()> {
        content(self.draft.as_file_mut())?;
        match durability {
            Durability::Crash => Ok(()),
            Durability::PowerCut => self.draft.as_file().sync_all(),
        }
    }

    /// Gives the file its name, in place of any other that has it.
    pub fn commit(self) -> io::Result<()> {
        self.draft.persist(self.target)?;
        Ok(())
    }

    /// Gives the file its name, and fails if another has it.
    pub fn commit_as_new(self) -> io::Result<()> {
        self.draft.persist_noclobber(self.target)?;
        Ok(())
    }
}

/// Makes or replaces a file, whole or not at all.
pub fn write_atomically(
    path: &Path,
    content: &[u8],
    privacy: Privacy,
    durability: Durability,
) -> io::Result<()> {
    let mut file = AtomicFile::create(path, privacy)?;
    file.write(durability, |out| io::Write::write_all(out, content))?;
    file.commit()
}

pub fn folder_of(path: &Path) -> &Path {
    path.parent().unwrap_or(Path::new("."))
}

pub fn is_writable(path: &Path) -> bool {
    rustix::fs::access(path, Access::WRITE_OK).is_ok()
}

/// Makes the folder and those above it. Only the user may enter it, even if it was there before.
pub fn create_private_folder(path: &Path) -> io::Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(path)?;
    fs::set_permissions(path, Permissions::from_mode(0o700))
}

/// The folder of the build cache. It is `None` for a user who has no home.
pub fn cache_folder() -> Option<PathBuf> {
    Some(cache_home()?.join("autograde"))
}

/// The folder of what autograde remembers for this user, whatever the course.
pub fn state_folder() -> Option<PathBuf> {
    Some(xdg_folder("XDG_STATE_HOME", ".local/state")?.join("autograde"))
}

fn cache_home() -> Option<PathBuf> {
    let folder = xdg_folder("XDG_CACHE_HOME", ".cache")?;
    Some(folder.canonicalize().unwrap_or(folder))
}

fn xdg_folder(variable: &str, below_home: &str) -> Option<PathBuf> {
    match env::var_os(variable).map(PathBuf::from) {
        Some(named) if named.is_absolute() => Some(named),
        _ => Some(env::home_dir()?.join(below_home)),
    }
}

/// What is kept in a folder of the user's own where a course's shared folder is read-only.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kept {
    /// Results of judging, which can be made again.
    Results,
    /// Bindings, remembered commands and added work, which cannot.
    Records,
}

/// The private path that takes the place of `shared_folder`. Only the folder above it is made.
///
/// Users' records lie at these paths, so they never change.
pub fn private_substitute(shared_folder: &Path, kept: Kept) -> Option<PathBuf> {
    let (name, bases) = match kept {
        Kept::Results => ("autograde-results", vec![cache_home()]),
        Kept::Records => {
            let state_home = xdg_folder("XDG_STATE_HOME", ".local/state");
            ("autograde-bindings", vec![state_home, cache_home()])
        }
    };
    let mut folders = bases.into_iter().flatten().map(|base| base.join(name));
    let folder =
        folders.find(|folder| create_private_folder(folder).is_ok() && is_writable(folder))?;
    let digest = blake3::hash(shared_folder.as_os_str().as_encoded_bytes());
    Some(folder.join(&digest.to_hex()[..16]))
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use super::*;

    fn draft(target: &Path, privacy: Privacy, text: &str) -> AtomicFile {
        let mut file = AtomicFile::create(target, privacy).unwrap();
        file.write(Durability::PowerCut, |out| out.write_all(text.as_bytes()))
            .unwrap();
        file
    }

    fn mode(path: &Path) -> u32 {
        fs::metadata(path).unwrap().permissions().mode() & 0o777
    }

    #[test]
    fn a_file_changes_only_when_it_is_committed() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("marks.csv");
        draft(&path, Privacy::Usual, "old").commit_as_new().unwrap();

        drop(draft(&path, Privacy::Usual, "abandoned"));
        assert!(
            draft(&path, Privacy::Usual, "second")
                .commit_as_new()
                .is_err()
        );
        assert_eq!(fs::read_to_string(&path).unwrap(), "old");
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);

        draft(&path, Privacy::Usual, "new").commit().unwrap();
        assert_eq!(fs::read_to_string(&path).unwrap(), "new");
    }

    #[test]
    fn a_file_is_as_private_as_asked() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("autograder.zip");
        draft(&path, Privacy::Owner, "").commit().unwrap();
        assert_eq!(mode(&path), 0o600);

        fs::set_permissions(&path, Permissions::from_mode(0o660)).unwrap();
        draft(&path, Privacy::AsBefore, "").commit().unwrap();
        assert_eq!(mode(&path), 0o660);
    }
}
