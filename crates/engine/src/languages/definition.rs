//! All that the grader knows about a language.

use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use model::{Bytes, Diagnostic, Finding, Obstacle};
use regex_lite::Regex;
use rustix::process::Signal;
use sandbox::{Job, WarmStart};
use source::syntax::{Grammar, Outline};

use super::arrangement::{Arrangement, Recipe};
use super::commands::{Commands, Placeholders};
use super::diagnostics::diagnostics;
use super::evidence::{Diagnosis, Evidence, Release};
use super::fallback::Fallback;
use super::prebuilt::Prebuilt;
use super::project::Project;
use super::script;

/// A built-in language. Lists of words are one string, with spaces between them.
///
/// Each group has a `DEFAULT`, so a language states only what it needs.
#[derive(Debug)]
pub struct Definition {
    pub name: &'static str,
    /// Other names that settings and Kattis packages may use.
    pub aliases: &'static str,
    /// The endings of its source files, without the dot.
    pub endings: &'static str,
    pub commands: DefaultCommands,
    pub probe: Probe,
    /// A program that copies one line of input. With a garbage collector, it also makes garbage.
    pub self_test: Option<&'static str>,
    pub sources: SourceRules,
    pub compiler: CompilerFeatures,
    pub runtime: Runtime,
    pub failures: FailureRules,
}

/// How to build and run, unless `[language.NAME]` says otherwise. [`Commands`] lists the
/// placeholders.
#[derive(Debug)]
pub struct DefaultCommands {
    pub flags: &'static str,
    /// Empty where there is nothing to build.
    pub build: &'static str,
    pub run: &'static str,
    /// Variables for both commands, each as `NAME=value`.
    pub env: &'static str,
    /// Whether a `[language.NAME]` with `endings` and a command replaces the whole definition.
    pub is_replaceable: bool,
}

/// How to find the program among a submission's files.
#[derive(Debug)]
pub struct SourceRules {
    /// Languages of one family, such as C and C++, can make a program together.
    pub family: &'static str,
    /// The endings of files that sources include as text.
    pub headers: &'static str,
    /// For the course's rules and for fallbacks. Without one, code is read as tokens.
    pub grammar: Option<Grammar>,
    /// Tells whether a file starts a program, and which names it offers and needs.
    pub outline: fn(name: &str, text: &str) -> Outline,
    /// Chooses the files to build, once the main file is known.
    pub arrange: fn(&Project<'_>) -> Result<Arrangement, Obstacle>,
}

/// What the compiler can do besides a plain build. All of it is optional.
#[derive(Debug)]
pub struct CompilerFeatures {
    /// Whether it is gcc: a Makefile may then drive it, and clang may take its place.
    pub is_gcc: bool,
    pub warnings: WarningFlags,
    pub sanitizer: Option<Sanitizer>,
    /// For a native program: adds the lines of its addresses, and changes no code.
    pub line_table_flag: Option<&'static str>,
    /// Adjusts a build's job and its folder, so that it makes the same program on every machine.
    pub prepare: fn(&Commands, is_clang: bool, &mut Job) -> io::Result<()>,
    /// Finds a quicker way to do what the default build command would do in `folder`.
    pub fast_path: fn(&Commands, &Recipe, folder: &Path, compiler: &Path) -> FastPath,
    pub warm: Option<WarmCompiler>,
}

/// For the rule that forbids warnings.
#[derive(Clone, Copy, Debug)]
pub struct WarningFlags {
    /// How the flags that choose warnings start.
    pub prefix: &'static str,
    /// Turns on the usual warnings, where the course has chosen none.
    pub usual: &'static str,
}

/// What runs the program.
#[derive(Debug)]
pub struct Runtime {
    /// Whether it is an interpreter or has a garbage collector, whose memory is not the student's.
    pub is_managed: bool,
    /// For a runtime that keeps its heap within the limit by itself: what its compiler and its
    /// classes may take, beyond what the self-test shows.
    pub headroom: Bytes,
    pub crash_messages: CrashMessages,
    /// Sent in turn to a program that was stopped, these make it print its stack and end.
    pub stack_signals: &'static [Signal],
    /// What a fresh start may take, if it keeps output in a buffer. A run to recover that gets it.
    pub start_time: Duration,
    /// For an interpreter that can be forked once it has started.
    pub warm_start: Option<fn(preloads: &[String]) -> WarmStart>,
}

/// How to read a failed build or run, and what to try next.
#[derive(Debug)]
pub struct FailureRules {
    /// Captures a compile error's `file`, `line` and `message`, where it is not shaped like gcc's.
    pub diagnostic: Option<fn() -> &'static Regex>,
    pub fallbacks: &'static [Fallback],
    /// Tells whether the failure is the student's mistake, once no fallback is left.
    pub diagnose: fn(&Evidence<'_>) -> Diagnosis,
    /// The release that brought the newest feature that the failure names.
    pub release_needed: fn(&Evidence<'_>) -> Option<Release>,
}

/// What a toolchain needs besides its programs and their prefixes.
#[derive(Default)]
pub struct ToolchainExtras {
    pub readable: Vec<PathBuf>,
    pub placeholders: Placeholders,
}

/// How to find a toolchain behind any shim.
#[derive(Clone, Copy, Debug)]
pub struct Probe {
    /// Make its first program say which version it is, or where it really lies.
    pub arguments: &'static str,
    /// What comes before that path in the answer. Later lines may name more prefixes.
    pub home_marker: Option<&'static str>,
    /// What comes before each folder of installed packages in the answer.
    pub packages_marker: Option<&'static str>,
    /// The argument that makes it print its version.
    pub version: &'static str,
    /// The start of the names in `/etc` that it reads.
    pub etc_prefix: Option<&'static str>,
    /// The package of Debian and Ubuntu that has it.
    pub apt_package: Option<&'static str>,
    /// A command that installs it, where apt is not the usual way.
    pub install: Option<&'static str>,
    /// Reads the answer. None if a part of the toolchain is not installed.
    pub read_extras: fn(&str) -> Option<ToolchainExtras>,
}

/// What a runtime prints when a program dies.
#[derive(Debug)]
pub struct CrashMessages {
    pub out_of_memory: &'static [&'static str],
    pub out_of_stack: &'static [&'static str],
    /// The starts of lines that only an uncaught error prints.
    pub uncaught: &'static [&'static str],
    /// What comes before the name of a module that is not there.
    pub missing_module: &'static [&'static str],
    /// A message, and what it shows that the student's computer had and this one lacks.
    pub needs: &'static [(&'static str, &'static str)],
    /// The tokens of code that prints the words of `uncaught` and goes on.
    pub printed_by: &'static [&'static str],
}

/// What makes a build quicker. If a build by another command fails, the plain one is what counts.
#[derive(Default)]
pub struct FastPath {
    /// In place of the build command, if there is one.
    pub command: Option<Vec<String>>,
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
        endings: "",
        commands: DefaultCommands::DEFAULT,
        probe: Probe::NONE,
        self_test: None,
        sources: SourceRules::DEFAULT,
        compiler: CompilerFeatures::DEFAULT,
        runtime: Runtime::DEFAULT,
        failures: FailureRules::DEFAULT,
    };

    /// The errors in `output` that have a line in one of `files`.
    pub fn diagnostics(&self, output: &str, files: &[&str]) -> Vec<Diagnostic> {
        diagnostics(
            output,
            files,
            self.failures.diagnostic.map(|pattern| pattern()),
        )
    }

    /// Whether its sources include files as text, and are then linked, as in C.
    pub fn has_headers(&self) -> bool {
        !self.sources.headers.is_empty()
    }
}

impl DefaultCommands {
    /// Runs the executable that the build has made.
    pub const DEFAULT: Self = Self {
        flags: "",
        build: "",
        run: "{output}",
        env: "",
        is_replaceable: false,
    };
}

impl SourceRules {
    /// The rules for scripts: the main file is the one that no other imports.
    pub const DEFAULT: Self = Self {
        family: script::SCRIPT_FAMILY,
        headers: "",
        grammar: None,
        outline: script::outline,
        arrange: script::arrange,
    };
}

impl CompilerFeatures {
    pub const DEFAULT: Self = Self {
        is_gcc: false,
        warnings: WarningFlags {
            prefix: "",
            usual: "",
        },
        sanitizer: None,
        line_table_flag: None,
        prepare: |_, _, _| Ok(()),
        fast_path: |_, _, _, _| FastPath::default(),
        warm: None,
    };
}

impl Runtime {
    /// A native program.
    pub const DEFAULT: Self = Self {
        is_managed: false,
        headroom: Bytes(0),
        crash_messages: CrashMessages::NONE,
        stack_signals: &[],
        start_time: Duration::ZERO,
        warm_start: None,
    };
}

impl FailureRules {
    /// Errors are shaped like gcc's, and each is the student's mistake.
    pub const DEFAULT: Self = Self {
        diagnostic: None,
        fallbacks: &[],
        diagnose: |_| Diagnosis::Mistake,
        release_needed: |_| None,
    };
}

impl Probe {
    pub const NONE: Self = Self {
        arguments: "",
        home_marker: None,
        packages_marker: None,
        version: "--version",
        etc_prefix: None,
        apt_package: None,
        install: None,
        read_extras: |_| Some(ToolchainExtras::default()),
    };
}

impl CrashMessages {
    pub const NONE: Self = Self {
        out_of_memory: &[],
        out_of_stack: &[],
        uncaught: &[],
        missing_module: &[],
        needs: &[],
        printed_by: &[],
    };
}
