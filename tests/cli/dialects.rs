//! Code that worked where it was written.
