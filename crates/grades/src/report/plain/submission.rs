//! One submission as text.

use std::io;

use model::text::plural;
use model::{BuildReport, Points, SourceEdit};

use super::case;
use super::printer::{BAD, BOLD, DIM, GOOD, Length, PLAIN, Printer, WARNING};
use crate::report::view::{MAX_EXPLAINED, MarkView, Memory, SubmissionView, phrases};

const SHORT_EXPLAINED: usize = 5;
const SHORT_FAILURES: usize = 25;
const SHORT_FILES: usize = 6;
const SHORT_LIST: usize = 20;

pub(super) fn write(submission: &SubmissionView, printer: &mut Printer) -> io::Result<()> {
    preamble(submission, printer)?;
    failures(submission, printer)?;
    printer.gap();
    printer.list(&submission.hints(), SHORT_LIST, |printer, hint| {
        printer.styled(WARNING, &hint.label()).paragraph(hint.text)
    })?;
    printer.gap();
    if printer.length == Length::Full {
        case_table(submission, printer)?;
        printer.gap();
    }
    if let Some(advice) = submission.advice() {
        printer.paragraph(&advice.text)?;
        if let Some(command) = &advice.command {
            printer.indent().line(BOLD, command)?;
        }
        printer.gap();
    }
    if let Some(marked) = &submission.mark {
        mark(marked, "", printer)?;
    }
    totals(submission, printer)
}

/// What concerns all cases: the builds, the notes, the findings, and why cases did not run.
pub(super) fn preamble(submission: &SubmissionView, printer: &mut Printer) -> io::Result<()> {
    for distinct in submission.distinct_builds() {
        build(distinct, printer)?;
    }
    printer.list(submission.notes, SHORT_LIST, |printer, note| {
        printer.note(note)
    })?;
    edits(submission.edits, "", printer)?;
    printer.list(submission.staff_notes, SHORT_LIST, |printer, note| {
        printer.styled(WARNING, "For the staff: ").paragraph(note)
    })?;
    printer.list(submission.findings, SHORT_LIST, |printer, finding| {
        printer.styled(BAD.bold(), "Rule broken: ");
        printer.paragraph(&phrases::finding(submission.report(), finding))
    })?;
    for not_run in submission.not_run() {
        printer.verdict(not_run.verdict);
        printer.styled(BOLD, &plural(not_run.count, "case"));
        printer.text("  ").paragraph(not_run.message)?;
    }
    printer.gap();
    Ok(())
}

fn build(build: &BuildReport, printer: &mut Printer) -> io::Result<()> {
    if build.errors.is_some() {
        printer.styled(BAD.bold(), "Did not compile: ");
    } else if build.command.is_some() {
        printer.styled(DIM, "Built: ");
    } else {
        printer.styled(DIM, "Program: ");
    }
    let (files, left_out) = printer.first_of(&build.files, SHORT_FILES);
    let more = if left_out > 0 { ", …" } else { "" };
    let description = format!("{}{more} ({})", files.join(", "), build.language);
    printer.line(PLAIN, &description)?;
    if let Some(errors) = &build.errors {
        if let Some(command) = &build.command {
            printer.indent().line(DIM, &format!("$ {command}"))?;
        }
        printer.quote(errors)?;
    }
    Ok(())
}

pub(super) fn edits(edits: &[SourceEdit], indent: &str, printer: &mut Printer) -> io::Result<()> {
    for edit in edits {
        printer.text(indent);
        printer.styled(WARNING, "Edited by the grader: ");
        printer.line(PLAIN, &edit.file)?;
        printer.quote(&edit.diff)?;
    }
    Ok(())
}

fn failures(submission: &SubmissionView, printer: &mut Printer) -> io::Result<()> {
    let mut left_to_explain = printer.limit(SHORT_EXPLAINED).min(MAX_EXPLAINED);
    printer.list(&submission.failures(), SHORT_FAILURES, |printer, failed| {
        if left_to_explain == 0 || failed.detail().is_none() {
            return case::headline(failed, printer);
        }
        left_to_explain -= 1;
        printer.gap();
        case::explain(failed, printer)?;
        printer.gap();
        Ok(())
    })?;
    let outputs = submission.wrong_outputs();
    printer.list(&outputs, SHORT_LIST, |printer, output| {
        let name = format!("handed-in output for {}", output.case_name);
        printer.verdict(output.verdict).styled(BOLD, &name);
        printer.text("  ").paragraph(output.summary())
    })
}

fn case_table(submission: &SubmissionView, printer: &mut Printer) -> io::Result<()> {
    for case in &submission.cases {
        printer.verdict(case.verdict);
        if submission.shows_case_points {
            printer.text(&points_column(case.score, case.max_score));
        }
        match (case.cpu_time(), case.memory()) {
            (Some(cpu), Some(memory)) => printer.text(&format!("{cpu:>8} {memory:>9}  ")),
            _ => printer.text(&" ".repeat(20)),
        };
        printer.text(case.name);
        if case.is_extra_credit() {
            printer.text(" (extra credit)");
        }
        printer.end_line()?;
    }
    Ok(())
}

fn points_column(score: Points, max: Points) -> String {
    if max == Points::ZERO {
        format!("{:^13}", phrases::out_of(score, max))
    } else {
        format!("{score:>5} / {max:<5}")
    }
}

/// The manual marks with their rubric items, the lateness, and the comments.
pub(super) fn mark(mark: &MarkView, indent: &str, printer: &mut Printer) -> io::Result<()> {
    for part in mark.manual {
        let score = match part.score {
            Some(score) => phrases::out_of(score, part.max_score),
            None if part.rubric.is_empty() => continue,
            None => "not yet marked".to_owned(),
        };
        printer.line(PLAIN, &format!("{indent}{}: {score}", part.name))?;
        for item in &part.rubric {
            printer.text(&format!("{indent}{:>6} ", phrases::signed(item.points)));
            printer.paragraph(&item.text)?;
        }
    }
    if let Some(late) = &mark.late {
        printer.text(indent).text(&late.label());
        if late.penalty > Points::ZERO {
            printer.text(", −").text(&phrases::points(late.penalty));
        }
        if let Some(dates) = &late.dates {
            printer.text(". ").text(dates);
        }
        printer.end_line()?;
    }
    if let Some(days) = mark.slip_days {
        printer.line(PLAIN, &format!("{indent}{days}"))?;
    }
    for comment in mark.comments {
        let label = match mark.location_of(comment) {
            Some(location) => format!("{indent}Comment on {location}: "),
            None => format!("{indent}Comment: "),
        };
        printer.text(&label).paragraph(&comment.text)?;
    }
    Ok(())
}

/// The last lines: the counts of verdicts, the score, and the peaks of time and memory.
pub(super) fn totals(submission: &SubmissionView, printer: &mut Printer) -> io::Result<()> {
    verdict_counts(submission, printer)?;
    score(submission, printer)?;
    if let Some((name, cpu)) = submission.slowest_case() {
        printer.line(DIM, &format!("Slowest case: {cpu} ({name})"))?;
    }
    if let Some((name, memory)) = submission.largest_case() {
        let figure = match memory {
            Memory::Minimal => "no more than the language's runtime needs by itself".to_owned(),
            Memory::Used(bytes) => format!("{bytes} ({name})"),
        };
        printer.line(DIM, &format!("Largest memory: {figure}"))?;
    }
    Ok(())
}

fn verdict_counts(submission: &SubmissionView, printer: &mut Printer) -> io::Result<()> {
    if !submission.cases.is_empty() {
        let failures = submission.failure_counts();
        let style = if failures.is_empty() { GOOD } else { BAD };
        printer.styled(style.bold(), &submission.cases_passed());
        for (verdict, count) in failures {
            printer.text(&format!(", {count} {verdict}"));
        }
        printer.end_line()?;
    }
    let outputs = submission.outputs.len();
    if outputs > 0 {
        let accepted = outputs - submission.wrong_outputs().len();
        let all = plural(outputs, "handed-in output");
        printer.line(PLAIN, &format!("{accepted} of {all} accepted"))?;
    }
    Ok(())
}

fn score(submission: &SubmissionView, printer: &mut Printer) -> io::Result<()> {
    let has_findings = !submission.findings.is_empty();
    let findings = plural(submission.findings.len(), "finding");
    if let Some(review) = &submission.review {
        printer.styled(WARNING.bold(), "No score, as a person must look: ");
        printer.paragraph(review.reason)?;
        if let Some(proposal) = &review.proposal {
            printer.line(PLAIN, &format!("As judged, it {proposal}."))?;
        }
    } else if submission.has_points() {
        printer.text("Score: ").styled(BOLD, &submission.outcome());
        if has_findings {
            printer.styled(BAD, &format!(", with {findings} against the rules"));
        }
        printer.end_line()?;
        if let Some(extra_credit) = submission.extra_credit() {
            printer.line(PLAIN, &extra_credit)?;
        }
    } else if has_findings {
        printer.line(BAD, &format!("{findings} against the rules"))?;
    }
    Ok(())
}
