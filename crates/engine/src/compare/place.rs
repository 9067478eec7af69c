//! Where a byte offset lies in a text, and what is around it.

use std::collections::VecDeque;
use std::io;

use model::text::{Source, continues_character, whole_end};

use super::cursor::{Cursor, is_space};

const CONTEXT_LINES: usize = 2;
/// How much of a word a message quotes, on each side of the offset.
const QUOTED_BYTES: usize = 24;

pub struct Place<'a> {
    pub source: &'a dyn Source,
    pub offset: u64,
    /// From 1.
    pub line: u64,
    /// From 1, in characters.
    pub column: u64,
    pub line_offset: u64,
    /// The number and the offset of the first line of context.
    pub context: (u64, u64),
    /// The byte at the offset.
    pub byte: Option<u8>,
    /// The word at or just before the offset, with `…` where it was cut.
    pub word: Vec<u8>,
    /// The offset comes straight after something other than white space.
    pub follows_text: bool,
    /// Its line has only white space before the offset.
    pub opens_line: bool,
    /// The text has only white space before the offset.
    pub opens_text: bool,
    /// The text has only white space from the offset on.
    pub ended: bool,
}

/// Drops the pieces of characters that cutting `bytes` left at its start.
pub fn whole_start(bytes: &[u8]) -> &[u8] {
    let pieces = bytes.iter().take_while(|&&b| continues_character(b));
    &bytes[pieces.count().min(3)..]
}

impl<'a> Place<'a> {
    pub fn find(source: &'a dyn Source, offset: u64) -> io::Result<Self> {
        let mut cursor = Cursor::new(source.open()?);
        let mut line_offsets = VecDeque::from([0]);
        let (mut line, mut characters) = (1, 0);
        let mut last_text_offset = None;
        let mut before = Vec::new();
        cursor.pass_to(offset, |chunk_offset, chunk| {
            let mut line_start = 0;
            for line_end in memchr::memchr_iter(b'\n', chunk) {
                (line, characters, line_start) = (line + 1, 0, line_end + 1);
                if line_offsets.len() > CONTEXT_LINES {
                    line_offsets.pop_front();
                }
                line_offsets.push_back(chunk_offset + line_start as u64);
            }
            let starts = chunk[line_start..].iter();
            characters += starts.filter(|&&byte| !continues_character(byte)).count() as u64;
            if let Some(at) = chunk.iter().rposition(|&byte| !is_space(byte)) {
                last_text_offset = Some(chunk_offset + at as u64);
            }
            before.extend_from_slice(&chunk[chunk.len().saturating_sub(QUOTED_BYTES + 1)..]);
            before.drain(..before.len().saturating_sub(QUOTED_BYTES + 1));
        })?;
        let byte = cursor.peek()?;
        let inside_character =
            byte.is_some_and(continues_character) && before.last().is_some_and(|b| !b.is_ascii());
        let line_offset = line_offsets[line_offsets.len() - 1];
        Ok(Self {
            source,
            offset,
            line,
            column: (characters + u64::from(!inside_character)).max(1),
            line_offset,
            context: (line + 1 - line_offsets.len() as u64, line_offsets[0]),
            byte,
            word: word_around(&before, cursor.ahead(QUOTED_BYTES + 1)?),
            follows_text: before.last().is_some_and(|&byte| !is_space(byte)),
            opens_line: last_text_offset.is_none_or(|text| text < line_offset),
            opens_text: last_text_offset.is_none(),
            ended: cursor.skip_while(is_space)?.is_none(),
        })
    }
}

fn word_around(before: &[u8], after: &[u8]) -> Vec<u8> {
    let head = before.rsplit(|&b| is_space(b)).next().unwrap_or_default();
    let tail = after.split(|&b| is_space(b)).next().unwrap_or_default();
    let mut word = head.to_vec();
    if head.len() > QUOTED_BYTES {
        word = ["…".as_bytes(), whole_start(head)].concat();
    }
    word.extend(whole_end(tail, QUOTED_BYTES));
    if tail.len() > QUOTED_BYTES {
        word.extend("…".bytes());
    }
    word
}
