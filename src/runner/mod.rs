//! Judges submissions on all their cases, building and running in one pool.

mod batch;
mod entry;
mod finish;
mod handed_in;
mod pool;
mod progress;
mod score;
mod store;

pub use batch::{Batch, Event, Graded, Skipping};
pub use entry::{Entry, Origin};
pub use handed_in::HANDED_IN_RULE;
pub use pool::{Solo, map_in_parallel};
pub use score::{score_cases, skip_after_failures};
pub use store::Store;
