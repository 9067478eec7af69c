//! The view model: what a report says about a case, a submission and a class.
//!
//! Each format only lays these structs out, so the formats cannot disagree about whether there is
//! a score, why a case failed or who needs attention. Texts here are not yet escaped.
//!
//! A view hides nothing by itself. A format for students builds its view from a `StudentReport`,
//! from which the hidden parts have already been removed.

mod advice;
mod case;
mod class;
mod groups;
mod line_notes;
mod mark;
mod mistakes;
pub(super) mod phrases;
mod reviews;
mod statistics;
mod submission;
#[cfg(test)]
mod tests;

pub(super) use case::{CaseView, Crash, Disclosure, Memory, OutputView, Tone, diff_pieces};
pub(super) use class::ClassView;
pub use line_notes::{LineNote, NoteKind, line_notes};
pub(super) use mark::MarkView;
pub(super) use mistakes::Mistake;
use model::{CaseInfo, Protection, Report, ReportKind};
pub(super) use reviews::ReviewGroup;
pub(super) use statistics::{CaseRate, ScoreSummary};
pub(super) use submission::{MissingGrade, SubmissionView};

/// How many failures a file explains in full. The rest get a line each.
pub(super) const MAX_EXPLAINED: usize = 200;

pub(super) struct ReportView<'a> {
    pub kind: ReportKind,
    pub title: &'a str,
    pub protection: Protection,
    pub notes: &'a [String],
    /// A warning, if the report covers only part of the work.
    pub partial_notice: Option<String>,
    /// Whether only the cases that match `--filter` were run.
    pub is_filtered: bool,
    pub cases: &'a [CaseInfo],
    pub submissions: Vec<SubmissionView<'a>>,
    report: &'a Report,
}

impl<'a> ReportView<'a> {
    pub(super) fn new(report: &'a Report) -> Self {
        let view_of = |submission| SubmissionView::new(report, submission);
        Self {
            kind: report.kind,
            title: &report.title,
            protection: report.protection,
            notes: &report.notes,
            partial_notice: partial_notice(report),
            is_filtered: !report.filter.is_empty(),
            cases: &report.cases,
            submissions: report.submissions.iter().map(view_of).collect(),
            report,
        }
    }

    /// Whether the report reveals a hidden case, and so must not be handed to students.
    pub(super) fn reveals_hidden_cases(&self) -> bool {
        let is_revealed = |case| Disclosure::of(case) == Disclosure::Revealed;
        self.cases.iter().any(is_revealed)
    }
}

fn partial_notice(report: &Report) -> Option<String> {
    let mut sentences = Vec::new();
    if !report.filter.is_empty() {
        let globs = report.filter.join(", ");
        sentences.push(format!(
            "Only the cases that match {globs} were run, so this is not a whole grade."
        ));
    }
    if let Some(shard) = &report.shard {
        sentences.push(format!(
            "This is shard {} of {}; `autograde merge` joins them.",
            shard.index, shard.count
        ));
    }
    (!sentences.is_empty()).then(|| sentences.join(" "))
}
