//! Linux: Landlock, seccomp and ptrace.
//!
//! The launcher installs one seccomp filter for all its runs, and each program adds Landlock rules
//! before it starts. When the launcher dies, the kernel ends the traced tree.

mod bpf;
mod broker;
mod calls;
mod denials;
mod detour;
mod files;
mod filter;
mod home;
mod inherited;
mod landlock;
mod leak_check;
mod live_folder;
mod machine;
mod meter;
mod outside;
mod prepare;
mod probe;
mod procfs;
mod server;
mod sockets;
mod spawn;
mod syscall;
mod tracee;
mod tree;
mod unfiltered;
mod view;

pub use machine::*;
pub use probe::{protection, protections};
pub use server::serve;
pub use syscall::chmod;
