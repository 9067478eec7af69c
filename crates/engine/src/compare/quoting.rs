//! Shows a line of output within a message.

use model::text::excerpt;

pub(super) fn quoted(line: &str) -> String {
    let shown = excerpt(line.trim().as_bytes(), usize::MAX, 120);
    format!(
        "\"{}{}\"",
        shown.text.replace('\n', r"\n"),
        if shown.cut { "…" } else { "" }
    )
}
