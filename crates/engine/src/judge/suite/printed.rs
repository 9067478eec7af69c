//! Splits a suite's standard output by test. `languages/frameworks/mod.rs` describes the marks.

use std::collections::HashMap;
use std::io::{self, Write};
use std::mem;

use sandbox::HeadAndTail;

/// The code can forge marks.
const MAX_TESTS_WITH_OUTPUT: usize = 2000;
const MAX_MARK_BYTES: usize = 5000;
/// A test keeps this much of its start, and its end.
const HEAD_BYTES: usize = 4000;

pub struct OutputByTest {
    tag: String,
    /// Both ends of each test's output, by its name in the log.
    by_test: HashMap<String, HeadAndTail>,
    /// Empty between tests.
    test: String,
    /// What has followed a zero, and may be a mark.
    pending: Option<Vec<u8>>,
}

impl OutputByTest {
    pub fn new(tag: &str) -> Self {
        Self {
            tag: tag.to_owned(),
            by_test: HashMap::new(),
            test: String::new(),
            pending: None,
        }
    }

    pub fn of(&self, test: &str) -> Option<&HeadAndTail> {
        self.by_test.get(test)
    }

    fn keep(&mut self, text: &[u8]) -> io::Result<()> {
        let has_room =
            self.by_test.len() < MAX_TESTS_WITH_OUTPUT || self.by_test.contains_key(&self.test);
        if !self.test.is_empty() && !text.is_empty() && has_room {
            let ends = self.by_test.entry(self.test.clone()).or_default();
            ends.write_all(text)?;
            ends.head.truncate(HEAD_BYTES);
            ends.head.shrink_to(HEAD_BYTES);
        }
        Ok(())
    }

    fn take_text(&mut self, text: &[u8]) -> io::Result<()> {
        let Some(pending) = &mut self.pending else {
            return self.keep(text);
        };
        pending.extend(text);
        let tag = self.tag.as_bytes();
        let may_be_mark = pending.starts_with(tag) || tag.starts_with(pending);
        if !may_be_mark || pending.len() > MAX_MARK_BYTES {
            let text = mem::take(pending);
            self.pending = None;
            self.keep(&text)?;
        }
        Ok(())
    }

    fn take_zero(&mut self) {
        let pending = self.pending.take().unwrap_or_default();
        match pending.strip_prefix(self.tag.as_bytes()) {
            Some(name) => self.test = String::from_utf8_lossy(name).into_owned(),
            None => self.pending = Some(Vec::new()),
        }
    }
}

impl Write for OutputByTest {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let mut start = 0;
        for zero in memchr::memchr_iter(0, bytes) {
            self.take_text(&bytes[start..zero])?;
            self.take_zero();
            start = zero + 1;
        }
        self.take_text(&bytes[start..])?;
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_test_has_its_own_text_however_that_is_cut() {
        let output = b"banner\0TAGa\0one\0 two\0\0TAG\0FAILED\0TAGb\0three";
        for size in 1..output.len() {
            let mut printed = OutputByTest::new("TAG");
            for chunk in output.chunks(size) {
                printed.write_all(chunk).unwrap();
            }
            let texts = ["a", "b"].map(|test| &printed.of(test).unwrap().head[..]);
            assert_eq!(texts, [&b"one two"[..], b"three"]);
        }
    }
}
