//! A file that is written in full before it takes its place.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::Path;

use tempfile::TempPath;

use super::manifest::{Digest, digest};
use crate::sandbox::exchange;

pub const STAGED_PREFIX: &str = "staged-";

/// Removed when dropped, unless it was moved.
pub struct Staged {
    pub path: TempPath,
    pub digest: Digest,
}

impl Staged {
    pub fn write(
        folder: &Path,
        content: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> io::Result<Self> {
        // Made here, as the library's own files are for their owner only.
        let (file, path) = tempfile::Builder::new()
            .prefix(STAGED_PREFIX)
            .make_in(folder, |path| File::create_new(path))?
            .into_parts();
        let hasher = blake3::Hasher::new();
        let mut out = BufWriter::with_capacity(64 << 10, Digesting { file, hasher });
        content(&mut out)?;
        out.flush()?;
        let digest = digest(&out.get_ref().hasher);
        Ok(Self { path, digest })
    }

    pub fn move_to(self, target: &Path) -> io::Result<()> {
        Ok(self.path.persist(target)?)
    }

    /// As atomic as [`Self::move_to`], and quicker: ext4 starts writing a file to disk when a
    /// rename replaces another, but not when the two are exchanged. The drop removes the old one.
    pub fn swap_with(self, target: &Path) -> io::Result<()> {
        // That fails where the target is new, or the file system cannot exchange.
        exchange(&self.path, target).or_else(|_| self.move_to(target))
    }
}

struct Digesting {
    file: File,
    hasher: blake3::Hasher,
}

impl Write for Digesting {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let count = self.file.write(bytes)?;
        self.hasher.update(&bytes[..count]);
        Ok(count)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
