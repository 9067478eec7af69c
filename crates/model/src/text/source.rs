//! Streams of bytes that can be read more than once.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Context;
use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::Encoding;
use encoding_rs_io::DecodeReaderBytesBuilder;

const BUFFER_BYTES: usize = 64 << 10;

/// Bytes of any size that can be read from the start, again and again.
pub trait Source {
    fn open(&self) -> io::Result<Box<dyn BufRead + '_>>;

    /// Of the bytes that `open` gives, which need not be those on disk.
    fn digest_as_read(&self) -> io::Result<blake3::Hash> {
        Ok(blake3::Hasher::new()
            .update_reader(self.open()?)?
            .finalize())
    }
}

impl Source for &[u8] {
    fn open(&self) -> io::Result<Box<dyn BufRead + '_>> {
        Ok(Box::new(*self))
    }
}

impl Source for Vec<u8> {
    fn open(&self) -> io::Result<Box<dyn BufRead + '_>> {
        Ok(Box::new(self.as_slice()))
    }
}

/// An input or expected file. Unless it is raw, it reads as UTF-8 with no BOM, and LF ends its lines.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct TextFile {
    pub path: PathBuf,
    pub raw: bool,
    /// In place of the content of `path`, which then names the settings that hold it.
    pub inline: Option<Arc<str>>,
}

impl TextFile {
    pub fn new(path: PathBuf, raw: bool) -> Self {
        Self {
            path,
            raw,
            inline: None,
        }
    }

    pub fn size(&self) -> anyhow::Result<u64> {
        let of_file = || self.path.metadata().map(|it| it.len());
        let size = (self.inline.as_ref()).map_or_else(of_file, |it| Ok(it.len() as u64));
        size.with_context(|| format!("cannot read {}", self.path.display()))
    }

    pub fn digest(&self) -> anyhow::Result<blake3::Hash> {
        match &self.inline {
            Some(text) => Ok(blake3::hash(text.as_bytes())),
            None => content_digest(&self.path),
        }
    }
}

impl Source for TextFile {
    fn open(&self) -> io::Result<Box<dyn BufRead + '_>> {
        if let Some(text) = &self.inline {
            return Ok(Box::new(text.as_bytes()));
        }
        let open = || {
            File::open(&self.path).map_err(|error| {
                io::Error::new(error.kind(), format!("{}: {error}", self.path.display()))
            })
        };
        Ok(if self.raw {
            Box::new(BufReader::with_capacity(BUFFER_BYTES, open()?))
        } else {
            Box::new(UnixLines::new(move || open().map(decoded))?)
        })
    }
}

/// Drops a BOM and turns the UTF-16 that it announces into UTF-8. Other bytes pass unchanged.
pub fn decoded(reader: impl Read) -> impl Read {
    DecodeReaderBytesBuilder::new()
        .utf8_passthru(true)
        .strip_bom(true)
        .build(reader)
}

/// The likeliest encoding of text that does not announce one.
pub fn guess_encoding(bytes: &[u8]) -> &'static Encoding {
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    detector.feed(bytes, true);
    detector.guess(None, Utf8Detection::Allow)
}

/// Turns CRLF into LF, and so CR in a text that has no LF. Elsewhere a CR may be meant.
struct UnixLines<R, F> {
    inner: R,
    open: F,
    /// Known once the first lone CR is met.
    has_line_feeds: Option<bool>,
    buffer: Vec<u8>,
    unread: std::ops::Range<usize>,
    /// A chunk ended in CR, and only the next one tells whether it stays.
    held_return: bool,
}

impl<R: Read, F: Fn() -> io::Result<R>> UnixLines<R, F> {
    fn new(open: F) -> io::Result<Self> {
        Ok(Self {
            inner: open()?,
            open,
            has_line_feeds: None,
            buffer: vec![0; 512],
            unread: 0..0,
            held_return: false,
        })
    }

    fn has_line_feeds(&mut self) -> io::Result<bool> {
        if self.has_line_feeds.is_none() {
            // With one more at the end, there are two lines only if it has one of its own.
            let mut text = BufReader::new((self.open)()?.chain(&b"\n"[..]));
            text.skip_until(b'\n')?;
            self.has_line_feeds = Some(!text.fill_buf()?.is_empty());
        }
        Ok(self.has_line_feeds == Some(true))
    }

    /// Returns false at the end.
    fn refill(&mut self) -> io::Result<bool> {
        // Most files are tiny, so the buffer grows with the file.
        if self.unread.end * 2 > self.buffer.len() {
            self.buffer
                .resize((self.buffer.len() * 4).min(BUFFER_BYTES), 0);
        }
        let held = usize::from(self.held_return);
        self.buffer[0] = b'\r';
        let count = self.inner.read(&mut self.buffer[held..])?;
        let mut end = held + count;
        self.held_return = count > 0 && self.buffer[end - 1] == b'\r';
        end -= usize::from(self.held_return);
        if let Some(first) = memchr::memchr(b'\r', &self.buffer[..end]) {
            let mut kept = first;
            for at in first..end {
                if !self.buffer[at..end].starts_with(b"\r\n") {
                    let ends_line = self.buffer[at] == b'\r' && !self.has_line_feeds()?;
                    self.buffer[kept] = if ends_line { b'\n' } else { self.buffer[at] };
                    kept += 1;
                }
            }
            end = kept;
        }
        self.unread = 0..end;
        Ok(count > 0)
    }
}

impl<R: Read, F: Fn() -> io::Result<R>> BufRead for UnixLines<R, F> {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        while self.unread.is_empty() && self.refill()? {}
        Ok(&self.buffer[self.unread.clone()])
    }

    fn consume(&mut self, count: usize) {
        self.unread.start += count;
    }
}

impl<R: Read, F: Fn() -> io::Result<R>> Read for UnixLines<R, F> {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        let count = self.fill_buf()?.read(into)?;
        self.consume(count);
        Ok(count)
    }
}

/// Up to `max_bytes` from the start of a file.
pub fn head_of(path: &Path, max_bytes: u64) -> io::Result<Vec<u8>> {
    let mut head = Vec::new();
    File::open(path)?.take(max_bytes).read_to_end(&mut head)?;
    Ok(head)
}

/// Of a file's bytes.
pub fn content_digest(path: &Path) -> anyhow::Result<blake3::Hash> {
    let digest =
        File::open(path).and_then(|file| Ok(blake3::Hasher::new().update_reader(file)?.finalize()));
    digest.with_context(|| format!("cannot read {}", path.display()))
}

/// A file in any encoding as text, with its lines ended as compilers count them.
pub fn source_text(bytes: &[u8]) -> String {
    let mut plain = Vec::with_capacity(bytes.len());
    // Reading from memory cannot fail.
    let _ = decoded(bytes).read_to_end(&mut plain);
    let text = String::from_utf8(plain).unwrap_or_else(|other| {
        let bytes = other.as_bytes();
        // Guessing is slow, and in vain for a binary.
        match bytes.contains(&0) {
            true => String::from_utf8_lossy(bytes).into_owned(),
            false => guess_encoding(bytes).decode(bytes).0.into_owned(),
        }
    });
    match text.contains('\r') {
        true => text.replace("\r\n", "\n").replace('\r', "\n"),
        false => text,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn cleaned(bytes: &[u8]) -> Vec<u8> {
        let mut clean = Vec::new();
        UnixLines::new(|| Ok(decoded(bytes)))
            .unwrap()
            .read_to_end(&mut clean)
            .unwrap();
        clean
    }

    #[test]
    fn windows_files_read_like_clean_ones() {
        assert_eq!(cleaned(b"\xef\xbb\xbf1\r\n2\r\n"), b"1\n2\n");
        assert_eq!(cleaned(b"\xff\xfe1\0\r\0\n\0"), b"1\n");
        assert_eq!(cleaned(b"\xff a\rb\r\n"), b"\xff a\rb\n");
        assert_eq!(cleaned(b"a\r\rb\r"), b"a\n\nb\n");
        assert_eq!(cleaned(b"\xff\xfe1\0\r\x002\0"), b"1\n2");
        let progress = "1%\r".repeat(90_000) + "2%\n";
        assert!(cleaned(progress.as_bytes()) == progress.as_bytes());
        assert_eq!(cleaned(b""), b"");
    }

    #[test]
    fn a_line_end_may_straddle_any_two_chunks() {
        for padding in 0..7 {
            let text = "x".repeat(padding) + &"ab\r\r\n".repeat(40_000);
            assert!(cleaned(text.as_bytes()) == text.replace("\r\n", "\n").as_bytes());
        }
    }
}
