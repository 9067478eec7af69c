//! A launcher has no log of its own, so it sends its lines to the grader.
//!
//! This is for a few lines only. Those of a launcher's start wait in the socket until its first job.

use std::fmt::Display;

use crate::wire::{self, Reply};

pub fn log(line: String) {
    // If the grader is gone, the launcher finds that out when it waits for a request.
    let _ = wire::send(rustix::stdio::stdin(), &Reply::Log(line), &[]);
}

/// For a step that a launcher can do without. `action` completes "cannot ...".
pub fn log_failure<T>(result: Result<T, impl Display>, action: &str) {
    if let Err(error) = result {
        log(format!("cannot {action}: {error:#}"));
    }
}
