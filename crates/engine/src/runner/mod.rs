//! Judges submissions on all their cases: [`execute`] runs them in one pool, and [`finish`] scores.
//!
//! A submission goes through three kinds of task: `open` plans and builds it, `session` runs each
//! unit of work, and `close` collects its results.

mod batch;
mod chains;
mod close;
mod crashes;
mod denials;
mod doubts;
mod events;
mod execute;
mod finish;
mod handed_in;
mod inspect;
mod notebooks;
mod one_program;
mod open;
mod parts;
mod places;
mod pool;
mod raw;
mod runtime_rules;
mod session;
mod show_hidden;
mod store;
mod submission;
#[cfg(test)]
mod tests;

pub use batch::Batch;
pub use chains::Skipping;
pub use events::{Event, Listener, Stage};
pub use execute::execute;
pub use finish::{finish, finish_attempts};
pub use raw::RawResults;
pub use show_hidden::release_hidden_cases;
pub use store::Store;
pub use submission::{Provenance, Submission};
