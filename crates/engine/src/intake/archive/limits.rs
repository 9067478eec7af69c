//! What is not unpacked.

use model::{Bytes, Obstacle};
use serde::{Deserialize, Serialize};

/// The most that a 7z or rar decoder may take: room for the largest dictionary that their own
/// programs choose unasked.
pub const DECODER_MEMORY: Bytes = Bytes::mib(400);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct UnpackLimits {
    /// Of all files together, unpacked.
    pub bytes: Bytes,
    /// Files, folders and links.
    pub entries: usize,
    /// Then links are kept, and what one student's folder holds does not stop the rest.
    pub is_class: bool,
}

impl UnpackLimits {
    pub const SUBMISSION: Self = Self {
        bytes: Bytes::mib(256),
        entries: 20_000,
        is_class: false,
    };
    pub const CLASS: Self = Self {
        bytes: Bytes::mib(32 << 10),
        entries: 500_000,
        is_class: true,
    };

    pub fn check(self, bytes: u64, entries: usize) -> Result<(), Obstacle> {
        let excess = if bytes > self.bytes.0 {
            self.bytes.to_string()
        } else if entries > self.entries {
            format!("{} files and folders", self.entries)
        } else {
            return Ok(());
        };
        Err(Obstacle::upload(format!(
            "it holds more than {excess}; leave out what is not needed"
        )))
    }
}

pub fn unsupported(what: impl std::fmt::Display) -> Obstacle {
    Obstacle::upload(format!(
        "it is packed in a way that cannot be opened ({what}); pack it again as one plain zip"
    ))
}
