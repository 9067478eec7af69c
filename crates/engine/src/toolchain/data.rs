//! The files of a submission that its program reads from its working folder.

use std::fs;

use memchr::memmem;
use model::Bytes;
use model::names::{base_name, folder_of, has_ending, joined, stem};

use super::plan::Plan;
use crate::languages::{SourceFile, is_code, of_header};

const LARGEST_SEARCHED_FILE: Bytes = Bytes::mib(16);
/// Such files answer to a case, so a student's old ones must not stand in.
pub const CASE_ENDINGS: [&str; 3] = ["in", "out", "ans"];
const LONGEST_PATH_BYTES: usize = 200;

/// Each file that the code names: where it is looked for, and its own name.
pub fn data_files(plan: &Plan, built_files: &[String]) -> Vec<(String, String)> {
    let renames = plan
        .compilation()
        .map_or(&[][..], |it| &it.arranged.renames);
    let (code, mut data): (Vec<&SourceFile>, Vec<_>) = plan.files.iter().partition(|file| {
        let is_included = plan.language().and(of_header(&file.name)).is_some();
        let is_renamed = renames.iter().any(|it| it.1 == file.name);
        let is_test = plan.is_suite() && file.is_staffs() && is_code(&file.name);
        file.name == plan.main
            || is_test
            || built_files.contains(&file.name)
            || is_included
            || is_renamed
    });
    // A script may also start another by its name.
    let runs_source = plan.language().is_some_and(|it| it.runs_source());
    data.extend(code.iter().filter(|it| runs_source && it.name != plan.main));
    data.retain(|file| !has_ending(&file.name, CASE_ENDINGS));
    let is_small = |file: &&&SourceFile| {
        (file.path.metadata()).is_ok_and(|it| Bytes(it.len()) <= LARGEST_SEARCHED_FILE)
    };
    let searched = code.iter().filter(|_| !data.is_empty()).filter(is_small);
    let code: Vec<u8> = searched
        .flat_map(|it| fs::read(&it.path))
        .flatten()
        .collect();
    let folded = code.to_ascii_lowercase();
    let holds = |text: &str| memmem::find(&code, text.as_bytes()).is_some();
    // With one of `before` in front, and one of `after`, if any, behind.
    let is_quoted = |before: &str, text: &str, after: &str| {
        let is_one = |of: &str, at: Option<usize>| {
            at.and_then(|at| code.get(at))
                .is_some_and(|it| of.as_bytes().contains(it))
        };
        memmem::find_iter(&code, text).any(|at| {
            is_one(before, at.checked_sub(1))
                && (after.is_empty() || is_one(after, Some(at + text.len())))
        })
    };
    let mut placed = Vec::new();
    for SourceFile { name, .. } in data {
        let base = base_name(name).to_ascii_lowercase();
        let ends = memmem::find_iter(&folded, base.as_bytes()).map(|at| at + base.len());
        let spellings: Vec<_> = ends.filter_map(|end| quoted_path(&code[..end])).collect();
        // As in `"level" + n + ".txt"`, `"maps/" + name` or `"*.dat"`.
        let series = stem(name).trim_end_matches(|it: char| it.is_ascii_digit());
        let is_numbered = series != stem(name) && !series.is_empty();
        let (folder, ending) = (
            base_name(folder_of(name)),
            &base_name(name)[stem(name).len()..],
        );
        let is_composed = is_numbered && is_quoted("\"'/", series, "")
            || folder != "." && is_quoted("\"'/", folder, "\"'/")
            || !ending.is_empty()
                && (is_quoted("\"'*}", ending, "\"'") || is_quoted("\"'", stem(name), "\"'"));
        let is_code = plan.language().is_some_and(|it| it.reads(name));
        if holds(base_name(name)) || is_composed && !is_code {
            placed.push((name.clone(), name.clone()));
        }
        // Windows minds no letter case, and a folder may have been taken off the upload.
        let is_free = |it: &String| {
            base_name(it).eq_ignore_ascii_case(&base)
                && !plan
                    .files
                    .iter()
                    .any(|file| file.name == *it || it.starts_with(&format!("{}/", file.name)))
        };
        placed.extend(
            spellings
                .into_iter()
                .filter(is_free)
                .map(|it| (it, name.clone())),
        );
    }
    // Tests are written to start at the top of their project.
    let near = (plan.files.iter().filter(|_| plan.is_suite()))
        .filter(|it| runs_source || it.is_staffs() && !is_code(&it.name));
    placed.extend(near.map(|it| (it.name.clone(), it.name.clone())));
    placed.sort();
    placed.dedup_by(|later, earlier| {
        later.0 == earlier.0 || later.0.starts_with(&format!("{}/", earlier.0))
    });
    placed
}

/// The relative path in the quotes that `code` ends within.
fn quoted_path(code: &[u8]) -> Option<String> {
    let tail = &code[code.len().saturating_sub(LONGEST_PATH_BYTES)..];
    let start = tail
        .iter()
        .rposition(|it| b"\"'\n".contains(it))
        .filter(|&at| tail[at] != b'\n')?;
    let path = str::from_utf8(&tail[start + 1..])
        .ok()?
        .replace("\\\\", "\\");
    joined(".", &path).filter(|it| !it.contains([':', '\0']))
}
