//! All that differs between operating systems. Each one's module offers these names.

#[cfg(target_os = "linux")]
mod linux;

#[cfg(target_os = "linux")]
use linux as system;
pub use system::{
    LAUNCHER_ARGUMENT, exchange, own_executable, protection, protections, reopen, sealed_input,
    serve, total_memory,
};
pub(super) use system::{chmod, open_terminal, start_launcher};
