//! Plain data that every other crate shares.

mod cause;
mod detail;
mod digest;
mod language;
mod limits;
pub mod log;
pub mod names;
pub mod notebook;
mod obstacle;
mod owner;
mod protection;
mod redact;
mod report;
pub mod storage;
pub mod text;
mod units;
mod verdict;
mod visibility;
mod worth;
mod zero;

pub use cause::*;
pub use detail::*;
pub use digest::*;
pub use language::*;
pub use limits::*;
pub use obstacle::*;
pub use owner::*;
pub use protection::*;
pub use redact::*;
pub use report::*;
pub use units::*;
pub use verdict::*;
pub use visibility::*;
pub use worth::*;
pub use zero::*;
