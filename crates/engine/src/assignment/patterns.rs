//! Choosing cases by name, for groups and for `--filter`.

use anyhow::{Result, ensure};
use globset::{GlobBuilder, GlobMatcher};
use model::text::{listed, printable};

use super::document::nearest;

/// A name or a glob. It matches a case, or a folder that the case lies in.
#[derive(Clone, Debug)]
pub(super) struct CasePattern {
    text: String,
    /// The length of the part of `text` before any special character. It is compared first,
    /// because matching a glob is slow.
    literal_bytes: usize,
    /// None for a plain name, for a prefix and `*`, and for what is not a valid glob.
    glob: Option<GlobMatcher>,
}

impl CasePattern {
    pub fn new(typed: &str) -> Self {
        Self::compile(typed, false)
    }

    /// As in a package, where `*` stops at a slash.
    pub fn within_folders(typed: &str) -> Self {
        Self::compile(typed, true)
    }

    fn compile(typed: &str, stops_at_slash: bool) -> Self {
        let text = typed.trim_start_matches("./").trim_end_matches('/');
        let literal_bytes = text.find(['*', '?', '[', '{', '\\']).unwrap_or(text.len());
        let glob = match &text[literal_bytes..] {
            "" | "*" => None,
            _ => GlobBuilder::new(text)
                .literal_separator(stops_at_slash)
                .build()
                .ok(),
        };
        Self {
            text: text.to_owned(),
            literal_bytes,
            glob: glob.map(|glob| glob.compile_matcher()),
        }
    }

    /// Reads `typed` as it is, or else as the path of an input file. None if neither matches a case.
    pub fn matching_any(typed: &str, names: &[&str]) -> Option<Self> {
        [typed, &case_name_of_path(typed)]
            .into_iter()
            .map(Self::new)
            .find(|pattern| names.iter().any(|name| pattern.matches(name)))
    }

    pub fn matches(&self, name: &str) -> bool {
        let (literal, rest) = self.text.split_at(self.literal_bytes);
        if rest == "*" {
            return name.starts_with(literal);
        }
        // The slash is left out because `a/**` may match `a` itself.
        if !name.starts_with(literal.trim_end_matches('/')) {
            return false;
        }
        let mut folders = name.match_indices('/').map(|(slash, _)| &name[..slash]);
        self.matches_whole(name) || folders.any(|folder| self.matches_whole(folder))
    }

    fn matches_whole(&self, name: &str) -> bool {
        name == self.text || self.glob.as_ref().is_some_and(|glob| glob.is_match(name))
    }
}

/// `./testcases/a/1.in` is the case `a/1`.
fn case_name_of_path(typed: &str) -> String {
    let path = typed.replace('\\', "/");
    let path = path.trim_start_matches("./");
    let below = path
        .strip_prefix("testcases/")
        .or(path.strip_prefix("data/"));
    let below = below.unwrap_or(path);
    let stem = below.strip_suffix(".in").or(below.strip_suffix(".IN"));
    stem.unwrap_or(below).to_owned()
}

/// For each of the cases, whether the filter keeps it.
pub(super) fn kept_by_filter(filter: &[String], names: &[&str]) -> Result<Vec<bool>> {
    let mut kept = vec![filter.is_empty(); names.len()];
    for typed in filter {
        // Other folders are searched only as a last resort, so that a full name picks one case.
        let pattern = CasePattern::matching_any(typed, names)
            .or_else(|| CasePattern::matching_any(&format!("*/{typed}"), names));
        let mut matches_any = false;
        for (is_kept, name) in kept.iter_mut().zip(names) {
            let matches = match &pattern {
                Some(pattern) => pattern.matches(name),
                None => is_test_called(name, typed),
            };
            *is_kept |= matches;
            matches_any |= matches;
        }
        ensure!(
            matches_any,
            "--filter {typed:?} matches no case; {}",
            suggestion(typed, names)
        );
    }
    Ok(kept)
}

/// Whether `typed` is a test's own name or its class's, as `adds` is of `unit/CalcTest.adds[2]`.
fn is_test_called(name: &str, typed: &str) -> bool {
    const BEFORE_PART: [&str; 4] = ["/", ".", "::", " > "];
    const AFTER_PART: [&str; 5] = ["[", "(", ".", "::", " > "];
    if !name.contains('/') || typed.is_empty() {
        return false;
    }
    name.match_indices(typed).any(|(at, _)| {
        let (before, after) = (&name[..at], &name[at + typed.len()..]);
        let starts_part = at == 0 || BEFORE_PART.iter().any(|mark| before.ends_with(mark));
        let ends_part = after.is_empty() || AFTER_PART.iter().any(|mark| after.starts_with(mark));
        let is_in_parameters = before.contains('[');
        starts_part && ends_part && !is_in_parameters
    })
}

/// What to write in place of a pattern that matches nothing.
pub(super) fn suggestion(typed: &str, names: &[&str]) -> String {
    let folders = names
        .iter()
        .filter_map(|name| Some(name.rsplit_once('/')?.0));
    let choices = folders.chain(names.iter().copied());
    match nearest(typed.trim_end_matches(['*', '/']), choices) {
        Some(name) => format!("did you mean `{}`?", printable(name)),
        None => format!("choose from the cases' names: {}", listed(names)),
    }
}
