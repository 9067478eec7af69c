//! Reading users' text files, and showing users' text safely.

mod display;
mod order;
mod pattern;
mod source;
mod spreadsheet;

pub use display::{
    continues_character, excerpt, excerpt_of, listed, plural, printable, printable_lines,
    shell_line, shown, whole_end, without_log_commands,
};
pub use order::{composed, folded, narrowed, natural_order};
pub use regex_lite::Regex;
pub use source::{Source, TextFile, content_digest, decoded, guess_encoding, head_of, source_text};
pub use spreadsheet::spreadsheet_text;

pub use crate::pattern;

/// The runs of letters, digits and underscores.
pub fn identifiers(text: &str) -> impl Iterator<Item = &str> + Clone {
    let pieces = text.split(|letter: char| !letter.is_alphanumeric() && letter != '_');
    pieces.filter(|piece| !piece.is_empty())
}
