//! The command line. Its doc comments are the text of `--help`, the man page and
//! `docs/reference/commands.md`.

use std::ffi::OsString;
use std::num::NonZeroU32;
use std::path::{Path, PathBuf};

use clap::{Args, Parser, Subcommand};
use engine::problems::Problem;

use super::flags::{Flags, SheetArgs, Switch};
use super::lms_args::{PullArgs, PushArgs};
use crate::app::{Shard, SuiteStart};

/// Runs programs on test cases, under limits and in a sandbox, and reports who passed.
#[derive(Parser)]
#[command(
    name = "autograde",
    version,
    max_term_width = 100,
    after_help = "\
Without a command, autograde does `run`. Options win over the settings in autograde.toml.

Examples:
  autograde init                    Start an assignment here
  autograde run main.cpp            Judge one program
  autograde grade download.zip --worksheet from-moodle.csv
                                    Grade a class

Exit status: 0 all passed; 1 the submission failed a case or a rule; 2 the call, the assignment or the grader is at fault, or a person must review the work."
)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
    /// Log each step, command and fallback to standard error
    #[arg(short, long, global = true)]
    pub verbose: bool,
}

#[derive(Subcommand)]
pub enum Command {
    /// Judge one executable, source file, folder or archive
    #[command(after_help = "\
Examples:
  autograde run main.cpp
  autograde run ./a.out --filter 'door-maze/*'
  autograde run A1095500_hw3.zip    Check the very file that you will upload
  autograde run . --watch           Rerun on every save")]
    Run(RunArgs),
    /// Judge a whole class, and write its grades and feedback
    #[command(after_help = "\
Examples:
  autograde grade download.zip --worksheet from-moodle.csv
  autograde grade download.zip --accept new-work
  autograde grade --add late.zip --as 'Ada Example'
  autograde grade --only 4711
  autograde grade class/ --shard 2/4 --reports shard-2
  autograde grade download.zip --slurm 8 -- --partition=short --cpus-per-task=4

Exit status: 0 when every student has a row, whatever they scored; 2 after a judge error or a missing toolchain, or if nobody passes a case.")]
    Grade(GradeArgs),
    /// Find similar submissions, without building or running them
    #[command(after_help = "\
Examples:
  autograde copies download.zip
  autograde copies class/ --starter skeleton/ --earlier 2025.zip --earlier 2026.zip")]
    Copies(CopiesArgs),
    /// Mark a class by hand, and settle its reviews, in the browser
    #[command(after_help = "\
Examples:
  autograde mark download.zip --worksheet from-moodle.csv
  autograde mark                    The class that was graded last
  autograde mark --no-open --port 8800
                                    On a server, after `ssh -L 8800:127.0.0.1:8800 SERVER`")]
    Mark(MarkArgs),
    /// Fetch a class from Moodle or Canvas, and grade it
    Pull(PullArgs),
    /// Send the final grades, comments and feedback pages to Moodle or Canvas
    Push(PushArgs),
    /// Write gradebook.csv, with every assignment of the course
    #[command(after_help = "\
Example:
  autograde gradebook               In the folder that has course.toml")]
    Gradebook {
        /// The course's folder, or an assignment's [default: the current one]
        #[arg(short = 'C', value_name = "DIR")]
        root: Option<PathBuf>,
    },
    /// Solve a built-in problem, from standard input to standard output
    #[command(after_help = "\
Example:
  autograde solve grid-maze < test1.in")]
    Solve {
        /// door-maze or grid-maze
        problem: Problem,
    },
    /// Write missing expected outputs from a reference solution
    #[command(after_help = "\
Examples:
  autograde bless solution.cpp
  autograde bless --overwrite --filter 'secret/*'")]
    Bless(BlessArgs),
    /// Start an assignment from a working template
    #[command(after_help = "\
Examples:
  autograde init hw1
  autograde init hw2 --suite java
  autograde init --problem grid-maze")]
    Init(InitArgs),
    /// Start an assignment from a grader for Gradescope, otter, VPL or GitHub Classroom
    #[command(after_help = "\
Examples:
  autograde import autograder.zip
  autograde import vpl_evaluate.cases --max-grade 100
  autograde import .github/classroom/autograding.json

Exit status: 0 if every test was imported; 1 if some were left out.")]
    Import(ImportArgs),
    /// Write the students' copy of the assignment, without anything private
    #[command(after_help = "\
Examples:
  autograde handout ../hw1-for-students
  autograde handout --gradescope autograder.zip    For the staff only")]
    Handout(HandoutArgs),
    /// Write new cases with the assignment's generator
    #[command(after_help = "\
Example:
  autograde gen --count 20 --size 50 --seed 7")]
    Gen(GenArgs),
    /// Find a small input on which a submission fails
    #[command(after_help = "\
Example:
  autograde stress main.cpp --problem door-maze")]
    Stress(StressArgs),
    /// Check an assignment against its known right and wrong solutions
    #[command(after_help = "\
Example:
  autograde verify -C hw1")]
    Verify(VerifyArgs),
    /// Combine the results of shards into one report
    #[command(after_help = "\
Example:
  autograde merge shard-1 shard-2 shard-3")]
    Merge(MergeArgs),
    /// Check this machine's sandbox, toolchains and test frameworks
    Doctor(DoctorArgs),
    /// Print a completion script for a shell
    #[command(after_help = "\
Example:
  autograde completions bash > ~/.local/share/bash-completion/completions/autograde")]
    Completions {
        /// The shell, such as bash, zsh or fish
        shell: clap_complete::Shell,
    },
    /// Print the man page
    #[command(after_help = "\
Example:
  autograde man | man -l -")]
    Man,
    /// Print the JSON Schema of autograde.toml
    Schema,
}

#[derive(Args)]
pub struct CopiesArgs {
    /// An LMS download, or a folder with one entry per student
    pub class: PathBuf,
    /// A past year's class, whose students are not paired with each other; may be repeated
    #[arg(long, value_name = "CLASS")]
    pub earlier: Vec<PathBuf>,
    /// Code that everybody was given, besides the assignment's starter; may be repeated
    #[arg(long, value_name = "DIR")]
    pub starter: Vec<PathBuf>,
    /// How many pairs to list; flagged ones are always listed [default: 100]
    #[arg(long, value_name = "N")]
    pub pairs: Option<usize>,
    /// The assignment folder [default: the current one]
    #[arg(short = 'C', value_name = "DIR")]
    pub root: Option<PathBuf>,
    /// The folder for the reports [default: reports]
    #[arg(long, value_name = "DIR")]
    pub reports: Option<PathBuf>,
    /// With `off`, archives are unpacked outside the sandbox
    #[arg(long, value_enum, default_value_t)]
    pub sandbox: Switch,
}

#[derive(Args)]
pub struct RunArgs {
    /// What to judge [default: the built-in solver, else the reference solution, else the starter]
    pub submission: Option<PathBuf>,
    /// The main file, if several could be it
    #[arg(long, value_name = "FILE")]
    pub main: Option<String>,
    /// Run again on every save, starting with the last failures
    #[arg(long, conflicts_with = "shard")]
    pub watch: bool,
    /// Stop at the first failure
    #[arg(long, conflicts_with = "shard")]
    pub fail_fast: bool,
    /// Save each visible case's output as DIR/NAME.out
    #[arg(long, value_name = "DIR")]
    pub save_outputs: Option<PathBuf>,
    /// Show the details of hidden cases (for the staff)
    #[arg(long)]
    pub show_hidden: bool,
    /// Also write Gradescope's results.json among the reports
    #[arg(long)]
    pub gradescope: bool,
    /// Run only part I of N of the cases, for `merge`
    #[arg(long, value_name = "I/N")]
    pub shard: Option<Shard>,
    #[command(flatten)]
    pub flags: Flags,
}

#[derive(Args)]
pub struct GradeArgs {
    /// An LMS download, or a folder with one entry per student [default: the last class, with its
    /// worksheet and options]
    pub class: Option<PathBuf>,
    /// Accept the proposed scores for a cause of review, or for a student; may be repeated
    #[arg(long, value_name = "WHAT", conflicts_with_all = ["shard", "filter"])]
    pub accept: Vec<String>,
    /// Add late work or a second download to the class, for later calls too; may be repeated
    #[arg(long, value_name = "PATH", conflicts_with_all = ["shard", "filter"])]
    pub add: Vec<PathBuf>,
    /// The id or name of the student whose work --add names [default: the file's name]
    #[arg(long = "as", value_name = "STUDENT", requires = "add")]
    pub owner: Option<String>,
    /// Judge only this student again, and keep the others' results; may be repeated
    #[arg(long, value_name = "STUDENT", conflicts_with_all = ["shard", "filter", "slurm", "fresh"])]
    pub only: Vec<String>,
    /// Replace the reports even if this class lacks some of their students
    #[arg(long, conflicts_with = "only")]
    pub replace: bool,
    /// Ignore the stored results, and run everything again
    #[arg(long)]
    pub fresh: bool,
    /// Grade only part I of N of the students, for `merge`
    #[arg(long, value_name = "I/N")]
    pub shard: Option<Shard>,
    /// Grade in N tasks of a Slurm job array
    #[arg(long, value_name = "N", conflicts_with = "shard")]
    pub slurm: Option<NonZeroU32>,
    /// Options for sbatch, after `--`
    #[arg(last = true, requires = "slurm", value_name = "SBATCH_OPTION")]
    pub sbatch: Vec<OsString>,
    #[command(flatten)]
    pub sheet: SheetArgs,
    #[command(flatten)]
    pub flags: Flags,
}

#[derive(Args)]
#[command(mut_arg("filter", |filter| filter.hide(true)))]
pub struct MarkArgs {
    /// An LMS download, or a folder with one entry per student [default: the last class]
    pub class: Option<PathBuf>,
    /// Who is marking [default: your login name]
    #[arg(long, value_name = "NAME")]
    pub marker: Option<String>,
    /// Print the desk's address, and start no browser
    #[arg(long)]
    pub no_open: bool,
    /// The port on 127.0.0.1 [default: a free one, the same each time if possible]
    #[arg(long, value_name = "N")]
    pub port: Option<u16>,
    #[command(flatten)]
    pub sheet: SheetArgs,
    #[command(flatten)]
    pub flags: Flags,
}

#[derive(Args)]
pub struct BlessArgs {
    /// The reference solution [default: `reference` in the settings, else the built-in solver]
    pub submission: Option<PathBuf>,
    /// Also replace expected files that exist
    #[arg(long, visible_alias = "force")]
    pub overwrite: bool,
    #[command(flatten)]
    pub flags: Flags,
}

#[derive(Args)]
pub struct InitArgs {
    /// The folder to start it in [default: the current one]
    pub folder: Option<PathBuf>,
    /// The same as FOLDER
    #[arg(short = 'C', value_name = "DIR", conflicts_with = "folder")]
    pub root: Option<PathBuf>,
    /// A built-in problem: door-maze or grid-maze
    #[arg(long)]
    pub problem: Option<Problem>,
    /// Start with unit tests: in python (unittest), java (JUnit 5) or cpp (GoogleTest)
    #[arg(long, value_name = "LANGUAGE", conflicts_with = "problem")]
    pub suite: Option<&'static SuiteStart>,
}

#[derive(Args)]
pub struct ImportArgs {
    /// Gradescope's or otter's autograder.zip, vpl_evaluate.cases, autograding.json or classroom.yml
    pub file: PathBuf,
    /// The folder to write autograde.toml in
    #[arg(short = 'C', value_name = "DIR", default_value = ".")]
    pub root: PathBuf,
    /// The maximum grade of the autograder, or of the VPL activity [default for VPL: 10]
    #[arg(long, value_name = "N")]
    pub max_grade: Option<f64>,
    /// Take the cases of this variation of the VPL activity
    #[arg(long, value_name = "NAME")]
    pub variation: Option<String>,
}

#[derive(Args)]
pub struct HandoutArgs {
    /// The folder to write, or to bring up to date
    #[arg(value_name = "DIR", required_unless_present = "gradescope")]
    pub folder: Option<PathBuf>,
    /// Write an autograder for Gradescope instead, which holds the hidden cases
    #[arg(long, value_name = "FILE.zip", conflicts_with_all = ["folder", "sandbox"])]
    pub gradescope: Option<PathBuf>,
    /// The x86-64 Linux executable for Gradescope [default: the running one]
    #[arg(long, value_name = "FILE", conflicts_with = "folder")]
    pub executable: Option<PathBuf>,
    /// The assignment folder [default: the current one]
    #[arg(short = 'C', value_name = "ASSIGNMENT")]
    pub root: Option<PathBuf>,
    /// Do not judge the starter, because it is meant to be a working program
    #[arg(long, conflicts_with = "gradescope")]
    pub skip_starter_check: bool,
    /// With `off`, the starter and the reference solution run outside the sandbox
    #[arg(long, value_enum, default_value_t)]
    pub sandbox: Switch,
}

#[derive(Args)]
pub struct GenArgs {
    /// How many cases to write
    #[arg(long, short = 'n', default_value_t = 10, value_parser = clap::value_parser!(u32).range(1..=100_000))]
    pub count: u32,
    /// The first case's seed; each further case takes the next
    #[arg(long, default_value_t = 1, value_name = "N")]
    pub seed: u64,
    /// The size to give the generator, such as the longer side of a maze
    #[arg(long, default_value_t = 12, value_parser = clap::value_parser!(u32).range(1..))]
    pub size: u32,
    /// The folder below testcases/ [default: generated]
    #[arg(long, value_name = "NAME")]
    pub into: Option<String>,
    #[command(flatten)]
    pub flags: Flags,
}

#[derive(Args)]
pub struct StressArgs {
    /// The executable, source file, folder or archive to test
    pub submission: PathBuf,
    /// How many cases to try
    #[arg(long, short = 'n', default_value_t = 400, value_parser = clap::value_parser!(u32).range(1..))]
    pub count: u32,
    /// The first case's seed; each further case takes the next
    #[arg(long, default_value_t = 1, value_name = "N")]
    pub seed: u64,
    /// The size of the last and largest cases
    #[arg(long, default_value_t = 200, value_parser = clap::value_parser!(u32).range(1..))]
    pub size: u32,
    #[command(flatten)]
    pub flags: Flags,
}

#[derive(Args)]
pub struct VerifyArgs {
    /// Ignore the stored results, and run every solution again
    #[arg(long)]
    pub fresh: bool,
    #[command(flatten)]
    pub flags: Flags,
}

#[derive(Args)]
pub struct MergeArgs {
    /// The shards' report folders
    #[arg(required = true, value_name = "DIR")]
    pub shards: Vec<PathBuf>,
    /// The assignment folder [default: the one that the shards were given]
    #[arg(short = 'C', value_name = "DIR")]
    pub root: Option<PathBuf>,
    /// The folder for the reports [default: reports]
    #[arg(long, value_name = "DIR")]
    pub reports: Option<PathBuf>,
    /// Accept the proposed scores for a cause of review, or for a student; may be repeated
    #[arg(long, value_name = "WHAT")]
    pub accept: Vec<String>,
    /// Replace the reports even if this class lacks some of their students
    #[arg(long)]
    pub replace: bool,
    /// Also write Gradescope's results.json, for the shards of a run
    #[arg(long)]
    pub gradescope: bool,
    #[command(flatten)]
    pub sheet: SheetArgs,
}

#[derive(Args)]
pub struct DoctorArgs {
    /// The assignment whose languages to try [default: the current folder]
    #[arg(short = 'C', value_name = "DIR")]
    pub root: Option<PathBuf>,
}

impl Cli {
    /// Parses the words, with `run` as the command where none is named.
    pub fn from_words(mut words: Vec<OsString>) -> Self {
        // `-v` and `-C DIR` may come before the command, as with git and make.
        let mut at = 1;
        loop {
            match words.get(at).and_then(|word| word.to_str()) {
                Some("-v" | "--verbose") => at += 1,
                Some("-C") => at += 2,
                _ => break,
            }
        }
        let word = words.get(at).map(|word| word.to_string_lossy());
        let is_command = |word: &str| {
            matches!(word, "help" | "-h" | "--help" | "-V" | "--version")
                || Command::has_subcommand(word)
                // Then clap suggests what was meant.
                || !(word.starts_with('-') || word.contains(['.', '/']) || Path::new(word).exists())
        };
        let command = if word.is_some_and(|word| is_command(&word)) {
            words.remove(at)
        } else {
            "run".into()
        };
        words.insert(words.len().min(1), command);
        Self::parse_from(words)
    }
}
