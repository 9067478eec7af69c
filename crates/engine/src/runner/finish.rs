//! Turns raw results into scores and statuses, in the same way for one run and for merged shards.

use std::collections::{HashMap, HashSet};
use std::mem;

use model::{
    AutoReport, CaseInfo, CaseResult, Cause, Finding, Obstacle, Points, Report, ReportKind, Status,
    SubmissionReport, Verdict, most_frequent,
};
use source::rules::Rule;

use super::crashes::drop_surplus_explanations;
use super::doubts::{Scope, weigh_doubts};
use super::raw::{Evidence, RawResults};
use crate::assignment::{Assignment, Case, Credit, Partial};

/// Students read the reason, so a fault's own words go to the staff alone.
const FAULT_REASON: &str =
    "the grader, a checker or a toolchain failed (JE), which is not the student's fault";

const MIN_CLASS_TO_SUSPECT: usize = 5;

pub fn finish(raw: RawResults, assignment: &Assignment) -> AutoReport {
    let mut report = raw.unscored;
    let scope = match (report.kind, &report.shard) {
        (ReportKind::Class, _) => Scope::Class,
        (ReportKind::Run, None) => Scope::Run,
        (ReportKind::Run, Some(_)) => Scope::SomeCases,
    };
    let mut obstacles = score_all(&mut report, raw.evidence, assignment, scope);
    if report.shard.is_none() && nobody_passes(&report, &assignment.cases) {
        hold_back_all_scores(&mut report.submissions, &mut obstacles);
    }
    for (index, case) in report.cases.iter_mut().enumerate() {
        if !is_failed_by_any(index, &report.submissions) {
            case.input = None;
        }
    }
    AutoReport {
        unmarked: report,
        obstacles,
    }
}

/// Scores attempts as a class's work is scored. They are no class, so all of them may fail.
pub fn finish_attempts(mut raw: RawResults, assignment: &Assignment) -> Vec<SubmissionReport> {
    score_all(&mut raw.unscored, raw.evidence, assignment, Scope::Class);
    raw.unscored.submissions
}

fn score_all(
    report: &mut Report,
    evidence: Vec<Evidence>,
    assignment: &Assignment,
    scope: Scope,
) -> Vec<Option<Obstacle>> {
    let submissions = report.submissions.iter_mut().zip(evidence);
    submissions
        .map(|(submission, evidence)| score(submission, evidence, &report.cases, assignment, scope))
        .collect()
}

/// Gives a submission its score and status. Returns what keeps it from being graded.
fn score(
    submission: &mut SubmissionReport,
    mut evidence: Evidence,
    cases: &[CaseInfo],
    assignment: &Assignment,
    scope: Scope,
) -> Option<Obstacle> {
    if submission.status == Status::Missing {
        return None;
    }
    submission.notebook_outputs = mem::take(&mut evidence.notebook_outputs);
    let mut findings = mem::take(&mut evidence.findings);
    findings.retain(|(case, _)| submission.cases[*case].verdict != Verdict::Skipped);
    keep_first_leaks(cases, &mut findings);
    let findings = findings.into_iter().map(|(_, finding)| finding);
    submission.findings.extend(findings);
    drop_surplus_explanations(cases, &mut submission.cases);
    submission.stress_problem = stress_problem(assignment, &submission.cases);
    add_hints(assignment, &mut submission.cases);

    // A review that comes after the runs keeps the cases' points, for whoever settles it.
    let fault = judge_error(cases, submission)
        .or_else(|| score_cases(assignment, &mut submission.cases, &evidence.partials).err());
    let obstacle = match (evidence.obstacle.take(), fault) {
        (Some(Obstacle::Fault(fault)), _) | (_, Some(fault)) => Obstacle::Fault(fault),
        (Some(review), None) => review,
        (None, None) => {
            submission.status = Status::Graded;
            submission.score = Some(submission.total());
            return weigh_doubts(submission, evidence, cases, scope);
        }
    };
    match &obstacle {
        Obstacle::Fault(fault) => {
            submission.set_aside(Cause::Grader, FAULT_REASON);
            submission.fault = Some(fault.clone());
        }
        Obstacle::Review(cause, reason) => submission.set_aside(*cause, reason),
    }
    Some(obstacle)
}

/// A hint is for a program that ran and failed by its own fault.
fn add_hints(assignment: &Assignment, results: &mut [CaseResult]) {
    let cases = assignment.cases.iter();
    let hints: HashMap<&str, &str> = cases
        .filter_map(|case| Some((case.name.as_str(), case.hint.as_deref()?)))
        .collect();
    for result in results {
        if result.verdict.is_failure() && result.verdict != Verdict::JudgeError {
            result.hint = hints.get(result.name.as_str()).map(|&hint| hint.to_owned());
        }
    }
}

/// Students have neither the staff's generator nor their reference, only the built-in ones.
fn stress_problem(assignment: &Assignment, results: &[CaseResult]) -> Option<String> {
    let failed: HashSet<&str> = results
        .iter()
        .filter(|result| result.verdict.is_failure())
        .map(|result| result.name.as_str())
        .collect();
    let problem = assignment
        .cases
        .iter()
        .filter(|case| case.hidden && failed.contains(case.name.as_str()))
        .find_map(|case| case.judging.problem)?;
    Some(problem.to_string())
}

pub fn is_failed_by_any(case: usize, submissions: &[SubmissionReport]) -> bool {
    submissions
        .iter()
        .filter_map(|submission| submission.cases.get(case))
        .any(|result| result.verdict.is_failure())
}

/// Then the assignment or the machine is likelier to be wrong than the whole class.
pub fn nobody_passes(report: &Report, cases: &[Case]) -> bool {
    let is_whole_class = report.kind == ReportKind::Class && report.filter.is_empty();
    let with_work = report.submissions.iter();
    let with_work = with_work.filter(|student| student.status != Status::Missing);
    if !is_whole_class || with_work.count() < MIN_CLASS_TO_SUSPECT {
        return false;
    }
    let mut results = report
        .submissions
        .iter()
        .flat_map(|submission| submission.cases.iter().zip(cases))
        .filter(|(_, case)| case.needs_right_answer())
        .peekable();
    results.peek().is_some()
        && !results.any(|(result, _)| result.verdict.passed() || result.score > Points::ZERO)
}

/// For a class in which nobody passes.
fn hold_back_all_scores(students: &mut [SubmissionReport], obstacles: &mut [Option<Obstacle>]) {
    let failures = students.iter().filter_map(SubmissionReport::usual_failure);
    let Some((usual, count)) = most_frequent(failures) else {
        return;
    };
    let cause = Cause::NobodyPasses;
    let fault = format!(
        "{}, and {count} of {} {}: {}. If the zeros are right, repeat this with `--accept {cause}`",
        cause.meaning(),
        students.len(),
        usual.what_they_did(),
        usual.advice()
    );
    for (student, obstacle) in students.iter_mut().zip(obstacles) {
        if obstacle.is_none() && student.status != Status::Missing {
            let reason = "the staff must check the assignment first".to_owned();
            student.propose([(cause, reason)].into(), None);
            *obstacle = Some(Obstacle::Fault(fault.clone()));
        }
    }
}

/// Each shard reports the leaks of its own first case that has any, but they cost points only once.
fn keep_first_leaks(cases: &[CaseInfo], findings: &mut Vec<(usize, Finding)>) {
    let is_leak = |finding: &Finding| finding.rule == Rule::Leaks.name();
    let first = findings
        .iter()
        .filter(|(_, finding)| is_leak(finding))
        .map(|(case, _)| *case)
        .min_by_key(|&case| (cases[case].hidden, case));
    findings.retain(|(case, finding)| !is_leak(finding) || Some(*case) == first);
}

/// Describes the first `JE`.
fn judge_error(cases: &[CaseInfo], submission: &SubmissionReport) -> Option<String> {
    for (case, result) in cases.iter().zip(&submission.cases) {
        if result.verdict == Verdict::JudgeError {
            let message = result.message.as_deref().filter(|_| !case.hidden);
            return Some(format!("{}: {}", case.name, message.unwrap_or("JE")));
        }
    }
    let mut verdicts = submission.verdicts();
    let is_on_output = verdicts.any(|verdict| verdict == Verdict::JudgeError);
    is_on_output.then(|| "the checker failed on a handed-in output".to_owned())
}

/// Fills in the scores of `results`, which are those of some or all of the assignment's cases.
/// The error says how a checker broke the scoring rules.
fn score_cases(
    assignment: &Assignment,
    results: &mut [CaseResult],
    partials: &[Option<Partial>],
) -> Result<(), String> {
    if results.is_empty() {
        return Ok(());
    }
    let names = results.iter().map(|result| result.name.as_str());
    let index_by_name: HashMap<&str, usize> = names.zip(0..).collect();
    // For each of the assignment's cases, where its result is.
    let indices: Vec<Option<usize>> = assignment
        .cases
        .iter()
        .map(|case| index_by_name.get(case.name.as_str()).copied())
        .collect();
    let credits: Vec<Credit> = indices
        .iter()
        .map(|index| Credit {
            verdict: index.map_or(Verdict::Skipped, |index| results[index].verdict),
            partial: index.and_then(|index| partials[index]),
        })
        .collect();
    for (index, score) in indices.into_iter().zip(assignment.score(&credits)?) {
        if let Some(index) = index {
            results[index].score = score;
        }
    }
    Ok(())
}
