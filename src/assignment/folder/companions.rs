//! What the files beside a case's input or command say about it.

use std::collections::HashSet;
use std::io;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow};

use crate::assignment::discover::{Companions, Found, Listing};
use crate::assignment::document::read_toml;
use crate::assignment::settings::{CaseKeys, ShellLine};
use crate::languages::names::has_ending;
use crate::text::{Source, TextFile};

/// No program may see these.
const ANSWERS: [&str; 9] = [
    "out", "ans", "err", "rc", "run", "toml", "desc", "pre", "post",
];

/// The keys of `NAME.toml`, `NAME.run` and `NAME.rc`, and the first of these files.
pub fn own_keys<'a>(
    case: &Companions<'a>,
    settings: &Path,
) -> Result<Option<(CaseKeys, &'a Path)>> {
    let document = case.ending("toml").filter(|own| own.path != settings);
    let (command, status) = (case.ending("run"), case.ending("rc"));
    let Some(first) = document.or(command).or(status) else {
        return Ok(None);
    };
    let keys = document.map(|it| read_toml(&it.path)).transpose()?;
    let mut keys: CaseKeys = keys.unwrap_or_default();
    if let Some(file) = command {
        let line = ShellLine::try_from(text(file)?);
        keys.command = Some(line.map_err(|fault| anyhow!("{}: {fault}", file.path.display()))?);
    }
    if let Some(file) = status {
        keys.exit_status = Some(text(file)?.trim().parse().with_context(|| {
            format!(
                "{} holds no exit status; write a number from 0 to 255",
                file.path.display()
            )
        })?);
    }
    Ok(Some((keys, &first.path)))
}

fn text(file: &Found) -> Result<String> {
    let text = TextFile::new(file.path.clone(), false);
    io::read_to_string(text.open()?).with_context(|| format!("cannot read {}", file.path.display()))
}

/// What a `NAME.run` may name: all in and below its folder, by its path from `root`, but for the
/// answers and for the files of the other cases.
pub fn data_of(
    command: &Found,
    cases: &HashSet<&str>,
    listing: &Listing,
    root: &Path,
) -> Vec<(String, PathBuf)> {
    let is_anothers = |name: &str| {
        let mut stems = name.match_indices('.').map(|(dot, _)| &name[..dot]);
        stems.any(|stem| stem != command.stem() && cases.contains(stem))
    };
    let folder = command.path.parent().unwrap_or(root);
    let top = if folder.starts_with(root) {
        root
    } else {
        folder.parent().unwrap_or(folder)
    };
    let data = listing.files.iter().filter(|it| {
        it.path.starts_with(folder) && it.path.is_file() && !has_ending(&it.name, ANSWERS) && !is_anothers(&it.name)
            // The assignment's own folder holds much else.
            && (folder != root || it.name.starts_with(&format!("{}.", command.stem())))
    });
    let named = |it: &Found| {
        Some((
            it.path.strip_prefix(top).ok()?.to_str()?.to_owned(),
            it.path.clone(),
        ))
    };
    data.filter_map(named).collect()
}
