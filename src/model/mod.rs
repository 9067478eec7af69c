//! Plain data that every other module shares.

mod detail;
mod limits;
mod redact;
mod report;
mod units;
mod verdict;

pub use detail::*;
pub use limits::*;
pub use report::*;
pub use units::*;
pub use verdict::*;
