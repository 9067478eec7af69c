//! Tar archives, plain or already decompressed.

use std::io::{self, Read};

use model::{Bytes, Obstacle};
use tar::{Archive, EntryType};

use super::limits::UnpackLimits;
use super::sink::{EntryKind, Sink};
use crate::intake::obstacle;

/// Room for an entry's header, extended header and padding.
const OVERHEAD_BYTES_PER_ENTRY: u64 = 2048;

pub fn unpack(stream: impl Read, sink: &mut Sink) -> Result<(), Obstacle> {
    // Headers reach no file, so the sink cannot count them.
    let UnpackLimits { bytes, entries, .. } = sink.limits();
    let overhead = (entries as u64 + 8).saturating_mul(OVERHEAD_BYTES_PER_ENTRY);
    let mut stream = stream.take(bytes.0.saturating_add(overhead));
    let unpacked = unpack_entries(&mut stream, sink).and_then(|()| read_end(&mut stream));
    if stream.limit() == 0 {
        return Err(obstacle::too_large(bytes));
    }
    unpacked
}

fn unpack_entries(stream: impl Read, sink: &mut Sink) -> Result<(), Obstacle> {
    let mut archive = Archive::new(stream);
    for entry in archive.entries().map_err(obstacle::reading)? {
        let mut entry = entry.map_err(obstacle::reading)?;
        let name = entry.path_bytes().into_owned();
        let target = entry.link_name_bytes().unwrap_or_default().into_owned();
        let size = entry.size();
        sink.check_next_size(Bytes(size))?;
        match entry.header().entry_type() {
            EntryType::Regular | EntryType::Continuous | EntryType::GNUSparse => {
                let permissions = entry.header().mode().unwrap_or(0) & 0o777;
                let kind = EntryKind::new(name.ends_with(b"/"), permissions);
                if sink.open(&name, kind)?.fill(&mut entry)? != size {
                    return Err(obstacle::damaged("a file ends early"));
                }
            }
            EntryType::Directory => sink.add_empty(&name, EntryKind::Folder)?,
            EntryType::Symlink => sink.add_symlink(&name, &target)?,
            EntryType::Link => sink.add_hard_link(&name, &target)?,
            EntryType::XGlobalHeader => {}
            _ => sink.add_empty(&name, EntryKind::Special)?,
        }
    }
    Ok(())
}

/// A tar ends with two blocks of zeros, of which the library reads one and demands none. Gzip's
/// checksum comes after them.
fn read_end(mut stream: impl Read) -> Result<(), Obstacle> {
    match io::copy(&mut stream, &mut io::sink()).map_err(obstacle::reading)? {
        0 => Err(obstacle::damaged("its end is missing")),
        _ => Ok(()),
    }
}
