//! The toolchains of this machine: where their programs lie, and what those need to read.

mod environment;
mod locate;
mod probe;
mod stamps;
mod toolchain;
mod xcode;

pub use environment::HostEnvironment;
pub use stamps::Stamps;
pub use toolchain::Toolchain;
