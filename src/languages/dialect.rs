//! What a language makes of a build: another dialect to try, or whose fault the failure is.

use std::collections::BTreeMap;
use std::ops::Range;

use regex_lite::Regex;

use super::commands::{Commands, words};
use super::project::SourceFile;
use crate::model::{Cause, Stands};
use crate::syntax::{Grammar, parse};

/// A toolchain's major and minor version.
pub type Release = (u32, u32);

/// Text for a range of a [`Code`].
pub type Edit = (Range<usize>, String);

/// One of the student's sources, as the compiler gets it.
#[derive(Clone)]
pub struct Code {
    bytes: Vec<u8>,
    /// With `_` for each other byte, so that a place in it is the same place in any encoding.
    pub ascii: String,
}

/// One build, and what came of it.
pub struct Trial<'a> {
    pub language: &'a Commands,
    /// Asking may start a process.
    pub release: &'a dyn Fn() -> Release,
    pub main: &'a str,
    pub files: &'a [SourceFile],
    pub code: &'a BTreeMap<String, Code>,
    pub steps: &'a [Step],
    pub is_built: bool,
    pub output: &'a str,
}

/// A change to a build, towards the compiler that the code was written for.
#[derive(Clone, Default, PartialEq)]
pub struct Step {
    /// Follows "built with". Students read it, so it quotes nothing that the compiler said.
    pub name: String,
    pub flags: Vec<String>,
    /// Added to the build, or in place of the student's.
    pub files: Vec<(String, Vec<u8>)>,
    /// For a step that only imitates another system.
    pub doubt: Option<(Cause, Stands)>,
    /// Whether it also refuses code, and so is kept only where it leaves fewer errors.
    pub is_trade: bool,
}

/// What a compiler's errors say about the code.
pub enum Reading {
    /// No compiler would take it.
    Mistake,
    /// Another compiler might take it.
    Unclear,
    Doubtful(Cause, String),
}

impl Code {
    pub fn new(bytes: Vec<u8>) -> Self {
        let plain = |byte: &u8| if byte.is_ascii() { *byte as char } else { '_' };
        let ascii = bytes.iter().map(plain).collect();
        Self { bytes, ascii }
    }

    /// Of edits that overlap, the first counts.
    fn edited(&self, mut edits: Vec<Edit>) -> Vec<u8> {
        edits.sort_by_key(|(range, _)| (range.start, range.end));
        let (mut bytes, mut at) = (Vec::new(), 0);
        for (range, text) in edits {
            if let Some(kept) = self.bytes.get(at..range.start) {
                bytes.extend([kept, text.as_bytes()].concat());
                at = range.end;
            }
        }
        bytes.extend(self.bytes.get(at..).unwrap_or_default());
        bytes
    }
}

impl Trial<'_> {
    /// Whether the student's code has a match.
    pub fn has(&self, pattern: &Regex) -> bool {
        self.code.values().any(|it| pattern.is_match(&it.ascii))
    }

    /// Quicker than [`Self::has`].
    pub fn holds(&self, text: &str) -> bool {
        self.code.values().any(|it| it.ascii.contains(text))
    }

    pub fn parses(&self, grammar: Grammar) -> bool {
        let parses =
            |it: &Code| parse(grammar, &it.ascii).is_some_and(|it| !it.root_node().has_error());
        self.code.values().all(parses)
    }

    /// A step that edits the student's code, if `edits` finds anything in a file's name and text.
    pub fn rewrite(&self, name: &str, edits: impl Fn(&str, &str) -> Vec<Edit>) -> Option<Step> {
        let edited = self.code.iter().filter_map(|(file, code)| {
            let edits = edits(file, &code.ascii);
            (!edits.is_empty()).then(|| (file.clone(), code.edited(edits)))
        });
        let files: Vec<_> = edited.collect();
        (!files.is_empty()).then(|| Step {
            name: name.to_owned(),
            files,
            ..Step::default()
        })
    }

    /// Puts `text` in place of the first group of each match.
    pub fn replace(&self, name: &str, pattern: &Regex, text: &str) -> Option<Step> {
        self.rewrite(name, |_, code| {
            let places = pattern.captures_iter(code).filter_map(|it| it.get(1));
            places.map(|it| (it.range(), text.to_owned())).collect()
        })
    }
}

impl Step {
    pub fn of_flags(name: &str, flags: &str) -> Self {
        Self {
            name: name.to_owned(),
            flags: words(flags),
            ..Self::default()
        }
    }

    pub fn trade(self) -> Self {
        Self {
            is_trade: true,
            ..self
        }
    }

    pub fn foreign(self) -> Self {
        Self {
            doubt: Some((Cause::OtherSystem, Stands::UnlessAllPass)),
            ..self
        }
    }

    pub fn with_file(mut self, name: impl Into<String>, text: impl Into<Vec<u8>>) -> Self {
        self.files.push((name.into(), text.into()));
        self
    }
}

/// The latest release among those of the patterns that `matches`.
pub fn latest<'a>(
    features: impl IntoIterator<Item = (Release, &'a Regex)>,
    matches: impl Fn(&Regex) -> bool,
) -> Option<Release> {
    let found = features.into_iter().filter(|(_, it)| matches(it));
    found.map(|(release, _)| release).max()
}
