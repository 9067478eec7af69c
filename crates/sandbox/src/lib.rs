//! Runs one command under limits and confinement, and returns facts.
//!
//! Each worker owns a launcher: a small, long-lived process that starts programs and supervises
//! their whole tree. When the grader dies, the launcher ends the tree and tidies up. A sandbox's
//! fault is an error, and never a fact about the program.
//!
//! ```text
//! grader ── worker thread ── socket ── launcher ── the program and all that it starts
//! ```
//!
//! A launcher is the grader's executable, started again. It holds no test data, so a program
//! inherits none and starts quickly. It installs the seccomp filter once, since doing that for each
//! run would cost a third of a tiny case. One more process, the janitor, only waits to remove the
//! scratch folder if the grader dies. A worker's jobs in containers go to a second launcher.
//!
//! Limits are not `rlimit`s. `RLIMIT_AS` turns an overrun into a crash and stops Java and sanitizers
//! from starting, and `RLIMIT_NPROC` is shared by a user's runs and ignored for root. Instead the
//! launcher samples the tree, stops it, and records why.
//!
//! `policy` states what a program may do, and `os` is the launcher that enforces it. The other
//! modules are the grader's side. `docs/reference/sandbox.md` says what is protected.

mod any_path;
mod capture;
mod console_commands;
mod dialogue;
#[cfg(any(test, feature = "fake"))]
pub mod fake;
mod folder;
mod handle;
mod job;
mod os;
#[cfg_attr(
    target_os = "macos",
    allow(dead_code, reason = "Linux uses more of it")
)]
mod policy;
mod poll;
mod probe;
mod selection;
mod service;
#[cfg(all(test, target_os = "linux"))]
mod tests;
mod wire;
mod worker;

pub use capture::{HeadAndTail, Run, no_input};
pub use dialogue::{Stall, converse};
pub use folder::{Scratch, open_left_file};
pub use handle::{Launcher, Sandbox, without_scratch_paths};
pub(crate) use job::Segment;
pub use job::{
    Bounds, Denial, DenialKind, Ending, Facts, HUGE_PAGE_SETTINGS, Job, SYSTEM_PATH, SegmentLimit,
    Stop, WarmStart,
};
pub use os::{
    LAUNCHER_ARGUMENT, exchange, own_executable, reopen, sealed_input, serve, total_memory,
};
pub use probe::{PROBE_ARGUMENT, probe};
pub use service::Service;
pub use worker::Worker;
