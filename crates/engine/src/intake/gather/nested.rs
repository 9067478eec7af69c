//! Archives in an upload, and archives in those.

use std::fs;
use std::path::Path;

use lms::Lms;
use model::{Bytes, Obstacle};

use super::copy;
use super::litter::without_litter;
use super::work::{Work, are_equal};
use crate::intake::archive::{Format, HEAD_BYTES};
use crate::intake::item::{Content, Data, Item};
use crate::intake::{Unpack, UnpackLimits, kinds, names, obstacle};
use crate::languages::is_code;

const MOST_LEVELS: usize = 4;
const MOST_ARCHIVES: usize = 32;

pub struct Opener<'a> {
    pub opened_names: Vec<String>,
    unpack: &'a Unpack<'a>,
    staging: &'a Path,
    lms: &'static Lms,
    /// All archives of an upload share one set of limits.
    remaining: UnpackLimits,
    level: usize,
}

/// An archive's content, without its wrapper folders.
struct Opened {
    name: String,
    wrapper: String,
    work: Work,
}

impl<'a> Opener<'a> {
    pub fn new(unpack: &'a Unpack<'a>, staging: &'a Path, lms: &'static Lms) -> Self {
        Self {
            opened_names: Vec::new(),
            unpack,
            staging,
            lms,
            remaining: UnpackLimits::SUBMISSION,
            level: 0,
        }
    }

    /// Puts each archive's content in its place. Returns whether one at the top held the work.
    pub fn open_archives(&mut self, work: &mut Work) -> Result<bool, Obstacle> {
        let mut opened: Vec<Opened> = Vec::new();
        for (name, data) in take_archives(work)? {
            let archive = self.open(&name, &data).map_err(|e| e.about(&name))?;
            match find_twin(&archive, &opened)? {
                Some(twin) => work.notes.push(format!("{name} holds the same as {twin}")),
                None => opened.push(archive),
            }
        }
        let is_alone = work.files.is_empty() && opened.len() == 1;
        let has_loose_sources = work.has_sources();
        let program_count = opened.iter().filter(|a| a.work.has_sources()).count();
        let overlaps: Vec<_> = opened.iter().map(|a| overlap(a, work)).collect();
        let mut from_archive = false;
        for (mut archive, overlap) in opened.into_iter().zip(overlaps) {
            let folder = names::folder_of(&archive.name).to_owned();
            // Where the loose files are all that was uploaded, the archive is a copy of them.
            let is_copy = overlap.is_some() && self.lms.is_plain_folder();
            let holds_work = archive.work.has_sources() || !has_loose_sources;
            from_archive |= folder.is_empty() && holds_work && !is_copy;
            let base = if let Some(base) = overlap {
                self.settle_overlap(&mut archive, &base, work)?;
                base
            } else if program_count > 1 && archive.work.has_sources() {
                own_folder(&archive.name, work)
            } else if is_alone || has_loose_sources {
                // Loose sources may refer to the archive's folders.
                names::join(&folder, &archive.wrapper)
            } else {
                folder
            };
            merge(archive, &base, work)?;
        }
        Ok(from_archive)
    }

    fn open(&mut self, name: &str, data: &Data) -> Result<Opened, Obstacle> {
        if self.level == MOST_LEVELS || self.opened_names.len() == MOST_ARCHIVES {
            return Err(Obstacle::upload(format!(
                "an upload may hold {MOST_ARCHIVES} archives, {MOST_LEVELS} levels deep; pack the files in one"
            )));
        }
        self.opened_names.push(name.to_owned());
        let folder = self.staging.join(self.opened_names.len().to_string());
        fs::create_dir_all(&folder).map_err(|e| obstacle::writing(name, &folder, e))?;
        let spooled = folder.with_extension("archive");
        let archive = match data.disk_path() {
            Some(path) => path,
            None => {
                self.spend(data.size, 0)?;
                data.read(|content| copy::to_file(content, name, &spooled, false))?;
                &spooled
            }
        };
        let notes = (self.unpack)(archive, &folder, self.remaining)?;
        let unpacked = Item {
            name: String::new(),
            content: Content::Folder(folder),
        };
        let mut work = without_litter(Work::list(&[unpacked], &|_| false)?);
        self.spend(work.listed.0, work.files.len())?;
        work.notes.splice(0..0, notes);
        self.level += 1;
        let opened = self.open_archives(&mut work);
        self.level -= 1;
        opened?;
        Ok(Opened {
            name: name.to_owned(),
            wrapper: work.strip_wrapper(),
            work,
        })
    }

    fn spend(&mut self, bytes: u64, entries: usize) -> Result<(), Obstacle> {
        self.remaining.check(bytes, entries)?;
        self.remaining.bytes = self.remaining.bytes - Bytes(bytes);
        self.remaining.entries -= entries;
        Ok(())
    }

    /// An archive among the sources is a backup, unless both were uploaded side by side.
    fn settle_overlap(
        &self,
        archive: &mut Opened,
        base: &str,
        work: &mut Work,
    ) -> Result<(), Obstacle> {
        let mut differing = None;
        for (name, packed) in archive.work.sources() {
            let name = names::join(base, name);
            if work.clashes_with(&name, packed)? {
                differing = Some(name);
                break;
            }
        }
        let Some(name) = differing else {
            return Ok(());
        };
        let packed = &archive.name;
        if self.level == 0 && !self.lms.is_plain_folder() {
            return Err(Obstacle::upload(format!(
                "{name} was handed in both by itself and in {packed}, and the two differ; keep the one that counts"
            )));
        }
        work.notes.push(format!(
            "{packed} holds another version of {name}; the sources outside it count"
        ));
        let is_program = |name: &str| is_code(name) || kinds::is_makefile(name);
        archive.work.files.retain(|name, _| !is_program(name));
        Ok(())
    }
}

fn take_archives(work: &mut Work) -> Result<Vec<(String, Data)>, Obstacle> {
    let mut found = Vec::new();
    for (name, data) in &work.files {
        if is_archive(name, data).map_err(|error| error.about(name))? {
            found.push(name.clone());
        }
    }
    let taken = found.iter().map(|name| work.files.remove_entry(name));
    Ok(taken.flatten().collect())
}

fn is_archive(name: &str, data: &Data) -> Result<bool, Obstacle> {
    /// Office, OpenDocument and Java files start with one of these, whatever they are called.
    const DOCUMENT_ENTRIES: [&[u8]; 3] = [b"[Content_Types].xml", b"mimetype", b"META-INF/"];
    /// Where a zip has the name of its first entry.
    const FIRST_NAME_OFFSET: usize = 30;
    if kinds::package_folder(name).is_some() || kinds::is_zipped_document(name) {
        return Ok(false);
    }
    if kinds::is_named_like_archive(name) {
        return Ok(true);
    }
    let head = data.head(HEAD_BYTES)?;
    let first_name = head.get(FIRST_NAME_OFFSET..).unwrap_or_default();
    Ok(Format::of(&head).is_some() && !DOCUMENT_ENTRIES.iter().any(|e| first_name.starts_with(e)))
}

/// An earlier archive with the same files, as when a student hands in both a zip and a rar.
fn find_twin<'a>(archive: &Opened, earlier: &'a [Opened]) -> Result<Option<&'a str>, Obstacle> {
    let files = &archive.work.files;
    'earlier: for other in earlier {
        // `ex1.zip` and `ex2.zip` answer two exercises, even if they are alike.
        let same_title = names::stem(&other.name) == names::stem(&archive.name);
        if !same_title || !files.keys().eq(other.work.files.keys()) {
            continue;
        }
        for (left, right) in files.values().zip(other.work.files.values()) {
            if !are_equal(left, right)? {
                continue 'earlier;
            }
        }
        return Ok(Some(&other.name));
    }
    Ok(None)
}

/// The folder where some of the archive's sources already lie unpacked.
fn overlap(archive: &Opened, work: &Work) -> Option<String> {
    let folder = names::folder_of(&archive.name);
    let wrapper = archive.wrapper.as_str();
    let wrapper_ends = names::prefixes(wrapper).filter_map(|start| names::below(start, wrapper));
    [wrapper, names::stem(&archive.name), ""]
        .into_iter()
        .chain(wrapper_ends)
        .map(|below| names::join(folder, below))
        .chain([String::new()])
        .find(|base| {
            let mut sources = archive.work.sources();
            sources.any(|(name, _)| work.files.contains_key(&names::join(base, name)))
        })
}

/// `ex1` for `ex1.zip`, or the archive's whole name where that is taken.
fn own_folder(archive: &str, work: &Work) -> String {
    let folder = names::join(names::folder_of(archive), names::stem(archive));
    let is_taken = |name: &String| *name == folder || names::below(&folder, name).is_some();
    if work.files.keys().any(is_taken) {
        archive.to_owned()
    } else {
        folder
    }
}

fn merge(archive: Opened, base: &str, work: &mut Work) -> Result<(), Obstacle> {
    let packed = archive.name;
    let notes = archive.work.all_notes();
    work.notes
        .extend(notes.iter().map(|note| format!("{packed}: {note}")));
    for (name, data) in archive.work.files {
        let name = names::storable(&names::join(base, &name))?;
        if work.clashes_with(&name, &data)? {
            work.left_out.insert(format!("a second {name} in {packed}"));
        }
        work.files.entry(name).or_insert(data);
    }
    let folders = archive.work.folders.iter();
    work.folders
        .extend(folders.map(|folder| names::join(base, folder)));
    Ok(())
}
