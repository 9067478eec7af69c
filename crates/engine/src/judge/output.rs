//! Keeps a program's output, in little memory.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::Path;

use model::text::Source;
use tempfile::NamedTempFile;

const IN_MEMORY_BYTES: usize = 1 << 20;
const READ_BYTES: usize = 64 << 10;

/// While the output equals the expected file, only its length is kept.
pub struct Output<'a> {
    expected: Option<&'a dyn Source>,
    /// The rest of the expected file, until the first difference.
    unmatched: Option<Box<dyn BufRead + 'a>>,
    matched_bytes: u64,
    rest: Vec<u8>,
    /// Takes over from `rest` once that is large.
    spill: Option<NamedTempFile>,
    spill_folder: &'a Path,
}

impl<'a> Output<'a> {
    pub fn new(expected: Option<&'a dyn Source>, spill_folder: &'a Path) -> io::Result<Self> {
        let unmatched = expected.map(Source::open).transpose()?;
        Ok(Self {
            expected,
            unmatched,
            matched_bytes: 0,
            rest: Vec::new(),
            spill: None,
            spill_folder,
        })
    }

    pub(crate) fn equals_expected(&mut self) -> io::Result<bool> {
        self.unmatched
            .as_mut()
            .map_or(Ok(false), |unmatched| Ok(unmatched.fill_buf()?.is_empty()))
    }
}

impl Write for Output<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if let Some(unmatched) = &mut self.unmatched {
            let expected = unmatched.fill_buf()?;
            let count = expected.len().min(bytes.len());
            if bytes.is_empty() || count > 0 && expected[..count] == bytes[..count] {
                unmatched.consume(count);
                self.matched_bytes += count as u64;
                return Ok(count);
            }
            self.unmatched = None;
        }
        if self.spill.is_none() && self.rest.len() + bytes.len() > IN_MEMORY_BYTES {
            self.spill = Some(NamedTempFile::new_in(self.spill_folder)?);
        }
        match &mut self.spill {
            Some(spill) => spill.write(bytes),
            None => self.rest.write(bytes),
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Source for Output<'_> {
    fn open(&self) -> io::Result<Box<dyn BufRead + '_>> {
        let mut whole: Box<dyn BufRead + '_> = Box::new(self.rest.as_slice());
        if let Some(expected) = self.expected.filter(|_| self.matched_bytes > 0) {
            whole = Box::new(expected.open()?.take(self.matched_bytes).chain(whole));
        }
        if let Some(file) = &self.spill {
            let spilled = BufReader::with_capacity(READ_BYTES, file.reopen()?);
            whole = Box::new(whole.chain(spilled));
        }
        Ok(whole)
    }
}

/// Equal for texts that differ only in white space at the end of a line or of the text.
pub fn lines_digest(text: &dyn Source) -> io::Result<[u8; 16]> {
    let mut hasher = io::BufWriter::new(blake3::Hasher::new());
    // White space counts only once something follows it, so it waits as a count and a hash.
    let (mut line_ends, mut spacing) = (0u64, 0u64);
    for byte in text.open()?.bytes() {
        match byte? {
            b'\n' => (line_ends, spacing) = (line_ends + 1, 0),
            space if space.is_ascii_whitespace() => {
                spacing = spacing.wrapping_mul(131).wrapping_add(space.into())
            }
            other => {
                if (line_ends, spacing) != (0, 0) {
                    write!(hasher, " {line_ends} {spacing} ")?;
                    (line_ends, spacing) = (0, 0);
                }
                hasher.write_all(&[other])?;
            }
        }
    }
    let mut digest = [0; 16];
    hasher.into_inner()?.finalize_xof().fill(&mut digest);
    Ok(digest)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_is_written_reads_back_wherever_it_departs() {
        let expected: Vec<u8> = (0..3_000_000u32)
            .map(|number| (number % 251) as u8)
            .collect();
        let folder = std::env::temp_dir();
        for (same, more) in [
            (0, 0),
            (0, 5),
            (7, 0),
            (70_000, 2_500_000),
            (3_000_000, 0),
            (3_000_000, 1),
        ] {
            let printed = [&expected[..same], &vec![255; more]].concat();
            let mut output = Output::new(Some(&expected), &folder).unwrap();
            printed
                .chunks(65_000)
                .for_each(|chunk| output.write_all(chunk).unwrap());
            assert_eq!(output.equals_expected().unwrap(), printed == expected);
            let mut read = Vec::new();
            output.open().unwrap().read_to_end(&mut read).unwrap();
            assert!(read == printed, "{same} + {more}");
        }
    }

    #[test]
    fn only_trailing_space_is_left_out_of_the_digest() {
        let digest = |text: &str| lines_digest(&text.as_bytes()).unwrap();
        assert_eq!(digest("a b \r\nc\n\n"), digest("a b\nc"));
        assert_ne!(digest("a b\nc"), digest("a  b\nc"));
        assert_ne!(digest("a b\nc"), digest("a b\n\nc"));
    }
}
