//! What the system's table of processes says. One that has just ended reads as nothing.

#[cfg(target_os = "macos")]
mod libproc;
#[cfg(target_os = "linux")]
mod procfs;

#[cfg(target_os = "macos")]
pub use libproc::*;
#[cfg(target_os = "linux")]
pub use procfs::*;
