//! Checks an assignment against its known right and wrong solutions.

mod cases;
mod free_points;
mod margins;

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use anyhow::Result;
use engine::assignment::{Assignment, KnownSolution, Needs};
use engine::runner::{Batch, Listener, Provenance, Skipping, Store, Submission};
use engine::toolchain::BuildOptions;
use model::log::OrLog;
use model::text::{listed, shown};
use model::{CaseResult, Obstacle, Verdict};

use super::options::Options;
use super::shard::short_digest;
use super::solutions::{JudgedSolution, judge_one, judge_solutions};
use super::workspace::Workspace;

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
    let assignment = options.load_for_staff(Needs::CasesAndExpected)?;
    let is_limit_derived = assignment.needs_time_limit;
    let workspace = Workspace::new(options, assignment, &[], listener)?;
    let assignment = &workspace.assignment;

    let mut solutions: Vec<&KnownSolution> = assignment.known_solutions.iter().collect();
    solutions.retain(|solution| solution.unsupported.is_none());
    let paths: Vec<&Path> = solutions.iter().map(|known| &*known.path).collect();
    // The reference has listed a suite's tests, but has not been held to their limits.
    let reference = assignment
        .reference
        .as_deref()
        .filter(|path| !paths.contains(path));

    let mut found = Verification {
        cases: assignment
            .cases
            .iter()
            .map(|case| case.name.clone())
            .collect(),
        warnings: [cases::duplicates(&assignment.cases)?, unused(assignment)].concat(),
        ..Verification::default()
    };
    let builds = BuildOptions {
        count: solutions.len(),
        ignores_cache: is_fresh,
    };
    let store = own_store(&assignment.root, is_fresh)?;
    workspace.with_batch(builds, |batch| {
        found.faults = cases::faults(batch)?;
        let batch = Batch {
            store: Some(&store),
            skipping: Skipping::Never,
            ..batch
        };
        if let Some(path) = reference {
            let submission = Submission::new(Provenance::Staff(path.to_owned()))?;
            found.check_reference(assignment, path, judge_one(batch, submission)?);
        }
        for (solution, judged) in solutions.iter().zip(judge_solutions(batch, &paths)?) {
            found.check_claim(assignment, solution, judged);
        }
        found.warnings.extend(free_points::warnings(batch)?);
        Ok(())
    })?;

    let has_accepted = found.solutions.iter().any(|(known, _)| known.is_accepted());
    if reference.is_none() && !has_accepted {
        let warning = "no solution in submissions/accepted/ ran, so nothing shows that the cases can be passed";
        found.warnings.push(warning.to_owned());
    }
    let margins = margins::measure(assignment, &found.solutions, is_limit_derived);
    found.margins = margins.lines;
    found.warnings.extend(margins.warnings);
    Ok(found)
}

/// Not the store of `grade`, whose runs may end early. The times hold for one machine.
fn own_store(root: &Path, is_fresh: bool) -> Result<Store> {
    let host = short_digest(rustix::system::uname().nodename());
    let folder = Store::folder_in(root).join("verify").join(host);
    // Where this fails, the store finds another place.
    fs::create_dir_all(&folder).or_log("make the folder of verify's results");
    Store::open(&folder, is_fresh)
}

impl Verification {
    fn check_reference(&mut self, assignment: &Assignment, path: &Path, judged: JudgedSolution) {
        let mut failures = Vec::new();
        if let Some(reason) = judged.why_it_cannot_run() {
            failures.push(format!("{}: {reason}", shown(path)));
        } else {
            for result in judged.failures() {
                let CaseResult { verdict, name, .. } = result;
                let message = result.message.as_deref().unwrap_or(verdict.meaning());
                failures.push(format!("{}: {verdict} on {name}: {message}", shown(path)));
            }
        }
        if assignment.suites.is_empty() {
            // A reference that only writes expected files may be too slow by design.
            self.warnings.extend(failures);
        } else {
            self.faults.extend(failures);
        }
        if !judged.report.cases.is_empty() {
            let solution = KnownSolution::of_reference(path, &assignment.root);
            self.solutions.push((solution, judged.report.cases));
        }
    }

    /// Checks that a solution gets the verdicts that its folder claims.
    fn check_claim(
        &mut self,
        assignment: &Assignment,
        solution: &KnownSolution,
        judged: JudgedSolution,
    ) {
        let results = &judged.report.cases;
        let fault = judge_error(results)
            .or_else(|| judged.why_it_cannot_run())
            .or_else(|| solution.check(assignment, results).err());
        if let Some(fault) = fault {
            let name = &solution.name;
            let is_grader_fault = matches!(judged.obstacle, Some(Obstacle::Fault(_)));
            if judged.report.builds.is_empty() && !is_grader_fault {
                // Packages carry solutions in many languages, of which a machine has a few.
                self.warnings.push(format!("{name} was not run: {fault}"));
            } else {
                self.faults.push(format!("{name}: {fault}"));
            }
        }
        if !results.is_empty() {
            self.solutions.push((solution.clone(), judged.report.cases));
        }
    }
}

fn judge_error(results: &[CaseResult]) -> Option<String> {
    let result = results
        .iter()
        .find(|result| result.verdict == Verdict::JudgeError)?;
    Some(format!("{}: {}", result.name, result.message.as_ref()?))
}

/// A warning for each part of the assignment that is passed over.
fn unused(assignment: &Assignment) -> Vec<String> {
    let mut warnings = Vec::new();
    let validators = assignment.unsupported_validators.iter();
    for path in validators.chain(&assignment.unchecked_data) {
        warnings.push(format!(
            "{} is not supported, and was not used",
            shown(path)
        ));
    }
    // A slip in a folder's name would otherwise pass unseen.
    let unknown = unknown_folders(assignment);
    if !unknown.is_empty() {
        warnings.push(format!(
            "nothing was run from {} in submissions/; solutions go in folders like accepted and wrong_answer",
            listed(&unknown)
        ));
    }
    for solution in &assignment.known_solutions {
        if let Some(reason) = &solution.unsupported {
            warnings.push(format!("{} was not run: {reason}", solution.name));
        }
    }
    warnings
}

/// The folders in `submissions/` that hold no known solution.
fn unknown_folders(assignment: &Assignment) -> BTreeSet<String> {
    let mut unknown = BTreeSet::new();
    let Ok(entries) = fs::read_dir(assignment.root.join("submissions")) else {
        return unknown;
    };
    for entry in entries.flatten() {
        let name = entry.file_name().to_string_lossy().into_owned();
        let prefix = format!("{name}/");
        let mut solutions = assignment.known_solutions.iter();
        if entry.path().is_dir() && !solutions.any(|known| known.name.starts_with(&prefix)) {
            unknown.insert(name);
        }
    }
    unknown
}
