//! The whole mark.
