//! `junit.xml`, as GitLab and Jenkins read it: a suite per submission.

use std::borrow::Cow;
use std::fmt;
use std::io::{self, Write};

use super::words::{self, MOST_EXPLAINED};
use super::{plain, student_stems};
use crate::model::{Report, ReportKind, Status, SubmissionReport, Verdict};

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

pub fn write(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    writeln!(out, r#"<?xml version="1.0" encoding="UTF-8"?>"#)?;
    let title = words::one_line(&report.title);
    writeln!(out, r#"<testsuites name="{}">"#, Xml(&title))?;
    // A stem has no dot, at which Jenkins would split it.
    for (submission, stem) in report.submissions.iter().zip(student_stems(report)) {
        let tests = tests(report, submission)?;
        let count = |element| {
            let faults = tests.iter().filter_map(|test| test.fault.as_ref());
            faults.filter(|fault| fault.element == element).count()
        };
        writeln!(
            out,
            r#"<testsuite name="{}" tests="{}" failures="{}" errors="{}" skipped="{}" time="{}">"#,
            Xml(&words::one_line(&submission.who())),
            tests.len(),
            count("failure"),
            count("error"),
            count("skipped"),
            Seconds(tests.iter().map(|test| test.wall_ms).sum()),
        )?;
        for test in &tests {
            test.write(&stem, out)?;
        }
        writeln!(out, "</testsuite>")?;
    }
    writeln!(out, "</testsuites>")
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
        let message = output
            .message
            .as_deref()
            .unwrap_or(output.verdict.meaning());
        let fault = Fault::of(output.verdict, message);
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

impl Test<'_> {
    fn write(&self, class: &str, out: &mut dyn Write) -> io::Result<()> {
        let name = words::one_line(&self.name);
        let (name, time) = (Xml(&name), Seconds(self.wall_ms));
        write!(
            out,
            r#"<testcase classname="{class}" name="{name}" time="{time}""#
        )?;
        let Some(fault) = &self.fault else {
            return out.write_all(b"/>\n");
        };
        let message = words::shortened(fault.message, MOST_MESSAGE_CHARS);
        let details = match fault.details.as_str() {
            "" => &message,
            details => details,
        };
        writeln!(
            out,
            r#"><{element} type="{}" message="{}">{}</{element}></testcase>"#,
            fault.kind,
            Xml(&words::one_line(&message)),
            Xml(&words::lines(details)),
            element = fault.element,
        )
    }
}

/// Printable text, which holds no character that XML forbids, with its markup escaped.
struct Xml<'a>(&'a str);

impl fmt::Display for Xml<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut done = 0;
        for (at, byte) in self.0.bytes().enumerate() {
            let entity = match byte {
                b'&' => "&amp;",
                b'<' => "&lt;",
                b'>' => "&gt;",
                b'"' => "&quot;",
                _ => continue,
            };
            f.write_str(&self.0[done..at])?;
            f.write_str(entity)?;
            done = at + 1;
        }
        f.write_str(&self.0[done..])
    }
}

/// Milliseconds, shown as seconds.
struct Seconds(f64);

impl fmt::Display for Seconds {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let milliseconds = self.0.round() as u64;
        write!(f, "{}.{:03}", milliseconds / 1000, milliseconds % 1000)
    }
}
