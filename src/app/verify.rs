//! Checks an assignment against its known right and wrong solutions.

use std::collections::{BTreeSet, HashMap};
use std::fs;
use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::Result;
use engine::assignment::{Assignment, Case, Checker, KnownSolution, Needs};
use engine::judge::{Staff, preflight};
use engine::runner::{Batch, Listener, Provenance, Skipping, Store, Submission};
use engine::toolchain::BuildOptions;
use model::text::{Source, listed, shown};
use model::{CaseResult, Obstacle, SubmissionReport, TimeSpan, Verdict};
use sandbox::Worker;

use super::options::Options;
use super::shard::short_digest;
use super::workspace::{Workspace, judge_all, judge_solutions, why_it_cannot_run};

const JUNK: &[u8] = b"junk 9e9 ~ -7 \x01 not an answer\n";

#[derive(Default)]
pub struct Verification {
    pub cases: Vec<String>,
    /// Each solution that ran, with a result for each case.
    pub solutions: Vec<(KnownSolution, Vec<CaseResult>)>,
    /// How far the solutions are from the time limit, in words.
    pub margins: Vec<String>,
    pub warnings: Vec<String>,
    pub faults: Vec<String>,
}

/// Unless it `is_fresh`, a solution runs only where it, the case or the machine has changed.
pub fn verify(options: &Options, is_fresh: bool, listener: &Listener<'_>) -> Result<Verification> {
    let assignment = options.load_for(Needs::CasesAndExpected, true)?;
    let is_derived = assignment.needs_time_limit;
    let workspace = Workspace::new(options, assignment, &[], listener)?;
    let assignment = &workspace.assignment;
    let runnable = || (assignment.known_solutions.iter()).filter(|it| it.unsupported.is_none());
    let builds = BuildOptions {
        count: runnable().count(),
        ignores_cache: is_fresh,
    };
    // Of a suite it has listed the tests, but without their limits.
    let is_known = |path: &&PathBuf| runnable().any(|it| it.path == **path);
    let reference = (assignment.reference.as_ref()).filter(|it| !is_known(it));
    let store = Some(&own_store(&assignment.root, is_fresh)?);
    let (faults, (failures, of_reference), auto) = workspace.with_batch(builds, |batch| {
        let faults = batch.workers.map(batch.cases, |case, worker| {
            check_case(&batch.judge.staff, case, worker)
        })?;
        let batch = Batch {
            store,
            skipping: Skipping::Never,
            gives_feedback: false,
            ..batch
        };
        let checked = reference.map(|it| check_reference(it, batch)).transpose()?;
        let auto = judge_solutions(batch, runnable())?;
        Ok((faults.concat(), checked.unwrap_or_default(), auto))
    })?;
    let mut found = Verification {
        cases: assignment.cases.iter().map(|it| it.name.clone()).collect(),
        warnings: [duplicates(&assignment.cases)?, unused(assignment)].concat(),
        faults,
        ..Verification::default()
    };
    // One that only writes expected files may be too slow by design.
    match assignment.suites.is_empty() {
        true => found.warnings.extend(failures),
        false => found.faults.extend(failures),
    }
    if let Some(path) = reference.filter(|_| !of_reference.is_empty()) {
        let solution = KnownSolution::of_reference(path, &assignment.root);
        found.solutions.push((solution, of_reference));
    }
    for (solution, (report, obstacle)) in
        runnable().zip(auto.unmarked.submissions.into_iter().zip(auto.obstacles))
    {
        found.check_claim(assignment, solution, report, obstacle);
    }
    if reference.is_none() && !found.solutions.iter().any(|it| it.0.is_accepted()) {
        let warning = "no solution in submissions/accepted/ ran, so nothing shows that the cases can be passed";
        found.warnings.push(warning.to_owned());
    }
    found.check_margins(assignment, is_derived);
    Ok(found)
}

/// Not that of `grade`, whose runs may end early. The times hold for one machine.
fn own_store(root: &Path, is_fresh: bool) -> Result<Store> {
    let system = rustix::system::uname();
    let host = short_digest(system.nodename());
    let folder = Store::folder_in(root).join("verify").join(host);
    // Where that fails, the store finds another place.
    let _ = fs::create_dir_all(&folder);
    Store::open(&folder, is_fresh)
}

/// Returns its faults, and its results.
fn check_reference(path: &Path, batch: Batch<'_>) -> Result<(Vec<String>, Vec<CaseResult>)> {
    let reference = [Submission::new(Provenance::Staff(path.to_owned()))?];
    let auto = judge_all(batch, &reference)?;
    let report = &auto.unmarked.submissions[0];
    let failed = report.cases.iter().filter(|it| !it.verdict.passed());
    let failures = failed.map(|it| {
        format!(
            "{} on {}: {}",
            it.verdict,
            it.name,
            it.message.as_deref().unwrap_or(it.verdict.meaning())
        )
    });
    let faults = why_it_cannot_run(report, auto.obstacles[0].as_ref())
        .map_or_else(|| failures.collect(), |it| vec![it]);
    let faults = faults.iter().map(|it| format!("{}: {it}", shown(path)));
    Ok((faults.collect(), report.cases.clone()))
}

fn check_case(staff: &Staff<'_>, case: &Case, worker: &mut Worker<'_>) -> Result<Vec<String>> {
    let fault = preflight(case, staff, worker)?;
    let mut faults = Vec::from_iter(fault.map(|fault| format!("{fault:#}")));
    if let Some(Err(fault)) = case
        .judging
        .problem
        .filter(|_| faults.is_empty())
        .map(|problem| problem.validate(&case.input))
    {
        faults.push(format!("{} is not valid: {fault}", shown(&case.input.path)));
    }
    for validator in &case.judging.input_validators {
        if let Err(reason) = staff.run_helper(validator, &[], &case.input, worker)? {
            faults.push(format!(
                "{} rejects the input of {}: it {reason}",
                shown(&validator.path),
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
    let judged = staff.check(case, expected, true, worker)?;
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
        let judged = staff.check(case, &junk, false, worker)?.weighed_for(case);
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

/// What of the assignment is passed over.
fn unused(assignment: &Assignment) -> Vec<String> {
    let files = (assignment.unsupported_validators.iter()).chain(&assignment.unchecked_data);
    let files = files.map(|path| format!("{} is not supported, and was not used", shown(path)));
    let solutions = (assignment.known_solutions.iter()).filter_map(|it| {
        Some(format!(
            "{} was not run: {}",
            it.name,
            it.unsupported.as_ref()?
        ))
    });
    files
        .chain(unknown_folders(assignment))
        .chain(solutions)
        .collect()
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
        let input = case.input.digest_as_read()?;
        let first = *first_with
            .entry((
                input,
                &case.task,
                &case.args,
                &case.files,
                &case.judging.program,
            ))
            .or_insert(&case.name);
        if *first != case.name {
            warnings.push(format!("{} is a duplicate of {first}", case.name));
        }
    }
    Ok(warnings)
}

impl Verification {
    fn check_claim(
        &mut self,
        assignment: &Assignment,
        solution: &KnownSolution,
        report: SubmissionReport,
        obstacle: Option<Obstacle>,
    ) {
        let name = &solution.name;
        let judge_error = (report.cases.iter()).find(|it| it.verdict == Verdict::JudgeError);
        let checker_said =
            judge_error.and_then(|it| Some(format!("{}: {}", it.name, it.message.as_ref()?)));
        let fault = checker_said.or(why_it_cannot_run(&report, obstacle.as_ref()));
        match fault.or_else(|| solution.check(assignment, &report.cases).err()) {
            // Packages carry solutions in many languages, of which a machine has a few.
            Some(reason)
                if report.builds.is_empty() && !matches!(obstacle, Some(Obstacle::Fault(_))) =>
            {
                self.warnings.push(format!("{name} was not run: {reason}"));
            }
            fault => self.faults.extend(fault.map(|it| format!("{name}: {it}"))),
        }
        if !report.cases.is_empty() {
            self.solutions.push((solution.clone(), report.cases));
        }
    }

    fn check_margins(&mut self, assignment: &Assignment, is_derived: bool) {
        // Each solution's case that comes nearest to its limit, or goes furthest past it.
        let tightest = |wanted: fn(&KnownSolution) -> bool| {
            let solutions = self.solutions.iter().filter(move |it| wanted(&it.0));
            solutions.filter_map(|(solution, results)| {
                let shares = results
                    .iter()
                    .zip(&assignment.cases)
                    .filter_map(|(result, case)| {
                        let limit = case.limits.time;
                        Some((
                            result.cpu_ms? / 1000.0 / limit.as_secs_f64(),
                            limit,
                            &solution.name,
                        ))
                    });
                shares.max_by(|a, b| a.0.total_cmp(&b.0))
            })
        };
        let wanted = assignment.time_margins;
        let slowest = tightest(KnownSolution::is_accepted).max_by(|a, b| a.0.total_cmp(&b.0));
        if let Some((share, limit, name)) = slowest {
            let how = if is_derived {
                ", derived from the accepted solutions"
            } else {
                ""
            };
            let (took, margin) = (TimeSpan(limit.mul_f64(share)), 1.0 / share.max(1e-3));
            self.margins.push(format!(
                "Time limit {}{how}. The slowest accepted is {name} at {took}, a margin of {margin:.1}×.",
                TimeSpan(limit)
            ));
            if margin < wanted.accepted && !is_derived {
                self.warnings.push(format!(
                    "the time limit is less than {}× the time of {name}; a slower machine may fail right work",
                    wanted.accepted
                ));
            }
        }
        let too_slow = tightest(KnownSolution::is_too_slow).filter(|&(share, ..)| share > 1.0);
        if let Some((share, limit, name)) = too_slow.min_by(|a, b| a.0.total_cmp(&b.0)) {
            let took = TimeSpan(limit.mul_f64(share));
            let margin = format!("The quickest of those too slow is {name}, at {took} or more.");
            self.margins.push(margin);
            // A run is stopped at twice its limit, so no more than that can be seen.
            if share < wanted.too_slow.min(2.0) {
                let warning = format!("{name} is only just too slow; a faster machine may pass it");
                self.warnings.push(warning);
            }
        }
    }
}
