//! Files that a student handed in and the code names, but that were left out or unpacked.

use std::collections::HashSet;

use model::log::OrLog;
use model::names::{base_name, folder_of};
use model::notebook::{CellKind, Notebook, is_notebook};
use model::text::printable;
use model::{Cause, Doubt, ReviewCondition};

use super::Plan;
use super::doubts::{count_tokens, unquoted, without_unused_strings};

impl Plan {
    /// `missing` are the files that may have been removed. `case_files` are the names of those that
    /// the assignment provides or asks for.
    pub(crate) fn doubt_about_removed(
        &self,
        mut missing: Vec<&String>,
        case_files: &[&str],
    ) -> Option<Doubt> {
        let present = self
            .file_names()
            .into_iter()
            .chain(case_files.iter().copied());
        let present: HashSet<&str> = present.map(base_name).collect();
        missing.retain(|path| !present.contains(base_name(path)));
        if missing.is_empty() {
            return None;
        }
        let all_code = self.code(&self.narrowest_recipe()?.files, &[]);
        let token_counts = count_tokens(&all_code);
        all_code.iter().find_map(|code| {
            let tokens = without_unused_strings(code.tokens(), &token_counts);
            let strings = tokens.into_iter().filter_map(unquoted);
            let mut written = Vec::from_iter(strings.map(comparable));
            written.extend(self.shell_words(&code.name));
            let paths = WrittenPaths::new(&written, &code.name);
            let path = missing.iter().find(|path| paths.names(&comparable(path)))?;
            let reason = format!(
                "{} names {}, which was handed in, but was unpacked or left out before the run",
                code.name,
                printable(path)
            );
            Some(Cause::Upload.doubt(ReviewCondition::UnlessAllPass, reason))
        })
    }

    /// The words of a notebook's lines like `!unzip data.zip`, which its listing has as comments.
    fn shell_words(&self, name: &str) -> Vec<String> {
        let file = self
            .files
            .iter()
            .find(|file| file.name == name && is_notebook(name));
        let notebook = file.and_then(|file| Notebook::read(&file.path).or_log("read a notebook"));
        let cells = notebook.iter().flat_map(|notebook| &notebook.cells);
        cells
            .filter(|cell| cell.kind == CellKind::Code)
            .flat_map(|cell| cell.source.lines())
            .filter(|line| line.trim_start().starts_with('!'))
            .flat_map(str::split_whitespace)
            .map(|word| comparable(word.trim_matches(['"', '\''])))
            .collect()
    }
}

/// The strings of one source file, taken as paths.
struct WrittenPaths<'a> {
    paths: &'a [String],
    parts: HashSet<&'a str>,
    own_folder: String,
}

impl<'a> WrittenPaths<'a> {
    fn new(paths: &'a [String], source: &str) -> Self {
        Self {
            paths,
            parts: paths.iter().flat_map(|path| path.split('/')).collect(),
            own_folder: comparable(folder_of(source)),
        }
    }

    /// Its folder must be named too, or a stale `build/result.json` would count for `result.json`.
    fn names(&self, file: &str) -> bool {
        let (folder, name) = (folder_of(file), base_name(file));
        let is_near = folder == "." || folder == self.own_folder;
        if !is_near && !self.parts.contains(base_name(folder)) {
            return false;
        }
        let Some(ending) = name.rfind('.').map(|dot| &name[dot..]) else {
            // An old binary may be called like any word that the program prints.
            return !is_near && self.paths.iter().any(|path| path.ends_with(file));
        };
        // As in `"out/*.json"` or `f"out/{name}.json"`.
        let is_pattern = |path: &String| {
            base_name(folder_of(path)) == base_name(folder)
                && folder != "."
                && path
                    .strip_suffix(ending)
                    .is_some_and(|start| start.ends_with(['*', '}']))
        };
        self.parts.contains(name) || self.paths.iter().any(is_pattern)
    }
}

/// With slashes, and with `_` for each byte that is not ASCII, as tokens have it.
fn comparable(path: &str) -> String {
    let letter = |byte: u8| match byte {
        b'\\' => '/',
        0x80.. => '_',
        _ => char::from(byte),
    };
    path.bytes().map(letter).collect()
}
