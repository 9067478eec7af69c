//! From archives and LMS downloads to submissions.
//!
//! [`read_class`] only lists who handed in what, as one [`Upload`] for each student. [`gather`]
//! later copies one student's work, so that a damaged upload costs only that student a review.
//!
//! | Module | Job |
//! |---|---|
//! | `class` | Finds the students in a download, with the help of the `lms` crate |
//! | `attempt`, `git` | The earlier states of an upload: an LMS's attempts, or commits |
//! | `gather` | Makes a tidy copy of one upload |
//! | `archive` | Unpacks one zip, rar, 7z or tar. It runs in the sandbox |
//! | `item` | Files and folders, on disk or in a class's zip |
//! | `digest` | Tells whether an upload has changed |
//! | `kinds`, `names` | What a name says, and how to work with paths |

mod archive;
mod attempt;
mod class;
mod digest;
mod gather;
mod git;
mod item;
mod kinds;
mod names;
mod obstacle;
mod source_text;
#[cfg(test)]
mod testing;
mod upload;

pub use archive::UnpackLimits;
pub use archive::extract;
pub use attempt::{Attempt, Moment};
pub(crate) use class::named_by_lms;
pub use class::{Class, read_class};
pub use gather::{Gathered, gather, litter_among};
pub use kinds::is_litter;
pub(crate) use kinds::{is_named_like_work, is_tool_folder};
pub(crate) use upload::{IsPrivate, Unpack};
pub use upload::{Remark, Upload};
