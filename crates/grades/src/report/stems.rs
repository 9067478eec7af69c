//! The file names, without endings, of each student's pages and folders.

use std::collections::{HashMap, HashSet};

use model::{Report, SubmissionReport};

const MAX_ID_BYTES: usize = 40;
const MAX_STEM_BYTES: usize = 64;

/// A file stem per submission, like `Ada-Example-4711`: letters, digits, `-` and `_` only, and
/// unique even where the file system ignores letter case.
pub fn student_stems(report: &Report) -> Vec<String> {
    let mut taken = HashSet::new();
    let mut repeats = HashMap::<String, usize>::new();
    let mut stems = Vec::new();
    for submission in &report.submissions {
        let base = preferred_stem(submission);
        let mut stem = base.clone();
        while !taken.insert(stem.to_uppercase()) {
            let count = repeats.entry(base.to_uppercase()).or_insert(1);
            *count += 1;
            stem = format!("{base}-{count}");
        }
        stems.push(stem);
    }
    stems
}

fn preferred_stem(submission: &SubmissionReport) -> String {
    let id = slug(&submission.id, MAX_ID_BYTES);
    let name = if submission.name == submission.id {
        String::new()
    } else {
        slug(&submission.name, MAX_STEM_BYTES - id.len() - 1)
    };
    let stem = format!("{name}-{id}").trim_matches('-').to_owned();
    if stem.is_empty() || is_windows_device(&stem) {
        format!("student-{stem}").trim_matches('-').to_owned()
    } else {
        stem
    }
}

fn slug(text: &str, max_bytes: usize) -> String {
    let slug = Vec::from_iter(model::text::identifiers(text)).join("-");
    let kept = &slug[..slug.floor_char_boundary(max_bytes)];
    kept.trim_end_matches('-').to_owned()
}

fn is_windows_device(stem: &str) -> bool {
    matches!(
        stem.to_ascii_lowercase().as_bytes(),
        b"con"
            | b"prn"
            | b"aux"
            | b"nul"
            | [b'c', b'o', b'm', b'0'..=b'9']
            | [b'l', b'p', b't', b'0'..=b'9']
    )
}
