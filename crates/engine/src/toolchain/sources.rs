//! The files that a plan is made from.

use std::path::Path;

use anyhow::{Context, Result};
use globset::{GlobBuilder, GlobSetBuilder};
use model::text::listed;

/// A private copy of somebody's files.
#[derive(Clone, Copy)]
pub struct Sources<'a> {
    pub root: &'a Path,
    /// Relative to `root`.
    pub files: &'a [String],
    /// The folders that were taken off the front of `files`, which a glob may still name.
    pub wrapper: &'a str,
    /// The main file, where a person has named it.
    pub main: Option<&'a str>,
    /// Of programs in several languages, one in these is taken.
    pub preferred_languages: &'a [String],
}

impl<'a> Sources<'a> {
    /// The files that `globs` select, by any end of their path. No globs select all.
    pub fn matching(&self, globs: &[String]) -> Result<Vec<&'a String>> {
        if globs.is_empty() {
            return Ok(self.files.iter().collect());
        }
        let mut set = GlobSetBuilder::new();
        for glob in globs {
            set.add(
                GlobBuilder::new(glob)
                    .case_insensitive(true)
                    .build()
                    .context("autograde.toml: `sources`")?,
            );
        }
        let set = set.build().context("autograde.toml: `sources`")?;
        let matches = |name: &&String| {
            let path = format!("/{}/{name}", self.wrapper);
            path.match_indices('/')
                .any(|(at, _)| set.is_match(&path[at + 1..]))
        };
        Ok(self.files.iter().filter(matches).collect())
    }

    /// Says that `globs` select nothing.
    pub fn no_match_message(&self, globs: &[String]) -> String {
        format!(
            "no file matches {}; there are {}",
            globs.join(", "),
            listed(self.files)
        )
    }
}
