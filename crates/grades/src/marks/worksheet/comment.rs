//! The sheet's comment cell, which both Moodle and Blackboard show as HTML.

use std::fmt::Write;

use model::text::{composed, pattern, printable_lines};
use model::{Lms, Points, SubmissionReport};
use regex_lite::Regex;

const MOST_FAILURES: usize = 20;

/// What the markers wrote, a line each.
pub(super) fn of_markers(student: &SubmissionReport) -> Vec<String> {
    let mut lines = Vec::new();
    let Some(mark) = &student.mark else {
        return lines;
    };
    for item in mark.manual.iter().filter(|it| !it.rubric.is_empty()) {
        lines.push(match item.score {
            Some(score) => format!("{}: {score} / {}", item.name, item.max_score),
            None => format!("{}:", item.name),
        });
        lines.extend(item.rubric.iter().map(|it| {
            let sign = if it.points > Points::ZERO { "+" } else { "" };
            format!("{} ({sign}{})", it.text, it.points)
        }));
    }
    lines.extend(mark.comments.iter().map(|it| match (&it.file, it.line) {
        (Some(file), Some(line)) => format!("{file}, line {line}: {}", it.text),
        (Some(file), None) => format!("{file}: {}", it.text),
        (None, _) => it.text.clone(),
    }));
    lines
}

/// How the grade came about, for an LMS that takes no page. A case gives only its name and verdict.
pub(super) fn of_grader(student: &SubmissionReport) -> Vec<String> {
    let score = |score| format!("Automatic score: {score} / {}", student.max_score);
    let mut lines = Vec::from_iter(student.score.map(score));
    let cases = student.cases.iter().map(|it| (it.name.clone(), it.verdict));
    let outputs = (student.handed_in_outputs.iter())
        .map(|it| (format!("Your output for {}", it.case), it.verdict));
    let mut failures = cases.chain(outputs).filter(|it| it.1.is_failure());
    let shown = failures.by_ref().take(MOST_FAILURES);
    lines.extend(shown.map(|(name, verdict)| format!("{name}: {}", verdict.meaning())));
    lines.extend(
        Some(failures.count())
            .filter(|it| *it > 0)
            .map(|it| format!("and {it} more")),
    );
    let costly = student
        .findings
        .iter()
        .filter(|it| it.penalty > Points::ZERO);
    lines.extend(costly.map(|it| format!("{} (-{})", it.message, it.penalty)));
    if let Some(mark) = &student.mark {
        let typed = mark.manual.iter().filter(|it| it.rubric.is_empty());
        lines.extend(
            typed.filter_map(|it| Some(format!("{}: {} / {}", it.name, it.score?, it.max_score))),
        );
        lines.extend(
            (mark.late.iter()).map(|it| format!("Days late: {} (-{})", it.days, it.penalty)),
        );
    }
    lines
}

/// A download may have lost the tags, so the grader's part of a cell lies between plain words.
fn graders_part() -> &'static Regex {
    pattern!(r"(?s)(?:<p>)?\[Feedback\](.*)\[End of feedback\](?:</p>)?")
}

/// Whether a cell that Moodle wrote has just these lines. It drops line breaks, and decodes every
/// character but `'`.
pub(super) fn is_in(cell: &str, lines: &[String]) -> bool {
    let letters =
        |text: &str| composed(&text.replace("&#39;", "'").replace(char::is_whitespace, ""));
    let old = graders_part().captures(cell).and_then(|found| found.get(1));
    letters(old.map_or("", |old| old.as_str())) == letters(&lines.concat())
}

/// The cell with `lines` in place of those of an earlier upload.
///
/// What somebody typed into the LMS is kept. The result is ASCII, which suits a sheet in any encoding.
pub(super) fn cell(old: &str, lines: &[String], lms: Lms) -> String {
    let typed = graders_part().replace(old, "");
    let typed = typed.trim();
    let mut html = String::new();
    // Moodle gives plain text, and takes it back as HTML. Only its older releases give the tags.
    if lms == Lms::Moodle && !pattern!(r"(?s)^<(?:p|div)[ >].*>$").is_match(typed) {
        escape(typed, "&<>\\", &mut html);
        // It leaves `&#39;` undecoded.
        html = html.replace("&#38;#", "&#");
    } else {
        escape(typed, "\\", &mut html);
    }
    if !lines.is_empty() {
        let mut text = String::new();
        let plain = printable_lines(lines.join("\n").replace("\r\n", "\n"));
        escape(&plain, "&<>\"'\\\t", &mut text);
        let text = text.replace('\n', "<br>");
        let _ = write!(html, "<p>[Feedback]<br>{text}<br>[End of feedback]</p>");
    }
    html
}

/// PHP's CSV reader takes a backslash before a quote for an escape, so that is never left as it is.
fn escape(text: &str, special: &str, html: &mut String) {
    for c in text.chars() {
        match c.is_ascii() && !special.contains(c) {
            true => html.push(c),
            false => drop(write!(html, "&#{};", u32::from(c))),
        }
    }
}
