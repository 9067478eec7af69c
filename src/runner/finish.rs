//! Turns raw results into scores and statuses, in the same way for one run and for merged shards.

use std::collections::HashMap;
use std::sync::Arc;

use super::raw::{Evidence, RawResults};
use crate::assignment::{Assignment, Credit, Partial};
use crate::model::Cause;
use crate::model::{
    AutoReport, CaseInfo, CaseResult, Obstacle, ReportKind, Status, SubmissionReport, Verdict,
};

/// Students read the reason, so a fault's own words go to the staff alone.
const FAULT_REASON: &str =
    "the grader, a checker or a toolchain failed (JE), which is not the student's fault";

pub fn finish(raw: RawResults, assignment: &Assignment) -> AutoReport {
    let mut report = raw.unscored;
    let mut obstacles = Vec::new();
    for (submission, mut evidence) in report.submissions.iter_mut().zip(raw.evidence) {
        let ran = |case: usize| submission.cases[case].verdict != Verdict::Skipped;
        let mismatches = evidence.mismatches.drain(..).filter(|(case, _)| ran(*case));
        submission.findings.extend(mismatches.map(|it| it.1));
        keep_first_explanation(&report.cases, &mut submission.cases);
        // A review that comes after the runs keeps the cases' points, for whoever settles it.
        let fault = judge_error(&report.cases, submission)
            .or_else(|| score_cases(assignment, &mut submission.cases, &evidence.partials).err());
        // The other shards' cases may pass.
        evidence
            .doubts
            .retain(|_| report.shard.is_none() || report.kind == ReportKind::Class);
        let obstacle = match (weigh_doubts(submission, evidence, report.kind), fault) {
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
        obstacles.push(obstacle);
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

pub fn is_failed_by_any(case: usize, submissions: &[SubmissionReport]) -> bool {
    let mut results = submissions.iter().filter_map(|it| it.cases.get(case));
    results.any(|result| result.verdict.is_failure())
}

/// Whether a program was run on some of `cases`, and passed none.
pub fn passes_nothing(cases: &[usize], results: &[CaseResult]) -> bool {
    let mut verdicts = cases.iter().map(|&case| results[case].verdict);
    verdicts.clone().any(|it| it != Verdict::Skipped) && !verdicts.any(Verdict::passed)
}

/// A visible case comes first, as the student sees nothing of a hidden one.
pub fn first_crash(is_hidden: impl Fn(usize) -> bool, results: &[CaseResult]) -> Option<usize> {
    let crashes = (0..results.len()).filter(|&case| results[case].verdict == Verdict::RuntimeError);
    crashes.min_by_key(|&case| is_hidden(case))
}

/// Each shard explains its own first crash.
fn keep_first_explanation(cases: &[CaseInfo], results: &mut [CaseResult]) {
    let first = first_crash(|case| cases[case].hidden, results);
    let others = (results.iter_mut().enumerate()).filter(|(case, _)| Some(*case) != first);
    let details = others.filter_map(|(_, result)| result.detail.as_mut());
    details
        .filter(|it| it.explanation.is_some())
        .for_each(|it| Arc::make_mut(it).explanation = None);
}

/// A doubt is a review in a class, and else a note.
fn weigh_doubts(
    submission: &mut SubmissionReport,
    evidence: Evidence,
    kind: ReportKind,
) -> Option<Obstacle> {
    if evidence.obstacle.is_some() {
        return evidence.obstacle;
    }
    let doubt = (evidence.doubts.into_iter()).find(|it| passes_nothing(&it.0, &submission.cases));
    match (doubt, kind) {
        (Some((_, doubt)), ReportKind::Class) => {
            return Some(Obstacle::Review(
                doubt.cause,
                format!("it passes no case; {}", doubt.reason),
            ));
        }
        (doubt, _) => submission.notes.extend(doubt.map(|it| it.1.reason)),
    }
    if evidence.is_score_open {
        return Some(Obstacle::Review(Cause::Rule, evidence.unchecked.join("; ")));
    }
    submission.notes.extend(evidence.unchecked);
    None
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
