//! The class's marks as the page knows them. They follow the staff's files as those change.

use std::collections::HashMap;
use std::sync::Arc;

use anyhow::Result;
use grades::marks::{GradeDetails, Journal, MarkedClass, PartMark, Record};
use model::text::shown;
use model::{Cause, Comment, Mark, Points, Proposal, Status, SubmissionReport, Verdict};
use serde::Serialize;
use serde_json::json;

use super::files::ClassFiles;
use crate::app::{ClassOutcome, FileStamp, GradedClass, Session};

pub struct LiveMarks {
    pub session: Session,
    /// Of the files when they were last read. Emptying it has them read again.
    stamps: Vec<Option<FileStamp>>,
    /// The last marking that succeeded.
    marked: MarkedClass,
    /// Counts the readings of the files.
    version: u64,
    /// The first version since the class was graded. Older rows may be of other students.
    first_version: u64,
    /// As JSON, all that the page needs besides the rows.
    head: String,
    /// One for each student.
    rows: Vec<SentRow>,
}

#[derive(Default)]
struct SentRow {
    /// The version in which it last changed.
    version: u64,
    json: String,
}

/// What the page knows of a student.
#[derive(Serialize)]
struct Row<'a> {
    id: &'a str,
    name: &'a str,
    aliases: &'a [String],
    upload_names: &'a [String],
    /// The digest of their upload.
    work: Option<&'a str>,
    status: Status,
    score: Option<Points>,
    max_score: Points,
    /// With all extra credit.
    best_score: Points,
    cause: Option<Cause>,
    /// All open causes of their review. The first is `cause`.
    causes: Vec<Cause>,
    reason: Option<&'a str>,
    proposal: Option<&'a Proposal>,
    notes: Vec<&'a String>,
    grade: Option<Points>,
    max_grade: Points,
    days_late: Option<u32>,
    penalty: Option<Points>,
    decisions: &'a [String],
    /// The comments from `marks.csv`.
    typed_comments: Vec<&'a Comment>,
    /// The same for students whose programs give the same wrong outputs.
    alike: Option<usize>,
    outputs: Option<Outputs>,
    /// The keys that a settlement of new work would confirm.
    outdated: &'a [String],
    part_marks: &'a [PartMark],
    records: &'a [Record],
}

/// The output files that were handed in, which earn points apart from the cases.
#[derive(Serialize)]
struct Outputs {
    right: usize,
    count: usize,
    max_score: Points,
}

impl LiveMarks {
    pub fn new(mut session: Session) -> Result<Self> {
        let journal = Arc::new(Journal::read(session.root()));
        Ok(Self {
            marked: session.refresh_marks(journal)?,
            session,
            stamps: Vec::new(),
            version: 0,
            first_version: 1,
            head: String::new(),
            rows: Vec::new(),
        })
    }

    pub fn save(&mut self, mut records: Vec<Record>, files: &ClassFiles) -> Result<()> {
        if records.is_empty() {
            return Ok(());
        }
        for record in &mut records {
            files.quote_line(record);
        }
        self.stamps.clear();
        self.session.save(records)
    }

    /// Starts again after a regrade, in which the students and their work may have changed.
    pub fn adopt(&mut self, outcome: ClassOutcome) -> GradedClass {
        self.stamps.clear();
        self.rows.clear();
        self.first_version = self.version + 1;
        self.session.adopt(outcome)
    }

    /// As JSON: the head and the rows that have changed since that version, or null.
    pub fn changes_since(&mut self, version: u64, files: &ClassFiles) -> String {
        let stamps = self.session.file_stamps();
        if stamps != self.stamps {
            self.stamps = stamps;
            self.refresh(files);
        }
        if version == self.version {
            return "null".to_owned();
        }
        let changed = self.rows.iter().filter(|row| row.version > version);
        let rows: Vec<&str> = changed.map(|row| row.json.as_str()).collect();
        format!(r#"{{"head":{},"rows":[{}]}}"#, self.head, rows.join(","))
    }

    fn refresh(&mut self, files: &ClassFiles) {
        self.version += 1;
        tracing::debug!(version = self.version, "marking the class again");
        let mut journal = Journal::read(self.session.root());
        files.follow_comments(&mut journal);
        let journal = Arc::new(journal);
        // While a file is faulty, records are still saved and shown, beside the last marks.
        let mut fault = None;
        match self.session.refresh_marks(Arc::clone(&journal)) {
            Ok(marked) => self.marked = marked,
            Err(error) => fault = Some(format!("{error:#}")),
        }
        let head = json!({
            "version": self.version,
            "first_version": self.first_version,
            "title": self.marked.report.title,
            "marker": self.session.marker.name,
            "file": shown(&self.session.own_file()),
            "rubric": self.session.rubric(&journal),
            "notes": self.marked.report.notes,
            "fault": fault,
            "is_behind": self.session.needs_regrade(),
            "unwritten": self.session.count_unwritten(&self.marked.report),
        });
        self.head = head.to_string();
        self.refresh_rows(&journal);
    }

    fn refresh_rows(&mut self, journal: &Journal) {
        let students = &self.marked.report.submissions;
        self.rows.resize_with(students.len(), SentRow::default);
        let mut groups = HashMap::new();
        for (index, student) in students.iter().enumerate() {
            let next_group = groups.len();
            let alike = wrong_outputs(student).map(|key| *groups.entry(key).or_insert(next_group));
            let records = journal.of_student(&student.id);
            let json = row_as_json(student, &self.marked.details[index], records, alike);
            if json != self.rows[index].json {
                let version = self.version;
                self.rows[index] = SentRow { version, json };
            }
        }
    }
}

fn row_as_json(
    student: &SubmissionReport,
    details: &GradeDetails,
    records: &[Record],
    alike: Option<usize>,
) -> String {
    let blank = Mark::default();
    let mark = student.mark.as_ref().unwrap_or(&blank);
    let from_desk: Vec<Comment> = records.iter().filter_map(Record::comment).collect();
    let is_typed = |comment: &&Comment| !from_desk.contains(comment);
    let row = Row {
        id: &student.id,
        name: &student.name,
        aliases: &student.origin.aliases,
        upload_names: &student.origin.upload_names,
        work: student.upload_digest.as_deref(),
        status: student.status,
        score: student.score,
        max_score: student.max_score,
        best_score: student.best_score(),
        cause: student.review_cause,
        causes: student.review_causes(),
        reason: student.review_reason.as_deref(),
        proposal: student.proposal.as_ref(),
        notes: student.notes.iter().chain(&student.staff_notes).collect(),
        grade: mark.grade,
        max_grade: mark.max_grade,
        days_late: mark.late.as_ref().map(|late| late.days),
        penalty: mark.late.as_ref().map(|late| late.penalty),
        decisions: &mark.decisions,
        typed_comments: mark.comments.iter().filter(is_typed).collect(),
        alike,
        outputs: Outputs::of(student),
        outdated: &details.outdated_keys,
        part_marks: &details.parts,
        records,
    };
    // Serializing cannot fail, as it is plain data with text for keys.
    serde_json::to_string(&row).unwrap_or_default()
}

impl Outputs {
    fn of(student: &SubmissionReport) -> Option<Self> {
        let outputs = &student.handed_in_outputs;
        if outputs.is_empty() {
            return None;
        }
        Some(Self {
            right: outputs.iter().filter(|it| it.verdict.passed()).count(),
            count: outputs.len(),
            max_score: outputs.iter().map(|output| output.max_score).sum(),
        })
    }
}

/// Each case's verdict and the digest of its wrong output, for a student with any wrong output.
fn wrong_outputs(student: &SubmissionReport) -> Option<Vec<(Verdict, Option<&str>)>> {
    // The outputs of a student in review may come from a wrong guess of the grader's.
    if student.status != Status::Graded {
        return None;
    }
    let mut outputs = Vec::new();
    for case in &student.cases {
        outputs.push((case.verdict, case.wrong_output_digest()));
    }
    let has_wrong_output = outputs.iter().any(|(_, digest)| digest.is_some());
    has_wrong_output.then_some(outputs)
}
