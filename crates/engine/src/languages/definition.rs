//! All that the grader knows about a language.

use std::path::{Path, PathBuf};

use model::{Bytes, Diagnostic, Finding, Obstacle};
use regex_lite::Regex;
use sandbox::Job;
use source::syntax::{Grammar, Outline};

use super::commands::{Commands, Values};
use super::diagnostics::diagnostics;
use super::fallback::{Fallback, Reading, Release, Trial};
use super::prebuilt::Prebuilt;
use super::project::{Arrangement, Project, Recipe};
use super::script;

/// Lists of words are one string, with spaces between them.
#[derive(Debug)]
pub struct Definition {
    pub name: &'static str,
    /// Other names that settings and Kattis packages may use.
    pub aliases: &'static str,
    /// Whether a table of its name with `endings` and a command takes nothing from this one.
    pub is_replaceable: bool,
    pub endings: &'static str,
    /// The endings of files that sources include as text.
    pub headers: &'static str,
    pub flags: &'static str,
    pub build: &'static str,
    pub run: &'static str,
    pub env: &'static str,
    pub probe: Probe,
    /// Whether it has a runtime, whose own memory is not the student's.
    pub managed: bool,
    /// For a runtime that keeps its heap within the limit by itself: what its compiler and its
    /// classes may take, beyond what the self-test shows.
    pub headroom: Bytes,
    /// Copies a line of input. A managed one also makes garbage, as any program may.
    pub self_test: Option<&'static str>,

    /// Languages of one family make a program together.
    pub family: &'static str,
    pub takes_makefile: bool,
    /// For the course's rules.
    pub grammar: Option<Grammar>,
    /// From a file's name and text.
    pub outline: fn(&str, &str) -> Outline,
    pub arrange: fn(&Project<'_>) -> Result<Arrangement, Obstacle>,
    /// For a built-in build command, with the build's folder and the path of its compiler.
    pub shortcut: fn(&Commands, &Recipe, &Path, &Path) -> Shortcut,
    /// Makes a build give the program that other machines get. It is told whether the compiler is
    /// clang in place of gcc.
    pub conform: fn(&Commands, bool, &mut Job),
    /// The names and texts of the files that such a clang needs in a build's folder.
    pub for_clang: &'static [(&'static str, &'static str)],
    pub sanitizer: Option<Sanitizer>,
    pub warm: Option<WarmCompiler>,
    /// The start of the flags that choose warnings, and the flag for the usual ones.
    pub warnings: (&'static str, &'static str),

    /// Finds a compile error's `file`, `line` and `message`, where it is not shaped like gcc's.
    pub diagnostic: Option<fn() -> &'static Regex>,
    pub fallbacks: &'static [Fallback],
    /// Of a failed build, or of a failed run.
    pub read_failure: fn(&Trial<'_>) -> Reading,
    /// The release that brought the newest thing that the failure names.
    pub release_needed: fn(&Trial<'_>) -> Option<Release>,
    pub last_words: LastWords,
}

/// More to read, and more placeholders.
pub type Survey = (Vec<PathBuf>, Values);

/// How to find a toolchain behind any shim.
#[derive(Clone, Copy, Debug)]
pub struct Probe {
    /// Make its first program say which version it is, or where it really lies.
    pub arguments: &'static str,
    /// What comes before that path in the answer. Later lines may name more prefixes.
    pub home_follows: Option<&'static str>,
    /// What comes before each folder of installed packages in the answer.
    pub packages_follow: Option<&'static str>,
    pub version: &'static str,
    /// The start of the names in `/etc` that it reads.
    pub etc: Option<&'static str>,
    pub install: &'static str,
    /// From the answer. None if a part is not installed.
    pub survey: fn(&str) -> Option<Survey>,
}

/// What a runtime prints when a program dies.
#[derive(Debug)]
pub struct LastWords {
    pub out_of_memory: &'static [&'static str],
    pub out_of_stack: &'static [&'static str],
    /// The starts of lines that only an uncaught error prints.
    pub uncaught: &'static [&'static str],
    /// What comes before the name of a module that is not there.
    pub missing_module: &'static [&'static str],
    /// Each with what the program needs that it may have had where it was written.
    pub needs: &'static [(&'static str, &'static str)],
    /// The tokens of code that prints the words of `uncaught` and goes on.
    pub imitations: &'static [&'static str],
}

/// What makes a build quicker. If a build by another command fails, the plain one is what counts.
#[derive(Default)]
pub struct Shortcut {
    /// In place of the build command, unless it is empty.
    pub command: Vec<String>,
    pub flags: Vec<String>,
    pub prebuilt: Option<Prebuilt>,
}

/// A program that does one build after another, as the built-in command would. It prints an exit
/// status on a line when it is ready, and after each request.
#[derive(Debug)]
pub struct WarmCompiler {
    pub file: &'static str,
    pub text: &'static str,
    /// Its program lies beside the compiler, and `{source}` is the folder of `file`.
    pub command: &'static str,
    /// From a build's arguments and the files in its folder. None if it needs more than its sources.
    pub request: fn(&[&str], &[String]) -> Option<String>,
}

/// How to build a program so that it explains its own crash.
#[derive(Debug)]
pub struct Sanitizer {
    pub flags: &'static str,
    pub env: (&'static str, &'static str),
    /// The start of the names of the logs that it leaves.
    pub log: &'static str,
    /// From the logs and standard error, and the names of the student's files.
    pub explain: fn(&str, &[&str]) -> Option<String>,
    /// Make it tell of memory that it has not freed, in the same logs.
    pub leak_flags: &'static str,
    pub leak_env: (&'static str, &'static str),
    /// From the same. A leak outside the student's files has no line.
    pub leaks: fn(&str, &[&str]) -> Vec<Finding>,
}

impl Definition {
    /// A language that settings add, and what any other starts from.
    pub const PLAIN: Self = Self {
        name: "",
        aliases: "",
        is_replaceable: false,
        endings: "",
        headers: "",
        flags: "",
        build: "",
        run: "{output}",
        env: "",
        probe: Probe::NONE,
        managed: false,
        headroom: Bytes(0),
        self_test: None,
        family: script::FAMILY,
        takes_makefile: false,
        grammar: None,
        outline: script::outline,
        arrange: script::arrange,
        shortcut: |_, _, _, _| Shortcut::default(),
        conform: |_, _, _| {},
        for_clang: &[],
        sanitizer: None,
        warm: None,
        warnings: ("", ""),
        diagnostic: None,
        fallbacks: &[],
        read_failure: |_| Reading::Mistake,
        release_needed: |_| None,
        last_words: LastWords::NONE,
    };

    /// The errors in `output` that have a line in one of `files`.
    pub fn diagnostics(&self, output: &str, files: &[&str]) -> Vec<Diagnostic> {
        diagnostics(output, files, self.diagnostic.map(|it| it()))
    }
}

impl Probe {
    pub const NONE: Self = Self {
        arguments: "",
        home_follows: None,
        packages_follow: None,
        version: "--version",
        etc: None,
        install: "",
        survey: |_| Some(Default::default()),
    };
}

impl LastWords {
    pub const NONE: Self = Self {
        out_of_memory: &[],
        out_of_stack: &[],
        uncaught: &[],
        missing_module: &[],
        needs: &[],
        imitations: &[],
    };
}
