//! A function for each job. It takes typed options, tells a listener how it goes, and prints nothing.

mod bless;
mod doctor;
mod generate;
mod grade;
mod import;
mod init;
mod marking;
mod merge;
mod options;
mod publish;
mod run;
mod shard;
mod slurm;
mod source_of_cases;
mod stress;
mod verify;
mod watch;
mod whole_file;
mod workspace;

pub use bless::{Blessed, bless};
pub use doctor::{Checkup, Health, doctor};
pub use generate::generate;
pub use grade::{GradeOptions, grade};
pub use import::import;
pub use init::init;
pub use marking::ClassOutcome;
pub use merge::{MergeOptions, Merged, merge};
pub use options::Options;
pub use publish::{RunFormats, RunOutcome};
pub use run::{RunOptions, run};
pub use shard::Shard;
pub use slurm::grade_on_slurm;
pub use source_of_cases::Series;
pub use stress::{Stressed, stress};
pub use verify::{Verification, verify};
pub use watch::Watch;
