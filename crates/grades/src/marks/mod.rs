//! The whole mark: manual items, the desk's records, lateness, the TA's decisions and the LMS's worksheet.

mod accept;
mod bindings;
mod journal;
mod lateness;
mod marking;
mod remarks;
mod rubric;
mod settlement;
mod sheet;
mod sheet_clock;
mod staff_file;
#[cfg(test)]
mod tests;

pub use accept::accept;
pub use bindings::{Bindings, stand_in};
use engine::assignment::marks::{Deadline, ManualItem};
use engine::assignment::{Decision, Decisions};
pub use journal::{Journal, Record, Says};
pub use marking::{Marked, Marking};
pub use rubric::{Rubric, Tally};
pub use sheet::{SHEET_NAME, WORKBOOK_NAME};
pub use staff_file::update as update_staff_file;
