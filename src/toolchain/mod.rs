//! From a submission's files to a program that can run: choosing, building and caching.

mod build;
mod cache;
mod choose;
mod companions;
mod compile;
mod compiler_errors;
mod doubts;
mod executable;
mod language;
mod locate;
mod make;
mod memo;
mod mend;
mod names;
mod outline;
mod plan;
mod planner;
mod precompiled;
mod program;
mod recipes;
mod sanitizer;
mod self_test;
mod warm;

pub use build::{BuildOutcome, Builder, Built, NO_LANGUAGE};
pub use cache::cache_folder;
pub use executable::{REBUILD, is_binary, lacks_run_bit};
pub use language::Language;
pub use locate::Toolchain;
pub use memo::Memo;
pub use names::UNCLEAR_MAIN;
pub use plan::{Plan, content_digest};
pub use planner::Sources;
pub use program::Program;
pub use sanitizer::STACK_OVERFLOW;
