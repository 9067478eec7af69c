//! Which of the files around a `NAME.run` are copied to its working folder.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use globset::{GlobBuilder, GlobMatcher};
use model::names::has_ending;
use model::text::pattern;

use super::file_kinds::lossy_text;
use crate::assignment::case::{NamedFile, Task};
use crate::assignment::listing::{ListedFile, Listing};
use crate::assignment::template::Template;

/// No program may see a file with one of these endings.
const ANSWER_ENDINGS: [&str; 9] = [
    "out", "ans", "err", "rc", "run", "toml", "desc", "pre", "post",
];

/// The files that commands may use.
#[derive(Default)]
pub(super) struct CommandData<'a> {
    /// Those that are named after a case, such as `1.words.txt`, by that case.
    by_case: HashMap<&'a str, Vec<&'a ListedFile>>,
    shared: Vec<&'a ListedFile>,
}

impl<'a> CommandData<'a> {
    pub fn new(listing: &'a Listing, inputs: &[&ListedFile]) -> Self {
        let case_names: HashSet<&str> = inputs.iter().map(|input| input.stem()).collect();
        let mut data = Self::default();
        for file in &listing.files {
            if has_ending(&file.name, ANSWER_ENDINGS) || !file.path.is_file() {
                continue;
            }
            let stems = file
                .name
                .match_indices('.')
                .map(|(dot, _)| &file.name[..dot]);
            let mut owners = stems.filter(|stem| case_names.contains(stem));
            match (owners.next(), owners.next()) {
                (None, _) => data.shared.push(file),
                (Some(owner), None) => data.by_case.entry(owner).or_default().push(file),
                // It could belong to either case, so neither gets it.
                (Some(_), Some(_)) => {}
            }
        }
        data
    }

    /// Its own files and the shared ones, in and below its folder. Each is named by its path from
    /// `root`, or from the folder above if the command lies outside the assignment.
    pub fn for_command(&self, command: &ListedFile, root: &Path) -> Vec<NamedFile> {
        let folder = command.path.parent().unwrap_or(root);
        let base = if folder.starts_with(root) {
            root
        } else {
            folder.parent().unwrap_or(folder)
        };
        let mut candidates = self
            .by_case
            .get(command.stem())
            .cloned()
            .unwrap_or_default();
        // The assignment's own folder holds much that is no case's data.
        if folder != root {
            candidates.extend(&self.shared);
        }
        let mut data = Vec::new();
        for file in candidates {
            if file.path.starts_with(folder)
                && let Ok(name) = file.path.strip_prefix(base)
                && let Some(name) = name.to_str()
            {
                data.push((name.to_owned(), file.path.clone()));
            }
        }
        data.sort();
        data
    }
}

/// Where some commands are hidden, shared data may be theirs. So a visible command keeps only those
/// of its `data` that its line names, those that these files name, and so on.
pub(super) fn withhold_unnamed_data(case: &mut Template, data: Vec<NamedFile>) {
    let Task::Command { line, .. } = &case.task else {
        return;
    };
    if case.hidden {
        return;
    }
    let line = format!("{line} {}", case.args.join(" "));
    let mut unnamed = data;
    let mut unread_texts = vec![line.clone()];
    while let Some(text) = unread_texts.pop() {
        for word in path_like_words(&text) {
            let mention = Mention::new(word, &text, text == line);
            for (_, path) in unnamed.extract_if(.., |(name, _)| mention.names(name)) {
                unread_texts.push(lossy_text(&path));
            }
        }
    }
    let is_withheld = |name: &String| unnamed.iter().any(|(other, _)| other == name);
    case.files.retain(|(name, _)| !is_withheld(name));
}

fn path_like_words(text: &str) -> HashSet<&str> {
    pattern!(r#"[^\s"'<>|;&()=,:]+"#)
        .find_iter(text)
        .map(|word| word.as_str().trim_start_matches("./").trim_end_matches('/'))
        .filter(|word| !word.is_empty())
        .collect()
}

/// A word of a command or of a data file, which may name files.
struct Mention<'a> {
    word: &'a str,
    /// The whole text, in which a name with spaces is looked for.
    text: &'a str,
    may_be_folder: bool,
    glob: Option<GlobMatcher>,
}

impl<'a> Mention<'a> {
    fn new(word: &'a str, text: &'a str, is_in_command: bool) -> Self {
        let has_slash = word.contains('/');
        let mut glob = None;
        if has_slash && word.contains(['*', '?', '[']) {
            glob = GlobBuilder::new(word).literal_separator(true).build().ok();
        }
        Self {
            word,
            text,
            // In a file, a plain word that is also a folder's name is most likely just a word.
            may_be_folder: is_in_command || has_slash,
            glob: glob.map(|glob| glob.compile_matcher()),
        }
    }

    fn names(&self, file_name: &str) -> bool {
        let path = Path::new(file_name);
        path.ends_with(self.word)
            || (self.may_be_folder && path.starts_with(self.word))
            || self.glob.as_ref().is_some_and(|glob| glob.is_match(path))
            || (file_name.contains(' ') && self.text.contains(file_name))
    }
}
