//! Makes a user's text safe and short enough to show.

use std::borrow::Cow;

use model::text::{printable, printable_lines};

/// [`printable`], without a copy where there is nothing to escape.
pub(super) fn one_line(text: &str) -> Cow<'_, str> {
    if is_plain_ascii(text) {
        text.into()
    } else {
        printable(text).into()
    }
}

/// Like [`one_line`], but keeps line ends and tabs.
pub(super) fn lines(text: &str) -> Cow<'_, str> {
    if is_plain_ascii(text) {
        text.into()
    } else {
        printable_lines(text).into()
    }
}

fn is_plain_ascii(text: &str) -> bool {
    text.bytes().all(|byte| matches!(byte, b' '..=b'~'))
}

pub(super) fn shortened(text: &str, max_chars: usize) -> Cow<'_, str> {
    match text.char_indices().nth(max_chars) {
        Some((end, _)) => format!("{}…", &text[..end]).into(),
        None => text.into(),
    }
}
