//! Unpacking one archive, whatever it is called.

mod entry_writer;
mod limits;
mod rar;
mod seven_zip;
mod sink;
mod tar;
#[cfg(test)]
mod tests;
pub(super) mod zip;

use std::fs::File;
use std::io::{self, Read, Seek};
use std::ops::Range;
use std::path::Path;

use flate2::read::GzDecoder;
use model::Obstacle;

pub use self::limits::UnpackLimits;
pub(super) use self::sink::EntryKind;
use self::sink::Sink;
use crate::intake::obstacle;

/// How much of a file [`ArchiveFormat::of`] needs. A compressed tar header fits in it.
pub(super) const HEAD_BYTES: u64 = 2048;

/// The start of a usual zip, an empty one, and one that was meant to be split.
const ZIP_MAGICS: [&[u8]; 3] = [b"PK\x03\x04", b"PK\x05\x06", b"PK\x07\x08"];
const GZIP_MAGIC: &[u8] = b"\x1f\x8b";
const TAR_MAGIC_SPAN: Range<usize> = 257..263;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum ArchiveFormat {
    Zip,
    Rar,
    SevenZip,
    Tar,
    TarGz,
}

impl ArchiveFormat {
    /// Goes by the first bytes, as an archive's name may have any ending.
    pub fn of(head: &[u8]) -> Option<Self> {
        if ZIP_MAGICS.iter().any(|magic| head.starts_with(magic)) {
            Some(Self::Zip)
        } else if head.starts_with(b"Rar!\x1a\x07") {
            Some(Self::Rar)
        } else if head.starts_with(b"7z\xbc\xaf\x27\x1c") {
            Some(Self::SevenZip)
        } else if head.starts_with(GZIP_MAGIC) {
            let mut unpacked = [0; TAR_MAGIC_SPAN.end];
            GzDecoder::new(head).read_exact(&mut unpacked).ok()?;
            is_tar(&unpacked).then_some(Self::TarGz)
        } else {
            is_tar(head).then_some(Self::Tar)
        }
    }

    /// Leaves the file at its start.
    pub fn of_file(mut file: &File) -> io::Result<Option<Self>> {
        let mut head = Vec::new();
        file.rewind()?;
        file.take(HEAD_BYTES).read_to_end(&mut head)?;
        file.rewind()?;
        Ok(Self::of(&head))
    }
}

fn is_tar(head: &[u8]) -> bool {
    matches!(head.get(TAR_MAGIC_SPAN), Some(b"ustar\0" | b"ustar "))
}

/// Unpacks one level of an archive into an empty folder, and returns notes.
///
/// It starts no thread, and only creates things below `into`. A reason for a review does not name
/// the archive, which only the caller knows.
pub fn extract(archive: File, into: &Path, limits: UnpackLimits) -> Result<Vec<String>, Obstacle> {
    let mut sink = Sink::new(into, limits);
    let decoded = match ArchiveFormat::of_file(&archive).map_err(obstacle::reading)? {
        Some(ArchiveFormat::Zip) => zip::unpack(archive, &mut sink),
        Some(ArchiveFormat::Rar) => rar::unpack(archive, &mut sink),
        Some(ArchiveFormat::SevenZip) => seven_zip::unpack(archive, &mut sink),
        Some(ArchiveFormat::Tar) => tar::unpack(io::BufReader::new(archive), &mut sink),
        Some(ArchiveFormat::TarGz) => tar::unpack(GzDecoder::new(archive), &mut sink),
        None => Err(Obstacle::upload(
            "it is not a zip, rar, 7z, tar or tar.gz archive, or its start is damaged; pack it again as a zip",
        )),
    };
    sink.finish(decoded)
}
