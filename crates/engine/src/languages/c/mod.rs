//! C and C++.

mod compatibility;
mod edits;
mod errors;
mod fallbacks;
mod like_gcc;
mod outline;
mod recipes;
mod sanitizer;
mod shortcuts;

use source::syntax::Grammar;

use super::definition::{Definition, LastWords, Probe};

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
    fallbacks: fallbacks::FALLBACKS,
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
