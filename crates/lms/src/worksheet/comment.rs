//! The comment that goes with a grade, in a sheet or through an API. It has a part that somebody
//! typed into the LMS, and a part that is generated here.

use model::text::{Regex, composed, pattern, printable_lines};
use model::{Points, SubmissionReport};

const MAX_FAILURES: usize = 20;

/// What the markers wrote, a line each.
pub(crate) fn marker_lines(student: &SubmissionReport) -> Vec<String> {
    let mut lines = Vec::new();
    let Some(mark) = &student.mark else {
        return lines;
    };
    for part in mark.manual.iter().filter(|part| !part.rubric.is_empty()) {
        lines.push(match part.score {
            Some(score) => format!("{}: {score} / {}", part.name, part.max_score),
            None => format!("{}:", part.name),
        });
        for item in &part.rubric {
            let sign = if item.points > Points::ZERO { "+" } else { "" };
            lines.push(format!("{} ({sign}{})", item.text, item.points));
        }
    }
    for comment in &mark.comments {
        let text = &comment.text;
        lines.push(match (&comment.file, comment.line) {
            (Some(file), Some(line)) if student.notebooks.contains_key(file) => {
                format!("{}: {text}", student.place_in_words(file, line))
            }
            (Some(file), Some(line)) => format!("{file}, line {line}: {text}"),
            (Some(file), None) => format!("{file}: {text}"),
            (None, _) => text.clone(),
        });
    }
    lines
}

/// How the grade came about.
pub(crate) fn result_lines(student: &SubmissionReport) -> Vec<String> {
    let mut lines = Vec::new();
    if let Some(score) = student.score {
        lines.push(format!("Automatic score: {score} / {}", student.max_score));
    }
    lines.extend(failure_lines(student));
    for finding in &student.findings {
        if finding.penalty > Points::ZERO {
            lines.push(format!("{} (-{})", finding.message, finding.penalty));
        }
    }
    let Some(mark) = &student.mark else {
        return lines;
    };
    // The parts that have rubric items are among the markers' lines.
    for part in mark.manual.iter().filter(|part| part.rubric.is_empty()) {
        if let Some(score) = part.score {
            lines.push(format!("{}: {score} / {}", part.name, part.max_score));
        }
    }
    if let Some(late) = &mark.late {
        lines.push(match late.hours {
            Some(hours) => format!("Hours late: {hours} (-{})", late.penalty),
            None => format!("Days late: {} (-{})", late.days, late.penalty),
        });
    }
    lines.extend(mark.slip_days.map(|days| days.to_string()));
    lines
}

/// A case may be hidden, so it gives only its name and its verdict.
fn failure_lines(student: &SubmissionReport) -> Vec<String> {
    let mut lines = Vec::new();
    for case in &student.cases {
        if case.verdict.is_failure() {
            lines.push(format!("{}: {}", case.name, case.verdict.meaning()));
        }
    }
    for output in &student.handed_in_outputs {
        if output.verdict.is_failure() {
            let meaning = output.verdict.meaning();
            lines.push(format!("Your output for {}: {meaning}", output.case));
        }
    }
    if lines.len() > MAX_FAILURES {
        let more = lines.len() - MAX_FAILURES;
        lines.truncate(MAX_FAILURES);
        lines.push(format!("and {more} more"));
    }
    lines
}

/// A download may have lost the tags, so the generated part lies between plain words.
fn generated_part_pattern() -> &'static Regex {
    pattern!(r"(?s)(?:<p>)?\[Feedback\](.*)\[End of feedback\](?:</p>)?")
}

pub(crate) fn generated_part(lines: &[String]) -> String {
    if lines.is_empty() {
        return String::new();
    }
    let text = printable_lines(lines.join("\n").replace("\r\n", "\n"));
    let html = escaped(&text, "&<>\"'\t").replace('\n', "<br>");
    format!("<p>[Feedback]<br>{html}<br>[End of feedback]</p>")
}

/// For a comment that is meant to be plain text. Some releases of Canvas read it as HTML all the
/// same, so what could start a tag or an entity becomes its full-width twin.
pub(crate) fn generated_text(lines: &[String]) -> String {
    let text = printable_lines(lines.join("\n").replace("\r\n", "\n"));
    let text = pattern!(r"<([A-Za-z/!?])").replace_all(&text, "＜$1");
    let text = pattern!(r"&([A-Za-z#])").replace_all(&text, "＆$1");
    format!("[Feedback]\n{text}\n[End of feedback]")
}

pub(crate) fn has_generated_part(comment: &str) -> bool {
    generated_part_pattern().is_match(comment)
}

pub(crate) fn typed_part(cell: &str) -> String {
    generated_part_pattern().replace(cell, "").trim().to_owned()
}

/// Whether the generated part of a downloaded cell has just these lines. The download drops line
/// breaks, and decodes every character but `'`.
pub(super) fn has_lines(cell: &str, lines: &[String]) -> bool {
    let letters =
        |text: &str| composed(&text.replace("&#39;", "'").replace(char::is_whitespace, ""));
    let found = generated_part_pattern().captures(cell);
    let generated = found.as_ref().map_or("", |found| &found[1]);
    letters(generated) == letters(&lines.concat())
}

/// Writes the `special` characters as HTML entities. It does the same with all that are not ASCII,
/// to suit a sheet in any encoding, and with `\`, which PHP's CSV reader takes for an escape.
pub(crate) fn escaped(text: &str, special: &str) -> String {
    let mut html = String::new();
    for c in text.chars() {
        if c.is_ascii() && c != '\\' && !special.contains(c) {
            html.push(c);
        } else {
            html.push_str(&format!("&#{};", u32::from(c)));
        }
    }
    html
}
