//! Sources that an editor has saved in an old way.

use encoding_rs::{BIG5, Encoding, UTF_8, WINDOWS_1250, WINDOWS_1251, WINDOWS_1252, WINDOWS_1254};
use model::Verdict;
use model::text::{guess_encoding, pattern};

use super::code::Code;
use super::fallback::{After, Evidence, Fallback, Fix, FixKind, Remedy, Start};
use super::is_code;
use super::project::SourceFile;

/// DOS editors end a file with it.
const END_OF_FILE_MARK: u8 = 0x1a;

/// How the course's expected output writes what is not ASCII.
#[derive(Clone, Debug, Default, Hash)]
pub struct ExpectedEncoding {
    /// The name of its encoding, unless that is UTF-8.
    legacy: Option<&'static str>,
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

/// Those of every language. They come after its own, which may have a flag for the same.
pub const FALLBACKS: &[Fallback] = &[
    Fallback {
        name: "its sources converted to UTF-8",
        after: After::Anything,
        evidence: |evidence| is_misread(evidence) && !has_flag_for_encoding(evidence),
        remedy: Remedy::Made(|evidence| {
            let fix = evidence.replace(|code| in_utf8(code, evidence.alphabet))?;
            Some(trusted(fix, evidence))
        }),
        trust: FixKind::Exact,
    },
    Fallback {
        name: "its sources cut at their end-of-file mark",
        after: After::Anything,
        evidence: |evidence| evidence.run.is_none() || evidence.ended_in(Verdict::RuntimeError),
        remedy: Remedy::Edit(|_, code| match code.bytes.last() {
            Some(&END_OF_FILE_MARK) => {
                vec![(code.bytes.len() - 1..code.bytes.len(), String::new())]
            }
            _ => Vec::new(),
        }),
        trust: FixKind::Exact,
    },
    Fallback {
        name: "input and output in the encoding of the expected files",
        after: After::Anything,
        evidence: |evidence| {
            let mut words = evidence
                .language
                .run
                .iter()
                .chain(evidence.language.env.values());
            evidence.run.is_some()
                && evidence.alphabet.encoding() != UTF_8
                && words.any(|word| word.contains("{encoding}"))
        },
        remedy: Remedy::Made(|evidence| {
            let encoding = evidence.alphabet.encoding().name().to_owned();
            Some(Fix::starting(Start::Encoding(encoding)))
        }),
        trust: FixKind::Exact,
    },
];

/// Whether the failure points to a source that is not UTF-8.
pub fn is_misread(evidence: &Evidence<'_>) -> bool {
    let complaint = pattern!(r"(?i)utf-?8|unicode error|stray|invalid or unexpected token");
    // A program in C prints the bytes of its source, which may be just those that are expected.
    let needs_letters = evidence.alphabet.encoding() == UTF_8 || evidence.language.runs_source();
    evidence
        .code
        .iter()
        .filter(|code| !is_utf8(code))
        .any(|code| {
            evidence.says(complaint)
                || hides_backslash(code, evidence.alphabet).is_some()
                || evidence.run.is_some() && needs_letters && code.uses_letters()
        })
}

/// The encoding that a compiler's flag may name: that of all sources that are not plain ASCII.
pub fn shared_encoding(evidence: &Evidence<'_>) -> Option<&'static Encoding> {
    let has_letters = |file: &SourceFile| file.text().is_ok_and(|text| !text.is_ascii());
    let mut of_staff =
        (evidence.files.iter()).filter(|file| file.is_staffs() && is_code(&file.name));
    if of_staff.any(has_letters) {
        return None;
    }
    let mut shared = None;
    for code in evidence.code.iter().filter(|code| !code.bytes.is_ascii()) {
        let encoding = encoding_of(code, evidence.alphabet);
        if encoding == UTF_8 || *shared.get_or_insert(encoding) != encoding {
            return None;
        }
    }
    shared
}

fn has_flag_for_encoding(evidence: &Evidence<'_>) -> bool {
    evidence.has_fix("-encoding") || evidence.has_fix("-finput-charset")
}

/// A letter may take more bytes in the new encoding, and overflow an array that it fitted. So where
/// only the letters were wrong, a failure that remains is for review.
pub fn trusted(mut fix: Fix, evidence: &Evidence<'_>) -> Fix {
    if evidence.run.is_some_and(|run| run.differs_only_in_letters) {
        fix.trust = FixKind::Imitation;
    }
    fix
}

fn is_utf8(code: &Code) -> bool {
    str::from_utf8(&code.bytes).is_ok()
}

fn has_legacy_tokens(code: &Code) -> bool {
    let mut tokens = code.token_ranges().into_iter();
    tokens.any(|range| str::from_utf8(&code.bytes[range]).is_err())
}

/// In Big5, GBK and Shift-JIS a character can end in the byte of `\`, which joins two lines or
/// escapes a quote.
fn hides_backslash(code: &Code, alphabet: &ExpectedEncoding) -> Option<&'static Encoding> {
    let mut such = (code.bytes.windows(3)).filter(|bytes| bytes[0] >= 0x80 && bytes[1] == b'\\');
    such.clone().next()?;
    let likeliest = alphabet.likeliest(&code.bytes);
    if likeliest.is_single_byte() {
        // A few characters are too little to guess from.
        such.any(|bytes| b"\r\n\"".contains(&bytes[2]))
            .then_some(BIG5)
    } else {
        Some(likeliest)
    }
}

/// What stands in a comment does not count against UTF-8.
fn encoding_of(code: &Code, alphabet: &ExpectedEncoding) -> &'static Encoding {
    if is_utf8(code) {
        return UTF_8;
    }
    if code.uses_letters() && !has_legacy_tokens(code) {
        return UTF_8;
    }
    hides_backslash(code, alphabet).unwrap_or_else(|| alphabet.likeliest(&code.bytes))
}

fn in_utf8(code: &Code, alphabet: &ExpectedEncoding) -> Vec<u8> {
    let (text, _) = encoding_of(code, alphabet).decode_without_bom_handling(&code.bytes);
    text.into_owned().into_bytes()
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
