//! The library behind the `autograde` command. It is not a stable interface.
//!
//! `docs/architecture.md` lists the modules in order; each uses only those before it.

pub mod app;
pub mod assignment;
pub mod cli;
pub mod compare;
pub mod copies;
pub mod desk;
pub mod import;
pub mod intake;
pub mod judge;
pub mod languages;
pub mod marks;
pub mod model;
pub mod problems;
pub mod report;
pub mod rules;
pub mod runner;
pub mod sandbox;
pub mod syntax;
pub mod text;
pub mod toolchain;
