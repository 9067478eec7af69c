//! A launcher on POSIX calls alone, and the parts that every launcher shares.
//!
//! `server` takes a job and gives it to a back end, such as `portable`. That starts the program and
//! calls `supervise`, in which a monitor keeps the process `tree` current and the `meter` checks it
//! against the job's bounds.

pub mod disk_usage;
pub mod grader;
mod last_words;
pub mod machine_limits;
mod meter;
pub mod poller;
pub mod portable;
mod prepare;
pub mod remote_log;
pub mod rlimits;
mod segments;
pub mod server;
pub mod supervise;
pub mod tree;

use std::time::Duration;

/// A descriptor that another worker's child inherited for a moment keeps a new executable busy.
pub const BUSY_RETRIES: u32 = 2000;
pub const BUSY_WAIT: Duration = Duration::from_micros(500);

pub const CANNOT_FORK: &str = "cannot start a process; raise `ulimit -u` or lower `-j`";
