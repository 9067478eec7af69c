//! A failed case and all that explains it.

use maud::{Markup, html};

use super::maze;
use super::parts::{Text, badge, capitalised, meter, quoted, tone};
use crate::model::{Diff, DiffLine, SubmissionReport, TimeSpan, Verdict};
use crate::report::words::{self, CaseView};

pub fn anchor(case: usize) -> String {
    format!("case-{}", case + 1)
}

pub fn card(judged: CaseView, submission: &SubmissionReport, open: bool) -> Markup {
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
                (explanation(judged))
                (usage(judged))
                @if let Some(command) = judged.rerun(submission) {
                    h3 { "Run this case again" }
                    pre.command { (Text(&command)) }
                }
            }
        }
    }
}

pub fn explanation(judged: CaseView) -> Markup {
    let result = judged.result;
    let detail = result.detail.as_deref();
    html! {
        p.lead.message { (Text(words::message(result))) }
        @if result.verdict == Verdict::JudgeError {
            p { "This is a fault of the grader or the assignment, not of the program." }
        }
        @if let Some(detail) = detail {
            @if let Some(explanation) = &detail.explanation { p.callout.bad.message { (Text(explanation)) } }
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
                    dd { (memory) " of " (limits.memory) (meter(memory.0 as f64 / limits.memory.0 as f64)) }
                }
            }
            @if let Some(wall) = result.wall_ms { div { dt { "Time on the clock" } dd { (words::span(wall)) } } }
        }
    }
}
