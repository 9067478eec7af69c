//! Words and numbers as a reader sees them in a line, whatever stands next to them.

use std::io::{self, BufRead};
use std::ops::Range;

use crate::text::Source;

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

/// The numbers of a text.
pub struct Numbers<'a> {
    lines: Lines<'a>,
    /// How much of the line has been read.
    done: usize,
}

impl<'a> Numbers<'a> {
    pub fn new(source: &'a dyn Source) -> io::Result<Self> {
        Lines::new(source).map(|lines| Self { lines, done: 0 })
    }

    /// With the number of its line.
    pub fn take(&mut self) -> io::Result<Option<(&str, u64)>> {
        loop {
            if let Some(found) = first_number(&self.lines.text, self.done) {
                self.done = found.end;
                return Ok(Some((&self.lines.text[found], self.lines.number)));
            }
            self.done = 0;
            if !self.lines.advance()? {
                return Ok(None);
            }
        }
    }
}

/// Bytes that are not UTF-8 must stay different from each other.
pub fn decoded(bytes: Vec<u8>) -> String {
    String::from_utf8(bytes)
        .unwrap_or_else(|it| it.as_bytes().iter().copied().map(char::from).collect())
}

/// A script without spaces or capitals has no words to keep whole.
#[inline]
pub fn is_letter(c: char) -> bool {
    c == '_' || c.is_lowercase() || c.is_uppercase()
}

/// The length of the number that starts at `at`, or 0. In `3-7` and `a.5`, it starts at a digit.
#[inline]
fn number_at(line: &str, at: usize) -> usize {
    match line.as_bytes()[at] {
        b'0'..=b'9' | b'+' | b'-' | b'.' => number_length(line, at),
        _ => 0,
    }
}

fn number_length(line: &str, at: usize) -> usize {
    let bytes = &line.as_bytes()[at..];
    let digits = |from: usize| {
        let rest = bytes.get(from..).unwrap_or_default();
        rest.iter().take_while(|it| it.is_ascii_digit()).count()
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

fn first_number(line: &str, from: usize) -> Option<Range<usize>> {
    let mut spans = (from..line.len()).map(|at| at..at + number_at(line, at));
    spans.find(|it| !it.is_empty())
}

#[inline]
pub fn is_in_word(c: char) -> bool {
    is_letter(c) || c.is_ascii_digit()
}

/// Each number, or run of letters and digits, or other character that is no space.
pub fn words(line: &str) -> impl Iterator<Item = &str> {
    let mut rest = line;
    std::iter::from_fn(move || {
        rest = rest.trim_start();
        let first = rest.chars().next()?;
        let length = match number_at(line, line.len() - rest.len()) {
            0 if is_letter(first) => rest.find(|c| !is_in_word(c)).unwrap_or(rest.len()),
            0 => first.len_utf8(),
            length => length,
        };
        let word;
        (word, rest) = rest.split_at(length);
        Some(word)
    })
}
