//! The files that the `sources` of a program select.

use std::collections::BTreeSet;

use anyhow::Context;
use globset::{GlobBuilder, GlobSetBuilder};

use crate::languages::SourceFile;
use crate::model::Obstacle;
use crate::text::listed;

/// The names that `globs` select, by any end of their path.
pub fn pick(
    files: &[SourceFile],
    wrapper: &str,
    globs: &[String],
) -> Result<BTreeSet<String>, Obstacle> {
    let names = files.iter().map(|file| file.name.as_str());
    if globs.is_empty() {
        return Ok(names.map(str::to_owned).collect());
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
    let matches = |name: &&str| {
        let path = format!("/{wrapper}/{name}");
        path.match_indices('/')
            .any(|(at, _)| set.is_match(&path[at + 1..]))
    };
    let picked: BTreeSet<String> = names.clone().filter(matches).map(str::to_owned).collect();
    if picked.is_empty() {
        return Err(Obstacle::upload(format!(
            "no file matches {}; there are {}",
            globs.join(", "),
            listed(names)
        )));
    }
    Ok(picked)
}
