//! Linux: a seccomp filter stops the calls that need a decision, and the launcher decides them.
//!
//! It learns of a stop by ptrace (`tracer`), else by seccomp's notifications (`listener`). With
//! ptrace and Landlock, a call on a file goes ahead for Landlock to check. Otherwise the launcher
//! makes that call itself (`proxy`), as checking a path and letting the call go on would be a race.

mod back_end;
mod bpf;
mod broker;
mod caller;
mod calls;
mod denials;
mod detour;
mod endless;
mod files;
mod filter;
mod hatch;
mod home;
mod interruptions;
mod landlock;
mod leak_check;
mod listener;
mod lists;
mod locks;
mod machine;
mod pinned;
mod prepare;
mod proxy;
mod quiet;
mod request;
mod rules;
mod sockets;
mod spawn;
mod steering;
mod syscall;
mod tracee;
mod tracer;
mod unfiltered;
mod view;

pub use back_end::serve;
pub use machine::*;
