//! A reader that can look a little ahead, whatever the chunks of its source.

use std::io::{self, BufRead};

const CHUNK_BYTES: usize = 64 << 10;

/// White space as C has it. Rust's own test leaves out the vertical tab.
#[inline]
pub fn is_space(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t'..=b'\r')
}

/// White space within a line.
#[inline]
pub fn is_blank(byte: u8) -> bool {
    byte != b'\n' && is_space(byte)
}

pub fn trim_end(bytes: &[u8]) -> &[u8] {
    let last = bytes.iter().rposition(|&byte| !is_space(byte));
    &bytes[..last.map_or(0, |last| last + 1)]
}

pub struct Cursor<'a> {
    /// `None` once it has ended.
    reader: Option<Box<dyn BufRead + 'a>>,
    buffer: Vec<u8>,
    at: usize,
    bytes_before_buffer: u64,
}

impl<'a> Cursor<'a> {
    pub fn new(reader: Box<dyn BufRead + 'a>) -> Self {
        Self {
            reader: Some(reader),
            buffer: Vec::new(),
            at: 0,
            bytes_before_buffer: 0,
        }
    }

    #[inline]
    pub fn offset(&self) -> u64 {
        self.bytes_before_buffer + self.at as u64
    }

    /// The next bytes: at least `least` of them, unless the source ends first.
    #[inline]
    pub fn ahead(&mut self, least: usize) -> io::Result<&[u8]> {
        if self.buffer.len() - self.at < least && self.reader.is_some() {
            self.refill(least)?;
        }
        Ok(&self.buffer[self.at..])
    }

    #[cold]
    fn refill(&mut self, least: usize) -> io::Result<()> {
        self.bytes_before_buffer = self.offset();
        self.buffer.drain(..self.at);
        self.at = 0;
        while self.buffer.len() < least
            && let Some(reader) = &mut self.reader
        {
            let chunk = reader.fill_buf()?;
            let count = chunk.len().min(CHUNK_BYTES);
            self.buffer.extend_from_slice(&chunk[..count]);
            reader.consume(count);
            if count == 0 {
                self.reader = None;
            }
        }
        Ok(())
    }

    #[inline]
    pub fn peek(&mut self) -> io::Result<Option<u8>> {
        match self.buffer.get(self.at) {
            Some(&byte) => Ok(Some(byte)),
            None => Ok(self.ahead(1)?.first().copied()),
        }
    }

    /// Passes bytes that `ahead` or `peek` has shown.
    #[inline]
    pub fn advance(&mut self, count: usize) {
        self.at += count;
    }

    /// Returns the first byte that was not skipped.
    #[inline]
    pub(crate) fn skip_while(&mut self, skipped: impl Fn(u8) -> bool) -> io::Result<Option<u8>> {
        loop {
            match self.peek()? {
                Some(byte) if skipped(byte) => self.at += 1,
                next => return Ok(next),
            }
        }
    }

    /// Moves on to `offset` or to the end, showing `visit` each chunk and its offset.
    pub(crate) fn pass_to(
        &mut self,
        offset: u64,
        mut visit: impl FnMut(u64, &[u8]),
    ) -> io::Result<()> {
        while self.offset() < offset && self.peek()?.is_some() {
            let chunk = &self.buffer[self.at..];
            let count = (offset - self.offset()).min(chunk.len() as u64) as usize;
            visit(self.offset(), &chunk[..count]);
            self.at += count;
        }
        Ok(())
    }
}
