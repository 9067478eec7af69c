//! `junit.xml`, as GitLab and Jenkins read it: a suite per submission.
//!
//! HTML's escapes serve XML too, as printable text holds no character that XML forbids.

use std::borrow::Cow;
use std::io::{self, Write};

use maud::{Markup, PreEscaped, Render, html};
use model::{ReportKind, Status, Verdict};

use super::view::{MAX_EXPLAINED, ReportView, SubmissionView, phrases};
use super::{escape, plain};

/// Keeps a class of 3,000 students and 20 cases near GitLab's limit of 30 MB, at worst.
const MAX_MESSAGE_CHARS: usize = 160;

struct TestCase<'a> {
    name: Cow<'a, str>,
    wall_ms: f64,
    /// `None` for a test that passed.
    problem: Option<Problem<'a>>,
}

struct Problem<'a> {
    element: Element,
    /// The `type` attribute.
    kind: &'static str,
    message: &'a str,
    /// If this is empty, the message is repeated, as GitLab shows only the element's text.
    details: String,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Element {
    Failure,
    Error,
    Skipped,
}

/// Each student's stem is their `classname`. It has no dot, at which Jenkins would split it.
pub(super) fn write(report: &ReportView, stems: &[String], out: &mut dyn Write) -> io::Result<()> {
    writeln!(out, r#"<?xml version="1.0" encoding="UTF-8"?>"#)?;
    writeln!(out, r#"<testsuites name="{}">"#, attribute(report.title))?;
    let max_explained = match report.kind {
        ReportKind::Run => MAX_EXPLAINED,
        ReportKind::Class => 0,
    };
    for (submission, stem) in report.submissions.iter().zip(stems) {
        let mut tests = submission_tests(submission);
        tests.extend(case_tests(submission, max_explained)?);
        let suite = suite(&submission.who(), stem, &tests);
        writeln!(out, "{}", suite.into_string())?;
    }
    writeln!(out, "</testsuites>")
}

/// Tests that stand for all that is not a case: the status, builds, findings and outputs.
fn submission_tests<'a>(submission: &SubmissionView<'a>) -> Vec<TestCase<'a>> {
    let mut tests = Vec::new();
    let mut add = |name: String, problem| {
        tests.push(TestCase {
            name: name.into(),
            wall_ms: 0.0,
            problem,
        });
    };
    let status = phrases::status(submission.status);
    if let Some(review) = &submission.review {
        let problem = Problem::new(Element::Error, status, review.reason);
        add(format!("[{status}]"), Some(problem));
    } else if submission.status == Status::Missing {
        let problem = Problem::new(Element::Skipped, status, "nothing handed in");
        add(format!("[{status}]"), Some(problem));
    }
    // These are numbered, as GitLab drops a test whose name it has seen.
    for (number, build) in (1..).zip(submission.builds) {
        if let Some(errors) = &build.errors {
            let verdict = Verdict::CompileError;
            let mut problem = Problem::new(Element::Failure, verdict.code(), verdict.meaning());
            problem.details = errors.text.clone();
            add(
                format!("[build {number}] {}", build.language),
                Some(problem),
            );
        }
    }
    for (number, finding) in (1..).zip(submission.findings) {
        let mut problem = Problem::new(Element::Failure, "rule", &finding.message);
        problem.details = phrases::finding(submission.report(), finding);
        add(
            format!("[finding {number}] {}", finding.rule),
            Some(problem),
        );
    }
    for output in &submission.outputs {
        let problem = Problem::of_verdict(output.verdict, output.summary());
        add(format!("[handed in] {}", output.case_name), problem);
    }
    tests
}

fn case_tests<'a>(
    submission: &SubmissionView<'a>,
    mut left_to_explain: usize,
) -> io::Result<Vec<TestCase<'a>>> {
    let mut tests = Vec::new();
    for case in &submission.cases {
        let mut problem = Problem::of_verdict(case.verdict, case.summary());
        if let Some(problem) = &mut problem
            && left_to_explain > 0
        {
            problem.details = plain::case_text(case)?;
            left_to_explain -= 1;
        }
        tests.push(TestCase {
            name: case.name.into(),
            wall_ms: case.wall_ms().unwrap_or(0.0),
            problem,
        });
    }
    Ok(tests)
}

impl<'a> Problem<'a> {
    fn new(element: Element, kind: &'static str, message: &'a str) -> Self {
        Self {
            element,
            kind,
            message,
            details: String::new(),
        }
    }

    fn of_verdict(verdict: Verdict, message: &'a str) -> Option<Self> {
        let element = match verdict {
            Verdict::Accepted => return None,
            Verdict::Skipped => Element::Skipped,
            Verdict::JudgeError => Element::Error,
            _ => Element::Failure,
        };
        Some(Self::new(element, verdict.code(), message))
    }

    fn to_xml(&self) -> String {
        let element = match self.element {
            Element::Failure => "failure",
            Element::Error => "error",
            Element::Skipped => "skipped",
        };
        let message = escape::shortened(self.message, MAX_MESSAGE_CHARS);
        let details = if self.details.is_empty() {
            &*message
        } else {
            &self.details
        };
        format!(
            r#"<{element} type="{}" message="{}">{}</{element}>"#,
            self.kind,
            attribute(&message),
            escape::lines(details).render().into_string(),
        )
    }
}

fn suite(name: &str, class: &str, tests: &[TestCase]) -> Markup {
    let count = |element| {
        let problems = tests.iter().filter_map(|test| test.problem.as_ref());
        problems.filter(|it| it.element == element).count()
    };
    let wall_ms = tests.iter().map(|test| test.wall_ms).sum();
    html! {
        testsuite
            name=(escape::one_line(name))
            tests=(tests.len())
            failures=(count(Element::Failure))
            errors=(count(Element::Error))
            skipped=(count(Element::Skipped))
            time=(seconds(wall_ms))
        {
            "\n"
            @for test in tests { (PreEscaped(test_case(test, class))) "\n" }
        }
    }
}

fn test_case(test: &TestCase, class: &str) -> String {
    let name = attribute(&test.name);
    let time = seconds(test.wall_ms);
    let start = format!(r#"<testcase classname="{class}" name="{name}" time="{time}""#);
    match &test.problem {
        Some(problem) => format!("{start}>{}</testcase>", problem.to_xml()),
        None => start + "/>",
    }
}

fn attribute(text: &str) -> String {
    escape::one_line(text).render().into_string()
}

fn seconds(milliseconds: f64) -> String {
    let whole = milliseconds.round() as u64;
    format!("{}.{:03}", whole / 1000, whole % 1000)
}
