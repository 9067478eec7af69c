//! The grid of students by cases. `class.js` sorts and filters it.

use std::io::{self, Write};

use maud::{Markup, html};

use super::case;
use super::class_view::Class;
use super::parts::{Text, put, tone};
use crate::model::tally;
use crate::model::{Points, Status};
use crate::report::{overview, words};

const MOST_HEADER_CHARS: usize = 24;

pub fn group_tag(group: usize) -> String {
    format!("g{group}")
}

pub fn write(class: &Class, out: &mut dyn Write) -> io::Result<()> {
    let tags = tags(class);
    put(controls(class, &tags), out)?;
    out.write_all(br#"<div class="sheet grid" tabindex="0"><table id="grid">"#)?;
    put(header(class), out)?;
    out.write_all(b"<tbody>\n")?;
    for (student, tags) in tags.iter().enumerate() {
        put(row(class, student, tags), out)?;
        out.write_all(b"\n")?;
    }
    out.write_all(b"</tbody></table></div>")?;
    let results = class.report.submissions.iter().flat_map(|it| &it.cases);
    let legend = html! {
        p.quiet.legend {
            @for verdict in tally(results.map(|it| it.verdict)).keys() {
                b { @if verdict.passed() { "✓" } @else { (verdict.code()) } } ": " (verdict.meaning()) ". "
            }
            "A name opens the page that the student gets, and a failure opens its details."
        }
    };
    put(legend, out)
}

/// For each student, the choices under "Show" that include them.
fn tags(class: &Class) -> Vec<Vec<String>> {
    let mut tags: Vec<Vec<String>> = Vec::new();
    for student in &class.report.submissions {
        let own = [
            (words::status(student.status), true),
            ("failing", student.verdicts().any(|it| !it.passed())),
            ("passing", student.passed()),
            ("findings", !student.findings.is_empty()),
            ("unmarked", overview::is_unmarked(student)),
            ("late", student.mark.iter().any(|it| it.late.is_some())),
        ];
        let own = own.into_iter().filter(|(_, applies)| *applies);
        tags.push(own.map(|(tag, _)| tag.to_owned()).collect());
    }
    for &student in class.overview.identical_sources.iter().flatten() {
        tags[student].push("identical".to_owned());
    }
    for (index, group) in class.groups.iter().enumerate() {
        for &student in &group.students {
            tags[student].push(group_tag(index));
        }
    }
    tags
}

fn controls(class: &Class, tags: &[Vec<String>]) -> Markup {
    let choices = [
        ("review", "To review"),
        ("missing", "Nothing handed in"),
        ("failing", "Failed a case"),
        ("passing", "Passed everything"),
        ("findings", "Broke a rule"),
        ("unmarked", "Blank manual mark"),
        ("late", "Late"),
        ("identical", "Identical sources"),
    ];
    html! {
        h2 #students { "Students" }
        // The script reveals these, as they do nothing without it.
        div #controls hidden {
            label { "Find " input #find type="search" placeholder="name or id"; }
            label {
                "Show "
                select #show {
                    option value="" { "Everybody" }
                    @for (tag, label) in choices {
                        @let count = tags.iter().flatten().filter(|it| *it == tag).count();
                        @if count > 0 { option value=(tag) { (label) " (" (count) ")" } }
                    }
                    @if !class.groups.is_empty() {
                        optgroup label="The same wrong output" {
                            @for (index, group) in class.groups.iter().enumerate() {
                                option value=(group_tag(index)) {
                                    (Text(&class.report.cases[group.case].name)) " (" (group.students.len()) ")"
                                }
                            }
                        }
                    }
                }
            }
            output #count.quiet {}
        }
    }
}

fn header(class: &Class) -> Markup {
    html! {
        thead { tr {
            th scope="col" { span { "Student" } }
            th scope="col" { span { "Status" } }
            th.number scope="col" { span { "Score" } }
            th.number scope="col" { span { "Grade" } }
            @for case in &class.report.cases {
                th.case scope="col" title=(Text(&case.name)) { span { (Text(&ending(&case.name))) } }
            }
        } }
    }
}

/// Cases' names differ at their ends, so a long one loses its start.
fn ending(name: &str) -> String {
    match name.char_indices().nth_back(MOST_HEADER_CHARS) {
        Some((at, cut)) => format!("…{}", &name[at + cut.len_utf8()..]),
        None => name.to_owned(),
    }
}

fn row(class: &Class, index: usize, tags: &[String]) -> Markup {
    let student = &class.report.submissions[index];
    let page = class.fullest_page(index);
    let figure =
        |points: Option<Points>| html! { td.number { @if let Some(it) = points { (it) } } };
    let has = |tag: &str| tags.iter().any(|it| it == tag);
    html! {
        tr data-tags=(tags.join(" ")) {
            th scope="row" {
                a href=(class.feedback_page(index)) {
                    (Text(if student.name.is_empty() { &student.id } else { &student.name }))
                }
                @if student.name != student.id { " " small { (Text(&student.id)) } }
            }
            td.status {
                @if student.status == Status::Graded { "graded" }
                @else { span.badge.warn { (words::status(student.status)) } }
                @for (tag, label) in [("findings", "rule"), ("late", "late"), ("identical", "identical")] {
                    @if has(tag) { " " span.tag { (label) } }
                }
                @if let Some(page) = class.staff_page(index) { " " a href=(page) { "details" } }
            }
            (figure(words::score(student)))
            (figure(words::grade(class.report, student)))
            @for column in 0..class.report.cases.len() {
                @match student.cases.get(column).map(|it| it.verdict) {
                    None => td {},
                    Some(verdict) if verdict.passed() => td.good { "✓" },
                    // Out of the tab order: the row's own links lead to the same page.
                    Some(verdict) => td.(tone(verdict)) {
                        a href={ (page) "#" (case::anchor(column)) } tabindex="-1" { (verdict.code()) }
                    },
                }
            }
        }
    }
}
