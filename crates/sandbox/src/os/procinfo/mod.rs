//! What the system's table of processes says. One that has just ended reads as nothing.

mod file_id;
#[cfg(target_os = "macos")]
mod libproc;
#[cfg(target_os = "linux")]
mod procfs;

pub use file_id::FileId;
#[cfg(target_os = "macos")]
pub use libproc::*;
#[cfg(target_os = "linux")]
pub use procfs::*;
