//! Gradescope's `results.json`.

use std::io::{self, Write};

use model::{Points, StudentReport, Verdict};
use serde::Serialize;

use super::plain;
use super::words::{self, MOST_EXPLAINED};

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
}

/// A `review` gets no score anywhere.
pub fn write_gradescope(report: &StudentReport, out: &mut dyn Write) -> io::Result<()> {
    let [submission] = &report.submissions[..] else {
        let cause = "Gradescope's results.json holds one submission; use `autograde run`";
        return Err(io::Error::new(io::ErrorKind::InvalidInput, cause));
    };
    let score = words::score(submission);
    let test = |name: &str, verdict: Verdict, earned: Points, most: Points, output| Test {
        name: words::one_line(name).into_owned(),
        status: if verdict.passed() { "passed" } else { "failed" },
        // A case that is worth nothing has only its status, and no "0 of 0".
        score: score
            .and(Some(earned))
            .filter(|_| earned != Points::ZERO || most != Points::ZERO),
        max_score: score.and(Some(most)).filter(|it| *it != Points::ZERO),
        output,
    };
    let mut tests = Vec::new();
    let mut explained = 0;
    for judged in words::judged(report, submission) {
        let (result, most) = (judged.result, judged.case.max_score);
        let output = if result.verdict.is_failure() && explained < MOST_EXPLAINED {
            explained += 1;
            plain::case_text(judged)?
        } else {
            words::lines(words::message(result)).into_owned()
        };
        tests.push(test(
            &result.name,
            result.verdict,
            result.score,
            most,
            output,
        ));
    }
    for output in &submission.handed_in_outputs {
        let name = format!("Handed-in output for {}", output.case);
        let message = words::lines(words::output_message(output)).into_owned();
        tests.push(test(
            &name,
            output.verdict,
            output.score,
            output.max_score,
            message,
        ));
    }
    write(score, plain::outline_text(report, submission)?, tests, out)
}

/// Where the grader failed. Further lines of `fault` may quote the assignment's files.
pub fn write_gradescope_fault(fault: &str, out: &mut dyn Write) -> io::Result<()> {
    let fault = words::one_line(fault.lines().next().unwrap_or_default());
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
