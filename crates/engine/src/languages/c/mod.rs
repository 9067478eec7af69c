//! C and C++.

mod diagnose;
mod errors;
mod fallbacks;
pub(super) mod fast_path;
mod like_gcc;
mod outline;
mod recipes;
mod sanitizer;

use source::syntax::Grammar;

use super::definition::{
    CompilerFeatures, CrashMessages, DefaultCommands, Definition, FailureRules, Probe, Runtime,
    SourceRules, WarningFlags,
};

const SANITIZERS_REPORT: &str = "SUMMARY: AddressSanitizer";

/// With DWARF 5, addr2line 2.40 takes the lines of a header for those of the source.
const LINE_TABLE_FLAGS: &str = "-gdwarf-4 -g1";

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
        apt_package: Some("build-essential"),
        install: if cfg!(target_os = "macos") {
            Some("xcode-select --install")
        } else {
            None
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
        line_table_flag: Some(LINE_TABLE_FLAGS),
        prepare: |language, is_clang, job| {
            fast_path::reduce_overhead(language, job);
            like_gcc::conform(language, is_clang, job)
        },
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
        diagnose: diagnose::diagnose,
        release_needed: diagnose::release_needed,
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
        fast_path: fast_path::find,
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
