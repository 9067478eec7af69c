//! `autograde init`.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};

use super::args::InitArgs;
use super::terminal::{self, Exit};
use super::whole_file::write_whole;
use crate::problems::Problem;
use crate::text::shell_line;

const SETTINGS: &str = include_str!("templates/settings.toml");
const SUM_IN_C: &str = include_str!("templates/sum.c");

pub fn init(args: &InitArgs) -> Result<Exit> {
    let named = args.folder.as_ref().or(args.root.as_ref());
    let root = named.map_or(Path::new("."), PathBuf::as_path);
    let files = files(args.problem)?;
    if let Some((name, _)) = files
        .iter()
        .find(|(name, _)| root.join(name).symlink_metadata().is_ok())
    {
        bail!(
            "{} is already there, and init overwrites nothing; start in another folder",
            root.join(name).display()
        );
    }
    for (name, content) in &files {
        write_whole(&root.join(name), content, false)?;
        terminal::say(&format!(
            "wrote {}",
            named.map_or(name.into(), |root| root.join(name)).display()
        ))?;
    }
    let there = named
        .map(|root| format!(" -C {}", shell_line(&[root.to_string_lossy()])))
        .unwrap_or_default();
    terminal::say(&format!(
        "Try it with `autograde run{there}`, then judge a program with `autograde run{there} main.c`."
    ))?;
    Ok(Exit::Passed)
}

fn files(problem: Option<Problem>) -> Result<Vec<(String, Vec<u8>)>> {
    let mut files = Vec::new();
    let (head, cases) = match problem {
        Some(problem) => {
            let inputs = [problem.sample().into()]
                .into_iter()
                .chain((1..=4).map(|seed| problem.generate(seed, 8)));
            let solved = inputs.map(|input: Vec<u8>| {
                let mut answer = Vec::new();
                problem
                    .solve(&mut input.as_slice(), &mut answer)
                    .map(|()| (input, answer))
            });
            let head = format!(
                "problem = \"{problem}\"      # built in: its solver, checker, generator and picture\ntime_limit = \"1s\"          # CPU time per case\nmemory_limit = \"32MB\"      # resident memory per case"
            );
            (head, solved.collect::<Result<Vec<_>, _>>()?)
        }
        None => {
            files.push(("submissions/accepted/sum.c".to_owned(), SUM_IN_C.into()));
            let head = "time_limit = \"2s\"          # CPU time per case\nmemory_limit = \"256MB\"     # resident memory per case";
            let sums = [(1, 2), (-5, 5), (2_000_000_000i64, 2_000_000_000)];
            (
                head.to_owned(),
                sums.map(|(a, b)| (format!("{a} {b}\n").into(), format!("{}\n", a + b).into()))
                    .into(),
            )
        }
    };
    files.insert(
        0,
        (
            "autograde.toml".to_owned(),
            SETTINGS.replace("HEAD", &head).into(),
        ),
    );
    for (number, (input, answer)) in (1..).zip(cases) {
        files.extend([
            (format!("testcases/{number}.in"), input),
            (format!("expected/{number}.out"), answer),
        ]);
    }
    Ok(files)
}
