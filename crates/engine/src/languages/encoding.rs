//! The encodings and line ends of text.

use std::collections::BTreeSet;

use encoding_rs::{Encoding, UTF_8, WINDOWS_1250, WINDOWS_1251, WINDOWS_1252, WINDOWS_1254};
use model::text::guess_encoding;

/// How the course's expected output writes what is not ASCII.
#[derive(Clone, Debug, Default, Hash)]
pub struct ExpectedEncoding {
    /// The name of its encoding, unless that is UTF-8.
    legacy_name: Option<&'static str>,
    /// The characters beyond ASCII that it has.
    letters: String,
}

impl ExpectedEncoding {
    pub fn of(expected: &[u8]) -> Self {
        if expected.is_ascii() {
            return Self::default();
        }
        let legacy = str::from_utf8(expected)
            .is_err()
            .then(|| guess_encoding(expected));
        let (text, _) = legacy
            .unwrap_or(UTF_8)
            .decode_without_bom_handling(expected);
        let letters: BTreeSet<char> = text.chars().filter(|letter| !letter.is_ascii()).collect();
        Self {
            legacy_name: legacy.map(Encoding::name),
            letters: letters.into_iter().collect(),
        }
    }

    pub fn encoding(&self) -> &'static Encoding {
        self.legacy_name
            .and_then(|name| Encoding::for_label(name.as_bytes()))
            .unwrap_or(UTF_8)
    }

    pub fn is_utf8(&self) -> bool {
        self.encoding() == UTF_8
    }

    /// The likeliest encoding of a source that is not UTF-8. A few letters are too little to guess
    /// from, so an encoding that can write the course's letters comes first.
    pub(super) fn likeliest_for(&self, source: &[u8]) -> &'static Encoding {
        if self.legacy_name.is_some() {
            return self.encoding();
        }
        let guess = guess_encoding(source);
        for encoding in [
            guess,
            WINDOWS_1252,
            WINDOWS_1250,
            WINDOWS_1251,
            WINDOWS_1254,
        ] {
            let (_, _, lacks_letters) = encoding.encode(&self.letters);
            if !lacks_letters {
                return encoding;
            }
        }
        guess
    }
}

/// Turns each CRLF into LF.
pub fn with_unix_lines(bytes: Vec<u8>) -> Vec<u8> {
    if memchr::memchr(b'\r', &bytes).is_none() {
        return bytes;
    }
    let mut converted = Vec::with_capacity(bytes.len());
    for (index, &byte) in bytes.iter().enumerate() {
        if !bytes[index..].starts_with(b"\r\n") {
            converted.push(byte);
        }
    }
    converted
}
