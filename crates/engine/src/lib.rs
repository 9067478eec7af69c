//! From an assignment and its submissions to an automatic report.

pub mod assignment;
pub mod compare;
pub mod import;
pub mod intake;
pub mod judge;
pub mod languages;
pub mod problems;
pub mod runner;
pub mod toolchain;
