//! What is tried once the student's own bytes have failed to build, or have failed a case.
//!
//! Each language has a table of [`Fallback`]s. The first row whose evidence holds and whose remedy
//! is new gives a [`Fix`]. Fixes add up: the next row is chosen by what the last try has shown.

use model::names::base_name;
use model::{Cause, Stands, Verdict};
use regex_lite::Regex;
use serde::{Deserialize, Serialize};

use super::code::{Code, Edit};
use super::commands::{Commands, words};
use super::encoding::ExpectedEncoding;
use super::project::SourceFile;

/// Holds the files that fixes add to a build.
pub const FOLDER: &str = ".fallback";

/// A toolchain's major and minor version.
pub type Release = (u32, u32);

/// One build, perhaps with a run, and what came of it.
pub struct Evidence<'a> {
    pub language: &'a Commands,
    /// Asking may start a process.
    pub release: &'a dyn Fn() -> Release,
    pub is_clang: bool,
    pub is_suite: bool,
    pub alphabet: &'a ExpectedEncoding,
    pub main: &'a str,
    pub class: &'a str,
    pub files: &'a [SourceFile],
    /// The student's files that are part of the build, with the edits so far.
    pub code: &'a [Code],
    pub fixes: &'a [Fix],
    /// What the compiler said, in gcc's words. Of a build that succeeded, the warnings.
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
    /// Whether the output is right but for what is not ASCII.
    pub differs_only_in_letters: bool,
}

#[derive(Debug)]
pub struct Fallback {
    /// Follows "built with". Students read it, so it quotes nothing that a compiler or a run said.
    pub name: &'static str,
    pub after: After,
    pub evidence: fn(&Evidence<'_>) -> bool,
    pub remedy: Remedy,
    pub trust: FixKind,
}

#[derive(Clone, Copy, Debug)]
pub enum After {
    FailedBuild,
    FailedRun,
    /// Either, and also before a reference solution runs, which has no way to fail.
    Anything,
}

/// From the mildest to the last resort.
#[derive(Debug)]
pub enum Remedy {
    Flags(&'static str),
    /// A header that comes before each source: its name and text.
    Header(&'static str, &'static str),
    /// For a fix that depends on the code. Unless it has a name, it gets that of its row.
    Made(fn(&Evidence<'_>) -> Option<Fix>),
    Edit(fn(&Evidence<'_>, &Code) -> Vec<Edit>),
}

/// What it means that a program needed a fix.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum FixKind {
    /// It is judged as on the student's own computer.
    #[default]
    Exact,
    /// So it is, but the fix also refuses code. It is kept only where it leaves fewer errors.
    Dialect,
    /// Another system is only imitated, so a failure that remains is for review.
    Imitation,
    /// Whether the course takes such a program is for a person to say.
    OtherLanguage,
    /// It was written for a later release, so a failure that remains is for review.
    OlderRelease,
}

/// A remedy, worked out for one program.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Fix {
    pub name: String,
    /// They come before the sources.
    pub arguments: Vec<String>,
    /// Added to the build, or in place of the student's.
    pub files: Vec<(String, Vec<u8>)>,
    pub start: Option<Start>,
    pub trust: FixKind,
}

/// Another way to start the program.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Start {
    Script(String),
    Class(String),
    /// Of its input and output.
    Encoding(String),
}

/// What a failure says about the code, once no fallback is left.
pub enum Diagnosis {
    /// It would fail anywhere.
    Mistake,
    /// Another compiler might take it.
    Unclear,
    Doubtful(Cause, String),
}

impl Fallback {
    pub fn offer(&self, evidence: &Evidence<'_>) -> Option<Fix> {
        let is_due = match self.after {
            After::FailedBuild => evidence.run.is_none(),
            After::FailedRun => evidence.run.is_some_and(|run| !run.verdict.passed()),
            After::Anything => true,
        };
        if !is_due || !(self.evidence)(evidence) {
            return None;
        }
        let mut fix = match self.remedy {
            Remedy::Flags(flags) => Fix::of_flags(flags),
            Remedy::Header(name, text) => Fix::of_header(name, text),
            Remedy::Made(make) => make(evidence)?,
            Remedy::Edit(edits) => evidence.edit(|code| edits(evidence, code))?,
        };
        if fix.name.is_empty() {
            fix.name = self.name.to_owned();
        }
        if fix.trust == FixKind::Exact {
            fix.trust = self.trust;
        }
        let has_flags = fix.arguments.iter().any(|word| word.starts_with('-'));
        (!has_flags || evidence.language.takes_flags()).then_some(fix)
    }
}

impl FixKind {
    pub fn doubt(self) -> Option<(Cause, Stands)> {
        match self {
            Self::Exact | Self::Dialect => None,
            Self::Imitation => Some((Cause::OtherSystem, Stands::UnlessAllPass)),
            Self::OtherLanguage => Some((Cause::OtherSystem, Stands::Always)),
            Self::OlderRelease => Some((Cause::TooNew, Stands::UnlessAllPass)),
        }
    }
}

impl Evidence<'_> {
    /// The errors of whichever failed, the build or the run.
    pub fn errors(&self) -> &str {
        self.run.map_or(self.output, |run| &run.errors)
    }

    pub fn says(&self, pattern: &Regex) -> bool {
        pattern.is_match(self.errors())
    }

    /// The files that the errors, or their traces, pass through.
    pub fn named_in_errors(&self) -> Vec<&Code> {
        let is_named = |code: &&Code| self.errors().contains(base_name(&code.name));
        self.code.iter().filter(is_named).collect()
    }

    pub fn ended_in(&self, verdict: Verdict) -> bool {
        self.run.is_some_and(|run| run.verdict == verdict)
    }

    /// Whether the student's code has these tokens in a row.
    pub fn has_tokens(&self, tokens: &str) -> bool {
        self.code.iter().any(|code| code.has_tokens(tokens))
    }

    /// Whether a fix so far has an argument that starts so, or has added a file whose name ends so.
    pub fn has_fix(&self, mark: &str) -> bool {
        self.fixes.iter().any(|fix| {
            fix.arguments.iter().any(|word| word.starts_with(mark))
                || fix.files.iter().any(|(name, _)| name.ends_with(mark))
        })
    }

    pub fn parses(&self) -> bool {
        self.code.iter().all(Code::parses)
    }

    /// None if that changes no file.
    pub fn edit(&self, edits: impl Fn(&Code) -> Vec<Edit>) -> Option<Fix> {
        self.replace(|code| code.edited(edits(code)))
    }

    /// None if that changes no file.
    pub fn replace(&self, new_bytes: impl Fn(&Code) -> Vec<u8>) -> Option<Fix> {
        let mut fix = Fix::default();
        for code in self.code {
            let bytes = new_bytes(code);
            if bytes != code.bytes {
                fix = fix.with_file(&code.name, bytes);
            }
        }
        (!fix.files.is_empty()).then_some(fix)
    }
}

impl Fix {
    pub fn of_flags(flags: &str) -> Self {
        Self {
            arguments: words(flags),
            ..Self::default()
        }
    }

    pub fn of_header(name: &str, text: &str) -> Self {
        let file = format!("{FOLDER}/{name}");
        // No warning is given for a system's header.
        let text = format!("#pragma GCC system_header\n{text}");
        Self::of_flags(&format!("-include {file}")).with_file(file, text)
    }

    pub fn starting(start: Start) -> Self {
        Self {
            start: Some(start),
            ..Self::default()
        }
    }

    /// Whether it changes just what `other` does.
    pub fn does(&self, other: &Self) -> bool {
        (&self.arguments, &self.files, &self.start)
            == (&other.arguments, &other.files, &other.start)
    }

    pub fn with_file(mut self, name: impl Into<String>, text: impl Into<Vec<u8>>) -> Self {
        self.files.push((name.into(), text.into()));
        self
    }
}

/// The latest release among those of the patterns that match `errors`.
pub fn latest<'a>(
    features: impl IntoIterator<Item = (Release, &'a Regex)>,
    errors: &str,
) -> Option<Release> {
    let found = (features.into_iter()).filter(|(_, pattern)| pattern.is_match(errors));
    found.map(|(release, _)| release).max()
}
