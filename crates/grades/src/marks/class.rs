//! Marks a class: gathers each student's inputs, and collects their grades.

use std::collections::{BTreeMap, HashMap};

use anyhow::Result;
use engine::assignment::{Decision, Decisions};
use lms::{Enrolment, Lms, Worksheet};
use model::{AutoReport, Report, Status, SubmissionReport};

use super::course::{Allowances, Spending};
use super::lateness::LmsRecords;
use super::ledger::{Ledger, LedgerUpdate};
use super::remarks::Remarks;
use super::rubric::Rubric;
use super::scheme::MarkingScheme;
use super::sheet_clock::SheetClock;
use super::student::{GradeDetails, StudentInputs, grade_student};

pub struct MarkedClass {
    /// It has every student's mark, and those on the worksheet who handed in nothing.
    pub report: Report,
    /// In the order of the report's students.
    pub details: Vec<GradeDetails>,
    pub update: LedgerUpdate,
}

/// Gives every student their mark. It neither reads nor writes a file.
pub fn mark_class(
    auto: &AutoReport,
    scheme: &MarkingScheme,
    ledger: &Ledger,
    worksheet: Option<&Worksheet>,
) -> Result<MarkedClass> {
    let mut report = auto.unmarked.clone();
    let mut remarks = Remarks::default();
    let mut rows = vec![None; report.submissions.len()];
    if let Some(worksheet) = worksheet {
        let enrolled = worksheet.enrol(&mut report, scheme.max_score)?;
        rows = enrolled.rows;
        for remark in enrolled.remarks {
            remarks.add(remark.text, &report.submissions[remark.student]);
        }
    }
    let allowances = class_allowances(&mut report, auto, &mut rows, scheme, worksheet);
    for (student, own) in report.submissions.iter().zip(&allowances) {
        if let Some(cause) = &own.untied
            && student.status != Status::Missing
        {
            remarks.add(
                format!("Not in the gradebook, as the work {cause}"),
                student,
            );
        }
    }
    if let Some(course) = &scheme.course {
        report.notes.extend(course.note_on_unused_keys(&allowances));
    }
    let clocks = match &scheme.deadline {
        Some(deadline) => SheetClock::all_of(worksheet.map_or(&[], Worksheet::rows), deadline),
        None => Vec::new(),
    };
    let lms_records = lms_records(&report, rows, &clocks, ledger.decisions());
    let mut records = ledger.records_of(&report.submissions)?;
    // A key that extends the deadline of a group's member fits no submission, but has its effect.
    for decision in lms_records.iter().flat_map(|lms| &lms.member_extensions) {
        let keys = &mut records.unclaimed.decision_keys;
        keys.retain(|key| *key != decision.key);
    }

    let rubric = Rubric::new(&scheme.manual, ledger.journal());
    let mut details = Vec::new();
    let mut bindings = BTreeMap::new();
    let students = std::mem::take(&mut report.submissions);
    for (index, judged) in students.into_iter().enumerate() {
        let inputs = StudentInputs {
            is_filtered: !report.filter.is_empty(),
            scheme,
            rubric: &rubric,
            records: &records.students[index],
            lms: &lms_records[index],
            allowances: &allowances[index],
        };
        let grade = grade_student(judged, &inputs)?;
        for remark in grade.remarks {
            remarks.add(remark, &grade.student);
        }
        bindings.insert(grade.student.id.clone(), grade.binding);
        details.push(grade.details);
        report.submissions.push(grade.student);
    }

    flag_ambiguous_ids(&mut report, worksheet);
    report.notes.extend(records.unclaimed.into_notes());
    report.notes.extend(remarks.into_notes());
    Ok(MarkedClass {
        report,
        details,
        update: ledger.update(records.sheet_students, bindings),
    })
}

impl MarkedClass {
    /// The slip days that each person has spent on it.
    pub fn spending(&self, assignment: &str) -> Spending {
        let mut spending = Spending {
            assignment: assignment.to_owned(),
            by_person: HashMap::new(),
            is_complete: true,
        };
        for (student, details) in self.report.submissions.iter().zip(&self.details) {
            if student.status == Status::Missing {
                continue;
            }
            let slip_days = student.mark.as_ref().and_then(|mark| mark.slip_days);
            let used = details
                .lateness_doubt
                .is_none()
                .then(|| slip_days.map_or(0, |days| days.used));
            for person in &details.people {
                spending.by_person.insert(person.key.clone(), used);
            }
            // Work that is tied to nobody may be anybody's.
            spending.is_complete &= used.is_some() || !details.people.is_empty();
        }
        spending
    }
}

/// What the course grants each student. A plain class also gains those on the roster who have
/// handed in nothing, unless a worksheet has added them.
fn class_allowances(
    report: &mut Report,
    auto: &AutoReport,
    rows: &mut Vec<Option<Vec<&Enrolment>>>,
    scheme: &MarkingScheme,
    worksheet: Option<&Worksheet>,
) -> Vec<Allowances> {
    let Some(course) = &scheme.course else {
        return vec![Allowances::default(); rows.len()];
    };
    let source = Lms::of(report);
    let students = &mut report.submissions;
    if source.is_plain_folder() && worksheet.is_none() {
        students.extend(course.absentees(students, scheme.max_score));
        rows.resize(students.len(), None);
    }
    let folder_count = if source.is_plain_folder() {
        auto.unmarked.submissions.len()
    } else {
        0
    };
    let ties = course.ties(
        students,
        folder_count,
        rows,
        (source, worksheet.map(Worksheet::lms)),
    );
    course.allowances(ties)
}

/// `rows` has each student's rows of the worksheet.
fn lms_records<'a>(
    report: &Report,
    rows: Vec<Option<Vec<&'a Enrolment>>>,
    clocks: &'a [SheetClock],
    decisions: &Decisions,
) -> Vec<LmsRecords<'a>> {
    let students = report.submissions.iter();
    let by_id: HashMap<_, _> = students.map(|student| (&*student.id, student)).collect();
    let mut records = Vec::with_capacity(rows.len());
    for rows in rows {
        let members = rows.iter().flatten();
        let member_extensions = members
            .filter_map(|row| decision_for_row(row, &by_id, decisions))
            .filter(|decision| decision.extension.is_some())
            .collect();
        records.push(LmsRecords {
            source: Lms::of(report),
            rows,
            clocks,
            member_extensions,
        });
    }
    records
}

/// What was decided for the person in a row of the worksheet.
fn decision_for_row(
    row: &Enrolment,
    students_by_id: &HashMap<&str, &SubmissionReport>,
    decisions: &Decisions,
) -> Option<Decision> {
    let by_name = || decisions.for_student("", &row.name, &row.other_ids);
    match students_by_id.get(&*row.id) {
        // The row's id would find the decision of the group that has the same number.
        Some(group) if group.origin.is_worksheet_group => by_name(),
        Some(student) => decisions.of(student).or_else(by_name),
        None => decisions.for_student(&row.id, &row.name, &row.other_ids),
    }
}

/// In some downloads, only the LMS's own worksheet can tell a group's folder from a student's.
fn flag_ambiguous_ids(report: &mut Report, worksheet: Option<&Worksheet>) {
    if !Lms::of(report).ids_are_ambiguous(worksheet) {
        return;
    }
    for student in &mut report.submissions {
        if student.status != Status::Missing {
            student.origin.has_ambiguous_id = true;
        }
    }
}
