//! The grid of students by cases. `class.js` sorts and filters it.

use std::collections::HashSet;
use std::io::{self, Write};

use maud::{Markup, html};
use model::text::shell_line;
use model::{Points, Status, SubmissionReport, Verdict, tally};

use super::case;
use super::class_view::Class;
use super::parts::{Text, put, tone};
use crate::report::{overview, words};

/// How much of its start and of its end a long name keeps in a heading.
const KEPT_CHARS: (usize, usize) = (11, 16);

/// A case as the program ran it, or the output that students handed in for it.
struct Column<'a> {
    case: usize,
    name: &'a str,
    is_handed_in: bool,
    label: String,
}

impl Column<'_> {
    fn title(&self) -> String {
        format!(
            "{}{}",
            self.name,
            if self.is_handed_in {
                " (handed in)"
            } else {
                ""
            }
        )
    }

    /// The verdict, and the anchor of its cause on the student's page.
    fn cell(&self, student: &SubmissionReport) -> Option<(Verdict, String)> {
        if self.is_handed_in {
            let output = student
                .handed_in_outputs
                .iter()
                .find(|it| it.case == self.name)?;
            return Some((output.verdict, case::output_anchor(self.case)));
        }
        let verdict = student.cases.get(self.case)?.verdict;
        let has_errors = || student.builds.iter().any(|it| it.errors.is_some());
        Some(match verdict == Verdict::CompileError && has_errors() {
            true => (verdict, case::BUILD_ANCHOR.to_owned()),
            false => (verdict, case::anchor(self.case)),
        })
    }
}

fn columns<'a>(class: &Class<'a>) -> Vec<Column<'a>> {
    let outputs = class
        .report
        .submissions
        .iter()
        .flat_map(|it| &it.handed_in_outputs);
    let handed_in: HashSet<&str> = outputs.map(|it| it.case.as_str()).collect();
    let names = Vec::from_iter(class.report.cases.iter().map(|it| it.name.as_str()));
    let uses = tally(names.iter().map(|it| short(it)));
    let column = |(case, &name): (usize, &&'a str), is_handed_in| {
        let label = Some(short(name)).filter(|it| uses[it] == 1);
        let label = label.unwrap_or_else(|| name.to_owned())
            + if is_handed_in { " (handed in)" } else { "" };
        Column {
            case,
            name,
            is_handed_in,
            label,
        }
    };
    let runs = names.iter().enumerate().map(|it| column(it, false));
    let outputs = names
        .iter()
        .enumerate()
        .filter(|it| handed_in.contains(it.1));
    runs.chain(outputs.map(|it| column(it, true))).collect()
}

pub fn group_tag(group: usize) -> String {
    format!("g{group}")
}

pub fn write(class: &Class, out: &mut dyn Write) -> io::Result<()> {
    let tags = tags(class);
    let columns = &columns(class);
    let verdicts = tally(class.report.submissions.iter().flat_map(|it| it.verdicts()));
    let verdicts = Vec::from_iter(verdicts.into_keys());
    put(controls(class, &tags, columns, &verdicts), out)?;
    out.write_all(br#"<div class="sheet grid" tabindex="0"><table id="grid">"#)?;
    put(header(columns), out)?;
    out.write_all(b"<tbody>\n")?;
    for (student, tags) in tags.iter().enumerate() {
        put(row(class, student, tags, columns), out)?;
        out.write_all(b"\n")?;
    }
    out.write_all(b"</tbody></table></div>")?;
    let judged = class.report.submissions.iter().zip(class.stems);
    let mut commands =
        judged.map(|(student, stem)| words::staff_rerun(student, class.reports, stem));
    let legend = html! {
        p.quiet.legend {
            @for verdict in verdicts {
                b { @if verdict.passed() { "✓" } @else { (verdict.code()) } } ": " (verdict.meaning()) ". "
            }
            @if columns.iter().any(|it| it.is_handed_in) {
                "A column marked “handed in” is the verdict on an output file that the student handed in, which has points of its own. "
            }
            "A name opens the page that the student gets, and a failure opens its cause. The arrow keys move in the grid. "
            @if let Some(command) = commands.find(|it| !it.is_empty()) {
                "To judge a student again, go to the folder where " code { "grade" } " ran, and type a command like "
                code { (Text(&shell_line(&command))) " --show-hidden" } "."
            }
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

fn controls(
    class: &Class,
    tags: &[Vec<String>],
    columns: &[Column],
    verdicts: &[Verdict],
) -> Markup {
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
            label {
                "Case "
                select #case {
                    option value="" { "Any" }
                    @for (index, column) in columns.iter().enumerate() { option value=(index) { (Text(&column.title())) } }
                }
            }
            label {
                "Verdict "
                select #verdict {
                    option value="" { "Any" }
                    option value="failed" { "Any failure" }
                    @for verdict in verdicts {
                        option value=(if verdict.passed() { "✓" } else { verdict.code() }) { (verdict.code()) ": " (verdict.meaning()) }
                    }
                }
            }
            output #count.quiet {}
        }
    }
}

fn header(columns: &[Column]) -> Markup {
    html! {
        thead { tr {
            th scope="col" { span { "Student" } }
            th scope="col" { span { "Status" } }
            th.number scope="col" { span { "Score" } }
            th.number scope="col" { span { "Grade" } }
            @for column in columns {
                th.case scope="col" title=(Text(&column.title())) { span { (Text(&column.label)) } }
            }
        } }
    }
}

/// Cases' names differ in their folders and at their ends, so a long one loses its middle.
fn short(name: &str) -> String {
    let (chars, (start, end)) = (Vec::from_iter(name.chars()), KEPT_CHARS);
    match chars.len() > start + end + 1 {
        true => [&chars[..start], &['…'], &chars[chars.len() - end..]]
            .concat()
            .iter()
            .collect(),
        false => name.to_owned(),
    }
}

fn row(class: &Class, index: usize, tags: &[String], columns: &[Column]) -> Markup {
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
            (figure(words::score(student).filter(|_| student.max_score > Points::ZERO)))
            (figure(words::grade(class.report, student)))
            @for column in columns {
                @match column.cell(student) {
                    None => td {},
                    Some((verdict, _)) if verdict.passed() => td.good { "✓" },
                    // Out of the tab order, as a class has thousands. The arrow keys reach them.
                    Some((verdict, anchor)) => td.(tone(verdict)) {
                        a href={ (page) "#" (anchor) } tabindex="-1" { (verdict.code()) }
                    },
                }
            }
        }
    }
}
