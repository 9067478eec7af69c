//! Finds the first difference that counts. This file alone decides the verdict.

use std::io;

use model::text::Source;

use super::cursor::{Cursor, is_blank, is_space};
use super::number::{MAX_NUMBER_BYTES, Tolerance};
use super::{Comparison, LetterCase};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Spacing {
    Exact,
    /// Free at the end of a line and of the output.
    FreeAtEnds,
    /// Any white space is as good as any other.
    Separates,
    /// As if there were none. Only to tell what kind of mistake was made.
    Dropped,
}

/// A comparison taken apart, so that its parts can be relaxed one by one.
#[derive(Clone, Copy)]
pub struct Criteria {
    pub spacing: Spacing,
    /// Of ASCII letters only, as Kattis' validator does.
    pub ignore_case: bool,
    letter_case: LetterCase,
    pub tolerance: Option<Tolerance>,
    /// Kattis' validator compares C strings, so the rest of a token after a NUL is ignored.
    nul_ends_token: bool,
}

pub struct Difference {
    pub expected_offset: u64,
    pub actual_offset: u64,
    /// How far apart two numbers are.
    pub numeric_error: Option<f64>,
}

impl Difference {
    fn at(expected: &Cursor, actual: &Cursor) -> Self {
        Self {
            expected_offset: expected.offset(),
            actual_offset: actual.offset(),
            numeric_error: None,
        }
    }
}

type Found = io::Result<Option<Difference>>;

impl Criteria {
    pub fn new(comparison: &Comparison, letter_case: LetterCase) -> Self {
        let plain = |spacing, tolerance| Self {
            spacing,
            ignore_case: false,
            letter_case,
            tolerance,
            nul_ends_token: false,
        };
        match *comparison {
            Comparison::Lines | Comparison::Loose(_) => plain(Spacing::FreeAtEnds, None),
            Comparison::Exact => plain(Spacing::Exact, None),
            Comparison::Tokens => plain(Spacing::Separates, None),
            Comparison::Float(error) => plain(Spacing::Separates, Some(Tolerance::Either(error))),
            Comparison::Kattis(flags) => {
                let absolute = flags.float_absolute_tolerance;
                let relative = flags.float_relative_tolerance;
                Self {
                    spacing: if flags.space_change_sensitive {
                        Spacing::Exact
                    } else {
                        Spacing::Separates
                    },
                    ignore_case: !flags.case_sensitive,
                    letter_case,
                    tolerance: (absolute.or(relative))
                        .map(|_| Tolerance::Kattis { absolute, relative }),
                    nul_ends_token: true,
                }
            }
        }
    }

    pub fn accepts(self, expected: &dyn Source, actual: &dyn Source) -> io::Result<bool> {
        Ok(self.first_difference(expected, actual)?.is_none())
    }

    pub fn accepts_bytes(self, expected: &[u8], actual: &[u8]) -> bool {
        matches!(self.accepts(&expected, &actual), Ok(true))
    }

    pub fn first_difference(self, expected: &dyn Source, actual: &dyn Source) -> Found {
        let [expected, actual] = [expected, actual].map(|text| self.letter_case.folded(text));
        let expected = &mut Cursor::new(expected.open()?);
        let actual = &mut Cursor::new(actual.open()?);
        match self.spacing {
            Spacing::Exact if !self.nul_ends_token => self.by_bytes(expected, actual),
            Spacing::Exact | Spacing::Separates => self.by_tokens(expected, actual),
            Spacing::FreeAtEnds => self.by_lines(expected, actual),
            Spacing::Dropped => self.without_spacing(expected, actual),
        }
    }

    fn by_bytes(self, expected: &mut Cursor, actual: &mut Cursor) -> Found {
        self.skip_common(expected, actual)?;
        let both_end = expected.peek()?.is_none() && actual.peek()?.is_none();
        Ok((!both_end).then(|| Difference::at(expected, actual)))
    }

    fn by_lines(self, expected: &mut Cursor, actual: &mut Cursor) -> Found {
        loop {
            self.skip_common(expected, actual)?;
            let parting = Difference::at(expected, actual);
            match (expected.skip_while(is_blank)?, actual.skip_while(is_blank)?) {
                (Some(b'\n'), Some(b'\n')) => {}
                (None, _) | (_, None) => return after_one_ends(parting, expected, actual),
                _ => return Ok(Some(parting)),
            }
        }
    }

    fn without_spacing(self, expected: &mut Cursor, actual: &mut Cursor) -> Found {
        loop {
            self.skip_common(expected, actual)?;
            match (expected.skip_while(is_space)?, actual.skip_while(is_space)?) {
                (None, None) => return Ok(None),
                (Some(one), Some(other)) if self.same(one, other) => {}
                _ => return Ok(Some(Difference::at(expected, actual))),
            }
        }
    }

    fn by_tokens(self, expected: &mut Cursor, actual: &mut Cursor) -> Found {
        loop {
            // Whole tokens that are written alike need no closer look.
            let chunk = expected.ahead(1)?;
            let common = &chunk[..self.common_length(chunk, actual.ahead(1)?)];
            if let Some(last_space) = common.iter().rposition(|&byte| is_space(byte)) {
                expected.advance(last_space + 1);
                actual.advance(last_space + 1);
                continue;
            }
            let parting = Difference::at(expected, actual);
            let spaced = |next: Option<u8>| next.is_some_and(is_space);
            if self.spacing == Spacing::Exact
                && (spaced(expected.peek()?) || spaced(actual.peek()?))
            {
                return Ok(Some(parting));
            }
            if expected.skip_while(is_space)?.is_none() || actual.skip_while(is_space)?.is_none() {
                return after_one_ends(parting, expected, actual);
            }
            if let Some(difference) = self.one_token(expected, actual)? {
                return Ok(Some(difference));
            }
        }
    }

    /// Passes the next token of each side if they agree.
    fn one_token(self, expected: &mut Cursor, actual: &mut Cursor) -> Found {
        if let Some(tolerance) = self.tolerance
            && let Some(wanted) = tolerance.parse(self.token_start(expected)?)
        {
            let token = self.token_start(actual)?;
            let got = tolerance.parse(token);
            if !got.is_some_and(|got| tolerance.accepts(wanted, got))
                || tolerance.refuses_as_counts(self.token_start(expected)?, token)
            {
                return Ok(Some(Difference {
                    numeric_error: got.map(|got| (got - wanted).abs()).filter(|it| *it > 0.0),
                    ..Difference::at(expected, actual)
                }));
            }
        } else {
            let in_token = |byte: &u8| !self.ends_token(*byte);
            loop {
                let (one, other) = (expected.peek()?, actual.peek()?);
                match (one.filter(in_token), other.filter(in_token)) {
                    (None, None) => break,
                    (Some(one), Some(other)) if self.same(one, other) => {
                        expected.advance(1);
                        actual.advance(1);
                    }
                    _ => return Ok(Some(Difference::at(expected, actual))),
                }
            }
        }
        expected.skip_while(|byte| !is_space(byte))?;
        actual.skip_while(|byte| !is_space(byte))?;
        Ok(None)
    }

    /// The next token, or more of it than a number can have.
    fn token_start<'c>(self, cursor: &'c mut Cursor) -> io::Result<&'c [u8]> {
        let bytes = cursor.ahead(MAX_NUMBER_BYTES + 1)?;
        let end = bytes.iter().position(|&byte| self.ends_token(byte));
        Ok(&bytes[..end.unwrap_or(bytes.len())])
    }

    fn ends_token(self, byte: u8) -> bool {
        is_space(byte) || (byte == 0 && self.nul_ends_token)
    }

    fn same(self, one: u8, other: u8) -> bool {
        one == other || (self.ignore_case && one.eq_ignore_ascii_case(&other))
    }

    fn skip_common(self, expected: &mut Cursor, actual: &mut Cursor) -> io::Result<()> {
        loop {
            let count = self.common_length(expected.ahead(1)?, actual.ahead(1)?);
            if count == 0 {
                return Ok(());
            }
            expected.advance(count);
            actual.advance(count);
        }
    }

    fn common_length(self, one: &[u8], other: &[u8]) -> usize {
        const BLOCK: usize = 32;
        let blocks = one.as_chunks::<BLOCK>().0.iter();
        let blocks = blocks.zip(other.as_chunks::<BLOCK>().0);
        let start = BLOCK * blocks.take_while(|(a, b)| a == b).count();
        let rest = one[start..].iter().zip(&other[start..]);
        start + rest.take_while(|&(&a, &b)| self.same(a, b)).count()
    }
}

/// One side has ended, so the other may only have white space left.
fn after_one_ends(mut parting: Difference, expected: &mut Cursor, actual: &mut Cursor) -> Found {
    if expected.skip_while(is_space)?.is_some() {
        parting.expected_offset = expected.offset();
    } else if actual.skip_while(is_space)?.is_some() {
        parting.actual_offset = actual.offset();
    } else {
        return Ok(None);
    }
    Ok(Some(parting))
}
