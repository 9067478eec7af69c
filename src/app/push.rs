//! Sends a class's grades to its LMS. The class is graded first, so no report can be stale.

use anyhow::{Context, Result, ensure};
use engine::assignment::deadline::AttemptRule;
use engine::runner::{Listener, Stage};
use grades::marks::MarkingScheme;
use grades::report::feedback_pages;
use lms::api::{Choices, Connection, FinalGrades, Plan, PulledFolder, Pushed};
use model::SubmissionReport;
use model::text::shown;

use super::grade::{GradeOptions, grade};
use super::marking::ClassOutcome;
use super::options::Options;
use super::pull::{is_pulled, root_as_typed};

/// Grades the class that was graded last, and works out what would change in the LMS.
pub fn plan_push<'a>(
    options: &Options,
    connection: &'a Connection,
    choices: &Choices,
    listener: &Listener<'_>,
) -> Result<(Plan<'a>, ClassOutcome)> {
    let request = GradeOptions::remembered(options)?
        .context("no class has been graded here yet; start with `autograde pull`")?;
    // From here on, no pull can change the work that the grades are for.
    let folder = PulledFolder::open(root_as_typed(options), connection)?;
    let outcome = grade(&request, listener)?;
    let is_pulled = is_pulled(options, &request.class);
    let (report, scheme) = (&outcome.report, &outcome.unmarked.scheme);
    let students = || report.submissions.iter();
    ensure!(
        is_pulled || students().any(|student| !student.origin.members.is_empty()),
        "the class that was graded last, {}, was not pulled and has no e-mail addresses or student numbers; use `autograde pull`, or give course.toml a roster",
        shown(&request.class)
    );
    let pages = feedback_pages(report).into_iter();
    let grades = FinalGrades {
        report,
        pages: pages.map(|page| outcome.folder.join(page)).collect(),
        counts_lateness: students().map(|it| counts_lateness(scheme, it)).collect(),
        max_grade: scheme.max_grade(),
        is_pulled,
    };
    let mut plan = Plan::new(connection, folder, &grades, choices)?;
    if !is_pulled {
        let class = shown(&request.class);
        let note = format!("These are the grades of {class}, the class that was graded last.");
        plan.preview.notes.push(note);
    }
    Ok((plan, outcome))
}

pub fn send(plan: Plan, listener: &Listener<'_>) -> Result<Pushed> {
    let stage = Stage::begin(listener, plan.preview.changes.len(), "grades");
    plan.send(&|| stage.advance(1))
}

/// Whether lateness is settled here. If not, it is left to any late policy of the LMS.
fn counts_lateness(scheme: &MarkingScheme, student: &SubmissionReport) -> bool {
    let Some(deadline) = &scheme.deadline else {
        return false;
    };
    if deadline.penalises() || deadline.attempt != AttemptRule::Last {
        return true;
    }
    // Lateness costs nothing here, but the LMS must not charge for time that we have given.
    let late = student.mark.as_ref().and_then(|mark| mark.late.as_ref());
    let our_due = late.and_then(|late| Some(late.dates.as_ref()?.due));
    match (our_due, student.origin.lms_due) {
        (Some(ours), Some(theirs)) => ours > deadline.time_zone.to_datetime(theirs.at),
        _ => true,
    }
}
