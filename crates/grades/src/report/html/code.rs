//! The source on a submission's page, and the ways that lead to it.

use std::collections::BTreeSet;

use maud::{Markup, html};
use model::text::listed;
use model::{Place, SubmissionReport};

use super::parts::Text;
use super::source::{LineNote, highlighted, line_notes, listing};
use crate::report::Sources;

/// Beyond this, a file shows only the lines around its notes.
const MOST_WHOLE_BYTES: usize = 100 << 10;
const CONTEXT_LINES: u32 = 2;

#[derive(Default)]
pub struct Code<'a> {
    files: Vec<Shown<'a>>,
    left_out: Vec<&'a str>,
}

struct Shown<'a> {
    name: &'a str,
    lines: Vec<Markup>,
    notes: Vec<LineNote>,
    is_whole: bool,
}

fn around(line: u32) -> impl Iterator<Item = u32> {
    line.saturating_sub(CONTEXT_LINES)..=line.saturating_add(CONTEXT_LINES)
}

impl Shown<'_> {
    fn numbered(
        &self,
        numbers: impl IntoIterator<Item = u32>,
    ) -> impl Iterator<Item = (u32, &Markup)> {
        let line = |number: u32| Some((number, self.lines.get(number.checked_sub(1)? as usize)?));
        numbers.into_iter().filter_map(line)
    }
}

impl<'a> Code<'a> {
    /// It marks only what `submission` tells, and is empty where there is nothing to look for.
    pub fn new(sources: &'a Sources, submission: &SubmissionReport) -> Self {
        let with_notes =
            |(name, text): &'a (String, String)| (name, text, line_notes(submission, name));
        let mut files = Vec::from_iter(sources.0.iter().map(with_notes));
        let (mut code, mut room) = (Self::default(), MOST_WHOLE_BYTES);
        if submission.passed() && files.iter().all(|it| it.2.is_empty()) {
            return code;
        }
        files.sort_by_key(|it| it.2.is_empty());
        for (name, text, notes) in files {
            // A line's markup weighs as much as a line of code.
            let left = room.checked_sub(text.len().max(text.lines().count() * 20));
            room = left.unwrap_or(room);
            match (left.is_some(), notes.is_empty()) {
                (false, true) => code.left_out.push(name),
                (is_whole, _) => code.files.push(Shown {
                    name,
                    lines: highlighted(name, text),
                    notes,
                    is_whole,
                }),
            }
        }
        code
    }

    pub fn is_empty(&self) -> bool {
        self.files.is_empty()
    }

    fn find(&self, place: &Place) -> Option<(usize, &Shown<'a>)> {
        let holds = |it: &Shown| it.name == place.file && it.numbered([place.line]).count() == 1;
        (1..).zip(&self.files).find(|(_, it)| holds(it))
    }

    pub fn shows(&self, place: &Place) -> bool {
        self.find(place).is_some()
    }

    /// `main.cpp:3`, which leads to that line if the page has it.
    pub fn link(&self, place: &Place) -> Markup {
        let name = html! { code { (Text(&place.to_string())) } };
        match self.find(place) {
            Some((file, _)) => html! { a href={ "#source-" (file) "-" (place.line) } { (name) } },
            None => name,
        }
    }

    /// A line with its neighbours.
    pub fn snippet(&self, place: &Place) -> Markup {
        html! {
            @if let Some((_, file)) = self.find(place) {
                @let mark = file.notes.iter().filter(|it| it.line == place.line).map(|it| it.kind).min();
                @let mark = mark.map(|kind| LineNote { line: place.line, kind, text: String::new() });
                (listing(None, file.name, file.numbered(around(place.line)), mark.as_slice()))
            }
        }
    }

    pub fn section(&self) -> Markup {
        html! {
            @if !self.is_empty() {
                h2 #source { "The source" }
                @for (number, file) in (1..).zip(&self.files) {
                    @let lines: BTreeSet<u32> = match file.is_whole {
                        true => (1..=file.lines.len() as u32).collect(),
                        false => file.notes.iter().flat_map(|it| around(it.line)).collect(),
                    };
                    details.card.file open[number == 1 || !file.notes.is_empty()] {
                        summary {
                            span.name { (Text(file.name)) }
                            @if !file.is_whole { " " span.quiet { "(only the marked lines, as it is long)" } }
                        }
                        (listing(Some(&format!("source-{number}")), file.name, file.numbered(lines), &file.notes))
                    }
                }
                @if !self.left_out.is_empty() {
                    p.quiet.legend { "Too long for this page: " (listed(&self.left_out)) "." }
                }
            }
        }
    }
}
