//! Whether a known solution's results bear out its claim.

use model::text::printable;
use model::{CaseResult, Points, Verdict};

use super::KnownSolution;
use super::claims::{Conventions, got};
use crate::assignment::{Assignment, Credit};

impl KnownSolution {
    /// An error says how the results, one per case and in order, break the claim.
    pub fn check(&self, assignment: &Assignment, results: &[CaseResult]) -> Result<(), String> {
        let with = |verdicts: &[_]| results.iter().find(|it| verdicts.contains(&it.verdict));
        if let Some(result) = with(&[Verdict::CompileError, Verdict::JudgeError]) {
            return Err(format!("{}: {}", got(result), result.verdict.meaning()));
        }
        let has_failed = results
            .iter()
            .any(|result| ![Verdict::Accepted, Verdict::Skipped].contains(&result.verdict));
        if let Some(result) = with(&[Verdict::Skipped]).filter(|_| !has_failed) {
            return Err(format!("was not run on {}", printable(&result.name)));
        }
        if results.len() != assignment.cases.len() {
            return Err("was not run on every case".into());
        }
        let is_filtered = !assignment.filter.is_empty();
        for demand in &self.demands {
            demand.check(results, is_filtered)?;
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
        let credit = |result: &CaseResult| Credit {
            verdict: result.verdict,
            partial: None,
        };
        let credits: Vec<_> = results.iter().map(credit).collect();
        let judged = || assignment.scoring.judge(&assignment.cases, &credits);
        // The legacy format lets a solution be accepted with no points.
        let is_legacy = self.conventions == Conventions::LegacyPackage;
        let is_accepted =
            score > Points::ZERO || (is_legacy && judged().is_ok_and(|all| all.accepted));
        if !is_accepted {
            Err("scores nothing".into())
        } else if score >= most {
            Err(format!("gets the full score of {most}"))
        } else {
            Ok(())
        }
    }
}
