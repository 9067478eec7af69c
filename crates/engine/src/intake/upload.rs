//! What one student handed in, not yet opened.

use std::path::Path;
use std::sync::Arc;
use std::{fmt, fs};

use anyhow::{Context, bail};
use lms::Lms;
use model::text::folded;
use model::{Added, Doubt, Member, Obstacle, Origin};

use super::attempt::Attempt;
use super::item::{Content, Item};
use super::{UnpackLimits, names};

#[derive(Clone, Debug)]
pub struct Upload {
    /// Unique in a class.
    pub id: String,
    pub name: String,
    pub origin: Origin,
    /// The states that the work has been in, if the download dates them. The present one is
    /// first, and the others follow by age.
    pub attempts: Vec<Attempt>,
    /// The LMS lists the student, who has handed in nothing.
    pub is_missing: bool,
    pub remarks: Vec<Remark>,
    /// Set if it may lack files through no fault of the student's.
    pub doubt: Option<Doubt>,
    /// What was chosen or left out in the download, such as online text.
    pub notes: Vec<String>,
    /// The file names that the course asks for, which are never taken for an LMS's renaming.
    pub course_names: Arc<[String]>,
    pub(super) subfolder: Subfolder,
    /// The LMS that named its files. An entry that a manifest lists is a plain folder.
    pub(super) lms: &'static Lms,
    /// The files under the names that they were handed in with, or why there are none to grade.
    pub(super) parts: Result<Vec<Item>, String>,
    /// Those of earlier attempts, the newest first.
    pub(super) earlier_parts: Vec<Vec<Item>>,
    /// The parts lie in a folder of the grader's own, where nothing is the assignment's.
    pub(super) is_unpacked: bool,
}

/// What is left to do for an assignment that grades only one folder of the work.
#[derive(Clone, Debug, Default)]
pub(super) enum Subfolder {
    #[default]
    Unset,
    /// The parts are that folder.
    Found,
    /// It is looked for once the archives are open. Work without it is taken for its content.
    Wanted(String),
}

/// Something that the staff should know about an upload.
#[derive(Clone, Debug)]
pub struct Remark {
    /// The same for all students whom it is about.
    pub summary: String,
    pub detail: Option<String>,
}

impl fmt::Display for Remark {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.detail {
            Some(detail) => write!(f, "{}: {detail}", self.summary),
            None => f.write_str(&self.summary),
        }
    }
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
        self.attempts.truncate(1);
    }

    pub fn remark(&mut self, summary: &str, detail: Option<String>) {
        let summary = summary.to_owned();
        self.remarks.push(Remark { summary, detail });
    }

    /// Says whose work it is, so that decisions and sheets can name it by any of them.
    pub fn set_members(&mut self, members: Vec<Member>) {
        for member in &members {
            for alias in member.ids.iter().chain([&member.name]) {
                let is_new = ![&self.id, &self.name].contains(&alias)
                    && !self.origin.aliases.contains(alias);
                if is_new && !alias.is_empty() {
                    self.origin.aliases.push(alias.clone());
                }
            }
        }
        self.origin.members = members;
    }

    /// Says what the assignment asks for: these file names, and perhaps only one folder.
    pub fn expect(&mut self, file_names: &Arc<[String]>, subfolder: Option<&str>) {
        self.course_names = Arc::clone(file_names);
        if let (Subfolder::Unset, Some(subfolder)) = (&self.subfolder, subfolder) {
            self.subfolder = Subfolder::Wanted(subfolder.to_owned());
        }
    }

    /// For a student of a plain class: keeps only `subfolder` of their folder, and reads the
    /// history of a repository.
    pub(super) fn open_folder(&mut self, subfolder: Option<&str>) {
        let folder = match self.parts.as_deref() {
            Ok([part]) if part.content.is_folder() => part.content.clone(),
            _ => return,
        };
        if let Some(subfolder) = subfolder {
            let name = String::new();
            self.subfolder = Subfolder::Found;
            self.parts = match folder_below(&folder, subfolder) {
                Some(content) => Ok(vec![Item { name, content }]),
                None => Err(lacks_subfolder(subfolder)),
            };
        }
        if let Some(path) = folder.disk_path() {
            self.read_repository(path, subfolder);
        }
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
            attempts: Vec::new(),
            is_missing: false,
            subfolder: Subfolder::Unset,
            remarks: Vec::new(),
            doubt: None,
            notes: Vec::new(),
            course_names: Arc::default(),
            lms,
            parts,
            earlier_parts: Vec::new(),
            is_unpacked: false,
        }
    }
}

/// Students may spell the folder in another letter case.
fn folder_below(folder: &Content, path: &str) -> Option<Content> {
    let mut folder = folder.clone();
    for name in path.split('/') {
        let children = folder.children().ok()?.into_iter();
        let fitting =
            children.filter(|it| it.content.is_folder() && folded(&it.name) == folded(name));
        folder = fitting.min_by_key(|child| child.name != name)?.content;
    }
    Some(folder)
}

pub(super) fn lacks_subfolder(subfolder: &str) -> String {
    format!("the work has no folder {subfolder}")
}

/// Whether an absolute, canonical path belongs to the assignment and must not be copied.
pub type IsPrivate<'a> = dyn Fn(&Path) -> bool + Sync + 'a;

/// Runs `extract` on an archive, into a folder that exists.
pub type Unpack<'a> =
    dyn Fn(&Path, &Path, UnpackLimits) -> Result<Vec<String>, Obstacle> + Sync + 'a;
