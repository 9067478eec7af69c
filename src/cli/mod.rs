//! The commands: their arguments, what they print and their exit status.

mod args;
mod bless;
mod doctor;
mod flags;
mod generate;
mod grade;
mod init;
mod merge;
mod publish;
mod publish_class;
mod run;
mod shard;
mod slurm;
mod source_of_cases;
mod stress;
mod terminal;
mod verify;
mod watch;
mod whole_file;
mod workspace;

use std::env;
use std::io::{self, BufWriter, Write};
use std::process::ExitCode;

use anyhow::{Context, Result};
use clap::CommandFactory;

use self::args::{Cli, Command};
use self::terminal::Exit;
use crate::judge::{UNPACK_ARGUMENT, unpack_standard_input};
use crate::problems::{Problem, ProblemError};
use crate::{assignment, sandbox};

pub fn main() -> ExitCode {
    let words: Vec<_> = env::args_os().collect();
    let outcome = match words.get(1).and_then(|word| word.to_str()) {
        Some(sandbox::LAUNCHER_ARGUMENT) => {
            sandbox::serve();
            Ok(Exit::Passed)
        }
        Some(UNPACK_ARGUMENT) => unpack_standard_input(
            words
                .get(2)
                .and_then(|word| word.to_str())
                .unwrap_or_default(),
        )
        .map(|()| Exit::Passed),
        _ => execute(Cli::from_words(words).command),
    };
    let exit = outcome.unwrap_or_else(|error| {
        terminal::error(&format!("{error:#}"));
        Exit::Fault
    });
    ExitCode::from(exit as u8)
}

fn execute(command: Command) -> Result<Exit> {
    match command {
        Command::Run(args) if args.watch => watch::watch(&args),
        Command::Run(args) => run::run(&args, &mut Vec::new()),
        Command::Grade(args) if args.slurm.is_some() => slurm::grade(&args),
        Command::Grade(args) => grade::grade(&args),
        Command::Solve { problem } => solve(problem),
        Command::Bless(args) => bless::bless(&args),
        Command::Init(args) => init::init(&args),
        Command::Gen(args) => generate::generate(&args),
        Command::Stress(args) => stress::stress(&args),
        Command::Verify(flags) => verify::verify(&flags),
        Command::Merge(args) => merge::merge(&args),
        Command::Doctor(args) => doctor::doctor(&args),
        Command::Completions { shell } => print(|out| {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "autograde", &mut script);
            out.write_all(&script)
        }),
        Command::Man => print(args::write_manual),
        Command::Schema => print(|out| writeln!(out, "{}", assignment::json_schema())),
    }
}

fn print(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<Exit> {
    terminal::print(write).map(|()| Exit::Passed)
}

fn solve(problem: Problem) -> Result<Exit> {
    let mut output = BufWriter::with_capacity(64 << 10, io::stdout().lock());
    let mut input =
        io::BufReader::with_capacity(64 << 10, crate::text::decoded(io::stdin().lock()));
    match problem
        .solve(&mut input, &mut output)
        .and_then(|()| output.flush().map_err(ProblemError::Io))
    {
        Err(ProblemError::Io(error)) if error.kind() == io::ErrorKind::BrokenPipe => {
            Ok(Exit::Passed)
        }
        solved => solved
            .map(|()| Exit::Passed)
            .with_context(|| format!("standard input is not a valid {problem} input")),
    }
}
