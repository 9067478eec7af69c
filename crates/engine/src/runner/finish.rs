//! Turns raw results into scores and statuses, in the same way for one run and for merged shards.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use model::{
    AutoReport, CaseInfo, CaseResult, Cause, Finding, Obstacle, Points, Report, ReportKind, Status,
    SubmissionReport, Verdict, most_frequent,
};
use source::rules::Rule;

use super::doubts::{Scope, weigh_doubts};
use super::raw::RawResults;
use crate::assignment::{Assignment, Case, Credit, Partial};

/// Students read the reason, so a fault's own words go to the staff alone.
const FAULT_REASON: &str =
    "the grader, a checker or a toolchain failed (JE), which is not the student's fault";

const LEAST_TELLING_CLASS: usize = 5;

pub fn finish(raw: RawResults, assignment: &Assignment) -> AutoReport {
    let mut report = raw.unscored;
    let scope = match (report.kind, &report.shard) {
        (ReportKind::Class, _) => Scope::Class,
        (ReportKind::Run, None) => Scope::Run,
        (ReportKind::Run, Some(_)) => Scope::SomeCases,
    };
    let mut obstacles = Vec::new();
    for (submission, mut evidence) in report.submissions.iter_mut().zip(raw.evidence) {
        let ran = |case: usize| submission.cases[case].verdict != Verdict::Skipped;
        let findings = evidence.findings.drain(..).filter(|(case, _)| ran(*case));
        let mut findings = Vec::from_iter(findings);
        keep_first_leaks(&report.cases, &mut findings);
        submission
            .findings
            .extend(findings.into_iter().map(|it| it.1));
        keep_first_explanation(&report.cases, &mut submission.cases);
        submission.stress_problem = stress_problem(assignment, &submission.cases);
        // A review that comes after the runs keeps the cases' points, for whoever settles it.
        let fault = judge_error(&report.cases, submission)
            .or_else(|| score_cases(assignment, &mut submission.cases, &evidence.partials).err());
        let obstacle = match (evidence.obstacle.take(), fault) {
            (Some(own @ Obstacle::Fault(_)), _) => Some(own),
            (review, fault) => fault.map(Obstacle::Fault).or(review),
        };
        match &obstacle {
            Some(Obstacle::Fault(_)) => submission.set_aside(Cause::Grader, FAULT_REASON),
            Some(Obstacle::Review(cause, reason)) => submission.set_aside(*cause, reason),
            None => {
                (submission.status, submission.score) = (Status::Graded, Some(submission.total()))
            }
        }
        obstacles
            .push(obstacle.or_else(|| weigh_doubts(submission, evidence, &report.cases, scope)));
    }
    if report.shard.is_none() && nobody_passes(&report, &assignment.cases) {
        stop_for_a_person(&mut report.submissions, &mut obstacles);
    }
    for (index, case) in report.cases.iter_mut().enumerate() {
        case.input
            .take_if(|_| !is_failed_by_any(index, &report.submissions));
    }
    AutoReport {
        unmarked: report,
        obstacles,
    }
}

/// Students have neither the staff's generator nor their reference, only the built-in ones.
fn stress_problem(assignment: &Assignment, results: &[CaseResult]) -> Option<String> {
    let failed = results.iter().filter(|it| it.verdict.is_failure());
    let failed: HashSet<&str> = failed.map(|it| it.name.as_str()).collect();
    let mut cases = (assignment.cases.iter()).filter(|it| it.hidden && failed.contains(&*it.name));
    Some(cases.find_map(|it| it.judging.problem)?.to_string())
}

pub fn is_failed_by_any(case: usize, submissions: &[SubmissionReport]) -> bool {
    let mut results = submissions.iter().filter_map(|it| it.cases.get(case));
    results.any(|result| result.verdict.is_failure())
}

/// Then the assignment or the machine is likelier to be wrong than the whole class.
pub fn nobody_passes(report: &Report, cases: &[Case]) -> bool {
    let results = report
        .submissions
        .iter()
        .flat_map(|it| it.cases.iter().zip(cases));
    let mut telling = results
        .filter(|(_, case)| case.needs_right_answer())
        .peekable();
    report.kind == ReportKind::Class
        && report.filter.is_empty()
        && report.submissions.len() >= LEAST_TELLING_CLASS
        && telling.peek().is_some()
        && !telling.any(|(it, _)| it.verdict.passed() || it.score > Points::ZERO)
}

fn stop_for_a_person(students: &mut [SubmissionReport], obstacles: &mut [Option<Obstacle>]) {
    let failures = students.iter().filter_map(SubmissionReport::usual_failure);
    let Some((usual, count)) = most_frequent(failures) else {
        return;
    };
    let (cause, all) = (Cause::NobodyPasses, students.len());
    let fault = format!(
        "{}, and {count} of {all} {}: {}. If the zeros are right, repeat this with `--accept {cause}`",
        cause.meaning(),
        usual.what_they_did(),
        usual.advice()
    );
    for (student, obstacle) in students
        .iter_mut()
        .zip(obstacles)
        .filter(|it| it.1.is_none())
    {
        let reason = "the staff must check the assignment first".to_owned();
        student.propose([(cause, reason)].into(), None);
        *obstacle = Some(Obstacle::Fault(fault.clone()));
    }
}

/// Or proved loop. A visible case comes first, as the student sees nothing of a hidden one.
pub fn first_crash(is_hidden: impl Fn(usize) -> bool, results: &[CaseResult]) -> Option<usize> {
    let has_place = |it: &CaseResult| {
        it.verdict == Verdict::RuntimeError || it.message.as_deref() == Some(model::ENDLESS)
    };
    let crashes = (0..results.len()).filter(|&case| has_place(&results[case]));
    crashes.min_by_key(|&case| is_hidden(case))
}

/// Each shard has those of its own first case with leaks, and their penalty.
fn keep_first_leaks(cases: &[CaseInfo], findings: &mut Vec<(usize, Finding)>) {
    let is_leak = |it: &Finding| it.rule == Rule::Leaks.name();
    let leaking = findings.iter().filter(|it| is_leak(&it.1)).map(|it| it.0);
    let first = leaking.min_by_key(|&case| (cases[case].hidden, case));
    findings.retain(|(case, it)| !is_leak(it) || Some(*case) == first);
}

/// Each shard explains its own first crash.
fn keep_first_explanation(cases: &[CaseInfo], results: &mut [CaseResult]) {
    let first = first_crash(|case| cases[case].hidden, results);
    let others = (results.iter_mut().enumerate()).filter(|(case, _)| Some(*case) != first);
    let details = others.filter_map(|(_, result)| result.detail.as_mut());
    details
        .filter(|it| it.explanation.is_some())
        .for_each(|it| {
            let detail = Arc::make_mut(it);
            let explanation = detail.explanation.take().unwrap_or_default();
            // A place that the program printed itself stays, as it does without shards.
            let printed = [&detail.stderr, &detail.failure].into_iter().flatten();
            let is_printed = |place: &str| printed.clone().any(|it| it.text.contains(place));
            (detail.crash).take_if(|it| {
                explanation.starts_with(&it.to_string()) && !is_printed(&it.to_string())
            });
        });
}

fn judge_error(cases: &[CaseInfo], submission: &SubmissionReport) -> Option<String> {
    let failed =
        (cases.iter().zip(&submission.cases)).find(|(_, it)| it.verdict == Verdict::JudgeError);
    let Some((case, result)) = failed else {
        let on_output = submission.verdicts().any(|it| it == Verdict::JudgeError);
        return on_output.then(|| "the checker failed on a handed-in output".to_owned());
    };
    let message = result.message.as_deref().filter(|_| !case.hidden);
    Some(format!("{}: {}", case.name, message.unwrap_or("JE")))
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
    let place: HashMap<&str, usize> = results.iter().map(|it| it.name.as_str()).zip(0..).collect();
    let places: Vec<_> = (assignment.cases.iter())
        .map(|case| place.get(case.name.as_str()).copied())
        .collect();
    let credit = |place: &Option<usize>| Credit {
        verdict: place.map_or(Verdict::Skipped, |at| results[at].verdict),
        partial: place.and_then(|at| partials[at]),
    };
    let scores = assignment.score(&places.iter().map(credit).collect::<Vec<_>>())?;
    for (place, score) in places.into_iter().zip(scores) {
        place.into_iter().for_each(|at| results[at].score = score);
    }
    Ok(())
}
