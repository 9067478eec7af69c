//! The one place that decides what students may see.
//!
//! Each struct is built anew and names every field, so a new one does not compile until somebody
//! has decided here whether students may see it.

use std::collections::HashSet;
use std::ops::Deref;
use std::sync::Arc;

use super::{
    CaseInfo, CaseResult, Detail, HandedInOutput, Mark, NotebookOutputs, Report, ReportKind,
    SubmissionReport,
};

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
    pub fn redact(self) -> StudentReport {
        let hidden_cases = self.cases.iter().filter(|case| case.is_withheld());
        let hidden: HashSet<&str> = hidden_cases.map(|case| case.name.as_str()).collect();
        let submissions = self.submissions.into_iter();
        let submissions = submissions.map(|it| it.redacted(&hidden)).collect();
        StudentReport(Self {
            schema: self.schema,
            kind: self.kind,
            title: self.title,
            protection: self.protection,
            filter: self.filter,
            shard: self.shard,
            lms: self.lms.clone(),
            notes: Vec::new(),
            cases: self.cases.into_iter().map(CaseInfo::redacted).collect(),
            submissions,
        })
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

impl CaseInfo {
    /// Whether students get only its verdict, its points and its hint.
    pub fn is_withheld(&self) -> bool {
        self.hidden && !self.released
    }

    fn redacted(self) -> Self {
        let is_shown = !self.is_withheld();
        Self {
            name: self.name,
            full_name: self.full_name.filter(|_| is_shown),
            group: self.group,
            hidden: self.hidden,
            released: self.released,
            visibility: self.visibility,
            max_score: self.max_score,
            extra_credit: self.extra_credit,
            limits: self.limits.filter(|_| is_shown),
            input: self.input.filter(|_| is_shown),
        }
    }
}

impl SubmissionReport {
    /// `hidden` are the names of the hidden cases.
    fn redacted(mut self, hidden: &HashSet<&str>) -> Self {
        for result in &mut self.cases {
            result.redact(hidden.contains(result.name.as_str()));
        }
        let notebooks = self.notebook_outputs.into_iter();
        let outputs = self.handed_in_outputs.into_iter();
        Self {
            id: self.id,
            name: self.name,
            status: self.status,
            score: self.score,
            max_score: self.max_score,
            max_extra_credit: self.max_extra_credit,
            review_reason: self.review_reason,
            review_cause: self.review_cause,
            fault: None,
            proposal: None,
            findings: self.findings,
            notes: self.notes,
            builds: self.builds,
            edits: self.edits,
            cases: self.cases,
            handed_in_outputs: outputs.map(|output| output.redacted(hidden)).collect(),
            rerun: self.rerun,
            staff_flags: Vec::new(),
            stress_problem: self.stress_problem,
            sources: self.sources,
            notebooks: self.notebooks,
            notebook_outputs: notebooks.map(NotebookOutputs::redacted).collect(),
            source_folder: self.source_folder,
            origin: self.origin,
            mark: self.mark.map(Mark::redacted),
            source_digest: None,
            upload_digest: None,
            staff_notes: Vec::new(),
        }
    }
}

impl HandedInOutput {
    fn redacted(self, hidden: &HashSet<&str>) -> Self {
        let is_hidden = hidden.contains(self.case.as_str());
        Self {
            case: self.case,
            file: self.file,
            verdict: self.verdict,
            score: self.score,
            max_score: self.max_score,
            message: if is_hidden { None } else { self.message },
        }
    }
}

impl NotebookOutputs {
    pub fn redacted(self) -> Self {
        let (outputs, note) = if self.is_secret {
            (Arc::default(), None)
        } else {
            (self.outputs, self.note)
        };
        Self {
            file: self.file,
            outputs,
            note,
            is_secret: self.is_secret,
        }
    }
}

impl Mark {
    fn redacted(self) -> Self {
        Self {
            manual: self.manual,
            submitted_at: self.submitted_at,
            late: self.late,
            slip_days: self.slip_days,
            decisions: self.decisions,
            grade: self.grade,
            max_grade: self.max_grade,
            comments: self.comments,
        }
    }
}

impl CaseResult {
    pub fn redact(&mut self, hidden: bool) {
        let is_shown = !hidden;
        let detail = self.detail.take().filter(|_| is_shown);
        *self = Self {
            name: std::mem::take(&mut self.name),
            verdict: self.verdict,
            score: self.score,
            message: self.message.take().filter(|_| is_shown),
            hint: self.hint.take(),
            cpu_ms: self.cpu_ms.filter(|_| is_shown),
            wall_ms: self.wall_ms.filter(|_| is_shown),
            memory_kib: self.memory_kib.filter(|_| is_shown),
            detail: detail.map(|detail| Arc::new(Arc::unwrap_or_clone(detail).redacted())),
        };
    }
}

impl Detail {
    fn redacted(self) -> Self {
        Self {
            diff: self.diff,
            slip: self.slip,
            output: self.output,
            output_digest: self.output_digest,
            stderr: self.stderr,
            failure: self.failure,
            picture: self.picture,
            dialogue: self.dialogue,
            explanation: self.explanation,
            judge_message: None,
            crash: self.crash,
            trace: self.trace,
            activity: self.activity,
            test_source: self.test_source,
        }
    }
}
