//! From automatic scores to grades.
//!
//! Marking has three steps, and only the first and the last touch a file:
//!
//! 1. [`Ledger::read`] reads all that the staff have recorded: `decisions.toml`, `marks.csv`, the
//!    markers' journals in `desk/`, and `bindings.toml`, which ties each record to an upload.
//! 2. [`mark_class`] gives each student their records and calls `student::grade_student`, the one
//!    function that settles a review, the manual marks, lateness and the grade.
//! 3. The caller stores the [`LedgerUpdate`] that comes with the result: new rows for `marks.csv`,
//!    and new bindings.
//!
//! A course's roster, accommodations and slip days come with the [`MarkingScheme`].
//!
//! Work from `--add` is put into the class before judging, and arrives here as `Origin::added`.

mod accept;
mod bindings;
mod class;
mod course;
mod journal;
mod lateness;
mod ledger;
mod own_deadline;
mod record;
mod remarks;
mod review;
mod rubric;
mod scheme;
mod sheet;
mod sheet_clock;
mod sheet_table;
mod staff_file;
mod student;
#[cfg(test)]
mod tests;
mod uncertainty;

pub use accept::accept;
pub use bindings::Bindings;
pub use class::{MarkedClass, mark_class};
pub use course::{CourseContext, CourseRules, Person, Spending};
pub use journal::Journal;
pub use ledger::{Ledger, LedgerUpdate};
pub use own_deadline::{Delay, OwnDeadline};
pub use record::Record;
pub use rubric::{PartMark, Rubric};
pub use scheme::MarkingScheme;
pub use sheet::{SHEET_NAME, WORKBOOK_NAME};
pub use staff_file::update as update_staff_file;
pub use student::GradeDetails;
