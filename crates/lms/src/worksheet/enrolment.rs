//! What a sheet says of one student.

use jiff::civil::DateTime;

/// A student's row. A time is a list of its possible meanings: none if it is unreadable, and two
/// if either the day or the month could be first.
#[derive(Clone, Debug, Default)]
pub struct Enrolment {
    /// The index in `Table::rows`.
    pub(crate) row: usize,
    pub id: String,
    /// Empty under blind marking.
    pub name: String,
    /// E-mail addresses, logins and student numbers.
    pub other_ids: Vec<String>,
    /// The cells that may name the student's group.
    pub(crate) groups: Vec<String>,
    /// Completes "no grade goes into the sheet, as ...", if the grade must stay as it is.
    pub(crate) frozen: Option<&'static str>,
    /// The student has saved work, but has not submitted it.
    pub(crate) is_draft: bool,
    /// Whether the sheet gives a time of submission, readable or not.
    pub states_time: bool,
    pub submitted_at: Vec<DateTime>,
    /// The student's own due date.
    pub due_at: Vec<DateTime>,
    /// The end of the student's extension, if they have one.
    pub extended_to: Option<Vec<DateTime>>,
    pub punctuality: Punctuality,
    /// The grade that the LMS already has.
    pub(crate) recorded_grade: Option<f64>,
}

/// Whether the LMS itself calls the work late.
#[derive(Clone, Debug, Default)]
pub enum Punctuality {
    #[default]
    Unstated,
    OnTime,
    /// The numbers in words like `1 day 2 hours late`, whose units are in the user's language.
    Late(Vec<i64>),
}
