//! Checks a known solution's results against its claims.

use model::text::printable;
use model::{CaseResult, Points, Verdict};

use super::KnownSolution;
use super::requirement::describe_result;
use crate::assignment::layout::Conventions;
use crate::assignment::{Assignment, Credit};

impl KnownSolution {
    /// `results` has one for each case, in order. An error says how they break a claim.
    pub fn check(&self, assignment: &Assignment, results: &[CaseResult]) -> Result<(), String> {
        check_all_judged(assignment, results)?;
        let is_filtered = !assignment.filter.is_empty();
        for requirement in &self.requirements {
            requirement.check(results, is_filtered)?;
        }
        if self.is_partly_accepted() && !is_filtered {
            self.check_partly_accepted(assignment, results)?;
        }
        Ok(())
    }

    fn check_partly_accepted(
        &self,
        assignment: &Assignment,
        results: &[CaseResult],
    ) -> Result<(), String> {
        let score: Points = results.iter().map(|result| result.score).sum();
        let most: Points = assignment.cases.iter().map(|case| case.max_score).sum();
        // The legacy format lets a solution be accepted with no points.
        let is_legacy = self.conventions == Conventions::LegacyPackage;
        let is_accepted = score > Points::ZERO || (is_legacy && is_accepted(assignment, results));
        if !is_accepted {
            Err("scores nothing".into())
        } else if score >= most {
            Err(format!("gets the full score of {most}"))
        } else {
            Ok(())
        }
    }
}

/// A case may be skipped only after a failure.
fn check_all_judged(assignment: &Assignment, results: &[CaseResult]) -> Result<(), String> {
    let first_with = |verdicts: &[Verdict]| {
        results
            .iter()
            .find(|result| verdicts.contains(&result.verdict))
    };
    if let Some(result) = first_with(&[Verdict::CompileError, Verdict::JudgeError]) {
        return Err(format!(
            "{}: {}",
            describe_result(result),
            result.verdict.meaning()
        ));
    }
    let has_failed = results
        .iter()
        .any(|result| ![Verdict::Accepted, Verdict::Skipped].contains(&result.verdict));
    if !has_failed && let Some(result) = first_with(&[Verdict::Skipped]) {
        return Err(format!("was not run on {}", printable(&result.name)));
    }
    if results.len() != assignment.cases.len() {
        return Err("was not run on every case".into());
    }
    Ok(())
}

/// Whether the top group accepts these verdicts.
fn is_accepted(assignment: &Assignment, results: &[CaseResult]) -> bool {
    let credit = |result: &CaseResult| Credit {
        verdict: result.verdict,
        partial: None,
    };
    let credits: Vec<Credit> = results.iter().map(credit).collect();
    let score = assignment.scoring.score(&assignment.cases, &credits);
    score.is_ok_and(|score| score.is_accepted)
}
