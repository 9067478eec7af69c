//! Starts an assignment that passes at once.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use engine::problems::Problem;

use super::init_suite::SuiteStart;
use super::whole_file::write_whole;

const SETTINGS: &str = include_str!("templates/settings.toml");
const SUM_IN_C: &str = include_str!("templates/sum.c");

/// Returns the files that it wrote.
pub fn init(
    root: &Path,
    problem: Option<Problem>,
    suite: Option<&SuiteStart>,
) -> Result<Vec<PathBuf>> {
    let files = suite.map_or_else(|| files(problem), |it| Ok(it.files()))?;
    let paths: Vec<PathBuf> = files.iter().map(|(name, _)| root.join(name)).collect();
    if let Some(taken) = paths.iter().find(|path| path.symlink_metadata().is_ok()) {
        bail!(
            "{} is already there, and init overwrites nothing; start in another folder",
            taken.display()
        );
    }
    for (path, (_, content)) in paths.iter().zip(&files) {
        write_whole(path, content, false)?;
    }
    Ok(paths)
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
