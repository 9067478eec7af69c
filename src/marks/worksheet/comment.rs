//! The sheet's comment cell, which both Moodle and Blackboard show as HTML.

use std::fmt::Write;

use crate::model::{Points, SubmissionReport};
use crate::text::{pattern, printable_lines};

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

/// The cell with `lines` in place of those of an earlier upload, or None if it stays as it is.
///
/// What somebody typed into the LMS is kept. A download may have lost the tags, so the grader's
/// part lies between plain words. The result is ASCII, which suits a sheet in any encoding.
pub(super) fn cell(old: &str, lines: &[String]) -> Option<String> {
    let ours = pattern!(r"(?s)(?:<p>)?\[Feedback\].*\[End of feedback\](?:</p>)?");
    if lines.is_empty() && !ours.is_match(old) {
        return None;
    }
    let mut html = String::new();
    escape(ours.replace(old, "").trim(), "\\", &mut html);
    if !lines.is_empty() {
        let mut text = String::new();
        let plain = printable_lines(lines.join("\n").replace("\r\n", "\n"));
        escape(&plain, "&<>\"'\\\t", &mut text);
        let text = text.replace('\n', "<br>");
        let _ = write!(html, "<p>[Feedback]<br>{text}<br>[End of feedback]</p>");
    }
    Some(html)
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
