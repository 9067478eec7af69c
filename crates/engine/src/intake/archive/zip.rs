//! Zip archives.

use std::fs::File;
use std::io::{BufReader, Read, Seek};

use model::Obstacle;
use zip::ZipArchive;
use zip::read::{ArchiveOffset, Config, ZipFileEntry};
use zip::result::ZipError;

use super::sink::{EntryKind, Sink};
use crate::intake::obstacle;

pub const REPEATED_NAMES: &str = "Some files were packed more than once, and the last copy counts";

pub fn open<R: Read + Seek>(reader: R) -> Result<ZipArchive<R>, Obstacle> {
    // If it may search for the start, the library mistakes a zip inside a truncated one for the whole.
    let config = Config {
        archive_offset: ArchiveOffset::Known(0),
    };
    ZipArchive::with_config(config, reader).map_err(to_obstacle)
}

pub fn kind_of(entry: &ZipFileEntry) -> EntryKind {
    // The library looks at the last byte, which may be half of a Big5 or Shift-JIS character.
    let is_folder = entry.is_dir() && entry.size() == 0;
    EntryKind::new(is_folder, entry.unix_mode().unwrap_or(0))
}

pub fn to_obstacle(error: ZipError) -> Obstacle {
    match error {
        ZipError::Io(error) => obstacle::reading(error),
        ZipError::UnsupportedArchive(ZipError::PASSWORD_REQUIRED) => obstacle::encrypted(),
        ZipError::UnsupportedArchive(_) | ZipError::CompressionMethodNotSupported(_) => {
            obstacle::unsupported(error)
        }
        error => obstacle::damaged(error),
    }
}

pub(super) fn unpack(file: File, sink: &mut Sink) -> Result<(), Obstacle> {
    let mut archive = open(BufReader::with_capacity(64 << 10, file))?;
    let directory = archive.metadata();
    let entries: Vec<_> = (0..directory.len())
        .map(|index| directory.entry(index).map_err(to_obstacle))
        .collect::<Result<_, _>>()?;
    if entries.iter().any(ZipFileEntry::encrypted) {
        return Err(obstacle::encrypted());
    }
    let listing: Vec<_> = entries
        .iter()
        .map(|entry| (entry.name_raw(), entry.size()))
        .collect();
    sink.check_listing(&listing)?;
    if archive.has_duplicate_names() {
        sink.notes.push(REPEATED_NAMES.into());
    }
    for (index, entry) in entries.iter().enumerate() {
        let writer = sink.open(entry.name_raw(), kind_of(entry))?;
        if writer.is_wanted() {
            writer.fill(&mut archive.by_index(index).map_err(to_obstacle)?)?;
        }
    }
    Ok(())
}
