//! Where every format's entries go: the one place that checks names and counts bytes.

use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::fs::{self, File, OpenOptions};
use std::io::{self, BufWriter, Read, Write};
use std::os::unix::fs::{OpenOptionsExt, PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::rc::Rc;

use model::Obstacle;
use rustix::fs::{FileType, RawMode};

use super::limits::UnpackLimits;
use crate::intake::names::{self, NameDecoder};
use crate::intake::{kinds, obstacle};
use crate::languages::is_code;

const MOST_LINK_BYTES: usize = 4096;
/// A file system takes much longer over many small writes.
const WRITE_BYTES: usize = 256 << 10;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    File {
        executable: bool,
    },
    Folder,
    /// Its content is its target.
    Link,
    /// A pipe, socket or device.
    Special,
}

impl Kind {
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

/// Shared with the writers, which the rar library takes for its own.
struct Meter {
    limits: UnpackLimits,
    bytes: Cell<u64>,
    /// Why a write failed. Decoders would report that as damage.
    failure: Cell<Option<Obstacle>>,
}

pub struct Sink<'a> {
    into: &'a Path,
    meter: Rc<Meter>,
    entry_count: usize,
    decoder: NameDecoder,
    skips_packages: bool,
    folders: HashSet<String>,
    files: HashSet<String>,
    links: BTreeMap<String, Rc<RefCell<Vec<u8>>>>,
    left_out: BTreeSet<String>,
    repeated: BTreeSet<String>,
    pub notes: Vec<String>,
}

impl<'a> Sink<'a> {
    pub fn new(into: &'a Path, limits: UnpackLimits) -> Self {
        Self {
            into,
            meter: Rc::new(Meter {
                limits,
                bytes: Cell::new(0),
                failure: Cell::new(None),
            }),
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
        self.meter.limits
    }

    /// Takes an archive's own list of names and sizes, to refuse a large one before any work.
    pub fn expect(&mut self, listing: &[(&[u8], u64)]) -> Result<(), Obstacle> {
        UnpackLimits::CLASS.check(0, listing.len())?;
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
        self.limits().check(bytes, entries)
    }

    /// Refuses an entry by its stated size, for a format that has no list.
    pub fn expect_bytes(&self, size: u64) -> Result<(), Obstacle> {
        let total = self.meter.bytes.get().saturating_add(size);
        self.limits().check(total, 0)
    }

    fn litter_in<'p>(&self, path: &'p str) -> Option<&'p str> {
        let packages = || kinds::package_folder(path).filter(|_| self.skips_packages);
        kinds::litter_in(path).or_else(packages)
    }

    fn path_of(&mut self, raw_name: &[u8]) -> Result<String, Obstacle> {
        let name = self.decoder.decode(raw_name);
        let path = names::storable(&names::relative(&name))?;
        if !self.limits().is_class && names::climbs(&name) {
            return Err(Obstacle::upload(format!(
                "the path of {path} leads out of the archive with \"..\"; pack it again from the folder that holds the files"
            )));
        }
        Ok(path)
    }

    /// Starts an entry. Its content goes to the result, which may have no use for it.
    pub fn open(&mut self, raw_name: &[u8], kind: Kind) -> Result<Output, Obstacle> {
        let path = self.path_of(raw_name)?;
        let mut output = Output {
            meter: Rc::clone(&self.meter),
            place: Destination::Nowhere,
        };
        if let Some(litter) = self.litter_in(&path) {
            // A student with nothing but litter must still have a folder in the class.
            self.make_folder(names::folder_of(litter))?;
            self.left_out.insert(litter.to_owned());
            return Ok(output);
        }
        if kind == Kind::Folder || path.is_empty() {
            self.make_folder(&path)?;
            return Ok(output);
        }
        self.count_entry()?;
        self.make_folder(names::folder_of(&path))?;
        match kind {
            Kind::File { executable } => output.place = self.create(path, executable)?,
            Kind::Link => {
                let target = Rc::default();
                output.place = Destination::Link(Rc::clone(&target));
                self.links.insert(path, target);
            }
            Kind::Folder | Kind::Special => drop(self.left_out.insert(path)),
        }
        Ok(output)
    }

    pub fn link(&mut self, raw_name: &[u8], mut target: &[u8]) -> Result<(), Obstacle> {
        self.open(raw_name, Kind::Link)?.fill(&mut target).map(drop)
    }

    /// A hard link, or what rar stores for a second copy of a file.
    pub fn copy_of(&mut self, raw_name: &[u8], raw_original: &[u8]) -> Result<(), Obstacle> {
        let original = self.path_of(raw_original)?;
        if self.path_of(raw_name)? == original {
            Ok(())
        } else if self.files.contains(&original) {
            self.copy(raw_name, &original)
        } else {
            self.link(raw_name, &[b"/", raw_original].concat())
        }
    }

    fn copy(&mut self, raw_name: &[u8], original: &str) -> Result<(), Obstacle> {
        let mut file = File::open(self.into.join(original)).map_err(obstacle::reading)?;
        let metadata = file.metadata().map_err(obstacle::reading)?;
        let kind = Kind::new(false, metadata.permissions().mode());
        self.open(raw_name, kind)?.fill(&mut file).map(drop)
    }

    fn count_entry(&mut self) -> Result<(), Obstacle> {
        self.entry_count += 1;
        self.limits().check(0, self.entry_count)
    }

    fn make_folder(&mut self, path: &str) -> Result<(), Obstacle> {
        for folder in names::prefixes(path) {
            if !folder.is_empty() && self.folders.insert(folder.to_owned()) {
                self.count_entry()?;
                let place = self.into.join(folder);
                fs::create_dir(&place).map_err(|e| obstacle::writing(folder, &place, e))?;
            }
        }
        Ok(())
    }

    fn create(&mut self, path: String, executable: bool) -> Result<Destination, Obstacle> {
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

    /// Ends the work, given how the decoder fared, and returns the notes.
    pub fn finish(mut self, decoded: Result<(), Obstacle>) -> Result<Vec<String>, Obstacle> {
        let done = decoded.and_then(|()| self.settle_links());
        self.meter.failure.take().map_or(done, Err)?;
        let repeated = "Packed more than once, and the last copy counts:";
        self.notes.extend(names::note(repeated, &self.repeated));
        self.notes.extend(names::note("Left out:", &self.left_out));
        Ok(self.notes)
    }

    /// Runs after the last entry, so that nothing is ever written through a link.
    fn settle_links(&mut self) -> Result<(), Obstacle> {
        let links: BTreeMap<String, String> = std::mem::take(&mut self.links)
            .into_iter()
            .map(|(link, target)| (link, self.decoder.decode(&target.borrow()).into_owned()))
            .filter(|(link, _)| !self.files.contains(link) && !self.folders.contains(link))
            .collect();
        for (link, target) in &links {
            if self.limits().is_class {
                let place = self.into.join(link);
                let target = if target.is_empty() { "/" } else { target };
                symlink(target.replace('\0', "_"), &place)
                    .map_err(|error| obstacle::writing(link, &place, error))?;
            } else if kinds::environment_part(link, |path| self.files.contains(path)).is_none() {
                match names::follow(link, &links) {
                    Some(file) if self.files.contains(&file) => {
                        self.copy(link.as_bytes(), &file)?
                    }
                    Some(_) if !is_code(link) => drop(self.left_out.insert(link.clone())),
                    _ => return Err(obstacle::stray_link(link)),
                }
            }
        }
        Ok(())
    }
}

enum Destination {
    File(File, PathBuf),
    Link(Rc<RefCell<Vec<u8>>>),
    Nowhere,
}

/// Takes one entry's content.
pub struct Output {
    meter: Rc<Meter>,
    place: Destination,
}

impl Output {
    pub fn is_wanted(&self) -> bool {
        !matches!(self.place, Destination::Nowhere)
    }

    /// Returns the number of bytes.
    pub fn fill(self, content: &mut dyn Read) -> Result<u64, Obstacle> {
        let mut output = BufWriter::with_capacity(WRITE_BYTES, self);
        let count = io::copy(content, &mut output);
        let written = count.and_then(|count| output.flush().map(|()| count));
        written.map_err(obstacle::reading)
    }

    fn store(&mut self, bytes: &[u8]) -> Result<(), Obstacle> {
        let total = self.meter.bytes.get() + bytes.len() as u64;
        self.meter.bytes.set(total);
        self.meter.limits.check(total, 0)?;
        match &mut self.place {
            Destination::File(file, place) => file
                .write_all(bytes)
                .map_err(|error| obstacle::writing("the archive", place, error)),
            Destination::Link(target) if target.borrow().len() + bytes.len() >= MOST_LINK_BYTES => {
                Err(obstacle::damaged("a link is too long"))
            }
            Destination::Link(target) => {
                target.borrow_mut().extend(bytes);
                Ok(())
            }
            Destination::Nowhere => Ok(()),
        }
    }
}

impl Write for Output {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.store(bytes).map(|()| bytes.len()).map_err(|failure| {
            self.meter.failure.set(Some(failure));
            io::ErrorKind::Other.into()
        })
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
