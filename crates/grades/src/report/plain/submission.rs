//! One submission as text.

use std::fmt::Write;
use std::io;

use model::text::plural;
use model::{BuildReport, Bytes, Report, Status, SubmissionReport, Verdict, tally};

use super::case;
use super::printer::{BAD, BOLD, DIM, GOOD, INDENT, Length, Printer, WARNING};
use crate::report::words::{self, MOST_EXPLAINED};

const SHORT_EXPLAINED: usize = 5;
const SHORT_FAILURES: usize = 25;
const SHORT_LIST: usize = 20;

pub fn write(
    report: &Report,
    submission: &SubmissionReport,
    printer: &mut Printer,
) -> io::Result<()> {
    preamble(submission, printer)?;
    let failures = words::failures(report, submission);
    let mut to_explain = printer.most(SHORT_EXPLAINED).min(MOST_EXPLAINED);
    printer.list(&failures, SHORT_FAILURES, |printer, &judged| {
        if to_explain == 0 || judged.result.detail.is_none() {
            return case::headline(judged, printer);
        }
        to_explain -= 1;
        printer.gap();
        case::explained(judged, printer)?;
        printer.gap();
        Ok(())
    })?;
    let outputs = submission.handed_in_outputs.iter();
    let wrong: Vec<_> = outputs.filter(|it| !it.verdict.passed()).collect();
    printer.list(&wrong, SHORT_LIST, |printer, output| {
        let name = format!("handed-in output for {}", output.case);
        let message = words::output_message(output);
        printer.verdict(output.verdict).put(BOLD, &name);
        printer.text("  ").paragraph(message)
    })?;
    printer.gap();
    if printer.length == Length::Full {
        table(report, submission, printer)?;
        printer.gap();
    }
    if let Some((text, command)) = words::advice(report, submission) {
        printer.paragraph(&text)?;
        if let Some(command) = command {
            printer.text(INDENT).put(BOLD, &command).end()?;
        }
        printer.gap();
    }
    mark(submission, "", printer)?;
    totals(submission, printer)
}

/// The manual marks with their rubric items, the lateness, and the comments.
pub fn mark(submission: &SubmissionReport, indent: &str, printer: &mut Printer) -> io::Result<()> {
    let Some(mark) = &submission.mark else {
        return Ok(());
    };
    for item in mark
        .manual
        .iter()
        .filter(|it| it.score.is_some() || !it.rubric.is_empty())
    {
        let score = item.score.map(|it| words::out_of(it, item.max_score));
        printer
            .text(&format!(
                "{indent}{}: {}",
                item.name,
                score.as_deref().unwrap_or("not yet marked")
            ))
            .end()?;
        for it in &item.rubric {
            printer
                .text(&format!("{indent}{:>6} ", words::signed(it.points)))
                .paragraph(&it.text)?;
        }
    }
    if let Some(late) = &mark.late {
        printer.text(&format!(
            "{indent}Late by {}",
            plural(late.days as usize, "day")
        ));
        if late.penalty.0 > 0.0 {
            printer.text(&format!(", −{}", words::points(late.penalty)));
        }
        printer
            .text(&words::dates(late).map_or_else(String::new, |it| format!(". {it}")))
            .end()?;
    }
    for comment in &mark.comments {
        let place = words::place_of(&comment.file, comment.line);
        let place = place.map_or_else(String::new, |it| format!(" on {it}"));
        printer
            .text(&format!("{indent}Comment{place}: "))
            .paragraph(&comment.text)?;
    }
    Ok(())
}

/// What concerns all cases: the build, the notes, the findings, and why cases did not run.
pub fn preamble(submission: &SubmissionReport, printer: &mut Printer) -> io::Result<()> {
    for (at, build) in submission.builds.iter().enumerate() {
        // Each suite builds the same files again.
        let looks_alike = |it: &BuildReport| {
            (&it.files, &it.language, &it.errors) == (&build.files, &build.language, &build.errors)
        };
        if submission.builds[..at].iter().any(looks_alike) {
            continue;
        }
        let mut files = build.files[..build.files.len().min(printer.most(6))].join(", ");
        if build.files.len() > printer.most(6) {
            files += ", …";
        }
        match (&build.errors, &build.command) {
            (Some(_), _) => printer.put(BAD.bold(), "Did not compile: "),
            (None, Some(_)) => printer.put(DIM, "Built: "),
            (None, None) => printer.put(DIM, "Program: "),
        };
        printer
            .text(&format!("{files} ({})", build.language))
            .end()?;
        if let Some(errors) = &build.errors {
            if let Some(command) = &build.command {
                printer
                    .text(INDENT)
                    .put(DIM, &format!("$ {command}"))
                    .end()?;
            }
            printer.quote(errors, 30)?;
        }
    }
    printer.list(&submission.notes, SHORT_LIST, |printer, note| {
        printer.put(WARNING, "Note: ").paragraph(note)
    })?;
    edits(submission, "", printer)?;
    printer.list(&submission.staff_notes, SHORT_LIST, |printer, note| {
        printer.put(WARNING, "For the staff: ").paragraph(note)
    })?;
    printer.list(&submission.findings, SHORT_LIST, |printer, finding| {
        printer.put(BAD.bold(), "Rule broken: ");
        printer.paragraph(&words::finding(finding))
    })?;
    for verdict in [Verdict::CompileError, Verdict::Skipped] {
        let results = submission.cases.iter().filter(|it| it.verdict == verdict);
        let count = results.clone().count();
        if count > 0 {
            let message = results.filter_map(|it| it.message.as_deref()).next();
            printer.verdict(verdict).put(BOLD, &plural(count, "case"));
            printer
                .text("  ")
                .paragraph(message.unwrap_or(verdict.meaning()))?;
        }
    }
    printer.gap();
    Ok(())
}

pub fn edits(submission: &SubmissionReport, indent: &str, printer: &mut Printer) -> io::Result<()> {
    for edit in &submission.edits {
        printer.text(indent).put(WARNING, "Edited by the grader: ");
        printer.text(&edit.file).end()?;
        printer.quote(&edit.diff, 30)?;
    }
    Ok(())
}

fn table(report: &Report, submission: &SubmissionReport, printer: &mut Printer) -> io::Result<()> {
    let scored = words::scores_cases(report, submission);
    let mut figures = String::new();
    for judged in words::judged(report, submission) {
        let result = judged.result;
        figures.clear();
        if scored && judged.case.max_score.0 == 0.0 {
            let _ = write!(
                figures,
                "{:^13}",
                words::out_of(result.score, judged.case.max_score)
            );
        } else if scored {
            let _ = write!(
                figures,
                "{:>5} / {:<5}",
                result.score, judged.case.max_score
            );
        }
        let _ = match (words::cpu(result), words::memory(result)) {
            (Some(cpu), Some(memory)) => write!(figures, "{cpu:>8} {memory:>9}  "),
            _ => write!(figures, "{:20}", ""),
        };
        printer.verdict(result.verdict).text(&figures);
        printer.text(&result.name).end()?;
    }
    Ok(())
}

pub fn totals(submission: &SubmissionReport, printer: &mut Printer) -> io::Result<()> {
    let results = &submission.cases;
    if !results.is_empty() {
        let mut others = tally(results.iter().map(|it| it.verdict));
        others.remove(&Verdict::Accepted);
        let style = if others.is_empty() { GOOD } else { BAD };
        printer.put(style.bold(), &words::passed(submission));
        for (verdict, count) in others {
            printer.text(&format!(", {count} {verdict}"));
        }
        printer.end()?;
    }
    let outputs = &submission.handed_in_outputs;
    if !outputs.is_empty() {
        let right = outputs.iter().filter(|it| it.verdict.passed()).count();
        let all = plural(outputs.len(), "handed-in output");
        printer.text(&format!("{right} of {all} accepted")).end()?;
    }
    if submission.status == Status::Review {
        printer.put(WARNING.bold(), "No score, as a person must look: ");
        printer.paragraph(words::review_reason(submission))?;
        if let Some(proposal) = words::proposal(submission) {
            printer.text(&format!("As judged, it {proposal}.")).end()?;
        }
    } else if submission.max_score.0 == 0.0 && !submission.findings.is_empty() {
        let findings = plural(submission.findings.len(), "finding");
        printer
            .put(BAD, &format!("{findings} against the rules"))
            .end()?;
    } else if submission.max_score.0 > 0.0 {
        printer
            .text("Score: ")
            .put(BOLD, &words::outcome(submission));
        if !submission.findings.is_empty() {
            let findings = plural(submission.findings.len(), "finding");
            printer.put(BAD, &format!(", with {findings} against the rules"));
        }
        printer.end()?;
    }
    let slowest = results
        .iter()
        .filter_map(|it| Some((words::cpu(it)?, &it.name)));
    if let Some((cpu, name)) = slowest.rev().max_by_key(|(cpu, _)| *cpu) {
        printer
            .put(DIM, &format!("Slowest case: {cpu} ({name})"))
            .end()?;
    }
    let largest = results
        .iter()
        .filter_map(|it| Some((Bytes::kib(it.memory_kib?), &it.name)));
    if let Some((memory, name)) = largest.rev().max_by_key(|(memory, _)| *memory) {
        let figure = match memory.0 {
            0 => "no more than the language's runtime needs by itself".to_owned(),
            _ => format!("{memory} ({name})"),
        };
        printer
            .put(DIM, &format!("Largest memory: {figure}"))
            .end()?;
    }
    Ok(())
}
