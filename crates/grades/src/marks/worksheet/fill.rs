//! The copy of the sheet that goes back to the LMS.

use std::collections::BTreeMap;

use anyhow::{Result, ensure};
use model::{Lms, Report, Status, SubmissionReport};

use super::{Enrolment, Worksheet, comment, roster};
use crate::marks::table;

pub struct FilledSheet {
    pub bytes: Vec<u8>,
    /// What whoever uploads it must know.
    pub advice: Vec<String>,
}

impl Worksheet {
    /// With the final grades and their comments.
    pub fn filled(&self, report: &Report) -> Result<FilledSheet> {
        ensure!(
            report.filter.is_empty(),
            "{} is not filled in, as a filtered run gives no whole grade; run without --filter",
            self.file_name
        );
        let maximum = self.enrolments.maximum.as_deref().unwrap_or_default();
        let most = table::number(maximum).unwrap_or(f64::INFINITY);
        // Moodle reads grades as it wrote the maximum: in the uploader's language.
        let decimal_mark = maximum.rmatches(['.', ',']).next().unwrap_or(".");
        let (mut cells, mut zeros) = (BTreeMap::new(), Vec::new());
        let placements = roster::place(&self.enrolments, report.lms, &report.submissions);
        for (student, placement) in report.submissions.iter().zip(placements) {
            let grade = student.mark.as_ref().and_then(|mark| mark.grade);
            let (Status::Graded, Some(grade)) = (student.status, grade) else {
                continue;
            };
            let grade = ((grade.0 * self.factor * 100.0).round() / 100.0).min(most);
            let lines = self.comment_lines(student);
            for entry in placement.sure_rows() {
                if entry.frozen.is_some() || self.has_already(entry, grade, &lines) {
                    continue;
                }
                let text = grade.to_string().replace('.', decimal_mark);
                cells.insert((entry.row, self.enrolments.grade_column), text);
                for (column, text) in self.comment_cells(entry, &lines) {
                    cells.insert((entry.row, column), text);
                }
                if grade == 0.0 && entry.recorded_grade != Some(0.0) {
                    zeros.push(student.who());
                }
            }
        }
        if self.lms() != Lms::Moodle {
            return Ok(FilledSheet {
                bytes: self.table.with_cells(&cells, &[]),
                advice: Vec::new(),
            });
        }
        // Moodle stores the comment cell of every row that it gets, and a download has lost the
        // markup. A sheet with nothing of Moodle's to spoil stays whole, to be filled in by hand too.
        let mut unchanged = Vec::new();
        if self
            .rows()
            .iter()
            .any(|entry| self.has_grade_or_comment(entry))
        {
            unchanged.extend(self.rows().iter().map(|entry| entry.row));
            unchanged.retain(|&row| !cells.contains_key(&(row, self.enrolments.grade_column)));
        }
        zeros.dedup();
        Ok(FilledSheet {
            bytes: self.table.with_cells(&cells, &unchanged),
            advice: moodle_advice(cells.is_empty(), &zeros),
        })
    }

    fn old_comment(&self, entry: &Enrolment) -> Option<&str> {
        Some(self.table.rows[entry.row].cell(self.enrolments.comment_column?))
    }

    fn has_grade_or_comment(&self, entry: &Enrolment) -> bool {
        entry.recorded_grade.is_some() || self.old_comment(entry).is_some_and(|old| !old.is_empty())
    }

    fn has_already(&self, entry: &Enrolment, grade: f64, lines: &[String]) -> bool {
        entry.recorded_grade == Some(grade)
            && self
                .old_comment(entry)
                .is_none_or(|old| comment::is_in(old, lines))
    }

    fn comment_lines(&self, student: &SubmissionReport) -> Vec<String> {
        let mut lines = comment::of_markers(student);
        if self.lms() == Lms::Blackboard {
            lines.splice(..0, comment::of_grader(student));
        }
        lines
    }

    /// Each with its column.
    fn comment_cells(&self, entry: &Enrolment, lines: &[String]) -> Vec<(usize, String)> {
        let Some(column) = self.enrolments.comment_column else {
            return Vec::new();
        };
        let old = self.table.rows[entry.row].cell(column);
        let html = comment::cell(old, lines, self.lms());
        if html == old {
            return Vec::new();
        }
        let mut cells = vec![(column, html)];
        if self.lms() == Lms::Blackboard {
            cells.push((column + 1, "HTML".to_owned()));
        }
        cells
    }
}

fn moodle_advice(is_empty: bool, zeros: &[String]) -> Vec<String> {
    if is_empty {
        return vec!["The worksheet has no new grade or comment for Moodle.".to_owned()];
    }
    let mut advice = vec![
        "Upload the worksheet first, and any feedback zip after it, or Moodle skips the grades.".to_owned(),
        "For each later upload, grade with a newly downloaded worksheet, and tick “Allow updating records that have been modified more recently”.".to_owned(),
    ];
    if !zeros.is_empty() {
        advice.push(format!(
            "Moodle may ignore a 0 where an assignment has several markers, so check these there: {}",
            zeros.join(", ")
        ));
    }
    advice
}
