//! The commands: their arguments, what they print and their exit status.

mod args;
mod flags;
mod live;
mod lms_args;
mod log;
mod manual;
mod pull_push;
mod show;
mod terminal;
mod token;

use std::env;
use std::io::{self, BufWriter, IsTerminal, Write};
use std::path::Path;
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use clap::CommandFactory;
use engine::assignment::json_schema;
use engine::import::Activity;
use engine::judge::{UNPACK_ARGUMENT, unpack_standard_input};
use engine::problems::{Problem, ProblemError};
use engine::runner::Listener;
use lms::SheetOptions;
use lms::api::Token;
use model::text::{plural, shell_line, shown};

use self::args::{Cli, Command, GenArgs, GradeArgs, HandoutArgs, InitArgs, MarkArgs, StressArgs};
use self::live::Live;
use self::log::Audience;
pub use self::manual::command;
use self::terminal::{Exit, say};
use crate::app::{self, GradeOptions, MergeOptions, RunFormats, RunOptions, Series, Watch};
use crate::desk::Desk;

pub fn main() -> ExitCode {
    let words: Vec<_> = env::args_os().collect();
    let word = |index: usize| words.get(index).and_then(|word| word.to_str());
    // The grader starts itself again for work that needs a process of its own.
    let outcome = match word(1) {
        Some(sandbox::LAUNCHER_ARGUMENT) => {
            sandbox::serve();
            Ok(Exit::Passed)
        }
        Some(sandbox::PROBE_ARGUMENT) => {
            sandbox::probe(&words[2..]);
            Ok(Exit::Passed)
        }
        Some(UNPACK_ARGUMENT) => {
            unpack_standard_input(word(2).unwrap_or_default()).map(|()| Exit::Passed)
        }
        _ => execute(Cli::from_words(words)),
    };
    let exit = outcome.unwrap_or_else(|error| {
        terminal::error(&format!("{error:#}"));
        Exit::Fault
    });
    ExitCode::from(exit as u8)
}

/// Students may read what `run` and `stress` print, as in CI and on Gradescope.
fn audience_of(command: &Command) -> Audience {
    match command {
        Command::Run(args) if !args.show_hidden => Audience::Students,
        Command::Stress(_) => Audience::Students,
        _ => Audience::Staff,
    }
}

fn execute(cli: Cli) -> Result<Exit> {
    let command = cli.command;
    let needs_token = matches!(
        command,
        Command::Pull(_) | Command::Push(_) | Command::Mark(_)
    );
    let token = token::take_from_environment(needs_token)?;
    let is_logging = log::start(cli.verbose, audience_of(&command))?;
    let live = Live::new(!is_logging);
    let listener: &Listener<'_> = &|event| live.note(event);
    match command {
        Command::Run(args) => {
            let options = RunOptions {
                options: args.flags.into(),
                submission: args.submission,
                main: args.main,
                fail_fast: args.fail_fast,
                save_outputs: args.save_outputs,
                formats: RunFormats {
                    show_hidden: args.show_hidden,
                    gradescope: args.gradescope,
                },
                shard: args.shard,
                last_failures: args.watch.then(Vec::new),
            };
            if args.watch {
                watch(options, listener)
            } else {
                show::run(&app::run(&options, listener)?)
            }
        }
        Command::Grade(args) => grade(args, listener),
        Command::Mark(args) => mark(args, token, listener),
        Command::Pull(args) => pull_push::pull(args, token, listener),
        Command::Push(args) => pull_push::push(args, token, listener),
        Command::Merge(args) => show::merged(&app::merge(&MergeOptions {
            shards: args.shards,
            root: args.root,
            reports: args.reports,
            sheet: args.sheet.into(),
            gradescope: args.gradescope,
            accepted: args.accept,
            may_replace: args.replace,
        })?),
        Command::Copies(args) => {
            let flags = flags::Flags {
                root: args.root,
                reports: args.reports,
                sandbox: args.sandbox,
                ..Default::default()
            };
            let (found, folder) = app::copies(&app::CopiesOptions {
                options: flags.into(),
                class: args.class,
                search: app::Search {
                    earlier: args.earlier,
                    starters: args.starter,
                    pairs: args.pairs,
                },
            })?;
            show::copies(&found, &folder)
        }
        Command::Gradebook { root } => {
            show::gradebook(&app::gradebook(root.as_deref().unwrap_or(".".as_ref()))?)
        }
        Command::Solve { problem } => solve(problem),
        Command::Bless(args) => {
            let (options, solution) = (args.flags.into(), args.submission.as_deref());
            show::blessed(&app::bless(&options, solution, args.overwrite, listener)?)
        }
        Command::Init(args) => init(args),
        Command::Import(args) => {
            let activity = Activity {
                max_grade: args.max_grade,
                variation: args.variation,
            };
            let (settings, imported) = app::import(&args.file, &args.root, &activity)?;
            show::imported(&settings, &imported)
        }
        Command::Handout(args) => handout(args, listener),
        Command::Gen(GenArgs {
            count,
            seed,
            size,
            into,
            flags,
        }) => {
            let series = Series { count, seed, size };
            let made = app::generate(&flags.into(), series, into.as_deref(), listener)?;
            let cases = plural(count as usize, "case");
            say(&format!("{cases} in {}", shown(&made.folder)))?;
            if made.lacks_answers {
                say("Write their expected outputs with `autograde bless SOLUTION`.")?;
            }
            Ok(Exit::Passed)
        }
        Command::Stress(StressArgs {
            submission,
            count,
            seed,
            size,
            flags,
        }) => {
            let series = Series { count, seed, size };
            let stressed = app::stress(&flags.into(), &submission, series, listener)?;
            show::stressed(&stressed, series)
        }
        Command::Verify(args) => {
            show::verification(&app::verify(&args.flags.into(), args.fresh, listener)?)
        }
        Command::Doctor(args) => show::checkup(&app::doctor(args.root)?),
        Command::Completions { shell } => print(|out| {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "autograde", &mut script);
            out.write_all(&script)
        }),
        Command::Man => print(manual::write),
        Command::Schema => print(|out| writeln!(out, "{}", json_schema())),
    }
}

fn grade(args: GradeArgs, listener: &Listener<'_>) -> Result<Exit> {
    ensure!(
        args.owner.is_none() || args.add.len() == 1,
        "--as goes with one --add; put a student's files into one folder, and add each student's work by a command of its own"
    );
    let mut options = args.flags.into();
    let mut class = args.class;
    let mut sheet: Option<SheetOptions> = args.sheet.into();
    let continues_last = class.is_none() || !args.add.is_empty() || !args.only.is_empty();
    if continues_last && let Some(last) = GradeOptions::remembered(&options)? {
        options = last.options;
        class = class.or(Some(last.class));
        sheet = sheet.or(last.sheet);
    }
    let options = GradeOptions {
        options,
        class: class.context(
            "no class has been graded here yet; name one, as in `autograde grade download.zip`",
        )?,
        sheet,
        fresh: args.fresh,
        shard: args.shard,
        accepted: args.accept,
        added: args.add,
        owner: args.owner,
        only: args.only,
        may_replace: args.replace,
    };
    match args.slurm.map(u32::from) {
        Some(count) => show::merged(&app::grade_on_slurm(
            &options,
            count,
            &args.sbatch,
            listener,
        )?),
        None => show::class(&app::grade(&options, listener)?),
    }
}

fn print(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<Exit> {
    terminal::print(write).map(|()| Exit::Passed)
}

fn solve(problem: Problem) -> Result<Exit> {
    let mut output = BufWriter::with_capacity(64 << 10, io::stdout().lock());
    let mut input =
        io::BufReader::with_capacity(64 << 10, model::text::decoded(io::stdin().lock()));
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

fn watch(mut options: RunOptions, listener: &Listener<'_>) -> Result<Exit> {
    let watch = Watch::new(&options)?;
    loop {
        let mut out = io::stdout();
        if out.is_terminal() {
            let _ = write!(out, "\x1b[2J\x1b[H").and_then(|()| out.flush());
        }
        let shown = app::run(&options, listener).and_then(|outcome| {
            let results = outcome.report.submissions[0].cases.iter();
            let failed = results.filter(|result| result.verdict.is_failure());
            options.last_failures = Some(failed.map(|result| result.name.clone()).collect());
            show::run(&outcome)
        });
        if let Err(error) = shown {
            terminal::error(&format!("{error:#}"));
        }
        say("Watching for changes; Ctrl-C stops.")?;
        watch.wait_for_save()?;
    }
}

fn handout(args: HandoutArgs, listener: &Listener<'_>) -> Result<Exit> {
    if let Some(file) = &args.gradescope {
        let root = args.root.as_deref().unwrap_or(".".as_ref());
        let autograder = app::gradescope(root, args.executable.as_deref(), file)?;
        return show::autograder(&autograder, file);
    }
    let options = app::Options {
        root: args.root,
        is_unconfined: args.sandbox == flags::Switch::Off,
        ..app::Options::default()
    };
    let folder = args.folder.unwrap_or_default();
    let handout = app::handout(&options, &folder, !args.skip_starter_check, listener)?;
    show::handout(&handout, &folder)
}

fn mark(args: MarkArgs, token: Option<Token>, listener: &Listener<'_>) -> Result<Exit> {
    let marker = app::Marker::new(args.marker.as_deref())?;
    let (session, graded) = app::Session::open(
        args.flags.into(),
        args.class,
        args.sheet.into(),
        marker,
        listener,
    )?;
    show::faults(&graded.faults);
    let (file, notes) = (session.own_file(), graded.report.notes.clone());
    let desk = Desk::bind(session, graded, args.port, token)?;
    say(&format!("The marking desk is at {}", desk.address()))?;
    say(&format!(
        "That address lets anybody on this machine in, so keep it to yourself.\nMarks are saved in {} as you give them. Ctrl-C closes the desk.",
        shown(&file)
    ))?;
    for note in notes {
        say(&note)?;
    }
    if !args.no_open && desk.open_in_browser().is_err() {
        say("No browser could be started here; open the address in yours.")?;
    }
    desk.serve().map(|()| Exit::Passed)
}

fn init(args: InitArgs) -> Result<Exit> {
    let named = args.folder.as_deref().or(args.root.as_deref());
    let here = Path::new(".");
    for path in app::init(named.unwrap_or(here), args.problem, args.suite)? {
        say(&format!(
            "wrote {}",
            path.strip_prefix(here).unwrap_or(&path).display()
        ))?;
    }
    let quoted = |path: &Path| shell_line(&[path.to_string_lossy()]);
    let there = match named {
        Some(root) => format!(" -C {}", quoted(root)),
        None => String::new(),
    };
    let work = match args.suite {
        Some(_) => quoted(&named.unwrap_or("".as_ref()).join("starter")),
        None => "main.c".to_owned(),
    };
    say(&format!(
        "Try it with `autograde run{there}`, then judge a program with `autograde run{there} {work}`."
    ))?;
    Ok(Exit::Passed)
}
