//! Runs one command under limits and confinement, and returns facts.
//!
//! Each worker owns a launcher: a small, long-lived process that starts programs and follows their
//! whole tree. When the grader dies, the launcher ends the tree and tidies up. A sandbox's fault is
//! an error, and never a fact about the program. `docs/reference/sandbox.md` says what is protected.

mod any_path;
mod capture;
mod commands;
mod dialogue;
#[cfg(any(test, feature = "fake"))]
pub mod fake;
mod folder;
mod handle;
mod job;
mod os;
mod proof;
mod service;
#[cfg(all(test, target_os = "linux"))]
mod tests;
mod trial;
mod wire;
mod worker;

pub use capture::{Run, Stderr, no_input};
pub use dialogue::{Stall, converse};
pub use folder::{Scratch, is_full, open_left_file};
pub use handle::{Launcher, Sandbox, without_scratch_paths};
pub use job::{
    Bounds, Denial, DenialKind, Ending, Facts, HUGE_PAGE_SETTINGS, Job, SYSTEM_PATH, Segment,
    SegmentLimit, Stop,
};
pub use os::*;
pub use service::Service;
pub use trial::{PROBE_ARGUMENT, probe};
pub use worker::Worker;
