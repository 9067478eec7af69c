//! The library behind the `autograde` command. It is not a stable interface.
//!
//! `docs/architecture.md` lists the modules in order; each uses only those before it.

pub mod assignment;
pub mod compare;
pub mod intake;
pub mod marks;
pub mod model;
pub mod problems;
pub mod report;
pub mod rules;
pub mod sandbox;
pub mod text;
