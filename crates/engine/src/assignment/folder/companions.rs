//! What the files beside a case's input or command say about it.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::{fs, io};

use anyhow::{Context, Result, anyhow};
use globset::GlobBuilder;
use model::names::has_ending;
use model::text::{Source, TextFile, pattern};

use crate::assignment::Task;
use crate::assignment::discover::{Companions, Found, Listing};
use crate::assignment::document::read_toml;
use crate::assignment::inventory::Template;
use crate::assignment::settings::{CaseKeys, ShellLine};

/// No program may see these.
const ANSWERS: [&str; 9] = [
    "out", "ans", "err", "rc", "run", "toml", "desc", "pre", "post",
];

/// The keys of `NAME.toml`, `NAME.run`, `NAME.pre` and `NAME.rc`, and the first of these files.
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
        let mut line = text(file)?;
        if let Some(setup) = case.ending("pre").filter(|_| !line.trim().is_empty()) {
            // It only prepares files, and its output and its exit status are no part of the case's.
            line = format!("(:\n{}\n) </dev/null >/dev/null 2>&1\n{line}", text(setup)?);
        }
        let line = ShellLine::try_from(line);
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

/// The files that a `NAME.run` may name, by the case that they are named after. No answer is one.
pub struct CommandData<'a>(HashMap<Option<&'a str>, Vec<&'a Found>>);

impl<'a> CommandData<'a> {
    pub fn new(listing: &'a Listing, cases: &HashSet<&str>) -> Self {
        let mut by_case = HashMap::<_, Vec<_>>::new();
        for file in &listing.files {
            let stems = file.name.match_indices('.').map(|it| &file.name[..it.0]);
            let mut owners = stems.filter(|stem| cases.contains(stem));
            if let (owner, None) = (owners.next(), owners.next())
                && !has_ending(&file.name, ANSWERS)
                && file.path.is_file()
            {
                by_case.entry(owner).or_default().push(file);
            }
        }
        Self(by_case)
    }

    /// Its own and nobody's, in and below its folder, each by its path from `root`.
    pub fn of(&self, command: &'a Found, root: &Path) -> Vec<(String, PathBuf)> {
        let folder = command.path.parent().unwrap_or(root);
        let top = if folder.starts_with(root) {
            root
        } else {
            folder.parent().unwrap_or(folder)
        };
        // The assignment's own folder holds much else.
        let shared = self.0.get(&None).filter(|_| folder != root);
        let data = self.0.get(&Some(command.stem())).into_iter().chain(shared);
        let named = |it: &&Found| {
            let name = it.path.strip_prefix(top).ok()?.to_str()?;
            (it.path.starts_with(folder)).then(|| (name.to_owned(), it.path.clone()))
        };
        let mut data = Vec::from_iter(data.flatten().filter_map(named));
        data.sort();
        data
    }
}

/// Beside hidden cases, a visible one keeps of `unnamed` what its line names, what those files name,
/// and so on.
pub fn keep_named_data(case: &mut Template, mut unnamed: Vec<(String, PathBuf)>) {
    let (Task::Command { line, .. }, false) = (&case.task, case.hidden) else {
        return;
    };
    let line = format!("{line} {}", case.args.join(" "));
    let mut texts = vec![line.clone()];
    while let Some(text) = texts.pop() {
        let words = pattern!(r#"[^\s"'<>|;&()=,:]+"#).find_iter(&text);
        for word in HashSet::<_>::from_iter(words.map(|it| it.as_str())) {
            let word = word.trim_start_matches("./").trim_end_matches('/');
            if word.is_empty() {
                continue;
            }
            // In a file, a plain word that is also a folder's name is most likely just a word.
            let may_be_folder = text == line || word.contains('/');
            let is_glob = word.contains('/') && word.contains(['*', '?', '[']);
            let glob = is_glob.then(|| GlobBuilder::new(word).literal_separator(true).build().ok());
            let glob = glob.flatten().map(|it| it.compile_matcher());
            let is_named = |(name, _): &mut (String, PathBuf)| {
                let path = Path::new(name);
                may_be_folder && path.starts_with(word)
                    || path.ends_with(word)
                    || glob.as_ref().is_some_and(|it| it.is_match(path))
                    || name.contains(' ') && text.contains(&**name)
            };
            for file in unnamed.extract_if(.., is_named) {
                texts.push(text_of(&file.1));
            }
        }
    }
    case.files
        .retain(|file| unnamed.iter().all(|it| it.0 != file.0));
}

pub fn text_of(path: &Path) -> String {
    String::from_utf8_lossy(&fs::read(path).unwrap_or_default()).into_owned()
}
