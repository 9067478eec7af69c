//! What the staff gave and wrote.

use model::text::plural;
use model::{Comment, LateDates, Lateness, ManualMark, Mark, Points, SlipDays, SubmissionReport};

use super::phrases;

#[derive(Clone)]
pub(crate) struct MarkView<'a> {
    /// The final grade. Only a graded submission has one, and only if all cases were run.
    pub grade: Option<Points>,
    pub max_grade: Points,
    pub manual: &'a [ManualMark],
    pub late: Option<LateView>,
    pub slip_days: Option<SlipDays>,
    pub decisions: &'a [String],
    pub comments: &'a [Comment],
    work: &'a SubmissionReport,
}

#[derive(Clone)]
pub(crate) struct LateView {
    pub days: u32,
    hours: Option<u32>,
    pub penalty: Points,
    /// `Due Fri 2 Jan 2026, 23:59; handed in ...`, unless the staff set the days themselves.
    pub dates: Option<String>,
}

impl<'a> MarkView<'a> {
    pub(super) fn new(mark: &'a Mark, work: &'a SubmissionReport, may_have_grade: bool) -> Self {
        Self {
            grade: if may_have_grade { mark.grade } else { None },
            max_grade: mark.max_grade,
            manual: &mark.manual,
            late: mark.late.as_ref().map(LateView::new),
            slip_days: mark.slip_days,
            decisions: &mark.decisions,
            comments: &mark.comments,
            work,
        }
    }

    /// None for a general comment.
    pub(crate) fn location_of(&self, comment: &Comment) -> Option<String> {
        phrases::location(self.work, comment.file.as_deref(), comment.line)
    }
}

impl LateView {
    fn new(late: &Lateness) -> Self {
        Self {
            days: late.days,
            hours: late.hours,
            penalty: late.penalty,
            dates: late.dates.as_ref().map(describe_dates),
        }
    }

    /// `Late by 2 days`.
    pub(crate) fn label(&self) -> String {
        match self.hours {
            Some(hours) => format!("Late by {}", plural(hours as usize, "hour")),
            None => format!("Late by {}", plural(self.days as usize, "day")),
        }
    }
}

fn describe_dates(dates: &LateDates) -> String {
    const FORMAT: &str = "%a %-d %b %Y, %H:%M";
    let due = dates.due.strftime(FORMAT);
    let submitted = dates.submitted.strftime(FORMAT);
    match &dates.time_zone {
        Some(zone) => format!("Due {due}; handed in {submitted} ({zone})"),
        None => format!("Due {due}; handed in {submitted}"),
    }
}
