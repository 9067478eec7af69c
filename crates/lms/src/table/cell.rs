//! Values as spreadsheets write them.

use model::text::narrowed;

use crate::is_number;

/// A number with a decimal point or comma. If both occur, the last is the decimal mark.
pub fn number(cell: &str) -> Option<f64> {
    let cell = narrowed(cell);
    let (whole, fraction) = cell.rsplit_once(['.', ',']).unwrap_or((&cell, ""));
    let has_decimal_comma = cell[whole.len()..].starts_with(',');
    let thousands_mark = if has_decimal_comma { '.' } else { ',' };
    let groups: Vec<_> = whole
        .split([thousands_mark, ' ', '\u{a0}', '\u{202f}'])
        .collect();
    if groups.iter().skip(1).any(|group| group.len() != 3) {
        return None;
    }
    let digits = groups.concat();
    if !is_number(&format!("{digits}{fraction}")) {
        return None;
    }
    format!("{digits}.{fraction}").parse().ok()
}

/// What survives of an id that a spreadsheet takes for a number: `007` and `7.00` become `7`.
pub fn bare_id(id: &str) -> &str {
    let (whole, decimals) = id.split_once(['.', ',']).unwrap_or((id, ""));
    let digits = whole.trim_start_matches('0');
    if is_number(digits) && matches!(decimals, "" | "0" | "00") {
        digits
    } else {
        id
    }
}
