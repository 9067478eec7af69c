//! The flags that several commands share.

use std::num::NonZeroU16;
use std::path::PathBuf;

use clap::{Args, ValueEnum};
use engine::assignment::Overrides;
use engine::problems::Problem;
use lms::SheetOptions;
use model::{Bytes, TimeSpan};

use crate::app::Options;

#[derive(Args, Clone, Debug, Default)]
#[command(next_help_heading = "Assignment options")]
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
    /// The largest output per case [default: 8MB, or more for a large case]
    #[arg(long, value_name = "SIZE")]
    pub output_limit: Option<Bytes>,
    /// How to judge the output: lines, exact, tokens, float:EPS, contains, numbers, regex, none,
    /// vpl, classroom:KIND, testlib:PATH or kattis:PATH [default: the problem's own, else lines]
    #[arg(long)]
    pub checker: Option<String>,
    /// A built-in problem: door-maze or grid-maze
    #[arg(long)]
    pub problem: Option<Problem>,
    /// Run only the cases whose names match; may be repeated
    #[arg(long, value_name = "GLOB")]
    pub filter: Vec<String>,
    /// How many programs run at once [default: one per core]
    #[arg(short, long, value_name = "N", value_parser = parse_jobs)]
    pub jobs: Option<NonZeroU16>,
    /// With `off`, programs can read and write all that you can; the limits still hold
    #[arg(long, value_enum, default_value_t)]
    pub sandbox: Switch,
}

#[derive(ValueEnum, Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Switch {
    #[default]
    On,
    Off,
}

fn parse_jobs(text: &str) -> Result<NonZeroU16, &'static str> {
    match text.parse::<NonZeroU16>() {
        Ok(jobs) if jobs.get() <= 256 => Ok(jobs),
        _ => Err("give a number from 1 to 256"),
    }
}

#[derive(Args)]
#[command(next_help_heading = "Worksheet options")]
pub struct SheetArgs {
    /// Fill in a copy of this Moodle grading worksheet or other LMS gradebook (CSV or .xlsx)
    #[arg(long, value_name = "FILE")]
    pub worksheet: Option<PathBuf>,
    /// The heading, title or id of the grade column, if the gradebook has several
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
    fn from(args: SheetArgs) -> Self {
        Some(SheetOptions {
            path: args.worksheet?,
            column: args.column,
            scale: args.scale,
            groups: args.groups,
        })
    }
}
