//! The report as lines of text: the terminal's summary and `report.txt`.

mod case;
mod class;
mod printer;
mod submission;

use std::io::{self, Write};

use model::{Report, ReportKind, StudentReport};
use printer::{BOLD, Length, PLAIN, Printer, WARNING};

use super::view::{CaseView, ClassView, ReportView, SubmissionView};

/// What the terminal shows, with colour codes.
pub fn write_summary(report: &StudentReport, out: &mut dyn Write) -> io::Result<()> {
    write_class_summary(report, out)
}

/// The same for the staff, with nothing withheld.
pub fn write_class_summary(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    let mut out = io::BufWriter::new(out);
    let printer = &mut Printer::new(&mut out, Length::Short).with_colour();
    body(&ReportView::new(report), printer)?;
    out.flush()
}

/// `report.txt`.
pub(super) fn write_full(report: &ReportView, out: &mut dyn Write) -> io::Result<()> {
    let printer = &mut Printer::new(out, Length::Full);
    printer.line(BOLD, report.title)?;
    printer.line(PLAIN, &report.protection.to_string())?;
    printer.gap();
    body(report, printer)
}

/// The terminal's summary, with no colour codes.
pub(super) fn summary_text(report: &ReportView) -> io::Result<String> {
    to_string(Length::Short, |printer| body(report, printer))
}

/// One case's verdict, all that explains it, and its hint.
pub(super) fn case_text(case: &CaseView) -> io::Result<String> {
    to_string(Length::Full, |printer| {
        case::explain(case, printer)?;
        match case.hint() {
            Some(hint) => printer.text("Hint: ").paragraph(hint),
            None => Ok(()),
        }
    })
}

/// All about a submission but its single cases.
pub(super) fn outline_text(report: &ReportView, submission: &SubmissionView) -> io::Result<String> {
    to_string(Length::Full, |printer| {
        submission::preamble(submission, printer)?;
        submission::totals(submission, printer)?;
        partial_notice(report, printer)
    })
}

/// The builds, notes and findings of a submission, and nothing of its score.
pub(super) fn preamble_text(submission: &SubmissionView) -> io::Result<String> {
    to_string(Length::Full, |printer| {
        submission::preamble(submission, printer)
    })
}

fn body(report: &ReportView, printer: &mut Printer) -> io::Result<()> {
    match report.kind {
        ReportKind::Class => class::write(&ClassView::new(report), printer)?,
        ReportKind::Run => {
            for note in report.notes {
                printer.note(note)?;
            }
            for submission in &report.submissions {
                submission::write(submission, printer)?;
            }
        }
    }
    partial_notice(report, printer)
}

fn partial_notice(report: &ReportView, printer: &mut Printer) -> io::Result<()> {
    match &report.partial_notice {
        Some(notice) => printer.line(WARNING, notice),
        None => Ok(()),
    }
}

fn to_string(
    length: Length,
    write: impl FnOnce(&mut Printer) -> io::Result<()>,
) -> io::Result<String> {
    let mut bytes = Vec::new();
    write(&mut Printer::new(&mut bytes, length))?;
    String::from_utf8(bytes).map_err(io::Error::other)
}
