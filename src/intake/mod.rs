//! From archives and LMS downloads to submissions.
//!
//! [`read_class`] only lists who handed in what. [`gather`] later copies one student's work, so
//! that a damaged upload costs only that student a review.

mod archive;
mod class;
mod digest;
mod gather;
mod item;
mod kinds;
mod names;
mod source;
#[cfg(test)]
mod testing;
mod upload;

use std::fmt::Display;
use std::io;
use std::path::Path;

pub use archive::{UnpackLimits, extract};
pub use class::{Class, named_by_lms, read_class};
pub use gather::{Gathered, gather, litter_among};
pub use kinds::{is_litter, is_named_like_work, is_tool_folder};
pub use upload::{IsPrivate, Unpack, Upload};

use rustix::io::Errno;

use crate::model::Obstacle;

impl Obstacle {
    fn damaged(cause: impl Display) -> Self {
        Self::upload(format!(
            "it is damaged or cut short ({cause}); pack and hand it in again"
        ))
    }

    fn encrypted() -> Self {
        Self::upload("it is encrypted; pack it again without a password")
    }

    fn stray_link(link: &str) -> Self {
        Self::upload(format!(
            "{link} is a link to something outside the upload; put the real thing in its place"
        ))
    }

    /// Only the operating system's errors are the machine's; a decoder's have no number.
    fn reading(error: io::Error) -> Self {
        match Errno::from_io_error(&error) {
            Some(Errno::ACCESS) => Self::upload("it may not be read; give it read permission"),
            // A damaged offset makes a seek fail with EINVAL.
            None | Some(Errno::INVAL) => Self::damaged(error),
            Some(_) => Self::Fault(format!("cannot read the upload: {error}")),
        }
    }

    fn writing(name: &str, path: &Path, error: io::Error) -> Self {
        match Errno::from_io_error(&error) {
            Some(Errno::EXIST | Errno::ISDIR | Errno::NOTDIR) => Self::upload(format!(
                "a file and a folder share a name in {name}, or two names differ only in letter case; rename one of them"
            )),
            Some(Errno::NAMETOOLONG | Errno::ILSEQ) => {
                Self::upload(format!("{name} cannot be a file's name here; rename it"))
            }
            _ => Self::Fault(format!(
                "cannot write {}; check that its disk has room and is writable: {error}",
                path.display()
            )),
        }
    }

    /// Says which file the error is about.
    fn about(self, name: &str) -> Self {
        match self {
            Self::Fault(fault) => Self::Fault(format!("{name}: {fault}")),
            review => Self::upload(format!("{name}: {review}")),
        }
    }
}
