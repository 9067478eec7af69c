//! A file that is written in full before it takes its place.

use std::fs::{self, File};
use std::io::{self, BufWriter, Read, Seek, Write};
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use rustix::fs::{Mode, OFlags};
use sandbox::exchange;
use tempfile::{Builder, NamedTempFile, TempPath};

use super::manifest::{Digest, digest};

pub const STAGED_PREFIX: &str = "staged-";

/// Removed when dropped, unless it was moved.
pub struct Staged {
    pub path: TempPath,
    pub digest: Digest,
}

impl Staged {
    /// A regrade changes few files. Where `target` has this very content, it is linked and not
    /// written again.
    pub fn write(
        folder: &Path,
        target: &Path,
        content: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> io::Result<Self> {
        let flags = OFlags::RDONLY | OFlags::NOFOLLOW | OFlags::NONBLOCK | OFlags::CLOEXEC;
        let old = rustix::fs::open(target, flags, Mode::empty()).map(File::from);
        let draft = Draft {
            folder,
            old: old
                .ok()
                .filter(|file| file.metadata().is_ok_and(|status| status.is_file())),
            new: None,
            hasher: blake3::Hasher::new(),
        };
        let mut out = BufWriter::with_capacity(64 << 10, draft);
        content(&mut out)?;
        let mut draft = out.into_inner()?;
        let path = match draft.link_to(target) {
            Some(link) => link,
            None => draft.take_file()?.into_temp_path(),
        };
        let digest = digest(&draft.hasher);
        Ok(Self { path, digest })
    }

    /// As atomic as a rename, and quicker: ext4 starts writing a file to disk when a
    /// rename replaces another, but not when the two are exchanged. The drop removes the old one.
    pub fn swap_with(self, target: &Path) -> io::Result<()> {
        // That fails where the target is new, or the file system cannot exchange. A rename onto a
        // link to the same file leaves both names, so the drop is needed there too.
        exchange(&self.path, target).or_else(|_| fs::rename(&self.path, target))
    }
}

struct Draft<'a> {
    folder: &'a Path,
    old: Option<File>,
    /// Made at the first bytes that `old` does not have.
    new: Option<NamedTempFile>,
    hasher: blake3::Hasher,
}

impl Draft<'_> {
    fn make<T>(&self, make: impl FnMut(&Path) -> io::Result<T>) -> io::Result<NamedTempFile<T>> {
        Builder::new()
            .prefix(STAGED_PREFIX)
            .make_in(self.folder, make)
    }

    /// The file with all that has been written.
    fn take_file(&mut self) -> io::Result<NamedTempFile> {
        if let Some(new) = self.new.take() {
            return Ok(new);
        }
        // Made here, as the library's own files are for their owner only.
        let mut new = self.make(|path| File::create_new(path))?;
        if let Some(mut old) = self.old.take() {
            old.rewind()?;
            io::copy(&mut old.take(self.hasher.count()), new.as_file_mut())?;
        }
        Ok(new)
    }

    fn link_to(&self, target: &Path) -> Option<TempPath> {
        let old = self.old.as_ref()?.metadata().ok();
        let old = old.filter(|status| status.len() == self.hasher.count())?;
        let link = self.make(|path| fs::hard_link(target, path)).ok()?;
        // Another grader may have put its own file there meanwhile.
        (link.path().symlink_metadata().ok()?.ino() == old.ino()).then(|| link.into_temp_path())
    }
}

impl Write for Draft<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let goes_on_so = |old: &mut File| {
            let mut next = vec![0; bytes.len()];
            old.read_exact(&mut next).is_ok() && next == bytes
        };
        if !self.old.as_mut().is_some_and(goes_on_so) {
            let new = self.take_file()?;
            self.new.insert(new).as_file().write_all(bytes)?;
        }
        self.hasher.update(bytes);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
