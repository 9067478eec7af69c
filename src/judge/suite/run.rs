//! One start of a suite's tests.

use std::fs;
use std::io::{self, Read};
use std::time::Duration;

use anyhow::Result;

use super::results::{Results, unescaped};
use crate::assignment::{Case, Harness, Test};
use crate::judge::Attempt;
use crate::judge::classify::Terms;
use crate::judge::folder::prepare;
use crate::languages::frameworks::{Framework, RESULTS_VARIABLE};
use crate::model::Bytes;
use crate::sandbox::{Job, Launcher, Run, no_input, open_left_file};
use crate::toolchain::Tools;

const LARGEST_RESULTS: Bytes = Bytes::mib(32);
/// A command also builds, and starts a runtime that is not known.
const COMMAND_TIME: Duration = Duration::from_secs(20);
const COMMAND_MEMORY: Bytes = Bytes::mib(1024);

pub struct SuiteRun {
    pub run: Run,
    pub terms: Terms,
    pub results: Results,
}

/// Runs the tests called `names`, or all, under the limits of `case`.
pub fn run_tests(
    (case, test): (&Case, &Test),
    names: Option<&[&str]>,
    attempt: &Attempt<'_>,
    tools: &Tools<'_>,
    launcher: &mut Launcher,
) -> Result<SuiteRun> {
    let (start_time, own_memory) = match test.harness {
        Harness::Framework(it) => (it.start_time, it.own_memory),
        Harness::Command { .. } => (COMMAND_TIME, COMMAND_MEMORY),
    };
    let mut terms = attempt.terms(case, tools, launcher)?;
    terms.exit_status = 0;
    terms.baseline.memory = terms.baseline.memory + own_memory;
    terms.limits.time += start_time;
    let folder = launcher.folder().to_owned();
    let mut job = prepare(
        attempt.program,
        case,
        &folder,
        terms.bounds(),
        &tools.planner,
    )?;
    let file = match &test.harness {
        Harness::Framework(framework) => select(&mut job, framework, names)?,
        Harness::Command { results, .. } => {
            // One that was handed in is no result.
            let _ = fs::remove_file(folder.join(results));
            results.clone()
        }
    };
    let run = launcher.run_noting_wait(&job, no_input()?, &mut io::sink(), attempt.need_core)?;
    let mut text = Vec::new();
    if let Some(file) = open_left_file(&folder, &file) {
        file.take(LARGEST_RESULTS.0).read_to_end(&mut text)?;
    }
    launcher.empty_folder()?;
    let text = String::from_utf8_lossy(&text);
    let results = match &test.harness {
        Harness::Framework(_) => Results::of_runner(&text),
        Harness::Command { .. } => Results::of_command(&text),
    };
    Ok(SuiteRun {
        run,
        terms,
        results,
    })
}

/// Tells the runner which tests are due. Returns the name of the file that it will write.
pub fn select(job: &mut Job, framework: &Framework, names: Option<&[&str]>) -> io::Result<String> {
    let file = format!(".{:032x}", fastrand::u128(..));
    (job.env).push((RESULTS_VARIABLE.to_owned(), job.folder.join(&file).into()));
    if let Some(names) = names {
        fs::write(
            job.folder.join(format!("{file}.tests")),
            names.join("\n") + "\n",
        )?;
        let plain = Vec::from_iter(names.iter().map(|it| unescaped(it)));
        let options = (framework.select)(&Vec::from_iter(plain.iter().map(|it| &**it)));
        job.argv.splice(1..1, options.into_iter().map(Into::into));
    }
    Ok(file)
}
