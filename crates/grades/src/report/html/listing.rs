//! A source file, highlighted, with notes under its lines.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use maud::{Markup, PreEscaped, Render, html};
use model::text::source_text;
use source::syntax::{Highlight, highlight};

use super::message::Message;
use super::parts::Text;
use crate::report::view::{LineNote, NoteKind};

const CONTEXT_LINES: u32 = 2;

/// A `div.source[data-file]`. It holds a `div#ANCHOR-N[data-line=N]` for each line, and after
/// that a `p` for each of the line's notes. The language is taken from `name`.
pub fn source_file(anchor: &str, name: &str, bytes: &[u8], notes: &[LineNote]) -> Markup {
    let lines = highlighted(name, &source_text(bytes));
    listing(Some(anchor), name, (1..).zip(&lines), notes)
}

/// Some of a file's lines, each with its number. A note without text only colours its line.
pub(super) fn listing<'a>(
    anchor: Option<&str>,
    name: &str,
    lines: impl Iterator<Item = (u32, &'a Markup)>,
    notes: &[LineNote],
) -> Markup {
    numbered_listing(anchor, name, lines, notes, 0)
}

/// The numbers that one reads count from the line after `start`, as those of a notebook's cell do.
pub(super) fn numbered_listing<'a>(
    anchor: Option<&str>,
    name: &str,
    lines: impl Iterator<Item = (u32, &'a Markup)>,
    notes: &[LineNote],
    start: u32,
) -> Markup {
    let mut unshown_notes: BTreeMap<u32, Vec<&LineNote>> = BTreeMap::new();
    for note in notes {
        unshown_notes.entry(note.line).or_default().push(note);
    }
    html! {
        div.source data-file=(name) {
            @for (number, line) in lines {
                @let notes = unshown_notes.remove(&number).unwrap_or_default();
                @let most_serious = notes.iter().map(|note| note.kind).min();
                @let id = anchor.map(|anchor| format!("{anchor}-{number}"));
                @let shown_number = (start > 0).then(|| number - start);
                @let class = most_serious.map(css_class);
                div id=[id] data-line=(number) data-number=[shown_number] class=[class] { (line) }
                (paragraphs(&notes))
            }
            @for notes in unshown_notes.values() { (paragraphs(notes)) }
        }
    }
}

/// A line and its neighbours.
pub(super) fn around(line: u32) -> RangeInclusive<u32> {
    line.saturating_sub(CONTEXT_LINES)..=line.saturating_add(CONTEXT_LINES)
}

fn paragraphs(notes: &[&LineNote]) -> Markup {
    html! {
        @for note in notes.iter().filter(|note| !note.text.is_empty()) {
            p class=(css_class(note.kind)) {
                strong { (label(note.kind)) }
                @if note.kind == NoteKind::Comment { (Text(&note.text)) } @else { (Message(&note.text)) }
            }
        }
    }
}

fn css_class(kind: NoteKind) -> &'static str {
    match kind {
        NoteKind::CompileError | NoteKind::Crash => "bad",
        NoteKind::Finding | NoteKind::Marked => "warn",
        NoteKind::Comment => "comment",
    }
}

fn label(kind: NoteKind) -> &'static str {
    match kind {
        NoteKind::CompileError => "Compile error: ",
        NoteKind::Crash => "Failure: ",
        NoteKind::Finding => "Rule: ",
        NoteKind::Comment => "Comment: ",
        NoteKind::Marked => "",
    }
}

/// The lines of a text from [`source_text`], as markup.
pub(super) fn highlighted(name: &str, text: &str) -> Vec<Markup> {
    let mut lines = Vec::new();
    let mut line = String::new();
    for piece in highlight(name, text) {
        for (index, part) in piece.text.split('\n').enumerate() {
            if index > 0 {
                lines.push(PreEscaped(std::mem::take(&mut line)));
            }
            match piece.highlight {
                Some(kind) if !part.is_empty() => {
                    line.extend(["<", tag(kind), ">"]);
                    Text(part).render_to(&mut line);
                    line.extend(["</", tag(kind), ">"]);
                }
                _ => Text(part).render_to(&mut line),
            }
        }
    }
    if !line.is_empty() {
        lines.push(PreEscaped(line));
    }
    lines
}

/// These are short, as a class has millions.
fn tag(highlight: Highlight) -> &'static str {
    match highlight {
        Highlight::Comment => "i",
        Highlight::Keyword => "b",
        Highlight::Number => "var",
        Highlight::Quoted => "q",
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lines_have_anchors_and_notes_and_stay_text() {
        let note = |line, text| LineNote::new(line, NoteKind::Comment, text);
        let notes = [note(2, "<b>"), note(9, "late")];
        let page = source_file("f", "\".c", b"/*<\r\n\x1b*/\rint\n", &notes).0;
        let expected = [
            r#"<div class="source" data-file="&quot;.c"><div id="f-1" data-line="1"><i>/*&lt;</i></div>"#,
            r#"<div id="f-2" data-line="2" class="comment"><i>\x1b*/</i></div>"#,
            r#"<p class="comment"><strong>Comment: </strong>&lt;b&gt;</p>"#,
            r#"<div id="f-3" data-line="3"><b>int</b></div>"#,
            r#"<p class="comment"><strong>Comment: </strong>late</p></div>"#,
        ];
        assert_eq!(page, expected.concat());
    }

    #[test]
    fn other_encodings_are_read() {
        assert_eq!(source_text(b"\xff\xfea\0\r\0\n\0"), "a\n");
        assert_eq!(
            source_text(b"// die Gr\xf6\xdfe der L\xe4nge"),
            "// die Größe der Länge"
        );
    }
}
