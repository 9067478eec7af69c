//! One case as text.

use std::io;

use anstyle::Style;
use model::{Diff, DiffLine, Excerpt};

use super::printer::{BAD, BOLD, DIM, GOOD, INDENT, Length, PLAIN, Printer};
use crate::report::words::{self, CaseView};

const SHORT_LINES: usize = 6;
const SHORT_DIFFERING_ROWS: usize = 3;

/// The verdict, the name and the message.
pub fn headline(judged: CaseView, printer: &mut Printer) -> io::Result<()> {
    let result = judged.result;
    printer.verdict(result.verdict).put(BOLD, &result.name);
    if judged.case.hidden {
        printer.put(DIM, " (hidden)");
    }
    printer.text("  ").paragraph(words::message(result))
}

pub fn explained(judged: CaseView, printer: &mut Printer) -> io::Result<()> {
    headline(judged, printer)?;
    if printer.length == Length::Full {
        labelled("input", judged.case.input.as_ref(), printer)?;
    }
    let Some(detail) = &judged.result.detail else {
        return Ok(());
    };
    if let Some(explanation) = &detail.explanation {
        printer.text(INDENT).paragraph(explanation)?;
    } else if let Some(place) = &detail.crash
        && !words::message(judged.result).contains(&place.to_string())
    {
        let reason = words::crash_reason(judged.result);
        printer
            .text(INDENT)
            .paragraph(&format!("{place}: {reason}"))?;
    }
    if let Some(message) = &detail.judge_message {
        let label = "checker, for the staff: ";
        printer.text(INDENT).put(DIM, label).paragraph(message)?;
    }
    if let Some(rows) = &detail.diff {
        diff(rows, printer)?;
    }
    labelled("the test says", detail.failure.as_ref(), printer)?;
    labelled("output", detail.output.as_ref(), printer)?;
    let skipped = (detail.dialogue.len()).saturating_sub(printer.most(SHORT_LINES));
    if skipped > 0 {
        printer.ellipsis()?;
    }
    for line in &detail.dialogue[skipped..] {
        let speaker = if line.from_program {
            "program │ "
        } else {
            "judge   │ "
        };
        printer
            .text(INDENT)
            .put(DIM, speaker)
            .text(&line.text)
            .end()?;
    }
    labelled("standard error", detail.stderr.as_ref(), printer)
}

fn labelled(label: &str, excerpt: Option<&Excerpt>, printer: &mut Printer) -> io::Result<()> {
    let Some(excerpt) = excerpt.filter(|excerpt| !excerpt.text.is_empty()) else {
        return Ok(());
    };
    printer.text(INDENT).put(DIM, label).end()?;
    // How a text ends tells most about a failure.
    let mut lines: Vec<&str> = excerpt.text.lines().collect();
    if lines.len() > printer.most(SHORT_LINES + 1) {
        lines.splice(2..lines.len() + 2 - SHORT_LINES, ["…"]);
    }
    let text = lines.join("\n");
    printer.quote(&Excerpt { text, ..*excerpt }, usize::MAX)
}

fn diff(diff: &Diff, printer: &mut Printer) -> io::Result<()> {
    let first = diff.rows.iter().position(|row| row.differs).unwrap_or(0);
    let rows = &diff.rows[first.saturating_sub(printer.most(1))..];
    let lines = rows
        .iter()
        .flat_map(|row| row.expected.iter().chain(&row.actual));
    let width = lines
        .map(|line| line.number)
        .max()
        .unwrap_or(0)
        .to_string()
        .len();
    let side = |label: &str, style, line: &DiffLine, printer: &mut Printer| {
        printer.text(INDENT).put(style, &format!("{label:8}"));
        printer.put(DIM, &format!(" {:width$} │ ", line.number));
        for (text, changed) in words::pieces(line) {
            printer.put(if changed { emphasised(style) } else { PLAIN }, text);
        }
        printer.end()
    };
    let mut differing = 0;
    for (index, row) in rows.iter().enumerate() {
        if differing == printer.most(SHORT_DIFFERING_ROWS) || index == printer.most(SHORT_LINES) {
            let more_differ = rows[index..].iter().any(|row| row.differs);
            return if more_differ {
                printer.ellipsis()
            } else {
                Ok(())
            };
        }
        if !row.differs {
            if let Some(line) = row.actual.as_ref().or(row.expected.as_ref()) {
                side("", PLAIN, line, printer)?;
            }
            continue;
        }
        differing += 1;
        if let Some(line) = &row.expected {
            side("expected", GOOD, line, printer)?;
        }
        if let Some(line) = &row.actual {
            side("got", BAD, line, printer)?;
            if let Some(column) = caret_column(line).filter(|_| differing == 1) {
                let caret = format!(
                    "{:1$}^",
                    "",
                    "expected  │ ".chars().count() + width + column
                );
                printer.text(INDENT).put(BAD, &caret).end()?;
            }
        }
    }
    Ok(())
}

fn emphasised(style: Style) -> Style {
    style.bold().underline()
}

/// Where the first change starts, if every character before it is surely one column wide.
fn caret_column(line: &DiffLine) -> Option<usize> {
    let before = line.text.get(..line.changed.first()?.0 as usize)?;
    let narrow = |c| matches!(c, ' '..='~' | '…' | '·' | '→');
    before.chars().all(narrow).then(|| before.chars().count())
}
