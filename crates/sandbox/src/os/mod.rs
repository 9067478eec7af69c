//! All that differs between operating systems. Each one's module offers these names.
//!
//! `posix` is the launcher as far as any system can run it, and `procinfo` is what it must ask of
//! each.

#[cfg(target_os = "linux")]
mod linux;
#[cfg(target_os = "macos")]
mod macos;
#[cfg_attr(
    target_os = "macos",
    allow(dead_code, reason = "Linux uses more of it")
)]
mod posix;
mod procinfo;
#[cfg(any(target_os = "macos", test))]
mod seatbelt;

#[cfg(target_os = "linux")]
use linux as system;
#[cfg(target_os = "macos")]
use macos as system;
pub use posix::grader::{LAUNCHER_ARGUMENT, exchange, own_executable, total_memory};
pub(super) use posix::grader::{open_terminal, start_launcher};
pub(super) use system::{REQUIREMENTS, candidates, widen_pipe};
pub use system::{reopen, sealed_input, serve};
