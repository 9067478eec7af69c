//! A file that is written in full before it takes its place.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use super::manifest::{Digest, digest};
use crate::sandbox::exchange;

/// Removed when dropped, unless it was moved.
pub struct Staged {
    pub path: PathBuf,
    pub digest: Digest,
    moved: bool,
}

impl Staged {
    pub fn write(
        path: PathBuf,
        content: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> io::Result<Self> {
        let digesting = Digesting {
            file: File::create_new(&path)?,
            hasher: blake3::Hasher::new(),
        };
        let mut staged = Self {
            path,
            digest: Digest::new(),
            moved: false,
        };
        let mut out = BufWriter::with_capacity(64 << 10, digesting);
        content(&mut out)?;
        out.flush()?;
        staged.digest = digest(&out.get_ref().hasher);
        Ok(staged)
    }

    pub fn move_to(mut self, target: &Path) -> io::Result<()> {
        fs::rename(&self.path, target)?;
        self.moved = true;
        Ok(())
    }

    /// As atomic as [`Self::move_to`], and quicker: ext4 starts writing a file to disk when a
    /// rename replaces another, but not when the two are exchanged. The drop removes the old one.
    pub fn swap_with(self, target: &Path) -> io::Result<()> {
        // That fails where the target is new, or the file system cannot exchange.
        exchange(&self.path, target).or_else(|_| self.move_to(target))
    }
}

impl Drop for Staged {
    fn drop(&mut self) {
        if !self.moved {
            let _ = fs::remove_file(&self.path);
        }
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
