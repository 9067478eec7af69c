//! Reads the words of an input or an output, and knows their line and column.

use std::fmt;
use std::io::{self, BufRead};

use model::text::{printable, whole_end};

use super::ProblemError;
use crate::compare::{Cursor, is_blank, is_space, trim_end};

/// No valid word of either problem is this long.
const WORD_BYTES: usize = 40;

#[derive(Clone, Copy)]
pub struct Position {
    line: u64,
    column: u64,
}

impl Position {
    pub fn malformed(self, message: impl Into<String>) -> ProblemError {
        ProblemError::Malformed {
            line: self.line,
            column: self.column,
            message: message.into(),
        }
    }
}

impl fmt::Display for Position {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "line {}, column {}", self.line, self.column)
    }
}

pub struct Scanner<'a> {
    cursor: Cursor<'a>,
    line: u64,
    line_offset: u64,
}

impl<'a> Scanner<'a> {
    pub fn new(reader: Box<dyn BufRead + 'a>) -> Self {
        Self {
            cursor: Cursor::new(reader),
            line: 1,
            line_offset: 0,
        }
    }

    /// Columns count bytes, which is right as all that comes before a fault is ASCII.
    #[inline]
    pub fn position(&self) -> Position {
        Position {
            line: self.line,
            column: self.cursor.offset() - self.line_offset + 1,
        }
    }

    #[inline]
    pub fn peek(&mut self) -> io::Result<Option<u8>> {
        self.cursor.peek()
    }

    /// Passes bytes that were just seen, none of them a line break.
    #[inline]
    pub fn advance(&mut self, count: usize) {
        self.cursor.advance(count);
    }

    /// Skips white space within the line, and tells whether the line has another word.
    #[inline]
    pub(crate) fn line_goes_on(&mut self) -> io::Result<bool> {
        let next = self.cursor.skip_while(is_blank)?;
        Ok(next.is_some_and(|byte| byte != b'\n'))
    }

    /// Skips all white space, and tells whether there is another word.
    #[inline]
    pub(crate) fn text_goes_on(&mut self) -> io::Result<bool> {
        loop {
            match self.cursor.skip_while(is_blank)? {
                Some(b'\n') => {
                    self.cursor.advance(1);
                    self.line += 1;
                    self.line_offset = self.cursor.offset();
                }
                next => return Ok(next.is_some()),
            }
        }
    }

    /// The next word, or the start of a long one.
    #[inline]
    pub fn word(&mut self) -> io::Result<&[u8]> {
        self.run_of(WORD_BYTES, |byte| !is_space(byte))
    }

    #[inline]
    pub fn digits(&mut self) -> io::Result<&[u8]> {
        self.run_of(WORD_BYTES, |byte| byte.is_ascii_digit())
    }

    #[inline]
    fn run_of(&mut self, most: usize, belongs: impl Fn(u8) -> bool) -> io::Result<&[u8]> {
        let bytes = self.cursor.ahead(most)?;
        let run = bytes.iter().take(most).take_while(|&&byte| belongs(byte));
        Ok(&bytes[..run.count()])
    }

    /// The next word, if it is a single byte.
    #[inline]
    pub fn symbol(&mut self) -> io::Result<Option<u8>> {
        Ok(match *self.cursor.ahead(2)? {
            [symbol] => Some(symbol),
            [symbol, next, ..] if is_space(next) => Some(symbol),
            _ => None,
        })
    }

    /// Passes the next word if it is a number from 0 to 15. An input is mostly these.
    #[inline(always)]
    pub(crate) fn take_up_to_15(&mut self) -> io::Result<Option<u8>> {
        let (length, number) = match *self.cursor.ahead(3)? {
            [units @ b'0'..=b'9', b' ', ..] => (1, Some(units - b'0')),
            [b'1', units @ b'0'..=b'5', b' ', ..] => (2, Some(10 + units - b'0')),
            _ => {
                let word = self.word()?;
                let number = whole_number(word).filter(|&number| number <= 15);
                (word.len(), number.map(|number| number as u8))
            }
        };
        self.advance(if number.is_some() { length } else { 0 });
        Ok(number)
    }

    /// At most `most` bytes of the rest of the line, without white space at their end.
    pub(crate) fn rest_of_line(&mut self, most: usize) -> io::Result<&[u8]> {
        self.run_of(most, |byte| byte != b'\n').map(trim_end)
    }

    /// The rest of the line, for a message.
    pub(crate) fn quote_line(&mut self) -> io::Result<String> {
        const QUOTED_BYTES: usize = 60;
        Ok(quoted(self.rest_of_line(QUOTED_BYTES + 2)?, QUOTED_BYTES))
    }

    /// The fault of an output that should have ended here, after its `last_part`.
    pub(crate) fn surplus(&mut self, last_part: &str) -> io::Result<Option<String>> {
        if !self.text_goes_on()? {
            return Ok(None);
        }
        let (position, got) = (self.position(), self.quote_line()?);
        let message = format!("the output goes on after the {last_part}: {position} has {got}");
        Ok(Some(message))
    }

    /// The next word, for a message.
    pub(crate) fn quote_word(&mut self) -> io::Result<String> {
        Ok(quoted(self.word()?, WORD_BYTES / 2))
    }
}

fn quoted(bytes: &[u8], most: usize) -> String {
    if bytes.is_empty() {
        return "nothing".to_owned();
    }
    let kept = whole_end(bytes, most);
    let ellipsis = if kept.len() < bytes.len() { "…" } else { "" };
    format!("\"{}{ellipsis}\"", printable(kept))
}

/// The value of plain digits, unless they were cut. One too large for the type becomes its largest.
#[inline]
pub fn whole_number(digits: &[u8]) -> Option<u32> {
    let mut value = 0u32;
    for &digit in digits {
        let digit = char::from(digit).to_digit(10)?;
        value = value.saturating_mul(10).saturating_add(digit);
    }
    (1..WORD_BYTES).contains(&digits.len()).then_some(value)
}

/// Each run of digits in `text`.
pub fn numbers_in(text: &[u8]) -> Vec<u32> {
    let runs = text.split(|byte| !byte.is_ascii_digit());
    runs.filter_map(whole_number).collect()
}

/// `text` without its white space.
pub fn squeezed(text: &[u8]) -> Vec<u8> {
    text.iter().copied().filter(|&b| !is_space(b)).collect()
}

/// Says how `got`, which is not `wanted`, misses it.
pub fn wording_fault(wanted: &str, got: &[u8]) -> &'static str {
    let (bare_wanted, bare_got) = (squeezed(wanted.as_bytes()), squeezed(got));
    if bare_wanted == bare_got {
        "only the spacing differs"
    } else if wanted.as_bytes().eq_ignore_ascii_case(got) {
        "only the letter case differs"
    } else if bare_wanted.eq_ignore_ascii_case(&bare_got) {
        "only the spacing and the letter case differ"
    } else {
        "the wording differs"
    }
}
