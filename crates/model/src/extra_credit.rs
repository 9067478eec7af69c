//! What a submission must pass, as against what only adds to its score.

use super::{CaseInfo, CaseResult, HandedInOutput, Points, Status, SubmissionReport};

/// `cases` are always those of the submission's report.
impl SubmissionReport {
    /// Like [`Self::passed`], but extra credit may fail.
    pub fn passed_required(&self, cases: &[CaseInfo]) -> bool {
        self.status == Status::Graded
            && self.findings.is_empty()
            && self
                .required_results(cases)
                .all(|(result, _)| result.verdict.passed())
            && self
                .required_outputs(cases)
                .all(|output| output.verdict.passed())
    }

    /// The score that leaves nothing to gain.
    pub fn best_score(&self) -> Points {
        self.max_score + self.max_extra_credit
    }

    /// The results that are no extra credit, each with its case.
    pub(crate) fn required_results<'a>(
        &'a self,
        cases: &'a [CaseInfo],
    ) -> impl Iterator<Item = (&'a CaseResult, &'a CaseInfo)> {
        let results = self.cases.iter().zip(cases);
        results.filter(|(_, case)| !case.extra_credit)
    }

    pub(crate) fn required_outputs(
        &self,
        cases: &[CaseInfo],
    ) -> impl Iterator<Item = &HandedInOutput> {
        self.handed_in_outputs.iter().filter(|output| {
            let mut extra = cases.iter().filter(|case| case.extra_credit);
            !extra.any(|case| case.name == output.case)
        })
    }
}
