//! The files of a submission that its program reads from its working folder.

use memchr::memmem;
use model::Bytes;
use model::log::OrLog;
use model::names::{base_name, folder_of, has_ending, joined, stem};

use super::Plan;
use crate::languages::{SourceFile, is_code, of_header};

/// A student's old files with these endings must not take the place of a case's.
pub const CASE_ENDINGS: [&str; 3] = ["in", "out", "ans"];
const MAX_SEARCHED_FILE: Bytes = Bytes::mib(16);
const MAX_PATH_BYTES: usize = 200;

/// A file that each run gets a copy of.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct DataFile {
    /// Where the program looks for it, in its working folder.
    pub place: String,
    /// Its name among the plan's files.
    pub name: String,
}

impl DataFile {
    pub fn in_place(name: &str) -> Self {
        Self {
            place: name.to_owned(),
            name: name.to_owned(),
        }
    }
}

impl Plan {
    /// The files that the code names, where `built_files` are those that were compiled.
    pub(crate) fn data_files(&self, built_files: &[String]) -> Vec<DataFile> {
        let (code, mut candidates): (Vec<&SourceFile>, Vec<&SourceFile>) = self
            .files
            .iter()
            .partition(|file| self.is_program_code(file, built_files));
        let runs_source = self
            .language()
            .is_some_and(|language| language.runs_source());
        if runs_source {
            // A script may start another by its name.
            candidates.extend(code.iter().filter(|file| file.name != self.main));
        }
        candidates.retain(|file| !has_ending(&file.name, CASE_ENDINGS));

        let mut found = Vec::new();
        if !candidates.is_empty() {
            let text = SourceText::read(&code);
            for file in candidates {
                found.extend(self.places_of(&file.name, &text));
            }
        }
        if self.is_suite() {
            // Tests are written to start at the top of their project.
            for file in &self.files {
                if runs_source || (file.is_staffs() && !is_code(&file.name)) {
                    found.push(DataFile::in_place(&file.name));
                }
            }
        }
        found.sort();
        found.dedup_by(|later, earlier| is_at_or_below(&later.place, &earlier.place));
        found
    }

    fn is_program_code(&self, file: &SourceFile, built_files: &[String]) -> bool {
        let name = &file.name;
        if *name == self.main || built_files.contains(name) {
            return true;
        }
        let Some(compilation) = self.compilation() else {
            return false;
        };
        let is_test = self.is_suite() && file.is_staffs() && is_code(name);
        let is_renamed = compilation
            .arrangement
            .renames
            .iter()
            .any(|rename| rename.new == *name);
        is_test || is_renamed || of_header(name).is_some()
    }

    /// Each place where the code may look for the file `name`.
    fn places_of(&self, name: &str, text: &SourceText) -> Vec<DataFile> {
        let mut places = Vec::new();
        if text.contains(base_name(name))
            || (text.may_compose(name) && !self.is_source_or_header(name))
        {
            places.push(DataFile::in_place(name));
        }
        // Windows ignores letter case, and a folder may have been taken off the upload.
        for place in text.paths_ending_in(base_name(name)) {
            if !self
                .files
                .iter()
                .any(|file| is_at_or_below(&place, &file.name))
            {
                places.push(DataFile {
                    place,
                    name: name.to_owned(),
                });
            }
        }
        places
    }
}

fn is_at_or_below(path: &str, other: &str) -> bool {
    path.strip_prefix(other)
        .is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}

/// All of a program's code, to search for the names of files.
struct SourceText {
    bytes: Vec<u8>,
    lowercase: Vec<u8>,
}

impl SourceText {
    fn read(files: &[&SourceFile]) -> Self {
        let mut bytes = Vec::new();
        for file in files {
            if file.code.size().is_ok_and(|size| size <= MAX_SEARCHED_FILE) {
                let code = file.code.read().or_log("read a source file");
                bytes.extend(code.unwrap_or_default());
            }
        }
        Self {
            lowercase: bytes.to_ascii_lowercase(),
            bytes,
        }
    }

    fn contains(&self, text: &str) -> bool {
        memmem::find(&self.bytes, text.as_bytes()).is_some()
    }

    /// Whether `text` follows one of the characters `before`, and precedes one of `after`. An
    /// empty `after` allows any.
    fn contains_between(&self, before: &str, text: &str, after: &str) -> bool {
        let is_among = |characters: &str, byte: Option<&u8>| {
            byte.is_some_and(|byte| characters.as_bytes().contains(byte))
        };
        memmem::find_iter(&self.bytes, text).any(|start| {
            is_among(before, self.bytes[..start].last())
                && (after.is_empty() || is_among(after, self.bytes.get(start + text.len())))
        })
    }

    /// Whether the code may put the file's name together from parts.
    fn may_compose(&self, name: &str) -> bool {
        let stem = stem(name);
        // As in `"level" + n + ".txt"`.
        let series = stem.trim_end_matches(|letter: char| letter.is_ascii_digit());
        if series != stem && !series.is_empty() && self.contains_between("\"'/", series, "") {
            return true;
        }
        // As in `"maps/" + name`.
        let folder = base_name(folder_of(name));
        if folder != "." && self.contains_between("\"'/", folder, "\"'/") {
            return true;
        }
        // As in `"*.dat"` or `"map" + ending`.
        let ending = &base_name(name)[stem.len()..];
        !ending.is_empty()
            && (self.contains_between("\"'*}", ending, "\"'")
                || self.contains_between("\"'", stem, "\"'"))
    }

    /// The relative paths in quotes whose last part is `base`, in any letter case.
    fn paths_ending_in(&self, base: &str) -> Vec<String> {
        memmem::find_iter(&self.lowercase, &base.to_ascii_lowercase())
            .filter_map(|start| quoted_path(&self.bytes[..start + base.len()]))
            .filter(|path| base_name(path).eq_ignore_ascii_case(base))
            .collect()
    }
}

/// The relative path from the last quote of `code` to its end.
fn quoted_path(code: &[u8]) -> Option<String> {
    let tail = &code[code.len().saturating_sub(MAX_PATH_BYTES)..];
    let quote = tail.iter().rposition(|byte| b"\"'\n".contains(byte))?;
    if tail[quote] == b'\n' {
        return None;
    }
    let written = str::from_utf8(&tail[quote + 1..]).ok()?;
    joined(".", &written.replace("\\\\", "\\")).filter(|path| !path.contains([':', '\0']))
}
