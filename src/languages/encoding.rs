//! Sources that an editor has saved in an old way.

use encoding_rs::{Encoding, UTF_8, WINDOWS_1250, WINDOWS_1251, WINDOWS_1252, WINDOWS_1254};

use crate::text::guess_encoding;

/// DOS editors end a file with it.
const END_OF_FILE_MARK: u8 = 0x1a;

/// How the course's expected output writes what is not ASCII.
#[derive(Clone, Debug, Default, Hash)]
pub struct Alphabet {
    /// The name of its encoding, unless that is UTF-8.
    legacy: Option<&'static str>,
    letters: String,
}

impl Alphabet {
    pub fn of(expected: &[u8]) -> Self {
        let legacy = str::from_utf8(expected)
            .is_err()
            .then(|| guess_encoding(expected));
        let text = legacy
            .unwrap_or(UTF_8)
            .decode_without_bom_handling(expected)
            .0;
        let letters: std::collections::BTreeSet<char> =
            text.chars().filter(|it| !it.is_ascii()).collect();
        Self {
            legacy: legacy.map(Encoding::name),
            letters: letters.into_iter().collect(),
        }
    }

    pub fn is_ascii(&self) -> bool {
        self.letters.is_empty()
    }

    pub fn encoding(&self) -> &'static Encoding {
        let named = self
            .legacy
            .and_then(|it| Encoding::for_label(it.as_bytes()));
        named.unwrap_or(UTF_8)
    }

    /// A few letters are too little to guess from, so one that can write the course's comes first.
    fn likeliest(&self, source: &[u8]) -> &'static Encoding {
        let guess = guess_encoding(source);
        let usual = [
            guess,
            WINDOWS_1252,
            WINDOWS_1250,
            WINDOWS_1251,
            WINDOWS_1254,
        ];
        let can_write = |it: &&'static Encoding| !it.encode(&self.letters).2;
        match self.legacy {
            Some(_) => self.encoding(),
            None => usual.into_iter().find(can_write).unwrap_or(guess),
        }
    }
}

/// UTF-8, where `choose` names an encoding from the bytes and the likeliest one.
pub fn recoded(
    mut bytes: Vec<u8>,
    alphabet: &Alphabet,
    choose: impl Fn(&[u8], &'static Encoding) -> Option<&'static Encoding>,
) -> Vec<u8> {
    bytes.pop_if(|last| *last == END_OF_FILE_MARK);
    let is_legacy = str::from_utf8(&bytes).is_err();
    match is_legacy
        .then(|| choose(&bytes, alphabet.likeliest(&bytes)))
        .flatten()
    {
        Some(encoding) => encoding
            .decode_without_bom_handling(&bytes)
            .0
            .into_owned()
            .into_bytes(),
        None => bytes,
    }
}

/// A shell takes the CR of a Windows line end for part of a word.
pub fn with_unix_lines(bytes: Vec<u8>) -> Vec<u8> {
    if memchr::memchr(b'\r', &bytes).is_none() {
        return bytes;
    }
    let is_kept = |at: &usize| !bytes[*at..].starts_with(b"\r\n");
    (0..bytes.len())
        .filter(is_kept)
        .map(|at| bytes[at])
        .collect()
}
