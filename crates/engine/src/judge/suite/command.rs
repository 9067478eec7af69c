//! Judges the tests of a suite's `command`, which runs once, by the files that it writes.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::time::Duration;

use anyhow::Result;
use model::log::OrLog;
use model::names::{base_name, stem};
use model::text::{pattern, printable};
use model::{Bytes, Cause, Doubt, ReviewCondition, Verdict};
use sandbox::{Ending, Facts, Job, Launcher, Run, no_input, without_scratch_paths};

use super::build_log::{
    compile_errors, lacks_dependency, missed_network, other_errors, without_colours,
};
use super::libraries::add_libraries;
use super::results::{Outcome, Results};
use super::scores::read_scores;
use super::shared_build::SharedBuild;
use super::{DueTest, result_files, verdict};
use crate::assignment::{AUTOGRADER_FOLDER, AUTOGRADER_SCRIPT, Case, OVERALL, Partial, Suite};
use crate::judge::classify::Requirements;
use crate::judge::folder::prepare;
use crate::judge::shell::commands_of;
use crate::judge::student_fault::{doubt_unless_students_fault, has_crashed};
use crate::judge::{Attempt, Judge, Judged};
use crate::languages::diagnostics::{first_errors, is_error};
use crate::toolchain::Program;

const UNFINISHED: &str = "the grader did not finish";

/// What a command gets beyond the limits, as it also builds, and starts a runtime that is not known.
struct Allowance {
    time: Duration,
    memory: Bytes,
    disk: Bytes,
    files: u32,
}

const FOR_ANY_COMMAND: Allowance = Allowance {
    time: Duration::from_secs(20),
    memory: Bytes::mib(1024),
    disk: Bytes(0),
    files: 0,
};

const FOR_A_BUILD_SYSTEM: Allowance = Allowance {
    time: Duration::from_secs(60),
    memory: Bytes::mib(2048),
    disk: Bytes::mib(1024),
    files: 20_000,
};

pub struct CommandRun {
    pub run: Run,
    pub requirements: Requirements,
    /// Its standard error, and then its standard output.
    pub said: String,
    /// The error says why the file cannot be read. No file gives no results.
    pub results: Result<Results, String>,
}

/// `suite` is None while its tests are being listed.
pub fn run_command(
    case: &Case,
    suite: Option<&Suite>,
    results_file: &str,
    attempt: &Attempt<'_>,
    judge: &Judge<'_>,
    launcher: &mut Launcher,
) -> Result<CommandRun> {
    let tools = judge.tools;
    let mut requirements = attempt.requirements(case, tools, launcher)?;
    requirements.exit_status = 0;
    let shell_tools = tools
        .planner
        .tools_of(&commands_of(case).unwrap_or_default());
    let allowance = if shell_tools.has_build_system {
        FOR_A_BUILD_SYSTEM
    } else {
        FOR_ANY_COMMAND
    };
    requirements.baseline.memory = requirements.baseline.memory + allowance.memory;
    requirements.limits.time += allowance.time;
    let mut bounds = requirements.bounds();
    bounds.disk = bounds.disk + allowance.disk;
    bounds.files = bounds.files.saturating_add(allowance.files);
    let job_for = |program: &Program, folder: &Path| {
        let mut job = prepare(program, case, folder, bounds, &tools.planner)?;
        job.keeps_stderr = true;
        add_libraries(&mut job, case, judge)?;
        Ok(job)
    };
    let is_gradescope = case.judging.program.is_gradescope();
    let mut shared_build = None;
    if !is_gradescope {
        shared_build = SharedBuild::of(case, &job_for, judge, launcher);
    }
    let folder = launcher.folder().to_owned();
    let mut job = job_for(attempt.program, &folder)?;
    if is_gradescope {
        imitate_gradescope(&mut job, judge)?;
    } else if let Some(shared_build) = &shared_build {
        shared_build.add_to(&mut job);
    }
    result_files::remove_handed_in(&folder, results_file, case);
    let mut stdout = Vec::new();
    let mut run = launcher.run_reporting_idle(&job, no_input()?, &mut stdout, attempt.need_core)?;
    let files = result_files::read_files(&folder, results_file, case)?;
    launcher.empty_folder()?;
    let said = [run.stderr.whole.take().unwrap_or_default(), stdout].concat();
    let mut said = without_scratch_paths(&without_colours(&String::from_utf8_lossy(&said)));
    if shared_build.is_some() {
        said = said.replace(&format!("{AUTOGRADER_FOLDER}/"), "");
    }
    if shell_tools.probes_network && !missed_network(&said) {
        let probes = run
            .facts
            .denied
            .iter()
            .filter(|denial| denial.call == "socket");
        requirements.baseline.denied.extend(probes.cloned());
    }
    let results = if !case.is_scored_by_grader() {
        result_files::merge(&files, !has_ended_itself(&run.facts))
    } else if run.facts.stop.is_some() {
        Err(UNFINISHED.to_owned())
    } else {
        let results = read_scores(files.first().map_or("", |file| &file.text), suite, &said);
        // Many graders write a zero first, in case they do not finish.
        let is_zero = |results: &Results| {
            results
                .tests
                .iter()
                .all(|test| test.name == OVERALL && test.score <= Some(0.0))
        };
        if results.as_ref().is_ok_and(is_zero) && has_crashed(&said, &run.facts) {
            Err(UNFINISHED.to_owned())
        } else {
            results
        }
    };
    Ok(CommandRun {
        run,
        requirements,
        said,
        results,
    })
}

fn has_ended_itself(facts: &Facts) -> bool {
    facts.stop.is_none() && matches!(facts.ending, Ending::Exited(0..128))
}

/// The working folder has the autograder, the student's files and the metadata already.
fn imitate_gradescope(job: &mut Job, judge: &Judge<'_>) -> Result<()> {
    for name in ["results", "submission"] {
        fs::create_dir_all(job.folder.join(name))?;
    }
    let runnable = Permissions::from_mode(0o755);
    fs::set_permissions(job.folder.join(AUTOGRADER_SCRIPT), runnable)?;
    job.folder_alias = Some(AUTOGRADER_FOLDER.into());
    // Without a container, the sandbox leads each path below the alias to the folder.
    job.is_in_container |= judge
        .sandbox
        .check_containers()
        .or_log("use a container")
        .is_some();
    Ok(())
}

/// In the order of `tests`. None if the run must be repeated with no other work beside it.
pub fn judge(
    tests: &[DueTest<'_>],
    slowest: &Case,
    suite: &Suite,
    results_file: &str,
    attempt: &Attempt<'_>,
    judge: &Judge<'_>,
    launcher: &mut Launcher,
) -> Result<Option<Vec<Judged>>> {
    let ran = run_command(slowest, Some(suite), results_file, attempt, judge, launcher)?;
    if ran.requirements.deserves_rerun(&ran.run.facts) {
        return Ok(None);
    }
    let none = Results::default();
    let results = ran.results.as_ref().unwrap_or(&none);
    let result_of = |name: &str| results.of(name, suite.count_of(name));
    // Only the reference tells how many tests share a name.
    let names = suite.tests_to_run().iter();
    let unreported = names.filter(|name| result_of(name).is_none()).count();
    let may_lack_twin = suite.of_reference.is_none() && results.missing > unreported;
    let missing = if slowest.is_scored_by_grader() {
        missing_score(&ran, results_file, attempt.program)
    } else {
        missing_result(&ran, results_file, attempt.program)
    };
    let mut verdicts = Vec::new();
    for test in tests {
        let is_last = (results.tests.last()).is_some_and(|last| last.name == test.name);
        verdicts.push(match result_of(test.name) {
            Some(_) if is_last && may_lack_twin => {
                let reason = format!(
                    "{results_file} ends short of its plan, and more tests may have this name"
                );
                let mut judged = Judged::saying(Verdict::RuntimeError, &reason);
                judged.doubt = Some(Cause::Results.doubt(ReviewCondition::Always, reason));
                judged
            }
            Some(result) => verdict::of_result(result, test.case, &ran.run, &ran.requirements)?,
            None => {
                let mut judged =
                    verdict::of_failure(missing.clone(), test.case, &ran.run, &ran.requirements)?;
                judged.doubt = missing.doubt.clone().or(judged.doubt);
                // What a grader that has finished prints is the overall test's to show.
                if missing.partial.is_some() {
                    judged.detail = None;
                }
                judged
            }
        });
    }
    Ok(Some(verdicts))
}

/// The verdict of a test that a grader with scores does not report.
fn missing_score(ran: &CommandRun, results_file: &str, program: &Program) -> Judged {
    let Err(fault) = &ran.results else {
        // The grader's total is whole without it.
        let mut judged =
            Judged::saying(Verdict::WrongAnswer, "the grader did not report this test");
        judged.partial = Some(Partial::Score {
            score: 0.0,
            out_of: 0.0,
        });
        return judged;
    };
    let (verdict, ending) = ran
        .requirements
        .failure(&ran.run.facts, &ran.run.stderr)
        .unwrap_or((Verdict::RuntimeError, "ended".to_owned()));
    let mut judged = Judged::saying(
        verdict,
        format!("the grader {ending}, and {results_file} cannot be read: {fault}"),
    );
    if ran.said.lines().any(is_error) {
        judged.detail_mut().failure = Some(first_errors(ran.said.as_bytes()));
    }
    let reason = "the course's grader gave no score".to_owned();
    judged.doubt = doubt_unless_students_fault(&ran.said, &ran.run.facts, program, reason);
    judged
}

/// The verdict of a test that the file does not report.
fn missing_result(ran: &CommandRun, results_file: &str, program: &Program) -> Judged {
    let facts = &ran.run.facts;
    let mut results = ran.results.iter().flat_map(|results| &results.tests);
    let has_passes = results.any(|test| test.outcome == Outcome::Passed);
    let errors = compile_errors(&ran.said).filter(|_| !has_passes);
    let mut judged = match ran.requirements.failure(facts, &ran.run.stderr) {
        Some((Verdict::RuntimeError, _)) | None if errors.is_some() => {
            Judged::saying(Verdict::RuntimeError, "the tests do not compile")
        }
        Some((verdict, message)) => Judged::saying(verdict, message),
        None => Judged::saying(
            Verdict::RuntimeError,
            format!("{results_file} does not report this test"),
        ),
    };
    // CMake also tells of optional packages that it has not found.
    let is_uninstalled = !has_passes && errors.is_none() && lacks_dependency(&ran.said);
    if let Some(errors) = errors.or_else(|| other_errors(&ran.said)) {
        judged.detail_mut().failure = Some(errors);
    }
    // A program that was stopped or has crashed may have left half of the file.
    if let Err(fault) = &ran.results
        && has_ended_itself(facts)
    {
        let reason = format!("{results_file} cannot be read");
        judged.message = Some(format!("{reason}: {fault}"));
        judged.doubt = Some(Cause::Results.doubt(ReviewCondition::Always, reason));
    } else if is_uninstalled {
        let reason = "the build needs something that is not installed; install it, and name its folder in the suite's `library`";
        judged.doubt = Some(Cause::NotInstalled.doubt(ReviewCondition::Always, reason));
    } else if !has_passes {
        judged.doubt = misplaced_file(&ran.said, program);
    }
    judged
}

/// Where the command misses a file that the student has in another letter case or folder.
fn misplaced_file(said: &str, program: &Program) -> Option<Doubt> {
    let misses = pattern!(
        r"(?i)no such file|no rule to make|not found|cannot find|can't open|no module named"
    );
    let lines = said.lines().filter(|line| misses.is_match(line));
    let words =
        lines.flat_map(|line| line.split(|c: char| c.is_whitespace() || "'\"`:,()‘’".contains(c)));
    let mut missed = words
        .map(|word| word.trim_start_matches("./"))
        .filter(|word| !word.is_empty());
    missed.find_map(|word| {
        let is_it = |name: &&str| {
            [base_name(name), stem(name)]
                .iter()
                .any(|own| own.eq_ignore_ascii_case(base_name(word)))
        };
        let own = program.file_names().find(is_it)?;
        let is_in_place = program.file_names().any(|name| {
            name == word
                || name
                    .rsplit_once('.')
                    .is_some_and(|(start, _)| start == word)
        });
        let reason = format!(
            "the tests miss a file that may be {}, in another letter case or folder",
            printable(own)
        );
        (!is_in_place).then(|| Cause::Upload.doubt(ReviewCondition::Always, reason))
    })
}
