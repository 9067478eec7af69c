//! The source that one student has handed in.

use std::fs;
use std::path::Path;

use walkdir::WalkDir;

use crate::languages::is_code;
use crate::model::Bytes;
use crate::text::{pattern, source_text};

/// A longer file is generated, or a library.
const LARGEST_FILE: Bytes = Bytes::kib(256);
const LARGEST_WORK: Bytes = Bytes::mib(2);
/// Text that is no program, in any language.
const NOT_CODE: &str = "csv tsv in out ans log json xml yml yaml toml lock iml sln ini cfg svg rtf";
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
}

#[derive(Clone, Debug, Hash)]
pub struct SourceFile {
    pub name: String,
    pub text: String,
}

impl Work {
    pub(super) fn may_pair_with(&self, other: &Self) -> bool {
        let is_same_group = self.group.is_some() && self.group == other.group;
        !(is_same_group || self.is_earlier && other.is_earlier)
    }
}

impl SourceFile {
    /// The code of known languages at or below `top`; failing that, of any other; failing that, prose.
    /// Tests come last, as some students hand in the course's own and others do not.
    pub fn all_at(top: &Path) -> Vec<Self> {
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
            let ending = entry.path().extension().unwrap_or_default();
            let is_one_of =
                |endings: &str| endings.split(' ').any(|it| ending.eq_ignore_ascii_case(it));
            let size =
                Some(Bytes(entry.metadata().ok()?.len())).filter(|it| *it <= LARGEST_FILE)?;
            let rank = (!is_code(&name), is_one_of(PROSE), is_test(&name));
            (!is_one_of(NOT_CODE) && !name.starts_with('.'))
                .then(|| (rank, name, size, entry.path().to_owned()))
        }));
        found.sort();
        let (mut files, mut total) = (Vec::new(), Bytes(0));
        for alike in found.chunk_by(|one, next| one.0 == next.0) {
            for (_, name, size, path) in alike {
                total = total + *size;
                let text = (total <= LARGEST_WORK)
                    .then(|| fs::read(path).ok())
                    .flatten()
                    .map(|it| source_text(&it));
                let text = text.filter(|it| !it.contains('\0') && !it.starts_with("%PDF"));
                files.extend(text.map(|text| Self {
                    name: name.clone(),
                    text,
                }));
            }
            if !files.is_empty() {
                break;
            }
        }
        files
    }
}

fn is_test(name: &str) -> bool {
    pattern!(r"(?i)(?:^|/)(?:tests?[/_.]|conftest\.|\.mvn/)|[_.]tests?\.|(?-i:[a-z]Tests?\.)")
        .is_match(name)
}
