//! A notebook as one reads it: Markdown, code, and the outputs of the grader's own run.
//!
//! Notes and comments are on lines of the notebook's listing. Each cell is a `div.source` like that
//! of any file, whose `data-line`s are such lines. Text, and a cell without lines, is one block,
//! which stands for the cell's heading in the listing.

mod pictures;
mod rich_text;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;

use maud::{Markup, html};
use model::notebook::{Cell, CellKind, CellLine, CellStarts, Notebook};
use model::text::plural;
use model::{CellOutput, NotebookOutputs, OutputKind, SubmissionReport};
use pictures::{PictureBudget, Pictures};

use super::listing::{around, highlighted, numbered_listing};
use super::message::Message;
use super::parts::{Text, is_grid};
use crate::report::sources::with_short_lines;
use crate::report::view::{LineNote, NoteKind};

pub const STYLE: &str = include_str!("notebook.css");

/// Past this, a cell shows only the lines around its notes.
const MAX_TEXT_BYTES: usize = 1 << 20;
/// The least that a line or a cell costs, as even an empty one has its markup.
const LINE_BYTES: usize = 40;
const CELL_BYTES: usize = 200;
const NOT_RUN: &str = "No outputs are shown, as this notebook was not run.";
const STAFF_ONLY: &str =
    "Only the staff see the outputs, as the notebook ran with files or input that are hidden.";
const HOW_TO_SHARE: &str =
    "If students were given that data, list it under the top-level `files` in autograde.toml too.";

/// How much room a page has for the pictures that are pasted into a notebook.
#[derive(Clone, Copy)]
pub enum PictureRoom {
    /// It has to fit an LMS's limit on uploads.
    Feedback,
    Desk,
}

pub struct ShownNotebook<'a> {
    name: &'a str,
    notebook: &'a Notebook,
    starts: CellStarts,
    run: Option<&'a NotebookOutputs>,
    /// By cell. The `id` of a line is the anchor, a hyphen and its number in the listing.
    notes: BTreeMap<u32, Vec<LineNote>>,
    anchor: String,
}

impl<'a> ShownNotebook<'a> {
    /// It shows all outputs that `submission` has, so that must be redacted for a student.
    pub fn new(
        anchor: String,
        name: &'a str,
        notebook: &'a Notebook,
        submission: &'a SubmissionReport,
        notes: Vec<LineNote>,
    ) -> Self {
        let mut shown = Self {
            name,
            notebook,
            starts: notebook.cell_starts(),
            run: submission.outputs_of(name),
            notes: BTreeMap::new(),
            anchor,
        };
        for note in notes.into_iter().chain(shown.lines_with_errors()) {
            if let Some((place, line)) = shown.shown_line(note.line) {
                let of_cell = shown.notes.entry(place.cell).or_default();
                of_cell.push(LineNote { line, ..note });
            }
        }
        shown
    }

    pub fn name(&self) -> &'a str {
        self.name
    }

    fn outputs(&self) -> &'a [CellOutput] {
        self.run.map_or(&[], |run| &run.outputs)
    }

    /// Notes that only colour those lines, since the errors themselves are among the outputs.
    fn lines_with_errors(&self) -> Vec<LineNote> {
        let colour = |output: &CellOutput| {
            let (cell, line) = (output.cell, output.line?);
            let listed = self.starts.listing_line(CellLine { cell, line })?;
            let is_in_cell = self.starts.locate(listed)?.cell == cell;
            is_in_cell.then(|| LineNote::new(listed, NoteKind::Crash, ""))
        };
        self.outputs().iter().filter_map(colour).collect()
    }

    fn cell(&self, number: u32) -> Option<&'a Cell> {
        self.notebook.cells.get(number.checked_sub(1)? as usize)
    }

    /// The line of the listing that holds a cell's heading.
    fn heading_of(&self, cell: u32) -> u32 {
        let heading = self.starts.listing_line(CellLine { cell, line: 0 });
        heading.unwrap_or_default()
    }

    /// Where a line of the listing is, and the line that stands for it on the page.
    fn shown_line(&self, listed: u32) -> Option<(CellLine, u32)> {
        let place = self.starts.locate(listed)?;
        let line = if has_lines(self.cell(place.cell)?) {
            self.starts.listing_line(place)?
        } else {
            self.heading_of(place.cell)
        };
        Some((place, line))
    }

    /// The words for a line of the listing, and its `id` on the page.
    pub fn target(&self, listed: u32) -> Option<(String, String)> {
        let (place, line) = self.shown_line(listed)?;
        let words = format!("{}, {place}", self.name);
        Some((words, format!("{}-{line}", self.anchor)))
    }

    /// A line of code with its neighbours. It is coloured as in its cell, but has no notes.
    pub fn snippet(&self, listed: u32) -> Option<Markup> {
        let (place, line) = self.shown_line(listed)?;
        let cell = self.cell(place.cell).filter(|cell| has_lines(cell))?;
        let notes = self.notes.get(&place.cell).into_iter().flatten();
        let kinds = notes.filter(|note| note.line == line).map(|note| note.kind);
        let colour = kinds.min().map(|kind| LineNote::new(line, kind, ""));
        let is_near = |other| around(line).contains(&other);
        Some(self.code(None, place.cell, cell, colour.as_slice(), is_near))
    }

    pub fn markup(&self, room: PictureRoom) -> Markup {
        let pictures = &PictureBudget::new(match room {
            PictureRoom::Feedback => 4 << 20,
            PictureRoom::Desk => 64 << 20,
        });
        let mut outputs: BTreeMap<u32, Vec<&CellOutput>> = BTreeMap::new();
        for output in self.outputs() {
            outputs.entry(output.cell).or_default().push(output);
        }
        let mut bytes_left = MAX_TEXT_BYTES;
        let (mut cells, mut left_out) = (Vec::new(), 0);
        for (number, cell) in (1..).zip(&self.notebook.cells) {
            let Some(source) = self.source(number, cell, &mut bytes_left, pictures) else {
                left_out += 1;
                continue;
            };
            cells.push(html! {
                section.cell.code-cell[cell.kind == CellKind::Code] {
                    small title={ "Cell " (number) } { (number) }
                    (source)
                    @for shown in outputs.get(&number).into_iter().flatten() { (output(shown)) }
                }
            });
        }
        html! {
            div.notebook {
                @for notice in self.notices() { p.notice { (Message(notice)) } }
                @for cell in cells { (cell) }
                @if left_out > 0 {
                    p.notice { "Too long for this page: " (plural(left_out, "cell")) "." }
                }
            }
        }
    }

    fn notices(&self) -> Vec<&'a str> {
        let Some(run) = self.run else {
            return vec![NOT_RUN];
        };
        let mut notices = Vec::from_iter(run.note.as_deref());
        if run.is_secret {
            notices.push(STAFF_ONLY);
            if !run.outputs.is_empty() {
                notices.push(HOW_TO_SHARE);
            }
        }
        notices
    }

    /// None if the page has no room for the cell, and it has no notes.
    fn source(
        &self,
        number: u32,
        cell: &Cell,
        bytes_left: &mut usize,
        budget: &PictureBudget,
    ) -> Option<Markup> {
        let mut pictures = Pictures::attached_to(cell);
        let text = match cell.kind {
            CellKind::Markdown => pictures.take_from(&cell.source),
            CellKind::Code | CellKind::Raw => with_short_lines(&cell.source),
        };
        let cost = CELL_BYTES + text.len().max(text.lines().count() * LINE_BYTES);
        let notes = self.notes.get(&number).map_or(&[][..], Vec::as_slice);
        let is_whole = cost <= *bytes_left;
        if is_whole {
            *bytes_left -= cost;
        } else if notes.is_empty() {
            return None;
        }

        let anchor = Some(self.anchor.as_str());
        if has_lines(cell) {
            let is_near_note = |line| notes.iter().any(|note| around(note.line).contains(&line));
            let is_shown = |line| is_whole || is_near_note(line);
            return Some(self.code(anchor, number, cell, notes, is_shown));
        }
        let block = match cell.kind {
            _ if !is_whole => html! { span.quiet { "(too long for this page)" } },
            _ if text.trim().is_empty() => html! { span.quiet { "(empty)" } },
            CellKind::Markdown => rich_text::from_markdown(&text, pictures, budget),
            CellKind::Code | CellKind::Raw => rich_text::as_written(&text),
        };
        let block = html! { div.prose { (block) } };
        let heading = self.heading_of(number);
        let blocks = [(heading, &block)].into_iter();
        Some(numbered_listing(anchor, self.name, blocks, notes, heading))
    }

    /// `is_shown` is asked about lines of the listing.
    fn code(
        &self,
        anchor: Option<&str>,
        number: u32,
        cell: &Cell,
        notes: &[LineNote],
        is_shown: impl Fn(u32) -> bool,
    ) -> Markup {
        let heading = self.heading_of(number);
        let lines = highlighted("cell.py", &with_short_lines(&cell.source));
        let numbered = (heading + 1..).zip(&lines);
        let shown = numbered.filter(|(line, _)| is_shown(*line));
        numbered_listing(anchor, self.name, shown, notes, heading)
    }
}

fn has_lines(cell: &Cell) -> bool {
    cell.kind == CellKind::Code && !cell.source.trim().is_empty()
}

/// The run's outputs were bounded as they were recorded, so they need no share of the page's room.
fn output(output: &CellOutput) -> Markup {
    let budget = &PictureBudget::new(output.text.len());
    let text = output.text.trim_end();
    let rich = |render: fn(&str, Pictures, &PictureBudget) -> Markup| {
        let mut pictures = Pictures::default();
        let text = pictures.take_from(text);
        html! { div.output.prose { (render(&text, pictures, budget)) } }
    };
    // The parser drops one line end after `<pre>`, which must not be the text's own.
    html! {
        @match output.kind {
            OutputKind::Text => pre.output.wraps[!is_grid(text)] { "\n" (Text(text)) },
            OutputKind::Stderr => pre.output.warn { "\n" (Text(text)) },
            OutputKind::Error => pre.output.bad {
                @if let Some(line) = output.line {
                    strong { "Cell " (output.cell) ", line " (line) ": " }
                }
                (Text(text))
            },
            OutputKind::Html => (rich(rich_text::from_html)),
            OutputKind::Markdown => (rich(rich_text::from_markdown)),
            OutputKind::Picture => div.output {
                img src=(budget.admit(text)) alt={ "A picture from cell " (output.cell) };
            },
            OutputKind::Omission => p.output.quiet { (Text(text)) },
        }
    }
}
