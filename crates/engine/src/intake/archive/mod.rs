//! Unpacking one archive, whatever it is called.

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
use std::path::Path;

use flate2::read::GzDecoder;
use model::Obstacle;

pub use self::limits::UnpackLimits;
use self::sink::Sink;
use crate::intake::obstacle;

/// How much of a file [`Format::of`] needs. A compressed tar header fits in it.
pub(super) const HEAD_BYTES: u64 = 2048;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Format {
    Zip,
    Rar,
    SevenZip,
    Tar,
    TarGz,
}

impl Format {
    pub fn of(head: &[u8]) -> Option<Self> {
        let is_tar = |head: &[u8]| matches!(head.get(257..263), Some(b"ustar\0" | b"ustar "));
        match head {
            [b'P', b'K', 3, 4, ..] | [b'P', b'K', 5, 6, ..] | [b'P', b'K', 7, 8, ..] => {
                Some(Self::Zip)
            }
            _ if head.starts_with(b"Rar!\x1a\x07") => Some(Self::Rar),
            _ if head.starts_with(b"7z\xbc\xaf\x27\x1c") => Some(Self::SevenZip),
            [0x1f, 0x8b, ..] => {
                let mut start = [0; 263];
                GzDecoder::new(head).read_exact(&mut start).ok()?;
                is_tar(&start).then_some(Self::TarGz)
            }
            _ => is_tar(head).then_some(Self::Tar),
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

/// Unpacks one level of an archive into an empty folder, and returns notes.
///
/// It starts no thread, and only creates things below `into`. A reason for a review does not name
/// the archive, which only the caller knows.
pub fn extract(archive: File, into: &Path, limits: UnpackLimits) -> Result<Vec<String>, Obstacle> {
    let mut sink = Sink::new(into, limits);
    let decoded = match Format::of_file(&archive).map_err(obstacle::reading)? {
        Some(Format::Zip) => zip::unpack(archive, &mut sink),
        Some(Format::Rar) => rar::unpack(archive, &mut sink),
        Some(Format::SevenZip) => seven_zip::unpack(archive, &mut sink),
        Some(Format::Tar) => tar::unpack(io::BufReader::new(archive), &mut sink),
        Some(Format::TarGz) => tar::unpack(GzDecoder::new(archive), &mut sink),
        None => Err(Obstacle::upload(
            "it is not a zip, rar, 7z, tar or tar.gz archive, or its start is damaged; pack it again as a zip",
        )),
    };
    sink.finish(decoded)
}
