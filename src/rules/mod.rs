//! The course's rules, checked on the source.
