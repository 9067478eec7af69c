//! Source code as tokens, outlines and trees, for the planner, the rules and the pages.

mod highlight;
mod outline;
pub mod tokens;
mod tree;

pub use highlight::{Style, highlight};
pub use outline::{EntryPoint, Outline};
pub use tree::*;
