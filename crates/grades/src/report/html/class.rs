//! The class's page, for the staff.

use std::io::{self, Write};

use maud::{Markup, PreEscaped, html};
use model::text::plural;

use super::grid::{self, Grid};
use super::page::Page;
use super::parts::{Text, hidden_tag, meter, partial_notice, staff_banner};
use super::{StudentPages, case};
use crate::report::escape::shortened;
use crate::report::names::{FEEDBACK, GRADES};
use crate::report::view::{CaseRate, ClassView, ReportView, ReviewGroup, SameOutput, ScoreSummary};

const STYLE: &str = include_str!("class.css");
const SCRIPT: &str = include_str!("class.js");
/// The only script that the page may run. When it changes, the browser test prints the new digest.
const SCRIPT_DIGEST: &str = "sha256-IRaIL37tfBIG5Rsp0Elaz7pWwNl5xhYD+aZgytnQVYE=";

const MAX_NAMES: usize = 12;
/// Of students with the same wrong output.
const MAX_GROUPS: usize = 60;
const UNFOLDED_GROUPS: usize = 8;
/// The room for the groups' diffs and pictures, within the page's 5 MB.
const EXPLANATION_BYTES: usize = 800 << 10;

pub(crate) fn write(
    report: &ReportView,
    pages: &StudentPages,
    out: &mut dyn Write,
) -> io::Result<()> {
    let class = &ClassView::new(report);
    let sections = Sections { class, pages };
    let all_groups = class.same_outputs();
    let groups = &all_groups[..all_groups.len().min(MAX_GROUPS)];

    let title = format!("Staff only: {}", report.title);
    let mut page = Page::begin_with_script(&title, STYLE, SCRIPT_DIGEST, out)?;
    page.add(sections.heading(report.title))?;
    page.add(partial_notice(report))?;
    page.add(sections.needs_a_person())?;
    page.add(sections.worth_a_look())?;
    page.add(html! {
        div.pair.charts {
            @if let Some(scores) = &class.scores { (distribution(scores)) }
            (pass_rates(&class.cases))
        }
    })?;
    Grid::new(class, pages, groups).write(&mut page)?;
    page.add(sections.same_outputs(groups, all_groups.len()))?;
    page.add(html! { script { (PreEscaped(SCRIPT)) } })?;
    page.finish(Some(report.protection))
}

/// The parts of the page that link to students.
struct Sections<'a> {
    class: &'a ClassView<'a>,
    pages: &'a StudentPages<'a>,
}

impl Sections<'_> {
    fn link(&self, student: usize) -> Markup {
        let name = self.class.students[student].who();
        html! { a href=(self.pages.fullest_page(student)) { (Text(&name)) } }
    }

    fn links(&self, students: &[usize], max: usize) -> Markup {
        html! {
            @for (position, &student) in students.iter().take(max).enumerate() {
                @if position > 0 { ", " }
                (self.link(student))
            }
            @if students.len() > max { " and " (students.len() - max) " more" }
        }
    }

    fn heading(&self, title: &str) -> Markup {
        let banner = staff_banner(html! {
            "It shows every student and the hidden cases. Hand out the pages in "
            code { (FEEDBACK) "/" } "."
        });
        html! {
            (banner)
            header.top {
                div {
                    h1 { (Text(title)) }
                    p.quiet {
                        (self.class.headcount())
                        " · " a href="#students" { "Go to the grid" }
                        " · " a href=(GRADES) { (GRADES) }
                    }
                }
                @if let Some(ScoreSummary { median: Some(median), max, .. }) = &self.class.scores {
                    p.score { small { "Median automatic score" } b { (median) } " / " (max) }
                }
            }
        }
    }

    fn needs_a_person(&self) -> Markup {
        let class = self.class;
        html! {
            @if !class.reviews.is_empty() {
                h2 { (class.reviews_heading()) }
                div #reviews { @for group in &class.reviews { (self.reviews(group)) } }
            }
            @for losses in &class.losses {
                h2 { (losses.heading) }
                @for group in &losses.groups {
                    p.callout.bad.zeros {
                        strong { (group.heading) ": " }
                        (self.links(&group.students, usize::MAX))
                    }
                }
            }
        }
    }

    fn reviews(&self, group: &ReviewGroup) -> Markup {
        let entries = group.decisions.iter();
        let lines: Vec<&str> = entries.flat_map(|it| [&*it.header, &*it.setting]).collect();
        html! {
            h3 { (group.heading()) }
            div.sheet.short tabindex="0" { table.reviews {
                @for reason in &group.reasons {
                    tr {
                        th scope="row" {
                            @for &student in &reason.students {
                                div {
                                    (self.link(student))
                                    @if let Some(proposal) = self.class.students[student].proposal() {
                                        " " span.quiet { (proposal) }
                                    }
                                }
                            }
                        }
                        td.message { (Text(&shortened(reason.text, 500))) }
                    }
                }
            } }
            p.quiet.legend { (group.how_to_settle()) }
            @if !lines.is_empty() {
                details {
                    summary.more { "Lines for decisions.toml" }
                    pre.command { (Text(&lines.join("\n"))) }
                }
            }
        }
    }

    fn worth_a_look(&self) -> Markup {
        let class = self.class;
        let callouts = html! {
            @for case in class.cases.iter().filter(|case| case.everybody_fails()) {
                p.callout.bad {
                    strong { "Everybody fails " (Text(case.name)) }
                    (CaseRate::SUSPICION)
                }
            }
            @for group in &class.without_grade {
                p.callout.warn {
                    strong { (group.heading) ": " }
                    (self.links(&group.students, MAX_NAMES))
                }
            }
            @for students in &class.identical_sources {
                p.callout.warn {
                    strong { "Identical sources: " }
                    (self.links(students, usize::MAX))
                }
            }
            @for (index, student) in class.students.iter().enumerate() {
                @for decision in student.decisions() {
                    p.callout { strong { "Decided for " (self.link(index)) ": " } (Text(decision)) }
                }
                @if let Some(note) = student.short_staff_note() {
                    p.callout.message {
                        strong { (self.link(index)) ": " }
                        (Text(&shortened(note, 300)))
                    }
                }
            }
            @for note in &class.notes { p.callout.message { (Text(note)) } }
        };
        html! {
            @if !callouts.0.is_empty() { h2 { "Worth a look" } (callouts) }
        }
    }

    /// `groups` are the largest of `group_count`.
    fn same_outputs(&self, groups: &[SameOutput], group_count: usize) -> Markup {
        if groups.is_empty() {
            return Markup::default();
        }
        let mut cards = Vec::new();
        let mut bytes_left = EXPLANATION_BYTES;
        for (index, group) in groups.iter().enumerate() {
            let mut explanation = case::explanation(&group.case);
            match bytes_left.checked_sub(explanation.0.len()) {
                Some(left) => bytes_left = left,
                None => explanation = Markup::default(),
            }
            cards.push(self.same_output_card(index, group, explanation));
        }
        let (largest, smaller) = cards.split_at(cards.len().min(UNFOLDED_GROUPS));
        html! {
            h2 { "Students with the same wrong output" }
            @for card in largest { (card) }
            @if !smaller.is_empty() {
                details {
                    summary.more { (plural(smaller.len(), "smaller group")) }
                    @for card in smaller { (card) }
                }
            }
            @if group_count > groups.len() {
                p.quiet.legend {
                    "These are the " (groups.len()) " largest of " (group_count) " groups. "
                    "In report.json, " code { "output_digest" } " tells them all."
                }
            }
        }
    }

    fn same_output_card(&self, index: usize, group: &SameOutput, explanation: Markup) -> Markup {
        html! {
            details.card.bad.group {
                summary {
                    strong { (plural(group.students.len(), "student")) } " on "
                    span.name { (Text(group.case.name)) } " "
                    span.quiet { (Text(&shortened(group.case.summary(), 100))) }
                }
                div.body {
                    p {
                        (self.links(&group.students, MAX_NAMES)) " "
                        button type="button" hidden data-show=(grid::Tag::SameOutput(index)) {
                            "Show them in the grid"
                        }
                    }
                    (explanation)
                }
            }
        }
    }
}

fn distribution(scores: &ScoreSummary) -> Markup {
    let tallest = scores.tallest_band();
    html! {
        section {
            h2 { "Automatic scores" }
            div.sheet { table.bars #distribution {
                thead { tr { th { "Score" } th.wide {} th.number { "Students" } } }
                @for band in &scores.bands {
                    tr {
                        th.number scope="row" { (band.label) }
                        td { (meter(band.students as f64 / tallest as f64)) }
                        td.number { (band.students) }
                    }
                }
            } }
            @if let Some(mean) = scores.mean {
                p.quiet.legend { "The mean is " (mean) " of " (scores.max) "." }
            }
        }
    }
}

fn pass_rates(cases: &[CaseRate]) -> Markup {
    let mut hardest_first: Vec<_> = cases.iter().collect();
    hardest_first.sort_by_key(|case| case.passed);
    html! {
        section {
            h2 { "Pass rate of each case" }
            div.sheet.short tabindex="0" { table.bars #rates {
                thead { tr { th { "Case" } th {} th.number { "Passed" } } }
                @for case in hardest_first {
                    tr title=(case.failures()) {
                        th scope="row" { (Text(case.name)) (hidden_tag(case.is_hidden)) }
                        td { (meter(case.passed as f64 / case.judged.max(1) as f64)) }
                        td.number { (case.passed) " of " (case.judged) }
                    }
                }
            } }
        }
    }
}
