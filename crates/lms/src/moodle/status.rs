//! The worksheet's status cell, like `Submitted for grading - 2 hours 5 mins late - Graded`.

use model::text::pattern;

use crate::{Punctuality, dates};

/// Joins the parts of a status. Since Moodle 4.5, a status ends with some empty parts.
pub(super) const SEPARATOR: &str = " - ";

/// Recognises a status like `Draft (not submitted) - Graded`.
pub(super) fn is_draft(cell: &str) -> bool {
    let start = pattern!(
        r"^(?:Draft|Borrador|Bozza|Brouillon|Concept|Entwurf|Esborrany|Rascunho|Taslak|Utkast|Черновик|مسودة|草稿|下書き) ?[(（]"
    );
    start.is_match(cell)
}

/// The part of a status that tells of an extension. In every language, only that part has a date.
pub(super) fn extension(status: &str) -> Option<&str> {
    status
        .rsplit(SEPARATOR)
        .find(|part| dates::has_clock(part) || pattern!(r"\d{4}|Extension granted").is_match(part))
}

/// The same for a cell that may not be a status. A bare time there is some other date.
pub(super) fn extension_in_unknown_cell(cell: &str) -> Option<&str> {
    let is_labelled = cell.contains(SEPARATOR) || pattern!(r"^\D+(?:: |：)").is_match(cell);
    if !is_labelled {
        return None;
    }
    cell.rsplit(SEPARATOR).find(|part| dates::has_clock(part))
}

/// If work is late, the second part of its status says by how much.
pub(super) fn punctuality(status: &str) -> Punctuality {
    let Some(part) = status.split(SEPARATOR).nth(1) else {
        return Punctuality::Unstated;
    };
    let numbers: Vec<_> = part
        .split(|c: char| !c.is_ascii_digit())
        .filter_map(|digits| digits.parse().ok())
        .collect();
    if numbers.is_empty() {
        Punctuality::OnTime
    } else {
        Punctuality::Late(numbers)
    }
}
