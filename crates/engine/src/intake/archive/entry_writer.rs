//! Writes the content of one entry, and counts its bytes against the limit.
//!
//! The rar library takes ownership of each writer, so a writer cannot borrow from the sink. It
//! shares the counter and a link's target through `Rc`.

use std::cell::{Cell, RefCell};
use std::fs::File;
use std::io::{self, BufWriter, Read, Write};
use std::path::PathBuf;
use std::rc::Rc;

use model::{Bytes, Obstacle};

use super::UnpackLimits;
use crate::intake::obstacle;

const MAX_LINK_BYTES: usize = 4096;
/// A file system takes much longer over many small writes.
const BUFFER_BYTES: usize = 256 << 10;

pub(super) type LinkTarget = Rc<RefCell<Vec<u8>>>;

/// Counts for all entries of one archive.
pub(super) struct ByteCounter {
    pub limits: UnpackLimits,
    written: Cell<u64>,
    /// Why a write failed. A decoder would report that as damage to the archive.
    failure: Cell<Option<Obstacle>>,
}

impl ByteCounter {
    pub fn new(limits: UnpackLimits) -> Self {
        Self {
            limits,
            written: Cell::new(0),
            failure: Cell::new(None),
        }
    }

    pub fn check_room_for(&self, more: Bytes) -> Result<(), Obstacle> {
        let total = self.written.get().saturating_add(more.0);
        self.limits.check_bytes(Bytes(total))
    }

    fn add(&self, more: Bytes) -> Result<(), Obstacle> {
        self.check_room_for(more)?;
        self.written.set(self.written.get() + more.0);
        Ok(())
    }

    pub fn take_failure(&self) -> Option<Obstacle> {
        self.failure.take()
    }
}

pub(super) enum Destination {
    File(File, PathBuf),
    Link(LinkTarget),
    Nowhere,
}

pub(super) struct EntryWriter {
    pub counter: Rc<ByteCounter>,
    pub destination: Destination,
}

impl EntryWriter {
    /// If it is not, the content is counted and thrown away.
    pub fn is_wanted(&self) -> bool {
        !matches!(self.destination, Destination::Nowhere)
    }

    /// Writes all of `content`, and returns the number of bytes.
    pub fn fill(self, content: &mut dyn Read) -> Result<u64, Obstacle> {
        let mut writer = BufWriter::with_capacity(BUFFER_BYTES, self);
        let count = io::copy(content, &mut writer).map_err(obstacle::reading)?;
        writer.flush().map_err(obstacle::reading)?;
        Ok(count)
    }

    fn store(&mut self, bytes: &[u8]) -> Result<(), Obstacle> {
        self.counter.add(Bytes(bytes.len() as u64))?;
        match &mut self.destination {
            Destination::File(file, path) => file
                .write_all(bytes)
                .map_err(|error| obstacle::writing("the archive", path, error)),
            Destination::Link(target) => {
                let mut target = target.borrow_mut();
                if target.len() + bytes.len() >= MAX_LINK_BYTES {
                    return Err(obstacle::damaged("a link is too long"));
                }
                target.extend(bytes);
                Ok(())
            }
            Destination::Nowhere => Ok(()),
        }
    }
}

impl Write for EntryWriter {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if let Err(failure) = self.store(bytes) {
            self.counter.failure.set(Some(failure));
            return Err(io::ErrorKind::Other.into());
        }
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
