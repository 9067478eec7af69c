//! Runs one command under limits and confinement, and returns facts.
//!
//! Each worker owns a launcher: a small, long-lived process that starts programs and traces their
//! whole tree. It installs one seccomp filter for all its runs, and each program adds Landlock
//! rules before it starts. When the grader dies, the launcher ends the tree and tidies up; when
//! the launcher dies, the kernel ends the tree. `docs/sandbox.md` says what that protects.
#![allow(unsafe_code)]

mod any_path;
mod capture;
mod dialogue;
mod folder;
mod handle;
mod job;
mod launcher;
mod syscall;
mod wire;

pub use capture::{Run, Stderr, no_input, sealed_input};
pub use dialogue::{Dialogue, Stall, converse};
pub use folder::{open_left_file, remove_tree};
pub use handle::{Launcher, Sandbox, protection, without_scratch_paths};
pub use job::{Bounds, Ending, Facts, Job, SYSTEM_PATH, Stop};
pub use launcher::{LAUNCHER_ARGUMENT, protections, serve};
