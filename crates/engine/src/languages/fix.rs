//! A fallback's remedy, worked out for one program.

use model::{Cause, ReviewCondition};
use serde::{Deserialize, Serialize};

use super::commands::split_words;

/// Holds the files that fixes add to a build.
pub const FIX_FOLDER: &str = ".fallback";
/// More than any real program has needed.
pub const MAX_FIXES: usize = 10;

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Fix {
    pub name: String,
    /// They come before the sources.
    pub arguments: Vec<String>,
    /// The name and bytes of each file that is added to the build, or replaces the student's.
    pub files: Vec<(String, Vec<u8>)>,
    pub start: Option<StartWith>,
    pub kind: FixKind,
}

/// Another way to start the program.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum StartWith {
    Script(String),
    Class(String),
    /// The encoding of its input and output.
    Encoding(String),
}

/// What it means that a program needed a fix.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum FixKind {
    /// The program is judged as on the student's own computer.
    #[default]
    Exact,
    /// Like `Exact`, but the fix also refuses code. It is kept only where it leaves fewer errors.
    Dialect,
    /// The fix keeps the meaning that another compiler gives the code. A failed case stands, but a
    /// build that still fails may be for review.
    Extension,
    /// Another system is only imitated, so a failure that remains is for review.
    Imitation,
    /// A person must say whether the course takes such a program.
    OtherLanguage,
    /// It was written for a later release, so a failure that remains is for review.
    OlderRelease,
    /// Its runs are only evidence for the next fix, which takes its place.
    Probe,
}

impl FixKind {
    /// Whether it shows that the code was written for another toolchain.
    pub fn is_foreign(self) -> bool {
        !matches!(self, Self::Exact | Self::Dialect | Self::Probe)
    }

    /// `is_strict` tells whether the course's flags are there to refuse what a fix may let pass.
    pub fn doubt(self, is_strict: bool) -> Option<(Cause, ReviewCondition)> {
        let condition = if is_strict {
            ReviewCondition::Always
        } else {
            ReviewCondition::UnlessAllPass
        };
        match self {
            Self::Exact | Self::Dialect | Self::Probe => None,
            Self::Extension => is_strict.then_some((Cause::OtherSystem, condition)),
            Self::Imitation => Some((Cause::OtherSystem, condition)),
            Self::OtherLanguage => Some((Cause::OtherSystem, ReviewCondition::Always)),
            Self::OlderRelease => Some((Cause::TooNew, condition)),
        }
    }
}

impl Fix {
    pub(crate) fn of_flags(flags: &str) -> Self {
        Self {
            arguments: split_words(flags),
            ..Self::default()
        }
    }

    /// Includes a C header before each source.
    pub fn of_header(name: &str, text: &str) -> Self {
        let file = format!("{FIX_FOLDER}/{name}");
        // No warning is given for a system's header.
        let text = format!("#pragma GCC system_header\n{text}");
        Self::of_flags(&format!("-include {file}")).with_file(file, text)
    }

    pub fn starting(start: StartWith) -> Self {
        Self {
            start: Some(start),
            ..Self::default()
        }
    }

    pub(crate) fn with_file(mut self, name: impl Into<String>, text: impl Into<Vec<u8>>) -> Self {
        self.files.push((name.into(), text.into()));
        self
    }

    /// Adds a source file of the grader's to those that are compiled.
    pub fn with_source(mut self, name: &str, text: impl Into<Vec<u8>>) -> Self {
        let file = format!("{FIX_FOLDER}/{name}");
        self.arguments.push(file.clone());
        self.with_file(file, text)
    }

    pub(crate) fn has_same_effect(&self, other: &Self) -> bool {
        self.arguments == other.arguments && self.files == other.files && self.start == other.start
    }

    /// The names of `fixes`, as a note lists them.
    pub fn names<'a>(fixes: impl IntoIterator<Item = &'a Self>) -> String {
        let names: Vec<&str> = fixes.into_iter().map(|fix| fix.name.as_str()).collect();
        names.join("; ")
    }
}
