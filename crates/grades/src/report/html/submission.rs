//! One submission: its score, what concerns all cases, the failures, and then every case.

use std::io;

use maud::{Markup, html};
use model::{BuildReport, Place, Points, Report, Status, SubmissionReport};

use super::message::Message;
use super::page::Page;
use super::parts::{Text, anchor, badge, extra_credit_tag, partial_notice, quoted};
use super::source_section::SourceSection;
use super::{case, case_table, mark};
use crate::report::Sources;
use crate::report::view::{CaseView, MAX_EXPLAINED, ReportView, SubmissionView, Tone, phrases};

/// How many failures start unfolded.
const OPEN_CARDS: usize = 3;
/// Beyond this, a square per case is no longer a picture.
const MAX_SQUARES: usize = 120;

pub(super) fn write(
    report: &ReportView,
    submission: &SubmissionView,
    sources: &Sources,
    report_notes: &[String],
    page: &mut Page,
) -> io::Result<()> {
    let source = &SourceSection::new(sources, submission);
    page.add(heading(report.title, submission))?;
    page.add(partial_notice(report))?;
    page.add(review(submission))?;
    page.add(notes(report_notes, submission))?;
    page.add(mark::section(submission, source))?;
    page.add(problems_in_source(submission, source))?;

    page.add(hints(submission))?;

    let explained = cases_to_explain(submission);
    if !explained.is_empty() {
        page.add(html! { h2 { "What went wrong" } })?;
    }
    page.add(cards(&explained, submission, source))?;
    page.add(advice(submission))?;
    page.add(handed_in_outputs(submission))?;
    page.add(case_table::section(submission, &explained))?;
    page.add(source.section())?;
    page.add(html! {
        @for built in submission.builds.iter().filter(|build| build.errors.is_none()) {
            h2 { "The program" }
            (build(built, source))
        }
    })
}

/// Compile errors, findings, failed cases with their diffs and pictures, and handed-in outputs, for
/// a page that shows the source itself. It withholds only what `report` does.
pub fn failures(report: &Report, submission: &SubmissionReport) -> Markup {
    let source = &SourceSection::empty(submission);
    let submission = &SubmissionView::new(report, submission);
    html! {
        (problems_in_source(submission, source))
        (cards(&cases_to_explain(submission), submission, source))
        (handed_in_outputs(submission))
    }
}

fn cases_to_explain<'a>(submission: &'a SubmissionView) -> Vec<&'a CaseView<'a>> {
    let mut failures = submission.failures();
    failures.retain(|case| !case.is_withheld());
    failures.truncate(MAX_EXPLAINED);
    failures
}

fn cards(cases: &[&CaseView], submission: &SubmissionView, source: &SourceSection) -> Markup {
    html! {
        @for (position, failed) in cases.iter().enumerate() {
            (case::card(failed, submission, source, position < OPEN_CARDS))
        }
    }
}

fn heading(title: &str, submission: &SubmissionView) -> Markup {
    html! {
        header.top.(submission.tone()) {
            div {
                h1 { (Text(title)) }
                p.quiet { (Text(&submission.who())) }
            }
            @if let Some(figure) = submission.headline() {
                p.score { small { (figure.label) } b { (figure.earned) } " / " (figure.max) }
            } @else if submission.status == Status::Missing {
                p.score.none { "Nothing handed in" }
            } @else if submission.status == Status::Review {
                p.score.none { "No score yet" }
            }
            @if !submission.cases.is_empty() { (verdict_counts(submission)) }
        }
    }
}

fn verdict_counts(submission: &SubmissionView) -> Markup {
    html! {
        div.outcome {
            @if submission.cases.len() <= MAX_SQUARES {
                div.squares aria-hidden="true" {
                    @for case in &submission.cases {
                        i.(Tone::of(case.verdict)) title=(Text(case.name)) {}
                    }
                }
            }
            p.tally {
                strong { (submission.cases_passed()) }
                @for (verdict, count) in submission.failure_counts() {
                    " " span.quiet { b { (count) } " × " (verdict.meaning()) }
                }
                @if !submission.findings.is_empty() {
                    " " span.quiet { b { (submission.findings.len()) } " × rule broken" }
                }
            }
            @if let Some(extra_credit) = submission.extra_credit() { p.quiet { (extra_credit) "." } }
        }
    }
}

fn review(submission: &SubmissionView) -> Markup {
    html! {
        @if let Some(review) = &submission.review {
            div.callout.warn {
                p { strong { "A person has to look at this submission before it gets a score." } }
                p.message { (Message(review.reason)) }
                @if let Some(proposal) = &review.proposal { p { "As judged, it " (proposal) "." } }
            }
        }
    }
}

fn notes(report_notes: &[String], submission: &SubmissionView) -> Markup {
    let notes = [report_notes, submission.notes, submission.staff_notes].concat();
    html! {
        @if !notes.is_empty() {
            ul.callout { @for note in &notes { li.message { (Message(note)) } } }
        }
    }
}

/// The grader's edits, the failed builds and the broken rules.
fn problems_in_source(submission: &SubmissionView, source: &SourceSection) -> Markup {
    let failed_builds = submission.builds.iter().filter(|it| it.errors.is_some());
    html! {
        @for edit in submission.edits {
            h2 { "Edited by the grader: " code { (Text(&edit.file)) } }
            div.card.body { (quoted(&edit.diff)) }
        }
        @for (position, failed) in failed_builds.enumerate() {
            h2 id=[(position == 0).then_some(anchor::BUILD)] { "The program did not compile" }
            (build(failed, source))
        }
        @if !submission.findings.is_empty() { h2 { "Rules of the assignment" } }
        @for finding in submission.findings {
            p.callout.bad {
                @if let Some(place) = Place::of(&finding.file, finding.line) {
                    (source.link(&place)) " "
                } @else if let Some(file) = &finding.file {
                    code { (Text(file)) } " "
                }
                (Message(&finding.message)) " "
                span.quiet { "(" (Text(&finding.rule)) ")" }
                @if finding.penalty > Points::ZERO {
                    " " strong { "−" (phrases::points(finding.penalty)) }
                }
            }
        }
    }
}

fn build(build: &BuildReport, source: &SourceSection) -> Markup {
    let mut linked_errors = Vec::new();
    for error in &build.diagnostics {
        let place = Place {
            file: error.file.clone(),
            line: error.line,
        };
        if source.shows(&place) {
            linked_errors.push((place, &error.message));
        }
    }
    html! {
        div.card.body.bad[build.errors.is_some()] {
            p {
                @for file in &build.files { code { (Text(file)) } " " }
                span.quiet { "(" (Text(&build.language)) ")" }
            }
            @for (position, (place, message)) in linked_errors.iter().enumerate() {
                p.callout.bad.message { (source.link(place)) " " (Message(message)) }
                @if position == 0 { (source.snippet(place)) }
            }
            @if let Some(command) = &build.command { pre.command { (Text(command)) } }
            @if let Some(errors) = &build.errors { (quoted(errors)) }
        }
    }
}

fn hints(submission: &SubmissionView) -> Markup {
    let hints = submission.hints();
    html! {
        @if !hints.is_empty() { h2 #hints { "Hints from the staff" } }
        @for hint in hints {
            p.callout.comment.message { strong { (Text(&hint.label())) } (Message(hint.text)) }
        }
    }
}

fn advice(submission: &SubmissionView) -> Markup {
    html! {
        @if let Some(advice) = submission.advice() {
            h2 { "What to try" }
            div.card.body #advice {
                p { (advice.text) }
                @if let Some(command) = &advice.command { pre.command { (Text(command)) } }
            }
        }
    }
}

fn handed_in_outputs(submission: &SubmissionView) -> Markup {
    if submission.outputs.is_empty() {
        return Markup::default();
    }
    let shows_points = submission.score.is_some();
    html! {
        h2 { "Output files that were handed in" }
        div.sheet { table {
            thead { tr {
                th { "Verdict" }
                th.wide { "Case" }
                @if shows_points { th.number { "Points" } }
            } }
            @for output in &submission.outputs {
                tr id=[output.case_index.map(anchor::output)] {
                    td { (badge(output.verdict)) }
                    td {
                        (Text(output.case_name)) (extra_credit_tag(output.is_extra_credit)) " "
                        @match output.file {
                            Some(file) => code { (Text(file)) },
                            None => span.quiet { "(no file)" },
                        }
                        @if let Some(message) = output.message {
                            p.quiet.message { (Message(message)) }
                        }
                    }
                    @if shows_points {
                        td.number { (phrases::out_of(output.score, output.max_score)) }
                    }
                }
            }
        } }
    }
}
