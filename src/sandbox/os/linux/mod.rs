//! Linux: Landlock, seccomp and ptrace.
//!
//! The launcher installs one seccomp filter for all its runs, and each program adds Landlock rules
//! before it starts. When the launcher dies, the kernel ends the traced tree.

mod bpf;
mod broker;
mod filter;
mod inherited;
mod landlock;
mod live_folder;
mod machine;
mod meter;
mod prepare;
mod probe;
mod procfs;
mod server;
mod spawn;
mod syscall;
mod temp_files;
mod tracee;
mod tree;

pub use machine::*;
pub use probe::{protection, protections};
pub use server::serve;
pub use syscall::chmod;
