//! `grades.csv`: a row per student. A cell with no figure is empty, never zero.

use std::io::{self, Write};

use model::text::spreadsheet_text as text;
use model::{Points, Report, Status, SubmissionReport};

use super::words;

pub fn write(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    // Without a BOM, Excel reads names in the machine's legacy encoding.
    out.write_all("\u{feff}".as_bytes())?;
    let mut sheet = csv::Writer::from_writer(out);
    let marks = report.submissions.iter().filter_map(|it| it.mark.as_ref());
    let manual = marks.map(|mark| &mark.manual).max_by_key(|it| it.len());
    let manual: Vec<&str> = (manual.into_iter().flatten())
        .map(|item| item.name.as_str())
        .collect();

    let figures = [
        "id",
        "name",
        "status",
        "grade",
        "max_grade",
        "score",
        "max_score",
    ];
    let header = (figures.map(String::from).into_iter())
        .chain(manual.iter().map(|name| text(&format!("manual: {name}"))))
        .chain(["days_late", "late_penalty", "rules_broken", "note"].map(String::from))
        .chain((report.cases.iter()).map(|case| text(&format!("case: {}", case.name))));
    sheet.write_record(header)?;
    for student in &report.submissions {
        sheet.write_record(row(report, student, &manual))?;
    }
    sheet.flush()
}

fn row(report: &Report, student: &SubmissionReport, manual: &[&str]) -> Vec<String> {
    let mark = student.mark.as_ref();
    let late = mark.and_then(|mark| mark.late.as_ref());
    let manual_score = |name: &str| mark?.manual.iter().find(|it| it.name == name)?.score;
    let mut rules: Vec<&str> = student.findings.iter().map(|it| it.rule.as_str()).collect();
    rules.sort_unstable();
    rules.dedup();

    let mut row = vec![
        text(&student.id),
        text(&student.name),
        words::status(student.status).to_owned(),
        number(words::grade(report, student)),
        number(mark.map(|mark| mark.max_grade)),
        number(words::score(student)),
        number(Some(student.max_score)),
    ];
    row.extend(manual.iter().map(|name| number(manual_score(name))));
    row.extend([
        late.map(|late| late.days.to_string()).unwrap_or_default(),
        number(late.map(|late| late.penalty)),
        text(&rules.join(" ")),
        text(&note(report, student)),
    ]);
    row.extend((0..report.cases.len()).map(|case| {
        let result = student.cases.get(case);
        result.map_or("", |it| it.verdict.code()).to_owned()
    }));
    row
}

fn note(report: &Report, student: &SubmissionReport) -> String {
    let mut notes = Vec::new();
    let proposal = words::proposal(student).map(|it| format!("As judged, it {it}"));
    if student.status == Status::Review {
        notes.push(words::review_reason(student));
        notes.extend(proposal.as_deref());
    }
    if super::overview::is_unmarked(student) {
        notes.push("a manual mark is blank");
    } else if student.status == Status::Graded
        && report.filter.is_empty()
        && student
            .mark
            .as_ref()
            .is_some_and(|mark| mark.grade.is_none())
    {
        notes.push("it is not known whether this was on time");
    }
    if !report.filter.is_empty() {
        notes.push("only some cases were run");
    }
    let decisions = student.mark.iter().flat_map(|mark| &mark.decisions);
    notes.extend(decisions.map(String::as_str));
    notes.join(". ")
}

fn number(points: Option<Points>) -> String {
    points.map(|points| points.to_string()).unwrap_or_default()
}
