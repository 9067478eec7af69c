//! Source code, read with tree-sitter: outlines, highlighting, the course's rules and copies.

pub mod copies;
pub mod rules;
pub mod syntax;
