//! `grades.csv`: a row per student. A cell with no figure is empty, never zero.

use std::collections::BTreeSet;
use std::io::{self, Write};

use model::Points;
use model::text::spreadsheet_text;

use super::view::{MissingGrade, ReportView, SubmissionView, phrases};

pub(super) fn write(report: &ReportView, out: &mut dyn Write) -> io::Result<()> {
    // Without a BOM, Excel reads names in the machine's legacy encoding.
    out.write_all("\u{feff}".as_bytes())?;
    let mut sheet = csv::Writer::from_writer(out);
    let manual_names = manual_mark_names(report);
    sheet.write_record(header(report, &manual_names))?;
    for student in &report.submissions {
        sheet.write_record(row(report, student, &manual_names))?;
    }
    sheet.flush()
}

fn manual_mark_names<'a>(report: &ReportView<'a>) -> Vec<&'a str> {
    let marks = report.submissions.iter().filter_map(|it| it.mark.as_ref());
    match marks.max_by_key(|mark| mark.manual.len()) {
        Some(fullest) => fullest.manual.iter().map(|part| &*part.name).collect(),
        None => Vec::new(),
    }
}

fn header(report: &ReportView, manual_names: &[&str]) -> Vec<String> {
    let mut header = Vec::new();
    header.extend(["id", "name", "status"].map(String::from));
    header.extend(["grade", "max_grade", "score", "max_score"].map(String::from));
    for name in manual_names {
        header.push(spreadsheet_text(&format!("manual: {name}")));
    }
    header.extend(["days_late", "late_penalty", "rules_broken", "note"].map(String::from));
    for case in report.cases {
        header.push(spreadsheet_text(&format!("case: {}", case.name)));
    }
    header
}

fn row(report: &ReportView, student: &SubmissionView, manual_names: &[&str]) -> Vec<String> {
    let mark = student.mark.as_ref();
    let mut row = vec![
        spreadsheet_text(student.id),
        spreadsheet_text(student.name),
        phrases::status(student.status).to_owned(),
        number(student.grade()),
        number(mark.map(|mark| mark.max_grade)),
        number(student.score),
        number(Some(student.max_score)),
    ];
    for &name in manual_names {
        let part = mark.and_then(|mark| mark.manual.iter().find(|part| part.name == name));
        row.push(number(part.and_then(|part| part.score)));
    }
    let late = mark.and_then(|mark| mark.late.as_ref());
    let rules: BTreeSet<&str> = student.findings.iter().map(|it| &*it.rule).collect();
    row.extend([
        late.map(|late| late.days.to_string()).unwrap_or_default(),
        number(late.map(|late| late.penalty)),
        spreadsheet_text(&Vec::from_iter(rules).join(" ")),
        spreadsheet_text(&note(report, student)),
    ]);
    for index in 0..report.cases.len() {
        let case = student.cases.get(index);
        row.push(case.map_or("", |case| case.verdict.code()).to_owned());
    }
    row
}

fn note(report: &ReportView, student: &SubmissionView) -> String {
    let mut sentences: Vec<String> = Vec::new();
    if let Some(review) = &student.review {
        sentences.push(review.reason.into());
    }
    if let Some(proposal) = student.proposal() {
        sentences.push(format!("As judged, it {proposal}"));
    }
    if let Some(missing) = student.missing_grade() {
        let sentence = match missing {
            MissingGrade::BlankMark => "a manual mark is blank",
            MissingGrade::UnknownLateness => "it is not known whether this was on time",
        };
        sentences.push(sentence.into());
    }
    if report.is_filtered {
        sentences.push("only some cases were run".into());
    }
    sentences.extend_from_slice(student.decisions());
    sentences.join(". ")
}

fn number(points: Option<Points>) -> String {
    points.map(|points| points.to_string()).unwrap_or_default()
}
