//! What the other crates need, besides `tracing`, to write the log that `-v` shows.

use std::fmt::Display;
use std::panic::Location;

use tracing::span::EnteredSpan;

/// The name of the span that [`hidden_work`] enters.
pub const HIDDEN_SPAN: &str = "hidden";

/// Marks what this thread logs, until the guard is dropped, as not for students.
pub fn hidden_work() -> EnteredSpan {
    tracing::error_span!(HIDDEN_SPAN).entered()
}

/// [`hidden_work`], if `is_hidden`.
pub fn hidden_work_if(is_hidden: bool) -> Option<EnteredSpan> {
    is_hidden.then(hidden_work)
}

/// For a step whose failure does not stop the job, such as a write to a cache.
pub trait OrLog<T> {
    /// Like [`Result::ok`], but logs the error. `action` completes "cannot ...".
    fn or_log(self, action: &str) -> Option<T>;
}

impl<T, E: Display> OrLog<T> for Result<T, E> {
    #[track_caller]
    fn or_log(self, action: &str) -> Option<T> {
        if let Err(error) = &self {
            tracing::debug!(at = %Location::caller(), "cannot {action}: {error:#}");
        }
        self.ok()
    }
}
