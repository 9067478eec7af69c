//! Gradescope's `results.json`.

use std::io::{self, Write};

use model::{CaseInfo, Points, StudentReport, Verdict, Visibility};
use serde::Serialize;

use super::view::{MAX_EXPLAINED, ReportView, SubmissionView};
use super::{escape, plain};

#[derive(Serialize)]
struct Results {
    #[serde(skip_serializing_if = "Option::is_none")]
    score: Option<Points>,
    output: String,
    /// The default format would interpret a student's HTML.
    output_format: &'static str,
    test_output_format: &'static str,
    test_name_format: &'static str,
    tests: Vec<Test>,
}

#[derive(Serialize)]
struct Test {
    name: String,
    status: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    score: Option<Points>,
    #[serde(skip_serializing_if = "Option::is_none")]
    max_score: Option<Points>,
    output: String,
    #[serde(skip_serializing_if = "Visibility::is_visible")]
    visibility: Visibility,
}

impl Test {
    fn new(name: &str, verdict: Verdict, output: String) -> Self {
        Self {
            name: escape::one_line(name).into_owned(),
            status: if verdict.passed() { "passed" } else { "failed" },
            score: None,
            max_score: None,
            output,
            visibility: Visibility::Visible,
        }
    }

    /// A test that is worth nothing has only its status, and no "0 of 0". Gradescope takes a score
    /// out of 0 for extra credit.
    fn set_points(&mut self, earned: Points, max: Points, is_extra_credit: bool) {
        if is_extra_credit {
            self.name += " (extra credit)";
            (self.score, self.max_score) = (Some(earned), Some(Points::ZERO));
            return;
        }
        if max != Points::ZERO {
            self.max_score = Some(max);
        }
        if max != Points::ZERO || earned != Points::ZERO {
            self.score = Some(earned);
        }
    }
}

/// A submission that needs a review gets no score anywhere.
pub fn write_gradescope(report: &StudentReport, out: &mut dyn Write) -> io::Result<()> {
    let cases = &report.cases;
    let report = ReportView::new(report);
    let [submission] = &report.submissions[..] else {
        let cause = "Gradescope's results.json holds one submission; use `autograde run`";
        return Err(io::Error::new(io::ErrorKind::InvalidInput, cause));
    };
    // Gradescope hides the total while any test is hidden, so the text must not tell it.
    let outline = if cases.iter().all(|case| case.visibility.is_visible()) {
        plain::outline_text(&report, submission)?
    } else {
        plain::preamble_text(submission)?
    };
    write(submission.score, outline, tests(submission, cases)?, out)
}

fn tests(submission: &SubmissionView, cases: &[CaseInfo]) -> io::Result<Vec<Test>> {
    let has_score = submission.score.is_some();
    let mut tests = Vec::new();
    let mut left_to_explain = MAX_EXPLAINED;
    for case in &submission.cases {
        let output = if case.verdict.is_failure() && left_to_explain > 0 {
            left_to_explain -= 1;
            plain::case_text(case)?
        } else if let Some(hint) = case.hint() {
            escape::lines(&format!("{}\nHint: {hint}", case.summary())).into_owned()
        } else {
            escape::lines(case.summary()).into_owned()
        };
        let mut test = Test::new(case.name, case.verdict, output);
        test.visibility = cases[case.index].visibility;
        if has_score {
            test.set_points(case.score, case.max_score, case.is_extra_credit());
        }
        tests.push(test);
    }
    for output in &submission.outputs {
        let name = format!("Handed-in output for {}", output.case_name);
        let message = escape::lines(output.summary()).into_owned();
        let mut test = Test::new(&name, output.verdict, message);
        if let Some(case) = cases.iter().find(|case| case.name == output.case_name) {
            test.visibility = case.visibility;
        }
        if has_score {
            test.set_points(output.score, output.max_score, output.is_extra_credit);
        }
        tests.push(test);
    }
    Ok(tests)
}

/// Writes that the grader failed. Only the first line of `fault` is shown, as further lines may
/// quote the assignment's files.
pub fn write_gradescope_fault(fault: &str, out: &mut dyn Write) -> io::Result<()> {
    let fault = escape::one_line(fault.lines().next().unwrap_or_default());
    let output = format!(
        "No score, as the grader failed, which is not your fault. Please tell the staff: {fault}"
    );
    write(None, output, Vec::new(), out)
}

fn write(
    score: Option<Points>,
    output: String,
    mut tests: Vec<Test>,
    out: &mut dyn Write,
) -> io::Result<()> {
    // Gradescope wants a score or tests, and takes a test that has only a status.
    if score.is_none() {
        let notice = Test {
            name: "Not graded: the staff must look at this".to_owned(),
            status: "failed",
            score: None,
            max_score: None,
            output: "Any total that Gradescope shows is not your grade.".to_owned(),
            visibility: Visibility::Visible,
        };
        tests.insert(0, notice);
    }
    let results = Results {
        score,
        output,
        output_format: "text",
        test_output_format: "text",
        test_name_format: "text",
        tests,
    };
    serde_json::to_writer_pretty(&mut *out, &results)?;
    writeln!(out)
}
