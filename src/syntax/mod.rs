//! Source code as tokens, outlines and trees, for the planner and the rules.

mod outline;
pub mod tokens;
mod tree;

pub use outline::{EntryPoint, Outline};
pub use tree::*;
