//! The library behind the `autograde` command. It is not a stable interface.

mod app;
pub mod cli;
mod desk;
