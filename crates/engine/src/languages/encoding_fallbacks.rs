//! The fallbacks of every language, for sources that an editor has saved in an old way.

use encoding_rs::{BIG5, Encoding, UTF_8};
use model::Verdict;
use model::text::pattern;

use super::code::{Code, Edit};
use super::encoding::ExpectedEncoding;
use super::evidence::Evidence;
use super::fallback::{After, Fallback, Remedy};
use super::fix::{Fix, FixKind, StartWith};
use super::is_code;

/// DOS editors end a file with it.
const END_OF_FILE_MARK: u8 = 0x1a;

/// They come after a language's own, which may have a flag that does the same.
pub const FALLBACKS: &[Fallback] = &[
    Fallback {
        name: "its sources converted to UTF-8",
        after: After::Anything,
        when: "a source is not UTF-8, and no flag names its encoding",
        applies: |evidence| {
            is_misread(evidence)
                && !evidence.has_added_flag("-encoding")
                && !evidence.has_added_flag("-finput-charset")
        },
        remedy: Remedy::Custom(convert_to_utf8),
        kind: FixKind::Exact,
    },
    Fallback {
        name: "its sources cut at their end-of-file mark",
        after: After::Anything,
        when: "a source ends with the end-of-file mark of DOS",
        applies: |evidence| evidence.run.is_none() || evidence.ended_in(Verdict::RuntimeError),
        remedy: Remedy::Edit(|_, code| cut_end_of_file_mark(code)),
        kind: FixKind::Exact,
    },
    Fallback {
        name: "input and output in the encoding of the expected files",
        after: After::Anything,
        when: "the expected files are not UTF-8",
        applies: |evidence| {
            let language = evidence.language;
            let mut words = language.run.iter().chain(language.env.values());
            evidence.run.is_some()
                && !evidence.expected_encoding.is_utf8()
                && words.any(|word| word.contains("{encoding}"))
        },
        remedy: Remedy::Custom(|evidence| {
            let name = evidence.expected_encoding.encoding().name();
            Some(Fix::starting(StartWith::Encoding(name.to_owned())))
        }),
        kind: FixKind::Exact,
    },
];

/// Whether the failure points to a source that is not UTF-8.
pub fn is_misread(evidence: &Evidence<'_>) -> bool {
    let complaint = pattern!(r"(?i)utf-?8|unicode error|stray|invalid or unexpected token");
    // A program in C prints the bytes of its source, which may be just those that are expected.
    let needs_decoding = evidence.expected_encoding.is_utf8() || evidence.language.runs_source();
    evidence
        .code
        .iter()
        .filter(|code| !code.is_utf8())
        .any(|code| {
            evidence.says(complaint)
                || encoding_that_hides_backslash(code, evidence.expected_encoding).is_some()
                || (evidence.run.is_some() && needs_decoding && code.has_non_ascii_tokens())
        })
}

/// The encoding that a compiler's flag may name: that of all sources that are not plain ASCII.
pub fn shared_encoding(evidence: &Evidence<'_>) -> Option<&'static Encoding> {
    let mut staff_code = evidence
        .files
        .iter()
        .filter(|file| file.is_staffs() && is_code(&file.name));
    if staff_code.any(|file| file.text().is_ok_and(|text| !text.is_ascii())) {
        return None;
    }
    let mut shared = None;
    for code in evidence.code.iter().filter(|code| !code.bytes.is_ascii()) {
        let encoding = encoding_of(code, evidence.expected_encoding);
        if encoding == UTF_8 || shared.is_some_and(|earlier| earlier != encoding) {
            return None;
        }
        shared = Some(encoding);
    }
    shared
}

/// The kind of a fix that changes the sources' encoding. A letter may then take more bytes, and
/// overflow an array that it fitted. So where only the letters were wrong, a failure is for review.
pub fn kind_of_conversion(evidence: &Evidence<'_>) -> FixKind {
    if evidence.run.is_some_and(|run| run.differs_only_in_letters) {
        FixKind::Imitation
    } else {
        FixKind::Exact
    }
}

fn convert_to_utf8(evidence: &Evidence<'_>) -> Option<Fix> {
    let fix = evidence.rewrite(|code| {
        let encoding = encoding_of(code, evidence.expected_encoding);
        let (text, _) = encoding.decode_without_bom_handling(&code.bytes);
        text.into_owned().into_bytes()
    })?;
    Some(Fix {
        kind: kind_of_conversion(evidence),
        ..fix
    })
}

fn cut_end_of_file_mark(code: &Code) -> Vec<Edit> {
    if code.bytes.last() != Some(&END_OF_FILE_MARK) {
        return Vec::new();
    }
    let end = code.bytes.len();
    vec![Edit::remove(end - 1..end)]
}

/// What stands in a comment does not count against UTF-8.
fn encoding_of(code: &Code, expected: &ExpectedEncoding) -> &'static Encoding {
    let is_utf8 = |range| str::from_utf8(code.bytes.get(range).unwrap_or_default()).is_ok();
    if code.is_utf8()
        || (code.has_non_ascii_tokens() && code.token_ranges().into_iter().all(is_utf8))
    {
        return UTF_8;
    }
    encoding_that_hides_backslash(code, expected)
        .unwrap_or_else(|| expected.likeliest_for(&code.bytes))
}

/// In Big5, GBK and Shift-JIS a character can end in the byte of `\`, which joins two lines or
/// escapes a quote. None if the code has no such character.
fn encoding_that_hides_backslash(
    code: &Code,
    expected: &ExpectedEncoding,
) -> Option<&'static Encoding> {
    let bytes_after: Vec<u8> = code
        .bytes
        .array_windows()
        .filter(|[lead, trail, _]| !lead.is_ascii() && *trail == b'\\')
        .map(|[_, _, next]| *next)
        .collect();
    if bytes_after.is_empty() {
        return None;
    }
    let likeliest = expected.likeliest_for(&code.bytes);
    if !likeliest.is_single_byte() {
        return Some(likeliest);
    }
    // A few characters are too little to guess from, so the guess yields where it would do harm.
    bytes_after
        .iter()
        .any(|next| b"\r\n\"".contains(next))
        .then_some(BIG5)
}
