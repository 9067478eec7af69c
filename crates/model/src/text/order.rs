//! Comparing names as people do.

use std::cmp::Ordering;

use unicode_normalization::UnicodeNormalization;

/// A total order that compares runs of digits by value, and letters without regard to case.
pub fn natural_order(left: &str, right: &str) -> Ordering {
    let (left, right) = (left.as_bytes(), right.as_bytes());
    let common = left.iter().zip(right).take_while(|(a, b)| a == b).count();
    let before_number = left[..common].iter().rposition(|it| !it.is_ascii_digit());
    let start = before_number.map_or(0, |at| at + 1);
    pieces(&left[start..])
        .cmp(pieces(&right[start..]))
        .then_with(|| left.cmp(right))
}

/// Each piece is a byte, or a number as `0`, its count of digits and its digits.
fn pieces(text: &[u8]) -> impl Iterator<Item = (u8, Option<(usize, &[u8])>)> {
    text.chunk_by(|a, b| a.is_ascii_digit() && b.is_ascii_digit())
        .map(|piece| match piece[0] {
            b'0'..=b'9' => {
                let digits = &piece[piece.iter().take_while(|&&digit| digit == b'0').count()..];
                (b'0', Some((digits.len(), digits)))
            }
            // A folder's contents stay together.
            b'/' => (0, None),
            byte => (byte.to_ascii_lowercase(), None),
        })
}

/// The form in which names are compared: without regard to case, width, spacing or normal form.
pub fn folded(text: &str) -> String {
    let words: Vec<_> = text.split_whitespace().collect();
    words.join(" ").nfkc().collect::<String>().to_lowercase()
}

/// With `é` as the one character that keyboards type, where macOS writes a letter and an accent.
pub fn composed(text: &str) -> String {
    match unicode_normalization::is_nfc(text) {
        true => text.to_owned(),
        false => text.nfc().collect(),
    }
}

/// With ASCII in place of the full-width forms that East Asian keyboards type.
pub fn narrowed(text: &str) -> String {
    let narrow = |c: char| match c {
        '！'..='～' => char::from((c as u32 - 0xfee0) as u8),
        _ => c,
    };
    text.chars().map(narrow).collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn numbers_sort_by_value() {
        let mut names = ["t10", "T3", "t2", "t02", "a-b/1", "a/9", "t"];
        names.sort_by(|a, b| super::natural_order(a, b));
        assert_eq!(names, ["a/9", "a-b/1", "t", "t02", "t2", "T3", "t10"]);
        assert!(super::natural_order("t19", "t100").is_lt());
        assert!(super::natural_order("t1b", "t10").is_lt());
    }
}
