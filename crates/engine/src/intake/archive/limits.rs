//! How much may be unpacked.

use model::{Bytes, Obstacle};
use serde::{Deserialize, Serialize};

use crate::intake::obstacle;

/// The most that a 7z or rar decoder may take: room for the largest dictionary that their own
/// programs choose by default.
pub const DECODER_MEMORY: Bytes = Bytes::mib(400);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct UnpackLimits {
    /// Of all files together, unpacked.
    pub bytes: Bytes,
    /// Files, folders and links.
    pub entries: usize,
    /// In a class, links are kept, and a bad path in one student's folder does not stop the rest.
    pub is_class: bool,
}

impl UnpackLimits {
    pub const SUBMISSION: Self = Self {
        bytes: Bytes::mib(256),
        entries: 20_000,
        is_class: false,
    };
    /// Build folders are listed before they are left out, so more may be listed than kept.
    pub(in crate::intake) const LISTING: Self = Self {
        entries: 100_000,
        ..Self::SUBMISSION
    };
    pub const CLASS: Self = Self {
        bytes: Bytes::mib(32 << 10),
        entries: 500_000,
        is_class: true,
    };

    pub(in crate::intake) fn check(self, bytes: Bytes, entries: usize) -> Result<(), Obstacle> {
        self.check_bytes(bytes)?;
        self.check_entries(entries)
    }

    pub(in crate::intake) fn check_bytes(self, bytes: Bytes) -> Result<(), Obstacle> {
        if bytes > self.bytes {
            return Err(obstacle::too_large(self.bytes));
        }
        Ok(())
    }

    pub(in crate::intake) fn check_entries(self, entries: usize) -> Result<(), Obstacle> {
        if entries > self.entries {
            let limit = format!("{} files and folders", self.entries);
            return Err(obstacle::too_large(limit));
        }
        Ok(())
    }

    /// Lowers the limits by what has been unpacked.
    pub(in crate::intake) fn spend(
        &mut self,
        bytes: Bytes,
        entries: usize,
    ) -> Result<(), Obstacle> {
        self.check(bytes, entries)?;
        self.bytes = self.bytes - bytes;
        self.entries -= entries;
        Ok(())
    }
}
