//! Adds repeatable cases to an assignment.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Component, Path, PathBuf};
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use anyhow::{Result, ensure};
use engine::assignment::{Case, Needs};
use engine::problems::Problem;
use engine::runner::{Batch, Listener};
use engine::toolchain::BuildOptions;
use model::text::TextFile;
use parking_lot::Mutex;
use sandbox::Worker;

use super::options::Options;
use super::series::Series;
use super::source_of_cases::SourceOfCases;
use super::whole_file::write_whole;
use super::workspace::Workspace;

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
    let mut options = options.clone();
    let problem = options.overrides.problem.take();
    let mut assignment = options.load(Needs::Nothing)?;
    if assignment.cases.is_empty() && assignment.testcases == assignment.root {
        options.overrides.testcases = Some(assignment.root.join("testcases"));
        assignment = options.load(Needs::Nothing)?;
    }
    let workspace = Workspace::new(&options, assignment, &[], listener)?;
    workspace.with_batch(BuildOptions::default(), |batch| {
        write_cases(batch, problem, series, into)
    })
}

fn write_cases(
    batch: Batch<'_>,
    problem: Option<Problem>,
    series: Series,
    into: Option<&str>,
) -> Result<Generated> {
    let judge = batch.judge;
    let assignment = judge.assignment;
    let worker = &mut Worker::new(judge.sandbox);
    let source = SourceOfCases::new(judge, problem, worker)?;
    let folder = into.unwrap_or(&source.folder).trim_end_matches('/');
    let stays_inside = Path::new(folder)
        .components()
        .all(|part| matches!(part, Component::Normal(_)));
    ensure!(
        stays_inside && !folder.is_empty(),
        "--into takes a folder below testcases/, like `secret`; use --testcases for another place"
    );

    // All is made and checked before anything is written.
    let staged = judge.sandbox.new_folder()?;
    let files = Mutex::new(BTreeMap::new());
    let lacks_answers = AtomicBool::new(false);
    series.find(batch, worker, |draw, worker| {
        let name = format!("{folder}/size{}-seed{}", series.size, draw.seed);
        let input = source.input(draw.seed, series.size, worker)?;
        let answer = source.answer(&input, worker)?;
        lacks_answers.fetch_or(answer.is_none(), Relaxed);
        let input_path = assignment.testcases.join(format!("{name}.in"));
        let answer_path = assignment.expected_path(&Case {
            name,
            ..source.case(b"", None)?.0
        });
        let mut made = vec![(input_path, input)];
        if let Some(answer) = answer {
            made.push((answer_path, answer));
        }
        for (index, (target, content)) in made.into_iter().enumerate() {
            if let Ok(existing) = fs::read(&target) {
                ensure!(
                    existing == content,
                    "{} is already there with other content; delete it, or choose another --seed or --into",
                    target.display()
                );
            } else {
                let path = staged.join(format!("{}-{index}", draw.number));
                fs::write(&path, content)?;
                files.lock().insert(target, TextFile::new(path, true));
            }
        }
        Ok(None::<()>)
    })?;
    for (path, content) in files.into_inner() {
        write_whole(&path, &content, false)?;
    }
    Ok(Generated {
        folder: assignment.testcases.join(folder),
        lacks_answers: lacks_answers.into_inner(),
    })
}
