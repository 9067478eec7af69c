//! Plain data that every other module shares.

mod detail;
mod language;
mod limits;
mod obstacle;
mod redact;
mod report;
mod units;
mod verdict;

pub use detail::*;
pub use language::*;
pub use limits::*;
pub use obstacle::*;
pub use report::*;
pub use units::*;
pub use verdict::*;
