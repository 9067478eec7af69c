//! A failed case and all that explains it.

use maud::{Markup, html};
use model::{DialogueLine, Diff, DiffLine, TimeSpan, Verdict};

use super::maze;
use super::message::Message;
use super::parts::{Text, anchor, badge, hidden_tag, meter, quoted};
use super::source_section::SourceSection;
use crate::report::view::{CaseView, Crash, Memory, SubmissionView, Tone, diff_pieces};

pub(super) fn card(
    case: &CaseView,
    submission: &SubmissionView,
    source: &SourceSection,
    is_open: bool,
) -> Markup {
    html! {
        details.card.(Tone::of(case.verdict)) open[is_open] {
            summary {
                (badge(case.verdict)) " "
                span.name { (Text(case.name)) }
                (hidden_tag(case.is_hidden())) " "
                span.quiet.aside { (capitalised(case.verdict.meaning())) }
            }
            // A link to something inside a folded `details` unfolds it.
            div.body id=(anchor::case(case.index)) {
                (cause(case, Some(submission), source))
                (evidence(case))
                (usage(case))
                @if let Some(command) = submission.rerun_case(case) {
                    h3 { "Run this case again" }
                    pre.command { (Text(&command)) }
                }
                @if !source.is_empty() {
                    p.legend { a href="#source" { "Go to the source" } }
                }
            }
        }
    }
}

/// A case by itself, for a page that has neither its submission nor the source.
pub(super) fn explanation(case: &CaseView) -> Markup {
    html! {
        (cause(case, None, &SourceSection::default()))
        (evidence(case))
    }
}

fn capitalised(text: &str) -> String {
    let mut chars = text.chars();
    match chars.next() {
        Some(first) => first.to_uppercase().chain(chars).collect(),
        None => String::new(),
    }
}

fn cause(case: &CaseView, submission: Option<&SubmissionView>, source: &SourceSection) -> Markup {
    // Only the first of several like crashes has a sanitizer's explanation.
    let similar = submission
        .and_then(|it| it.similar_crash(case))
        .filter(|(_, similar)| {
            case.explanation().is_none()
                && case.crash().is_none_or(|own| own.place == similar.place)
        });
    html! {
        p.lead.message { (Message(case.summary())) }
        @if case.verdict == Verdict::JudgeError {
            p { "This is a fault of the grader or the assignment, not of the program." }
        }
        @if let Some((name, similar)) = similar {
            (crash(&format!("The cause may be the same as on {name}: "), similar, source))
        } @else if let Some(own) = case.crash() {
            (crash("", own, source))
        } @else if let Some(explanation) = case.explanation() {
            p.callout.bad.message { (Message(explanation)) }
        }
    }
}

fn crash(introduction: &str, crash: Crash, source: &SourceSection) -> Markup {
    html! {
        p.callout.bad.message {
            (Text(introduction)) (source.link(crash.place)) " " (Message(crash.reason()))
        }
        (source.snippet(crash.place))
        @if !crash.callers().is_empty() {
            p.legend {
                "Called from "
                @for (index, place) in crash.callers().iter().enumerate() {
                    @if index > 0 { ", from " }
                    (source.link(place))
                }
            }
        }
    }
}

fn evidence(case: &CaseView) -> Markup {
    let no_detail = Default::default();
    let detail = case.detail().unwrap_or(&no_detail);
    html! {
        @if let Some(failure) = &detail.failure { (quoted(failure)) }
        @if let Some(test) = &detail.test_source {
            h3 { "The test, at " code { (Text(&test.place.to_string())) } }
            (quoted(&test.code))
        }
        @if let Some(picture) = &detail.picture { (maze::figures(picture)) }
        @if let Some(rows) = &detail.diff { (diff(rows)) }
        @if !detail.dialogue.is_empty() { (dialogue(&detail.dialogue)) }
        div.pair {
            @if let Some(input) = case.input() {
                div { h3 { "Input" } (quoted(input)) }
            }
            @if let Some(output) = &detail.output {
                div { h3 { "The program’s output" } (quoted(output)) }
            }
        }
        @if let Some(stderr) = detail.stderr.as_ref().filter(|stderr| !stderr.text.is_empty()) {
            h3 { "Standard error" }
            (quoted(stderr))
        }
        @if let Some(message) = &detail.judge_message {
            h3 { "The checker’s message for the staff" }
            p.message { (Text(message)) }
        }
    }
}

fn dialogue(lines: &[DialogueLine]) -> Markup {
    html! {
        h3 { "The end of the dialogue" }
        table.code.dialogue {
            @for line in lines {
                tr.program[line.from_program] {
                    th scope="row" { @if line.from_program { "program" } @else { "judge" } }
                    td { (Text(&line.text)) }
                }
            }
        }
    }
}

fn diff(diff: &Diff) -> Markup {
    html! {
        table.code.diff {
            colgroup { col.sign; col.line; col; col.line; col; }
            thead { tr {
                td {}
                th colspan="2" { "The program’s output" }
                th colspan="2" { "Expected" }
            } }
            @for row in &diff.rows {
                tr {
                    td.sign { @if row.differs { abbr title="differs" { "≠" } } }
                    (diff_cells(row.actual.as_ref(), row.differs.then_some(Tone::Bad)))
                    (diff_cells(row.expected.as_ref(), row.differs.then_some(Tone::Good)))
                }
            }
        }
    }
}

fn diff_cells(line: Option<&DiffLine>, tone: Option<Tone>) -> Markup {
    let Some(line) = line else {
        return html! { td.line {} td.quiet { i { "(no line)" } } };
    };
    html! {
        td.line { (line.number) }
        td class=[tone] {
            @for piece in diff_pieces(line) {
                @if piece.differs { mark { (Text(piece.text)) } } @else { (Text(piece.text)) }
            }
        }
    }
}

fn usage(case: &CaseView) -> Markup {
    html! {
        dl.usage {
            @if let (Some(cpu), Some(limits)) = (case.cpu_time(), case.limits()) {
                div.over[case.verdict == Verdict::TimeLimit && cpu.0 >= limits.time] {
                    dt { "CPU time" }
                    dd {
                        (cpu) " of " (TimeSpan(limits.time))
                        (meter(cpu.0.div_duration_f64(limits.time)))
                    }
                }
            }
            @if let (Some(memory), Some(limits)) = (case.memory(), case.limits()) {
                div.over[case.verdict == Verdict::MemoryLimit] {
                    dt { "Memory" }
                    dd {
                        (memory)
                        @if memory == Memory::Minimal { "; the limit is " } @else { " of " }
                        (limits.memory)
                        (meter(memory.share_of(limits.memory)))
                    }
                }
            }
            @if let Some(wall) = case.wall_time() {
                div { dt { "Time on the clock" } dd { (wall) } }
            }
        }
    }
}
