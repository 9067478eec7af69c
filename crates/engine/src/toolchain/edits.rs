//! A student's code as the compiler gets it, and how that differs from what was handed in.

use std::collections::BTreeMap;
use std::fs;
use std::time::Duration;

use model::SourceEdit;
use model::text::{excerpt, printable, printable_lines};
use similar::TextDiff;

use super::plan::Plan;
use crate::languages::{Code, Fix};

const MOST_DIFF_LINES: usize = 2000;
const MOST_DIFF_BYTES: usize = 128 << 10;
/// After this, a diff is still right, but no longer the shortest.
const LONGEST_SEARCH: Duration = Duration::from_secs(2);

impl Plan {
    /// The files that the grader writes, by name.
    fn written<'a>(&'a self, fixes: &'a [Fix]) -> BTreeMap<&'a str, &'a [u8]> {
        let mut written = BTreeMap::new();
        for (name, text) in self
            .compilation()
            .iter()
            .flat_map(|it| &it.arranged.written)
        {
            written.insert(name.as_str(), text.as_bytes());
        }
        for (name, bytes) in fixes.iter().flat_map(|fix| &fix.files) {
            written.insert(name.as_str(), bytes.as_slice());
        }
        written
    }

    /// The student's files among `built`, and those that they include.
    pub(super) fn code(&self, built: &[String], fixes: &[Fix]) -> Vec<Code> {
        let Some(compilation) = self.compilation() else {
            return Vec::new();
        };
        let (arranged, written) = (&compilation.arranged, self.written(fixes));
        let grammar = compilation.toolchain.language.definition.sources.grammar;
        let names = built.iter().chain(&arranged.included);
        let names = Vec::from_iter(names.map(|name| arranged.renamed(name)));
        let mut code = Vec::new();
        for file in self.own_code().filter(|file| names.contains(&&*file.name)) {
            let bytes = match written.get(&*file.name) {
                Some(bytes) => Ok(bytes.to_vec()),
                None => fs::read(&file.path),
            };
            code.extend(bytes.map(|bytes| Code::new(&file.name, bytes, grammar)));
        }
        code
    }

    /// A unified diff for each of the student's files that is changed.
    pub(super) fn edits(&self, fixes: &[Fix]) -> Vec<SourceEdit> {
        let as_text = |bytes: &[u8]| printable_lines(bytes).replace("\\r\n", "\n");
        let mut edits = Vec::new();
        let written = self.written(fixes);
        for file in self
            .files
            .iter()
            .filter(|file| !self.is_supplied(&file.name))
        {
            let Some(new) = written.get(&*file.name) else {
                continue;
            };
            let (old, new) = (
                as_text(&fs::read(&file.path).unwrap_or_default()),
                as_text(new),
            );
            if old == new {
                continue;
            }
            let name = printable(&file.name);
            let diff = (TextDiff::configure().timeout(LONGEST_SEARCH))
                .diff_lines(&old, &new)
                .unified_diff()
                .header(&format!("a/{name}"), &format!("b/{name}"))
                .to_string();
            edits.push(SourceEdit {
                file: file.name.clone(),
                diff: excerpt(diff.as_bytes(), MOST_DIFF_LINES, MOST_DIFF_BYTES),
            });
        }
        edits
    }
}
