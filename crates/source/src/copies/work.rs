//! The source that one student has handed in.

use std::path::Path;

use model::Bytes;
use model::log::OrLog;
use model::names::has_ending;
use model::notebook::{CodeReader, is_notebook};
use model::text::{pattern, source_text};
use walkdir::{DirEntry, WalkDir};

use crate::syntax::{Layout, Piece, highlight, layout_of};

/// A longer file is generated, or a library.
const MAX_FILE_SIZE: Bytes = Bytes::kib(256);
const MAX_WORK_SIZE: Bytes = Bytes::mib(2);
/// Text that is no program, in any language.
const NOT_CODE: &str = "csv tsv in out ans log json xml yml yaml toml lock iml sln ini cfg svg rtf";
const PROSE: &str = "txt md";

#[derive(Clone, Debug, Default, Hash)]
pub struct Work {
    pub id: String,
    /// As people know them.
    pub name: String,
    /// Members of one group are not compared.
    pub group: Option<String>,
    /// Of a past year. Two such are not compared.
    pub is_earlier: bool,
    pub files: Vec<SourceFile>,
    /// The names of files that are left out for their size.
    pub too_large: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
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
        let are_both_earlier = self.is_earlier && other.is_earlier;
        !is_same_group && !are_both_earlier
    }
}

/// The positions of the works that have something to compare.
pub(super) fn with_source(works: &[Work]) -> Vec<usize> {
    let positions = 0..works.len();
    positions.filter(|&work| works[work].has_source()).collect()
}

#[derive(Default)]
pub struct SourceFiles {
    pub files: Vec<SourceFile>,
    /// The names of code files that are left out for their size.
    pub too_large: Vec<String>,
}

/// A file that may be compared.
struct Candidate {
    category: Category,
    size: Bytes,
    name: String,
    code: CodeReader,
}

/// These sort by preference.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Category {
    is_unknown_language: bool,
    is_prose: bool,
    is_generated: bool,
}

impl SourceFiles {
    /// Reads the code of known languages at or below `top`; failing that, of any other language;
    /// failing that, prose. Tests count only if there is nothing else, as some students hand in the
    /// course's own and others do not.
    pub fn read(top: &Path, is_code: fn(&str) -> bool) -> Self {
        let mut candidates: Vec<Candidate> = WalkDir::new(top)
            .into_iter()
            .filter_map(|entry| entry.or_log("list a source to compare"))
            .filter_map(|entry| Candidate::of(&entry, top, is_code))
            .collect();
        candidates.sort_by_cached_key(|file| (file.category, file.size, file.name.clone()));

        let mut files = Vec::new();
        let mut too_large = Vec::new();
        let mut total_size = Bytes(0);
        for of_category in candidates.chunk_by(|one, next| one.category == next.category) {
            for file in of_category {
                total_size = total_size + file.size;
                if file.size <= MAX_FILE_SIZE && total_size <= MAX_WORK_SIZE {
                    files.extend(SourceFile::read(&file.name, &file.code, is_code));
                } else if !file.category.is_unknown_language {
                    too_large.push(file.name.clone());
                }
            }
            if !files.is_empty() {
                break;
            }
        }
        if !files.iter().all(SourceFile::is_test) {
            files.retain(|file| !file.is_test());
        }
        files.sort_by(|one, other| one.name.cmp(&other.name));
        Self { files, too_large }
    }
}

impl Candidate {
    fn of(entry: &DirEntry, top: &Path, is_code: fn(&str) -> bool) -> Option<Self> {
        let name = match entry.path().strip_prefix(top) {
            Ok(relative) if entry.depth() > 0 => relative.to_string_lossy(),
            _ => entry.file_name().to_string_lossy(),
        };
        let ends_in = |endings: &str| has_ending(&name, endings.split(' '));
        if !entry.file_type().is_file() || ends_in(NOT_CODE) || name.starts_with('.') {
            return None;
        }
        let code = CodeReader::new(&name, entry.path());
        Some(Self {
            category: Category {
                is_unknown_language: !is_code(&name) && !is_notebook(&name),
                is_prose: ends_in(PROSE),
                is_generated: is_generated(&name),
            },
            size: code.size().or_log("measure a source to compare")?,
            name: name.into_owned(),
            code,
        })
    }
}

impl SourceFile {
    /// All of its text. The pieces that are not blank are called written. Evidence refers to them
    /// by their positions, which count from 0 through all of a work's files.
    pub fn pieces(&self) -> impl Iterator<Item = Piece<'_>> {
        highlight(self.dialect().0, &self.text)
    }

    /// A file name that tells its language, and that language's layout.
    pub(super) fn dialect(&self) -> (&str, Layout) {
        match layout_of(&self.name) {
            Some(layout) => (&self.name, layout),
            // C's rules find the words and strings of nearly any language.
            None => ("c", Layout::Lines),
        }
    }

    /// `None` if the file is empty or not text.
    fn read(name: &str, code: &CodeReader, is_code: fn(&str) -> bool) -> Option<Self> {
        let text = source_text(&code.read().or_log("read a source to compare")?);
        let is_python =
            is_notebook(name) || (!is_code(name) && pattern!(r"^#!.*python").is_match(&text));
        if text.contains('\0') || text.starts_with("%PDF") || text.trim().is_empty() {
            return None;
        }
        // From here on, the end of the name tells the language.
        let suffix = if is_python { ", as .py" } else { "" };
        let name = format!("{name}{suffix}");
        Some(Self { name, text })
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
