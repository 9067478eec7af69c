//! The table of all of a submission's cases.

use std::collections::{BTreeSet, HashSet};

use maud::{Markup, html};
use model::Verdict;

use super::message::Message;
use super::parts::{Text, anchor, badge, extra_credit_tag, hidden_tag, meter};
use crate::report::view::{CaseView, Memory, SubmissionView, phrases};

struct Row<'a> {
    case: &'a CaseView<'a>,
    /// Whether a card above the table explains the case.
    has_card: bool,
    message: Option<&'a str>,
}

/// `explained` are the cases that have a card.
pub(super) fn section(submission: &SubmissionView, explained: &[&CaseView]) -> Markup {
    if submission.cases.is_empty() {
        return Markup::default();
    }
    let shows_points = submission.shows_case_points;
    let shows_usage = submission.cases.iter().any(|it| it.cpu_time().is_some());
    html! {
        h2 { "All cases" }
        div.sheet { table.cases {
            thead { tr {
                th { "Verdict" }
                th.wide { "Case" }
                @if shows_points { th.number { "Points" } }
                @if shows_usage { th.number { "CPU time" } th.number { "Memory" } }
            } }
            @for row in rows(submission, explained) {
                @let case = row.case;
                @let is_link_target = !row.has_card && !case.verdict.passed();
                tr id=[is_link_target.then(|| anchor::case(case.index))] {
                    td { (badge(case.verdict)) }
                    (name_cell(&row, submission))
                    @if shows_points { td.number { (phrases::out_of(case.score, case.max_score)) } }
                    @if shows_usage { (usage_cells(case)) }
                }
            }
        } }
        (legend(submission, shows_usage))
    }
}

fn rows<'a>(submission: &'a SubmissionView, explained: &[&CaseView]) -> Vec<Row<'a>> {
    let explained: HashSet<usize> = explained.iter().map(|case| case.index).collect();
    let mut rows = Vec::new();
    let mut last_message = None;
    for case in submission.cases_failed_first() {
        let has_card = explained.contains(&case.index);
        // A message that many cases in a row have in common is shown once.
        let mut message = None;
        if !has_card && case.message().is_some() && case.message() != last_message {
            message = case.message();
            last_message = message;
        }
        rows.push(Row {
            case,
            has_card,
            message,
        });
    }
    rows
}

fn name_cell(row: &Row, submission: &SubmissionView) -> Markup {
    let case = row.case;
    html! {
        td {
            @if row.has_card {
                a href={ "#" (anchor::case(case.index)) } { (Text(case.name)) }
            } @else if submission.is_explained_by_build(case) {
                a href={ "#" (anchor::BUILD) } { (Text(case.name)) }
            } @else {
                (Text(case.name))
            }
            (hidden_tag(case.is_hidden()))
            (extra_credit_tag(case.is_extra_credit()))
            @if let Some(message) = row.message { p.quiet.message { (Message(message)) } }
        }
    }
}

fn usage_cells(case: &CaseView) -> Markup {
    html! {
        td.number.over[case.verdict == Verdict::TimeLimit] {
            @if let Some(cpu) = case.cpu_time() {
                (cpu)
                @if let Some(limits) = case.limits() { (meter(cpu.0.div_duration_f64(limits.time))) }
            }
        }
        td.number.over[case.verdict == Verdict::MemoryLimit] {
            @if let Some(memory) = case.memory() {
                (memory)
                @if let Some(limits) = case.limits() { (meter(memory.share_of(limits.memory))) }
            }
        }
    }
}

fn legend(submission: &SubmissionView, shows_usage: bool) -> Markup {
    let cases = &submission.cases;
    let verdicts: BTreeSet<Verdict> = cases.iter().map(|case| case.verdict).collect();
    html! {
        p.quiet.legend {
            @for verdict in verdicts { b { (verdict.code()) } ": " (verdict.meaning()) ". " }
            @if shows_usage { "A bar shows how much of the limit was used. " }
            @if cases.iter().any(|case| case.memory() == Some(Memory::Minimal)) {
                "Memory is " (Memory::Minimal) " where the program needs no more than the "
                "language’s runtime does by itself. "
            }
            @if submission.score.is_some() && !submission.shows_case_points {
                "These cases are worth no points. "
            }
            @if cases.iter().any(CaseView::is_withheld) {
                "A hidden case shows only its verdict and points."
            }
        }
    }
}
