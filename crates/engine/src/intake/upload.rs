//! What one student handed in, not yet opened.

use std::fs;
use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, bail};
use lms::Lms;
use model::{Added, Obstacle, Origin};

use super::item::{Content, Item};
use super::{UnpackLimits, names};

#[derive(Clone, Debug)]
pub struct Upload {
    /// Unique in a class.
    pub id: String,
    pub name: String,
    pub origin: Origin,
    /// When it came in, where the download tells that in another zone than the course's.
    pub received: Option<jiff::Timestamp>,
    /// What was chosen or left out in the download, such as online text.
    pub notes: Vec<String>,
    /// The file names that the course asks for, which are never taken for an LMS's renaming.
    pub course_names: Arc<[String]>,
    /// The LMS that named its files. An entry that a manifest lists is a plain folder.
    pub(super) lms: &'static Lms,
    /// The files under the names that they were handed in with, or why there are none to grade.
    pub(super) parts: Result<Vec<Item>, String>,
    /// Those of earlier attempts, the newest first.
    pub(super) earlier_parts: Vec<Vec<Item>>,
    /// The parts lie in a folder of the grader's own, where nothing is the assignment's.
    pub(super) is_unpacked: bool,
}

impl Upload {
    /// A file, folder or archive. A link is followed here, as the caller named it.
    pub fn from_path(path: &Path) -> anyhow::Result<Self> {
        let unreadable = || format!("cannot read the submission {}", path.display());
        let real = fs::canonicalize(path).with_context(unreadable)?;
        let metadata = fs::metadata(&real).with_context(unreadable)?;
        let name = path.file_name().or(real.file_name()).unwrap_or_default();
        let name = names::relative(&name.to_string_lossy());
        let content = Content::on_disk(real, &metadata).with_context(unreadable)?;
        if matches!(content, Content::Special) {
            bail!(
                "{} is a pipe or a device; name a file, a folder or an archive",
                path.display()
            );
        }
        Ok(Self::of_item(Item { name, content }))
    }

    /// Marks it as work that `--add` has copied into the grader's own folder.
    pub fn set_added(&mut self, how: Added) {
        self.origin.added = Some(how);
        self.is_unpacked = true;
    }

    /// Sends it to review, for this reason.
    pub fn set_aside(&mut self, reason: &str) {
        self.parts = Err(reason.to_owned());
    }

    /// A student who is known only by the name of a file or folder.
    pub(super) fn of_item(mut entry: Item) -> Self {
        let id = if entry.content.is_folder() {
            std::mem::take(&mut entry.name)
        } else {
            names::without_ending(&entry.name).to_owned()
        };
        let parts = match entry.content {
            Content::Link(_) => Err(format!(
                "{} is a link, and links out of a class are not followed; put a copy in its place",
                entry.name
            )),
            _ => Ok(vec![entry]),
        };
        Self::new(id.clone(), id, &lms::PLAIN_FOLDER, parts)
    }

    pub(super) fn new(
        id: String,
        name: String,
        lms: &'static Lms,
        parts: Result<Vec<Item>, String>,
    ) -> Self {
        Self {
            id,
            name,
            origin: Origin::default(),
            received: None,
            notes: Vec::new(),
            course_names: Arc::default(),
            lms,
            parts,
            earlier_parts: Vec::new(),
            is_unpacked: false,
        }
    }
}

/// Whether an absolute, canonical path belongs to the assignment and must not be copied.
pub type IsPrivate<'a> = dyn Fn(&Path) -> bool + Sync + 'a;

/// Runs `extract` on an archive, into a folder that exists.
pub type Unpack<'a> =
    dyn Fn(&Path, &Path, UnpackLimits) -> Result<Vec<String>, Obstacle> + Sync + 'a;
