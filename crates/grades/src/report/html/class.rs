//! The class's page, for the staff.

use std::io::{self, Write};

use maud::{Markup, PreEscaped, html};

use super::flagged::Flagged;
use super::grid::Grid;
use super::message::Message;
use super::page::Page;
use super::parts::{Text, hidden_tag, meter, partial_notice, staff_banner};
use super::{StudentPages, mistakes};
use crate::report::Copies;
use crate::report::escape::shortened;
use crate::report::names::{COPIES_PAGE, FEEDBACK, GRADES};
use crate::report::view::{CaseRate, ClassView, ReportView, ReviewGroup, ScoreSummary};

const STYLE: &str = include_str!("class.css");
const SCRIPT: &str = concat!(include_str!("find.js"), include_str!("class.js"));
/// The only script that the page may run. When it changes, the browser test prints the new digest.
const SCRIPT_DIGEST: &str = "sha256-kbIG/mOGlzdN+OzLlbVq0uGEWh6VnXJ3n4okr5LroDw=";

pub(super) const MAX_NAMES: usize = 12;

pub(crate) fn write(
    report: &ReportView,
    pages: &StudentPages,
    copies: Option<&Copies>,
    out: &mut dyn Write,
) -> io::Result<()> {
    let class = &ClassView::new(report);
    let links = &Links { class, pages };
    let flagged = &copies.map(Flagged::all).unwrap_or_default();
    let sections = Sections {
        class,
        links,
        flagged,
    };
    let all_mistakes = class.mistakes();
    let listed = &all_mistakes[..all_mistakes.len().min(mistakes::MAX_LISTED)];

    let title = format!("Staff only: {}", report.title);
    let mut page = Page::begin_with_script(&title, STYLE, SCRIPT_DIGEST, out)?;
    page.add(sections.heading(report.title, copies.is_some()))?;
    page.add(partial_notice(report))?;
    page.add(sections.needs_a_person())?;
    page.add(sections.worth_a_look())?;
    page.add(mistakes::section(listed, all_mistakes.len(), links))?;
    page.add(html! {
        div.pair.charts {
            @if let Some(scores) = &class.scores { (distribution(scores)) }
            (pass_rates(&class.cases))
        }
    })?;
    Grid::new(class, pages, listed, flagged).write(&mut page)?;
    page.add(html! { script type="module" { (PreEscaped(SCRIPT)) } })?;
    page.finish(Some(report.protection))
}

/// Students' names, as links to their fullest pages.
pub(super) struct Links<'a> {
    class: &'a ClassView<'a>,
    pages: &'a StudentPages<'a>,
}

impl Links<'_> {
    fn to(&self, student: usize) -> Markup {
        let name = self.class.students[student].who();
        html! { a href=(self.pages.fullest_page(student)) { (Text(&name)) } }
    }

    pub(super) fn to_all(&self, students: &[usize], max: usize) -> Markup {
        html! {
            @for (position, &student) in students.iter().take(max).enumerate() {
                @if position > 0 { ", " }
                (self.to(student))
            }
            @if students.len() > max { " and " (students.len() - max) " more" }
        }
    }
}

/// The parts of the page that name students.
struct Sections<'a> {
    class: &'a ClassView<'a>,
    links: &'a Links<'a>,
    flagged: &'a [Flagged<'a>],
}

impl Sections<'_> {
    fn heading(&self, title: &str, has_copies_page: bool) -> Markup {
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
                        @if has_copies_page { " · " a href=(COPIES_PAGE) { "Similar submissions" } }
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
                        strong { (Message(&group.heading)) ": " }
                        (self.links.to_all(&group.students, usize::MAX))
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
                                    (self.links.to(student))
                                    @if let Some(proposal) = self.class.students[student].proposal() {
                                        " " span.quiet { (proposal) }
                                    }
                                }
                            }
                        }
                        td {
                            p.message { (Message(&shortened(reason.text, 500))) }
                            @if let Some(error) = &reason.error {
                                p.message.error { (Message(&shortened(error, 500))) }
                            }
                        }
                    }
                }
            } }
            p.next { (Message(&group.how_to_settle())) }
            @if !lines.is_empty() {
                details id={ "accept-" (group.cause) } {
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
                    strong { (Message(&group.heading)) ": " }
                    (self.links.to_all(&group.students, MAX_NAMES))
                }
            }
            @for cluster in self.flagged {
                p.callout.warn.flagged {
                    strong { (cluster.heading) ": " }
                    (self.links.to_all(&cluster.students, usize::MAX))
                    @for name in &cluster.earlier { ", " (Text(name)) }
                    " · " a href=(cluster.evidence) { "Compare the code (" (cluster.similarity) ")" }
                }
            }
            @for students in &class.identical_sources {
                p.callout.warn {
                    strong { "Identical sources: " }
                    (self.links.to_all(students, usize::MAX))
                }
            }
            @for (index, student) in class.students.iter().enumerate() {
                @for decision in student.decisions() {
                    p.callout { strong { "Decided for " (self.links.to(index)) ": " } (Text(decision)) }
                }
                @if let Some(note) = student.short_staff_note() {
                    p.callout.message {
                        strong { (self.links.to(index)) ": " }
                        (Message(&shortened(note, 300)))
                    }
                }
            }
            @for note in &class.notes { p.callout.message { (Message(note)) } }
        };
        html! {
            @if !callouts.0.is_empty() { h2 { "Worth a look" } (callouts) }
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
