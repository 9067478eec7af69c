//! Words and numbers as a reader sees them in a line, whatever stands next to them.

use std::io::{self, BufRead};

use crate::text::Source;

/// Calls `visit` with each line and its number, until that returns something.
pub fn find_in_lines<T>(
    source: &dyn Source,
    mut visit: impl FnMut(&str, u64) -> io::Result<Option<T>>,
) -> io::Result<Option<T>> {
    let mut lines = Lines::new(source)?;
    while lines.advance()? {
        if let Some(found) = visit(&lines.text, lines.number)? {
            return Ok(Some(found));
        }
    }
    Ok(None)
}

pub struct Lines<'a> {
    reader: Box<dyn BufRead + 'a>,
    pub text: String,
    /// From 1.
    pub number: u64,
}

impl<'a> Lines<'a> {
    pub fn new(source: &'a dyn Source) -> io::Result<Self> {
        Ok(Self {
            reader: source.open()?,
            text: String::new(),
            number: 0,
        })
    }

    /// Returns false at the end.
    pub fn advance(&mut self) -> io::Result<bool> {
        let mut bytes = std::mem::take(&mut self.text).into_bytes();
        bytes.clear();
        let count = self.reader.read_until(b'\n', &mut bytes)?;
        self.text = decoded(bytes);
        self.number += 1;
        Ok(count > 0)
    }
}

/// Bytes that are not UTF-8 must stay different from each other.
pub fn decoded(bytes: Vec<u8>) -> String {
    String::from_utf8(bytes)
        .unwrap_or_else(|it| it.as_bytes().iter().copied().map(char::from).collect())
}

/// A script without spaces or capitals has no words to keep whole.
pub fn is_letter(c: char) -> bool {
    c == '_' || c.is_lowercase() || c.is_uppercase()
}

/// The length of the number that starts at `at`, or 0. In `3-7` and `a.5`, it starts at a digit.
fn number_at(line: &str, at: usize) -> usize {
    let bytes = &line.as_bytes()[at..];
    let digits = |from: usize| {
        bytes
            .iter()
            .skip(from)
            .take_while(|it| it.is_ascii_digit())
            .count()
    };
    let sign = |from: usize| usize::from(matches!(bytes.get(from), Some(b'-' | b'+')));
    // An answer may follow a prompt with no space between.
    let joins = |c: char| {
        c.is_ascii_digit() || "-+".contains(c) || sign(0) == 0 && (is_letter(c) || c == '.')
    };
    if digits(0) == 0 && line[..at].ends_with(joins) {
        return 0;
    }
    let whole = digits(sign(0));
    let mut end = sign(0) + whole;
    let fraction = if bytes.get(end) == Some(&b'.') {
        digits(end + 1)
    } else {
        0
    };
    end += fraction + fraction.min(1);
    let exponent = end + 1 + sign(end + 1);
    if matches!(bytes.get(end), Some(b'e' | b'E')) && digits(exponent) > 0 {
        end = exponent + digits(exponent);
    }
    if whole + fraction == 0 { 0 } else { end }
}

/// Each number, or run of letters and digits, or other character that is no space.
pub fn words(line: &str) -> impl Iterator<Item = &str> {
    pieces(line, |rest| match rest.starts_with(is_letter) {
        true => rest
            .find(|c: char| !is_letter(c) && !c.is_ascii_digit())
            .unwrap_or(rest.len()),
        false => rest.ceil_char_boundary(1),
    })
    .map(|(piece, _)| piece)
    .filter(|piece| !piece.starts_with(char::is_whitespace))
}

pub fn numbers(line: &str) -> impl Iterator<Item = &str> {
    let pieces = pieces(line, |rest| rest.ceil_char_boundary(1));
    pieces.filter_map(|(piece, is_number)| is_number.then_some(piece))
}

/// Each with whether it is a number. `other` gives the length of a piece that is none.
fn pieces(line: &str, other: fn(&str) -> usize) -> impl Iterator<Item = (&str, bool)> {
    let mut end = 0;
    std::iter::from_fn(move || {
        let start = Some(end).filter(|start| *start < line.len())?;
        let number = number_at(line, start);
        end += if number > 0 {
            number
        } else {
            other(&line[start..])
        };
        Some((&line[start..end], number > 0))
    })
}
