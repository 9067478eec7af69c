//! A launcher on POSIX calls alone, and the parts that every launcher shares.

pub mod census;
pub mod follow;
mod grader;
pub mod inherited;
mod laps;
pub mod live_folder;
mod meter;
pub mod outside;
pub mod plain;
pub mod prepare;
pub mod server;
pub mod tree;

pub use grader::*;
