//! Adds repeatable cases to an assignment.

use std::fs;
use std::path::{Component, Path, PathBuf};

use anyhow::{Result, ensure};

use super::options::Options;
use super::source_of_cases::{Series, SourceOfCases};
use super::whole_file::write_whole;
use super::workspace::Workspace;
use crate::assignment::{Case, Needs};
use crate::judge::Judge;
use crate::problems::Problem;
use crate::runner::Listener;
use crate::sandbox::Bench;
use crate::text::TextFile;
use crate::toolchain::Builds;

pub struct Generated {
    pub folder: PathBuf,
    pub lacks_answers: bool,
}

/// `into` is a folder below `testcases/`.
pub fn generate(
    options: &Options,
    series: Series,
    into: Option<&str>,
    listener: &Listener<'_>,
) -> Result<Generated> {
    // The new cases will be judged by the file's settings, so those decide where they belong.
    let (problem, mut options) = (
        options.overrides.problem,
        options.with(|it| it.problem = None),
    );
    let mut assignment = options.load(Needs::Nothing)?;
    if assignment.cases.is_empty() && assignment.testcases == assignment.root {
        options.overrides.testcases = Some(assignment.root.join("testcases"));
        assignment = options.load(Needs::Nothing)?;
    }
    let workspace = Workspace::new(&options, assignment, &[], listener)?;
    workspace.with_batch(Builds::default(), |batch| {
        write_cases(batch.judge, problem, series, into)
    })
}

fn write_cases(
    judge: &Judge<'_>,
    problem: Option<Problem>,
    series: Series,
    into: Option<&str>,
) -> Result<Generated> {
    let (assignment, bench) = (judge.assignment, &mut Bench::new(judge.sandbox));
    let source = SourceOfCases::new(judge, problem, bench)?;
    let folder = into.unwrap_or(&source.folder).trim_end_matches('/');
    let stays_inside =
        (Path::new(folder).components()).all(|it| matches!(it, Component::Normal(_)));
    ensure!(
        stays_inside && !folder.is_empty(),
        "--into takes a folder below testcases/, like `secret`; use --testcases for another place"
    );

    // All is made and checked before anything is written.
    let (staged, mut files, mut lacks_answers) = (judge.sandbox.new_folder()?, Vec::new(), false);
    for seed in (0..series.count).map(|step| series.seed.wrapping_add(step.into())) {
        let name = format!("{folder}/size{}-seed{seed}", series.size);
        let input = source.input(seed, series.size, bench)?;
        let answer = source.answer(&input, bench)?;
        lacks_answers |= answer.is_none();
        let input_path = assignment.testcases.join(format!("{name}.in"));
        let answer_path = assignment.expected_path(&Case {
            name,
            ..source.case(&input, None)?
        });
        for (target, content) in [(input_path, input)]
            .into_iter()
            .chain(Some(answer_path).zip(answer))
        {
            if let Ok(existing) = fs::read(&target) {
                ensure!(
                    existing == content,
                    "{} is already there with other content; delete it, or choose another --seed or --into",
                    target.display()
                );
            } else {
                let path = staged.join(files.len().to_string());
                fs::write(&path, content)?;
                files.push((target, TextFile::new(path, true)));
            }
        }
    }
    (files.iter()).try_for_each(|(path, content)| write_whole(path, content, false))?;
    Ok(Generated {
        folder: assignment.testcases.join(folder),
        lacks_answers,
    })
}
