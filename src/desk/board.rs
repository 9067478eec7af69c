//! The class's marks as the page knows them, kept up with the files.

use std::collections::HashMap;

use anyhow::Result;
use grades::marks::{Journal, Marked, Record, Says, Tally};
use model::text::shown;
use model::{Cause, Comment, Mark, Points, Proposal, Status, SubmissionReport, Verdict};
use serde::Serialize;
use serde_json::json;

use crate::app::Session;

pub struct Board {
    pub session: Session,
    /// Of the files when they were last read.
    stamps: Vec<Option<[i64; 4]>>,
    /// The last that could be made.
    marked: Marked,
    version: u64,
    /// The version from which the rows are those of the present class.
    first_version: u64,
    /// As JSON, like each row.
    head: String,
    /// Each with the version in which it changed last.
    rows: Vec<(u64, String)>,
}

#[derive(Serialize)]
struct Row<'a> {
    id: &'a str,
    name: &'a str,
    aliases: &'a [String],
    work: Option<&'a str>,
    status: Status,
    score: Option<Points>,
    max_score: Points,
    cause: Option<Cause>,
    /// All that are open, from `cause` on.
    causes: Vec<Cause>,
    reason: Option<&'a str>,
    proposal: Option<&'a Proposal>,
    notes: Vec<&'a String>,
    grade: Option<Points>,
    max_grade: Points,
    days_late: Option<u32>,
    penalty: Option<Points>,
    decisions: &'a [String],
    /// Those that are not the desk's.
    typed_comments: Vec<&'a Comment>,
    /// The same for students whose programs give the same wrong outputs.
    alike: Option<usize>,
    outputs: Option<Outputs>,
    /// What a settlement of new work would confirm.
    outdated: &'a [String],
    tallies: &'a [Tally],
    records: &'a [Record],
}

/// The output files that were handed in, which earn points apart from the cases.
#[derive(Serialize)]
struct Outputs {
    right: usize,
    count: usize,
    max_score: Points,
}

impl Board {
    pub fn new(mut session: Session) -> Result<Self> {
        Ok(Self {
            marked: session.mark(&Journal::read(session.root()))?,
            session,
            stamps: Vec::new(),
            version: 0,
            first_version: 1,
            head: String::new(),
            rows: Vec::new(),
        })
    }

    pub fn save(&mut self, records: Vec<Record>) -> Result<()> {
        if records.is_empty() {
            return Ok(());
        }
        self.stamps.clear();
        self.session.save(records)
    }

    /// After a regrade, in which students and their work may have changed.
    pub fn start_again(&mut self) {
        (self.stamps, self.rows) = Default::default();
        self.first_version = self.version + 1;
    }

    /// As JSON: null, or all that is not a student's and the rows that have changed.
    pub fn changes(&mut self, since: u64) -> String {
        let stamps = self.session.stamps();
        if stamps != self.stamps {
            self.stamps = stamps;
            self.refresh();
        }
        if since == self.version {
            return "null".to_owned();
        }
        let rows = self.rows.iter().filter(|it| it.0 > since);
        let rows = Vec::from_iter(rows.map(|it| it.1.as_str())).join(",");
        format!(r#"{{"head":{},"rows":[{rows}]}}"#, self.head)
    }

    fn refresh(&mut self) {
        let journal = Journal::read(self.session.root());
        // While a file is at fault, records are still saved and shown, beside the last marks.
        let marked = self.session.mark(&journal);
        let fault = (marked.map(|it| self.marked = it).err()).map(|it| format!("{it:#}"));
        let is_behind = self.session.is_behind();
        self.version += 1;
        let Marked {
            report,
            tallies,
            outdated,
            ..
        } = &self.marked;
        let head = json!({
            "version": self.version,
            "first_version": self.first_version,
            "title": report.title,
            "marker": self.session.marker.name,
            "file": shown(&self.session.own_file()),
            "rubric": self.session.rubric(&journal),
            "notes": report.notes,
            "fault": fault,
            "is_behind": is_behind,
        });
        self.head = head.to_string();
        self.rows
            .resize_with(report.submissions.len(), Default::default);
        let mut groups = HashMap::new();
        let students = report.submissions.iter().zip(tallies).zip(outdated);
        for (((student, tallies), outdated), kept) in students.zip(&mut self.rows) {
            let next = groups.len();
            let alike = wrong_outputs(student).map(|it| *groups.entry(it).or_insert(next));
            let row = row(
                student,
                alike,
                outdated,
                tallies,
                journal.of_student(&student.id),
            );
            if row != kept.1 {
                *kept = (self.version, row);
            }
        }
    }
}

fn row(
    student: &SubmissionReport,
    alike: Option<usize>,
    outdated: &[String],
    tallies: &[Tally],
    records: &[Record],
) -> String {
    let blank = Mark::default();
    let mark = student.mark.as_ref().unwrap_or(&blank);
    let is_typed = |comment: &&Comment| {
        !(records.iter()).any(|it| matches!(&it.says, Some(Says::Comment(own)) if own == *comment))
    };
    let outputs = &student.handed_in_outputs;
    let row = Row {
        id: &student.id,
        name: &student.name,
        aliases: &student.origin.aliases,
        work: student.upload_digest.as_deref(),
        status: student.status,
        score: student.score,
        max_score: student.max_score,
        cause: student.review_cause,
        causes: student.review_causes(),
        reason: student.review_reason.as_deref(),
        proposal: student.proposal.as_ref(),
        notes: student.notes.iter().chain(&student.staff_notes).collect(),
        grade: mark.grade,
        max_grade: mark.max_grade,
        days_late: mark.late.as_ref().map(|it| it.days),
        penalty: mark.late.as_ref().map(|it| it.penalty),
        decisions: &mark.decisions,
        typed_comments: mark.comments.iter().filter(is_typed).collect(),
        alike,
        outputs: (!outputs.is_empty()).then(|| Outputs {
            right: outputs.iter().filter(|it| it.verdict.passed()).count(),
            count: outputs.len(),
            max_score: outputs.iter().map(|it| it.max_score).sum(),
        }),
        outdated,
        tallies,
        records,
    };
    // Plain data with text for keys cannot fail.
    serde_json::to_string(&row).unwrap_or_default()
}

/// Each case's verdict and wrong output, where some output is wrong. Those of a student in review
/// may come from a wrong guess of the grader's.
fn wrong_outputs(student: &SubmissionReport) -> Option<Vec<(Verdict, Option<&str>)>> {
    let outputs = Vec::from_iter(student.cases.iter().map(|it| {
        let digest = it
            .detail
            .as_ref()
            .and_then(|it| it.output_digest.as_deref());
        (
            it.verdict,
            digest.filter(|_| it.verdict == Verdict::WrongAnswer),
        )
    }));
    let is_wrong = outputs.iter().any(|it| it.1.is_some());
    (is_wrong && student.status == Status::Graded).then_some(outputs)
}
