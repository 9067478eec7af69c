//! Which files a student's code may open, going by its strings.

use std::collections::{HashMap, HashSet};

use model::names::{base_name, folder_of};
use model::notebook::{CellKind, Notebook};

use super::doubts::{count_tokens, opens_files, unquoted, without_unused_strings};
use crate::languages::{Code, SourceFile};

/// With these, Python finds files that it does not name.
#[rustfmt::skip]
const FOLDER_LISTERS: [&str; 8] = [
    "listdir (", "os . walk (", "os . scandir (", ". iterdir (", ". glob (", ". iglob (", ". rglob (",
    "from glob import",
];

/// The strings of one source file, taken as paths.
pub struct NamedFiles {
    paths: Vec<String>,
    parts: HashSet<String>,
    own_folder: String,
    opens_files: bool,
    pub lists_folders: bool,
}

impl NamedFiles {
    /// `code` is that of `file`. `token_counts` are those of the whole program.
    pub fn new(file: &SourceFile, code: &Code, token_counts: &HashMap<&str, usize>) -> Self {
        let tokens = without_unused_strings(code.tokens(), token_counts);
        let mut paths = Vec::from_iter(tokens.into_iter().filter_map(unquoted).map(comparable));
        if let Some(Ok(notebook)) = file.code.notebook() {
            paths.extend(shell_words(notebook));
        }
        let parts = paths.iter().flat_map(|path| path.split('/'));
        Self {
            parts: parts.map(str::to_owned).collect(),
            paths,
            own_folder: comparable(folder_of(&file.name)),
            opens_files: opens_files(code) || file.code.notebook().is_some(),
            lists_folders: FOLDER_LISTERS.iter().any(|tokens| code.has_tokens(tokens)),
        }
    }

    /// For a file that is taken by itself.
    pub fn alone(file: &SourceFile, code: &Code) -> Self {
        Self::new(file, code, &count_tokens(std::slice::from_ref(code)))
    }

    /// The base name `*` stands for any file of its folder.
    pub fn names(&self, file: &str) -> bool {
        let file = &comparable(file);
        let (folder, name) = (folder_of(file), base_name(file));
        let names_folder = self.parts.contains(base_name(folder));
        if name == "*" {
            return names_folder;
        }
        let is_near = folder == "." || folder == self.own_folder;
        // Otherwise a stale `build/result.json` would count for `result.json`.
        if !is_near && !names_folder {
            return false;
        }
        let Some(ending) = name.rfind('.').map(|dot| &name[dot..]) else {
            // An old binary may be called like any word that the program prints.
            return !is_near && self.paths.iter().any(|path| path.ends_with(file));
        };
        let may_lead_to_it = |path: &String| {
            is_pattern_for(ending, path) || (!is_near && stops_in(base_name(folder), path))
        };
        self.parts.contains(name) || (self.opens_files && self.paths.iter().any(may_lead_to_it))
    }
}

/// As in `"*.json"`, `f"{name}.json"`, `"%d.json"` or `name + ".json"`.
fn is_pattern_for(ending: &str, path: &str) -> bool {
    let start = base_name(path).strip_suffix(ending);
    start.is_some_and(|start| start.is_empty() || start.contains(['*', '{', '%']))
}

/// As in `"out/" + name`, `join("out", name)`, `"out/*"` or `f"out/{name}"`.
fn stops_in(folder: &str, path: &str) -> bool {
    let mut from_folder = path.split('/').skip_while(|part| *part != folder);
    let is_open = |part: &str| part.is_empty() || part.ends_with(['*', '}']) || part == "%s";
    from_folder.next().is_some() && from_folder.last().is_none_or(is_open)
}

/// The words of lines like `!unzip data.zip`, which a listing has as comments.
fn shell_words(notebook: &Notebook) -> impl Iterator<Item = String> {
    let cells = notebook.cells.iter();
    cells
        .filter(|cell| cell.kind == CellKind::Code)
        .flat_map(|cell| cell.source.lines())
        .filter(|line| line.trim_start().starts_with('!'))
        .flat_map(str::split_whitespace)
        .map(|word| comparable(word.trim_matches(['"', '\''])))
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
