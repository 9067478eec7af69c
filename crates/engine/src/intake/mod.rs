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
mod obstacle;
mod source;
#[cfg(test)]
mod testing;
mod upload;

pub use archive::{UnpackLimits, extract};
pub(crate) use class::named_by_lms;
pub use class::{Class, read_class};
pub use gather::{Gathered, gather, litter_among};
pub use kinds::{is_litter, is_named_like_work, is_tool_folder};
pub use upload::{IsPrivate, Unpack, Upload};
