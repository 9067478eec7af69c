//! What the grader knows about each language. Nothing here runs a program: that is the job of
//! `toolchain`.
//!
//! # Adding a language
//!
//! 1. Write a [`Definition`] in a new file of this folder. This much is enough:
//!
//!    ```text
//!    pub const RUBY: Definition = Definition {
//!        name: "ruby",
//!        endings: "rb",
//!        commands: DefaultCommands {
//!            build: "ruby -c {main}",
//!            run: "ruby {flags} {main}",
//!            ..DefaultCommands::DEFAULT
//!        },
//!        probe: Probe { arguments: "--version", apt_package: Some("ruby"), ..Probe::NONE },
//!        self_test: Some("puts gets"),
//!        runtime: Runtime { is_managed: true, ..Runtime::DEFAULT },
//!        ..Definition::PLAIN
//!    };
//!    ```
//!
//!    [`commands`] lists the placeholders. A compiler writes `{output}`, which the default `run`
//!    starts. The self-test must copy one line from its input to its output.
//! 2. Name it in [`BUILT_IN`], and take its endings out of `OTHER_ENDINGS`.
//! 3. Run `autograde doctor`, which finds the toolchain and runs the self-test in the sandbox. Then
//!    add the language to `tests/cli/languages.rs` and to the manual.
//!
//! Each other part of a definition has a default, so add it when the language needs it:
//!
//! | Set | If | See |
//! |---|---|---|
//! | `probe.home_marker` | The program on the `PATH` may be a shim, or needs its home folder | `javascript.rs` |
//! | `sources.family`, `outline`, `arrange` | A program starts at a `main`, or several files are compiled together. By default, the main file is the one that no other imports | `go.rs` |
//! | `runtime.crash_messages` | A lack of memory or stack shows only in what the runtime prints | `rust.rs` |
//! | `runtime.stack_signals`, `compiler.line_table_flag` | Students are to learn where a stopped program was | `go.rs`, `rust.rs` |
//! | `failures.diagnostic` | Compile errors do not look like `file:line: message` | `csharp.rs` |
//! | `failures.diagnose`, `release_needed` | A failure may be this machine's fault, such as a missing library | `go.rs` |
//! | `failures.fallbacks` | Code that works on a student's computer may need a fix here | [`fallback`] |
//! | `compiler` | It has warnings, a sanitizer or a faster way to build | `python/mod.rs` |
//!
//! [`frameworks`] tells how to add a test framework.

mod arrangement;
mod build_systems;
mod c;
mod clang_messages;
mod code;
mod commands;
mod csharp;
mod definition;
pub(crate) mod diagnostics;
mod encoding;
mod encoding_fallbacks;
mod evidence;
pub(crate) mod exits;
mod fallback;
mod fix;
pub mod frameworks;
mod go;
mod java;
mod javascript;
mod language;
pub(crate) mod name_errors;
pub(crate) mod own_lines;
mod prebuilt;
mod project;
mod python;
mod rust;
mod script;
pub(crate) mod stacks;
pub(crate) mod traces;

pub(crate) use arrangement::{Alias, Arrangement, Recipe};
pub(crate) use build_systems::{BUILD_SYSTEMS, BuildSystem};
pub(crate) use clang_messages::as_gcc;
pub(crate) use code::Code;
pub(crate) use commands::{
    Commands, Placeholder, Placeholders, expand, expand_word, memory_placeholders, split_words,
};
pub(crate) use definition::{CrashMessages, Definition, Sanitizer, WarmCompiler};
pub(crate) use encoding::{ExpectedEncoding, with_unix_lines};
pub(crate) use evidence::{Diagnosis, Evidence, Release, RunSummary};
pub(crate) use fix::{Fix, FixKind, MAX_FIXES, StartWith};
pub use language::Language;
pub(crate) use language::language_of;
use model::names::has_ending;
pub(crate) use prebuilt::{Artifact, HeaderSet, Prebuilt, PrebuiltUsage, Precompilable};
pub(crate) use project::{Project, SourceFile, SourceUnit};
pub(crate) use script::SCRIPT_FAMILY;

/// Those likeliest to be installed come first.
pub(crate) static BUILT_IN: &[Definition] = &[
    c::C,
    c::CPP,
    python::PYTHON,
    java::JAVA,
    javascript::JAVASCRIPT,
    rust::RUST,
    go::GO,
    csharp::CSHARP,
];

/// The endings of languages that are not built in, but that an assignment may add.
const OTHER_ENDINGS: &str = "py3 pyw ts kt scala swift m rb pl php lua r jl hs ml rkt scm lisp \
    clj erl ex exs dart zig nim pas f f90 adb ads s asm sh sql";

/// The built-in language with this name or alias, in any letter case.
pub fn named(typed: &str) -> Option<&'static Definition> {
    BUILT_IN.iter().find(|language| {
        let mut aliases = language.aliases.split_whitespace();
        language.name.eq_ignore_ascii_case(typed)
            || aliases.any(|alias| alias.eq_ignore_ascii_case(typed))
    })
}

/// The built-in language that has the file as a source.
pub fn of_source(file: &str) -> Option<&'static Definition> {
    BUILT_IN
        .iter()
        .find(|language| has_ending(file, language.endings.split_whitespace()))
}

/// The built-in language that has the file as a header.
pub fn of_header(file: &str) -> Option<&'static Definition> {
    BUILT_IN
        .iter()
        .find(|language| has_ending(file, language.sources.headers.split_whitespace()))
}

/// Whether the file is named like code in any language, built in or not.
pub fn is_code(file: &str) -> bool {
    of_source(file).is_some()
        || of_header(file).is_some()
        || has_ending(file, OTHER_ENDINGS.split(' '))
}

/// One kind of message of all runtimes, for a binary or a script, whose runtime is not known.
pub(crate) fn crash_messages<T: 'static>(
    kind: fn(&CrashMessages) -> &'static [T],
) -> impl Iterator<Item = &'static T> {
    BUILT_IN
        .iter()
        .flat_map(move |language| kind(&language.runtime.crash_messages))
}
