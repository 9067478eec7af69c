//! What a language is shown of a failed build or run, to choose a fallback or to tell whose fault it is.

use std::fmt;

use model::names::base_name;
use model::{Cause, Verdict};
use regex_lite::Regex;

use super::code::{Code, Edit};
use super::commands::Commands;
use super::encoding::ExpectedEncoding;
use super::fix::Fix;
use super::project::SourceFile;

/// One build, perhaps with a run, and what came of it.
pub struct Evidence<'a> {
    pub language: &'a Commands,
    /// It may start a process, so it is called only where the release matters.
    pub find_release: Box<dyn Fn() -> Release + 'a>,
    pub is_clang: bool,
    pub is_suite: bool,
    pub expected_encoding: &'a ExpectedEncoding,
    pub main: &'a str,
    pub class: &'a str,
    /// All files, code or not, the staff's included.
    pub files: &'a [SourceFile],
    /// The student's files that are part of the build, with the edits so far.
    pub code: &'a [Code],
    /// The fixes that the build already has.
    pub fixes: &'a [Fix],
    /// What the compiler said, in gcc's words. Only the warnings, if the build succeeded.
    pub output: &'a str,
    /// None if the build failed.
    pub run: Option<&'a RunSummary>,
}

/// How a run on one case went.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct RunSummary {
    /// `Accepted` for a reference solution, whose output nothing can check.
    pub verdict: Verdict,
    /// Its standard error, or what a framework says of the test.
    pub errors: String,
    /// Whether the output is right except for what is not ASCII.
    pub differs_only_in_letters: bool,
}

/// What a failure says about the code, once no fallback is left.
pub enum Diagnosis {
    /// It would fail anywhere.
    Mistake,
    /// Another compiler might take it.
    Unclear,
    /// A person should look, for this reason.
    Doubtful(Cause, String),
}

/// A toolchain's version.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Release {
    pub major: u32,
    pub minor: u32,
}

impl Release {
    pub const fn new(major: u32, minor: u32) -> Self {
        Self { major, minor }
    }

    /// The latest of the releases whose pattern matches `errors`.
    pub(crate) fn latest_matching(errors: &str, features: &[(Self, &Regex)]) -> Option<Self> {
        let matching = features
            .iter()
            .filter(|(_, pattern)| pattern.is_match(errors));
        matching.map(|(release, _)| *release).max()
    }
}

impl fmt::Display for Release {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}.{}", self.major, self.minor)
    }
}

impl Evidence<'_> {
    /// The release that is installed.
    pub fn release(&self) -> Release {
        (self.find_release)()
    }

    /// The errors of whichever failed, the build or the run.
    pub fn errors(&self) -> &str {
        self.run.map_or(self.output, |run| &run.errors)
    }

    /// Whether the errors match.
    pub fn says(&self, pattern: &Regex) -> bool {
        pattern.is_match(self.errors())
    }

    /// The files that the errors, or their traces, pass through.
    pub(crate) fn code_named_in_errors(&self) -> Vec<&Code> {
        self.code
            .iter()
            .filter(|code| self.errors().contains(base_name(&code.name)))
            .collect()
    }

    pub(crate) fn ended_in(&self, verdict: Verdict) -> bool {
        self.run.is_some_and(|run| run.verdict == verdict)
    }

    /// Whether the student's code has these tokens in a row.
    pub(crate) fn has_tokens(&self, tokens: &str) -> bool {
        self.code.iter().any(|code| code.has_tokens(tokens))
    }

    /// Whether it has any of these rows of tokens.
    pub(crate) fn has_any_tokens(&self, rows: &[&str]) -> bool {
        rows.iter().any(|tokens| self.has_tokens(tokens))
    }

    pub(crate) fn parses(&self) -> bool {
        self.code.iter().all(Code::parses)
    }

    /// Whether an earlier fix has added a flag that starts with `prefix`.
    pub(crate) fn has_added_flag(&self, prefix: &str) -> bool {
        self.fixes
            .iter()
            .flat_map(|fix| &fix.arguments)
            .any(|word| word.starts_with(prefix))
    }

    /// Whether an earlier fix has added a file with this base name.
    pub(crate) fn has_added_file(&self, name: &str) -> bool {
        self.fixes
            .iter()
            .flat_map(|fix| &fix.files)
            .any(|(added, _)| base_name(added) == name)
    }

    /// A fix that makes the given edits in each file. None if that changes nothing.
    pub fn edit(&self, edits_of: impl Fn(&Code) -> Vec<Edit>) -> Option<Fix> {
        self.rewrite(|code| code.edited(edits_of(code)))
    }

    /// A fix that gives each file new bytes. None if that changes nothing.
    pub fn rewrite(&self, new_bytes_of: impl Fn(&Code) -> Vec<u8>) -> Option<Fix> {
        let mut fix = Fix::default();
        for code in self.code {
            let bytes = new_bytes_of(code);
            if bytes != code.bytes {
                fix = fix.with_file(&code.name, bytes);
            }
        }
        (!fix.files.is_empty()).then_some(fix)
    }
}
