//! A look into a source file, where names alone do not say what belongs together.

use std::collections::HashSet;
use std::io::Read;

use model::Obstacle;
use model::log::OrLog;
use model::notebook::{Notebook, is_notebook};
use model::text::decoded;
use source::syntax::Outline;
use source::syntax::tokens::{is_name, words};

use super::item::FileData;
use super::{names, obstacle};
use crate::languages::{is_code, of_header, of_source};

/// How much of each source is read.
const READ_BYTES: u64 = 256 << 10;

pub struct SourceText {
    pub text: String,
    /// Empty where the language is not built in.
    pub outline: Outline,
}

impl SourceText {
    pub fn read(name: &str, data: &FileData) -> Result<Self, Obstacle> {
        let bytes = if is_notebook(name) {
            let whole = data.head(data.size).map_err(|error| error.about(name))?;
            let notebook = Notebook::parse(&whole).or_log("read a notebook");
            notebook.unwrap_or_default().listing().into_bytes()
        } else {
            data.head(READ_BYTES).map_err(|error| error.about(name))?
        };
        let mut text = Vec::new();
        decoded(bytes.as_slice())
            .read_to_end(&mut text)
            .map_err(obstacle::reading)?;
        let text = String::from_utf8_lossy(&text).into_owned();
        let language = of_source(name).or(of_header(name));
        let outline = language
            .map(|language| (language.sources.outline)(name, &text))
            .unwrap_or_default();
        Ok(Self { text, outline })
    }

    pub fn has_entry(&self) -> bool {
        self.outline.entry.is_some()
    }

    /// Whether it includes or imports `other`, or uses one of its types.
    pub fn needs(&self, other: &Self) -> bool {
        let mut offers = other.outline.offers.iter();
        offers.any(|name| self.outline.needs.contains(name))
    }

    /// The functions that have their bodies here, outside any braces.
    pub fn functions(&self) -> HashSet<&str> {
        let mut found = HashSet::new();
        // The names before a `(`. A `{` makes them definitions, and a `;` mere declarations.
        let mut candidates = Vec::new();
        let (mut depth, mut previous) = (0usize, "");
        for word in words(&self.text).map(|word| word.text) {
            match word {
                "(" if depth == 0 && is_name(previous) => candidates.push(previous),
                ";" => candidates.clear(),
                "{" => {
                    depth += 1;
                    found.extend(candidates.drain(..));
                }
                "}" => depth = depth.saturating_sub(1),
                _ => {}
            }
            previous = word;
        }
        found
    }

    /// Whether it names the file, also as JavaScript's `'./util-2'` or a Makefile's `util-2.o`.
    pub fn mentions(&self, name: &str) -> bool {
        let stem = names::without_ending(name);
        self.occurrences(stem).any(|(before, after)| {
            let goes_on_with = |ending: &str| {
                let rest = after.strip_prefix(ending);
                rest.is_some_and(|rest| !rest.starts_with(is_in_name))
            };
            goes_on_with(&names::file_name(name)[stem.len()..])
                || (is_code(name) && goes_on_with(".o"))
                || (before.ends_with("./") && after.starts_with(['"', '\'']))
        })
    }

    /// Whether it builds names from `prefix`, as in `"level-" + n` or `"level-%d.txt"`.
    pub fn builds_names_from(&self, prefix: &str) -> bool {
        self.occurrences(prefix)
            .any(|(_, after)| after.starts_with(['"', '\'', '%', '{', '$']))
    }

    /// The text before and after `prefix`, wherever a name starts with it.
    fn occurrences<'s>(&'s self, prefix: &'s str) -> impl Iterator<Item = (&'s str, &'s str)> {
        self.text
            .match_indices(prefix)
            .map(|(at, found)| (&self.text[..at], &self.text[at + found.len()..]))
            .filter(|(before, _)| !before.ends_with(is_in_name))
    }
}

fn is_in_name(c: char) -> bool {
    c.is_alphanumeric() || c == '_' || c == '-'
}
