//! A class as text, starting with what needs a person.

use std::io;

use model::text::plural;

use super::printer::{BAD, BOLD, DIM, GOOD, Length, PLAIN, Printer, WARNING};
use super::submission;
use crate::report::escape::shortened;
use crate::report::view::{
    CaseRate, ClassView, ReviewGroup, ScoreSummary, SubmissionView, phrases,
};

const BAR_COLUMNS: usize = 30;
const MAX_ERROR_CHARS: usize = 200;
const SHORT_REVIEWS: usize = 30;
const SHORT_NOTES: usize = 30;
const SHORT_ZEROS: usize = 500;
const SHORT_LIST: usize = 10;
const SHORT_NAMES: usize = 5;

pub(super) fn write(class: &ClassView, printer: &mut Printer) -> io::Result<()> {
    needs_a_person(class, printer)?;
    if let Some(scores) = &class.scores {
        distribution(scores, printer)?;
    }
    failed_cases(class, printer)?;
    common_mistakes(class, printer)?;
    identical_sources(class, printer)?;
    notes(class, printer)?;
    if printer.length == Length::Full {
        for each in class.students {
            student(each, printer)?;
        }
        printer.gap();
    }
    printer.line(BOLD, &class.headcount())
}

fn needs_a_person(class: &ClassView, printer: &mut Printer) -> io::Result<()> {
    if !class.reviews.is_empty() {
        printer.line(WARNING.bold(), &class.reviews_heading())?;
        for group in &class.reviews {
            reviews(class, group, printer)?;
        }
    }
    for losses in &class.losses {
        printer.line(BAD.bold(), &losses.heading)?;
        for group in &losses.groups {
            printer.styled(BOLD, &format!("  {}:", group.heading));
            names(class, &group.students, SHORT_ZEROS, printer.text(" "))?;
        }
        printer.gap();
    }
    for group in &class.without_grade {
        printer.line(WARNING.bold(), &group.heading)?;
        names(class, &group.students, SHORT_NAMES, printer.text("  "))?;
        printer.gap();
    }
    Ok(())
}

fn reviews(class: &ClassView, group: &ReviewGroup, printer: &mut Printer) -> io::Result<()> {
    printer.text("  ").line(WARNING, &group.heading())?;
    printer.list(&group.reasons, SHORT_REVIEWS, |printer, reason| {
        printer.text("    ");
        comma_separated(
            &reason.students,
            SHORT_REVIEWS,
            printer,
            |printer, index| {
                let student = &class.students[index];
                printer.styled(BOLD, &student.who());
                if let Some(proposal) = student.proposal() {
                    printer.text(&format!(" ({proposal})"));
                }
            },
        );
        printer.text(": ").paragraph(reason.text)?;
        match &reason.error {
            Some(error) => printer
                .text("    Error: ")
                .line(PLAIN, &shortened(error, MAX_ERROR_CHARS)),
            None => Ok(()),
        }
    })?;
    printer.text("    ").line(DIM, &group.how_to_settle())?;
    let (decisions, left_out) = printer.first_of(&group.decisions, SHORT_NAMES);
    for entry in decisions {
        printer.text("      ").line(PLAIN, &entry.header)?;
        printer.text("      ").line(PLAIN, &entry.setting)?;
    }
    if left_out > 0 {
        printer.line(DIM, "      # and more, in report.txt")?;
    }
    printer.gap();
    Ok(())
}

/// Ends the current line with the students' names.
fn names(
    class: &ClassView,
    students: &[usize],
    short: usize,
    printer: &mut Printer,
) -> io::Result<()> {
    comma_separated(students, short, printer, |printer, index| {
        printer.text(&class.students[index].who());
    });
    printer.end_line()
}

fn comma_separated(
    students: &[usize],
    short: usize,
    printer: &mut Printer,
    write: impl Fn(&mut Printer, usize),
) {
    let (shown, left_out) = printer.first_of(students, short);
    for (position, &index) in shown.iter().enumerate() {
        if position > 0 {
            printer.text(", ");
        }
        write(printer, index);
    }
    if left_out > 0 {
        printer.styled(DIM, &format!(" and {left_out} more"));
    }
}

fn distribution(scores: &ScoreSummary, printer: &mut Printer) -> io::Result<()> {
    let (Some(median), Some(mean)) = (scores.median, scores.mean) else {
        return Ok(());
    };
    printer.styled(BOLD, &format!("Automatic scores, out of {}", scores.max));
    printer.line(PLAIN, &format!(": median {median}, mean {mean}"))?;
    let tallest = scores.tallest_band();
    for band in &scores.bands {
        let bar = "█".repeat((band.students * BAR_COLUMNS).div_ceil(tallest));
        printer.text(&format!("  {:>6} {:>4} ", band.label, band.students));
        printer.line(GOOD, &bar)?;
    }
    printer.gap();
    Ok(())
}

fn failed_cases(class: &ClassView, printer: &mut Printer) -> io::Result<()> {
    let mut cases = class.most_failed_cases();
    if cases.is_empty() {
        return Ok(());
    }
    printer.line(BOLD, "Most failed cases")?;
    printer.list(&cases, SHORT_NAMES, |printer, case| {
        let counts = format!("{} of {}", case.judged - case.passed, case.judged);
        printer.text(&format!("  {counts:>12}  {}", case.name));
        printer.line(DIM, &format!("  {}", case.failures()))
    })?;
    cases.retain(|case| case.everybody_fails());
    printer.list(&cases, SHORT_LIST, |printer, case| {
        printer.styled(BAD.bold(), &format!("Everybody fails {}", case.name));
        printer.line(PLAIN, CaseRate::SUSPICION)
    })?;
    printer.gap();
    Ok(())
}

fn common_mistakes(class: &ClassView, printer: &mut Printer) -> io::Result<()> {
    let mistakes = class.mistakes();
    if mistakes.is_empty() {
        return Ok(());
    }
    printer.line(BOLD, "Common mistakes")?;
    printer.list(&mistakes, SHORT_NAMES, |printer, mistake| {
        let students = plural(mistake.students.len(), "student");
        let title = shortened(&mistake.title, MAX_ERROR_CHARS);
        printer.text(&format!("  {students:>12}  {title}"));
        printer.line(DIM, &format!("  {}", mistake.cases()))
    })?;
    printer.gap();
    Ok(())
}

fn identical_sources(class: &ClassView, printer: &mut Printer) -> io::Result<()> {
    if class.identical_sources.is_empty() {
        return Ok(());
    }
    printer.line(WARNING.bold(), "Identical sources")?;
    printer.list(&class.identical_sources, SHORT_LIST, |printer, group| {
        names(class, group, SHORT_NAMES, printer.text("  "))
    })?;
    printer.gap();
    Ok(())
}

fn notes(class: &ClassView, printer: &mut Printer) -> io::Result<()> {
    printer.list(&class.notes, SHORT_NOTES, |printer, note| {
        printer.note(note)
    })?;
    if !class.edited.is_empty() {
        let heading = "Edited by the grader, with the diffs in report.txt:";
        printer.styled(WARNING, heading).text(" ");
        names(class, &class.edited, SHORT_NAMES, printer)?;
    }
    let staff_notes: Vec<_> = class
        .students
        .iter()
        .filter_map(|student| Some((student, student.short_staff_note()?)))
        .collect();
    printer.list(&staff_notes, SHORT_LIST, |printer, (student, note)| {
        printer.styled(WARNING, "Note: ");
        printer.styled(BOLD, &student.who());
        printer.text(": ").line(PLAIN, note)
    })?;
    printer.gap();
    Ok(())
}

fn student(student: &SubmissionView, printer: &mut Printer) -> io::Result<()> {
    printer.text(&student.who()).text(": ");
    if student.review.is_some() {
        printer.text("review, ");
    }
    printer.text(&student.outcome());
    if let Some(mark) = &student.mark
        && let Some(grade) = mark.grade
    {
        printer.text(&format!(", grade {grade} / {}", mark.max_grade));
    }
    printer.end_line()?;

    if let Some(mark) = &student.mark {
        submission::mark(mark, "  ", printer)?;
    }
    for decision in student.decisions() {
        printer.text("  Decision: ").paragraph(decision)?;
    }
    for note in student.staff_notes {
        printer.text("  For the staff: ").paragraph(note)?;
    }
    submission::edits(student.edits, "  ", printer)?;
    for finding in student.findings {
        printer.text("  Rule broken: ");
        printer.paragraph(&phrases::finding(student.report(), finding))?;
    }
    for case in student.cases.iter().filter(|case| !case.verdict.passed()) {
        printer.text("  ").verdict(case.verdict);
        printer.line(PLAIN, case.name)?;
    }
    for output in student.wrong_outputs() {
        printer.text("  ").verdict(output.verdict);
        printer.text("handed-in output for ");
        printer.line(PLAIN, output.case_name)?;
    }
    Ok(())
}
