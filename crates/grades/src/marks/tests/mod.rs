mod accept;
mod bindings;
mod comment;
mod decisions;
mod desk;
mod lateness;
mod sheet;
mod student;
mod worksheet;

use std::fs;

use anyhow::Result;
use engine::assignment::Decisions;
use engine::assignment::deadline::Deadline;
use engine::assignment::marks::ManualItem;
use lms::{SheetOptions, Worksheet};
use model::*;
use serde::Deserialize;
use tempfile::TempDir;

use super::*;

const MAX_SCORE: Points = Points(15.0);

#[derive(Debug, Deserialize)]
struct Settings {
    #[serde(default)]
    manual: Vec<ManualItem>,
    deadline: Option<Deadline>,
}

/// An assignment folder whose automatic part gives `MAX_SCORE`.
struct Course {
    folder: TempDir,
    settings: Settings,
    options: SheetOptions,
}

impl Course {
    fn new(settings: &str) -> Self {
        Self {
            folder: tempfile::tempdir().unwrap(),
            settings: toml::from_str(settings).unwrap(),
            options: SheetOptions::default(),
        }
    }

    fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::write(self.folder.path().join(name), content).unwrap();
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.folder.path().join(name)).unwrap()
    }

    fn scheme(&self) -> MarkingScheme {
        MarkingScheme {
            max_score: MAX_SCORE,
            max_extra_credit: Points::ZERO,
            manual: self.settings.manual.clone(),
            deadline: self.settings.deadline.clone(),
            course: None,
        }
    }

    /// `lms.csv`, if the folder has one.
    fn worksheet(&self) -> Result<Option<Worksheet>> {
        let options = SheetOptions {
            path: self.folder.path().join("lms.csv"),
            ..self.options.clone()
        };
        if !options.path.exists() {
            return Ok(None);
        }
        Worksheet::load(&options, self.scheme().max_grade()).map(Some)
    }

    /// Reads the ledger and marks the class, but stores nothing.
    fn mark(&self, report: Report) -> Result<MarkedClass> {
        let worksheet = self.worksheet()?;
        let ledger = Ledger::read(self.folder.path(), &self.settings.manual)?;
        let auto = AutoReport {
            unmarked: report,
            obstacles: Vec::new(),
        };
        mark_class(&auto, &self.scheme(), &ledger, worksheet.as_ref())
    }

    /// Marks and stores. Gives the report, and the filled copy of `lms.csv` if there is one.
    fn grade(&self, report: Report) -> Result<(Report, Vec<u8>)> {
        let MarkedClass { report, update, .. } = self.mark(report)?;
        update.extend_sheet()?;
        update.save_bindings()?;
        let filled = match self.worksheet()? {
            Some(worksheet) => worksheet.filled(&report)?.bytes,
            None => Vec::new(),
        };
        Ok((report, filled))
    }

    fn marked(&self, report: Report) -> Report {
        self.grade(report).unwrap().0
    }

    fn error(&self, report: Report) -> String {
        format!("{:#}", self.grade(report).unwrap_err())
    }
}

/// A student with no score is in review.
fn class(lms: &str, students: &[(&str, &str, Option<f64>)]) -> Report {
    let student = |&(id, name, score): &(&str, &str, Option<f64>)| SubmissionReport {
        id: id.to_owned(),
        name: name.to_owned(),
        status: score.map_or(Status::Review, |_| Status::Graded),
        score: score.map(Points),
        max_score: MAX_SCORE,
        review_reason: score.is_none().then(|| "only a PDF".to_owned()),
        upload_digest: Some("first".to_owned()),
        ..SubmissionReport::default()
    };
    Report {
        schema: REPORT_SCHEMA,
        kind: ReportKind::Class,
        title: String::new(),
        protection: Protection::OFF,
        filter: Vec::new(),
        shard: None,
        lms: Some(LmsId::new(lms)),
        notes: Vec::new(),
        cases: Vec::new(),
        submissions: students.iter().map(student).collect(),
    }
}

fn ada_and_bob() -> Report {
    class(
        "moodle",
        &[
            ("11", "Ada Example", Some(12.5)),
            ("12", "Bob Sample", None),
        ],
    )
}

fn grades(report: &Report) -> Vec<Option<f64>> {
    let grade = |it: &SubmissionReport| Some(it.mark.as_ref().unwrap().grade?.0);
    report.submissions.iter().map(grade).collect()
}

#[track_caller]
fn assert_says(text: &str, part: &str) {
    assert!(text.contains(part), "{part:?} is not in: {text}");
}

fn utf16(text: &str) -> Vec<u8> {
    let text = format!("\u{feff}{text}");
    text.encode_utf16().flat_map(u16::to_le_bytes).collect()
}
