//! Streaming comparison of an output with the expected one.
