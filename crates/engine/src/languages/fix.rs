//! A fallback's remedy, worked out for one program.

use model::{Cause, Stands};
use serde::{Deserialize, Serialize};

use super::commands::split_words;

/// Holds the files that fixes add to a build.
pub const FIX_FOLDER: &str = ".fallback";
/// More than any real program has needed.
pub const MOST_FIXES: usize = 10;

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
    /// Another system is only imitated, so a failure that remains is for review.
    Imitation,
    /// A person must say whether the course takes such a program.
    OtherLanguage,
    /// It was written for a later release, so a failure that remains is for review.
    OlderRelease,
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

impl Fix {
    pub fn of_flags(flags: &str) -> Self {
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

    pub fn with_file(mut self, name: impl Into<String>, text: impl Into<Vec<u8>>) -> Self {
        self.files.push((name.into(), text.into()));
        self
    }

    /// Adds a source file of the grader's to those that are compiled.
    pub fn with_source(mut self, name: &str, text: impl Into<Vec<u8>>) -> Self {
        let file = format!("{FIX_FOLDER}/{name}");
        self.arguments.push(file.clone());
        self.with_file(file, text)
    }

    pub fn has_same_effect(&self, other: &Self) -> bool {
        self.arguments == other.arguments && self.files == other.files && self.start == other.start
    }

    /// The names of `fixes`, as a note lists them.
    pub fn names<'a>(fixes: impl IntoIterator<Item = &'a Self>) -> String {
        let names: Vec<&str> = fixes.into_iter().map(|fix| fix.name.as_str()).collect();
        names.join("; ")
    }
}
