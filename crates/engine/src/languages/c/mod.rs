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

use super::definition::{
    CompilerFeatures, CrashMessages, DefaultCommands, Definition, FailureRules, Probe, Runtime,
    SourceRules, WarningFlags,
};

const SANITIZERS_REPORT: &str = "SUMMARY: AddressSanitizer";

pub const C: Definition = Definition {
    name: "c",
    endings: "c",
    commands: DefaultCommands {
        flags: "-O2",
        build: "gcc {flags} -o {output} {sources} -lm -pthread",
        ..DefaultCommands::DEFAULT
    },
    probe: Probe {
        arguments: "--version",
        install: match cfg!(target_os = "macos") {
            true => "xcode-select --install",
            false => "sudo apt install build-essential",
        },
        ..Probe::NONE
    },
    self_test: Some(include_str!("../self_test/main.c")),
    sources: SourceRules {
        family: "c",
        headers: "h hpp hh hxx h++ tpp ipp tcc txx icc inl inc impl def",
        grammar: Some(Grammar::C),
        outline: outline::outline,
        arrange: recipes::arrange,
    },
    compiler: CompilerFeatures {
        is_gcc: true,
        warnings: WarningFlags {
            prefix: "-W",
            usual: "-Wall",
        },
        sanitizer: Some(sanitizer::SANITIZER),
        conform: |language, is_clang, job| {
            like_gcc::conform(language, is_clang, job);
            shortcuts::hasten(language, job);
        },
        for_clang: like_gcc::HEADERS,
        ..CompilerFeatures::DEFAULT
    },
    runtime: Runtime {
        crash_messages: CrashMessages {
            uncaught: &[SANITIZERS_REPORT],
            ..CrashMessages::NONE
        },
        ..Runtime::DEFAULT
    },
    failures: FailureRules {
        fallbacks: fallbacks::FALLBACKS,
        diagnose: errors::diagnose,
        release_needed: errors::release_needed,
        ..FailureRules::DEFAULT
    },
    ..Definition::PLAIN
};

pub const CPP: Definition = Definition {
    name: "cpp",
    aliases: "c++ cxx",
    endings: "cpp cc cxx c++ cp",
    commands: DefaultCommands {
        build: "g++ {flags} -o {output} {sources} -pthread",
        ..C.commands
    },
    self_test: Some(include_str!("../self_test/main.cpp")),
    sources: SourceRules {
        grammar: Some(Grammar::Cpp),
        ..C.sources
    },
    compiler: CompilerFeatures {
        shortcut: shortcuts::shortcut,
        ..C.compiler
    },
    runtime: Runtime {
        crash_messages: CrashMessages {
            out_of_memory: &["std::bad_alloc"],
            needs: &[("  what():  locale::facet", "a locale that is not installed")],
            uncaught: &[SANITIZERS_REPORT],
            ..CrashMessages::NONE
        },
        ..C.runtime
    },
    ..C
};
