//! From an automatic report to grades: marks, decisions and lateness, and the reports that show them.

pub mod marks;
pub mod report;
