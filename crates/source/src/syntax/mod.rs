//! Source code as tokens, outlines and trees, for the planner, the rules and the pages.

mod highlight;
mod outline;
pub mod tokens;
mod tree;

pub use highlight::{Highlight, Piece, highlight};
pub(crate) use highlight::{Layout, layout_of};
pub use outline::{EntryPoint, Outline};
pub use tree::{Grammar, Visit, field_text, kind_above, line_of, parse, text_of, walk};
pub(crate) use tree::{ReadError, Regions, SourceReader, dotted_name};
