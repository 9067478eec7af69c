//! The source on a submission's page, and the links that lead to its lines.

use std::collections::BTreeSet;

use maud::{Markup, html};
use model::text::listed;
use model::{Place, SubmissionReport};

use super::listing::{around, highlighted, listing};
use super::notebook::{PictureRoom, ShownNotebook};
use super::parts::Text;
use crate::report::Sources;
use crate::report::view::{LineNote, SubmissionView};

/// Once the whole files have used this up, a file shows only the lines around its notes.
const BUDGET_BYTES: usize = 100 << 10;
/// The least that a line costs, as even an empty one has its markup.
const LINE_BYTES: usize = 20;

#[derive(Default)]
pub(super) struct SourceSection<'a> {
    /// It knows which cell a line of a notebook is in.
    report: Option<&'a SubmissionReport>,
    notebooks: Vec<ShownNotebook<'a>>,
    files: Vec<ShownFile<'a>>,
    too_long: Vec<&'a str>,
}

struct ShownFile<'a> {
    name: &'a str,
    /// The `id` of a line is this, a hyphen and its number.
    anchor: String,
    lines: Vec<Markup>,
    notes: Vec<LineNote>,
    is_whole: bool,
}

impl<'a> SourceSection<'a> {
    /// For a page that shows the files by other means.
    pub(super) fn empty(report: &'a SubmissionReport) -> Self {
        Self {
            report: Some(report),
            ..Self::default()
        }
    }

    /// It has only the notebooks if the submission has passed and no other file has a note.
    pub(super) fn new(sources: &'a Sources, submission: &SubmissionView<'a>) -> Self {
        let mut files = Vec::new();
        for (name, text) in &sources.texts {
            files.push((name, text, submission.line_notes(name)));
        }
        let report = submission.report();
        let mut section = Self::empty(report);
        // Beside the work that was run, a notebook without notes is an old copy or a scratch pad.
        let has_other_work = !report.notebook_outputs.is_empty() || !files.is_empty();
        for (name, notebook) in &sources.notebooks {
            let notes = submission.line_notes(name);
            if has_other_work && notes.is_empty() && report.outputs_of(name).is_none() {
                continue;
            }
            let anchor = format!("notebook-{}", section.notebooks.len() + 1);
            let shown = ShownNotebook::new(anchor, name, notebook, report, notes);
            section.notebooks.push(shown);
        }
        if submission.passed() && files.iter().all(|(_, _, notes)| notes.is_empty()) {
            return section;
        }
        // Files with notes come first, and so have the first claim on the budget.
        files.sort_by_key(|(_, _, notes)| notes.is_empty());
        let mut bytes_left = BUDGET_BYTES;
        for (name, text, notes) in files {
            let cost = text.len().max(text.lines().count() * LINE_BYTES);
            let is_whole = cost <= bytes_left;
            if is_whole {
                bytes_left -= cost;
            } else if notes.is_empty() {
                section.too_long.push(name);
                continue;
            }
            section.files.push(ShownFile {
                name,
                anchor: format!("source-{}", section.files.len() + 1),
                lines: highlighted(name, text),
                notes,
                is_whole,
            });
        }
        section
    }

    pub(super) fn is_empty(&self) -> bool {
        self.files.is_empty() && self.notebooks.is_empty()
    }

    fn notebook_with(&self, place: &Place) -> Option<&ShownNotebook<'a>> {
        let mut notebooks = self.notebooks.iter();
        notebooks.find(|notebook| notebook.name() == place.file)
    }

    fn file_with(&self, place: &Place) -> Option<&ShownFile<'a>> {
        let mut files = self.files.iter();
        files.find(|file| file.name == place.file && file.line(place.line).is_some())
    }

    pub(super) fn shows(&self, place: &Place) -> bool {
        self.file_with(place).is_some() || self.notebook_with(place).is_some()
    }

    /// `main.cpp:3` or `hw.ipynb, cell 2, line 1`, which leads to that line if the page has it.
    pub(super) fn link(&self, place: &Place) -> Markup {
        if let Some(notebook) = self.notebook_with(place)
            && let Some((words, id)) = notebook.target(place.line)
        {
            return html! { a href={ "#" (id) } { code { (Text(&words)) } } };
        }
        let words = match self.report {
            Some(report) => report.place_in_words(&place.file, place.line),
            None => place.to_string(),
        };
        let label = html! { code { (Text(&words)) } };
        match self.file_with(place) {
            Some(file) => html! { a href={ "#" (file.anchor) "-" (place.line) } { (label) } },
            None => label,
        }
    }

    /// A line with its neighbours. It is coloured as in the whole file, but has no notes.
    pub(super) fn snippet(&self, place: &Place) -> Markup {
        if let Some(notebook) = self.notebook_with(place) {
            return notebook.snippet(place.line).unwrap_or_default();
        }
        let Some(file) = self.file_with(place) else {
            return Markup::default();
        };
        let notes = file.notes.iter().filter(|note| note.line == place.line);
        let most_serious = notes.map(|note| note.kind).min();
        let colour = most_serious.map(|kind| LineNote::new(place.line, kind, ""));
        let lines = file.numbered_lines(around(place.line));
        listing(None, file.name, lines, colour.as_slice())
    }

    pub(super) fn section(&self) -> Markup {
        if self.is_empty() {
            return Markup::default();
        }
        html! {
            h2 #source { "The source" }
            @for notebook in &self.notebooks {
                details.card.file open {
                    summary { span.name { (Text(notebook.name())) } }
                    (notebook.markup(PictureRoom::Feedback))
                }
            }
            @for (position, file) in self.files.iter().enumerate() {
                details.card.file open[position == 0 || !file.notes.is_empty()] {
                    summary {
                        span.name { (Text(file.name)) }
                        @if !file.is_whole {
                            " " span.quiet { "(only the marked lines, as it is long)" }
                        }
                    }
                    (file.listing())
                }
            }
            @if !self.too_long.is_empty() {
                p.quiet.legend { "Too long for this page: " (listed(&self.too_long)) "." }
            }
        }
    }
}

impl ShownFile<'_> {
    fn line(&self, number: u32) -> Option<&Markup> {
        self.lines.get(number.checked_sub(1)? as usize)
    }

    /// Skips the numbers that the file has no line for.
    fn numbered_lines(
        &self,
        numbers: impl Iterator<Item = u32>,
    ) -> impl Iterator<Item = (u32, &Markup)> {
        numbers.filter_map(|number| Some((number, self.line(number)?)))
    }

    fn listing(&self) -> Markup {
        let numbers: BTreeSet<u32> = if self.is_whole {
            (1..=self.lines.len() as u32).collect()
        } else {
            self.notes.iter().flat_map(|it| around(it.line)).collect()
        };
        let lines = self.numbered_lines(numbers.into_iter());
        listing(Some(&self.anchor), self.name, lines, &self.notes)
    }
}
