//! Learns which tests a suite has, by running it on the reference solution.

use std::fmt;

use anyhow::{Context, Result, bail, ensure};

use super::results::Outcome;
use super::run::run_tests;
use crate::assignment::{Case, Harness, Suite, Test};
use crate::intake::Upload;
use crate::judge::attempt::both_ends;
use crate::judge::{Attempt, Files, Fingerprint, Judge};
use crate::sandbox::Bench;
use crate::text::{excerpt, printable, shown};
use crate::toolchain::Program;

/// The whole suite may take as long as this many tests.
const MOST_SLOW_TESTS: u32 = 60;

/// Then no student could pass one either.
#[derive(Debug)]
struct NoTests(String);

impl fmt::Display for NoTests {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

/// `case` stands for the whole suite. What is wrong with a hidden one is told only `to_staff`.
pub fn tests_of(
    suite: &Suite,
    case: &Case,
    to_staff: bool,
    judge: &Judge<'_>,
    bench: &mut Bench<'_>,
) -> Result<Vec<String>> {
    let listed = list_tests(case, to_staff, judge, bench);
    let has_run_none = listed.as_ref().is_err_and(|it| it.is::<NoTests>());
    let Some(typed) = suite.tests.as_ref().filter(|_| !has_run_none) else {
        return listed;
    };
    // A typed list may leave out tests that the reference fails.
    let unknown = listed
        .ok()
        .and_then(|all| typed.iter().find(|it| !all.contains(it)));
    if let (Some(name), Some(test)) = (unknown, case.test()) {
        let what =
            "has in `tests` a name that the reference solution does not pass; mend or remove it";
        bail!(fault(test, to_staff, what, &printable(name)));
    }
    Ok(typed.clone())
}

fn list_tests(
    case: &Case,
    to_staff: bool,
    judge: &Judge<'_>,
    bench: &mut Bench<'_>,
) -> Result<Vec<String>> {
    let (test, tools) = (case.test().context("a case is no test")?, judge.tools);
    let reference = judge.assignment.reference.as_deref().context(
        "its tests are not known; set `reference` to a right solution, put one in submissions/accepted/, or list them as `tests = [...]`",
    )?;
    let (fingerprint, choice) = (
        Fingerprint::of(case, &judge.staff, bench)?,
        &case.judging.program,
    );
    let (upload, launcher) = (Upload::from_path(reference)?, bench.launcher()?);
    let mut files = Files::gather(&upload, &|_| false, judge.sandbox, launcher)?;
    files.add_companions(reference, &[], &|_| false, &tools.planner)?;
    let sources = files.sources(None, &[]);
    let plan = matches!(test.harness, Harness::Framework(_))
        .then(|| tools.planner.plan(&sources, choice))
        .transpose()?;
    let key = ("tests", fingerprint, &plan, &files.digest);
    tools.remembered(key, || {
        let program = match &plan {
            Some(plan) => {
                let built = tools.builder.build(plan, launcher)?;
                let errors = built.outcome.errors();
                (built.program).with_context(|| fault(test, to_staff, "does not build", errors))
            }
            None => {
                let files = tools.planner.unbuilt(&sources, choice)?;
                Ok(Program::of_files(&files, judge.sandbox.new_folder()?)?)
            }
        };
        let mut roomy = case.clone();
        roomy.limits.time = case.limits.time.saturating_mul(MOST_SLOW_TESTS);
        let names = program.and_then(|program| {
            let ran = run_tests(
                (&roomy, test),
                None,
                &Attempt::solo(&program),
                tools,
                launcher,
            )?;
            passed(&ran, test, to_staff)
        });
        names.with_context(|| format!("with the reference solution {}", shown(reference)))
    })
}

fn passed(ran: &super::SuiteRun, test: &Test, to_staff: bool) -> Result<Vec<String>> {
    let (results, run) = (&ran.results, &ran.run);
    let ending = || {
        let ending = run.facts.describe(&ran.terms.bounds());
        format!("the run {ending}\n{}", both_ends(&run.stderr).text)
    };
    let mut all = results.breaks.iter().chain(&results.tests);
    if let Some(bad) = all.find(|it| !matches!(it.outcome, Outcome::Passed | Outcome::Skipped)) {
        let said = match bad.outcome {
            Outcome::Started => ending(),
            _ => excerpt(bad.message.as_bytes(), 20, 1500).text,
        };
        let said = format!("{}: {said}", printable(&bad.name));
        let said = said.trim_start_matches(": ");
        bail!(fault(
            test,
            to_staff,
            "fails a test; mend the solution or the test",
            said
        ));
    }
    let is_whole = matches!(test.harness, Harness::Command { .. }) || run.facts.succeeded();
    ensure!(
        is_whole && run.facts.stop.is_none(),
        fault(test, to_staff, "does not run to its end", &ending())
    );
    let passed = results
        .tests
        .iter()
        .filter(|it| it.outcome == Outcome::Passed);
    let names = Vec::from_iter(passed.map(|it| it.name.clone()));
    if names.is_empty() {
        let what = match test.harness {
            Harness::Command { .. } => {
                "reports no test; check that `results` is the file that its `command` writes"
            }
            Harness::Framework(_) => "runs no test; check its `files` and `args`",
        };
        bail!(NoTests(fault(test, to_staff, what, &ending())));
    }
    Ok(names)
}

fn fault(test: &Test, to_staff: bool, what: &str, said: &str) -> String {
    match test.is_secret && !to_staff {
        true => format!("the suite {what}; `autograde verify` tells the staff more"),
        false => format!("the suite {what}\n{}", said.trim_end()),
    }
}
