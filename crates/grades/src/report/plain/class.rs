//! A class as text, starting with what needs a person.

use std::io;

use model::text::plural;
use model::{Report, Status};

use super::printer::{BAD, BOLD, DIM, GOOD, Length, Printer, WARNING};
use super::submission;
use crate::report::overview::{EVERYBODY_FAILS, Overview};
use crate::report::reviews::Reviews;
use crate::report::words;

const BAR_COLUMNS: usize = 30;
const SHORT_REVIEWS: usize = 30;
const SHORT_ZEROS: usize = 500;
const SHORT_LIST: usize = 10;
const SHORT_NAMES: usize = 5;

pub fn write(report: &Report, printer: &mut Printer) -> io::Result<()> {
    let overview = Overview::of(report);
    needs_a_person(report, &overview, printer)?;
    distribution(&overview, printer)?;
    failed_cases(report, &overview, printer)?;
    if !overview.identical_sources.is_empty() {
        printer.put(WARNING.bold(), "Identical sources").end()?;
        printer.list(&overview.identical_sources, SHORT_LIST, |printer, group| {
            names(report, group, "  ", SHORT_NAMES, printer)
        })?;
        printer.gap();
    }
    printer.list(&overview.notes, SHORT_REVIEWS, |printer, note| {
        printer.put(WARNING, "Note: ").paragraph(note)
    })?;
    let edited = (0..report.submissions.len())
        .filter(|&student| !report.submissions[student].edits.is_empty());
    let edited = Vec::from_iter(edited);
    if !edited.is_empty() {
        printer.put(
            WARNING,
            "Edited by the grader, with the diffs in report.txt:",
        );
        names(report, &edited, " ", SHORT_NAMES, printer)?;
    }
    let noted = (report.submissions.iter()).filter_map(|it| Some((it, words::staff_remark(it)?)));
    printer.list(
        &Vec::from_iter(noted),
        SHORT_LIST,
        |printer, (student, note)| {
            printer.put(WARNING, "Note: ").put(BOLD, &student.who());
            printer.text(": ").text(note).end()
        },
    )?;
    printer.gap();
    if printer.length == Length::Full {
        students(report, printer)?;
    }
    printer.put(BOLD, &overview.headcount()).end()
}

fn needs_a_person(report: &Report, overview: &Overview, printer: &mut Printer) -> io::Result<()> {
    if !overview.reviews.is_empty() {
        let heading = format!("{} to review", plural(overview.review_count(), "student"));
        printer.put(WARNING.bold(), &heading).end()?;
        (overview.reviews.iter()).try_for_each(|it| reviews(report, it, printer))?;
    }
    for (heading, groups) in overview.losses() {
        printer.put(BAD.bold(), &heading).end()?;
        for (zero, students) in groups {
            printer.put(
                BOLD,
                &format!("  {} {}:", students.len(), zero.what_they_did()),
            );
            names(report, students, " ", SHORT_ZEROS, printer)?;
        }
        printer.gap();
    }
    for (students, cause) in [
        (
            &overview.unmarked,
            "with a mark still to give (`autograde mark`, or marks.csv), and so no final grade yet",
        ),
        (&overview.missing, "with nothing handed in"),
    ] {
        if !students.is_empty() {
            let heading = format!("{} {cause}", plural(students.len(), "student"));
            printer.put(WARNING.bold(), &heading).end()?;
            names(report, students, "  ", SHORT_NAMES, printer)?;
            printer.gap();
        }
    }
    Ok(())
}

fn reviews(report: &Report, reviews: &Reviews, printer: &mut Printer) -> io::Result<()> {
    printer.text("  ").put(WARNING, &reviews.heading()).end()?;
    printer.list(
        &reviews.reasons,
        SHORT_REVIEWS,
        |printer, (reason, students)| {
            let shown = students.len().min(printer.most(SHORT_REVIEWS));
            for (position, &index) in students[..shown].iter().enumerate() {
                let student = &report.submissions[index];
                printer
                    .text(if position == 0 { "    " } else { ", " })
                    .put(BOLD, &student.who());
                printer
                    .text(&words::proposal(student).map_or(String::new(), |it| format!(" ({it})")));
            }
            if shown < students.len() {
                printer.put(DIM, &format!(" and {} more", students.len() - shown));
            }
            printer.text(": ").paragraph(reason)
        },
    )?;
    printer
        .text("    ")
        .put(DIM, &reviews.how_to_settle())
        .end()?;
    let most = printer.most(SHORT_NAMES);
    for line in reviews.lines(report, most) {
        printer.text("      ").text(&line).end()?;
    }
    if reviews.proposed.len() > most {
        printer.put(DIM, "      # and more, in report.txt").end()?;
    }
    printer.gap();
    Ok(())
}

fn names(
    report: &Report,
    students: &[usize],
    start: &str,
    short: usize,
    printer: &mut Printer,
) -> io::Result<()> {
    let shown = students.len().min(printer.most(short));
    for (position, &index) in students[..shown].iter().enumerate() {
        printer.text(if position == 0 { start } else { ", " });
        printer.text(&report.submissions[index].who());
    }
    if shown < students.len() {
        printer.put(DIM, &format!(" and {} more", students.len() - shown));
    }
    printer.end()
}

fn distribution(overview: &Overview, printer: &mut Printer) -> io::Result<()> {
    let median = overview.median().filter(|_| overview.max_score.0 > 0.0);
    let (Some(median), Some(mean)) = (median, overview.mean()) else {
        return Ok(());
    };
    printer.put(
        BOLD,
        &format!("Automatic scores, out of {}", overview.max_score),
    );
    printer
        .text(&format!(": median {median}, mean {mean}"))
        .end()?;
    let bands = overview.distribution();
    let tallest = bands.iter().map(|band| band.students).max().unwrap_or(1);
    for band in bands.iter().rev() {
        let bar = "█".repeat((band.students * BAR_COLUMNS).div_ceil(tallest));
        printer.text(&format!("  {:>6} {:>4} ", band.label, band.students));
        printer.put(GOOD, &bar).end()?;
    }
    printer.gap();
    Ok(())
}

fn failed_cases(report: &Report, overview: &Overview, printer: &mut Printer) -> io::Result<()> {
    let failed = overview.most_failed();
    if failed.is_empty() {
        return Ok(());
    }
    printer.put(BOLD, "Most failed cases").end()?;
    printer.list(&failed, SHORT_NAMES, |printer, rate| {
        let counts = format!("{} of {}", rate.judged - rate.passed, rate.judged);
        printer.text(&format!("  {counts:>12}  {}", report.cases[rate.case].name));
        printer.put(DIM, &format!("  {}", rate.failures())).end()
    })?;
    let suspect: Vec<_> = failed.iter().filter(|it| it.everybody_fails()).collect();
    printer.list(&suspect, SHORT_LIST, |printer, rate| {
        let name = &report.cases[rate.case].name;
        printer.put(BAD.bold(), &format!("Everybody fails {name}"));
        printer
            .text(&format!(", so it may be wrong: {EVERYBODY_FAILS}."))
            .end()
    })?;
    printer.gap();
    Ok(())
}

fn students(report: &Report, printer: &mut Printer) -> io::Result<()> {
    for student in &report.submissions {
        printer.text(&student.who()).text(": ");
        if student.status == Status::Review {
            printer.text("review, ");
        }
        printer.text(&words::outcome(student));
        if let (Some(grade), Some(mark)) = (words::grade(report, student), &student.mark) {
            printer.text(&format!(", grade {grade} / {}", mark.max_grade));
        }
        printer.end()?;
        submission::mark(student, "  ", printer)?;
        for decision in student.mark.iter().flat_map(|mark| &mark.decisions) {
            printer.text("  Decision: ").paragraph(decision)?;
        }
        for note in &student.staff_notes {
            printer.text("  For the staff: ").paragraph(note)?;
        }
        submission::edits(student, "  ", printer)?;
        for finding in &student.findings {
            printer
                .text("  Rule broken: ")
                .paragraph(&words::finding(finding))?;
        }
        for result in student.cases.iter().filter(|it| !it.verdict.passed()) {
            printer
                .text("  ")
                .verdict(result.verdict)
                .text(&result.name)
                .end()?;
        }
        for output in (student.handed_in_outputs.iter()).filter(|it| !it.verdict.passed()) {
            printer.text("  ").verdict(output.verdict);
            printer
                .text("handed-in output for ")
                .text(&output.case)
                .end()?;
        }
    }
    printer.gap();
    Ok(())
}
