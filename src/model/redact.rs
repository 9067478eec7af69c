//! The one place that decides what students may see.

use std::collections::HashSet;
use std::ops::Deref;
use std::sync::Arc;

use super::{CaseResult, Report, ReportKind, SubmissionReport};

/// All that a format for students takes. Only this file can make one.
#[derive(Clone, Debug)]
pub struct StudentReport(Report);

impl Deref for StudentReport {
    type Target = Report;
    fn deref(&self) -> &Report {
        &self.0
    }
}

impl Report {
    /// Without all that is for the staff only.
    pub fn redact(mut self) -> StudentReport {
        self.notes.clear();
        let mut hidden = HashSet::new();
        for case in self.cases.iter_mut().filter(|case| case.hidden) {
            (case.limits, case.input) = (None, None);
            hidden.insert(&case.name);
        }
        for submission in &mut self.submissions {
            (submission.source_digest, submission.upload_digest) = (None, None);
            (submission.proposal, submission.staff_notes) = (None, Vec::new());
            submission.staff_flags.clear();
            for result in &mut submission.cases {
                result.redact(hidden.contains(&result.name));
            }
            for output in &mut submission.handed_in_outputs {
                output.message.take_if(|_| hidden.contains(&output.case));
            }
        }
        StudentReport(self)
    }

    /// With nothing taken out, where the staff ask for that with `--show-hidden`.
    pub fn disclose(self) -> StudentReport {
        StudentReport(self)
    }

    /// The report that one student gets: nothing of anybody else, and nothing hidden.
    pub fn for_student(&self, submission: &SubmissionReport) -> StudentReport {
        let own = Self {
            schema: self.schema,
            kind: ReportKind::Run,
            title: self.title.clone(),
            protection: self.protection,
            filter: self.filter.clone(),
            shard: None,
            lms: None,
            notes: Vec::new(),
            cases: self.cases.clone(),
            submissions: vec![submission.clone()],
        };
        own.redact()
    }
}

impl CaseResult {
    pub fn redact(&mut self, hidden: bool) {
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
