//! The files of a commit, and how the checkout differs from those of `HEAD`.

use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::{Result, bail};
use gix_hash::ObjectId;
use gix_object::FindExt;
use gix_object::tree::EntryKind;

use super::repository::Repository;
use crate::intake::item::{Content, FileData, Item};
use crate::intake::names::{self, NameDecoder};
use crate::intake::upload::lacks_subfolder;
use crate::intake::{UnpackLimits, kinds};
use crate::languages::is_code;

const LFS_POINTER_START: &[u8] = b"version https://git-lfs";

/// A file, a link or a submodule.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Tracked {
    kind: EntryKind,
    id: ObjectId,
}

#[derive(Debug)]
pub struct Snapshots {
    repository: Arc<Repository>,
    subfolder: String,
    /// What `HEAD` has and the checkout leaves unchanged. An older commit takes these from the
    /// checkout, as only that has the content of submodules and of Git LFS.
    checked_out: BTreeMap<String, (Tracked, Content)>,
}

impl Snapshots {
    /// Also returns the files that `checkout` has changed or added.
    pub(super) fn open(
        repository: Arc<Repository>,
        head: Option<ObjectId>,
        checkout: Option<&Content>,
        subfolder: Option<&str>,
    ) -> Result<(Self, Vec<String>)> {
        let mut snapshots = Self {
            repository,
            subfolder: subfolder.unwrap_or_default().to_owned(),
            checked_out: BTreeMap::new(),
        };
        let Some(checkout) = checkout else {
            return Ok((snapshots, Vec::new()));
        };
        let tracked = match head {
            Some(tree) => snapshots.list_tree(tree)?,
            None => BTreeMap::new(),
        };
        let mut on_disk = list_checkout(checkout, &tracked)?;
        let mut changed = Vec::new();
        for (name, entry) in tracked {
            match on_disk.remove(&name) {
                Some(content) if snapshots.is_unchanged(entry, &content)? => {
                    snapshots.checked_out.insert(name, (entry, content));
                }
                _ if kinds::is_object_or_backup(&name) => {}
                _ => changed.push(name),
            }
        }
        on_disk.retain(|name, content| !is_generated(name, content));
        changed.extend(on_disk.into_keys());
        Ok((snapshots, changed))
    }

    /// `git clone` leaves these empty unless it is told otherwise.
    pub(super) fn empty_submodules(&self) -> Vec<&String> {
        let is_empty = |content: &Content| content.children().is_ok_and(|it| it.is_empty());
        let entries = self.checked_out.iter();
        entries
            .filter(|(_, (entry, content))| entry.kind == EntryKind::Commit && is_empty(content))
            .map(|(name, _)| name)
            .collect()
    }

    /// The files as an upload has them, or why they cannot be graded.
    pub(in crate::intake) fn parts_of(&self, tree: Option<ObjectId>) -> Result<Vec<Item>, String> {
        let tree = tree.ok_or_else(|| lacks_subfolder(&self.subfolder))?;
        match self.items_of(tree) {
            Ok(items) => Ok(vec![Item {
                name: String::new(),
                content: Content::ZippedFolder(items),
            }]),
            Err(error) => Err(format!("the commit cannot be read: {error:#}")),
        }
    }

    fn items_of(&self, tree: ObjectId) -> Result<Vec<Item>> {
        let mut items = Vec::new();
        for (name, entry) in self.list_tree(tree)? {
            match self.checked_out.get(&name) {
                Some((same, folder @ Content::Folder(_))) if *same == entry => {
                    for (inner, content) in list_checkout(folder, &BTreeMap::new())? {
                        let name = names::join(&name, &inner);
                        items.push(Item { name, content });
                    }
                }
                Some((same, content)) if *same == entry => items.push(Item {
                    name,
                    content: content.clone(),
                }),
                _ if entry.kind == EntryKind::Commit => {
                    bail!("its version of the submodule {name} is not checked out")
                }
                _ => items.push(Item {
                    name,
                    content: self.content_of(entry)?,
                }),
            }
        }
        Ok(items)
    }

    fn content_of(&self, entry: Tracked) -> Result<Content> {
        if entry.kind == EntryKind::Link {
            let target = self.repository.content_of(entry.id)?;
            return Ok(Content::Link(
                String::from_utf8_lossy(&target).as_ref().into(),
            ));
        }
        Ok(Content::File(FileData::in_repository(
            Arc::clone(&self.repository),
            entry.id,
            self.repository.size_of(entry.id)?,
            entry.kind == EntryKind::BlobExecutable,
        )))
    }

    /// By their paths, all entries below the tree that are not litter.
    fn list_tree(&self, tree: ObjectId) -> Result<BTreeMap<String, Tracked>> {
        let objects = self.repository.objects();
        let (mut found, mut count, mut buffer) = (BTreeMap::new(), 0, Vec::new());
        let mut pending = vec![(String::new(), tree)];
        while let Some((folder, tree)) = pending.pop() {
            let entries = objects.find_tree(&tree, &mut buffer)?.entries;
            count += entries.len();
            UnpackLimits::LISTING.check_entries(count)?;
            let mut decoder = NameDecoder::for_names(entries.iter().map(|entry| entry.filename));
            for entry in entries {
                let name = names::relative(&decoder.decode(entry.filename));
                let path = names::storable(&names::join(&folder, &name))?;
                let (kind, id) = (entry.mode.kind(), entry.oid.to_owned());
                if kinds::litter_in(&name).is_some() {
                    continue;
                } else if kind == EntryKind::Tree {
                    pending.push((path, id));
                } else {
                    found.insert(path, Tracked { kind, id });
                }
            }
        }
        Ok(found)
    }

    /// Git may have changed the line ends on checking a file out, or fetched it from Git LFS.
    fn is_unchanged(&self, entry: Tracked, on_disk: &Content) -> Result<bool> {
        let committed = || self.repository.content_of(entry.id);
        Ok(match (entry.kind, on_disk) {
            (EntryKind::Commit, content) => content.is_folder(),
            (EntryKind::Link, Content::Link(target)) => {
                committed()? == target.as_os_str().as_encoded_bytes()
            }
            (_, Content::File(data)) => {
                let committed = committed()?;
                if let Some(size) = size_in_lfs_pointer(&committed)
                    && size == data.size
                {
                    return Ok(true);
                }
                let content = data.head(committed.len() as u64 * 2 + 1)?;
                content == committed || without_returns(&content).eq(without_returns(&committed))
            }
            _ => false,
        })
    }
}

/// By their paths, the files and links that are not litter, and the folders of submodules.
fn list_checkout(
    checkout: &Content,
    tracked: &BTreeMap<String, Tracked>,
) -> Result<BTreeMap<String, Content>> {
    let (mut found, mut count) = (BTreeMap::new(), 0);
    let mut pending = vec![(String::new(), checkout.clone())];
    while let Some((folder, content)) = pending.pop() {
        for child in content.children()? {
            count += 1;
            UnpackLimits::LISTING.check_entries(count)?;
            let path = names::storable(&names::join(&folder, &child.name))?;
            if kinds::litter_in(&child.name).is_some() {
                continue;
            } else if child.content.is_folder() && !tracked.contains_key(&path) {
                pending.push((path, child.content));
            } else {
                found.insert(path, child.content);
            }
        }
    }
    Ok(found)
}

/// Whether a build or a tool has left it.
fn is_generated(path: &str, content: &Content) -> bool {
    names::prefixes(names::parent(path)).any(kinds::is_tool_folder)
        || kinds::package_folder(path).is_some()
        || kinds::virtualenv_part(path, |_| false).is_some()
        || kinds::is_object_or_backup(path)
        || (matches!(content, Content::File(data) if data.executable) && !is_code(path))
}

fn size_in_lfs_pointer(content: &[u8]) -> Option<u64> {
    let pointer = str::from_utf8(content.strip_prefix(LFS_POINTER_START)?).ok()?;
    let size = pointer.lines().find_map(|line| line.strip_prefix("size "));
    size?.parse().ok()
}

fn without_returns(content: &[u8]) -> impl Iterator<Item = &u8> {
    content.iter().filter(|&&byte| byte != b'\r')
}
