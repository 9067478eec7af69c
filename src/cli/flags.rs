//! The flags that several commands share.

use std::num::NonZeroU16;
use std::path::PathBuf;

use clap::{Args, ValueEnum};
use engine::assignment::Overrides;
use engine::problems::Problem;
use grades::marks::SheetOptions;
use model::{Bytes, TimeSpan};

use crate::app::Options;

#[derive(Args, Clone, Debug, Default)]
#[command(next_help_heading = "Assignment (flags win over autograde.toml)")]
pub struct Flags {
    /// The assignment folder [default: the current one]
    #[arg(short = 'C', value_name = "DIR")]
    pub root: Option<PathBuf>,
    /// The folder of the inputs [default: testcases]
    #[arg(long, value_name = "DIR")]
    pub testcases: Option<PathBuf>,
    /// The folder of the expected outputs [default: expected]
    #[arg(long, value_name = "DIR")]
    pub expected: Option<PathBuf>,
    /// The folder for the reports [default: reports]
    #[arg(long, value_name = "DIR")]
    pub reports: Option<PathBuf>,
    /// CPU time per case, like 1s or 500ms [default: 2s]
    #[arg(long, value_name = "TIME")]
    pub time_limit: Option<TimeSpan>,
    /// Resident memory per case, like 32MB [default: 256MB]
    #[arg(long, value_name = "SIZE")]
    pub memory_limit: Option<Bytes>,
    /// Output per case [default: 8MB, or more for a large case]
    #[arg(long, value_name = "SIZE")]
    pub output_limit: Option<Bytes>,
    /// lines, exact, tokens, float:EPS, contains, numbers, regex, none, vpl, classroom:KIND, testlib:PATH or kattis:PATH [default: the problem's own, else lines]
    #[arg(long)]
    pub checker: Option<String>,
    /// A built-in problem: door-maze or grid-maze
    #[arg(long)]
    pub problem: Option<Problem>,
    /// Only the cases whose names match; may be repeated
    #[arg(long, value_name = "GLOB")]
    pub filter: Vec<String>,
    /// How many programs compute at once [default: one per core]
    #[arg(short, long, value_name = "N", value_parser = jobs)]
    pub jobs: Option<NonZeroU16>,
    /// `off` lets programs read and write all that you can; limits still hold
    #[arg(long, value_enum, default_value_t)]
    pub sandbox: Switch,
}

#[derive(ValueEnum, Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Switch {
    #[default]
    On,
    Off,
}

fn jobs(text: &str) -> Result<NonZeroU16, &'static str> {
    text.parse()
        .ok()
        .filter(|jobs: &NonZeroU16| jobs.get() <= 256)
        .ok_or("give a number from 1 to 256")
}

#[derive(Args)]
pub struct SheetArgs {
    /// Moodle's grading worksheet or another LMS's gradebook (CSV or .xlsx), of which a copy is filled in
    #[arg(long, value_name = "FILE")]
    pub worksheet: Option<PathBuf>,
    /// The heading of the worksheet's grade column, where that is not clear
    #[arg(long, value_name = "HEADING", requires = "worksheet")]
    pub column: Option<String>,
    /// Scale the grades to the worksheet's maximum
    #[arg(long, requires = "worksheet")]
    pub scale: bool,
    /// Canvas's list of the assignment's groups, so that every member gets the grade
    #[arg(long, value_name = "FILE", requires = "worksheet")]
    pub groups: Option<PathBuf>,
}

impl From<Flags> for Options {
    fn from(flags: Flags) -> Self {
        let overrides = Overrides {
            testcases: flags.testcases,
            expected: flags.expected,
            reports: flags.reports,
            time_limit: flags.time_limit.map(|span| span.0),
            memory_limit: flags.memory_limit,
            output_limit: flags.output_limit,
            checker: flags.checker,
            problem: flags.problem,
            filter: flags.filter,
            class: None,
        };
        Self {
            root: flags.root,
            overrides,
            jobs: flags.jobs.map(|jobs| jobs.get().into()),
            is_unconfined: flags.sandbox == Switch::Off,
        }
    }
}

impl From<SheetArgs> for Option<SheetOptions> {
    fn from(
        SheetArgs {
            worksheet,
            column,
            scale,
            groups,
        }: SheetArgs,
    ) -> Self {
        worksheet.map(|path| SheetOptions {
            path,
            column,
            scale,
            groups,
        })
    }
}
