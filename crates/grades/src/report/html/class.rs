//! The class's page, for the staff.

use std::io::{self, Write};
use std::path::Path;

use maud::{Markup, PreEscaped, html};
use model::text::plural;
use model::{Report, SubmissionReport};

use super::class_view::Class;
use super::parts::{POLICY, Text, close, meter, open, partial, put, staff_banner};
use super::{case, grid};
use crate::report::overview::{self, EVERYBODY_FAILS, Overview, SameOutput};
use crate::report::reviews::Reviews;
use crate::report::words::{self, CaseView};
use crate::report::{FEEDBACK, GRADES};

const STYLE: &str = include_str!("class.css");
const SCRIPT: &str = include_str!("class.js");
/// The only script that the page may run. When it changes, the browser test prints the new digest.
const SCRIPT_DIGEST: &str = "sha256-IRaIL37tfBIG5Rsp0Elaz7pWwNl5xhYD+aZgytnQVYE=";

const MOST_NAMES: usize = 12;
const MOST_GROUPS: usize = 60;
const GROUPS_IN_VIEW: usize = 8;
/// The room for the groups' diffs and pictures, within the page's 5 MB.
const EXPLANATION_BYTES: usize = 800 << 10;

pub fn write(
    report: &Report,
    stems: &[String],
    reports: &Path,
    out: &mut dyn Write,
) -> io::Result<()> {
    let mut groups = overview::same_outputs(report);
    let all_groups = groups.len();
    groups.truncate(MOST_GROUPS);
    let class = Class {
        report,
        overview: Overview::of(report),
        groups,
        all_groups,
        stems,
        reports,
        has_staff_page: (report.submissions.iter())
            .map(|student| words::has_staff_page(report, student))
            .collect(),
    };
    let policy = format!("{POLICY}; script-src '{SCRIPT_DIGEST}'");
    let title = format!("Staff only: {}", report.title);
    open(&title, &policy, STYLE, out)?;
    put(class.heading(), out)?;
    put(class.needs_a_person(), out)?;
    let charts = html! { div.pair.charts { @if class.overview.max_score.0 > 0.0 { (class.distribution()) } (class.pass_rates()) } };
    put(charts, out)?;
    grid::write(&class, out)?;
    put(class.same_outputs(), out)?;
    put(html! { script { (PreEscaped(SCRIPT)) } }, out)?;
    close(report, out)
}

impl Class<'_> {
    fn student(&self, index: usize) -> &SubmissionReport {
        &self.report.submissions[index]
    }

    fn link(&self, student: usize) -> Markup {
        html! { a href=(self.fullest_page(student)) { (Text(&self.student(student).who())) } }
    }

    fn names(&self, students: &[usize], most: usize) -> Markup {
        html! {
            @for (position, &student) in students.iter().take(most).enumerate() {
                @if position > 0 { ", " }
                (self.link(student))
            }
            @if students.len() > most { " and " (students.len() - most) " more" }
        }
    }

    fn heading(&self) -> Markup {
        html! {
            (staff_banner(html! {
                "It shows every student and the hidden cases. Hand out the pages in " code { (FEEDBACK) "/" } "."
            }))
            header.top {
                div {
                    h1 { (Text(&self.report.title)) }
                    p.quiet { (self.overview.headcount()) " · " a href="#students" { "Go to the grid" } " · " a href=(GRADES) { (GRADES) } }
                }
                @if let Some(median) = self.overview.median().filter(|_| self.overview.max_score.0 > 0.0) {
                    p.score { small { "Median automatic score" } b { (median) } " / " (self.overview.max_score) }
                }
            }
            (partial(self.report))
        }
    }

    fn needs_a_person(&self) -> Markup {
        let overview = &self.overview;
        let suspect = overview.cases.iter().filter(|rate| rate.everybody_fails());
        let others = html! {
            @for rate in suspect {
                p.callout.bad {
                    strong { "Everybody fails " (Text(&self.report.cases[rate.case].name)) }
                    ", so it may be wrong: " (EVERYBODY_FAILS) "."
                }
            }
            @for (students, cause) in [
                (&overview.unmarked, " with a mark still to give (`autograde mark`, or marks.csv), and so no final grade yet: "),
                (&overview.missing, " with nothing handed in: "),
            ] {
                @if !students.is_empty() {
                    p.callout.warn { strong { (plural(students.len(), "student")) (cause) } (self.names(students, MOST_NAMES)) }
                }
            }
            @for group in &overview.identical_sources {
                p.callout.warn { strong { "Identical sources: " } (self.names(group, usize::MAX)) }
            }
            @for (index, student) in self.report.submissions.iter().enumerate() {
                @for decision in student.mark.iter().flat_map(|mark| &mark.decisions) {
                    p.callout { strong { "Decided for " (self.link(index)) ": " } (Text(decision)) }
                }
                @if let Some(note) = words::staff_remark(student) {
                    p.callout.message { strong { (self.link(index)) ": " } (Text(&words::shortened(note, 300))) }
                }
            }
            @for note in &overview.notes { p.callout.message { (Text(note)) } }
        };
        html! {
            @if !overview.reviews.is_empty() {
                h2 { (plural(overview.review_count(), "student")) " to review" }
                div #reviews { @for reviews in &overview.reviews { (self.reviews(reviews)) } }
            }
            @for (heading, groups) in overview.losses() {
                h2 { (heading) }
                @for (zero, students) in groups {
                    p.callout.bad.zeros {
                        strong { (students.len()) " " (zero.what_they_did()) ": " }
                        (self.names(students, usize::MAX))
                    }
                }
            }
            @if !others.0.is_empty() { h2 { "Worth a look" } (others) }
        }
    }

    fn reviews(&self, reviews: &Reviews) -> Markup {
        let lines = reviews.lines(self.report, usize::MAX);
        html! {
            h3 { (reviews.heading()) }
            div.sheet.short tabindex="0" { table.reviews {
                @for (reason, students) in &reviews.reasons {
                    tr {
                        th scope="row" {
                            @for &student in students {
                                div {
                                    (self.link(student))
                                    @if let Some(it) = words::proposal(self.student(student)) { " " span.quiet { (it) } }
                                }
                            }
                        }
                        td.message { (Text(&words::shortened(reason, 500))) }
                    }
                }
            } }
            p.quiet.legend { (reviews.how_to_settle()) }
            @if !lines.is_empty() {
                details { summary.more { "Lines for decisions.toml" } pre.command { (Text(&lines.join("\n"))) } }
            }
        }
    }

    fn distribution(&self) -> Markup {
        let bands = self.overview.distribution();
        let tallest = bands.iter().map(|band| band.students).fold(1, usize::max);
        html! {
            section {
                h2 { "Automatic scores" }
                div.sheet { table.bars #distribution {
                    thead { tr { th { "Score" } th.wide {} th.number { "Students" } } }
                    @for band in bands.iter().rev() {
                        tr {
                            th.number scope="row" { (band.label) }
                            td { (meter(band.students as f64 / tallest as f64)) }
                            td.number { (band.students) }
                        }
                    }
                } }
                @if let Some(mean) = self.overview.mean() {
                    p.quiet.legend { "The mean is " (mean) " of " (self.overview.max_score) "." }
                }
            }
        }
    }

    fn pass_rates(&self) -> Markup {
        let mut rates: Vec<_> = self.overview.cases.iter().collect();
        rates.sort_by_key(|rate| rate.passed);
        html! {
            section {
                h2 { "Pass rate of each case" }
                div.sheet.short tabindex="0" { table.bars #rates {
                    thead { tr { th { "Case" } th {} th.number { "Passed" } } }
                    @for rate in rates {
                        @let case = &self.report.cases[rate.case];
                        tr title=(rate.failures()) {
                            th scope="row" { (Text(&case.name)) @if case.hidden { " " span.tag { "hidden" } } }
                            td { (meter(rate.passed as f64 / rate.judged.max(1) as f64)) }
                            td.number { (rate.passed) " of " (rate.judged) }
                        }
                    }
                } }
            }
        }
    }

    fn same_outputs(&self) -> Markup {
        let mut room = EXPLANATION_BYTES;
        let cards: Vec<Markup> = (self.groups.iter().enumerate())
            .map(|(index, group)| self.group(index, group, &mut room))
            .collect();
        let (first, rest) = cards.split_at(cards.len().min(GROUPS_IN_VIEW));
        html! {
            @if !cards.is_empty() {
                h2 { "Students with the same wrong output" }
                @for card in first { (card) }
                @if !rest.is_empty() {
                    details { summary.more { (plural(rest.len(), "smaller group")) } @for card in rest { (card) } }
                }
                @if self.all_groups > cards.len() {
                    p.quiet.legend {
                        "These are the " (cards.len()) " largest of " (self.all_groups) " groups. In report.json, "
                        code { "output_digest" } " tells them all."
                    }
                }
            }
        }
    }

    fn group(&self, index: usize, group: &SameOutput, room: &mut usize) -> Markup {
        let judged = CaseView {
            index: group.case,
            case: &self.report.cases[group.case],
            result: &self.student(group.students[0]).cases[group.case],
        };
        let explanation = Some(case::explanation(judged)).filter(|it| it.0.len() <= *room);
        *room -= explanation.as_ref().map_or(0, |it| it.0.len());
        html! {
            details.card.bad.group {
                summary {
                    strong { (plural(group.students.len(), "student")) } " on "
                    span.name { (Text(&judged.case.name)) } " "
                    span.quiet { (Text(&words::shortened(words::message(judged.result), 100))) }
                }
                div.body {
                    p {
                        (self.names(&group.students, MOST_NAMES)) " "
                        button type="button" hidden data-show=(grid::group_tag(index)) { "Show them in the grid" }
                    }
                    @if let Some(explanation) = explanation { (explanation) }
                }
            }
        }
    }
}
