//! The one place that decides what students may see.

use std::collections::HashSet;
use std::sync::Arc;

use super::{CaseInfo, CaseResult, Report, SubmissionReport};

impl Report {
    /// Takes out all that is for the staff only.
    pub fn redact(&mut self) {
        self.notes.clear();
        self.cases.iter_mut().for_each(CaseInfo::redact);
        for submission in &mut self.submissions {
            submission.redact(&self.cases);
        }
    }

    /// The report that one student gets: nothing of anybody else, and nothing hidden.
    pub fn for_student(&self, submission: &SubmissionReport) -> Self {
        let mut report = Self {
            schema: self.schema,
            kind: super::ReportKind::Run,
            title: self.title.clone(),
            protection: self.protection,
            filter: self.filter.clone(),
            shard: None,
            lms: None,
            notes: Vec::new(),
            cases: self.cases.clone(),
            submissions: vec![submission.clone()],
        };
        report.redact();
        report
    }
}

impl CaseInfo {
    fn redact(&mut self) {
        if self.hidden {
            self.limits = None;
            self.input = None;
        }
    }
}

impl SubmissionReport {
    fn redact(&mut self, cases: &[CaseInfo]) {
        self.source_digest = None;
        let hidden: HashSet<&str> = cases
            .iter()
            .filter(|case| case.hidden)
            .map(|case| case.name.as_str())
            .collect();
        for result in &mut self.cases {
            result.redact(hidden.contains(result.name.as_str()));
        }
        for output in &mut self.handed_in_outputs {
            if hidden.contains(output.case.as_str()) {
                output.message = None;
            }
        }
    }
}

impl CaseResult {
    fn redact(&mut self, hidden: bool) {
        if hidden {
            // Every field is named, so that a new one has to be decided here.
            *self = Self {
                name: std::mem::take(&mut self.name),
                verdict: self.verdict,
                score: self.score,
                message: None,
                cpu_ms: None,
                wall_ms: None,
                memory_kib: None,
                detail: None,
            };
        } else if let Some(detail) = self.detail.as_mut().filter(|d| d.judge_message.is_some()) {
            Arc::make_mut(detail).judge_message = None;
        }
    }
}
