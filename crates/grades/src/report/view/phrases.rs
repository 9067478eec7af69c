//! Short phrases that several formats share.

use model::{Finding, Points, Status, SubmissionReport};

/// `10 / 15`. What is worth nothing has no such fraction.
pub(crate) fn out_of(earned: Points, max: Points) -> String {
    if max != Points::ZERO {
        format!("{earned} / {max}")
    } else if earned != Points::ZERO {
        earned.to_string()
    } else {
        "no points".to_owned()
    }
}

/// `+2`, `−5`, or nothing for a rubric item that is only a remark.
pub(crate) fn signed(points: Points) -> String {
    match points.0 {
        0.0 => String::new(),
        ..0.0 => format!("−{}", Points(-points.0)),
        _ => format!("+{points}"),
    }
}

/// `1 point`, `2.5 points`.
pub(crate) fn points(points: Points) -> String {
    let noun = if points.0 == 1.0 { "point" } else { "points" };
    format!("{points} {noun}")
}

pub(crate) fn status(status: Status) -> &'static str {
    match status {
        Status::Graded => "graded",
        Status::Review => "review",
        Status::Missing => "missing",
    }
}

/// `main.cpp:3` or `hw.ipynb, cell 2, line 3`, or the file alone if there is no line.
pub(crate) fn location(
    work: &SubmissionReport,
    file: Option<&str>,
    line: Option<u32>,
) -> Option<String> {
    let file = file?;
    Some(match line {
        Some(line) => work.place_in_words(file, line),
        None => file.to_owned(),
    })
}

/// `main.cpp:3: uses std::stack (stl-containers, -5 points)`.
pub(crate) fn finding(work: &SubmissionReport, finding: &Finding) -> String {
    let mut text = String::new();
    if let Some(location) = location(work, finding.file.as_deref(), finding.line) {
        text = location + ": ";
    }
    text += &format!("{} ({}", finding.message, finding.rule);
    if finding.penalty > Points::ZERO {
        text += &format!(", -{}", points(finding.penalty));
    }
    text + ")"
}
