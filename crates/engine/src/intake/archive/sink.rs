//! Where every format's entries go: the one place that checks names and counts bytes.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::fs::{self, File, OpenOptions};
use std::os::unix::fs::{OpenOptionsExt, PermissionsExt, symlink};
use std::path::Path;
use std::rc::Rc;

use model::{Bytes, Obstacle};
use rustix::fs::{FileType, RawMode};

use super::entry_writer::{ByteCounter, Destination, EntryWriter, LinkTarget};
use super::limits::UnpackLimits;
use crate::intake::names::{self, NameDecoder};
use crate::intake::{kinds, obstacle};
use crate::languages::is_code;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum EntryKind {
    File {
        executable: bool,
    },
    Folder,
    /// Its content is its target.
    Link,
    /// A pipe, socket or device.
    Special,
}

impl EntryKind {
    /// `mode` is 0 where the archive was not made on Unix.
    pub fn new(is_folder: bool, mode: u32) -> Self {
        match FileType::from_raw_mode(mode as RawMode) {
            FileType::Symlink => Self::Link,
            FileType::Directory => Self::Folder,
            _ if is_folder => Self::Folder,
            _ => Self::File {
                executable: mode & 0o111 != 0,
            },
        }
    }
}

pub(super) struct Sink<'a> {
    into: &'a Path,
    counter: Rc<ByteCounter>,
    entry_count: usize,
    decoder: NameDecoder,
    /// Whether `node_modules` is too large to unpack.
    skips_packages: bool,
    folders: HashSet<String>,
    files: HashSet<String>,
    links: BTreeMap<String, LinkTarget>,
    left_out: BTreeSet<String>,
    /// Files that the archive holds more than once.
    repeated: BTreeSet<String>,
    pub notes: Vec<String>,
}

impl<'a> Sink<'a> {
    pub fn new(into: &'a Path, limits: UnpackLimits) -> Self {
        Self {
            into,
            counter: Rc::new(ByteCounter::new(limits)),
            entry_count: 0,
            decoder: NameDecoder::default(),
            skips_packages: false,
            folders: HashSet::new(),
            files: HashSet::new(),
            links: BTreeMap::new(),
            left_out: BTreeSet::new(),
            repeated: BTreeSet::new(),
            notes: Vec::new(),
        }
    }

    pub fn limits(&self) -> UnpackLimits {
        self.counter.limits
    }

    /// Takes an archive's own list of names and sizes, to refuse a large one before any work.
    pub fn check_listing(&mut self, listing: &[(&[u8], u64)]) -> Result<(), Obstacle> {
        UnpackLimits::CLASS.check_entries(listing.len())?;
        self.decoder = NameDecoder::for_names(listing.iter().map(|(name, _)| name));
        let paths: Vec<_> = listing
            .iter()
            .map(|(name, _)| names::relative(&self.decoder.decode(name)))
            .collect();
        self.skips_packages = !self.limits().is_class
            && kinds::has_too_many_packages(paths.iter().map(String::as_str));
        let (mut bytes, mut entries) = (0u64, 0);
        for (path, (_, size)) in paths.iter().zip(listing) {
            if self.litter_in(path).is_none() {
                bytes = bytes.saturating_add(*size);
                entries += 1;
            }
        }
        self.limits().check(Bytes(bytes), entries)
    }

    /// Refuses an entry by its stated size, for a format that has no list.
    pub fn check_next_size(&self, size: Bytes) -> Result<(), Obstacle> {
        self.counter.check_room_for(size)
    }

    fn litter_in<'p>(&self, path: &'p str) -> Option<&'p str> {
        match kinds::litter_in(path) {
            None if self.skips_packages => kinds::package_folder(path),
            litter => litter,
        }
    }

    fn path_of(&mut self, raw_name: &[u8]) -> Result<String, Obstacle> {
        let name = self.decoder.decode(raw_name);
        let path = names::storable(&names::relative(&name))?;
        if !self.limits().is_class && names::leads_upwards(&name) {
            return Err(Obstacle::upload(format!(
                "the path of {path} leads out of the archive with \"..\"; pack it again from the folder that holds the files"
            )));
        }
        Ok(path)
    }

    /// Starts an entry, and returns the writer for its content.
    pub fn open(&mut self, raw_name: &[u8], kind: EntryKind) -> Result<EntryWriter, Obstacle> {
        let path = self.path_of(raw_name)?;
        Ok(EntryWriter {
            destination: self.destination(path, kind)?,
            counter: Rc::clone(&self.counter),
        })
    }

    fn destination(&mut self, path: String, kind: EntryKind) -> Result<Destination, Obstacle> {
        if let Some(litter) = self.litter_in(&path) {
            // A student with nothing but litter must still have a folder in the class.
            self.make_folder(names::parent(litter))?;
            if kinds::may_hold_data(litter) && (litter != path || kind == EntryKind::Folder) {
                // Whoever lists the files then learns of it, and leaves it out.
                self.make_folder(litter)?;
            } else {
                self.left_out.insert(litter.to_owned());
            }
            return Ok(Destination::Nowhere);
        }
        if kind == EntryKind::Folder || path.is_empty() {
            self.make_folder(&path)?;
            return Ok(Destination::Nowhere);
        }
        self.count_entry()?;
        self.make_folder(names::parent(&path))?;
        match kind {
            EntryKind::File { executable } => self.create_file(path, executable),
            EntryKind::Link => {
                let target = LinkTarget::default();
                self.links.insert(path, Rc::clone(&target));
                Ok(Destination::Link(target))
            }
            EntryKind::Folder | EntryKind::Special => {
                self.left_out.insert(path);
                Ok(Destination::Nowhere)
            }
        }
    }

    /// Adds an entry that has no content.
    pub fn add_empty(&mut self, raw_name: &[u8], kind: EntryKind) -> Result<(), Obstacle> {
        self.open(raw_name, kind)?;
        Ok(())
    }

    pub fn add_symlink(&mut self, raw_name: &[u8], mut target: &[u8]) -> Result<(), Obstacle> {
        self.open(raw_name, EntryKind::Link)?.fill(&mut target)?;
        Ok(())
    }

    /// A hard link becomes a copy. So does what rar stores for a second copy of a file.
    pub fn add_hard_link(&mut self, raw_name: &[u8], raw_original: &[u8]) -> Result<(), Obstacle> {
        let original = self.path_of(raw_original)?;
        if self.path_of(raw_name)? == original {
            Ok(())
        } else if self.files.contains(&original) {
            self.add_copy(raw_name, &original)
        } else {
            // The original is not here, so this counts as a link that leads outside.
            self.add_symlink(raw_name, &[b"/", raw_original].concat())
        }
    }

    fn add_copy(&mut self, raw_name: &[u8], original: &str) -> Result<(), Obstacle> {
        let mut file = File::open(self.into.join(original)).map_err(obstacle::reading)?;
        let metadata = file.metadata().map_err(obstacle::reading)?;
        let kind = EntryKind::new(false, metadata.permissions().mode());
        self.open(raw_name, kind)?.fill(&mut file)?;
        Ok(())
    }

    fn count_entry(&mut self) -> Result<(), Obstacle> {
        self.entry_count += 1;
        self.limits().check_entries(self.entry_count)
    }

    fn make_folder(&mut self, path: &str) -> Result<(), Obstacle> {
        for folder in names::prefixes(path) {
            if !folder.is_empty() && self.folders.insert(folder.to_owned()) {
                self.count_entry()?;
                let place = self.into.join(folder);
                fs::create_dir(&place).map_err(|error| obstacle::writing(folder, &place, error))?;
            }
        }
        Ok(())
    }

    fn create_file(&mut self, path: String, executable: bool) -> Result<Destination, Obstacle> {
        let place = self.into.join(&path);
        let is_new = self.files.insert(path.clone());
        if !is_new {
            self.repeated.insert(path.clone());
        }
        let file = OpenOptions::new()
            .write(true)
            .create_new(is_new)
            .truncate(!is_new)
            .mode(if executable { 0o755 } else { 0o644 })
            .open(&place)
            .map_err(|error| obstacle::writing(&path, &place, error))?;
        Ok(Destination::File(file, place))
    }

    /// Takes the decoder's result, and returns the notes.
    pub fn finish(mut self, decoded: Result<(), Obstacle>) -> Result<Vec<String>, Obstacle> {
        let result = decoded.and_then(|()| self.write_links());
        if let Some(failure) = self.counter.take_failure() {
            return Err(failure);
        }
        result?;
        let repeated = "Packed more than once, and the last copy counts:";
        self.notes.extend(names::note(repeated, &self.repeated));
        self.notes.extend(names::note("Left out:", &self.left_out));
        Ok(self.notes)
    }

    /// Runs after the last entry, so that nothing is ever written through a link.
    fn write_links(&mut self) -> Result<(), Obstacle> {
        let mut links = BTreeMap::new();
        for (link, target) in std::mem::take(&mut self.links) {
            let target = self.decoder.decode(&target.borrow()).into_owned();
            if !self.files.contains(&link) && !self.folders.contains(&link) {
                links.insert(link, target);
            }
        }
        for (link, target) in &links {
            if self.limits().is_class {
                self.create_symlink(link, target)?;
            } else {
                self.replace_link(link, &links)?;
            }
        }
        Ok(())
    }

    /// A class keeps its links. Each is checked when its student's work is gathered.
    fn create_symlink(&self, link: &str, target: &str) -> Result<(), Obstacle> {
        let path = self.into.join(link);
        let target = if target.is_empty() { "/" } else { target };
        symlink(target.replace('\0', "_"), &path)
            .map_err(|error| obstacle::writing(link, &path, error))
    }

    /// In a submission, a link becomes a copy of the file that it leads to.
    fn replace_link(
        &mut self,
        link: &str,
        links: &BTreeMap<String, String>,
    ) -> Result<(), Obstacle> {
        if kinds::virtualenv_part(link, |path| self.files.contains(path)).is_some() {
            return Ok(());
        }
        match names::follow(link, links) {
            Some(file) if self.files.contains(&file) => self.add_copy(link.as_bytes(), &file),
            Some(_) if !is_code(link) => {
                self.left_out.insert(link.to_owned());
                Ok(())
            }
            _ => Err(obstacle::stray_link(link)),
        }
    }
}
