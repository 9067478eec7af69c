//! One case as text.

use std::io;

use anstyle::Style;
use model::{DialogueLine, Diff, DiffLine, DiffRow, Excerpt, Place};

use super::printer::{BAD, BOLD, DIM, GOOD, Length, PLAIN, Printer};
use crate::report::view::{CaseView, diff_pieces};

const SHORT_LINES: usize = 6;
const SHORT_DIFFERING_ROWS: usize = 3;
/// The lines of context before a diff's first difference.
const SHORT_CONTEXT_ROWS: usize = 1;

/// The verdict, the name and the message.
pub(super) fn headline(case: &CaseView, printer: &mut Printer) -> io::Result<()> {
    printer.verdict(case.verdict).styled(BOLD, case.name);
    if case.is_hidden() {
        printer.styled(DIM, " (hidden)");
    }
    printer.text("  ").paragraph(case.summary())
}

/// The headline, and all that explains it.
pub(super) fn explain(case: &CaseView, printer: &mut Printer) -> io::Result<()> {
    headline(case, printer)?;
    if printer.length == Length::Full {
        excerpt("input", case.input(), printer)?;
    }
    let Some(detail) = case.detail() else {
        return Ok(());
    };
    let in_words = |place: &Place| case.work.place_in_words(&place.file, place.line);
    if let Some(explanation) = case.explanation() {
        printer.indent().paragraph(explanation)?;
    } else if let Some(crash) = case.crash()
        && let place = in_words(crash.place)
        && (detail.activity.is_some() || !case.summary().contains(&place))
    {
        let reason = match crash.reason() {
            reason if reason == case.summary() => "the program failed here",
            reason => reason,
        };
        let text = format!("{place}: {reason}");
        printer.indent().paragraph(&text)?;
    }
    if let Some(crash) = case.crash().filter(|crash| !crash.callers().is_empty()) {
        let callers = Vec::from_iter(crash.callers().iter().map(in_words));
        let text = format!("called from {}", callers.join(", from "));
        printer.indent().paragraph(&text)?;
    }
    if let Some(message) = &detail.judge_message {
        printer.indent().styled(DIM, "checker, for the staff: ");
        printer.paragraph(message)?;
    }
    if let Some(rows) = &detail.diff {
        diff(rows, printer)?;
    }
    if let Some(failure) = &detail.failure {
        printer.indent().line(DIM, "the test says")?;
        printer.quote(failure)?;
    }
    if let Some(test) = &detail.test_source {
        let label = format!("the test, at {}", test.place);
        printer.indent().line(DIM, &label)?;
        printer.quote(&test.code)?;
    }
    excerpt("output", detail.output.as_ref(), printer)?;
    dialogue(&detail.dialogue, printer)?;
    excerpt("standard error", detail.stderr.as_ref(), printer)
}

fn excerpt(label: &str, excerpt: Option<&Excerpt>, printer: &mut Printer) -> io::Result<()> {
    const HEAD_LINES: usize = 2;
    let Some(excerpt) = excerpt.filter(|excerpt| !excerpt.text.is_empty()) else {
        return Ok(());
    };
    printer.indent().line(DIM, label)?;
    // The end of a text says most about a failure, so a long one loses its middle.
    let mut lines: Vec<&str> = excerpt.text.lines().collect();
    if lines.len() > printer.limit(SHORT_LINES + 1) {
        let tail_start = lines.len() - (SHORT_LINES - HEAD_LINES);
        lines.splice(HEAD_LINES..tail_start, ["…"]);
    }
    printer.quote(&Excerpt {
        text: lines.join("\n"),
        cut: excerpt.cut,
    })
}

fn dialogue(lines: &[DialogueLine], printer: &mut Printer) -> io::Result<()> {
    let skipped = lines.len().saturating_sub(printer.limit(SHORT_LINES));
    if skipped > 0 {
        printer.ellipsis()?;
    }
    for line in &lines[skipped..] {
        let speaker = if line.from_program {
            "program │ "
        } else {
            "judge   │ "
        };
        printer.indent().styled(DIM, speaker);
        printer.line(PLAIN, &line.text)?;
    }
    Ok(())
}

fn diff(diff: &Diff, printer: &mut Printer) -> io::Result<()> {
    let first_difference = diff.rows.iter().position(|row| row.differs).unwrap_or(0);
    let start = first_difference.saturating_sub(printer.limit(SHORT_CONTEXT_ROWS));
    let rows = &diff.rows[start..];
    let width = line_number_width(rows);

    let mut differing = 0;
    for (index, row) in rows.iter().enumerate() {
        if differing == printer.limit(SHORT_DIFFERING_ROWS) || index == printer.limit(SHORT_LINES) {
            if rows[index..].iter().any(|row| row.differs) {
                printer.ellipsis()?;
            }
            break;
        }
        if !row.differs {
            if let Some(line) = row.actual.as_ref().or(row.expected.as_ref()) {
                diff_line("", PLAIN, line, width, printer)?;
            }
            continue;
        }
        differing += 1;
        if let Some(line) = &row.expected {
            diff_line("expected", GOOD, line, width, printer)?;
        }
        if let Some(line) = &row.actual {
            diff_line("got", BAD, line, width, printer)?;
            if differing == 1 {
                caret(line, width, printer)?;
            }
        }
    }
    Ok(())
}

fn line_number_width(rows: &[DiffRow]) -> usize {
    let lines = rows.iter().flat_map(|row| [&row.expected, &row.actual]);
    let last = lines.flatten().map(|line| line.number).max();
    last.unwrap_or(0).to_string().len()
}

fn diff_line(
    label: &str,
    style: Style,
    line: &DiffLine,
    number_width: usize,
    printer: &mut Printer,
) -> io::Result<()> {
    printer.indent().styled(style, &format!("{label:8}"));
    printer.styled(DIM, &format!(" {:number_width$} │ ", line.number));
    for piece in diff_pieces(line) {
        if piece.differs {
            printer.styled(style.bold().underline(), piece.text);
        } else {
            printer.text(piece.text);
        }
    }
    printer.end_line()
}

/// Points at the first change in the line above.
fn caret(line: &DiffLine, number_width: usize, printer: &mut Printer) -> io::Result<()> {
    let Some(column) = first_changed_column(line) else {
        return Ok(());
    };
    let margin = "expected  │ ".chars().count() + number_width;
    let caret = " ".repeat(margin + column) + "^";
    printer.indent().line(BAD, &caret)
}

/// `None` unless every character before the change is surely one column wide.
fn first_changed_column(line: &DiffLine) -> Option<usize> {
    let &(start, _) = line.changed.first()?;
    let before = line.text.get(..start as usize)?;
    let is_narrow = |c| matches!(c, ' '..='~' | '…' | '·' | '→');
    before
        .chars()
        .all(is_narrow)
        .then(|| before.chars().count())
}
