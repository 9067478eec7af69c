//! A source file, highlighted, with notes under its lines.

use std::collections::BTreeMap;
use std::fmt::Write;

use maud::{Markup, PreEscaped, Render, html};
use model::SubmissionReport;
use model::text::{listed, source_text};
use source::syntax::{Style, highlight};

use super::parts::Text;
use crate::report::words;

/// The gravest first, which gives its line the colour.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum NoteKind {
    CompileError,
    Crash,
    Finding,
    Comment,
    /// Colours the line, and says nothing unless it has a text.
    Marked,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LineNote {
    /// From 1. A note on no line of the file stands after the last.
    pub line: u32,
    pub kind: NoteKind,
    pub text: String,
}

impl NoteKind {
    /// The style sheet's class, and the label.
    fn words(self) -> (&'static str, &'static str) {
        match self {
            Self::CompileError => ("bad", "Compile error: "),
            Self::Crash => ("bad", "Failure: "),
            Self::Finding => ("warn", "Rule: "),
            Self::Comment => ("comment", "Comment: "),
            Self::Marked => ("warn", ""),
        }
    }
}

/// The compile errors, crashes, findings and comments that `submission` has on lines of `file`.
pub fn line_notes(submission: &SubmissionReport, file: &str) -> Vec<LineNote> {
    let note = |line, kind, text: &str| LineNote {
        line,
        kind,
        text: text.to_owned(),
    };
    // The course's file may have been built in place of the student's of that name.
    let is_built = submission.sources.is_empty() || submission.sources.iter().any(|it| it == file);
    let errors = submission
        .builds
        .iter()
        .filter(|_| is_built)
        .flat_map(|it| &it.diagnostics);
    let errors = (errors.filter(|it| it.file == file))
        .map(|it| note(it.line, NoteKind::CompileError, &it.message));
    let findings = submission
        .findings
        .iter()
        .filter(|it| it.file.as_deref() == Some(file));
    let findings = findings.filter_map(|it| Some(note(it.line?, NoteKind::Finding, &it.message)));
    let comments = submission.mark.iter().flat_map(|it| &it.comments);
    let comments = (comments.filter(|it| it.file.as_deref() == Some(file)))
        .filter_map(|it| Some(note(it.line?, NoteKind::Comment, &it.text)));
    let mut crashes: BTreeMap<u32, (&str, Vec<&str>)> = BTreeMap::new();
    for result in &submission.cases {
        if let Some(place) = words::crash(result).filter(|it| it.file == file) {
            let first = || (words::crash_reason(result), Vec::new());
            crashes
                .entry(place.line)
                .or_insert_with(first)
                .1
                .push(&result.name);
        }
    }
    let crashes = crashes.into_iter().map(|(line, (reason, cases))| {
        note(
            line,
            NoteKind::Crash,
            &format!("{reason} (on {})", listed(cases)),
        )
    });
    errors
        .chain(crashes)
        .chain(findings)
        .chain(comments)
        .collect()
}

/// A `div.source[data-file]`. It holds a `div#ANCHOR-N[data-line=N]` for each line, and after
/// that a `p` for each of the line's notes. `name` tells the language.
pub fn source_file(anchor: &str, name: &str, bytes: &[u8], notes: &[LineNote]) -> Markup {
    let lines = highlighted(name, &source_text(bytes));
    listing(Some(anchor), name, (1..).zip(&lines), notes)
}

/// Some of a file's lines, each with its number.
pub(super) fn listing<'a>(
    anchor: Option<&str>,
    name: &str,
    lines: impl Iterator<Item = (u32, &'a Markup)>,
    notes: &[LineNote],
) -> Markup {
    let mut by_line: BTreeMap<u32, Vec<&LineNote>> = BTreeMap::new();
    for note in notes {
        by_line.entry(note.line).or_default().push(note);
    }
    let said = |notes: &[&LineNote]| {
        html! {
            @for note in notes.iter().filter(|it| !it.text.is_empty()) {
                @let (class, label) = note.kind.words();
                p class=(class) { strong { (label) } (Text(&note.text)) }
            }
        }
    };
    html! {
        div.source data-file=(name) {
            @for (number, line) in lines {
                @let notes = by_line.remove(&number).unwrap_or_default();
                @let class = notes.iter().map(|it| it.kind).min().map(|it| it.words().0);
                div id=[anchor.map(|it| format!("{it}-{number}"))] data-line=(number) class=[class] { (line) }
                (said(&notes))
            }
            @for notes in by_line.values() { (said(notes)) }
        }
    }
}

/// The lines of a text from [`source_text`]. Tags are short, as a class has millions.
pub(super) fn highlighted(name: &str, text: &str) -> Vec<Markup> {
    let mut lines = Vec::new();
    let mut line = String::new();
    for (style, piece) in highlight(name, text) {
        let tag = style.map(|style| match style {
            Style::Comment => "i",
            Style::Keyword => "b",
            Style::Number => "var",
            Style::Quoted => "q",
        });
        for (index, part) in piece.split('\n').enumerate() {
            if index > 0 {
                lines.push(PreEscaped(std::mem::take(&mut line)));
            }
            let tag = tag.filter(|_| !part.is_empty());
            let _ = tag.map(|tag| write!(line, "<{tag}>"));
            Text(part).render_to(&mut line);
            let _ = tag.map(|tag| write!(line, "</{tag}>"));
        }
    }
    lines.extend((!line.is_empty()).then_some(PreEscaped(line)));
    lines
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lines_have_anchors_and_notes_and_stay_text() {
        let note = |line, text: &str| LineNote {
            line,
            kind: NoteKind::Comment,
            text: text.into(),
        };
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
