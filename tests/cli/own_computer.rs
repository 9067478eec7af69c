//! A run feels like the student's own computer, and what it is denied is told.
