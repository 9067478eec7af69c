//! The mechanisms that enforce the policy on Linux.
//!
//! `back_end` runs a job. `spawn` starts its program under a seccomp `filter` and Landlock's
//! `file_rules`. The filter stops the calls that need a decision, and the launcher learns of them
//! by ptrace (`trace`) or else by seccomp's notifications (`notify`). Either asks the `broker`. A job
//! that asks for a `container` has a back end of its own, which shares the tracer. An interpreter's job
//! may be a fork of a `warm` one.
//!
//! ptrace comes first, as it gives exact counts of processes and CPU time, each process's true
//! peak, and a tree that dies with the launcher. Notifications make `fork` fail with `EINTR`, and
//! allow only one listener, which WSL2 has taken.

mod back_end;
mod bpf;
mod broker;
mod caller;
mod container;
mod contention;
mod exec;
mod file_rules;
mod filter;
mod grader;
mod landlock;
mod notify;
mod overlay;
mod pinned;
mod prepare;
mod spawn;
mod syscall;
mod trace;
mod tracee;
mod unfiltered;
mod warm;

pub use back_end::serve;
pub use grader::{REQUIREMENTS, candidates, widen_pipe};
pub use grader::{reopen, sealed_input};
