//! The grid of students by cases. `class.js` sorts and filters it.

use std::collections::{BTreeSet, HashSet};
use std::{fmt, io};

use maud::{Markup, html};
use model::text::shell_line;
use model::{Status, Verdict, tally};

use super::StudentPages;
use super::flagged::Flagged;
use super::page::Page;
use super::parts::{Text, anchor};
use crate::report::escape::shortened;
use crate::report::view::{ClassView, Mistake, SubmissionView, Tone, phrases};

/// Something that is true of a student, by which the script can filter the rows.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Tag<'a> {
    Status(Status),
    Failing,
    Passing,
    Findings,
    Unmarked,
    Late,
    Identical,
    Flagged,
    /// By the first of its ids.
    Mistake(&'a str),
}

impl fmt::Display for Tag<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Status(status) => phrases::status(*status),
            Self::Failing => "failing",
            Self::Passing => "passing",
            Self::Findings => "findings",
            Self::Unmarked => "unmarked",
            Self::Late => "late",
            Self::Identical => "identical",
            Self::Flagged => "flagged",
            Self::Mistake(id) => return write!(f, "mistake-{id}"),
        })
    }
}

/// The choices under "Show".
const FILTERS: [(Tag, &str); 9] = [
    (Tag::Status(Status::Review), "To review"),
    (Tag::Status(Status::Missing), "Nothing handed in"),
    (Tag::Failing, "Failed a case"),
    (Tag::Passing, "Passed everything"),
    (Tag::Findings, "Broke a rule"),
    (Tag::Unmarked, "Blank manual mark"),
    (Tag::Late, "Late"),
    (Tag::Identical, "Identical sources"),
    (Tag::Flagged, "Flagged as much alike"),
];

/// The tags that a row shows beside its status.
const VISIBLE_TAGS: [(Tag, &str); 3] = [
    (Tag::Findings, "rule"),
    (Tag::Late, "late"),
    (Tag::Identical, "identical"),
];

/// By any of these, the script finds a mistake again after a regrade.
const MAX_IDS_OF_MISTAKE: usize = 30;

pub(super) struct Grid<'a> {
    class: &'a ClassView<'a>,
    pages: &'a StudentPages<'a>,
    mistakes: &'a [Mistake<'a>],
    flagged: &'a [Flagged<'a>],
    columns: Vec<Column>,
    /// Each student's tags.
    tags: Vec<Vec<Tag<'a>>>,
    /// Those that occur.
    verdicts: BTreeSet<Verdict>,
}

/// A case as the program ran it, or the output that students handed in for it.
struct Column {
    case_index: usize,
    is_handed_in: bool,
    title: String,
    /// The title, shortened if it is long.
    label: String,
}

impl<'a> Grid<'a> {
    pub(super) fn new(
        class: &'a ClassView,
        pages: &'a StudentPages,
        mistakes: &'a [Mistake],
        flagged: &'a [Flagged],
    ) -> Self {
        let students = class.students.iter();
        Self {
            class,
            pages,
            mistakes,
            flagged,
            columns: columns(class),
            tags: tags(class, mistakes, flagged),
            verdicts: students.flat_map(SubmissionView::verdicts).collect(),
        }
    }

    pub(super) fn write(&self, page: &mut Page) -> io::Result<()> {
        page.add(self.controls())?;
        page.add_raw(r#"<div class="sheet grid" tabindex="0"><table id="grid">"#)?;
        page.add(self.header())?;
        page.add_raw("<tbody>\n")?;
        for student in 0..self.class.students.len() {
            page.add(self.row(student))?;
            page.add_raw("\n")?;
        }
        page.add_raw("</tbody></table></div>")?;
        page.add(self.legend())
    }

    fn controls(&self) -> Markup {
        html! {
            h2 #students { "Students" }
            // The script reveals these, as they do nothing without it, and restores their values.
            div #controls hidden {
                label { "Find " input #find type="search" placeholder="name or id" autocomplete="off"; }
                label { "Show " (self.tag_filter()) }
                label {
                    "Case "
                    select #case autocomplete="off" {
                        option value="" { "Any" }
                        @for column in &self.columns {
                            option value=(Text(&column.title)) { (Text(&column.title)) }
                        }
                    }
                }
                label {
                    "Verdict "
                    select #verdict autocomplete="off" {
                        option value="" { "Any" }
                        option value="failed" { "Any failure" }
                        @for &verdict in &self.verdicts {
                            option value=(symbol(verdict)) {
                                (verdict.code()) ": " (verdict.meaning())
                            }
                        }
                    }
                }
                output #count.quiet {}
            }
        }
    }

    fn tag_filter(&self) -> Markup {
        html! {
            select #show autocomplete="off" {
                option value="" { "Everybody" }
                @for (tag, label) in FILTERS {
                    @let count = self.tags.iter().filter(|tags| tags.contains(&tag)).count();
                    @if count > 0 { option value=(tag) { (label) " (" (count) ")" } }
                }
                @if !self.mistakes.is_empty() {
                    optgroup label="Common mistakes" {
                        @for mistake in self.mistakes {
                            @let ids = mistake.ids.iter().take(MAX_IDS_OF_MISTAKE);
                            @let tags = Vec::from_iter(ids.map(|id| Tag::Mistake(id).to_string()));
                            option value=(tags[0]) data-also=(tags[1..].join(" ")) {
                                (Text(&shortened(&mistake.title.replace('`', ""), 60)))
                                " (" (mistake.students.len()) ")"
                            }
                        }
                    }
                }
            }
        }
    }

    fn header(&self) -> Markup {
        html! {
            thead { tr {
                th scope="col" { span { "Student" } }
                th scope="col" { span { "Status" } }
                th.number scope="col" { span { "Score" } }
                th.number scope="col" { span { "Grade" } }
                @for column in &self.columns {
                    th.case scope="col" title=(Text(&column.title)) {
                        span { (Text(&column.label)) }
                    }
                }
            } }
        }
    }

    fn row(&self, index: usize) -> Markup {
        let student = &self.class.students[index];
        let tags: Vec<String> = self.tags[index].iter().map(Tag::to_string).collect();
        let score = student.score.filter(|_| student.has_points());
        let page = self.pages.fullest_page(index);
        html! {
            tr data-id=(Text(student.id)) data-tags=(tags.join(" ")) {
                th scope="row" {
                    a href=(self.pages.feedback_page(index)) {
                        (Text(if student.name.is_empty() { student.id } else { student.name }))
                    }
                    @if student.name != student.id { " " small { (Text(student.id)) } }
                }
                (self.status_cell(index))
                td.number { @if let Some(score) = score { (score) } }
                td.number { @if let Some(grade) = student.grade() { (grade) } }
                @for column in &self.columns {
                    @match column.result_of(student) {
                        None => td {},
                        Some((verdict, _)) if verdict.passed() => td.good { (symbol(verdict)) },
                        // A class has thousands of these, so the arrow keys reach them, not Tab.
                        Some((verdict, anchor)) => td.(Tone::of(verdict)) {
                            a href={ (page) "#" (anchor) } tabindex="-1" { (symbol(verdict)) }
                        },
                    }
                }
            }
        }
    }

    fn status_cell(&self, index: usize) -> Markup {
        let status = self.class.students[index].status;
        html! {
            td.status {
                @if status == Status::Graded {
                    (phrases::status(status))
                } @else {
                    span.badge.warn { (phrases::status(status)) }
                }
                @for (tag, label) in VISIBLE_TAGS {
                    @if self.tags[index].contains(&tag) { " " span.tag { (label) } }
                }
                @if let Some(cluster) = self.flagged.iter().find(|it| it.students.contains(&index)) {
                    " " a.tag href=(cluster.evidence) { "flagged" }
                }
                @if let Some(page) = self.pages.staff_page(index) {
                    " " a href=(page) { "details" }
                }
            }
        }
    }

    fn legend(&self) -> Markup {
        let mut students = self.class.students.iter().enumerate();
        let example_command = students
            .find_map(|(index, student)| student.staff_rerun(&self.pages.source_folder(index)));
        html! {
            p.quiet.legend {
                @for &verdict in &self.verdicts {
                    b { (symbol(verdict)) } ": " (verdict.meaning()) ". "
                }
                @if self.columns.iter().any(|column| column.is_handed_in) {
                    "A column marked “handed in” is the verdict on an output file that the "
                    "student handed in, which has points of its own. "
                }
                "A name opens the page that the student gets, and a failure opens its cause. "
                "The arrow keys move in the grid. "
                @if let Some(command) = example_command {
                    "To judge a student again, go to the folder where " code { "grade" }
                    " ran, and type a command like "
                    code { (Text(&shell_line(&command))) " --show-hidden" } "."
                }
            }
        }
    }
}

/// What a cell shows.
fn symbol(verdict: Verdict) -> &'static str {
    if verdict.passed() {
        "✓"
    } else {
        verdict.code()
    }
}

impl Column {
    /// The verdict, and the anchor of its cause on the student's page.
    fn result_of(&self, student: &SubmissionView) -> Option<(Verdict, String)> {
        let index = self.case_index;
        if self.is_handed_in {
            let mut outputs = student.outputs.iter();
            let output = outputs.find(|output| output.case_index == Some(index))?;
            return Some((output.verdict, anchor::output(index)));
        }
        let case = student.cases.get(index)?;
        if student.is_explained_by_build(case) {
            Some((case.verdict, anchor::BUILD.to_owned()))
        } else {
            Some((case.verdict, anchor::case(index)))
        }
    }
}

fn columns(class: &ClassView) -> Vec<Column> {
    let outputs = class.students.iter().flat_map(|student| &student.outputs);
    let handed_in: HashSet<usize> = outputs.filter_map(|output| output.case_index).collect();
    let short_name_counts = tally(class.cases.iter().map(|case| short_name(case.name)));

    let mut runs = Vec::new();
    let mut outputs = Vec::new();
    for (case_index, case) in class.cases.iter().enumerate() {
        let mut label = short_name(case.name);
        if short_name_counts[&label] > 1 {
            label = case.name.to_owned();
        }
        if handed_in.contains(&case_index) {
            outputs.push(Column {
                case_index,
                is_handed_in: true,
                title: format!("{} (handed in)", case.name),
                label: format!("{label} (handed in)"),
            });
        }
        runs.push(Column {
            case_index,
            is_handed_in: false,
            title: case.name.to_owned(),
            label,
        });
    }
    runs.extend(outputs);
    runs
}

/// Cases' names differ in their folders and at their ends, so a long one loses its middle.
fn short_name(name: &str) -> String {
    const HEAD_CHARS: usize = 11;
    const TAIL_CHARS: usize = 16;
    let mut chars: Vec<char> = name.chars().collect();
    if chars.len() > HEAD_CHARS + 1 + TAIL_CHARS {
        chars.splice(HEAD_CHARS..chars.len() - TAIL_CHARS, ['…']);
    }
    chars.into_iter().collect()
}

fn tags<'a>(class: &ClassView, mistakes: &'a [Mistake], flagged: &[Flagged]) -> Vec<Vec<Tag<'a>>> {
    let mut tags: Vec<Vec<Tag>> = class.students.iter().map(own_tags).collect();
    for &student in class.identical_sources.iter().flatten() {
        tags[student].push(Tag::Identical);
    }
    for &student in flagged.iter().flat_map(|cluster| &cluster.students) {
        tags[student].push(Tag::Flagged);
    }
    for mistake in mistakes {
        for &student in &mistake.students {
            tags[student].push(Tag::Mistake(&mistake.ids[0]));
        }
    }
    tags
}

/// The tags that do not depend on other students.
fn own_tags<'a>(student: &SubmissionView) -> Vec<Tag<'a>> {
    let is_late = student.mark.as_ref().is_some_and(|it| it.late.is_some());
    let mut tags = vec![Tag::Status(student.status)];
    for (tag, applies) in [
        (Tag::Failing, !student.verdicts().all(Verdict::passed)),
        (Tag::Passing, student.passed()),
        (Tag::Findings, !student.findings.is_empty()),
        (Tag::Unmarked, student.has_blank_mark()),
        (Tag::Late, is_late),
    ] {
        if applies {
            tags.push(tag);
        }
    }
    tags
}
