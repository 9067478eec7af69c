//! Streaming comparison of an output with the expected one.

mod comparison;

pub use comparison::{Comparison, KattisFlags};
