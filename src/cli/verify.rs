//! `autograde verify`.

use std::collections::{BTreeSet, HashMap};
use std::fs;
use std::io::Read;
use std::time::Duration;

use anyhow::Result;

use super::flags::Flags;
use super::terminal::{self, BAD, Exit, GOOD, WARNING};
use super::workspace::{Workspace, judge_with_progress, slowest_case, why_it_cannot_run};
use crate::assignment::{Assignment, Case, Checker, KnownSolution, Needs};
use crate::judge::{Bench, Judge};
use crate::model::{TimeSpan, Verdict};
use crate::runner::{Batch, Entry, Graded, Origin, Skipping, map_in_parallel};
use crate::text::{Source, listed, plural};

const JUNK: &[u8] = b"junk 9e9 ~ -7 \x01 not an answer\n";

#[derive(Default)]
struct Findings {
    faults: Vec<String>,
    warnings: Vec<String>,
}

pub fn verify(flags: &Flags) -> Result<Exit> {
    let assignment = flags.load(Needs::CasesAndExpected, None)?;
    let is_derived = assignment.needs_time_limit;
    let workspace = Workspace::new(flags, assignment, &[])?;
    let assignment = &workspace.assignment;
    let judge = workspace.judge(assignment.known_solutions.len() >= 10)?;
    let mut found = Findings::default();
    let faults = map_in_parallel(&judge, workspace.jobs, &assignment.cases, |case, bench| {
        check_case(&judge, case, bench)
    })?;
    found.faults.extend(faults.into_iter().flatten());
    found.warnings.extend(duplicates(&assignment.cases)?);
    for path in assignment
        .unsupported_validators
        .iter()
        .chain(&assignment.unchecked_data)
    {
        found.warnings.push(format!(
            "{} is not supported, and was not used",
            terminal::shown(path)
        ));
    }

    found.warnings.extend(unknown_folders(assignment));
    let (solutions, skipped): (Vec<_>, Vec<_>) = assignment
        .known_solutions
        .iter()
        .partition(|solution| solution.unsupported.is_none());
    found.warnings.extend(skipped.iter().filter_map(|it| {
        Some(format!(
            "{} was not run: {}",
            it.name,
            it.unsupported.as_ref()?
        ))
    }));
    let entries = solutions
        .iter()
        .map(|solution| Entry::new(Origin::Staff(solution.path.clone())))
        .collect::<Result<Vec<_>>>()?;
    let graded = judge_with_progress(
        Batch {
            skipping: Skipping::Never,
            gives_feedback: false,
            ..Batch::new(&judge, workspace.jobs)
        },
        &entries,
    )?;
    let judged = check_claims(assignment, &solutions, &graded, &mut found);
    print_grid(assignment, &judged)?;
    if !judged.iter().any(|(solution, _)| solution.is_accepted()) {
        found.warnings.push("no solution in submissions/accepted/ ran, so nothing shows that the cases can be passed".to_owned());
    }
    report_margins(assignment, &judged, is_derived, &mut found)?;

    found
        .warnings
        .iter()
        .try_for_each(|warning| terminal::say_with(WARNING, "warning:", warning))?;
    found
        .faults
        .iter()
        .try_for_each(|fault| terminal::say_with(BAD, "fault:", fault))?;
    let checked = format!(
        "{} and {}",
        plural(assignment.cases.len(), "case"),
        plural(judged.len(), "solution")
    );
    if found.faults.is_empty() {
        terminal::say_with(GOOD, "sound:", &checked).map(|()| Exit::Passed)
    } else {
        terminal::say_with(
            BAD,
            "not sound:",
            &format!("{} in {checked}", plural(found.faults.len(), "fault")),
        )
        .map(|()| Exit::Failed)
    }
}

fn check_case(judge: &Judge<'_>, case: &Case, bench: &mut Bench<'_>) -> Result<Vec<String>> {
    judge.build_validators(case, bench)?;
    let mut faults = Vec::from_iter(
        judge
            .preflight(case, true, bench)
            .err()
            .map(|fault| format!("{fault:#}")),
    );
    if let Some(Err(fault)) = case
        .judging
        .problem
        .filter(|_| faults.is_empty())
        .map(|problem| problem.validate(&case.input))
    {
        faults.push(format!(
            "{} is not valid: {fault}",
            terminal::shown(&case.input.path)
        ));
    }
    for validator in &case.judging.input_validators {
        if let Err(reason) = judge.run_helper(validator, &[], &case.input, bench)? {
            faults.push(format!(
                "{} rejects the input of {}: it {reason}",
                terminal::shown(&validator.path),
                case.name
            ));
        }
    }
    let (Checker::Program(_), None, Some(expected)) = (
        &case.judging.checker,
        &case.judging.interactor,
        &case.expected,
    ) else {
        return Ok(faults);
    };
    let judged = judge.check(case, expected, true, bench)?;
    if !judged.verdict.passed() {
        faults.push(format!(
            "the checker does not accept the expected file of {}: {}",
            case.name,
            judged.told_to_staff()
        ));
    }
    let is_blank = expected
        .open()?
        .bytes()
        .flatten()
        .all(|byte| byte.is_ascii_whitespace());
    for (what, junk) in [("junk", JUNK), ("an empty output", b"")]
        .into_iter()
        .filter(|(_, junk)| !(is_blank && junk.is_empty()))
    {
        let judged = judge.check(case, &junk, false, bench)?.weighed_for(case);
        match judged.verdict {
            Verdict::Accepted => {
                faults.push(format!("the checker accepts {what} for {}", case.name))
            }
            Verdict::JudgeError => faults.push(format!(
                "on {what} for {}, {}",
                case.name,
                judged.told_to_staff()
            )),
            _ => {}
        }
    }
    Ok(faults)
}

/// A slip in a folder's name would otherwise pass unseen.
fn unknown_folders(assignment: &Assignment) -> Option<String> {
    let folders = fs::read_dir(assignment.root.join("submissions"))
        .ok()?
        .flatten();
    let names = folders
        .filter(|it| it.path().is_dir())
        .map(|it| it.file_name().to_string_lossy().into_owned());
    let is_known = |name: &String| {
        assignment
            .known_solutions
            .iter()
            .any(|it| it.name.starts_with(&format!("{name}/")))
    };
    let unknown: BTreeSet<String> = names.filter(|name| !is_known(name)).collect();
    (!unknown.is_empty()).then(|| {
        format!(
            "nothing was run from {} in submissions/; solutions go in folders like accepted and wrong_answer",
            listed(&unknown)
        )
    })
}

fn duplicates(cases: &[Case]) -> Result<Vec<String>> {
    let mut first_with = HashMap::new();
    let mut warnings = Vec::new();
    for case in cases {
        let input = blake3::Hasher::new()
            .update_reader(case.input.open()?)?
            .finalize();
        let first = *first_with
            .entry((input, &case.args, &case.files, &case.judging.program))
            .or_insert(&case.name);
        if *first != case.name {
            warnings.push(format!("{} is a duplicate of {first}", case.name));
        }
    }
    Ok(warnings)
}

/// Returns the solutions that ran.
fn check_claims<'a>(
    assignment: &Assignment,
    solutions: &[&'a KnownSolution],
    graded: &'a [Graded],
    found: &mut Findings,
) -> Vec<(&'a KnownSolution, &'a Graded)> {
    let mut judged = Vec::new();
    for (&solution, graded) in solutions.iter().zip(graded) {
        let (name, report) = (&solution.name, &graded.report);
        let judge_error = report
            .cases
            .iter()
            .find(|case| case.verdict == Verdict::JudgeError);
        let checker_said =
            judge_error.and_then(|case| Some(format!("{}: {}", case.name, case.message.as_ref()?)));
        match (
            checker_said.or(graded.fault.clone()),
            why_it_cannot_run(report),
        ) {
            (Some(fault), _) => found.faults.push(format!("{name}: {fault}")),
            // Packages carry solutions in many languages, of which a machine has a few.
            (None, Some(reason)) if report.builds.is_empty() => {
                found.warnings.push(format!("{name} was not run: {reason}"))
            }
            (None, Some(reason)) => found.faults.push(format!("{name}: {reason}")),
            (None, None) => found.faults.extend(
                solution
                    .check(assignment, &report.cases)
                    .err()
                    .map(|broken| format!("{name}: {broken}")),
            ),
        }
        if !report.cases.is_empty() {
            judged.push((solution, graded));
        }
    }
    judged
}

fn print_grid(assignment: &Assignment, judged: &[(&KnownSolution, &Graded)]) -> Result<()> {
    const CASES_PER_BLOCK: usize = 12;
    let width = judged
        .iter()
        .map(|(solution, _)| solution.name.chars().count())
        .max()
        .unwrap_or(0);
    for (block, cases) in assignment
        .cases
        .chunks(CASES_PER_BLOCK)
        .enumerate()
        .filter(|_| !judged.is_empty())
    {
        let first = block * CASES_PER_BLOCK;
        let numbers: String = (first + 1..=first + cases.len())
            .map(|number| format!(" {number:>4}"))
            .collect();
        let legend: Vec<String> = cases
            .iter()
            .zip(first + 1..)
            .map(|(case, number)| format!("{number} {}", case.name))
            .collect();
        terminal::say(&format!("{:width$}{numbers}", ""))?;
        for (solution, graded) in judged {
            let verdicts: String = graded
                .report
                .cases
                .iter()
                .skip(first)
                .take(cases.len())
                .map(|case| format!(" {:>4}", case.verdict))
                .collect();
            terminal::say(&format!("{:width$}{verdicts}", solution.name))?;
        }
        terminal::say(&format!("Cases: {}\n", legend.join(", ")))?;
    }
    Ok(())
}

fn report_margins(
    assignment: &Assignment,
    judged: &[(&KnownSolution, &Graded)],
    is_derived: bool,
    found: &mut Findings,
) -> Result<()> {
    // Each solution's case that comes nearest to its limit, or goes furthest past it.
    let tightest = |wanted: fn(&KnownSolution) -> bool| {
        let solutions = judged.iter().filter(move |(solution, graded)| {
            wanted(solution) && slowest_case(&graded.report).is_some()
        });
        solutions.filter_map(|(solution, graded)| {
            let shares = graded
                .report
                .cases
                .iter()
                .zip(&assignment.cases)
                .map(|(result, case)| {
                    let share =
                        result.cpu_ms.unwrap_or(0.0) / 1000.0 / case.limits.time.as_secs_f64();
                    (share, case.limits.time, &solution.name)
                });
            shares.max_by(|a, b| a.0.total_cmp(&b.0))
        })
    };
    let margins = assignment.time_margins;
    let took = |share: f64, limit: Duration| TimeSpan(limit.mul_f64(share));
    if let Some((share, limit, name)) =
        tightest(KnownSolution::is_accepted).max_by(|a, b| a.0.total_cmp(&b.0))
    {
        let how = if is_derived {
            ", derived from the accepted solutions"
        } else {
            ""
        };
        let margin = 1.0 / share.max(1e-3);
        terminal::say(&format!(
            "Time limit {}{how}. The slowest accepted is {name} at {}, a margin of {margin:.1}×.",
            TimeSpan(limit),
            took(share, limit)
        ))?;
        if margin < margins.accepted && !is_derived {
            found.warnings.push(format!("the time limit is less than {}× the time of {name}; a slower machine may fail right work", margins.accepted));
        }
    }
    let too_slow = tightest(KnownSolution::is_too_slow).filter(|&(share, ..)| share > 1.0);
    if let Some((share, limit, name)) = too_slow.min_by(|a, b| a.0.total_cmp(&b.0)) {
        terminal::say(&format!(
            "The quickest of those too slow is {name}, at {} or more.",
            took(share, limit)
        ))?;
        // A run is stopped at twice its limit, so no more than that can be seen.
        if share < margins.too_slow.min(2.0) {
            found.warnings.push(format!(
                "{name} is only just too slow; a faster machine may pass it"
            ));
        }
    }
    Ok(())
}
