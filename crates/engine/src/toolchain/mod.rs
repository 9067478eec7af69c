//! From a submission's files to a program that can run.
//!
//! ```text
//! Sources ─Planner::plan→ Plan ─Tools::build→ Program
//! ```
//!
//! | Module | Job |
//! |---|---|
//! | [`host`] | Finds each language's toolchain on this machine |
//! | [`build_systems`] | What Maven, Gradle, CMake and npm need, where a shell line starts them |
//! | [`planner`] | Chooses the files and commands, without running anything of the student's |
//! | [`plan`] | The result of that choice, as plain data |
//! | [`builder`] | Runs a plan in the sandbox, or takes its products from the [`cache`] |
//! | [`program`] | A program that is ready to run |
//! | [`tools`] | Holds a job's planner and builder, and tests a toolchain before a student is blamed |
//! | [`fallback`] | Builds a program again, with the fix that a failed case calls for |
//!
//! A plan's digest covers the files, the commands and the toolchain. It is the key of the build
//! cache, and together with a case's digest it is the key of a stored result.
//!
//! The plain build is the reference. The cache, a warm compiler and a precompiled header may change
//! only how long a build takes, so a failure of theirs is logged and the plain command decides.

mod builder;
mod cache;
mod fallback;
mod file_type;
mod files;
mod host;
mod memo;
mod outcome;
mod partial_suite;
mod plan;
mod planner;
mod program;
mod self_test;
mod tools;

pub use builder::BuildOptions;
pub use cache::Cache;
pub(crate) use file_type::{REBUILD, doubt_about_pointers};
pub use file_type::{has_run_bit, is_binary, is_compiled, lacks_run_bit};
pub(crate) use memo::Memo;
pub(crate) use outcome::{BuildOutcome, NO_LANGUAGE};
pub(crate) use plan::{NamedFiles, Plan};
pub use planner::Planner;
pub(crate) use planner::{Sources, Unbuilt};
pub(crate) use program::NextFallback;
pub(crate) use program::Printed;
pub use program::Program;
pub(crate) use self_test::Baseline;
pub use tools::Tools;
