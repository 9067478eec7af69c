//! `ignore_case`: reads a text with its letters in lower case.
//!
//! A letter is only replaced by one of as many bytes. So an offset in the folded text is the same
//! in the student's own, which the messages and diffs quote.

use std::io::{self, BufRead, Read};

use model::text::Source;

const CHUNK_BYTES: u64 = 64 << 10;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum LetterCase {
    Counts,
    Ignored,
}

/// A source as it is compared.
pub struct Folded<'a> {
    letter_case: LetterCase,
    source: &'a dyn Source,
}

impl LetterCase {
    pub(crate) fn folded(self, source: &dyn Source) -> Folded<'_> {
        Folded {
            letter_case: self,
            source,
        }
    }

    pub(crate) fn folded_text(self, text: String) -> String {
        match self {
            Self::Counts => text,
            Self::Ignored => text.chars().map(folded_char).collect(),
        }
    }

    /// What starts a pattern. Folding one would turn `\D` into `\d`.
    pub(crate) fn pattern_flag(self) -> &'static str {
        match self {
            Self::Counts => "",
            Self::Ignored => "(?i)",
        }
    }
}

impl Source for Folded<'_> {
    fn open(&self) -> io::Result<Box<dyn BufRead + '_>> {
        let inner = self.source.open()?;
        Ok(match self.letter_case {
            LetterCase::Counts => inner,
            LetterCase::Ignored => Box::new(FoldingReader {
                inner,
                chunk: Vec::new(),
                done: 0,
            }),
        })
    }
}

/// By way of the capital, so that `ς` and `σ` are one letter.
fn folded_char(c: char) -> char {
    fn only(mut chars: impl Iterator<Item = char>) -> Option<char> {
        chars.next().filter(|_| chars.next().is_none())
    }
    let capital = only(c.to_uppercase()).unwrap_or(c);
    only(capital.to_lowercase())
        .filter(|small| small.len_utf8() == c.len_utf8())
        .unwrap_or(c)
}

struct FoldingReader<'a> {
    inner: Box<dyn BufRead + 'a>,
    chunk: Vec<u8>,
    /// How much of the chunk has been read.
    done: usize,
}

impl FoldingReader<'_> {
    fn next_chunk(&mut self) -> io::Result<Vec<u8>> {
        let mut bytes = Vec::new();
        (&mut self.inner)
            .take(CHUNK_BYTES)
            .read_to_end(&mut bytes)?;
        // The last character may have up to three more bytes.
        for _ in 0..3 {
            let Some(&byte @ 0x80..0xc0) = self.inner.fill_buf()?.first() else {
                break;
            };
            bytes.push(byte);
            self.inner.consume(1);
        }
        if bytes.is_ascii() {
            bytes.make_ascii_lowercase();
            return Ok(bytes);
        }
        let mut folded = Vec::with_capacity(bytes.len());
        for part in bytes.utf8_chunks() {
            folded.extend(String::from_iter(part.valid().chars().map(folded_char)).bytes());
            folded.extend(part.invalid());
        }
        Ok(folded)
    }
}

impl BufRead for FoldingReader<'_> {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        if self.done == self.chunk.len() {
            (self.chunk, self.done) = (self.next_chunk()?, 0);
        }
        Ok(&self.chunk[self.done..])
    }

    fn consume(&mut self, count: usize) {
        self.done += count;
    }
}

impl Read for FoldingReader<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.fill_buf()?.read(buffer)?;
        self.consume(count);
        Ok(count)
    }
}

#[cfg(test)]
mod tests {
    use super::LetterCase;
    use crate::compare::{Mismatch, compare_with};

    fn mismatch(checker: &str, expected: &str, actual: &str) -> Option<Mismatch> {
        let (expected, actual) = (expected.as_bytes(), actual.as_bytes());
        let comparison = checker.parse().unwrap();
        compare_with(&comparison, LetterCase::Ignored, &expected, &actual).unwrap()
    }

    #[test]
    fn every_text_checker_ignores_the_case_of_any_alphabet_and_nothing_else() {
        for (checker, expected, actual, is_right) in [
            ("lines", "Łódź é Привет\n", "ŁÓDŹ É ПРИВЕТ  ", true),
            ("lines", "οδός", "ΟΔΌΣ", true),
            ("lines", "é", "E", false),
            ("lines", "a b", "A  B", false),
            ("exact", "Yes\n", "YES\n", true),
            ("exact", "Yes\n", "YES", false),
            ("tokens", "Yes no", "YES\nNO", true),
            ("float:1e-3", "Área 1.0", "área 1.0001", true),
            ("kattis case_sensitive", "Área", "áREA", true),
            ("contains", "Válido", "Placa: VÁLIDO!", true),
            ("contains", "valid", "INVALID", false),
            ("contains", "R$ 50", "-R$ 50", false),
            ("numbers", "Impossible", "IMPOSSIBLE", true),
            ("regex", r"Sum: \D", "SUM: X", true),
            ("regex", r"Sum: \D", "SUM: 7", false),
        ] {
            let found = mismatch(checker, expected, actual);
            assert_eq!(found.is_none(), is_right, "{checker} {actual}: {found:?}");
        }
    }

    #[test]
    fn a_letter_may_lie_across_two_chunks() {
        for lead in ["", "a"] {
            let [small, capital] =
                ["é", "É"].map(|letter| lead.to_owned() + &letter.repeat(70_000));
            assert_eq!(mismatch("exact", &small, &capital), None);
        }
    }

    #[test]
    fn a_difference_is_quoted_as_it_was_written() {
        let found = mismatch("lines", "Água\nYes\nÉ\n", "ÁGUA\nNO\né\n").unwrap();
        assert_eq!(
            found.message,
            r#"line 2, column 1: expected "Yes", got "NO""#
        );
        let rows = found.diff.unwrap().rows;
        assert_eq!(rows.iter().filter(|row| row.differs).count(), 1);
    }
}
