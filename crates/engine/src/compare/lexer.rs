//! Words and numbers as a reader sees them in a line, whatever stands next to them.

use std::io::{self, BufRead};
use std::ops::Range;

use model::text::{Source, composed, pattern};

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
        self.text = with_plain_signs(as_shown(bytes));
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

pub fn has_number(text: &dyn Source) -> io::Result<bool> {
    Ok(Numbers::new(text)?.take()?.is_some())
}

/// What a terminal would show: no colours, no BOM and no CR before LF. A byte that is not UTF-8 is
/// read as Latin-1, so that such bytes stay different from each other.
pub fn as_shown(bytes: Vec<u8>) -> String {
    let mut text = String::from_utf8(bytes).unwrap_or_else(|error| {
        let mut text = String::new();
        for chunk in error.as_bytes().utf8_chunks() {
            text.push_str(chunk.valid());
            text.extend(chunk.invalid().iter().copied().map(char::from));
        }
        text
    });
    if text.contains('\x1b') {
        text = anstream::adapter::strip_str(&text).to_string();
    }
    if text.contains('\r') {
        text = text.replace("\r\n", "\n");
    }
    if !text.is_ascii() {
        text = composed(&text.replace('\u{feff}', ""));
    }
    text
}

/// With every kind of minus as `-`, and next to its number: `−$5` becomes `$-5`.
fn with_plain_signs(mut line: String) -> String {
    const MINUS_SIGNS: [char; 7] = [
        '\u{2010}', '\u{2011}', '\u{2012}', '\u{2013}', '\u{2212}', '\u{fe63}', '\u{ff0d}',
    ];
    if line.is_ascii() && !line.contains('$') {
        return line;
    }
    line = line.replace(MINUS_SIGNS, "-");
    if line.contains('-') {
        let amount = pattern!(r"(^|[^0-9-])-([A-Za-z]{0,3}[$¢£¤¥₠-₿￥] ?)([0-9.])");
        line = amount.replace_all(&line, "${1}${2}-${3}").into_owned();
    }
    line
}

/// Whether the character at `at` makes the number before it a part of a larger value, as in
/// `1,500`, `2,5`, `1/2`, `2^8`, `1.2.3` and `7²`. The commas of `1,2,3` and `(1,2)` make a list.
#[inline]
pub fn joins_number(line: &str, at: usize) -> bool {
    let is_digit = |c: char| c.is_ascii_digit();
    let (before, rest) = line.split_at(at);
    if !before.ends_with(is_digit) {
        return false;
    }
    let mut after = rest.chars();
    let (joint, after) = (after.next().unwrap_or(' '), after.as_str());
    if !after.starts_with(is_digit) || joint.is_numeric() {
        return joint.is_numeric();
    }
    if joint != ',' {
        return matches!(joint, '/' | '^' | '.' | '\'');
    }
    let outer_before = before.trim_end_matches(is_digit);
    let outer_after = after.trim_start_matches(is_digit);
    let is_thousands =
        before.len() - outer_before.len() <= 3 && after.len() - outer_after.len() == 3;
    let more_follow = outer_after.strip_prefix([',', '.']);
    let is_list = outer_before.ends_with([',', '(', '[', '{'])
        || more_follow.is_some_and(|more| more.starts_with(is_digit));
    is_thousands || !is_list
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
