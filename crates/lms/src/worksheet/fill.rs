//! The copy of the sheet that goes back to the LMS.

use anyhow::{Result, ensure};
use model::text::{listed, plural};
use model::{Report, Status, SubmissionReport};

use super::{Enrolment, Worksheet, comment};
use crate::Lms;
use crate::table::{self, CellEdits};

pub struct FilledSheet {
    pub bytes: Vec<u8>,
    /// What whoever uploads it must know.
    pub advice: Vec<String>,
}

/// What an upload of the filled sheet changes.
#[derive(Default)]
pub(crate) struct Changes {
    cells: CellEdits,
    /// The students whose grade becomes 0.
    pub new_zeros: Vec<String>,
}

impl Changes {
    pub fn is_empty(&self) -> bool {
        self.cells.is_empty()
    }
}

impl Worksheet {
    /// The sheet with the final grades and their comments.
    pub fn filled(&self, report: &Report) -> Result<FilledSheet> {
        ensure!(
            report.filter.is_empty(),
            "{} is not filled in, as a filtered run gives no whole grade; run without --filter",
            self.file_name
        );
        let mut changes = Changes::default();
        let mut cut_off = Vec::new();
        let matches = self.match_rows(Lms::of(report), &report.submissions);
        for (student, found) in report.submissions.iter().zip(matches) {
            let Some(earned) = self.scaled_grade(student) else {
                continue;
            };
            let grade = earned.min(table::number(self.maximum_cell()).unwrap_or(f64::INFINITY));
            if grade < earned && is_above_maximum(student) {
                cut_off.push(format!("{} with {earned}", student.who()));
            }
            let lines = self.comment_lines(student);
            for enrolment in found.sure_rows() {
                if enrolment.frozen.is_some() || self.is_up_to_date(enrolment, grade, &lines) {
                    continue;
                }
                let grade_cell = (enrolment.row, self.contents.grade_column);
                changes.cells.insert(grade_cell, self.grade_text(grade));
                self.set_comment(enrolment, &lines, &mut changes.cells);
                if grade == 0.0 && enrolment.recorded_grade != Some(0.0) {
                    changes.new_zeros.push(student.who());
                }
            }
        }
        changes.new_zeros.dedup();
        let left_out = self.rows_to_leave_out(&changes);
        let mut advice = self.format.upload_advice(&changes);
        if !cut_off.is_empty() {
            advice.push(format!(
                "The sheet's maximum of {} cuts off the extra credit of {}: {}. grades.csv has their whole grades.",
                self.maximum_cell(),
                plural(cut_off.len(), "student"),
                listed(&cut_off)
            ));
        }
        Ok(FilledSheet {
            bytes: self.table.with_cells(&changes.cells, &left_out),
            advice,
        })
    }

    fn maximum_cell(&self) -> &str {
        self.contents.maximum.as_deref().unwrap_or_default()
    }

    /// The final grade on the sheet's scale, to two decimals.
    fn scaled_grade(&self, student: &SubmissionReport) -> Option<f64> {
        if student.status != Status::Graded {
            return None;
        }
        let grade = student.mark.as_ref()?.grade?;
        Some((grade.0 * self.scale_factor * 100.0).round() / 100.0)
    }

    /// The LMS reads grades as it wrote the maximum: in the uploader's language.
    fn grade_text(&self, grade: f64) -> String {
        let decimal_mark = self.maximum_cell().rmatches(['.', ',']).next();
        grade.to_string().replace('.', decimal_mark.unwrap_or("."))
    }

    fn comment_lines(&self, student: &SubmissionReport) -> Vec<String> {
        let mut lines = Vec::new();
        // With no feedback page, only the comment can explain the grade.
        if self.lms.feedback.is_none() {
            lines.extend(comment::result_lines(student));
        }
        lines.extend(comment::marker_lines(student));
        lines
    }

    fn old_comment(&self, enrolment: &Enrolment) -> Option<&str> {
        let column = self.contents.comment_column?;
        Some(self.table.rows[enrolment.row].cell(column))
    }

    fn is_up_to_date(&self, enrolment: &Enrolment, grade: f64, lines: &[String]) -> bool {
        let old_comment = self.old_comment(enrolment);
        enrolment.recorded_grade == Some(grade)
            && old_comment.is_none_or(|old| comment::has_lines(old, lines))
    }

    /// Replaces the lines of an earlier upload, and keeps what somebody typed into the LMS.
    fn set_comment(&self, enrolment: &Enrolment, lines: &[String], cells: &mut CellEdits) {
        let Some(column) = self.contents.comment_column else {
            return;
        };
        let old = self.table.rows[enrolment.row].cell(column);
        let typed = self.format.comment_as_html(&comment::typed_part(old));
        let new = typed + &comment::generated_part(lines);
        if new == old {
            return;
        }
        cells.insert((enrolment.row, column), new);
        if let Some(column) = self.contents.comment_format_column {
            cells.insert((enrolment.row, column), "HTML".to_owned());
        }
    }

    /// A sheet with no grade or comment to damage stays whole, so it can be filled in by hand too.
    fn rows_to_leave_out(&self, changes: &Changes) -> Vec<usize> {
        let has_grade_or_comment = |enrolment: &Enrolment| {
            let old_comment = self.old_comment(enrolment).unwrap_or_default();
            enrolment.recorded_grade.is_some() || !old_comment.is_empty()
        };
        if !self.format.upload_damages_unchanged_rows()
            || !self.rows().iter().any(has_grade_or_comment)
        {
            return Vec::new();
        }
        let grade_column = self.contents.grade_column;
        self.rows()
            .iter()
            .map(|enrolment| enrolment.row)
            .filter(|&row| !changes.cells.contains_key(&(row, grade_column)))
            .collect()
    }
}

/// By extra credit, and not by the rounding of the sheet's maximum.
fn is_above_maximum(student: &SubmissionReport) -> bool {
    let mark = student.mark.as_ref();
    mark.is_some_and(|mark| mark.grade > Some(mark.max_grade))
}
