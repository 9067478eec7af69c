//! The report as lines of text: the terminal's summary and `report.txt`.

mod case;
mod class;
mod printer;
mod submission;

use std::io::{self, Write};

use model::{Report, ReportKind, StudentReport, SubmissionReport};
use printer::{BOLD, Length, Printer, WARNING};

use super::words::{self, CaseView};

/// What the terminal shows, with colour codes.
pub fn write_summary(report: &StudentReport, out: &mut dyn Write) -> io::Result<()> {
    write_class_summary(report, out)
}

/// The same for the staff, with nothing withheld.
pub fn write_class_summary(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    let mut out = io::BufWriter::new(out);
    whole(report, &mut Printer::new(&mut out, Length::Short).styled())?;
    out.flush()
}

pub fn write_full(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    let printer = &mut Printer::new(out, Length::Full);
    printer.put(BOLD, &report.title).end()?;
    printer.text(&report.protection.to_string()).end()?;
    printer.gap();
    whole(report, printer)
}

/// The summary, with no colour codes.
pub fn summary_text(report: &Report) -> io::Result<String> {
    to_string(Length::Short, |printer| whole(report, printer))
}

/// One case's verdict and all that explains it.
pub fn case_text(judged: CaseView) -> io::Result<String> {
    to_string(Length::Full, |printer| case::explained(judged, printer))
}

/// All about a submission but its single cases.
pub fn outline_text(report: &Report, submission: &SubmissionReport) -> io::Result<String> {
    to_string(Length::Full, |printer| {
        submission::preamble(submission, printer)?;
        submission::totals(submission, printer)?;
        partial(report, printer)
    })
}

fn whole(report: &Report, printer: &mut Printer) -> io::Result<()> {
    match report.kind {
        ReportKind::Class => class::write(report, printer)?,
        ReportKind::Run => {
            for note in &report.notes {
                printer.put(WARNING, "Note: ").paragraph(note)?;
            }
            for submission in &report.submissions {
                submission::write(report, submission, printer)?;
            }
        }
    }
    partial(report, printer)
}

fn partial(report: &Report, printer: &mut Printer) -> io::Result<()> {
    words::partial(report).map_or(Ok(()), |text| printer.put(WARNING, &text).end())
}

fn to_string(
    length: Length,
    write: impl FnOnce(&mut Printer) -> io::Result<()>,
) -> io::Result<String> {
    let mut bytes = Vec::new();
    write(&mut Printer::new(&mut bytes, length))?;
    String::from_utf8(bytes).map_err(io::Error::other)
}
