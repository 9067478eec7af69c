//! Whose fault a failure is, and what a review proposes.
