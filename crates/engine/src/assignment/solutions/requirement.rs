//! A claim about some cases, in words and as a check.

use model::text::printable;
use model::{CaseResult, Points, Verdict};

use super::claims::{Claim, ClaimedVerdict};
use crate::assignment::patterns::CasePattern;
use crate::assignment::scoring::is_outside;

#[derive(Clone, Debug)]
pub(super) struct Requirement {
    /// A pattern of case names, or None for all cases.
    cases: Option<String>,
    /// Its parts are requirements of their own.
    pub claim: Claim,
}

impl Requirement {
    /// All that a claim requires of `cases`: itself, what it implies, and then each of its parts.
    pub fn all_of(claim: &Claim, cases: Option<&str>) -> Vec<Self> {
        let of_cases = |claim| Self {
            cases: cases.map(str::to_owned),
            claim,
        };
        let mut requirements = vec![of_cases(claim.clone())];
        requirements.extend(claim.implied_by_time_use().map(of_cases));
        for (cases, part) in &claim.parts {
            requirements.extend(Self::all_of(part, Some(cases)));
        }
        requirements
    }

    /// None if it requires nothing.
    pub fn describe(&self) -> Option<String> {
        let claim = &self.claim;
        let mut phrases = Vec::new();
        if let Some(required) = &claim.required {
            phrases.push(format!("{} on some case", either(required)));
        }
        if let Some(permitted) = &claim.permitted {
            phrases.push(format!("{} on every case", either(permitted)));
        }
        if let Some(range) = claim.score_range() {
            phrases.push(format!("a score of {} to {}", range.start(), range.end()));
        }
        if let Some(text) = &claim.message {
            phrases.push(format!("the checker's message {text:?}"));
        }
        if phrases.is_empty() {
            return None;
        }
        Some(phrases.join(", ") + &self.of_which_cases())
    }

    fn of_which_cases(&self) -> String {
        match &self.cases {
            Some(cases) => format!(" of {}", printable(cases)),
            None => String::new(),
        }
    }

    pub fn check(&self, results: &[CaseResult], is_filtered: bool) -> Result<(), String> {
        let mut results: Vec<&CaseResult> = results.iter().collect();
        if let Some(cases) = &self.cases {
            let pattern = CasePattern::within_folders(cases);
            results.retain(|result| pattern.matches(&result.name));
        }
        self.check_each(&results)?;
        // With a filter, the case that would satisfy the rest may not have run.
        if !is_filtered {
            self.check_together(&results)?;
        }
        Ok(())
    }

    fn check_each(&self, results: &[&CaseResult]) -> Result<(), String> {
        let Some(permitted) = &self.claim.permitted else {
            return Ok(());
        };
        for result in results {
            if result.verdict != Verdict::Skipped && !covers(permitted, result.verdict) {
                return Err(format!(
                    "{}, but may only get {}",
                    describe_result(result),
                    either(permitted)
                ));
            }
        }
        Ok(())
    }

    fn check_together(&self, results: &[&CaseResult]) -> Result<(), String> {
        let (claim, of_cases) = (&self.claim, self.of_which_cases());
        if results.is_empty() {
            return Err(format!(
                "submissions.yaml speaks{of_cases}, which matches no case"
            ));
        }
        if let Some(required) = &claim.required
            && !results
                .iter()
                .any(|result| covers(required, result.verdict))
        {
            return Err(format!("gets {} on no case{of_cases}", either(required)));
        }
        let Points(score) = results.iter().map(|result| result.score).sum();
        if let Some(range) = claim.score_range()
            && is_outside(score, &range)
        {
            let (least, most) = range.into_inner();
            return Err(format!(
                "scores {score} on the cases{of_cases}, not {least} to {most}"
            ));
        }
        let mut messages = results
            .iter()
            .filter_map(|result| result.detail.as_ref()?.judge_message.as_ref());
        if let Some(text) = &claim.message
            && !text.is_empty()
            && !messages.any(|message| message.contains(text))
        {
            return Err(format!("the checker says {text:?} on no case{of_cases}"));
        }
        Ok(())
    }

    pub fn requires_timeout(&self) -> bool {
        self.claim.counts_for_time_limit()
            && self.claim.required.as_deref() == Some(&[ClaimedVerdict::Tle])
    }

    pub fn forbids_timeout(&self) -> bool {
        let permitted = self.claim.permitted.as_ref();
        self.cases.is_none()
            && self.claim.counts_for_time_limit()
            && permitted.is_some_and(|verdicts| !verdicts.contains(&ClaimedVerdict::Tle))
    }
}

fn covers(claimed: &[ClaimedVerdict], verdict: Verdict) -> bool {
    claimed
        .iter()
        .any(|claimed| claimed.verdicts().contains(&verdict))
}

/// Such as `WA or TLE`.
fn either(claimed: &[ClaimedVerdict]) -> String {
    let codes: Vec<_> = claimed
        .iter()
        .map(|claimed| claimed.verdicts()[0].code())
        .collect();
    codes.join(" or ")
}

pub(super) fn describe_result(result: &CaseResult) -> String {
    format!("gets {} on {}", result.verdict, printable(&result.name))
}
