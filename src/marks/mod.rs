//! The whole mark: manual items, lateness, the TA's decisions and the LMS's worksheet.

mod dates;
mod decisions;
mod lateness;
mod marking;
mod remarks;
mod sheet;
mod table;
#[cfg(test)]
mod tests;
mod worksheet;

use crate::assignment::marks::{Deadline, ManualItem};
pub use decisions::{Decision, Decisions};
pub use marking::Marking;
pub use sheet::SHEET_NAME;
pub use worksheet::{Worksheet, WorksheetOptions};

/// The form in which names are compared: without regard to case, width or spacing.
fn folded(text: &str) -> String {
    let words: Vec<_> = text.split_whitespace().collect();
    narrowed(&words.join(" ")).to_lowercase()
}

/// With ASCII in place of the full-width forms that East Asian keyboards type.
fn narrowed(text: &str) -> String {
    let narrow = |c: char| match c {
        '！'..='～' => char::from((c as u32 - 0xfee0) as u8),
        _ => c,
    };
    text.chars().map(narrow).collect()
}
