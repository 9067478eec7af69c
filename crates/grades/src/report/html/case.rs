//! A failed case and all that explains it.

use maud::{Markup, html};
use model::{CaseResult, Diff, DiffLine, SubmissionReport, TimeSpan, Verdict};

use super::code::Code;
use super::maze;
use super::parts::{Text, badge, capitalised, meter, quoted, tone};
use crate::report::words::{self, CaseView};

pub fn anchor(case: usize) -> String {
    format!("case-{}", case + 1)
}

/// Of a handed-in output, by its case's index.
pub fn output_anchor(case: usize) -> String {
    format!("output-{}", case + 1)
}

/// Of the first build that failed.
pub const BUILD_ANCHOR: &str = "compile-error";

pub fn card(judged: CaseView, submission: &SubmissionReport, code: &Code, open: bool) -> Markup {
    let result = judged.result;
    html! {
        details.card.(tone(result.verdict)) open[open] {
            summary {
                (badge(result.verdict)) " "
                span.name { (Text(&result.name)) }
                @if judged.case.hidden { " " span.tag { "hidden" } }
                " " span.quiet.aside { (capitalised(result.verdict.meaning())) }
            }
            // A link to something inside a folded `details` unfolds it.
            div.body id=(anchor(judged.index)) {
                (cause(result, submission, code))
                (evidence(judged))
                (usage(judged))
                @if let Some(command) = judged.rerun(submission) {
                    h3 { "Run this case again" }
                    pre.command { (Text(&command)) }
                }
                @if !code.is_empty() { p.legend { a href="#source" { "Go to the source" } } }
            }
        }
    }
}

/// A case by itself, for a page that has no source.
pub fn explanation(judged: CaseView) -> Markup {
    html! { (cause(judged.result, &SubmissionReport::default(), &Code::default())) (evidence(judged)) }
}

fn cause(result: &CaseResult, submission: &SubmissionReport, code: &Code) -> Markup {
    // Only one crash of a program is run again under a sanitizer.
    let crashes = submission
        .cases
        .iter()
        .filter(|it| it.verdict == Verdict::RuntimeError);
    let mut alike = crashes.filter(|it| {
        it.message == result.message && it.detail.iter().any(|it| it.explanation.is_some())
    });
    html! {
        p.lead.message { (Text(words::message(result))) }
        @if result.verdict == Verdict::JudgeError {
            p { "This is a fault of the grader or the assignment, not of the program." }
        }
        @if let Some(place) = words::crash(result) {
            p.callout.bad.message { (code.link(place)) " " (Text(words::crash_reason(result))) }
            (code.snippet(place))
        } @else if let Some(explanation) = result.detail.as_ref().and_then(|it| it.explanation.as_ref()) {
            p.callout.bad.message { (Text(explanation)) }
        } @else if let Some((other, place)) = alike.find_map(|it| Some((it, words::crash(it)?))) {
            p.callout.bad.message {
                "The cause may be the same as on " (Text(&other.name)) ": "
                (code.link(place)) " " (Text(words::crash_reason(other)))
            }
            (code.snippet(place))
        }
    }
}

fn evidence(judged: CaseView) -> Markup {
    let detail = judged.result.detail.as_deref();
    html! {
        @if let Some(detail) = detail {
            @if let Some(failure) = &detail.failure { (quoted(failure)) }
            @if let Some(picture) = &detail.picture { (maze::figures(picture)) }
            @if let Some(rows) = &detail.diff { (diff(rows)) }
            @if !detail.dialogue.is_empty() {
                h3 { "The end of the dialogue" }
                table.code.dialogue {
                    @for line in &detail.dialogue {
                        tr.program[line.from_program] {
                            th scope="row" { @if line.from_program { "program" } @else { "judge" } }
                            td { (Text(&line.text)) }
                        }
                    }
                }
            }
        }
        div.pair {
            @if let Some(input) = &judged.case.input { div { h3 { "Input" } (quoted(input)) } }
            @if let Some(output) = detail.and_then(|it| it.output.as_ref()) {
                div { h3 { "The program’s output" } (quoted(output)) }
            }
        }
        @if let Some(stderr) = detail.and_then(|it| it.stderr.as_ref()).filter(|it| !it.text.is_empty()) {
            h3 { "Standard error" } (quoted(stderr))
        }
        @if let Some(message) = detail.and_then(|it| it.judge_message.as_ref()) {
            h3 { "The checker’s message for the staff" } p.message { (Text(message)) }
        }
    }
}

fn diff(diff: &Diff) -> Markup {
    let side = |line: Option<&DiffLine>, differs: bool, tone: &str| {
        html! {
            @if let Some(line) = line {
                td.line { (line.number) }
                td class=[differs.then_some(tone)] {
                    @for (text, changed) in words::pieces(line) {
                        @if changed { mark { (Text(text)) } } @else { (Text(text)) }
                    }
                }
            } @else {
                td.line {} td.quiet { i { "(no line)" } }
            }
        }
    };
    html! {
        table.code.diff {
            colgroup { col.sign; col.line; col; col.line; col; }
            thead { tr { td {} th colspan="2" { "The program’s output" } th colspan="2" { "Expected" } } }
            @for row in &diff.rows {
                tr {
                    td.sign { @if row.differs { abbr title="differs" { "≠" } } }
                    (side(row.actual.as_ref(), row.differs, "bad"))
                    (side(row.expected.as_ref(), row.differs, "good"))
                }
            }
        }
    }
}

fn usage(judged: CaseView) -> Markup {
    let (result, limits) = (judged.result, judged.case.limits);
    html! {
        dl.usage {
            @if let (Some(cpu), Some(limits)) = (words::cpu(result), limits) {
                div.over[result.verdict == Verdict::TimeLimit && cpu.0 >= limits.time] {
                    dt { "CPU time" }
                    dd { (cpu) " of " (TimeSpan(limits.time)) (meter(cpu.0.div_duration_f64(limits.time))) }
                }
            }
            @if let (Some(memory), Some(limits)) = (words::memory(result), limits) {
                div.over[result.verdict == Verdict::MemoryLimit] {
                    dt { "Memory" }
                    dd {
                        (memory) @if memory == words::LEAST_MEMORY { "; the limit is " } @else { " of " }
                        (limits.memory) (meter(words::memory_share(result, limits.memory)))
                    }
                }
            }
            @if let Some(wall) = result.wall_ms { div { dt { "Time on the clock" } dd { (words::span(wall)) } } }
        }
    }
}
