//! What a sheet says of one student.

use jiff::SignedDuration;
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

impl Punctuality {
    /// Whether the LMS would say this of work that came in `delay` after its due date.
    pub fn agrees_with(&self, delay: SignedDuration) -> bool {
        let minutes_late = delay.as_mins();
        match self {
            Self::Unstated => true,
            Self::OnTime => minutes_late <= 0,
            Self::Late(numbers) => minutes_late >= 0 && is_shown_as(minutes_late, numbers),
        }
    }
}

/// The words give the largest unit, and the next unless that is 0. They may give seconds, which the
/// sheet's times lack.
fn is_shown_as(minutes_late: i64, numbers: &[i64]) -> bool {
    let days = minutes_late / (24 * 60);
    let hours = minutes_late / 60 % 24;
    let minutes = minutes_late % 60;
    match (days, hours, minutes) {
        (0, 0, 0) => numbers.len() == 1,
        (0, 0, _) => numbers.first() == Some(&minutes),
        (0, _, 0) => numbers == [hours],
        (0, _, _) => numbers == [hours, minutes],
        (_, 0, _) => numbers == [days],
        _ => numbers == [days, hours],
    }
}
