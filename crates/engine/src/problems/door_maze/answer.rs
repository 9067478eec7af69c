//! The three forms of an answer, and reading what a student meant by one.

use std::io;

use model::MazeCell;
use model::text::Source;

use super::maze::Pair;
use crate::compare::is_space;
use crate::problems::geometry::named;
use crate::problems::scanner::{
    Position, Scanner, numbers_in, squeezed, whole_number, wording_fault,
};

pub const NO_PATH: &str = "There is no path.";
const MAX_SENTENCE_BYTES: usize = 200;

pub fn inconsistency((first, second): Pair) -> String {
    let (first, second) = (named(first), named(second));
    format!("Input Error! {first} and {second} are inconsistent.")
}

/// What an output means, however it is worded.
pub enum Claim {
    Path,
    NoPath,
    Inconsistent(Pair),
    /// With the output's first line, quoted.
    Unknown(String),
}

impl Claim {
    pub fn read(output: &dyn Source) -> io::Result<Self> {
        let mut scanner = Scanner::new(output.open()?);
        scanner.text_goes_on()?;
        let line = squeezed(scanner.rest_of_line(MAX_SENTENCE_BYTES)?).to_ascii_lowercase();
        let has = |word: &[u8]| memchr::memmem::find(&line, word).is_some();
        Ok(match numbers_in(&line)[..] {
            [a, b, c, d] if has(b"error") || has(b"inconsistent") => {
                Self::Inconsistent(((a, b), (c, d)))
            }
            _ if line.starts_with(b"(") => Self::Path,
            _ if has(b"nopath") => Self::NoPath,
            _ => Self::Unknown(scanner.quote_line()?),
        })
    }
}

/// What keeps `output` from being just the line `wanted`.
pub fn sentence_fault(output: &dyn Source, wanted: &str) -> io::Result<Option<String>> {
    let mut scanner = Scanner::new(output.open()?);
    let is_indented = scanner.peek()?.is_some_and(is_space);
    scanner.text_goes_on()?;
    let got = scanner.rest_of_line(MAX_SENTENCE_BYTES)?;
    if got != wanted.as_bytes() {
        let (fault, got) = (wording_fault(wanted, got), scanner.quote_line()?);
        return Ok(Some(format!("{fault}: expected \"{wanted}\", got {got}")));
    }
    scanner.advance(wanted.len());
    let indented = "only the spacing differs: the answer comes after white space";
    let surplus = scanner.surplus("answer")?;
    Ok(surplus.or(is_indented.then(|| indented.to_owned())))
}

/// The cells of a student's path. It reads past stray white space, and notes the first.
pub struct PathReader<'a> {
    scanner: Scanner<'a>,
    has_begun: bool,
    pub stray_space: Option<Position>,
    /// Whether the output has ended right after a `->`.
    pub ends_with_arrow: bool,
}

pub enum Step {
    Cell(MazeCell),
    End,
    /// With the message.
    Unreadable(String),
}

impl<'a> PathReader<'a> {
    pub fn open(output: &'a dyn Source) -> io::Result<Self> {
        Ok(Self {
            scanner: Scanner::new(output.open()?),
            has_begun: false,
            stray_space: None,
            ends_with_arrow: false,
        })
    }

    pub fn step(&mut self) -> io::Result<Step> {
        if !self.skip_stray_space()? {
            return Ok(Step::End);
        }
        let form: &[u8] = if self.has_begun { b"->(#,#)" } else { b"(#,#)" };
        self.has_begun = true;
        let mut cell = (0, 0);
        for &wanted in form {
            let goes_on = self.skip_stray_space()?;
            self.ends_with_arrow = wanted == b'(' && !goes_on;
            if wanted == b'#' {
                let Some(number) = self.number()? else {
                    return self.unreadable("a number with no sign or leading zero");
                };
                cell = (cell.1, number);
            } else if self.scanner.peek()? == Some(wanted) {
                self.scanner.advance(1);
            } else if wanted == b'-' {
                return self.unreadable("\"->\" or the end of the output");
            } else {
                return self.unreadable(&format!("\"{}\"", char::from(wanted)));
            }
        }
        Ok(Step::Cell(cell))
    }

    /// Tells whether anything but white space is left.
    #[inline]
    fn skip_stray_space(&mut self) -> io::Result<bool> {
        if self.scanner.peek()?.is_some_and(|byte| !is_space(byte)) {
            return Ok(true);
        }
        let position = self.scanner.position();
        let goes_on = self.scanner.text_goes_on()?;
        self.stray_space = self.stray_space.or(goes_on.then_some(position));
        Ok(goes_on)
    }

    fn number(&mut self) -> io::Result<Option<u32>> {
        let digits = self.scanner.digits()?;
        let length = digits.len();
        let number = whole_number(digits).filter(|_| length == 1 || digits[0] != b'0');
        self.scanner
            .advance(if number.is_some() { length } else { 0 });
        Ok(number)
    }

    fn unreadable(&mut self, wanted: &str) -> io::Result<Step> {
        let (position, got) = (self.scanner.position(), self.scanner.quote_word()?);
        Ok(Step::Unreadable(format!(
            "{position}: expected {wanted}, got {got}; a path is written like (1,1)->(1,2)"
        )))
    }
}
