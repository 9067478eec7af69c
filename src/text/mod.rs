//! Reading users' text files, and showing users' text safely.

mod display;
mod order;
mod source;
mod spreadsheet;

pub use display::{
    excerpt, excerpt_of, listed, plural, printable, printable_lines, shell_line,
    without_log_commands,
};
pub use order::natural_order;
pub use source::{Source, TextFile, decoded, guess_encoding};
pub use spreadsheet::spreadsheet_text;
