//! Where each student's pages are, relative to the class's page.

use std::path::{Path, PathBuf};

use crate::report::names::{SOURCES, STAFF, feedback_page};
use crate::report::view::{ReportView, SubmissionView};

/// Students are positions in `ReportView::submissions`.
pub(crate) struct StudentPages<'a> {
    reports_folder: &'a Path,
    stems: &'a [String],
    has_staff_page: Vec<bool>,
}

impl<'a> StudentPages<'a> {
    pub(crate) fn new(report: &ReportView, stems: &'a [String], reports_folder: &'a Path) -> Self {
        let students = report.submissions.iter();
        Self {
            reports_folder,
            stems,
            has_staff_page: students.map(SubmissionView::needs_staff_page).collect(),
        }
    }

    pub(crate) fn feedback_page(&self, student: usize) -> String {
        feedback_page(&self.stems[student])
    }

    pub(crate) fn staff_page(&self, student: usize) -> Option<String> {
        self.has_staff_page[student].then(|| format!("{STAFF}/{}.html", self.stems[student]))
    }

    /// The page that shows the most about a student.
    pub(super) fn fullest_page(&self, student: usize) -> String {
        self.staff_page(student)
            .unwrap_or_else(|| self.feedback_page(student))
    }

    /// The folder that holds a copy of the student's files.
    pub(super) fn source_folder(&self, student: usize) -> PathBuf {
        self.reports_folder.join(SOURCES).join(&self.stems[student])
    }
}
