//! 7z archives.

use std::fs::File;
use std::io::BufReader;

use model::Obstacle;
use sevenz_rust2::{ArchiveEntry, ArchiveReader, EntryDecision, Error, Password};

use super::limits::DECODER_MEMORY;
use super::sink::{EntryKind, Sink};
use crate::intake::obstacle;

pub fn unpack(file: File, sink: &mut Sink) -> Result<(), Obstacle> {
    let memory_kib = DECODER_MEMORY.whole_kib() as usize;
    let mut reader =
        ArchiveReader::new_with_memory_limit(BufReader::new(file), Password::empty(), memory_kib)
            .map_err(to_obstacle)?;
    reader.set_thread_count(1);
    let archive = reader.archive();
    if (0..archive.files.len()).any(|index| archive.is_file_encrypted(index)) {
        return Err(obstacle::encrypted());
    }
    let listing: Vec<_> = archive
        .files
        .iter()
        .map(|file| (file.name.as_bytes(), file.size))
        .collect();
    sink.check_listing(&listing)?;
    // The callback cannot return our kind of error, so it is kept here.
    let mut outcome = Ok(0);
    let decoded = reader.for_each_entries_with_decision(|entry, content| {
        outcome = sink
            .open(entry.name.as_bytes(), kind_of(entry))
            .and_then(|writer| writer.fill(content));
        Ok(match outcome {
            Ok(_) => EntryDecision::Continue,
            Err(_) => EntryDecision::Stop,
        })
    });
    outcome.and(decoded.map_err(to_obstacle))
}

fn kind_of(entry: &ArchiveEntry) -> EntryKind {
    /// Says that the upper half of the attributes is a Unix mode.
    const UNIX_EXTENSION: u32 = 0x8000;
    let attributes = entry.windows_attributes;
    let mode = if attributes & UNIX_EXTENSION != 0 {
        attributes >> 16
    } else {
        0
    };
    EntryKind::new(entry.is_directory, mode)
}

fn to_obstacle(error: Error) -> Obstacle {
    match error {
        Error::Io(error, _) => obstacle::reading(error),
        Error::PasswordRequired => obstacle::encrypted(),
        Error::UnsupportedCompressionMethod(name) if name.starts_with("AES") => {
            obstacle::encrypted()
        }
        Error::UnsupportedCompressionMethod(name) => obstacle::unsupported(name),
        Error::MaxMemLimited { .. } => {
            obstacle::unsupported(format!("it needs over {DECODER_MEMORY} of memory"))
        }
        Error::Other(cause) => obstacle::damaged(cause),
        error => obstacle::damaged(error),
    }
}
