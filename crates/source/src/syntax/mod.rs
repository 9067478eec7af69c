//! Source code as tokens, outlines and trees, for the planner, the rules and the pages.

mod highlight;
mod outline;
pub mod tokens;
mod tree;

pub use highlight::{Highlight, Layout, highlight, layout_of};
pub use outline::{EntryPoint, Outline};
pub use tree::*;
