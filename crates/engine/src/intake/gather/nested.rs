//! Archives in an upload, and archives in those.

use std::fs;
use std::path::{Path, PathBuf};

use lms::Lms;
use model::{Bytes, Obstacle};

use super::file_set::FileSet;
use super::litter::without_litter;
use super::{copy, listing};
use crate::intake::archive::{ArchiveFormat, HEAD_BYTES};
use crate::intake::item::{Content, FileData, Item};
use crate::intake::{Unpack, UnpackLimits, kinds, names, obstacle};
use crate::languages::is_code;

const MAX_LEVELS: usize = 4;
const MAX_ARCHIVES: usize = 32;

pub(super) struct ArchiveOpener<'a> {
    pub opened_names: Vec<String>,
    unpack: &'a Unpack<'a>,
    staging: &'a Path,
    /// In an LMS, the student has uploaded each file at the top on purpose. In a plain folder, an
    /// archive may just be lying around.
    is_from_lms: bool,
    /// All archives of an upload share one set of limits.
    remaining: UnpackLimits,
    /// How many archives lie around the files that are being looked at.
    depth: usize,
}

struct OpenArchive {
    name: String,
    /// The folders that were stripped from the front of every name in it.
    wrapper: String,
    content: FileSet,
}

impl<'a> ArchiveOpener<'a> {
    pub fn new(unpack: &'a Unpack<'a>, staging: &'a Path, lms: &Lms) -> Self {
        Self {
            opened_names: Vec::new(),
            unpack,
            staging,
            is_from_lms: !lms.is_plain_folder(),
            remaining: UnpackLimits::SUBMISSION,
            depth: 0,
        }
    }

    /// Replaces each archive with its content. Returns whether one at the top held the work.
    pub fn open_archives(&mut self, work: &mut FileSet) -> Result<bool, Obstacle> {
        let archives = self.open_distinct(work)?;
        let is_alone = work.files.is_empty() && archives.len() == 1;
        let has_loose_sources = work.has_sources();
        let with_sources = archives
            .iter()
            .filter(|archive| archive.content.has_sources());
        let has_several_programs = with_sources.count() > 1;
        // Found before any merging, so that only the loose files count.
        let overlaps: Vec<_> = archives
            .iter()
            .map(|archive| find_overlap(archive, work))
            .collect();

        let mut from_archive = false;
        for (mut archive, overlap) in archives.into_iter().zip(overlaps) {
            let folder = names::parent(&archive.name).to_owned();
            let has_sources = archive.content.has_sources();
            // A program does not look for the archive that it came in.
            if overlap.is_none() && (has_loose_sources || !has_sources) {
                work.removed.insert(archive.name.clone());
            }
            let is_backup = overlap.is_some() && !self.is_from_lms;
            from_archive |= folder.is_empty() && (has_sources || !has_loose_sources) && !is_backup;
            let destination = if let Some(overlap) = overlap {
                self.resolve_overlap(&mut archive, &overlap, work)?;
                overlap
            } else if has_several_programs && has_sources {
                own_folder(&archive.name, work)
            } else if is_alone || has_loose_sources {
                // Loose sources may refer to the archive's folders.
                names::join(&folder, &archive.wrapper)
            } else {
                folder
            };
            merge(archive, &destination, work)?;
        }
        Ok(from_archive)
    }

    /// Takes the archives out of `work` and opens them. Of two that hold the same, it keeps one.
    fn open_distinct(&mut self, work: &mut FileSet) -> Result<Vec<OpenArchive>, Obstacle> {
        let mut opened = Vec::new();
        for (name, data) in take_archives(work)? {
            let archive = self
                .open(&name, &data)
                .map_err(|error| error.about(&name))?;
            match find_duplicate(&archive, &opened)? {
                Some(first) => work.notes.push(format!("{name} holds the same as {first}")),
                None => opened.push(archive),
            }
        }
        Ok(opened)
    }

    fn open(&mut self, name: &str, data: &FileData) -> Result<OpenArchive, Obstacle> {
        if self.depth == MAX_LEVELS || self.opened_names.len() == MAX_ARCHIVES {
            return Err(Obstacle::upload(format!(
                "an upload may hold {MAX_ARCHIVES} archives, {MAX_LEVELS} levels deep; pack the files in one"
            )));
        }
        self.opened_names.push(name.to_owned());
        let folder = self.staging.join(self.opened_names.len().to_string());
        fs::create_dir_all(&folder).map_err(|error| obstacle::writing(name, &folder, error))?;
        let archive = self.put_on_disk(name, data, folder.with_extension("archive"))?;
        let notes = (self.unpack)(&archive, &folder, self.remaining)?;

        let unpacked = Item {
            name: String::new(),
            content: Content::Folder(folder),
        };
        let listed = listing::list(&[unpacked], &|_| false)?;
        // Litter has taken room on the disk too.
        let unpacked_size = listed.total_size();
        let mut content = without_litter(listed);
        self.remaining.spend(unpacked_size, content.files.len())?;
        content.notes.splice(0..0, notes);

        self.depth += 1;
        let inner = self.open_archives(&mut content);
        self.depth -= 1;
        inner?;
        Ok(OpenArchive {
            name: name.to_owned(),
            wrapper: content.strip_wrapper(),
            content,
        })
    }

    /// The archive's path. One that lies in the class's zip is first copied to `copy`.
    fn put_on_disk(
        &mut self,
        name: &str,
        data: &FileData,
        copy: PathBuf,
    ) -> Result<PathBuf, Obstacle> {
        if let Some(path) = data.disk_path() {
            return Ok(path.to_owned());
        }
        self.remaining.spend(Bytes(data.size), 0)?;
        data.read(|content| copy::to_file(content, name, &copy, false))?;
        Ok(copy)
    }

    /// An archive among its own sources is a backup, unless both were uploaded side by side.
    fn resolve_overlap(
        &self,
        archive: &mut OpenArchive,
        folder: &str,
        work: &mut FileSet,
    ) -> Result<(), Obstacle> {
        let Some(source) = first_differing_source(archive, folder, work)? else {
            return Ok(());
        };
        let archive_name = &archive.name;
        if self.depth == 0 && self.is_from_lms {
            return Err(Obstacle::upload(format!(
                "{source} was handed in both by itself and in {archive_name}, and the two differ; keep the one that counts"
            )));
        }
        work.notes.push(format!(
            "{archive_name} holds another version of {source}; the sources outside it count"
        ));
        let files = &mut archive.content.files;
        files.retain(|name, _| !is_code(name) && !kinds::is_makefile(name));
        Ok(())
    }
}

fn take_archives(work: &mut FileSet) -> Result<Vec<(String, FileData)>, Obstacle> {
    let mut archives = Vec::new();
    for (name, data) in &work.files {
        if is_archive(name, data).map_err(|error| error.about(name))? {
            archives.push((name.clone(), data.clone()));
        }
    }
    for (name, _) in &archives {
        work.files.remove(name);
    }
    Ok(archives)
}

fn is_archive(name: &str, data: &FileData) -> Result<bool, Obstacle> {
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
    let is_document = DOCUMENT_ENTRIES
        .iter()
        .any(|entry| first_name.starts_with(entry));
    Ok(ArchiveFormat::of(&head).is_some() && !is_document)
}

/// An earlier archive with the same files, as when a student hands in both a zip and a rar.
fn find_duplicate<'a>(
    archive: &OpenArchive,
    earlier: &'a [OpenArchive],
) -> Result<Option<&'a str>, Obstacle> {
    for other in earlier {
        // `ex1.zip` and `ex2.zip` answer two exercises, even if they are alike.
        if names::without_ending(&other.name) == names::without_ending(&archive.name)
            && have_same_files(&archive.content, &other.content)?
        {
            return Ok(Some(&other.name));
        }
    }
    Ok(None)
}

fn have_same_files(left: &FileSet, right: &FileSet) -> Result<bool, Obstacle> {
    if !left.names().eq(right.names()) {
        return Ok(false);
    }
    for (left, right) in left.files.values().zip(right.files.values()) {
        if !left.has_same_content(right)? {
            return Ok(false);
        }
    }
    Ok(true)
}

/// The folder where some of the archive's sources already lie unpacked.
fn find_overlap(archive: &OpenArchive, work: &FileSet) -> Option<String> {
    let wrapper = archive.wrapper.as_str();
    // Unpacking may have kept the wrapper, named a folder after the archive, or done neither. Or
    // it may have kept only the inner part of the wrapper.
    let mut beside_archive = vec![wrapper, names::without_ending(&archive.name), ""];
    beside_archive
        .extend(names::prefixes(wrapper).filter_map(|outer| names::below(outer, wrapper)));
    let has_a_source = |folder: &String| {
        let mut sources = archive.content.sources();
        sources.any(|(name, _)| work.has(&names::join(folder, name)))
    };
    let top = String::new();
    beside_archive
        .into_iter()
        .map(|folder| names::join(names::parent(&archive.name), folder))
        .chain([top])
        .find(has_a_source)
}

/// The path of a source in `folder` that the archive has too, with other content.
fn first_differing_source(
    archive: &OpenArchive,
    folder: &str,
    work: &FileSet,
) -> Result<Option<String>, Obstacle> {
    for (name, data) in archive.content.sources() {
        let path = names::join(folder, name);
        if work.clashes_with(&path, data)? {
            return Ok(Some(path));
        }
    }
    Ok(None)
}

/// `ex1` for `ex1.zip`, or the archive's whole name if that is taken.
fn own_folder(archive: &str, work: &FileSet) -> String {
    let folder = names::join(names::parent(archive), names::without_ending(archive));
    let is_in_the_way = |name: &str| name == folder || names::below(&folder, name).is_some();
    if work.names().any(is_in_the_way) {
        archive.to_owned()
    } else {
        folder
    }
}

/// Adds the archive's content below `folder`. A file that is there already stays.
fn merge(archive: OpenArchive, folder: &str, work: &mut FileSet) -> Result<(), Obstacle> {
    for note in archive.content.all_notes() {
        work.notes.push(format!("{}: {note}", archive.name));
    }
    for (name, data) in archive.content.files {
        let path = names::storable(&names::join(folder, &name))?;
        if work.clashes_with(&path, &data)? {
            let described = format!("a second {path} in {}", archive.name);
            work.left_out.insert(described);
        }
        work.files.entry(path).or_insert(data);
    }
    for name in &archive.content.removed {
        work.removed.insert(names::join(folder, name));
    }
    for name in &archive.content.folders {
        work.folders.insert(names::join(folder, name));
    }
    Ok(())
}
