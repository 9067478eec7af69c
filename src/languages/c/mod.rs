//! C and C++.

mod errors;
mod like_gcc;
mod outline;
mod recipes;
mod rewrites;
mod sanitizer;
mod shortcuts;
mod stand_ins;
mod standards;

use encoding_rs::{BIG5, Encoding, UTF_8};

use super::definition::{Definition, LastWords, Probe};
use super::encoding::{Alphabet, recoded};
use crate::syntax::Grammar;

const SANITIZERS_REPORT: &str = "SUMMARY: AddressSanitizer";

pub const C: Definition = Definition {
    name: "c",
    endings: "c",
    headers: "h hpp hh hxx h++ tpp ipp tcc txx icc inl inc impl def",
    flags: "-O2",
    build: "gcc {flags} -o {output} {sources} -lm -pthread",
    probe: Probe {
        arguments: "--version",
        install: match cfg!(target_os = "macos") {
            true => "xcode-select --install",
            false => "sudo apt install build-essential",
        },
        ..Probe::NONE
    },
    self_test: Some(include_str!("../self_test/main.c")),
    family: "c",
    takes_makefile: true,
    grammar: Some(Grammar::C),
    outline: outline::outline,
    arrange: recipes::arrange,
    mend,
    conform: |language, is_clang, job| {
        like_gcc::conform(language, is_clang, job);
        shortcuts::hasten(language, job);
    },
    for_clang: like_gcc::HEADERS,
    sanitizer: Some(sanitizer::SANITIZER),
    warnings: ("-W", "-Wall"),
    last_words: LastWords {
        uncaught: &[SANITIZERS_REPORT],
        ..LastWords::NONE
    },
    steps: &[
        stand_ins::cpp_in_a_c_file,
        stand_ins::headers,
        rewrites::outside_header,
        standards::newer_c,
        standards::older_c,
        stand_ins::names,
        standards::older_linking,
        rewrites::void_main,
        rewrites::bare_return,
        rewrites::loop_variables,
        rewrites::windows_main,
        rewrites::extra_qualification,
        rewrites::shadowed_parameters,
        rewrites::early_friends,
        rewrites::missing_typename,
        rewrites::exception_with_text,
        rewrites::untyped_main,
        rewrites::cleared_arrays,
        stand_ins::plain_comparison,
        standards::narrowing,
        standards::cpp14,
        standards::cpp98,
        standards::cpp20,
        standards::cpp23,
        rewrites::lenience,
        rewrites::long_formats,
        rewrites::pauses,
        standards::missing_returns,
    ],
    read_failure: errors::read_failure,
    release_needed: errors::release_needed,
    ..Definition::PLAIN
};

pub const CPP: Definition = Definition {
    name: "cpp",
    aliases: "c++ cxx",
    endings: "cpp cc cxx c++ cp",
    build: "g++ {flags} -o {output} {sources} -pthread",
    grammar: Some(Grammar::Cpp),
    shortcut: shortcuts::shortcut,
    self_test: Some(include_str!("../self_test/main.cpp")),
    last_words: LastWords {
        out_of_memory: &["std::bad_alloc"],
        needs: &[("  what():  locale::facet", "a locale that is not installed")],
        uncaught: &[SANITIZERS_REPORT],
        ..LastWords::NONE
    },
    ..C
};

/// A C program prints the bytes of its source, so those are to be the course's.
fn mend(bytes: Vec<u8>, alphabet: &Alphabet) -> Vec<u8> {
    let wanted = alphabet.encoding();
    if wanted.is_single_byte()
        && let Ok(text) = str::from_utf8(&bytes)
    {
        return wanted.encode(text).0.into_owned();
    }
    recoded(bytes, alphabet, |bytes, likeliest| {
        // In UTF-8, such a letter would not fit its `char`.
        let has_letter = || {
            bytes
                .array_windows()
                .any(|it| matches!(it, [b'\'', 0x80..=0xff, b'\'']))
        };
        match wanted == UTF_8 && !alphabet.is_ascii() && !has_letter() {
            true => Some(likeliest),
            false => encoding_with_backslashes(bytes, likeliest),
        }
    })
}

/// C takes any bytes, but in Big5, GBK and Shift-JIS a character can end in that of `\`.
fn encoding_with_backslashes(
    bytes: &[u8],
    likeliest: &'static Encoding,
) -> Option<&'static Encoding> {
    let mut such = (bytes.windows(3)).filter(|it| it[0] >= 0x80 && it[1] == b'\\');
    match likeliest.is_single_byte() {
        // A few characters are too little to guess from.
        true => such.any(|it| b"\r\n\"".contains(&it[2])).then_some(BIG5),
        false => such.next().map(|_| likeliest),
    }
}
