//! A class as its page shows it.

use std::path::Path;

use model::Report;

use crate::report::overview::{Overview, SameOutput};
use crate::report::{FEEDBACK, STAFF};

pub struct Class<'a> {
    pub report: &'a Report,
    pub overview: Overview,
    pub groups: Vec<SameOutput>,
    /// How many groups there are, with those that are not shown.
    pub all_groups: usize,
    pub stems: &'a [String],
    /// The folder that the page goes to.
    pub reports: &'a Path,
    pub has_staff_page: Vec<bool>,
}

impl Class<'_> {
    pub fn feedback_page(&self, student: usize) -> String {
        format!("{FEEDBACK}/{}.html", self.stems[student])
    }

    pub fn staff_page(&self, student: usize) -> Option<String> {
        self.has_staff_page[student].then(|| format!("{STAFF}/{}.html", self.stems[student]))
    }

    /// The page that shows the most about a student.
    pub fn fullest_page(&self, student: usize) -> String {
        (self.staff_page(student)).unwrap_or_else(|| self.feedback_page(student))
    }
}
