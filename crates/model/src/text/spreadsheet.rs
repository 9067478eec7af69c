//! Users' text in a cell.

use super::printable;

/// One line that a spreadsheet shows as text: what it would run as a formula gets a leading `'`.
pub fn spreadsheet_text(text: &str) -> String {
    let text = printable(text);
    // Excel also takes the full-width forms that East Asian keyboards type.
    let starts_formula = |c: char| "=+-@＝＋－＠".contains(c);
    if text.trim_start().starts_with(starts_formula) {
        format!("'{text}")
    } else {
        text
    }
}

#[cfg(test)]
mod tests {
    use super::spreadsheet_text;

    #[test]
    fn formulas_become_text_and_names_stay() {
        for formula in ["=1+1", "+1", "-1", "@SUM(A1)", " =1", "＝1"] {
            assert_eq!(spreadsheet_text(formula), format!("'{formula}"));
        }
        assert_eq!(spreadsheet_text("\t=1\r\n"), r"\t=1\r\n");
        assert_eq!(spreadsheet_text("O'Brien-王"), "O'Brien-王");
    }
}
