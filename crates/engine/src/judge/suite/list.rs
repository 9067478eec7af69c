//! Learns which tests a suite has, by running it on the reference solution.

use std::collections::{BTreeMap, HashMap};
use std::fmt;

use anyhow::{Context, Result, anyhow, bail, ensure};
use model::log::{OrLog, hidden_work_if};
use model::text::{excerpt, printable, shown};
use model::{SubmissionReport, TimeSpan};
use sandbox::{Launcher, Run, Stop, Worker};

use super::build_log::{compile_errors, missed_network, other_errors};
use super::command::run_command;
use super::results::{Outcome, Results, TestResult};
use super::run::TestRunner;
use crate::assignment::{Case, Harness, OVERALL, Suite, Test, TestList, TestTraits};
use crate::intake::Upload;
use crate::judge::attempt::both_ends;
use crate::judge::classify::Requirements;
use crate::judge::{Attempt, Files, Fingerprint, Judge};
use crate::toolchain::{Program, Sources};

/// On the reference solution, a test may take this many times its limit.
const TIME_FACTOR: u32 = 60;

/// Then no student could pass one either.
#[derive(Debug)]
struct NoTests(String);

impl fmt::Display for NoTests {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

/// None only where the suite lists its tests itself. `case` stands for the whole suite.
/// What is wrong with a hidden one is told only `to_staff`.
pub fn tests_of(
    suite: &Suite,
    case: &Case,
    to_staff: bool,
    judge: &Judge<'_>,
    worker: &mut Worker<'_>,
) -> Result<Option<TestList>> {
    let _hidden = hidden_work_if(case.is_secret());
    if case.judging.access.container {
        judge.sandbox.check_containers()?;
    }
    if case.is_scored_by_grader() {
        return scored_tests(suite, case, to_staff, judge, worker).map(Some);
    }
    let cell_test = case
        .test()
        .filter(|test| test.harness.cell_tests().is_some());
    let listed = match cell_test {
        Some(test) if judge.assignment.reference.is_none() => {
            stated_tests(case, test, to_staff, judge, worker)
        }
        _ => list_tests(case, to_staff, judge, worker),
    };
    let has_run_none = listed.as_ref().is_err_and(|error| error.is::<NoTests>());
    let Some(typed) = suite.tests.as_ref().filter(|_| !has_run_none) else {
        return listed.map(Some);
    };
    // A typed list may leave out tests that the reference fails, but what the others state of
    // themselves must not be lost with that.
    let listed = match (listed, cell_test) {
        (Err(_), Some(test)) => Some(stated_tests(case, test, to_staff, judge, worker)?),
        (Err(error), None) if suite.states_traits => return Err(error),
        (listed, _) => listed.or_log("list the tests"),
    };
    let unknown =
        (listed.as_ref()).and_then(|all| typed.iter().find(|name| !all.names.contains(name)));
    if let (Some(name), Some(test)) = (unknown, case.test()) {
        let what = match cell_test {
            Some(_) => "has in `tests` a name that none of its tests has; fix or remove it",
            None => {
                "has in `tests` a name that the reference solution does not pass; fix or remove it"
            }
        };
        bail!(fault(test, to_staff, what, &printable(name)));
    }
    Ok(listed)
}

/// A reference that loses points may show that this machine lacks something, which would cost
/// every student the same. So the staff must then state the maximum.
fn scored_tests(
    suite: &Suite,
    case: &Case,
    to_staff: bool,
    judge: &Judge<'_>,
    worker: &mut Worker<'_>,
) -> Result<TestList> {
    if judge.assignment.reference.is_none() {
        ensure!(
            suite.points.is_some(),
            "its maximum is not known; set `reference` to a right solution, which makes each test a case, or set `points`"
        );
        let traits = TestTraits {
            weight: Some(0.0),
            ..TestTraits::default()
        };
        return Ok(TestList {
            names: vec![OVERALL.to_owned()],
            traits: [(OVERALL.to_owned(), traits)].into(),
            ..TestList::default()
        });
    }
    list_tests(case, to_staff, judge, worker)
}

/// Without a notebook, the runner of a notebook's tests names them all, and fails each.
fn stated_tests(
    case: &Case,
    test: &Test,
    to_staff: bool,
    judge: &Judge<'_>,
    worker: &mut Worker<'_>,
) -> Result<TestList> {
    let (tools, choice) = (judge.tools, &case.judging.program);
    let plan = tools.planner.plan(&Sources::none(), choice)?;
    let fingerprint = Fingerprint::of(case, &judge.staff, worker)?;
    let launcher = worker.launcher()?;
    tools.cached(("stated tests", fingerprint, &plan), || {
        let program = tools.builder.build(&plan, launcher)?.program;
        let runner = TestRunner {
            case,
            framework: choice.framework.context("a suite has no framework")?,
            attempt: &Attempt::solo(program.as_ref().context("the tests do not build")?),
            tools,
            time_limits: HashMap::new(),
            catches_exits: false,
            skipped_cells: Vec::new(),
        };
        let ran = runner.run(None, launcher)?;
        let results = ran.log.results(ran.log.events.len());
        if results.tests.is_empty() {
            let said = match results.breaks.first() {
                Some(broken) => excerpt(broken.message.as_bytes(), 20, 1500).text,
                None => ending_of(&ran.run, &ran.requirements),
            };
            let what = "has no test that can be read; fix its `files`";
            bail!(NoTests(fault(test, to_staff, what, &said)));
        }
        Ok(TestList {
            names: results.tests.iter().map(|test| test.name.clone()).collect(),
            duplicates: BTreeMap::new(),
            traits: traits_of(&results),
        })
    })
}

fn list_tests(
    case: &Case,
    to_staff: bool,
    judge: &Judge<'_>,
    worker: &mut Worker<'_>,
) -> Result<TestList> {
    let (test, tools) = (case.test().context("a case is no test")?, judge.tools);
    let reference = judge.assignment.reference.as_deref().context(
        "its tests are not known; set `reference` to a right solution, put one in submissions/accepted/, or list them as `tests = [...]`",
    )?;
    let (fingerprint, choice) = (
        Fingerprint::of(case, &judge.staff, worker)?,
        &case.judging.program,
    );
    let (upload, launcher) = (Upload::from_path(reference)?, worker.launcher()?);
    let mut files = Files::gather(&upload, &|_| false, judge.sandbox, launcher)?;
    files.add_companions(reference, &[], &|_| false, &tools.planner)?;
    let sources = files.sources(None, &[]);
    let plan = matches!(test.harness, Harness::Framework(_))
        .then(|| tools.planner.plan(&sources, choice))
        .transpose()?;
    let key = ("tests", fingerprint, &plan, &files.digest);
    tools.cached(key, || {
        let program = match &plan {
            Some(plan) => {
                let built = tools.builder.build(plan, launcher)?;
                let fault = fault(test, to_staff, "does not build", built.outcome.errors());
                (built.program.filter(|program| !program.is_partial())).context(fault)
            }
            None => {
                let files = judge.unbuilt(&sources, choice, &SubmissionReport::default())?;
                Ok(Program::of_files(&files, judge.sandbox.new_folder()?)?)
            }
        };
        let mut roomy = case.clone();
        roomy.limits.time = case.limits.time.saturating_mul(TIME_FACTOR);
        let names = program.and_then(|program| {
            let attempt = Attempt::solo(&program);
            passed_tests(&roomy, test, to_staff, &attempt, judge, launcher)
        });
        names.with_context(|| format!("with the reference solution {}", shown(reference)))
    })
}

fn passed_tests(
    case: &Case,
    test: &Test,
    to_staff: bool,
    attempt: &Attempt<'_>,
    judge: &Judge<'_>,
    launcher: &mut Launcher,
) -> Result<TestList> {
    let fault = |what: &str, said: &str| fault(test, to_staff, what, said);
    let (results, is_whole, ending, if_empty) = match &test.harness {
        &Harness::Framework(framework) => {
            let runner = TestRunner {
                case,
                framework,
                attempt,
                tools: judge.tools,
                time_limits: HashMap::new(),
                catches_exits: false,
                skipped_cells: Vec::new(),
            };
            let ran = runner.run(None, launcher)?;
            let events = &ran.log.events;
            let last = events.last().map_or("", |event| &event.name);
            let mut ending = ending_of(&ran.run, &ran.requirements);
            if !last.is_empty() {
                ending = format!("at {}, {ending}", printable(last));
            }
            let is_whole = ran.log.is_done() || events.is_empty();
            let if_empty = "runs no test; check its `files` and `args`";
            (ran.log.results(events.len()), is_whole, ending, if_empty)
        }
        Harness::Command { results: file, .. } => {
            let ran = run_command(case, None, file, attempt, judge, launcher)?;
            let mut ending = ending_of(&ran.run, &ran.requirements);
            if let Some(errors) = compile_errors(&ran.said).or_else(|| other_errors(&ran.said))
                && !ending.contains(errors.text.trim_end())
            {
                ending = format!("{}\n{}", ending.trim_end(), errors.text);
            }
            if missed_network(&ran.said) && !case.judging.access.container {
                ending = format!(
                    "{}\nIf it needs a loopback, as Gradle does, set `container = true`",
                    ending.trim_end()
                );
            }
            let results = match ran.results {
                Ok(results) => results,
                Err(cause) => bail!(fault(
                    &format!("leaves no readable {file}"),
                    &format!("{cause}; {ending}")
                )),
            };
            if test.harness.gives_scores() {
                let has_maximum = judge
                    .assignment
                    .suite_of(case)
                    .is_some_and(|suite| suite.points.is_some());
                return list_of_scores(&results, has_maximum)
                    .map_err(|(what, said)| anyhow!(fault(what, &said)));
            }
            // Every student would lose every test.
            let extra_time = case.limits.time - case.limits.time / TIME_FACTOR;
            let limit = ran.requirements.limits.time.saturating_sub(extra_time);
            let cpu = ran.run.facts.usage.cpu;
            if cpu > limit && ran.run.facts.stop.is_none() {
                let times = format!(
                    "it took {}, and may take {}",
                    TimeSpan(cpu),
                    TimeSpan(limit)
                );
                bail!(fault("is too slow; raise its `time_limit`", &times));
            }
            let is_whole = ran.run.facts.stop.is_none() && results.missing == 0;
            let if_empty =
                "reports no test; check that `results` is the file that its `command` writes";
            (results, is_whole, ending, if_empty)
        }
    };
    let mut all = results.breaks.iter().chain(&results.tests);
    if let Some(bad) = all.find(|result| result.outcome >= Outcome::Failed) {
        let said = excerpt(bad.message.as_bytes(), 20, 1500).text;
        let said = format!("{}: {said}", printable(&bad.name));
        let what = "fails a test; fix the solution or the test";
        bail!(fault(what, said.trim_start_matches(": ")));
    }
    if !is_whole {
        bail!(fault("does not run to its end", &ending));
    }
    let list = list_of(&results);
    if list.names.is_empty() {
        bail!(NoTests(fault(if_empty, &ending)));
    }
    Ok(list)
}

fn list_of(results: &Results) -> TestList {
    let (mut names, mut counts) = (Vec::new(), BTreeMap::new());
    for test in &results.tests {
        let worst = results.of(&test.name, 1);
        if worst.is_some_and(|result| result.outcome == Outcome::Passed) {
            let count = counts.entry(test.name.clone()).or_insert(0);
            *count += 1;
            if *count == 1 {
                names.push(test.name.clone());
            }
        }
    }
    counts.retain(|_, count| *count > 1);
    TestList {
        names,
        duplicates: counts,
        traits: traits_of(results),
    }
}

/// The error says what the suite does wrong, and what it has said.
fn list_of_scores(
    results: &Results,
    has_maximum: bool,
) -> Result<TestList, (&'static str, String)> {
    let said = |test: &TestResult| {
        let text = format!("{}: {}\n{}", test.name, test.message, test.for_staff.trim());
        excerpt(text.as_bytes(), 30, 2500).text
    };
    let loses_points = |test: &&TestResult| test.score < test.traits.weight;
    let total: f64 = results.tests.iter().filter_map(|test| test.score).sum();
    if total <= 0.0 {
        let shown = results
            .tests
            .iter()
            .filter(|test| test.outcome == Outcome::Failed || test.name == OVERALL);
        let said = Vec::from_iter(shown.take(3).map(said)).join("\n");
        return Err((
            "gives no points; fix the solution, or install what the grader needs",
            said,
        ));
    }
    if !has_maximum && let Some(test) = results.tests.iter().find(loses_points) {
        let what = "does not give full marks; fix the solution or install what the grader needs, or set `points` to the maximum if that is as it should be";
        return Err((what, said(test)));
    }
    Ok(TestList {
        names: results.tests.iter().map(|test| test.name.clone()).collect(),
        duplicates: BTreeMap::new(),
        traits: traits_of(results),
    })
}

fn traits_of(results: &Results) -> BTreeMap<String, TestTraits> {
    let stating = results
        .tests
        .iter()
        .filter(|test| test.traits != TestTraits::default());
    stating
        .map(|test| (test.name.clone(), test.traits))
        .collect()
}

fn ending_of(run: &Run, requirements: &Requirements) -> String {
    let ending = match run.facts.stop {
        Some(Stop::Cpu | Stop::Wall) => "took far longer than `time_limit` allows".to_owned(),
        _ => run.facts.describe(&requirements.bounds()),
    };
    format!("the run {ending}\n{}", both_ends(&run.stderr).text)
}

fn fault(test: &Test, to_staff: bool, what: &str, said: &str) -> String {
    match test.is_secret && !to_staff {
        true => format!("the suite {what}; `autograde verify` tells the staff more"),
        false => format!("the suite {what}\n{}", said.trim_end()),
    }
}
