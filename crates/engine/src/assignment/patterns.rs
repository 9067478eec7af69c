//! Choosing cases by name, for groups and for `--filter`.

use anyhow::{Result, ensure};
use globset::{GlobBuilder, GlobMatcher};
use model::text::{listed, printable};

use super::document::nearest;

/// A name or a glob. It matches a case, or a folder that the case lies in.
#[derive(Clone, Debug)]
pub(super) struct CasePattern {
    name: String,
    glob: Option<GlobMatcher>,
    /// How much of `name` comes before any special character. Matching a glob is slow.
    plain_bytes: usize,
}

impl CasePattern {
    pub fn new(typed: &str) -> Self {
        Self::compile(typed, false)
    }

    /// As packages have it: `*` stops at a slash.
    pub fn within_folders(typed: &str) -> Self {
        Self::compile(typed, true)
    }

    fn compile(typed: &str, stops_at_slash: bool) -> Self {
        let name = typed.trim_start_matches("./").trim_end_matches('/');
        let plain_bytes = name.find(['*', '?', '[', '{', '\\']).unwrap_or(name.len());
        // What is not a valid glob can still be a name.
        let glob = (!["", "*"].contains(&&name[plain_bytes..]))
            .then(|| {
                GlobBuilder::new(name)
                    .literal_separator(stops_at_slash)
                    .build()
                    .ok()
            })
            .flatten();
        Self {
            name: name.to_owned(),
            plain_bytes,
            glob: glob.map(|glob| glob.compile_matcher()),
        }
    }

    /// The first spelling that matches a case: as typed, or as the path of an input file.
    pub fn fitting(typed: &str, names: &[&str]) -> Option<Self> {
        let path = typed.replace('\\', "/");
        let path = path.trim_start_matches("./");
        let below = ["testcases/", "data/"]
            .iter()
            .find_map(|top| path.strip_prefix(top));
        let below = below.unwrap_or(path);
        let stem = below.strip_suffix(".in").or(below.strip_suffix(".IN"));
        let mut spellings = [typed, stem.unwrap_or(below)].into_iter().map(Self::new);
        spellings.find(|pattern| names.iter().any(|name| pattern.matches(name)))
    }

    pub fn matches(&self, name: &str) -> bool {
        let (plain, rest) = self.name.split_at(self.plain_bytes);
        // `a/**` may match `a` itself.
        if rest == "*" || !name.starts_with(plain.trim_end_matches('/')) {
            return name.starts_with(plain);
        }
        let folders = name.match_indices('/').map(|(slash, _)| &name[..slash]);
        [name].into_iter().chain(folders).any(|part| {
            part == self.name || self.glob.as_ref().is_some_and(|glob| glob.is_match(part))
        })
    }
}

/// Which of the cases the filter keeps.
pub(super) fn kept_by_filter(filter: &[String], names: &[&str]) -> Result<Vec<bool>> {
    let mut kept = vec![filter.is_empty(); names.len()];
    for typed in filter {
        // Only as a last resort in any folder, so that a case's full name picks it alone.
        let pattern = CasePattern::fitting(typed, names)
            .or_else(|| CasePattern::fitting(&format!("*/{typed}"), names));
        let is_kept = |name: &str| match &pattern {
            Some(pattern) => pattern.matches(name),
            None => is_test_called(name, typed),
        };
        ensure!(
            names.iter().any(|name| is_kept(name)),
            "--filter {typed:?} matches no case; {}",
            choices(typed, names)
        );
        for (keep, name) in kept.iter_mut().zip(names) {
            *keep = *keep || is_kept(name);
        }
    }
    Ok(kept)
}

/// Whether `typed` is a test's own name or its class's, as `adds` is of `unit/CalcTest.adds[2]`.
fn is_test_called(name: &str, typed: &str) -> bool {
    let is_at = |(at, _)| {
        let (before, after) = (&name[..at], &name[at + typed.len()..]);
        let starts = ["/", ".", "::", " > "]
            .iter()
            .any(|it| before.ends_with(it));
        let ends = ["[", "(", ".", "::", " > "]
            .iter()
            .any(|it| after.starts_with(it));
        (starts || at == 0) && !before.contains('[') && (ends || after.is_empty())
    };
    name.contains('/') && !typed.is_empty() && name.match_indices(typed).any(is_at)
}

/// What to write in place of a pattern that matches nothing.
pub(super) fn choices(typed: &str, names: &[&str]) -> String {
    let folders = names
        .iter()
        .filter_map(|name| Some(name.rsplit_once('/')?.0));
    match nearest(
        typed.trim_end_matches(['*', '/']),
        folders.chain(names.iter().copied()),
    ) {
        Some(name) => format!("did you mean `{}`?", printable(name)),
        None => format!("choose from the cases' names: {}", listed(names)),
    }
}
