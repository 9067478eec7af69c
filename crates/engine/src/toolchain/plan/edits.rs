//! A student's code as the compiler gets it, and how that differs from what was handed in.

use std::collections::BTreeMap;
use std::fs;
use std::time::Duration;

use model::SourceEdit;
use model::log::OrLog;
use model::text::{excerpt, printable, printable_lines};
use similar::TextDiff;

use super::Plan;
use crate::languages::{Code, Fix};

const MAX_DIFF_LINES: usize = 2000;
const MAX_DIFF_BYTES: usize = 128 << 10;
/// After this, a diff is still right, but no longer the shortest.
const MAX_DIFF_SEARCH: Duration = Duration::from_secs(2);

impl Plan {
    /// The student's files among `built`, and those that they include, as `fixes` leave them.
    pub(crate) fn code(&self, built: &[String], fixes: &[Fix]) -> Vec<Code> {
        let Some(compilation) = self.compilation() else {
            return Vec::new();
        };
        let arrangement = &compilation.arrangement;
        let grammar = compilation.language().definition.sources.grammar;
        let names = built.iter().chain(&arrangement.included);
        let names: Vec<&str> = names.map(|name| arrangement.renamed(name)).collect();
        let written = self.written_files(fixes);

        let mut code = Vec::new();
        for file in self
            .own_code()
            .filter(|file| names.contains(&file.name.as_str()))
        {
            let bytes = match written.get(file.name.as_str()) {
                Some(bytes) => Some(bytes.to_vec()),
                None => file.code.read().or_log("read a source file"),
            };
            if let Some(bytes) = bytes {
                code.push(Code::new(&file.name, bytes, grammar));
            }
        }
        code
    }

    /// A unified diff for each of the student's files that the grader has changed.
    pub(crate) fn edits(&self, fixes: &[Fix]) -> Vec<SourceEdit> {
        let written = self.written_files(fixes);
        let mut edits = Vec::new();
        for file in &self.files {
            if let Some(new) = written.get(file.name.as_str())
                && !self.is_supplied(&file.name)
            {
                let old = fs::read(&file.path)
                    .or_log("read a source file")
                    .unwrap_or_default();
                edits.extend(diff(&file.name, &old, new));
            }
        }
        edits
    }

    /// The bytes of each file that the grader writes, by its name.
    fn written_files<'a>(&'a self, fixes: &'a [Fix]) -> BTreeMap<&'a str, &'a [u8]> {
        let mut written = BTreeMap::new();
        if let Some(compilation) = self.compilation() {
            for file in &compilation.arrangement.generated {
                written.insert(file.name.as_str(), file.text.as_bytes());
            }
        }
        for (name, bytes) in fixes.iter().flat_map(|fix| &fix.files) {
            written.insert(name.as_str(), bytes.as_slice());
        }
        written
    }
}

/// None if the two differ only in their line ends.
fn diff(name: &str, old: &[u8], new: &[u8]) -> Option<SourceEdit> {
    let as_text = |bytes: &[u8]| printable_lines(bytes).replace("\\r\n", "\n");
    let (old, new) = (as_text(old), as_text(new));
    if old == new {
        return None;
    }
    let shown_name = printable(name);
    let diff = TextDiff::configure()
        .timeout(MAX_DIFF_SEARCH)
        .diff_lines(&old, &new)
        .unified_diff()
        .header(&format!("a/{shown_name}"), &format!("b/{shown_name}"))
        .to_string();
    Some(SourceEdit {
        file: name.to_owned(),
        diff: excerpt(diff.as_bytes(), MAX_DIFF_LINES, MAX_DIFF_BYTES),
    })
}
