//! Starts an assignment that passes at once.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use engine::assignment::SETTINGS_FILE;
use engine::problems::Problem;

use super::init_suite::SuiteStart;
use super::whole_file::write_whole;

const SETTINGS: &str = include_str!("templates/settings.toml");
const SUM_IN_C: &str = include_str!("templates/sum.c");
const SUM_SETTINGS: &str = "\
time_limit = \"2s\"          # CPU time per case
memory_limit = \"256MB\"     # resident memory per case";
const SUM_OPERANDS: [(i64, i64); 3] = [(1, 2), (-5, 5), (2_000_000_000, 2_000_000_000)];

/// Each file's name and content.
type Files = Vec<(String, Vec<u8>)>;

/// Returns the files that it wrote.
pub fn init(
    root: &Path,
    problem: Option<Problem>,
    suite: Option<&SuiteStart>,
) -> Result<Vec<PathBuf>> {
    let files = match (suite, problem) {
        (Some(suite), _) => suite.files(),
        (None, Some(problem)) => files_of_problem(problem)?,
        (None, None) => files_of_sum(),
    };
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

fn files_of_sum() -> Files {
    let solution = ("submissions/accepted/sum.c".to_owned(), SUM_IN_C.into());
    let mut files = vec![settings_file(SUM_SETTINGS), solution];
    for (number, (a, b)) in (1..).zip(SUM_OPERANDS) {
        let input = format!("{a} {b}\n");
        let answer = format!("{}\n", a + b);
        files.extend(case_files(number, input.into(), answer.into()));
    }
    files
}

fn files_of_problem(problem: Problem) -> Result<Files> {
    let settings = format!(
        "\
problem = \"{problem}\"      # built in: its solver, checker, generator and picture
time_limit = \"1s\"          # CPU time per case
memory_limit = \"32MB\"      # resident memory per case"
    );
    let mut inputs: Vec<Vec<u8>> = vec![problem.sample().into()];
    inputs.extend((1..=4).map(|seed| problem.generate(seed, 8)));

    let mut files = vec![settings_file(&settings)];
    for (number, input) in (1..).zip(inputs) {
        let mut answer = Vec::new();
        problem.solve(&mut input.as_slice(), &mut answer)?;
        files.extend(case_files(number, input, answer));
    }
    Ok(files)
}

fn settings_file(first_lines: &str) -> (String, Vec<u8>) {
    let text = SETTINGS.replace("HEAD", first_lines);
    (SETTINGS_FILE.to_owned(), text.into())
}

fn case_files(number: u32, input: Vec<u8>, answer: Vec<u8>) -> Files {
    vec![
        (format!("testcases/{number}.in"), input),
        (format!("expected/{number}.out"), answer),
    ]
}
