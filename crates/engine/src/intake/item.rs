//! Files and folders, alike whether they lie on disk, in a class's zip or in a commit.
//!
//! The zip is never unpacked as a whole. That keeps a class quick to list, and leaves a damaged
//! entry to be found when its student's turn comes.

use std::collections::BTreeMap;
use std::fs::{self, File, Metadata, OpenOptions};
use std::io::{self, Read, Seek, SeekFrom};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{FileExt, OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use model::log::OrLog;
use model::{Bytes, Obstacle};
use rustix::fs::OFlags;
use zip::ZipArchive;

use super::archive::{EntryKind, zip as zips};
use super::git::Repository;
use super::names::{self, NameDecoder};
use super::{UnpackLimits, obstacle};

const MAX_LINK_BYTES: u64 = 4096;

#[derive(Clone, Debug)]
pub struct Item {
    /// A relative path. It is empty for a folder that stands for its content.
    pub name: String,
    pub content: Content,
}

#[derive(Clone, Debug)]
pub enum Content {
    File(FileData),
    Folder(PathBuf),
    /// A folder of the zip or of a commit, with all that lies anywhere below it.
    ZippedFolder(Vec<Item>),
    Link(PathBuf),
    /// A pipe, socket or device.
    Special,
}

/// A plain file's bytes.
#[derive(Clone, Debug)]
pub struct FileData {
    location: Location,
    /// As stated, which in a zip may be false.
    pub size: u64,
    pub executable: bool,
}

#[derive(Clone, Debug)]
enum Location {
    Disk(PathBuf),
    /// With the entry's index.
    Zip(Arc<ZipArchive<SharedFile>>, usize),
    Git(Arc<Repository>, gix_hash::ObjectId),
}

impl FileData {
    pub(super) fn in_repository(
        repository: Arc<Repository>,
        blob: gix_hash::ObjectId,
        size: u64,
        executable: bool,
    ) -> Self {
        Self {
            location: Location::Git(repository, blob),
            size,
            executable,
        }
    }

    pub fn disk_path(&self) -> Option<&Path> {
        match &self.location {
            Location::Disk(path) => Some(path),
            Location::Zip(..) | Location::Git(..) => None,
        }
    }

    /// Opens the file, and gives its content to `reader`.
    pub fn read<T>(
        &self,
        reader: impl FnOnce(&mut dyn Read) -> Result<T, Obstacle>,
    ) -> Result<T, Obstacle> {
        // Limits are checked on stated sizes, so no more than that is ever handed out.
        let read_stated = |content: &mut dyn Read| {
            let mut content = content.take(self.size.saturating_add(1));
            let result = reader(&mut content)?;
            if content.limit() == 0 {
                return Err(obstacle::damaged("it is longer than stated"));
            }
            Ok(result)
        };
        match &self.location {
            Location::Disk(path) => {
                // The flags matter only if the file has been swapped since it was listed.
                let mut file = OpenOptions::new()
                    .read(true)
                    .custom_flags((OFlags::NOFOLLOW | OFlags::NONBLOCK).bits() as i32)
                    .open(path)
                    .map_err(obstacle::reading)?;
                read_stated(&mut file)
            }
            Location::Zip(archive, index) => {
                let mut archive = ZipArchive::clone(archive);
                read_stated(&mut archive.by_index(*index).map_err(zips::to_obstacle)?)
            }
            Location::Git(repository, blob) => match repository.content_of(*blob) {
                Ok(content) => read_stated(&mut content.as_slice()),
                Err(error) => Err(Obstacle::upload(format!("git cannot read it: {error:#}"))),
            },
        }
    }

    /// At most the first `max_bytes`.
    pub fn head(&self, max_bytes: u64) -> Result<Vec<u8>, Obstacle> {
        self.read(|content| {
            let mut head = Vec::with_capacity(max_bytes.min(self.size) as usize);
            content
                .take(max_bytes)
                .read_to_end(&mut head)
                .map_err(obstacle::reading)?;
            Ok(head)
        })
    }

    pub fn has_same_content(&self, other: &Self) -> Result<bool, Obstacle> {
        if self.size != other.size {
            return Ok(false);
        }
        UnpackLimits::SUBMISSION.check_bytes(Bytes(self.size))?;
        Ok(self.read(hashed)? == other.read(hashed)?)
    }
}

pub fn hashed(content: &mut dyn Read) -> Result<blake3::Hash, Obstacle> {
    let mut hasher = blake3::Hasher::new();
    hasher.update_reader(content).map_err(obstacle::reading)?;
    Ok(hasher.finalize())
}

impl Content {
    /// `metadata` is that of the entry itself, not of what it links to.
    pub(crate) fn on_disk(path: PathBuf, metadata: &Metadata) -> io::Result<Self> {
        Ok(if metadata.is_dir() {
            Self::Folder(path)
        } else if metadata.is_symlink() {
            Self::Link(fs::read_link(path)?)
        } else if metadata.is_file() {
            Self::File(FileData {
                location: Location::Disk(path),
                size: metadata.len(),
                executable: metadata.permissions().mode() & 0o111 != 0,
            })
        } else {
            Self::Special
        })
    }

    /// Lists a class's zip, and returns it with notes.
    pub(crate) fn of_zip(file: File) -> Result<(Self, Vec<String>), Obstacle> {
        let archive = Arc::new(zips::open(SharedFile {
            file: Arc::new(file),
            offset: 0,
        })?);
        UnpackLimits::CLASS.check_entries(archive.len())?;
        let mut decoder = NameDecoder::for_names(archive.file_names_raw());
        let mut entries = Vec::with_capacity(archive.len());
        let (mut encrypted_count, mut file_count) = (0, 0);
        for index in 0..archive.len() {
            let entry = archive.by_index_data(index).map_err(zips::to_obstacle)?;
            let data = |executable| FileData {
                location: Location::Zip(Arc::clone(&archive), index),
                size: entry.size(),
                executable,
            };
            let content = match zips::kind_of(&entry) {
                EntryKind::File { executable } => {
                    file_count += 1;
                    encrypted_count += usize::from(entry.encrypted());
                    Self::File(data(executable))
                }
                EntryKind::Folder => Self::ZippedFolder(Vec::new()),
                EntryKind::Link => {
                    let target = data(false).head(MAX_LINK_BYTES).or_log("read a link");
                    // A link that cannot be read counts as one that leads outside.
                    let target = target.unwrap_or_else(|| b"/".into());
                    Self::Link(decoder.decode(&target).into_owned().into())
                }
                EntryKind::Special => Self::Special,
            };
            let name = names::relative(&decoder.decode(entry.name_raw()));
            entries.push(Item { name, content });
        }
        if encrypted_count > 0 && encrypted_count == file_count {
            return Err(obstacle::encrypted());
        }
        let mut notes = Vec::new();
        if archive.has_duplicate_names() {
            notes.push(zips::REPEATED_NAMES.to_owned());
        }
        Ok((Self::ZippedFolder(entries), notes))
    }

    pub(crate) fn is_folder(&self) -> bool {
        matches!(self, Self::Folder(_) | Self::ZippedFolder(_))
    }

    pub(crate) fn disk_path(&self) -> Option<&Path> {
        match self {
            Self::File(data) => data.disk_path(),
            Self::Folder(path) => Some(path),
            _ => None,
        }
    }

    /// What lies directly in a folder, sorted by name.
    pub fn children(&self) -> Result<Vec<Item>, Obstacle> {
        let mut children = match self {
            Self::Folder(path) => list_folder(path).map_err(obstacle::reading)?,
            Self::ZippedFolder(entries) => top_level(entries),
            _ => Vec::new(),
        };
        children.retain(|child| !child.name.is_empty());
        children.sort_by(|a, b| a.name.cmp(&b.name));
        Ok(children)
    }
}

fn list_folder(folder: &Path) -> io::Result<Vec<Item>> {
    let mut found = Vec::new();
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        let content = Content::on_disk(entry.path(), &entry.metadata()?)?;
        found.push((entry.file_name(), content));
    }
    // The guess of the names' encoding must not depend on the order in which the disk lists them.
    found.sort_by(|(a, _), (b, _)| a.cmp(b));
    let mut decoder = NameDecoder::for_names(found.iter().map(|(name, _)| name.as_bytes()));
    let named = found.into_iter().map(|(name, content)| Item {
        name: names::relative(&decoder.decode(name.as_bytes())),
        content,
    });
    Ok(named.collect())
}

/// Groups the paths of a zip by their first folder.
fn top_level(entries: &[Item]) -> Vec<Item> {
    let mut children = Vec::new();
    let mut folders: BTreeMap<&str, Vec<Item>> = BTreeMap::new();
    for entry in entries {
        match entry.name.split_once('/') {
            Some((folder, rest)) => folders.entry(folder).or_default().push(Item {
                name: rest.to_owned(),
                content: entry.content.clone(),
            }),
            None if entry.content.is_folder() => {
                folders.entry(&entry.name).or_default();
            }
            None => children.push(entry.clone()),
        }
    }
    children.extend(folders.into_iter().map(|(name, below)| Item {
        name: name.to_owned(),
        content: Content::ZippedFolder(below),
    }));
    children
}

/// An open file that many threads read, each at an offset of its own.
#[derive(Clone, Debug)]
struct SharedFile {
    file: Arc<File>,
    offset: u64,
}

impl Read for SharedFile {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        let count = self.file.read_at(into, self.offset)?;
        self.offset += count as u64;
        Ok(count)
    }
}

impl Seek for SharedFile {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        let offset = match to {
            SeekFrom::Start(offset) => Some(offset),
            SeekFrom::Current(change) => self.offset.checked_add_signed(change),
            SeekFrom::End(change) => self.file.metadata()?.len().checked_add_signed(change),
        };
        self.offset = offset.ok_or(io::ErrorKind::InvalidInput)?;
        Ok(self.offset)
    }
}
