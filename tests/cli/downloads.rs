//! Downloads and sheets as real courses have them.
