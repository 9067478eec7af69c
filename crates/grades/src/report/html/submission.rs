//! One submission: its score, what concerns all cases, the failures, and then every case.

use std::collections::HashSet;
use std::io::{self, Write};

use maud::{Markup, html};
use model::{BuildReport, Place, Points, Report, Status, SubmissionReport, Verdict, tally};

use super::code::Code;
use super::parts::{Text, badge, meter, partial, put, quoted, tone};
use super::{case, mark};
use crate::report::Sources;
use crate::report::words::{self, CaseView, MOST_EXPLAINED};

/// The failures that start unfolded.
const MOST_OPEN: usize = 3;
/// Beyond this, a square per case is no longer a picture.
const MOST_SQUARES: usize = 120;

pub fn write(
    report: &Report,
    submission: &SubmissionReport,
    sources: &Sources,
    staff_notes: &[String],
    out: &mut dyn Write,
) -> io::Result<()> {
    let code = &Code::new(sources, submission);
    put(heading(report, submission), out)?;
    put(preamble(report, submission, code, staff_notes), out)?;
    let failures = explained(report, submission);
    if !failures.is_empty() {
        put(html! { h2 { "What went wrong" } }, out)?;
    }
    for (position, &judged) in failures.iter().enumerate() {
        put(
            case::card(judged, submission, code, position < MOST_OPEN),
            out,
        )?;
    }
    put(advice(report, submission), out)?;
    put(handed_in_outputs(report, submission), out)?;
    let explained = failures.iter().map(|it| it.index).collect();
    put(table(report, submission, &explained), out)?;
    put(code.section(), out)?;
    let built = submission.builds.iter().filter(|it| it.errors.is_none());
    put(
        html! { @for it in built { h2 { "The program" } (build(it, code)) } },
        out,
    )
}

fn advice(report: &Report, submission: &SubmissionReport) -> Markup {
    html! {
        @if let Some((text, command)) = words::advice(report, submission) {
            h2 { "What to try" }
            div.card.body #advice {
                p { (text) }
                @if let Some(command) = command { pre.command { (Text(&command)) } }
            }
        }
    }
}

fn explained<'a>(report: &'a Report, submission: &'a SubmissionReport) -> Vec<CaseView<'a>> {
    let mut failures = words::failures(report, submission);
    failures.retain(|it| !it.is_withheld());
    failures.truncate(MOST_EXPLAINED);
    failures
}

/// Compile errors, findings, failed cases with their diffs and pictures, and handed-in outputs, for
/// a page that shows the source itself. It withholds only what `report` does.
pub fn failures(report: &Report, submission: &SubmissionReport) -> Markup {
    let code = &Code::default();
    html! {
        (edits(submission))
        (failed_builds(submission, code))
        (findings(submission, code))
        @for (position, judged) in explained(report, submission).into_iter().enumerate() {
            (case::card(judged, submission, code, position < MOST_OPEN))
        }
        (handed_in_outputs(report, submission))
    }
}

fn heading(report: &Report, submission: &SubmissionReport) -> Markup {
    let mood = match submission.status {
        Status::Graded if submission.passed() => "good",
        Status::Graded => "bad",
        Status::Review | Status::Missing => "warn",
    };
    let grade = words::grade(report, submission).zip(submission.mark.as_ref());
    let figure = match (grade, words::score(submission)) {
        (Some((grade, mark)), _) => Some(("Grade", grade, mark.max_grade)),
        (None, Some(score)) if submission.mark.is_some() => {
            Some(("Automatic part", score, submission.max_score))
        }
        (None, score) => score.map(|score| ("Score", score, submission.max_score)),
    };
    let figure = figure.filter(|it| it.2 > Points::ZERO);
    let mut others = tally(submission.cases.iter().map(|it| it.verdict));
    others.remove(&Verdict::Accepted);
    html! {
        header.top.(mood) {
            div {
                h1 { (Text(&report.title)) }
                p.quiet { (Text(&submission.who())) }
            }
            @if let Some((label, earned, most)) = figure {
                p.score { small { (label) } b { (earned) } " / " (most) }
            } @else if submission.status != Status::Graded {
                p.score.none { @if submission.status == Status::Missing { "Nothing handed in" } @else { "No score yet" } }
            }
            @if !submission.cases.is_empty() {
                div.outcome {
                    @if submission.cases.len() <= MOST_SQUARES {
                        div.squares aria-hidden="true" {
                            @for result in &submission.cases { i.(tone(result.verdict)) title=(Text(&result.name)) {} }
                        }
                    }
                    p.tally {
                        strong { (words::passed(submission)) }
                        @for (verdict, count) in others { " " span.quiet { b { (count) } " × " (verdict.meaning()) } }
                        @if !submission.findings.is_empty() {
                            " " span.quiet { b { (submission.findings.len()) } " × rule broken" }
                        }
                    }
                }
            }
        }
    }
}

fn preamble(
    report: &Report,
    submission: &SubmissionReport,
    code: &Code,
    staff_notes: &[String],
) -> Markup {
    let notes: Vec<_> = [staff_notes, &submission.notes, &submission.staff_notes].concat();
    html! {
        (partial(report))
        @if submission.status == Status::Review {
            div.callout.warn {
                p { strong { "A person has to look at this submission before it gets a score." } }
                p.message { (Text(words::review_reason(submission))) }
                @if let Some(proposal) = words::proposal(submission) { p { "As judged, it " (proposal) "." } }
            }
        }
        @if !notes.is_empty() {
            ul.callout { @for note in notes { li.message { (Text(&note)) } } }
        }
        @if let Some(it) = &submission.mark { (mark::comments(it, code)) (mark::sheet(report, submission, it)) }
        (edits(submission))
        (failed_builds(submission, code))
        (findings(submission, code))
    }
}

fn edits(submission: &SubmissionReport) -> Markup {
    html! {
        @for edit in &submission.edits {
            h2 { "Edited by the grader: " code { (Text(&edit.file)) } }
            div.card.body { (quoted(&edit.diff)) }
        }
    }
}

fn findings(submission: &SubmissionReport, code: &Code) -> Markup {
    html! {
        @if !submission.findings.is_empty() {
            h2 { "Rules of the assignment" }
            @for finding in &submission.findings {
                p.callout.bad {
                    @if let Some(place) = Place::of(&finding.file, finding.line) { (code.link(&place)) " " }
                    @else if let Some(file) = &finding.file { code { (Text(file)) } " " }
                    (Text(&finding.message)) " "
                    span.quiet { "(" (Text(&finding.rule)) ")" }
                    @if finding.penalty > Points::ZERO { " " strong { "−" (words::points(finding.penalty)) } }
                }
            }
        }
    }
}

fn failed_builds(submission: &SubmissionReport, code: &Code) -> Markup {
    let failed = submission.builds.iter().filter(|it| it.errors.is_some());
    html! {
        @for (position, it) in failed.enumerate() {
            h2 id=[(position == 0).then_some(case::BUILD_ANCHOR)] { "The program did not compile" }
            (build(it, code))
        }
    }
}

fn build(build: &BuildReport, code: &Code) -> Markup {
    let errors = build.diagnostics.iter().map(|it| {
        (
            Place {
                file: it.file.clone(),
                line: it.line,
            },
            &it.message,
        )
    });
    html! {
        div.card.body.bad[build.errors.is_some()] {
            p {
                @for file in &build.files { code { (Text(file)) } " " }
                span.quiet { "(" (Text(&build.language)) ")" }
            }
            @for (position, (place, message)) in errors.filter(|it| code.shows(&it.0)).enumerate() {
                p.callout.bad.message { (code.link(&place)) " " (Text(message)) }
                @if position == 0 { (code.snippet(&place)) }
            }
            @if let Some(command) = &build.command { pre.command { (Text(command)) } }
            @if let Some(errors) = &build.errors { (quoted(errors)) }
        }
    }
}

fn handed_in_outputs(report: &Report, submission: &SubmissionReport) -> Markup {
    let scored = words::score(submission).is_some();
    html! {
        @if !submission.handed_in_outputs.is_empty() {
            h2 { "Output files that were handed in" }
            div.sheet { table {
                thead { tr { th { "Verdict" } th.wide { "Case" } @if scored { th.number { "Points" } } } }
                @for output in &submission.handed_in_outputs {
                    tr id=[report.cases.iter().position(|it| it.name == output.case).map(case::output_anchor)] {
                        td { (badge(output.verdict)) }
                        td {
                            (Text(&output.case)) " "
                            @if let Some(file) = &output.file { code { (Text(file)) } }
                            @else { span.quiet { "(no file)" } }
                            @if let Some(message) = &output.message { p.quiet.message { (Text(message)) } }
                        }
                        @if scored { td.number { (words::out_of(output.score, output.max_score)) } }
                    }
                }
            } }
        }
    }
}

fn usage_cells(judged: &CaseView) -> Markup {
    let (result, limits) = (judged.result, judged.case.limits);
    html! {
        td.number.over[result.verdict == Verdict::TimeLimit] {
            @if let Some(cpu) = words::cpu(result) {
                (cpu)
                @if let Some(it) = limits { (meter(cpu.0.div_duration_f64(it.time))) }
            }
        }
        td.number.over[result.verdict == Verdict::MemoryLimit] {
            @if let Some(memory) = words::memory(result) {
                (memory)
                @if let Some(it) = limits { (meter(words::memory_share(result, it.memory))) }
            }
        }
    }
}

fn table(report: &Report, submission: &SubmissionReport, explained: &HashSet<usize>) -> Markup {
    let scored = words::scores_cases(report, submission);
    let mut cases: Vec<CaseView> = words::judged(report, submission).collect();
    cases.sort_by_key(|it| it.result.verdict.passed());
    let measured = submission.cases.iter().any(|it| it.cpu_ms.is_some());
    let has_errors = submission.builds.iter().any(|it| it.errors.is_some());
    let mut told = None;
    html! {
        @if !cases.is_empty() {
            h2 { "All cases" }
            div.sheet { table.cases {
                thead { tr {
                    th { "Verdict" } th.wide { "Case" }
                    @if scored { th.number { "Points" } }
                    @if measured { th.number { "CPU time" } th.number { "Memory" } }
                } }
                @for judged in &cases {
                    @let result = judged.result;
                    @let has_card = explained.contains(&judged.index);
                    tr id=[(!has_card && !result.verdict.passed()).then(|| case::anchor(judged.index))] {
                        td { (badge(result.verdict)) }
                        td {
                            @if has_card { a href={ "#" (case::anchor(judged.index)) } { (Text(&result.name)) } }
                            @else if result.verdict == Verdict::CompileError && has_errors {
                                a href={ "#" (case::BUILD_ANCHOR) } { (Text(&result.name)) }
                            }
                            @else { (Text(&result.name)) }
                            @if judged.case.hidden { " " span.tag { "hidden" } }
                            // What many cases in a row have in common is said once.
                            @let message = result.message.as_ref().filter(|_| !has_card);
                            @if let Some(message) = message.filter(|it| told.replace(*it) != Some(*it)) {
                                p.quiet.message { (Text(message)) }
                            }
                        }
                        @if scored { td.number { (words::out_of(result.score, judged.case.max_score)) } }
                        @if measured { (usage_cells(judged)) }
                    }
                }
            } }
            p.quiet.legend {
                @for verdict in tally(cases.iter().map(|it| it.result.verdict)).keys() {
                    b { (verdict.code()) } ": " (verdict.meaning()) ". "
                }
                @if measured { "A bar shows how much of the limit was used. " }
                @if submission.cases.iter().any(|it| it.memory_kib == Some(0)) {
                    "Memory is " (words::LEAST_MEMORY) " where the program needs no more than the language’s runtime does by itself. "
                }
                @if !scored && words::score(submission).is_some() { "These cases are worth no points. " }
                @if cases.iter().any(CaseView::is_withheld) { "A hidden case shows only its verdict and points." }
            }
        }
    }
}
