//! What the sheet of any LMS says.

use jiff::civil::DateTime;
use model::Lms;

#[derive(Clone, Debug)]
pub struct Enrolments {
    pub lms: Lms,
    pub grade_column: usize,
    /// It takes HTML. In Blackboard's sheet, the next column says so.
    pub comment_column: Option<usize>,
    /// The cell that states the most that a grade may be.
    pub maximum: Option<String>,
    pub entries: Vec<Enrolment>,
}

/// A student's row.
#[derive(Clone, Debug, Default)]
pub struct Enrolment {
    /// In `Table::rows`.
    pub row: usize,
    pub id: String,
    /// Empty under blind marking.
    pub name: String,
    /// E-mail addresses, logins and student numbers.
    pub other_ids: Vec<String>,
    /// The cells that may name the student's group.
    pub groups: Vec<String>,
    /// Why the grade cell is left as it is.
    pub frozen: Option<&'static str>,
    /// The student has saved work, but has not submitted it.
    pub is_draft: bool,
    /// Whether the sheet gives a time of submission, readable or not.
    pub states_time: bool,
    /// The possible meanings of that time.
    pub submitted_at: Vec<DateTime>,
    /// The possible meanings of the student's own due date.
    pub due_at: Vec<DateTime>,
    /// The possible meanings of an extension's end; none of them where it is unreadable.
    pub extended_to: Option<Vec<DateTime>>,
    pub punctuality: Punctuality,
    /// The grade that Moodle already has.
    pub recorded_grade: Option<f64>,
}

/// What Moodle's status says of the time of submission.
#[derive(Clone, Debug, Default)]
pub enum Punctuality {
    #[default]
    Unstated,
    OnTime,
    /// The numbers in words like `1 day 2 hours late`, whose units are in the user's language.
    Late(Vec<i64>),
}
