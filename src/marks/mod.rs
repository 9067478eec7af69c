//! The whole mark: manual items, lateness, the TA's decisions and the LMS's worksheet.

mod accept;
mod bindings;
mod lateness;
mod marking;
mod remarks;
mod sheet;
mod staff_file;
mod table;
#[cfg(test)]
mod tests;
mod worksheet;

use crate::assignment::marks::{Deadline, ManualItem};
use crate::assignment::{Decision, Decisions};
use crate::text::{folded, narrowed};
pub use accept::accept;
pub use bindings::{Bindings, stand_in};
pub use marking::Marking;
pub use staff_file::update as update_staff_file;
pub use worksheet::{SheetOptions, Worksheet};
