//! `junit.xml`, as GitLab and Jenkins read it: a suite per submission.

use std::borrow::Cow;
use std::io::{self, Write};

use maud::{Markup, PreEscaped, html};
use model::{Report, ReportKind, Status, SubmissionReport, Verdict};

use super::words::{self, MOST_EXPLAINED};
use super::{plain, student_stems};

/// Keeps a class of 3,000 students and 20 cases near GitLab's limit of 30 MB, at worst.
const MOST_MESSAGE_CHARS: usize = 160;

struct Test<'a> {
    name: Cow<'a, str>,
    wall_ms: f64,
    fault: Option<Fault<'a>>,
}

struct Fault<'a> {
    /// `failure`, `error` or `skipped`.
    element: &'static str,
    kind: &'static str,
    message: &'a str,
    /// Where empty, the message stands in: GitLab shows only the element's text.
    details: String,
}

/// HTML's escapes serve XML too, for printable text holds no character that XML forbids.
pub fn write(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    writeln!(out, r#"<?xml version="1.0" encoding="UTF-8"?>"#)?;
    let title = html! { (words::one_line(&report.title)) };
    writeln!(out, r#"<testsuites name="{}">"#, title.0)?;
    // A stem has no dot, at which Jenkins would split it.
    for (submission, stem) in report.submissions.iter().zip(student_stems(report)) {
        let tests = tests(report, submission)?;
        let faults = || tests.iter().filter_map(|test| test.fault.as_ref());
        let count = |element| faults().filter(|fault| fault.element == element).count();
        let suite = html! {
            testsuite name=(words::one_line(&submission.who())) tests=(tests.len())
                failures=(count("failure")) errors=(count("error")) skipped=(count("skipped"))
                time=(seconds(tests.iter().map(|test| test.wall_ms).sum())) {
                "\n" @for test in &tests { (testcase(test, &stem)) "\n" }
            }
        };
        writeln!(out, "{}", suite.0)?;
    }
    writeln!(out, "</testsuites>")
}

fn testcase(test: &Test<'_>, class: &str) -> Markup {
    let (name, time) = (
        html! { (words::one_line(&test.name)) }.0,
        seconds(test.wall_ms),
    );
    let start = format!(r#"<testcase classname="{class}" name="{name}" time="{time}""#);
    let Some(Fault {
        element,
        kind,
        message,
        details,
    }) = &test.fault
    else {
        return PreEscaped(start + "/>");
    };
    let message = words::shortened(message, MOST_MESSAGE_CHARS);
    let details = html! { (words::lines(if details.is_empty() { &message } else { details })) }.0;
    let message = html! { (words::one_line(&message)) }.0;
    PreEscaped(format!(
        r#"{start}><{element} type="{kind}" message="{message}">{details}</{element}></testcase>"#
    ))
}

fn seconds(milliseconds: f64) -> String {
    let whole = milliseconds.round() as u64;
    format!("{}.{:03}", whole / 1000, whole % 1000)
}

fn tests<'a>(report: &'a Report, submission: &'a SubmissionReport) -> io::Result<Vec<Test<'a>>> {
    let mut tests = Vec::new();
    let mut add = |name: String, fault| {
        tests.push(Test {
            name: name.into(),
            wall_ms: 0.0,
            fault,
        })
    };
    let unscored = match submission.status {
        Status::Graded => None,
        Status::Review => Some(("error", words::review_reason(submission))),
        Status::Missing => Some(("skipped", "nothing handed in")),
    };
    if let Some((element, message)) = unscored {
        let kind = words::status(submission.status);
        add(
            format!("[{kind}]"),
            Some(Fault::new(element, kind, message)),
        );
    }
    for (number, build) in (1..).zip(&submission.builds) {
        if let Some(errors) = &build.errors {
            let mut fault = Fault::new("failure", "CE", Verdict::CompileError.meaning());
            fault.details.clone_from(&errors.text);
            add(format!("[build {number}] {}", build.language), Some(fault));
        }
    }
    // Numbered, as GitLab drops a test whose name it has seen.
    for (number, finding) in (1..).zip(&submission.findings) {
        let mut fault = Fault::new("failure", "rule", &finding.message);
        fault.details = words::finding(finding);
        add(format!("[finding {number}] {}", finding.rule), Some(fault));
    }
    for output in &submission.handed_in_outputs {
        let fault = Fault::of(output.verdict, words::output_message(output));
        add(format!("[handed in] {}", output.case), fault);
    }
    let mut explained = 0;
    for judged in words::judged(report, submission) {
        let result = judged.result;
        let mut fault = Fault::of(result.verdict, words::message(result));
        if let Some(fault) = &mut fault
            && report.kind == ReportKind::Run
            && explained < MOST_EXPLAINED
        {
            fault.details = plain::case_text(judged)?;
            explained += 1;
        }
        tests.push(Test {
            name: result.name.as_str().into(),
            wall_ms: result.wall_ms.unwrap_or(0.0),
            fault,
        });
    }
    Ok(tests)
}

impl<'a> Fault<'a> {
    fn new(element: &'static str, kind: &'static str, message: &'a str) -> Self {
        Self {
            element,
            kind,
            message,
            details: String::new(),
        }
    }

    fn of(verdict: Verdict, message: &'a str) -> Option<Self> {
        let element = match verdict {
            Verdict::Accepted => return None,
            Verdict::Skipped => "skipped",
            Verdict::JudgeError => "error",
            _ => "failure",
        };
        Some(Self::new(element, verdict.code(), message))
    }
}
