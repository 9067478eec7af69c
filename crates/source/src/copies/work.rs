//! The source that one student has handed in.

use std::fs;
use std::path::Path;

use model::Bytes;
use model::names::has_ending;
use model::text::{pattern, source_text};
use serde_json::Value;
use walkdir::WalkDir;

/// A longer file is generated, or a library.
const LARGEST_FILE: Bytes = Bytes::kib(256);
const LARGEST_WORK: Bytes = Bytes::mib(2);
/// Text that is no program, in any language.
const NOT_CODE: &str = "csv tsv in out ans log json xml yml yaml toml lock iml sln ini cfg svg rtf";
const NOTEBOOK: &str = "ipynb";
const PROSE: &str = "txt md";

#[derive(Clone, Debug, Default, Hash)]
pub struct Work {
    pub id: String,
    /// As people know them.
    pub name: String,
    /// Members of one group are no pair.
    pub group: Option<String>,
    /// Of a past year. Two such are no pair.
    pub is_earlier: bool,
    pub files: Vec<SourceFile>,
    /// The names of files that are left out for their size.
    pub too_large: Vec<String>,
}

#[derive(Clone, Debug, Hash)]
pub struct SourceFile {
    pub name: String,
    pub text: String,
}

impl Work {
    pub fn has_source(&self) -> bool {
        !self.files.is_empty()
    }

    pub(super) fn may_pair_with(&self, other: &Self) -> bool {
        let is_same_group = self.group.is_some() && self.group == other.group;
        !(is_same_group || self.is_earlier && other.is_earlier)
    }
}

#[derive(Default)]
pub struct SourceFiles {
    pub files: Vec<SourceFile>,
    pub too_large: Vec<String>,
}

impl SourceFiles {
    /// The code of known languages at or below `top`; failing that, of any other; failing that, prose.
    /// Tests come last, as some students hand in the course's own and others do not. Also returns
    /// the names of those that are too large.
    pub fn read(top: &Path, is_code: fn(&str) -> bool) -> Self {
        let entries = WalkDir::new(top)
            .into_iter()
            .flatten()
            .filter(|it| it.file_type().is_file());
        let mut found = Vec::from_iter(entries.filter_map(|entry| {
            let inner = entry
                .path()
                .strip_prefix(top)
                .ok()
                .filter(|it| !it.as_os_str().is_empty());
            let name = inner
                .unwrap_or(entry.file_name().as_ref())
                .to_string_lossy()
                .into_owned();
            let is_one_of = |endings: &str| has_ending(&name, endings.split(' '));
            let rank = (
                !is_code(&name) && !is_one_of(NOTEBOOK),
                is_one_of(PROSE),
                is_generated(&name),
            );
            let size = Bytes(entry.metadata().ok()?.len());
            (!is_one_of(NOT_CODE) && !name.starts_with('.'))
                .then(|| (rank, size, name, entry.path().to_owned()))
        }));
        found.sort();
        let (mut files, mut too_large, mut total) = (Vec::new(), Vec::new(), Bytes(0));
        for alike in found.chunk_by(|one, next| one.0 == next.0) {
            for ((is_unknown, ..), size, name, path) in alike {
                total = total + *size;
                match *size <= LARGEST_FILE && total <= LARGEST_WORK {
                    true => files.extend(SourceFile::read(name, path, is_code(name))),
                    false => too_large.extend((!is_unknown).then(|| name.clone())),
                }
            }
            if !files.is_empty() {
                break;
            }
        }
        if !files.iter().all(SourceFile::is_test) {
            files.retain(|it| !it.is_test());
        }
        files.sort_by(|one, other| one.name.cmp(&other.name));
        Self { files, too_large }
    }
}

impl SourceFile {
    /// None for what is no text. A name's ending tells the language from here on.
    fn read(name: &str, path: &Path, is_named_like_code: bool) -> Option<Self> {
        let text = source_text(&fs::read(path).ok()?);
        let cells = has_ending(name, [NOTEBOOK])
            .then(|| code_cells(&text))
            .flatten();
        let is_python =
            cells.is_some() || !is_named_like_code && pattern!(r"^#!.*python").is_match(&text);
        let name = format!("{name}{}", if is_python { ", as .py" } else { "" });
        let text = cells.unwrap_or(text);
        (!text.contains('\0') && !text.starts_with("%PDF") && !text.trim().is_empty())
            .then_some(Self { name, text })
    }

    fn is_test(&self) -> bool {
        let names =
            pattern!(r"(?i)(?:^|/)(?:tests?[/_.]|conftest\.)|[_.]tests?\.|(?-i:[a-z]Tests?\.)");
        let frameworks = pattern!(
            r#"(?i)junit|pytest|unittest|hstest|gtest|catch2?[./]|"testing"|node:test|assert"#
        );
        names.is_match(&self.name) && frameworks.is_match(&self.text)
    }
}

/// By a build, or by a package manager. Those who use one tool would all look alike.
fn is_generated(name: &str) -> bool {
    pattern!(r"(?:^|/)(?:build|target|obj|dist|CMakeFiles|node_modules|site-packages|\.mvn)/")
        .is_match(name)
}

fn code_cells(notebook: &str) -> Option<String> {
    let notebook: Value = serde_json::from_str(notebook).ok()?;
    let cells = notebook["cells"]
        .as_array()?
        .iter()
        .filter(|it| it["cell_type"] == "code");
    let lines = |it: &Value| {
        it.as_array()
            .into_iter()
            .flatten()
            .chain([it])
            .filter_map(Value::as_str)
            .collect::<String>()
    };
    Some(cells.map(|it| lines(&it["source"]) + "\n").collect())
}
