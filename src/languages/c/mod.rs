//! C and C++.

mod doubts;
mod outline;
mod precompiled;
mod recipes;
mod sanitizer;

use encoding_rs::{BIG5, Encoding};

use super::definition::{Definition, LastWords, Probe};
use super::encoding::recoded;
use crate::syntax::Grammar;

pub const C: Definition = Definition {
    name: "c",
    endings: "c",
    headers: "h hpp hh hxx h++ tpp ipp tcc inl inc",
    flags: "-O2",
    build: "gcc {flags} -o {output} {sources} -lm -pthread",
    probe: Probe {
        arguments: "--version",
        install: "sudo apt install build-essential",
        ..Probe::NONE
    },
    self_test: Some(include_str!("../self_test/main.c")),
    family: "c",
    takes_makefile: true,
    grammar: Some(Grammar::C),
    outline: outline::outline,
    arrange: recipes::arrange,
    mend: |bytes| recoded(bytes, encoding_with_backslashes),
    sanitizer: Some(sanitizer::SANITIZER),
    doubt_about_build: doubts::about_build,
    doubt_about_failing: doubts::about_void_main,
    ..Definition::PLAIN
};

pub const CPP: Definition = Definition {
    name: "cpp",
    aliases: "c++ cxx",
    endings: "cpp cc cxx c++ cp",
    build: "g++ {flags} -o {output} {sources} -pthread",
    grammar: Some(Grammar::Cpp),
    shortcut: precompiled::shortcut,
    doubt_about_failing: |_, _| None,
    last_words: LastWords {
        out_of_memory: &["std::bad_alloc"],
        ..LastWords::NONE
    },
    ..C
};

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
